"""Bounds on log probabilities, against the inside pass in double, and the way that log_prob picks."""

import json
import os
import signal
import threading

import numpy as np
import pytest
from inference_reference import log_inside, log_weights, probability, shapes

import randlang as rl

TREES = rl.Bernoulli(mean_length=5), rl.FixedLength(7), rl.Balanced(3)


def dense_in_double(language, sentences):
    """The whole chart on logs for few symbols; for many, on rescaled doubles, which is much faster."""
    N, trees = language.grammar.N, language.trees
    if N <= 16 and not isinstance(trees, rl.FixedLength):
        return np.array([log_inside(language, s) for s in sentences])
    X, Y, root = log_weights(language)
    M, logs = np.exp(X).reshape(N, -1), []

    def scaled(values):
        return values.max(), np.exp(values - values.max())

    def join(pairs):
        if N <= 16:
            return np.logaddexp.reduce([(X + b[:, None] + c).reshape(N, -1) for b, c in pairs], axis=(0, 2))
        parts = [(*scaled(b), *scaled(c)) for b, c in pairs]
        top = max(p + q for p, _, q, _ in parts)
        return top + np.log(M @ sum(np.exp(p + q - top) * np.outer(b, c) for p, b, q, c in parts).ravel())

    for words in sentences:
        n, chart = len(words), {(i, i + 1): Y[:, word] for i, word in enumerate(words)}
        for width in range(2, n + 1):
            for i in range(n - width + 1):
                if not isinstance(trees, rl.Balanced):
                    splits = range(i + 1, i + width)
                elif width.bit_count() == 1 and i % width == 0:
                    splits = [i + width // 2]
                else:
                    continue
                chart[i, i + width] = join([(chart[i, k], chart[k, i + width]) for k in splits])
        tree = -np.log(len(shapes(n))) if isinstance(trees, rl.FixedLength) else 0
        if isinstance(trees, rl.Bernoulli):
            tree = n * np.log(trees.p_emit) + (n - 1) * np.log(1 - trees.p_emit)
        logs.append(np.logaddexp.reduce(root + chart[0, n]) + tree)
    return np.array(logs)


def own_shuffled_and_random(language, count):
    own = sorted((s for s in language.sample(40, seed=2) if len(s) <= 9), key=len)[1 - count :]
    own.append(min(language.sample(5, seed=3), key=len))
    rng = np.random.default_rng(0)
    return [
        *own,
        *map(rng.permutation, own),
        *(rng.integers(language.vocabulary_size, size=len(s)) for s in own),
    ]


def lengths_of(sentences):
    return np.array([len(s) for s in sentences])


@pytest.mark.parametrize(
    ("N", "x"),
    [(N, x) for N in (2, 5, 16) for x in (1e-4, 1e-3, 0.01, 0.03, 0.1, 1)]
    + [(48, 0.003), (48, 0.03), (48, 1), (128, 0.03), (128, 0.2)],
)
def test_the_dense_chart_in_double_lies_between_the_bounds(N, x):
    law = np.random.default_rng(N).dirichlet(np.ones(N))
    for seed, words in enumerate([{"T": 300, "y": 2 * x}, {}][: 1 if N > 48 else 2]):
        grammar = rl.Grammar.random(N, x=x, seed=seed, **words)
        for trees, root in zip(TREES, np.roll(np.array([0, "uniform", law], object), seed), strict=True):
            language = rl.Language(grammar, trees=trees, root=root)
            sentences = own_shuffled_and_random(language, 2 if N > 48 else 3)
            exact = dense_in_double(language, sentences)
            lower, upper = language.log_prob_bounds(sentences)
            assert np.all(lower <= exact) and np.all(exact <= upper) and np.all(upper <= 0)
            np.testing.assert_array_equal(np.isfinite(lower), np.isfinite(exact))
            if x <= 0.03:
                own = sentences[: len(sentences) // 3]
                assert np.all((upper - lower)[: len(own)] <= 1e-4 * lengths_of(own))


def test_bounds_hold_for_arrays_with_missing_rules_and_dead_rows():
    rng = np.random.default_rng(1)
    X, Y = 8 * rng.standard_normal((3, 3, 3)), 8 * rng.standard_normal((3, 4))
    X[rng.random(X.shape) < 0.4], X[2], Y[:, 3] = -np.inf, -np.inf, -np.inf
    language = rl.Language(rl.Grammar.from_log_weights(X, Y), root="uniform")
    sentences = [rng.integers(4, size=n) for n in (1, 2, 3, 4) for _ in range(5)]
    lower, upper = np.exp(language.log_prob_bounds(sentences))
    exact = np.array([probability(language, s) for s in sentences])
    assert np.all(lower <= exact) and np.all(exact <= upper) and 0 < np.count_nonzero(exact) < len(exact)
    np.testing.assert_allclose(lower, exact, rtol=4e-4)


def test_plainly_impossible_sentences_have_no_width():
    language = rl.Language(rl.Grammar.random(2000, x=0.005), trees=rl.Balanced(1))
    with pytest.warns(UserWarning, match="owl"):
        np.testing.assert_array_equal(language.log_prob_bounds([[], [1, 2, 3], ["1", "owl"]]), -np.inf)
    assert rl.Language(language.grammar).log_prob([[1]]) == -np.inf
    with pytest.raises(ValueError, match="sentence 0 holds 2000"):
        language.log_prob(np.array([[1, 2000]]))


def test_other_languages_are_bounded_by_their_chart():
    toy = rl.Language.from_text("S -> 'a' [0.25] | 'a' 'b' [0.75]")
    lower, upper = toy.log_prob_bounds(["a", "a b", "b a"])
    np.testing.assert_allclose(lower, [np.log(0.25) - 1e-4, np.log(0.75) - 2e-4, -np.inf])
    np.testing.assert_allclose(upper, [np.log(0.25) + 1e-4, np.log(0.75) + 2e-4, -np.inf])


def test_log_prob_takes_bounds_where_they_close_and_the_chart_elsewhere():
    language = rl.Language(rl.Grammar.random(128, x=0.02, T=1000, y=0.04), trees=rl.FixedLength(9))
    sentences = own_shuffled_and_random(language, 3)
    logs, (lower, upper) = language.log_prob(sentences), language.log_prob_bounds(sentences)
    assert np.all(abs(logs - dense_in_double(language, sentences)) <= 9e-4)
    np.testing.assert_array_equal(logs[:3], lower[:3])
    assert np.any(upper - lower > 9e-4)


@pytest.fixture(scope="module")
def large():
    return rl.Language(rl.Grammar.random(1500, x=0.01, T=20_000, y=0.02, seed=1), trees=rl.FixedLength(20))


def test_a_large_grammar_gives_its_own_sentences_a_number(large):
    corpus = large.sample(200)
    logs, (lower, upper) = large.log_prob(corpus, threads=1), large.log_prob_bounds(corpus, threads=3)
    np.testing.assert_array_equal(logs, lower)
    assert np.all(upper - lower <= 20e-4)
    assert large.log_prob([corpus[7]]) == logs[7]


def test_a_large_grammar_agrees_with_sums_over_its_rows(large):
    grammar, language = large.grammar, rl.Language(large.grammar, trees=rl.Balanced(0), root=5)
    weights = grammar.log_word_weight(5, np.arange(grammar.T))
    words = np.argsort(-weights)[[0, 1, 5, 100, -1]]
    exact = weights[words] - np.logaddexp.reduce(weights)
    lower, upper = language.log_prob_bounds(words[:, None])
    assert np.all(lower <= exact) and np.all(exact <= upper) and np.all(upper - lower <= 1e-4)
    assert language.parse(words[:, None]).proven.all()


def test_a_lone_word_that_no_root_lists_is_summed_over_them_all():
    grammar = rl.Grammar.random(3, x=0.01, T=50_000, y=0.005, seed=1)
    language = rl.Language(grammar, trees=rl.Balanced(0), root=[0.5, 0.3, 0.2])
    weights = grammar.log_word_weights()
    terms = weights - np.logaddexp.reduce(weights, axis=1, keepdims=True) + np.log([[0.5], [0.3], [0.2]])
    exact = np.logaddexp.reduce(terms[:, :20])
    lower, upper = language.log_prob_bounds(np.arange(20)[:, None])
    assert np.all((lower <= exact) & (exact <= upper) & (upper - lower <= 1e-4)) and exact.min() < -100


def test_what_is_not_proven_is_nan_with_a_warning(large):
    sentences = [large.sample(1)[0], np.arange(20)]
    with pytest.warns(UserWarning, match="1 of 2 sentences get NaN.*log_prob_bounds"):
        logs = large.log_prob(sentences)
    lower, upper = large.log_prob_bounds(sentences)
    assert logs[0] == lower[0] and np.isnan(logs[1]) and -np.inf < lower[1] < upper[1] - 20e-4


def test_two_swapped_words_get_bounds_through_unlisted_rules():
    grammar = rl.Grammar.random(200, x=0.02, T=20_000, y=0.04, seed=1)
    sentences = rl.Language(grammar, trees=rl.FixedLength(5)).sample(6).tokens.reshape(6, 5)
    language, swapped = rl.Language(grammar), sentences[:, [0, 2, 1, 3, 4]]
    (lower, upper), exact = language.log_prob_bounds(swapped), language.log_prob(swapped)
    assert np.all((lower <= exact + 5e-4) & (exact - 5e-4 <= upper))
    assert np.all(lower > -100)  # A derivation that is picked without a search is near e^−200.


def test_a_parse_of_swapped_words_looks_through_unlisted_rules(large):
    language = rl.Language(large.grammar, trees=rl.FixedLength(5))
    swapped = language.sample(4).tokens.reshape(4, 5)[:, [0, 2, 1, 3, 4]]
    with pytest.warns(UserWarning, match="not proven"):
        parses = language.parse(swapped)
    # A lower bound sums a few derivations, of which the parse is the heaviest.
    assert np.all(parses.log_prob > language.log_prob_bounds(swapped)[0] - 5)


def test_progress_is_reported_and_an_interrupt_stops_the_search(large):
    language, seen = rl.Language(large.grammar), []
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        language.log_prob(np.zeros((4, 2000), int), progress=lambda done, total: seen.append(done / total))
    assert seen and all(0 < share < 1 for share in seen)
    assert np.isfinite(language.log_prob(large.sample(2))).all()


def test_score_works_on_a_large_grammar(cli, large, tmp_path):
    corpus = large.sample(3)
    large.write(tmp_path / "g.rlg")
    (tmp_path / "s.txt").write_text("\n".join(corpus.lines()))
    rows = cli("score", tmp_path / "g.rlg", tmp_path / "s.txt").out.splitlines()[1:]
    assert [float(row.split()[2]) for row in rows] == pytest.approx(large.log_prob(corpus))


def test_score_points_to_its_bounds_for_what_is_not_proven(cli, large, tmp_path):
    sentences = [large.sample(1)[0], np.arange(20), [1]]
    files = tmp_path / "g.rlg", tmp_path / "s.txt"
    large.write(files[0])
    files[1].write_text("\n".join(" ".join(map(str, words)) for words in sentences))
    shown = cli("score", *files, "--json")
    assert [json.loads(row).get("proven") for row in shown.out.splitlines()] == [None, False, None]
    assert (
        "from line 2: 1 of 3" in shown.err and "--bounds" in shown.err and "log_prob_bounds" not in shown.err
    )
    lower, upper = large.log_prob_bounds(sentences)
    rows = cli("score", *files, "--bounds").out.splitlines()
    np.testing.assert_array_equal(np.loadtxt(rows[1:]).T, [[1, 2, 3], [20, 20, 1], lower, upper])
    totals = {"sentences": 3, "impossible": 1, "words": 40, "lower": sum(lower[:2]), "upper": sum(upper[:2])}
    assert json.loads(cli("score", *files, "--bounds", "--summary", "--json").out) == pytest.approx(totals)


def test_what_cannot_work_at_this_size_is_refused_with_the_reason(large):
    for call in large.sample_parses, large.token_log_probs, large.next_token, large.expected_counts:
        with pytest.raises(ValueError, match=r"at most 1024.*without the chart.* only"):
            call([[1, 2]])
    for options, reason in (
        ({"x": 0.2}, "x is not below 1/8"),
        ({"x": 0.01, "T": 100, "y": 1}, "y is not below 1/4"),
        ({"x": 0.12}, "too light to list"),
    ):
        hot = rl.Language(rl.Grammar.random(10**4, **options))
        for call in hot.log_prob, hot.log_prob_bounds:
            with pytest.raises(ValueError, match=f"too hot for bounds.*{reason}"):
                call([[1, 2]])
    vast = rl.Language(rl.Grammar.random(1e9, x=0.001))
    for call in lambda: vast.log_prob([[1, 2]]), lambda: rl.inference.entropy(vast):
        with pytest.raises(ValueError, match=r"the index of heavy rules.* TB of memory"):
            call()
    with pytest.raises(ValueError, match="a sentence of 1000000 words"):
        rl.Language(large.grammar).log_prob(np.zeros((1, 10**6), int))
