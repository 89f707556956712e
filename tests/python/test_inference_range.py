"""Cold grammars, foreign sentences and long ones, against the inside pass on logs."""

import functools
import os
import subprocess
import sys

import numpy as np
import pytest
from inference_reference import log_inside
from scipy.special import softmax

import randlang as rl


def own_and_foreign(language, count=3, longest=24):
    own = sorted((s for s in language.sample(60, seed=2) if len(s) <= longest), key=len)[-count:]
    rng = np.random.default_rng(0)
    return [*own, *(rng.integers(language.vocabulary_size, size=len(s)) for s in own)]


def check(language, sentences):
    lengths = np.array([len(s) for s in sentences])
    expected = np.array([log_inside(language, s) for s in sentences])
    assert np.isfinite(expected).all()
    # A tenth of the error that the manual promises.
    tolerance = 1e-5 * lengths + 1e-13 * abs(expected)
    assert np.all(abs(language.log_prob(sentences) - expected) < tolerance)

    best = np.array([log_inside(language, s, np.max) for s in sentences])
    assert np.all(abs(language.parse(sentences).log_prob - best) < tolerance)

    tokens = np.split(language.token_log_probs(sentences), np.cumsum(lengths + 1))
    for i, rows in enumerate(language.next_token(sentences, log=True)):
        np.testing.assert_allclose(np.exp(rows).sum(1), 1, rtol=1e-9)
        taken = rows[np.arange(len(rows)), [*sentences[i], -1]]
        assert abs(taken.sum() - expected[i]) < tolerance[i]
        np.testing.assert_allclose(tokens[i], taken, atol=1e-4)
        np.testing.assert_allclose(language.next_token(sentences[i]), np.exp(rows), rtol=1e-9, atol=1e-300)

    counts = language.expected_counts(sentences)
    assert np.all(abs(counts.log_prob - expected) < tolerance)
    as_child = counts.rules.sum((0, 1)) + counts.rules.sum((0, 2)) + counts.root
    np.testing.assert_allclose(counts.rules.sum((1, 2)) + counts.words.sum(1), as_child, rtol=1e-5, atol=1e-5)
    assert counts.words.sum() == pytest.approx(lengths.sum(), rel=1e-5)


@pytest.mark.parametrize("x", [1e-6, 1e-4, 0.001, 0.005, 0.02, 0.25, 4])
@pytest.mark.parametrize("words", [False, True])
def test_bernoulli_trees(x, words):
    grammar = rl.Grammar.random(10, x=x, seed=1, **({"T": 30, "y": x} if words else {}))
    language = rl.Language(grammar)
    check(language, own_and_foreign(language))


@pytest.mark.parametrize("x", [1e-5, 0.001, 0.02, 4])
@pytest.mark.parametrize("measure", ["local", "global"])
def test_balanced_trees(x, measure):
    grammar = rl.Grammar.random(12, x=x, T=20, y=x, seed=2)
    sentences = own_and_foreign(rl.Language(grammar, trees=rl.Balanced(5)), longest=32)
    check(rl.Language(grammar, trees=rl.Balanced(5), root="uniform", measure=measure), sentences)


@pytest.mark.parametrize("N", [2, 17, 40, 50, 70])
def test_sizes_off_the_vector_length(N):
    language = rl.Language(rl.Grammar.random(N, x=0.02, T=37, seed=N))
    check(language, own_and_foreign(language, count=1, longest=7))


@pytest.mark.parametrize("x", [1e-4, 0.005, 0.02, 0.25])
def test_sentences_that_are_filled_by_halves(x):
    grammar = rl.Grammar.random(21, x=x, T=300, y=x, seed=3)
    language = rl.Language(grammar)
    # At this N the last length is past the limit of that method, and shares a batch with the others.
    own = [
        rl.Language(grammar, trees=rl.FixedLength(n)).sample(1)[0] for n in (1, 2, 3, 4, 7, 12, 19, 52, 53)
    ]
    check(language, [*own, own[5][::-1]])
    many = [s for s in language.sample(400) if len(s) < 30]
    alone = [rl.Language(grammar).log_prob([s])[0] for s in many[::40]]
    assert language.log_prob(many)[::40].tolist() == alone


@pytest.mark.parametrize("N", [12, 16, 29, 33, 48, 55, 67, 83, 100, 128])
def test_halves_at_every_width_of_tile(N):
    grammar = rl.Grammar.random(N, x=0.05, T=20, y=0.05, seed=N)
    language, words = rl.Language(grammar), np.random.default_rng(N).integers(20, size=17)
    p = language.trees.p_emit
    rules = (1 - p) * softmax(grammar.log_weights().reshape(N, -1), axis=1)
    leaves = p * softmax(grammar.log_word_weights(), axis=1)

    @functools.cache
    def inside(i, j):
        if j == i + 1:
            return leaves[:, words[i]]
        return rules @ sum(np.outer(inside(i, k), inside(k, j)) for k in range(i + 1, j)).ravel()

    lengths = np.array([2, 3, 6, 9, 14, 17])
    expected = np.log([inside(0, n)[0] for n in lengths])
    assert np.all(abs(language.log_prob([words[:n] for n in lengths]) - expected) < 1e-5 * lengths)


def test_words_past_the_store_of_their_matrices_keep_their_bits():
    """At N = 72 the rules are applied in two parts, and about 800 words fill the store."""
    grammar = rl.Grammar.random(72, x=0.25, T=1000, seed=3)
    language, words = rl.Language(grammar), np.arange(1000)
    sentences = np.stack([words, words[::-1], words, words, words[::-1]], axis=1)
    logs = language.log_prob(sentences, threads=2)
    assert logs[::-50].tolist() == rl.Language(grammar).log_prob(sentences[::-50], threads=1).tolist()
    check(language, [sentences[-1], sentences[:2].ravel()])


@pytest.mark.parametrize("x", [0.001, 0.1])
def test_a_sentence_that_is_filled_in_blocks(x):
    language = rl.Language(rl.Grammar.random(3, x=x, T=5, y=x, seed=4))
    check(language, [np.random.default_rng(1).integers(5, size=150)])


@pytest.mark.parametrize("N", [18, 22])
def test_many_splits_off_the_vector_length(N):
    language = rl.Language(rl.Grammar.random(N, x=0.05, T=5, seed=4))
    check(language, [np.random.default_rng(1).integers(5, size=40)])


def test_rounding_does_not_pile_up_over_many_rules():
    """A posterior is worked out in double precision."""
    language, sentence = rl.Language(rl.Grammar.random(200, x=0.25, T=9, eps_s=0.3)), [1, 2, 3, 4]
    assert language.log_prob([sentence])[0] == pytest.approx(language.posterior(sentence).log_prob, abs=1e-5)


def test_a_thousand_words_against_a_closed_form():
    """With equal weights, a sentence has the probability of its length over T to that power."""
    language = rl.Language(rl.Grammar.from_log_weights(np.zeros((2, 2, 2)), np.zeros((2, 7))))
    n, p = 1000, language.trees.p_emit
    log_catalan = np.log1p((n - 1) / np.arange(2, n)).sum()
    expected = log_catalan + n * np.log(p / 7) + (n - 1) * np.log(1 - p)
    assert language.log_prob([np.arange(n) % 7])[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("gap", [5, 40, 400])
def test_a_branch_that_loses_until_the_last_word(gap):
    """Symbol 1 falls behind by e^gap at each word, yet the root can use nothing else."""
    X, Y = np.full((4, 4, 4), -np.inf), np.full((4, 3), -np.inf)
    X[0, 1, 3] = X[2, 2, 2] = X[1, 1, 1] = X[3, 3, 3] = 0
    Y[0, 2] = Y[1, 2] = Y[2, 0] = Y[3, 1] = 0
    Y[1, 0] = -gap
    language = rl.Language(rl.Grammar.from_log_weights(X, Y))
    check(language, [[0] * 30 + [1]])
    assert language.log_prob([[0] * 30])[0] == -np.inf


@pytest.mark.parametrize("trees", [rl.Bernoulli(), rl.Balanced(3)])
@pytest.mark.parametrize("spread", [1, 60, 600])
def test_missing_rules_give_exact_zeros(trees, spread):
    """The same grammar as a list goes through the chart that cannot underflow."""
    rng = np.random.default_rng(spread)
    X, Y = rng.normal(0, spread, (6, 6, 6)), rng.normal(0, spread, (6, 6))
    X[rng.random(X.shape) < 0.85] = Y[(rng.random(Y.shape) < 0.8) & ~np.eye(6, dtype=bool)] = -np.inf
    X[np.arange(6), rng.permutation(6), rng.permutation(6)] = 0
    dense = rl.Language(rl.Grammar.from_log_weights(X, Y), trees=trees)
    listed, sentences = dense.as_rules(), [*own_and_foreign(dense, count=8, longest=12), [0], [1]]
    words = [[str(word) for word in sentence] for sentence in sentences]
    order = [*(listed.word_names.index(str(word)) for word in range(6)), 6]
    for method in "log_prob", "token_log_probs":
        np.testing.assert_allclose(
            getattr(dense, method)(sentences), getattr(listed, method)(words), atol=1e-4
        )
    for log, atol in (False, 1e-299), (True, 1e-4):
        found, expected = dense.next_token(sentences, log=log), listed.next_token(words, log=log)
        np.testing.assert_allclose(
            np.vstack(found), np.vstack(expected)[:, order], rtol=1e-7 if log else 1e-4, atol=atol
        )


def test_a_rare_word_alone():
    language = rl.Language(rl.Grammar.from_log_weights(np.zeros((2, 2, 2)), [[0, -5000], [0, 0]]))
    check(language, [[1], [0]])


def test_counts_are_the_derivative_of_the_log_probability():
    """Under the local measure, ∂ log P / ∂X[a, b, c] is the count less the rule's share of its head's."""
    grammar = rl.Grammar.random(20, x=0.01, T=9, seed=3)
    X, Y = grammar.log_weights(), grammar.log_word_weights()
    sentence = np.random.default_rng(0).integers(9, size=14)
    counts = rl.Language(grammar).expected_counts([sentence]).rules
    shares = np.exp(X) / np.exp(X).sum((1, 2), keepdims=True)
    step = 1e-5 * np.random.default_rng(1).normal(size=X.shape)
    up, down = (
        log_inside(rl.Language(rl.Grammar.from_log_weights(X + s, Y)), sentence) for s in (step, -step)
    )
    slope = ((counts - shares * counts.sum((1, 2), keepdims=True)) * step).sum()
    assert slope == pytest.approx((up - down) / 2, rel=1e-4)


def test_other_instruction_sets(isa_environment):
    script = (
        "import test_inference_range as t; t.test_sizes_off_the_vector_length(17);"
        "t.test_bernoulli_trees(0.001, True); t.test_balanced_trees(0.02, 'global')"
    )
    subprocess.run(
        [sys.executable, "-c", script], check=True, env=isa_environment, cwd=os.path.dirname(__file__)
    )
