"""The Random Hierarchy Model by hand, in Numba: the speed to beat."""

import numba
import numpy as np

from baselines import U, _mix


def hierarchy_rules(v, m, s, L, rng):
    """The rules of a Random Hierarchy Model with v classes, as (L, v, m, s); layer 0 expands the class."""
    codes = np.stack([rng.choice(v**s, v * m, replace=False) for _ in range(L)])
    return (codes[..., None] // v ** np.arange(s) % v).reshape(L, v, m, s).astype(np.uint16)


@numba.njit
def hierarchy_sample(rules, trees, seed):
    """Leaves of uniform classes and rules, by levels of about 8,000 leaves. One hash serves two nodes."""
    L, v, m, s = rules.shape
    width = s**L
    block, step, low, half, state = (
        max(1, 8192 // width),
        U(0x9E3779B97F4A7C15),
        U(0xFFFFFFFF),
        U(32),
        _mix(U(seed)),
    )
    leaves = np.empty(trees * width, np.uint16)
    level, spare = np.empty(block * width, np.uint16), np.empty(block * width, np.uint16)
    choice = np.empty(block * width + 1, np.uint32)
    for first in range(0, trees, block):
        count = min(block, trees - first)
        for i in range(count):
            state += step
            level[i] = ((_mix(state) >> half) * U(v)) >> half
        for t in range(L):
            out, flat = leaves[first * width :] if t == L - 1 else spare, rules[t].reshape(-1)
            for i in range((count + 1) // 2):
                bits = _mix(state + U(i + 1) * step)
                choice[2 * i], choice[2 * i + 1] = (
                    ((bits >> half) * U(m)) >> half,
                    ((bits & low) * U(m)) >> half,
                )
            state += U(count) * step
            if s == 2:
                pairs, into = flat.view(np.uint32), out.view(np.uint32)
                for i in range(count):
                    into[i] = pairs[U(level[i]) * U(m) + U(choice[i])]
            else:
                for i in range(count):
                    at = (U(level[i]) * U(m) + U(choice[i])) * U(s)
                    for k in range(s):
                        out[U(i * s + k)] = flat[at + U(k)]
            level, spare = spare, level
            count *= s
    return leaves.reshape(trees, width)
