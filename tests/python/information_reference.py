"""The exact mutual information of two words against their distance, without sampling."""

import numpy as np
from scipy.special import entr, gammaln


def word_information(language, furthest):
    """At 1, 2, 4, ... `furthest`, for Bernoulli trees, the root 0, the local measure and no word rules.

    Two words hang from the two children of one branching, k and d − 1 − k places from where those meet.
    """
    X, N = language.grammar.log_weights(), language.grammar.N
    P = np.exp(X - X.max((1, 2), keepdims=True))
    P /= P.sum((1, 2), keepdims=True)
    left, right = P.sum(2), P.sum(1)
    p = language.mean_length / (2 * language.mean_length - 1)
    q, l = 1 - p, np.arange(1, furthest + 1)
    lengths = np.exp(gammaln(2 * l - 1) - gammaln(l) - gammaln(l + 1) + l * np.log(p) + (l - 1) * np.log(q))
    heads = np.linalg.solve((np.eye(N) - q * (left + right)).T, np.eye(N)[0])
    siblings = np.tensordot(heads, P, 1)

    def from_edge(near, far):
        """[k, a, w]: the chance that the word k places from one end of a's phrase is w."""
        descents = np.linalg.inv(np.eye(N) - q * near)
        chances = np.zeros((furthest, N, N))
        chances[0] = p * descents
        for k in range(1, furthest):
            chances[k] = q * descents @ far @ np.tensordot(lengths[:k][::-1], chances[:k], 1)
        return chances

    ends, starts = from_edge(right, left), from_edge(left, right)
    information = {}
    for distance in 2 ** np.arange(furthest.bit_length()):
        joint = np.maximum(
            (ends[:distance].transpose(0, 2, 1) @ siblings @ starts[:distance][::-1]).sum(0), 0
        )
        joint /= joint.sum()
        information[int(distance)] = entr(joint.sum(0)).sum() + entr(joint.sum(1)).sum() - entr(joint).sum()
    return information
