"""The seeded weights are independent normals. Each check raises a false alarm about once in 10,000 runs."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import special, stats

import randlang as rl

ALARM = 1e-4


def normals(N, seed, T=None):
    """The standard normals of the rules, or of the word rules, a row for each head."""
    grammar = rl.Grammar.random(N, eps_d=0.5, T=T, eps_s=T and 0.5, seed=seed)
    return grammar.log_word_weights() if T else grammar.log_weights().reshape(N, -1)


def assert_independent(a, b):
    cells = [np.floor(8 * special.ndtr(np.ravel(side))).astype(int) for side in (a, b)]
    assert stats.chisquare(np.bincount(8 * cells[0] + cells[1], minlength=64)).pvalue > ALARM
    assert abs(np.mean(a * b)) * math.sqrt(a.size) < 4


@pytest.mark.parametrize(
    ("N", "T"), [(2, None), (3, None), (10, None), (64, None), (500, 2), (500, 27), (3, 10**5)]
)
def test_weights_are_normal_with_exact_extremes(N, T):
    rows = np.concatenate([normals(N, seed, T) for seed in range(min(1000, 1 + 10**6 // (N * (T or N * N))))])
    K = rows.shape[1]
    assert stats.kstest(rows.ravel(), "norm").pvalue > ALARM
    assert stats.kstest(rows.sum(1) / math.sqrt(K), "norm").pvalue > ALARM
    ordered = np.sort(rows)
    for rank in {1, 2, min(3, K), K // 2, K}:
        assert stats.kstest(special.ndtr(-ordered[:, -rank]), "beta", (rank, K + 1 - rank)).pvalue > ALARM / 5


@pytest.mark.parametrize("N", [10**6, 2**29, 10**9])
def test_weights_on_demand_are_independent_normals(N):
    grammar, other = (rl.Grammar.random(N, eps_d=0.5, T=N, eps_s=0.5, seed=seed) for seed in (1, 2))
    a, b, c = np.random.default_rng(0).integers(N - 1, size=(3, 30_000))
    X = grammar.log_weight(a, b, c)
    assert stats.kstest(X, "norm").pvalue > ALARM
    assert stats.kstest(grammar.log_weight(0, 0, np.arange(30_000)), "norm").pvalue > ALARM
    for neighbour in (a + 1, b, c), (a, b + 1, c), (a, b, c + 1), (a, c, b):
        assert_independent(X, grammar.log_weight(*neighbour))
    assert_independent(X, other.log_weight(a, b, c))
    assert_independent(X, grammar.log_word_weight(a, b))


@pytest.mark.parametrize("N", [2, 3, 10, 41])
def test_neighbouring_seeds_heads_and_rules_are_independent(N):
    X = np.array([normals(N, seed) for seed in range(2 * min(1000, 1 + 10**6 // N**3))]).reshape(-1, N, N, N)
    for axis in range(4):
        end = X.shape[axis] // 2 * 2
        assert_independent(X.take(range(0, end, 2), axis), X.take(range(1, end, 2), axis))
    tops = X.max((2, 3))
    assert stats.spearmanr(tops[:, 0], tops[:, 1]).pvalue > ALARM
    assert stats.spearmanr(tops[::2].ravel(), tops[1::2].ravel()).pvalue > ALARM


@pytest.mark.parametrize("T", [2, 3, 4, 5, 6])
def test_every_order_of_a_short_row_is_as_likely(T):
    orders = np.argsort(normals(50_000, 0, T)) @ T ** np.arange(T)
    counts = np.unique_counts(orders).counts
    assert len(counts) == math.factorial(T) and stats.chisquare(counts).pvalue > ALARM


@pytest.mark.parametrize(("N", "kept"), [(2, 4), (3, 2), (10, 1)])
def test_the_heaviest_rules_lie_anywhere(N, kept):
    rows = np.concatenate([normals(N, seed) for seed in range(1500)])
    seen = Counter(map(tuple, np.argsort(-rows)[:, :kept].tolist()))
    assert stats.chisquare([seen[key] for key in itertools.permutations(range(N * N), kept)]).pvalue > ALARM


def test_single_weights_are_those_of_the_tensor():
    grammar = rl.Grammar.random(23, x=0.1, T=77, y=0.2, seed=5)
    assert np.array_equal(grammar.log_weight(*np.indices((23, 23, 23))), grammar.log_weights())
    assert np.array_equal(grammar.log_word_weight(*np.indices((23, 77))), grammar.log_word_weights())
    assert grammar.log_weight(1, 2, 3) == grammar.log_weights()[1, 2, 3]


def test_temperature_only_scales_the_weights():
    cold = rl.Grammar.random(9, x=1e-6, T=5, seed=3).log_weights().reshape(9, -1)
    np.testing.assert_allclose(cold, normals(9, 3) * math.sqrt(math.log(9) / 2e-6), rtol=1e-14)


@pytest.mark.parametrize("x", [0.001, 0.1, 0.3, 4])
def test_the_summary_of_a_long_row_has_an_honest_error(x):
    grammar = rl.Grammar.random(120, x=x, seed=1)
    X = grammar.log_weights().reshape(120, -1)
    summaries = [grammar.row_summary(a) for a in range(120)]
    log_sum, error, mean = np.array([(s.log_sum, s.log_sum_error, s.mean_log_weight) for s in summaries]).T
    scores = (log_sum - special.logsumexp(X, 1)) / (error + 1e-12)
    assert abs(scores.mean()) < 0.4 and scores.std() < 1.3 and (x < 0.1 or scores.std() > 0.7)
    np.testing.assert_allclose(mean, (special.softmax(X, 1) * X).sum(1), atol=0.01)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rl.Grammar.random(40, x=-1), "x must be"),
        (lambda: rl.Grammar.random(40, x=1e-7), "at least 1e-6"),
        (lambda: rl.Grammar.random(40, x=math.inf), "finite"),
        (lambda: rl.Grammar.random(40), "give the temperature"),
        (lambda: rl.Grammar.random(40, x=1, y=1), "need T"),
        (lambda: rl.Grammar.random(40, x=1, seed=-1), "seed"),
        (lambda: rl.Grammar.random("40", x=1), "must be a number"),
        (lambda: rl.Grammar.random(1e6, x=1).log_weights(), "memory"),
        (lambda: rl.Grammar.random(40, x=1).log_weight(0, 0, 40), "c must be from 0 to 39"),
        (lambda: rl.Grammar.random(40, x=1).log_weight(0, [-1], 0), "b must be"),
        (lambda: rl.Grammar.random(40, x=1).log_weight(0.5, 0, 0), "whole numbers"),
        (lambda: rl.Grammar.from_log_weights(np.zeros((2, 2, 3))), "shape"),
        (lambda: rl.Grammar.from_log_weights(np.zeros((2, 2, 2)), np.zeros((3, 2))), "shape"),
        (lambda: rl.Grammar.from_log_weights(np.full((2, 2, 2), np.nan)), "nan"),
    ],
)
def test_bad_arguments_name_their_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
