"""Slow, plain versions of inference: enumeration of derivations, and the inside pass on logs."""

import itertools
import math
from functools import cache

import numpy as np

import randlang as rl


def log_sum(values, axis=None):
    top = np.max(values, axis=axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0)
    with np.errstate(divide="ignore"):
        return np.squeeze(np.log(np.exp(values - top).sum(axis, keepdims=True)) + top, axis)


def log_weights(language):
    """X, Y and the root's law as logs; under the local measure, with normalised rows."""
    X, Y, N = language.grammar.log_weights(), language.grammar.log_word_weights(), language.grammar.N
    if language.measure == "local":
        X = X - np.nan_to_num(log_sum(X, (1, 2)), neginf=0)[:, None, None]
        Y = Y - np.nan_to_num(log_sum(Y, 1), neginf=0)[:, None]
    root = language.root
    law = np.full(N, 1 / N) if isinstance(root, str) else np.eye(N)[root] if np.ndim(root) == 0 else root
    with np.errstate(divide="ignore"):
        return X, Y, np.log(law)


@cache
def shapes(length):
    """Every binary tree, in pre-order."""
    if length == 1:
        return [(0,)]
    return [(1, *a, *b) for k in range(1, length) for a in shapes(k) for b in shapes(length - k)]


def balanced_shape(depth):
    return (0,) if depth == 0 else (1, *balanced_shape(depth - 1) * 2)


def tree_law(trees, length):
    """The probability of each shape with `length` leaves."""
    if isinstance(trees, rl.Balanced):
        return {balanced_shape(trees.depth): 1.0} if length == 2**trees.depth else {}
    if isinstance(trees, rl.FixedLength):
        return dict.fromkeys(shapes(length), 1 / len(shapes(length))) if length == trees.length else {}
    return dict.fromkeys(shapes(length), trees.p_emit**length * (1 - trees.p_emit) ** (length - 1))


def layout(shape):
    """The span of each node, the nodes (parent, left, right) of each branching, and the leaves."""
    spans, branchings, leaves = [], [], []

    def walk():
        node, start = len(spans), len(leaves)
        spans.append(None)
        if shape[node]:
            branchings.append([node])
            branchings[len(branchings) - 1].extend((walk(), walk()))
        else:
            leaves.append(node)
        spans[node] = (start, len(leaves))
        return node

    walk()
    return spans, branchings, leaves


def derivations(language, sentence, law=None):
    """For each shape: the shape, every labelling of its nodes, and their probabilities with the words."""
    X, Y, root = log_weights(language)
    for shape, probability in (law or tree_law(language.trees, len(sentence))).items():
        _, branchings, leaves = layout(shape)
        labels = np.array(list(itertools.product(range(len(X)), repeat=len(shape))))
        hidden = root[labels[:, 0]] + sum(X[tuple(labels[:, nodes].T)] for nodes in branchings)
        logs = hidden + Y[labels[:, leaves], sentence].sum(1)
        if language.measure == "global":
            logs -= log_sum(hidden + log_sum(Y, 1)[labels[:, leaves]].sum(1))
        yield shape, labels, probability * np.exp(logs)


def probability(language, sentence, law=None):
    return sum(weights.sum() for _, _, weights in derivations(language, sentence, law))


def log_inside(language, sentence, join=log_sum):
    """log P(sentence) on Bernoulli or balanced trees. With join=np.max, that of the best parse."""
    X, Y, root = log_weights(language)

    def apply(pairs):
        return join(X + pairs[:, None], axis=(2, 3))

    n, words = len(sentence), Y.T[np.asarray(sentence)]
    if isinstance(language.trees, rl.Balanced):
        level, sums = words, log_sum(Y, 1)
        while len(level) > 1:
            level = apply(level[::2, :, None] + level[1::2, None, :])
            sums = log_sum(X + sums[:, None] + sums, (1, 2))
        return join(root + level[0]) - log_sum(root + sums)
    chart = np.full((n + 1, n, len(X)), -np.inf)  # by width and start
    chart[1] = words
    for w in range(2, n + 1):
        k, i = np.arange(1, w)[:, None], np.arange(n - w + 1)
        chart[w, i] = apply(join(chart[k, i][..., None] + chart[w - k, i + k][..., None, :], axis=0))
    p = language.trees.p_emit
    return join(root + chart[n, 0]) + n * math.log(p) + (n - 1) * math.log(1 - p)
