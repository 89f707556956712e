import gc
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special, stats

import randlang as rl


def assert_fit(observed, expected):
    """Pearson's test, in bins of cells of like probability. A false alarm comes once in 10,000."""
    order = np.argsort(expected, axis=None)
    observed, expected = observed.ravel()[order], expected.ravel()[order]
    bins = np.unique((np.cumsum(expected) - expected) // max(20, expected.sum() / 2000), return_inverse=True)[
        1
    ]
    observed, expected = np.bincount(bins, observed), np.bincount(bins, expected)
    assert stats.chisquare(observed, expected * observed.sum() / expected.sum()).pvalue > 1e-4


def assert_rows_fit(log_weights, heads, columns):
    rows = special.softmax(log_weights.reshape(len(log_weights), -1), 1)
    counts = np.bincount(heads.astype(int) * rows.shape[1] + columns, minlength=rows.size).reshape(rows.shape)
    assert_fit(counts, rows * counts.sum(1, keepdims=True))


@pytest.mark.parametrize("trees", [rl.Bernoulli(), rl.Balanced(4), rl.FixedLength(11)], ids=repr)
@pytest.mark.parametrize(("N", "x"), [(7, 0.1), (70, 0.02), (70, 1), (135, 0.25)])
def test_rules_and_words_fit_the_written_out_grammar(N, x, trees):
    grammar = rl.Grammar.random(N, x=x, T=4000, y=x, seed=1)
    corpus = rl.Language(grammar, trees=trees).sample(tokens=5e5, derivations=True)
    a, b, c = corpus.rules.T
    assert_rows_fit(grammar.log_weights(), a, b * N + c)
    assert_rows_fit(grammar.log_word_weights(), corpus.hidden, corpus.tokens)


def test_whole_sentences_have_their_enumerated_probabilities():
    X, Y = np.random.default_rng(1).normal(size=(3, 3, 3)), np.random.default_rng(2).normal(size=(3, 4))
    X[0, 1, 2] = Y[1, 0] = -np.inf
    root = [0.2, 0.0, 0.8]
    M, O = special.softmax(X, (1, 2)), special.softmax(Y, 1)
    pair = np.einsum("abc,bu,cv->auv", M, O, O)
    exact = np.einsum("a,abc,buv,cwz->uvwz", root, M, pair, pair)
    language = rl.Language(rl.Grammar.from_log_weights(X, Y), trees=rl.Balanced(2), root=root)
    codes = language.sample(400_000).tokens.reshape(-1, 4) @ 4 ** np.arange(3, -1, -1)
    assert_fit(np.bincount(codes, minlength=256), 400_000 * exact)


@pytest.mark.parametrize("N", [10**6, 10**9])
@pytest.mark.parametrize("x", [1e-6, 0.03, 0.125, 0.5, 10])
def test_draws_from_one_huge_row_have_its_mean_log_weight(N, x):
    grammar = rl.Grammar.random(N, x=x, seed=2)
    pairs = rl.Language(grammar, trees=rl.Balanced(1), root=5).sample(50_000).tokens.reshape(-1, 2)
    X, summary = grammar.log_weight(5, *pairs.T), grammar.row_summary(5)
    error = X.std() * np.hypot(len(X) ** -0.5, summary.log_sum_error)
    assert abs(X.mean() - summary.mean_log_weight) <= 4 * error + 1e-9


def test_a_symbol_without_rules_is_refused_only_where_it_would_branch():
    X = np.full((3, 3, 3), -np.inf)
    X[0, 1, 1] = X[1, 2, 0] = 0
    grammar = rl.Grammar.from_log_weights(X)
    assert rl.Language(grammar, trees=rl.Balanced(2)).sample(1)[0].tolist() == [2, 0, 2, 0]
    for trees in rl.Balanced(3), rl.Bernoulli(), rl.FixedLength(4):
        with pytest.raises(ValueError, match="symbol 2 can have to branch"):
            rl.Language(grammar, trees=trees).sample(1)


def test_threads_share_a_language_and_arrays_outlive_it():
    language = rl.Language(rl.Grammar.random(300, x=0.2))
    with ThreadPoolExecutor(4) as pool:
        arrays = list(pool.map(lambda own: own.sample(2000, derivations=True).rules, [language] * 4))
    del language
    gc.collect()
    assert all(np.array_equal(a, b) for a, b in itertools.pairwise(arrays))


def test_a_corpus_pickles_and_is_made_from_arrays():
    corpus = rl.Language(rl.Grammar.random(5, x=0.2)).sample(50, derivations=True)
    assert pickle.loads(pickle.dumps(corpus)).brackets() == corpus.brackets()
    assert rl.Corpus.from_arrays(corpus.tokens, corpus.offsets, vocabulary_size=5).lines() == corpus.lines()
    assert np.array_equal(corpus[-1], list(corpus)[49])


GRAMMAR = rl.Grammar.random(4, x=1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rl.Bernoulli(p_emit=0.5), "above 1/2"),
        (lambda: rl.Bernoulli(p_emit=0.6, mean_length=3), "not both"),
        (lambda: rl.Balanced(depth=40), "depth must be"),
        (lambda: rl.FixedLength(length=0), "length must be"),
        (lambda: rl.Language(GRAMMAR, root=[1, 1, 1, 1]), "sum to 4"),
        (lambda: rl.Language(GRAMMAR, root="any"), "root must be"),
        (lambda: rl.Language(GRAMMAR, measure="other"), "measure must be"),
        (lambda: rl.Language(GRAMMAR).sample(), "either sentences or tokens"),
        (lambda: rl.Language(GRAMMAR).sample(tokens=1e15), "memory"),
        (lambda: rl.Language(GRAMMAR).sample(1, threads=0), "threads"),
        (lambda: rl.Language(GRAMMAR).sample(1).rules, "no derivations"),
        (lambda: rl.Corpus.from_arrays([1, 2], [0, 3], vocabulary_size=4), "last offset"),
        (lambda: rl.Corpus.from_arrays([1, 2], [0, 3, 2], vocabulary_size=4), "never fall"),
    ],
)
def test_bad_arguments_name_their_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
