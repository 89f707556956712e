"""Slow references for the global measure: enumeration, and belief propagation in logs."""

import itertools
from functools import cache

import numpy as np
from scipy.special import logsumexp

import randlang as rl


@cache
def shapes_of(leaves):
    """Every tree with that many leaves, in pre-order."""
    if leaves == 1:
        return [(0,)]
    return [(1, *a, *b) for j in range(1, leaves) for a in shapes_of(j) for b in shapes_of(leaves - j)]


def structure(shape):
    """The nodes (parent, left, right) of each branching in pre-order, and the leaves."""
    stack, branchings = [], []
    for i in reversed(range(len(shape))):
        if shape[i]:
            branchings.append((i, stack.pop(), stack.pop()))
        stack.append(i)
    return branchings[::-1], [i for i, branches in enumerate(shape) if not branches]


def tiny(N, T, spread, seed, missing=0.0):
    """A grammar with normal log weights, of which a share is missing."""
    rng = np.random.default_rng(seed)
    X = spread * rng.standard_normal((N, N, N))
    X[rng.random(X.shape) < missing] = -np.inf
    return rl.Grammar.from_log_weights(X, rng.standard_normal((N, T)) if T else None)


def log_weights(lang):
    """log M, log O and log r."""
    g, root = lang.grammar, lang.root
    X, Y = g.log_weights(), g.log_word_weights()
    if lang.measure == "local":
        M, O = X - logsumexp(X, axis=(1, 2), keepdims=True), Y - logsumexp(Y, axis=1, keepdims=True)
    else:
        M, O = X - 2 * np.log(g.N), Y - np.log(g.T or 1)
    r = np.full(g.N, 1 / g.N) if isinstance(root, str) else root if np.ndim(root) else np.eye(g.N)[root]
    with np.errstate(divide="ignore"):
        return M, O, np.log(r)


def derivations(shape, N, T):
    """Every derivation on a tree: the symbols of its nodes, its words, and the index arrays into M and O."""
    branchings, leaves = structure(shape)
    rows = np.array(list(itertools.product(*[range(N)] * len(shape), *[range(T)] * len(leaves))))
    nodes, words = rows[:, : len(shape)], rows[:, len(shape) :]
    places = np.array(branchings, dtype=int).reshape(-1, 3).T
    return nodes, words, tuple(nodes[:, place] for place in places), (nodes[:, leaves], words)


def propagate(shape, M, O, r):
    """log Z and the expected count of each rule on one tree."""
    branchings, leaves = structure(shape)
    up = dict.fromkeys(leaves, logsumexp(O, axis=1))
    for i, b, c in reversed(branchings):
        up[i] = logsumexp(M + up[b][:, None] + up[c], axis=(1, 2))
    log_Z, down, usage = logsumexp(r + up[0]), {0: r}, np.zeros(M.shape)
    for i, b, c in branchings:
        above = M + down[i][:, None, None]
        down[b], down[c] = (
            logsumexp(above + up[c], axis=(0, 2)),
            logsumexp(above + up[b][:, None], axis=(0, 1)),
        )
        usage += np.exp(above + up[b][:, None] + up[c] - log_Z)
    return log_Z, usage


def trees_of(corpus):
    ends = 2 * corpus.offsets - np.arange(len(corpus) + 1)
    return np.split(corpus.shapes, ends[1:-1])
