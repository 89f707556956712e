"""The quenched predictions against written-out grammars and against sampling."""

import numpy as np
import pytest
from scipy import special, stats

import randlang as rl
from randlang import theory

approx = pytest.approx


def assert_close(samples, predicted, bias):
    """Within four standard errors, plus the relative bias that docs/corrections.md states."""
    samples = np.asarray(samples, float)
    error = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    assert np.all(np.abs(samples.mean(axis=0) - predicted) <= 4 * error + bias * np.asarray(predicted))


@pytest.mark.parametrize("x", [0.003, 0.06, 0.25, 2])
def test_counts_match_the_poisson_counts_of_written_out_grammars(x):
    N, T, y, n, q = 30, 200, 0.1, 840, 14 / 29
    random, samples = np.random.default_rng(1), []
    for _ in range(150):
        P = special.softmax(random.normal(0, np.sqrt(np.log(N) / (2 * x)), (N, N, N)), axis=(1, 2))
        O = special.softmax(random.normal(0, np.sqrt(np.log(T) / (2 * y)), (N, T)), axis=1)
        f = np.linalg.solve(np.eye(N) - q * (P.sum(1) + P.sum(2)).T, np.eye(N)[0]) * (1 - 2 * q)
        rules, words = n * f[:, None] * P.reshape(N, -1), 900 * f[:, None] * O
        spectrum = [(rules**k * np.exp(-rules)).sum() / special.factorial(k) for k in (1, 2)]
        seen = [-np.expm1(-uses).sum() for uses in (rules, words, words.sum(0))]
        q2 = ((N**2 * rules / n - f[:, None]) ** 2).sum()
        samples.append([*seen, *spectrum, (words * np.exp(-words)).sum(), q2])
    found = theory.quenched_counts(N=N, x=x, T=T, y=y, n=n)
    predicted = [found.distinct, found.word_rules, found.words, *found.counts[:2], found.word_counts[0]]
    assert_close(np.array(samples)[:, :-1], predicted, 0.02)
    assert_close(np.array(samples)[:, -1], theory.quenched_q2(N=N, x=x), 0.1)


def test_equal_weights_give_poisson_counts():
    found = theory.quenched_counts(N=100, x=1e9, n=3e6, root="uniform", largest=8)
    assert found.counts == approx(1e6 * stats.poisson.pmf(np.arange(1, 9), 3), rel=0.01)
    assert found.word_rules is None and found.words == approx(100)


def test_a_frozen_grammar_repeats_one_tree():
    found = theory.quenched_counts(N=1e9, x=1e-6, n=7 * 50, trees=rl.Balanced(3), largest=100)
    assert (found.distinct, found.heads, found.words) == approx((7, 7, 8), rel=0.05)
    assert np.argmax(found.counts[10:]) + 11 in (49, 50)


def test_trees_of_two_words_are_the_same_by_either_law():
    laws = rl.Balanced(1), rl.FixedLength(2)
    first, second = (theory.quenched_counts(N=1000, x=0.05, n=500, trees=trees) for trees in laws)
    assert first.counts == approx(second.counts)


def test_growth_agrees_with_the_counts_at_each_length():
    setting, lengths = {"N": 1e6, "x": 0.03, "T": 1e4, "y": 0.2}, [1e9, 1, 850]
    growth = theory.quenched_growth(lengths, **setting)
    for i, n in enumerate(lengths):
        one = theory.quenched_counts(n=n, largest=1, **setting)
        for name in ("distinct", "tokens", "word_rules", "words"):
            assert getattr(growth, name)[i] == approx(getattr(one, name), rel=1e-3)
    assert len(theory.quenched_growth([], **setting).distinct) == 0


def test_q2_tends_to_the_high_temperature_form():
    assert theory.quenched_q2(N=1000, x=4) == approx(theory.high_temperature_q2(N=1000, x=4), rel=1e-3)


@pytest.mark.parametrize("root", [0, "uniform"])
@pytest.mark.parametrize("trees", [rl.Bernoulli(mean_length=4), rl.Balanced(4), rl.FixedLength(9)], ids=repr)
@pytest.mark.parametrize(("N", "x"), [(1000, 0.01), (10**6, 0.06)])
def test_counts_match_sampling_with_fewer_uses_than_symbols(N, x, trees, root):
    ensemble, samples = {"N": N, "x": x, "T": 5000, "y": 0.1}, []
    for seed in range(30):
        language = rl.Language(rl.Grammar.random(**ensemble, seed=seed), trees=trees, root=root)
        corpus = language.sample(tokens=1440, seed=seed, derivations=True, threads=1)
        counts = np.unique(corpus.rules.astype(np.int64) @ [N * N, N, 1], return_counts=True)[1]
        samples.append([len(counts), np.sum(counts == 1), len(np.unique(corpus.tokens))])
    found = theory.quenched_counts(**ensemble, n=1440 * (1 - 1 / trees.mean_length), trees=trees, root=root)
    assert_close(samples, [found.distinct, found.counts[0], found.words], 0.01)
