"""The best possible learner: its forecast for one head, and the least loss after n words."""

import itertools
from collections import Counter, defaultdict

import numpy as np
import pytest

import randlang as rl
from randlang import measure, theory

LAYERS = [
    {"N": 2, "x": 0.1},
    {"N": 40, "x": 1e-6},
    {"N": 40, "x": 0.03},
    {"N": 40, "x": 4},
    {"N": 1e9, "x": 0.125},
    {"N": 1e100, "x": 0.01},
    {"T": 1000, "y": 0.3},
]


@pytest.mark.parametrize("layer", LAYERS)
def test_shared_tables_give_the_evidence_of_the_direct_integral(layer):
    for counts in ([1], [700], [3, 1], [60, 16, 15, 1], [123_456, 17, 2]):
        direct = theory.log_evidence(counts, **layer)
        assert theory.next_rule(counts, **layer).log_evidence == pytest.approx(direct, abs=1e-6, rel=1e-8)


@pytest.mark.parametrize("layer", LAYERS[:5])
def test_the_loss_is_the_entropy_of_ratios_of_evidence(layer):
    counts, unused = [45, 2, 1], layer["N"] ** 2 - 3
    after = [[46, 2, 1], [45, 3, 1], [45, 2, 2], [45, 2, 1, 1]]
    logs = np.array([theory.log_evidence(one, **layer) for one in after]) - theory.log_evidence(
        counts, **layer
    )
    assert theory.next_rule(counts, **layer).loss == pytest.approx(-np.exp(logs) * logs @ [1, 1, 1, unused])


def test_the_two_ends_of_learning():
    blank = theory.next_rule([], N=1e9, x=0.03)
    assert (blank.loss, blank.log_evidence) == (pytest.approx(np.log(1e18)), 0)
    assert blank.loss - blank.excess == pytest.approx(theory.row_average(N=1e9, x=0.03).entropy)
    # K − 1 parameters, each of which costs 1/2n.
    assert theory.next_rule([4e6, 3e6, 2e6, 1e6], N=2, x=0.5).excess == pytest.approx(1.5e-7, rel=1e-3)


class GridLearner:
    """Bayes's rule for one head, on a grid of all its rows."""

    def __init__(self, width, variance):
        nodes, weights = np.polynomial.hermite_e.hermegauss(14)
        places = np.array(list(itertools.product(range(14), repeat=width)))
        rows = np.exp(np.sqrt(variance) * nodes[places])
        self.P, self.belief = rows / rows.sum(1, keepdims=True), weights[places].prod(1)
        self.entropies = -(self.P * np.log(self.P)).sum(1)

    def read(self, rule):
        self.belief /= self.belief.sum()
        forecast = self.belief @ self.P
        loss = -forecast @ np.log(forecast)
        excess = loss - self.belief @ self.entropies
        self.belief *= self.P[:, rule]
        return np.array([loss, excess])


def steps(corpus):
    """The derivations in pre-order: how many words came before, whether it is a branching, head, body."""
    rules, place = iter(corpus.rules.tolist()), 0
    for branches in corpus.shapes:
        head, *body = next(rules) if branches else (corpus.hidden[place], corpus.tokens[place])
        yield place, bool(branches), int(head), tuple(map(int, body))
        place += not branches


def near(by_word, n):
    return by_word[n - n // 10 : n + n // 10 + 1].mean(0)


def test_the_curves_are_those_of_an_explicit_bayesian_learner():
    language = rl.Language(rl.Grammar.random(2, x=0.6, T=3, y=0.9, seed=4), trees=rl.Bernoulli(mean_length=4))
    corpus = language.sample(tokens=25, seed=1, derivations=True)
    hidden = [GridLearner(4, np.log(2) / 1.2) for _ in range(2)]
    surface = [GridLearner(3, np.log(3) / 1.8) for _ in range(2)]
    by_word = np.zeros((len(corpus.tokens), 2))
    for place, branches, head, body in steps(corpus):
        by_word[place] += hidden[head].read(2 * body[0] + body[1]) if branches else surface[head].read(*body)
    found = measure.sampled(language, tokens=25, seed=1, what="learning")
    (sizes, loss), (_, excess) = found["least_loss_curve"], found["excess_loss_curve"]
    assert sizes.tolist() == [1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25]
    assert (found["least_loss"], found["excess_loss"]) == (loss[-1], excess[-1])
    truth = [near(by_word, int(n)) for n in sizes[:-1]]
    np.testing.assert_allclose(np.transpose([loss, excess])[:-1], truth, rtol=2e-3)


def test_a_sample_of_forecasts_stands_for_all_of_them():
    gaps = []
    for seed in range(16):
        language = rl.Language(rl.Grammar.random(30, x=0.03, seed=seed))
        corpus = language.sample(tokens=2600, seed=seed, derivations=True)
        counts, by_word = defaultdict(Counter), np.zeros((len(corpus.tokens), 2))
        for place, _, head, body in (step for step in steps(corpus) if step[1]):
            if 1790 < place < 2200:
                expected = theory.next_rule(list(counts[head].values()), N=30, x=0.03)
                by_word[place] += expected.loss, expected.excess
            counts[head][body] += 1
        found = measure.sampled(language, tokens=2600, seed=seed, what="learning")
        ours = [dict(found[name].T)[1995] for name in ("least_loss_curve", "excess_loss_curve")]
        gaps.append(ours / near(by_word, 1995) - 1)
    spread = np.std(gaps, 0, ddof=1)
    assert (abs(np.mean(gaps, 0)) < spread).all() and (spread < [0.05, 0.2]).all()


@pytest.mark.parametrize("x", [0.02, 0.2])
def test_at_a_billion_symbols_the_loss_less_its_excess_is_the_entropy(x):
    """One head is used throughout, and a branching gives two words."""
    found = rl.simulate(1e9, x=x, depth=1, tokens=1000, grammars=60, what="learning")
    left = [
        2 * (one["least_loss"] - one["excess_loss"]) - 2 * one["hidden_entropy"] for one in found.per_grammar
    ]
    gap = measure.mean_over_grammars(left)
    assert abs(gap.value) < 4 * gap.error < 0.05 * 2 * np.log(1e9) * np.sqrt(x)
    assert found["excess_loss"]["measured"] > 4 * found["excess_loss"]["error"] > 0


def test_neither_threads_nor_earlier_calls_change_a_result():
    language = rl.Language(rl.Grammar.random(1000, x=0.0517, T=50, y=0.123))
    first, again = (measure.sampled(language, tokens=1e4, what="learning,rules", threads=n) for n in (1, 3))
    assert np.array_equal(first["least_loss_curve"], again["least_loss_curve"])


@pytest.mark.parametrize("size", [{"sentences": 3}, {"branchings": 50}, {"tokens": 1}])
def test_all_grammars_share_their_points_and_a_sweep_resumes(size, tmp_path):
    options = {"x": 0.05, "grammars": 6, "curves": "excess_loss_curve", "out": tmp_path, **size}
    rows = rl.sweep(8, **options)
    curves = rl.sweeps.read_sweep(tmp_path, curve="excess_loss_curve")
    assert set(curves.groupby("at").size()) == {6} and (rows["least_loss"] >= rows["excess_loss"]).all()
    files = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.parquet")}
    rl.sweep(8, **options)
    assert files and files == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.parquet")}


def test_a_learner_needs_an_ensemble():
    stored = rl.Language(rl.Grammar.from_log_weights(np.zeros((2, 2, 2))))
    for language in (stored, rl.Language(rl.Grammar.random(4, x=1), measure="global")):
        with pytest.raises(ValueError, match="random Grammar under the local measure"):
            measure.sampled(language, tokens=1e15, what="learning")
    with pytest.raises(ValueError, match="4 rules"):
        theory.next_rule([1] * 5, N=2, x=1)
