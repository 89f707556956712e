"""The evidence of counts, against reference values, identities and sampled grammars."""

import math

import numpy as np
import pytest

import randlang as rl
from randlang.theory import log_evidence, row_average

MANY = [60, 25, 9, 3, 1, 1, 1]
ROWS = [{"N": N, "x": x} for N in (2, 40, 1e9, 1e100) for x in (1e-6, 0.01, 0.3, 1.9, 100, 1e12)]
ROWS += [{"T": T, "y": y} for T in (2, 1000) for y in (0.001, 0.3, 0.4, 5)]


@pytest.mark.parametrize(
    ("N", "x", "counts", "expected"),
    [
        (2, 0.1, [3, 1], -4.898246),
        (10, 0.03, [5, 2, 1], -21.608325),
        (40, 0.03, MANY, -164.572622),
        (1e6, 0.03, MANY, -306.649208),
    ],
)
def test_reference_values(N, x, counts, expected):
    assert log_evidence(counts, N=N, x=x) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("row", ROWS, ids=str)
def test_the_next_rule_has_a_law(row):
    K = row.get("T") or row["N"] ** 2
    assert log_evidence([1], **row) == pytest.approx(-math.log(K), abs=1e-10)
    assert K * math.exp(log_evidence([2], **row)) == pytest.approx(row_average(**row).participation, rel=1e-8)
    for a, b in ((3, 1), (5000, 700)):
        before = log_evidence([a, b], **row)
        old, other, new = (
            math.exp(log_evidence(counts, **row) - before) if len(counts) <= K else 0
            for counts in ([a + 1, b], [a, b + 1], [a, b, 1])
        )
        assert old + other + (K - 2) * new == pytest.approx(1, abs=1e-9 + 1e-14 * abs(before))


def test_huge_counts_reach_their_limits():
    # Two words: the share of the first is logistic in a normal of variance 1/eps, and n uses pin it down.
    n, variance = 1e12, math.log(2) / 0.1
    assert log_evidence([n - 1e3, 1e3], T=2, y=0.1) == pytest.approx(
        math.lgamma(1e3)
        - 1e3 * math.log(n)
        - math.log(n / 1e3) ** 2 / (2 * variance)
        - math.log(2 * math.pi * variance) / 2,
        abs=0.01,
    )
    assert log_evidence([n], N=40, x=1e-6) == pytest.approx(-math.log(1600), abs=0.1)
    assert log_evidence([1e11] * 4, N=2, x=1) == pytest.approx(-4e11 * math.log(4), abs=50)
    assert log_evidence([1e11] * 4, N=1e100, x=1e12) < -4e11


@pytest.mark.parametrize("x", [0.03, 1])
def test_it_is_the_mean_over_sampled_grammars(x):
    N, logs = 4, [rl.Grammar.random(4, x=x, seed=seed).log_weights() for seed in range(1000)]
    P = np.exp(logs).reshape(-1, N * N)
    P /= P.sum(axis=1, keepdims=True)
    # Over all ordered pairs of different rules, for the counts 3 and 2.
    pairs = ((P**3).sum(axis=1) * (P**2).sum(axis=1) - (P**5).sum(axis=1)) / (N**2 * (N**2 - 1))
    error = pairs.std() / math.sqrt(len(pairs))
    assert abs(math.exp(log_evidence([3, 2], N=N, x=x)) - pairs.mean()) < 3.5 * error < 0.1 * pairs.mean()


def test_unused_rules_and_order_do_not_matter():
    assert log_evidence([0, 1, 0, 3], N=2, x=0.1) == log_evidence([3, 1], N=2, x=0.1)
    assert log_evidence([], N=2, x=0.1) == 0


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        ([1.5], "whole numbers"),
        ([-1], "whole numbers"),
        ([math.nan], "whole numbers"),
        ([math.inf], "at most 1e12"),
        ([1] * 5, "has 4 rules"),
        ([[1, 2]], "one head"),
        (3, "one head"),
        (["1"], "real numbers"),
    ],
)
def test_bad_counts(counts, cause):
    with pytest.raises(ValueError, match=cause):
        log_evidence(counts, N=2, x=0.1)
