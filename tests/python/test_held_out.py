"""EM's restarts, and its stop on held-out text."""

import json
import math

import numpy as np
import pytest

import randlang as rl


@pytest.fixture(scope="module")
def texts():
    lang = rl.Language(rl.Grammar.random(N=3, x=0.3, T=4, y=0.3, seed=1), trees=rl.Bernoulli(mean_length=3))
    return lang.sample(25), lang.sample(100, seed=1)


def test_the_best_update_on_held_out_text_is_kept(texts):
    train, held = texts
    fit = rl.inference.fit(train, N=8, T=4, held_out=held, iterations=500, tolerance=0)
    assert fit.converged
    assert 0 < fit.update == len(fit.held_out) - 11 == len(fit.log_likelihood) - 11
    assert fit.score == pytest.approx(fit.language.log_prob(held).sum())
    same = rl.inference.fit(train, N=8, T=4, iterations=fit.update, tolerance=0)
    assert same.language.to_bytes() == fit.language.to_bytes()
    overfitted = rl.inference.fit(train, N=8, T=4, iterations=150, tolerance=0)
    assert overfitted.language.log_prob(held).sum() < fit.score - 10


@pytest.mark.parametrize("hold_out", [False, True])
def test_restarts_keep_the_best_of_their_seeds(texts, hold_out):
    options = {"N": 3, "T": 4, "iterations": 15, "held_out": texts[1] if hold_out else None}
    seen = []
    best = rl.inference.fit(texts[0], seed=5, restarts=4, progress=lambda a, b: seen.append(a / b), **options)
    runs = [rl.inference.fit(texts[0], seed=seed, **options) for seed in range(5, 9)]
    assert best.restarts.tolist() == [run.score for run in runs]
    assert best.score == best.restarts.max() > best.restarts.min()
    assert best.language.to_bytes() == runs[best.seed - 5].language.to_bytes()
    assert np.all(np.diff(seen) > -1e-12)
    assert seen[-1] == pytest.approx(1)


def test_unseen_words_are_masked_and_unseen_rules_are_left_out():
    start = rl.Language.from_text("S -> 'a' W | W\nW -> 'x' | 'y' | 'z'")
    with pytest.warns(UserWarning, match="left out: 1"):
        fit = start.fit(["a x", "a x", "a y"], held_out=["a x", "a z", "a new", "x"])
    assert fit.held_out_masked == 2
    assert fit.held_out[:2] == pytest.approx([math.log(1 / 6 / 4), math.log(2 / 3)])


def test_the_start_is_kept_if_it_is_best():
    start = rl.Language.from_text("S -> 'a' | 'b'")
    fit = start.fit([["a"], ["a"], ["b"]], held_out=[["b"]])
    assert (fit.update, fit.language.to_text()) == (0, start.to_text())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"held_out": []}, "no words"),
        ({"held_out": ["q r a"]}, "lacks 2 of the 3 .* train on more text"),
        ({"held_out": 3}, "sentences must be"),
        ({"held_out": ["a b a"], "trees": rl.Balanced(1)}, "held-out sentences are impossible"),
        ({"restarts": 0}, "restarts"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rl.inference.fit(["a b", "b a"], N=2, **options)


def test_the_command(cli, tmp_path):
    train, held, out = tmp_path / "train.txt", tmp_path / "held.txt", tmp_path / "g.pcfg"
    train.write_text("a b c\na c\nb a c\n")
    held.write_text("a c\na new c\n")
    command = "fit", train, "-N", 2, "--restarts", 3, "--held-out", held, "-o"
    report = json.loads(cli(*command, out, "--json").out)
    assert (
        max(report["restarts"]) == report["restarts"][report["seed"]] == report["held_out"][report["update"]]
    )
    assert report["held_out_masked"] == 1
    assert "new" not in rl.Language.read(out).word_names
    printed = cli(*command, out)
    assert printed.out.startswith("update\tlog_likelihood\theld_out\n")
    assert f"kept update {report['update']}," in printed.err
    assert cli(*command, held).status != 0
    assert held.read_text() == "a c\na new c\n"
    assert "goes with -N" in cli("fit", out, train, "--restarts", 2).err
