"""Predictions within windows of a stream, against sums over whole sentences."""

import json
import math
from itertools import product

import numpy as np
import pytest

import randlang as rl
from randlang.inference import loss_floor, window_log_probs

GRAMMAR = rl.Grammar.random(N=3, x=0.1, T=2, y=0.1, seed=2)
LANGUAGES = [
    rl.Language(GRAMMAR, trees=rl.Bernoulli(p_emit=0.9)),
    rl.Language(GRAMMAR, trees=rl.Balanced(2), root="uniform"),
    rl.Language(rl.Grammar.random(N=2, x=0.001), trees=rl.Bernoulli(p_emit=0.9), root="uniform"),
    rl.Language.from_text("S -> A [9] | S 'a' A [1] | [9]\nA -> S [1] | 'b' [9] | 'a' 'b' [5]"),
]


def by_masks(language, window):
    """The window's log probability, as a sum over how many unseen words its first sentence has."""
    pieces = [piece.split() for piece in " ".join(map(str, window)).split("2")]
    pieces = [list(map(int, piece)) for piece in pieces]

    def log_start(words, ends):
        logs = language._scorer.token_log_probs(language._read([words], masks=True), len(words), 1)
        return logs[: len(words) + ends].sum()

    first = np.logaddexp.reduce([log_start([None] * k + pieces[0], len(pieces) > 1) for k in range(40)])
    rest = sum(log_start(piece, i < len(pieces) - 1) for i, piece in enumerate(pieces) if i)
    return first + rest - math.log(language.mean_length + 1)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_window_of_four_tokens(language):
    windows = np.array(list(product(range(3), repeat=4)))
    logs = window_log_probs(language, windows, threads=2)
    law = np.exp(logs.sum(axis=1)).reshape(3, 3, 3, 3)
    assert law.sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(law.sum(axis=0), law.sum(axis=3), atol=1e-6)
    np.testing.assert_allclose(logs.sum(axis=1), [by_masks(language, row) for row in windows], atol=1e-5)
    np.testing.assert_array_equal(logs, window_log_probs(language, windows, threads=1))


def test_a_long_window_of_a_chain_is_exact_far_below_the_range_of_doubles():
    language = rl.Language.from_text("S -> 'a' S [1] | 'b' S [1e-9] | 'a' [1]")
    assert window_log_probs(language, [1] * 150)[1:] == pytest.approx(math.log(5e-10))


def test_the_floor_falls_with_context_to_the_loss_on_whole_sentences(tmp_path):
    language = rl.Language(rl.Grammar.random(N=4, x=0.03, T=6), trees=rl.Bernoulli(mean_length=3))
    rl.write_corpus(language, tmp_path / "c.bin", sentences=5000)
    tokens = np.fromfile(tmp_path / "c.bin", np.uint16)
    floors = [loss_floor(language, tmp_path / "c.bin", context=k, windows=1e5) for k in (1, 8, 200)]
    whole = -language.token_log_probs(language.sample(5000)).mean()
    assert floors[0].value > floors[1].value > floors[2].value == pytest.approx(whole, abs=0.005)
    pairs = np.bincount(7 * tokens[:-1] + tokens[1:], minlength=49).reshape(7, 7)
    losses = -np.log(pairs[tokens[:-1], tokens[1:]] / pairs.sum(axis=1)[tokens[:-1]])
    assert floors[0].value == pytest.approx(losses.mean(), abs=0.003)
    assert 0.5 < floors[0].error / (losses.std() / math.sqrt(len(losses))) < 2


@pytest.mark.parametrize(("context", "windows"), [(5, 100), (4, 4)])
def test_two_errors_cover_the_floor_of_cold_sentences_whose_period_divides_the_step(context, windows):
    language = rl.Language(rl.Grammar.random(4, x=0.002, T=20, y=0.002, seed=1), trees=rl.Balanced(2))

    def stream(sentences, seed):
        return np.c_[
            language.sample(sentences, seed=seed).tokens.reshape(-1, 4), np.full(sentences, 20)
        ].ravel()

    every = np.lib.stride_tricks.sliding_window_view(stream(2000, 999), context + 1)
    truth = -window_log_probs(language, every)[:, 1:].mean()
    floors = [loss_floor(language, stream(401, seed), context=context, windows=windows) for seed in range(50)]
    assert np.mean([abs(floor.value - truth) < 2 * floor.error for floor in floors]) >= 0.9


def test_the_command(cli, tmp_path):
    language, path = LANGUAGES[0], tmp_path / "c.bin"
    language.save(tmp_path / "g.rlg")
    rl.write_corpus(language, path, sentences=200)
    floor = loss_floor(language, np.fromfile(path, np.uint16), context=8, windows=20)
    result = cli("score", tmp_path / "g.rlg", path, "--context", 8, "--windows", 20, "--json")
    assert json.loads(result.out) == {"context": 8, "loss": floor.value, "error": floor.error}
    assert f"{floor.value:.5f}" in cli("score", tmp_path / "g.rlg", path, "--context", 8, "--windows", 20).out
    rl.write_corpus(language, tmp_path / "c.jsonl", sentences=200)
    assert (
        cli("score", tmp_path / "g.rlg", tmp_path / "c.jsonl", "--context", 8, "--windows", 20, "--json").out
        == result.out
    )


def test_refusals():
    for language, tokens, cause in [
        (LANGUAGES[0], [0, 1], "more than context"),
        (LANGUAGES[0], [0, 1, 3], "from 0 to 2"),
        (LANGUAGES[0], [0, 1, 0.5], "whole numbers"),
        (rl.Language(GRAMMAR, trees=rl.FixedLength(3)), [0] * 3, "no exact algorithm"),
        (rl.Language(GRAMMAR, trees=rl.Balanced(1), measure="global"), [0] * 3, "no exact algorithm"),
        (rl.Language.from_text("S -> S S | 'a'"), [0] * 3, "infinite"),
    ]:
        with pytest.raises(ValueError, match=cause):
            loss_floor(language, tokens, context=2)


def test_a_reading_that_underflows_can_still_win():
    language = rl.Language.from_text("S -> A | B 'c'\nA -> 'a' A | 'a'\nB -> 'a' B [1e-9] | 'a' [1]")
    logs = window_log_probs(language, [language.word_names.index(word) for word in "a" * 60 + "c"])
    assert logs.sum() == pytest.approx(math.log(0.5 / (language.mean_length + 1)) + 59 * math.log(1e-9))


def test_long_windows_agree_with_the_list_of_rules():
    language = rl.Language(GRAMMAR)
    window = np.random.default_rng(0).integers(2, size=140)
    expected = window_log_probs(language.as_rules(), window)
    np.testing.assert_allclose(window_log_probs(language, window), expected, atol=1e-4)


@pytest.mark.parametrize(("x", "T"), [(0.2, 5), (0.003, 5), (1e-5, 5), (0.05, None)])
@pytest.mark.parametrize("depth", [0, 1, 4])
def test_balanced_trees_agree_with_the_list_of_rules(x, T, depth):
    grammar = rl.Grammar.random(5, x=x, seed=1, **({"T": T, "y": x} if T else {}))
    language = rl.Language(grammar, trees=rl.Balanced(depth), root="uniform")
    corpus = language.sample(4)
    stream = np.insert(corpus.tokens.astype(np.int32), corpus.offsets[1:], 5)
    own = np.lib.stride_tricks.sliding_window_view(stream, 2**depth + 2)
    windows = np.vstack([own, np.random.default_rng(0).integers(5, size=(3, own.shape[1]))])
    expected = window_log_probs(language.as_rules(), windows)
    assert np.isfinite(expected[: len(own)]).all()
    np.testing.assert_allclose(window_log_probs(language, windows), expected, atol=1e-5)
