"""Slow references for soft evidence, and a test of sampled frequencies."""

import itertools
from collections import Counter

import numpy as np
from scipy import special, stats


def layered_trees(language):
    """Every derivation of a fixed layered tree: (its probability, the symbols of each depth)."""
    trees = [(p, ((a,),)) for a, p in enumerate(language.class_probabilities)]
    for bodies, chances in zip(language.layers, language.layer_probabilities, strict=True):
        trees = [
            (p * np.prod([chance for _, chance in rules]), (*levels, sum((tuple(b) for b, _ in rules), ())))
            for p, levels in trees
            for rules in itertools.product(*(zip(bodies[a], chances[a], strict=True) for a in levels[-1]))
        ]
    return [tree for tree in trees if tree[0] > 0]


def tree_posterior(trees, logs):
    """The log evidence of log likelihoods (length, words), and the posterior of each tree."""
    words = np.array([levels[-1] for _, levels in trees])
    weights = np.log([p for p, _ in trees]) + logs[np.arange(len(logs)), words].sum(1)
    evidence = special.logsumexp(weights)
    return evidence, np.exp(weights - evidence)


def node_laws(trees, posterior, sizes):
    return [
        np.tensordot(posterior, np.eye(size)[[levels[t] for _, levels in trees]], 1)
        for t, size in enumerate(sizes)
    ]


def assert_drawn_from(draws, law):
    """Pearson's test, which raises a false alarm once in 1e5. `law` maps outcomes to probabilities; what
    it leaves out is one more outcome."""
    seen, n = Counter(draws), len(draws)
    assert all(law.get(outcome, 1) > 0 for outcome in seen)
    common = [outcome for outcome, p in law.items() if p * n >= 5]
    observed, expected = [seen[one] for one in common], [law[one] * n for one in common]
    rest = n - sum(expected)
    if rest >= 5:
        observed, expected = [*observed, n - sum(observed)], [*expected, rest]
    else:
        assert stats.poisson.sf(n - sum(observed) - 1, max(rest, 1e-9)) > 1e-5
    statistic = np.sum((np.array(observed) - expected) ** 2 / expected)
    assert len(expected) > 1
    assert stats.chi2.sf(statistic, len(expected) - 1) > 1e-5
