"""EM, losses, the forms of input, and what is refused."""

import os
import pickle
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import randlang as rl

GRAMMAR = rl.Grammar.random(6, x=0.05, T=8, y=0.1, seed=3)
LANGUAGE = rl.Language(GRAMMAR, trees=rl.Bernoulli(mean_length=3))
CORPUS = LANGUAGE.sample(600, seed=1)


def test_em_climbs_to_the_likelihood_of_the_true_grammar():
    fit = rl.inference.fit(CORPUS, N=8, iterations=60)
    assert np.diff(fit.log_likelihood).min() > -1e-3
    assert fit.log_likelihood[-1] == pytest.approx(fit.language.log_prob(CORPUS).sum())
    assert fit.log_likelihood[-1] > 1.05 * LANGUAGE.log_prob(CORPUS).sum()
    assert fit.language.mean_length == pytest.approx(len(CORPUS.tokens) / len(CORPUS))


def test_one_update_is_the_normalised_counts():
    start = rl.Language(GRAMMAR, trees=rl.Balanced(2), root=np.full(6, 1 / 6))
    corpus = start.sample(50)
    counts, fit = start.expected_counts(corpus), start.fit(corpus, iterations=1)
    assert not fit.converged
    rules = counts.rules / counts.rules.sum((1, 2), keepdims=True)
    np.testing.assert_allclose(np.exp(fit.language.grammar.log_weights()), rules, rtol=1e-9)
    np.testing.assert_allclose(fit.language.root, counts.root / 50)


@pytest.mark.parametrize(("x", "trees"), [(0.002, rl.Balanced(3)), (0.02, rl.Bernoulli(mean_length=3))])
def test_two_errors_of_the_best_loss_cover_it_when_cold_and_where_few_sentences_reach(x, trees):
    language = rl.Language(rl.Grammar.random(6, x=x, T=20, y=x, seed=1), trees=trees)
    truth = rl.inference.best_loss(language, context=8, sentences=50_000, seed=999).loss
    covered = [[] for _ in truth]
    for seed in range(100):
        curve = rl.inference.best_loss(language, context=8, sentences=100, seed=seed)
        for k in curve.context[curve.count > 1]:
            covered[k].append(abs(curve.loss[k] - truth[k]) < 2 * curve.error[k])
    assert min(map(np.mean, covered)) >= 0.9


def test_best_loss_is_the_mean_loss_at_each_position():
    curve = rl.inference.best_loss(LANGUAGE, context=5, sentences=600, seed=1)
    losses = np.split(-LANGUAGE.token_log_probs(CORPUS), CORPUS.offsets[1:-1] + np.arange(1, 600))
    assert curve.context.tolist() == list(range(6))
    for k in curve.context:
        sample = [one[k] for one in losses if len(one) > k]
        assert (curve.loss[k], curve.count[k]) == pytest.approx((np.mean(sample), len(sample)), rel=1e-5)
        assert 1 < curve.error[k] / (np.std(sample, ddof=1) / np.sqrt(len(sample))) < 1.6
    assert curve.mean == pytest.approx(np.concatenate([one[:6] for one in losses]).mean(), rel=1e-5)
    first = LANGUAGE.next_token([])[0, :-1]
    assert abs(curve.loss[0] + first @ np.log(first)) < 4 * curve.error[0]
    assert rl.inference.best_loss(rl.Language(GRAMMAR, trees=rl.Balanced(2))).loss[4:] == pytest.approx(
        [0], abs=1e-5
    )


def test_kl_divergence():
    batch = np.array([[1, 2, 3], [4, 4, 0]])
    truth, logits = LANGUAGE.next_token(batch), np.random.default_rng(0).normal(size=(2, 4, 9))
    model = np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)
    expected = (truth * np.log(np.maximum(truth, 1e-300) / model)).sum(-1)
    np.testing.assert_allclose(rl.inference.kl_divergence(LANGUAGE, batch, logits), expected)
    np.testing.assert_allclose(rl.inference.kl_divergence(LANGUAGE, batch[0], logits[0]), expected[0])
    np.testing.assert_allclose(rl.inference.kl_divergence(LANGUAGE, batch.tolist(), list(logits)), expected)
    assert rl.inference.kl_divergence(LANGUAGE, batch, LANGUAGE.next_token(batch, log=True) + 7).max() < 1e-12
    for bad in logits[:, 1:], logits * np.nan:
        with pytest.raises(ValueError, match="logits must"):
            rl.inference.kl_divergence(LANGUAGE, batch, bad)


def test_every_form_of_input_gives_the_same_numbers():
    batch = np.array([[1, 2, 3], [4, 7, 0]])
    expected = LANGUAGE.log_prob(batch)
    forms = [batch.astype(kind) for kind in (np.uint8, np.uint16, np.int32, np.uint64, ">i4", object)]
    forms += [np.asfortranarray(batch), batch.tolist(), list(batch), iter(batch), ["1 2 3", ("4", "7", "0")]]
    for form in forms:
        np.testing.assert_array_equal(LANGUAGE.log_prob(form), expected)
    assert LANGUAGE.log_prob(batch[0]) == LANGUAGE.log_prob("1 2 3") == expected[:1]
    assert LANGUAGE.log_prob([]).shape == (0,)
    assert LANGUAGE.next_token(batch).shape == (2, 4, 9)
    assert LANGUAGE.next_token(batch[:0]).shape == (0, 4, 9)
    assert [rows.shape for rows in LANGUAGE.next_token([[1], []])] == [(2, 9), (1, 9)]


def test_an_unknown_word_is_named_and_spoils_only_its_sentence():
    with pytest.warns(UserWarning, match="'owl', '8'"):
        logs = LANGUAGE.log_prob(["1 owl 2", "1 2", "8", "owl"])
    assert np.isfinite(logs).tolist() == [False, True, False, False]
    with pytest.warns(UserWarning, match="owl"):
        np.testing.assert_allclose(LANGUAGE.next_token("1 owl 2").sum(1), [1, 1, 0, 0])


@pytest.mark.parametrize(
    "bad",
    [
        [[8]],
        [[-1]],
        [[None]],
        [[1.5]],
        [[2**70]],
        np.array([[0, -2]]),
        np.zeros((1, 1, 1), int),
        3,
        [[1], 2],
        [b"1"],
    ],
)
def test_bad_sentences_are_refused(bad):
    with pytest.raises(ValueError, match="sentence"):
        LANGUAGE.log_prob(bad)


def test_what_has_no_exact_algorithm_or_does_not_fit_says_so():
    with pytest.raises(ValueError, match="no exact algorithm"):
        rl.Language(GRAMMAR, measure="global").log_prob([[1]])
    with pytest.raises(ValueError, match="no exact"):
        rl.Language(GRAMMAR, trees=rl.FixedLength(3)).next_token([1])
    with pytest.raises(ValueError, match="no exact"):
        rl.Language(GRAMMAR, trees=rl.Balanced(0), measure="global").fit([[1]])
    with pytest.raises(ValueError, match="N must be at most"):
        rl.Language(rl.Grammar.random(1e6, x=0.1)).log_prob([[1]])
    with pytest.raises(ValueError, match="a sentence of 1000000 words"):
        LANGUAGE.log_prob(np.zeros((1, 10**6), int))


def test_results_do_not_depend_on_threads():
    def results(threads):
        counts = LANGUAGE.expected_counts(CORPUS, threads=threads)
        parses = LANGUAGE.sample_parses(CORPUS, threads=threads)
        return (
            counts.rules,
            counts.words,
            parses.trees.rules,
            LANGUAGE.token_log_probs(CORPUS, threads=threads),
        )

    with ThreadPoolExecutor(3) as pool:
        one, *others = pool.map(results, (1, 2, 5))
    for other in others:
        for a, b in zip(one, other, strict=True):
            np.testing.assert_array_equal(a, b)


def test_an_interrupt_stops_a_long_sentence_and_leaves_the_language_usable():
    language = rl.Language(rl.Grammar.random(200, x=1))
    expected = language.log_prob([[1, 2, 3]])
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        language.log_prob(np.zeros((1000, 200), int))
    assert language.log_prob([[1, 2, 3]]) == expected


def test_a_corpus_goes_by_its_words_and_not_by_their_numbers():
    first = rl.Language.from_text("S -> 'New York' [3] | 'b' S [1]")
    second = rl.Language.from_text("S -> 'b' S [1] | 'New York' [3]")
    corpus = first.sample(20)
    for sentences in corpus, corpus.lines():
        np.testing.assert_allclose(second.log_prob(sentences), first.log_prob(corpus))
    parses = pickle.loads(pickle.dumps(second.parse(corpus)))
    assert (parses.trees.lines(), parses.brackets()) == (corpus.lines(), first.parse(corpus).brackets())


def test_a_grammar_learned_from_words_knows_them_by_name():
    fit = rl.inference.fit(CORPUS.lines(), N=2, iterations=2)
    assert fit.language.word_names != tuple("01234567")
    assert fit.language.log_prob(CORPUS).sum() == pytest.approx(fit.log_likelihood[-1])
    drawn = fit.language.sample(20)
    np.testing.assert_array_equal(LANGUAGE.log_prob(drawn), LANGUAGE.log_prob(drawn.lines()))
    assert rl.inference.fit(["owls hoot", "owls"], N=2).language.word_names == ("owls", "hoot")
    with pytest.raises(ValueError, match="2 different words"):
        rl.inference.fit(["owls owls"], N=2)


def test_a_flat_list_of_words_is_never_silently_several_sentences():
    for call in LANGUAGE.log_prob, LANGUAGE.parse, lambda words: rl.inference.fit(words, N=2, iterations=0):
        with pytest.warns(UserWarning, match="2 words are read as 2 sentences") as caught:
            call(["1", "2"])
        assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert LANGUAGE.next_token(["1", "2"]).shape == (3, 9)
        for sentences, count in (
            ([["1", "2"]], 1),
            ("1 2", 1),
            (["1"], 1),
            (["1", "2 3"], 2),
            ([["1"], ["2"]], 2),
        ):
            assert len(LANGUAGE.log_prob(sentences)) == count


def test_em_refuses_a_start_that_cannot_explain_most_of_the_text():
    four, other = [1, 2, 3, 4], [1, 2]
    with pytest.raises(ValueError, match=r"290 of 300 sentences, .* exactly 4 words"):
        rl.inference.fit([four] * 10 + [other] * 290, N=2, trees=rl.Balanced(2))
    with pytest.raises(ValueError, match="1 of 3 sentences, with 20 of 28 words"):
        rl.inference.fit([four, four, other * 10], N=2, trees=rl.Balanced(2))
    with pytest.warns(UserWarning, match="left out 1 impossible"):
        assert rl.inference.fit([four, four, other], N=2, trees=rl.Balanced(2)).skipped == 1
