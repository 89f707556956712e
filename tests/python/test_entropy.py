"""The entropy and the ambiguity of a language."""

import itertools
import json
import math

import numpy as np
import pytest
from inference_reference import derivations, log_sum, log_weights, shapes

import randlang as rl
from randlang.inference import entropy

GRAMMAR = rl.Grammar.random(N=2, x=0.05, T=2, y=0.1, seed=3)


def enumerated(language, lengths):
    """The entropies of the words and of the derivation, for each token."""
    words = whole = 0
    for n in lengths:
        law = None
        if language.trees.limited:
            p = language.trees.p_emit
            total = sum(len(shapes(k)) * p**k * (1 - p) ** (k - 1) for k in lengths)
            law = dict.fromkeys(shapes(n), p**n * (1 - p) ** (n - 1) / total)
        for sentence in itertools.product(range(2), repeat=n):
            weights = np.concatenate([one for _, _, one in derivations(language, list(sentence), law)])
            weights = weights[weights > 0]
            whole -= weights @ np.log(weights)
            words -= weights.sum() * math.log(weights.sum()) if len(weights) else 0
    return np.array([words, whole]) / (language.mean_length + 1)


def assert_covers(found, value, derivation):
    assert abs(found.value - value) < 4 * found.error
    assert abs(found.ambiguity - (derivation - value)) < 4 * found.ambiguity_error
    assert (found.derivation, found.derivation_error) == (pytest.approx(derivation), 0)


@pytest.mark.parametrize(
    ("options", "lengths"),
    [
        ({"trees": rl.Bernoulli(min_length=2, max_length=4), "root": [0.3, 0.7]}, [2, 3, 4]),
        ({"trees": rl.FixedLength(4), "root": "uniform"}, [4]),
        ({"trees": rl.Balanced(2)}, [4]),
        ({"trees": rl.Balanced(2), "measure": "global", "root": [0.3, 0.7]}, [4]),
        ({"trees": rl.Bernoulli(p_emit=1), "root": "uniform"}, [1]),
    ],
)
@pytest.mark.parametrize("grammar", [GRAMMAR, rl.Grammar.random(N=2, x=0.1, seed=1)])
def test_it_matches_enumeration(grammar, options, lengths):
    language = rl.Language(grammar, **options)
    exact = enumerated(language, lengths)
    found = entropy(language, tokens=1e4)
    assert_covers(found, *exact)
    assert found.error < 0.01
    if language.measure == "local" and not isinstance(language.trees, rl.FixedLength):
        assert_covers(entropy(language.as_rules(), tokens=1e4), *exact)


@pytest.mark.parametrize("as_rules", [False, True])
def test_the_long_tail_of_a_language_whose_words_tell_nothing(as_rules):
    """The words have the entropy of the length, and log T each."""
    language = rl.Language(rl.Grammar.from_log_weights(np.zeros((3, 3, 3)), np.zeros((3, 4))))
    n, p = np.arange(1, 60_000), language.trees.p_emit
    law = p * np.cumprod([1, *(2 * p * (1 - p) * (2 * n - 1) / (n + 1))])
    exact = (15 * math.log(4) - law @ np.log(law)) / 16
    found = entropy(language.as_rules() if as_rules else language)
    assert abs(found.value - exact) < 3 * found.error < 0.005


def test_parts_add_up_to_whole_sentences():
    language = rl.Language(rl.Grammar.random(N=5, x=0.03, T=12, y=0.06, seed=2), trees=rl.FixedLength(140))
    losses = -language.log_prob(language.sample(100, seed=9)) / 141
    found = entropy(language, 2e4)
    assert abs(found.value - losses.mean()) < 3.5 * math.hypot(found.error, losses.std() / 100**0.5)


def test_clear_words_leave_little_noise():
    """Two rules share their children, so the head of a part is unknown, but seldom in the whole sentence."""
    language = rl.Language.from_text("""
        S -> A A [0.2] | B A [0.8]
        A -> L R [0.97] | 'a' [0.03]
        B -> L R [0.03] | 'b' [0.97]
        L -> 'l'
        R -> 'r' A [0.99] | 'x' [0.01]
    """)
    found = entropy(language, tokens=2e4)
    # Only the first child is in doubt, when it is L R.
    ways = np.array([0.2 * 0.97, 0.8 * 0.03])
    exact = -ways @ np.log(ways / ways.sum()) / (language.mean_length + 1)
    assert abs(found.ambiguity - exact) < 3 * found.ambiguity_error < 0.006


def test_a_list_with_long_unary_and_empty_rules():
    """The words are a^n b, and each of the n letters a has two derivations."""
    language = rl.Language.from_text("""
        S -> A E S [0.98] | 'b' [0.02]
        A -> 'a' [0.25] | B [0.75]
        B -> 'a'
        E ->
    """)
    choices = [-(p * math.log(p) + (1 - p) * math.log(1 - p)) for p in (0.98, 0.25)]
    found = entropy(language, tokens=1e4)
    assert_covers(found, 50 * choices[0] / 51, (50 * choices[0] + 49 * choices[1]) / 51)
    assert found.error < 0.003


def test_errors_cover_as_often_as_they_claim():
    language = rl.Language(GRAMMAR, trees=rl.Bernoulli(max_length=36))
    truth = entropy(language, tokens=6e4, seed=1000)
    found = [entropy(language, tokens=1000, seed=seed) for seed in range(60)]
    scores = np.array([(one.value - truth.value) / one.error for one in found])
    assert np.mean(np.abs(scores) < 2) > 0.86
    assert scores.std() > 0.5


def test_a_grammar_too_large_for_the_chart():
    """Its sentences are nearly unambiguous, so they have about the entropy of their derivations."""
    grammar = rl.Grammar.random(N=1100, x=0.005, T=20_000, y=0.01, seed=1)
    language = rl.Language(grammar, trees=rl.Bernoulli(mean_length=3), root="uniform")
    found = entropy(language, tokens=2000)
    corpus = language.sample(3000, seed=5)
    losses, tokens = -language.log_prob(corpus), np.diff(corpus.offsets) + 1
    mean = losses.sum() / tokens.sum()
    error = (losses - mean * tokens).std() * 3000**0.5 / tokens.sum()
    assert abs(found.value - mean) < 4 * math.hypot(found.error, error)
    assert found.ambiguity < 0.05
    assert 0 < found.derivation_error < 0.02


def test_the_closed_form_of_the_derivation_on_plain_trees():
    language = rl.Language(GRAMMAR, trees=rl.Bernoulli(p_emit=0.6))
    X, Y, root = log_weights(language)
    step = np.exp(log_sum(X, 2)) + np.exp(log_sum(X, 1))
    nodes = np.exp(root) @ np.linalg.inv(np.eye(2) - 0.4 * step)
    each = -0.4 * (np.exp(X) * (X + math.log(0.4))).sum((1, 2)) - 0.6 * (np.exp(Y) * (Y + math.log(0.6))).sum(
        1
    )
    assert entropy(language, tokens=1).derivation == pytest.approx(nodes @ each / 4)


def test_it_ignores_threads_and_reports_progress():
    language, seen = rl.Language(GRAMMAR), []
    found = entropy(language, 3000, threads=1, progress=lambda done, total: seen.append(done / total))
    assert found == entropy(language, 3000, threads=3) != entropy(language, 3000, seed=1)
    assert seen[-1] == 1


def test_what_cannot_be_scored_or_sampled_is_refused():
    for language, tokens, cause in (
        (rl.Language(GRAMMAR, measure="global"), 100, "global measure"),
        (rl.Language(rl.Grammar.random(N=1e4, x=1)), 100, "too hot"),
        (rl.Language.from_text("S -> S S [0.7] | 'a' [0.3]"), 100, "cannot be sampled"),
        (rl.Language(GRAMMAR), 0, "tokens"),
        (GRAMMAR, 100, "must be a Language"),
    ):
        with pytest.raises(ValueError, match=cause):
            entropy(language, tokens)


def test_the_command(cli, tmp_path):
    language = rl.Language(rl.Grammar.random(N=4, x=0.1, seed=2), trees=rl.Bernoulli(max_length=20))
    language.save(tmp_path / "a.rlg")
    found, common = entropy(language, 1000, seed=2), ("--tokens", "1e3", "--seed", 2)
    printed = json.loads(cli("entropy", "-N", 4, "-x", 0.1, "--max-length", 20, *common, "--json").out)
    assert printed == pytest.approx(vars(found))
    assert f"entropy: {found.value:.5f} +/-" in cli("entropy", tmp_path / "a.rlg", *common).out
    assert cli("entropy", tmp_path / "a.rlg", "-N", 4).status == cli("entropy").status == 2


def test_the_observable_grows_with_the_temperature(tmp_path):
    frame = rl.sweep(
        N=4, x=[0.02, 0.3], T=50, y=0.05, length=12, tokens=2000, grammars=3, what="ambiguity", out=tmp_path
    )
    cold, hot = frame.groupby("x")["ambiguity"].mean()
    assert 0 <= cold < hot
    assert (frame["ambiguity_error"] > 0).all()
    result = rl.simulate(N=4, x=0.3, T=50, y=0.05, length=12, tokens=2000, grammars=3, what="ambiguity")
    assert result.quantities["ambiguity"]["measured"] == pytest.approx(hot)


def test_a_hierarchy_whose_rules_share_no_body_has_exactly_no_ambiguity():
    ensemble = rl.ensembles.RandomHierarchy(8, 2, 2, 3)
    found = entropy(ensemble.draw(1), tokens=500)
    assert (found.ambiguity, found.ambiguity_error, found.error) == (0, 0, 0)
    assert found.value == pytest.approx(np.log(8 * 2**7) / 9)
