"""The fastest Numba samplers of Bernoulli trees that we could write. Both start from a uniform root."""

import numba
import numpy as np

from baselines import U, _mix

STEP, LOW, HALF = U(0x9E3779B97F4A7C15), U(0xFFFFFFFF), U(32)


@numba.njit(inline="always")
def _draw(flat, start, width, bits):
    k = ((bits >> HALF) * width) >> HALF
    entry = flat[start + k]
    keep = U(0) - U((bits & LOW) < (entry & LOW))
    return (k & keep) | ((entry >> HALF) & ~keep)


@numba.njit
def depth_first(rules, words, p, sentences, seed):
    """One stack, and no branch that depends on a draw. N is a power of two."""
    N, T = words.shape
    shift, mask, state, limit = U(int(np.log2(N) + 0.5)), U(N - 1), _mix(U(seed)), U(p * 2.0**64)
    flat = np.concatenate((rules.reshape(-1), words.reshape(-1)))
    starts, widths = np.array([0, N**3], np.uint64), np.array([N * N, T], np.uint64)
    tokens, offsets = (
        np.empty(int(2 * sentences * p / (2 * p - 1)) + 10**6, np.uint16),
        np.zeros(sentences + 1, np.int64),
    )
    stack, count = np.empty(10**6, np.uint16), U(0)
    for i in range(sentences):
        state += STEP
        stack[0], top = _mix(state) & mask, U(1)
        while top:
            state += STEP
            bits = _mix(state)
            leaf = U(bits * STEP < limit)
            k = _draw(flat, starts[leaf] + U(stack[top - U(1)]) * widths[leaf], widths[leaf], bits)
            tokens[count], stack[top - U(1)], stack[top] = k, k & mask, k >> shift
            count += leaf
            top += U(1) - U(2) * leaf
        offsets[i + 1] = count
    return tokens[:count], offsets


@numba.njit
def shapes_first(rules, words, p, sentences, seed):
    """Shapes of 512 trees, then their rules in level order, then their words. N is a power of two."""
    N, T = words.shape
    shift, mask, state, limit = U(int(np.log2(N) + 0.5)), U(N - 1), _mix(U(seed)), U(p * 2.0**32)
    K, T, rules, words, one = U(N * N), U(T), rules.reshape(-1), words.reshape(-1), U(1)
    tokens, offsets = (
        np.empty(int(2 * sentences * p / (2 * p - 1)) + 10**6, np.uint16),
        np.zeros(sentences + 1, np.int64),
    )
    parents, leaves, size, place = np.empty((4, 10**6), np.uint32)
    symbol, count = np.empty(10**6, np.uint16), U(0)
    for first in range(0, sentences, 512):
        trees = U(min(512, sentences - first))
        # Branching k has the children trees + 2k and trees + 2k + 1.
        node, branchings = U(0), U(0)
        while node < trees + U(2) * branchings:
            for i in range(node, trees + U(2) * branchings):
                state += STEP
                parents[branchings], leaves[U(i) - branchings], size[i] = i, i, 1
                branchings += U((_mix(state) & LOW) >= limit)
                node += one
        for k in range(branchings):
            k = branchings - one - U(k)
            size[parents[k]] = size[trees + U(2) * k] + size[trees + U(2) * k + one]
        for i in range(trees):
            state += STEP
            symbol[i], place[i] = _mix(state) & mask, count
            count += U(size[i])
            offsets[first + np.int64(i) + 1] = count
        for k in range(branchings):
            state += STEP
            parent, left = parents[k], trees + U(2) * U(k)
            rule = _draw(rules, U(symbol[parent]) * K, K, _mix(state))
            symbol[left], symbol[left + one] = rule >> shift, rule & mask
            place[left], place[left + one] = place[parent], place[parent] + size[left]
        for k in range(node - branchings):
            state += STEP
            tokens[place[leaves[k]]] = _draw(words, U(symbol[leaves[k]]) * T, T, _mix(state))
    return tokens[:count], offsets
