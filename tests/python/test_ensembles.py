"""The built-in ensembles, and their one table of predictions."""

import itertools
import json
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

import randlang as rl
from randlang.ensembles import METHODS, Lognormal, RandomHierarchy, ensemble_of, size_of


def test_a_lognormal_draw_is_the_random_grammar():
    given = {"N": 40, "x": 0.03, "T": 1000, "y": 0.05}
    expected = rl.Language(rl.Grammar.random(**given, seed=1), trees=rl.Balanced(3), root="uniform")
    assert Lognormal(**given, depth=3, root="uniform").draw(seed=1).to_bytes() == expected.to_bytes()
    assert Lognormal(1e2, eps_d=0.1, mean_length=15) == Lognormal(100, x=rl.Grammar.random(100, eps_d=0.1).x)


@pytest.mark.parametrize(
    "given", [{"N": 20, "x": 0.7, "T": 100, "y": 0.02}, {"N": 1e20, "x": 0.01, "measure": "global"}]
)
def test_every_prediction_is_that_of_the_theory(given):
    ensemble, expected = Lognormal(**given), rl.theory.predict(n=5000, **given)
    rows = {name: row for name, row in expected.items() if isinstance(row, dict) and "quenched" in row}
    assert len(rows) >= 11
    for (name, row), method in itertools.product(rows.items(), METHODS):
        found = ensemble.predict(name, method, {"branchings": 5000})
        found = found[1, :5] if np.ndim(found) else found
        assert found is None if row[method] is None else found == pytest.approx(row[method]), (name, method)


def test_a_stored_row_gives_its_ensemble_back(tmp_path):
    laws = [rl.Balanced(2), rl.FixedLength(5)]
    frame = rl.sweep(6, eps_d=0.1, T=9, trees=laws, root="uniform", tokens=40, grammars=1, out=tmp_path)
    for row, law in zip(frame.to_dict("records"), laws, strict=True):
        assert ensemble_of(row) == Lognormal(6, eps_d=0.1, T=9, trees=law, root="uniform")
        assert size_of(row)["tokens"] == 40


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Lognormal(5, x=-1), "x must"),
        (lambda: Lognormal(5, x=1, depth=2, length=3), "only one"),
        (lambda: Lognormal(5, x=1).predict("energy", "exact"), "method must"),
        (lambda: Lognormal(5, x=1).predict("energy", "paper", {"words": 5}), "size counts"),
        (lambda: RandomHierarchy(4, 5, 2, 2), "m must be at most"),
        (lambda: RandomHierarchy(4, 1, 1, 2), "at least 2"),
        (lambda: RandomHierarchy(4, 2, 2, 31), "too long"),
        (lambda: RandomHierarchy(1e9, 9, 2, 2), "too many rules"),
        (lambda: RandomHierarchy(4, 2.5, 2, 2), "whole number"),
        (lambda: rl.simulate(ensemble="RandomHierarchy", v=4, m=2, s=2), "give L"),
        (lambda: rl.simulate(5, ensemble=RandomHierarchy), "no option 'N'"),
        (lambda: rl.simulate(ensemble="rhm"), "choose from Lognormal"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def children(ensemble, seed):
    """Of shape (L, v, m, s)."""
    v, m, s, L = ensemble.v, ensemble.m, ensemble.s, ensemble.L
    rules = ensemble.draw(seed).rules[: L * v * m]
    return np.array([[int(name.split("_")[-1]) for name, _ in rule.body] for rule in rules]).reshape(
        L, v, m, s
    )


def test_golden_hierarchies():
    assert children(RandomHierarchy(3, 2, 2, 2), 1).ravel().tolist() == [
        *map(int, "001001200212120021011120")
    ]
    large = children(RandomHierarchy(32, 8, 3, 3), 2**64 - 1)
    assert int(large.ravel() @ np.arange(large.size)) == 40196227
    assert np.array_equal(children(RandomHierarchy(32, 8, 3, 2), 2**64 - 1), large[:2])


def test_each_layer_deals_different_tuples_uniformly():
    draws = np.array([children(RandomHierarchy(3, 2, 2, 2), seed) for seed in range(900)])
    tuples = (draws @ [3, 1]).reshape(900, 2, 6)
    assert (np.diff(np.sort(tuples), axis=2) > 0).all()
    counts = np.array([np.bincount(place, minlength=9) for place in tuples.reshape(900, -1).T])
    assert np.abs(counts - 100).max() < 4.5 * math.sqrt(100 * 8 / 9)
    assert abs((tuples[:, 0, 0] == tuples[:, 1, 0]).sum() - 100) < 40
    assert len(np.unique(children(RandomHierarchy(4, 16, 3, 1), 0).reshape(-1, 3), axis=0)) == 64


@pytest.mark.parametrize(("v", "m", "s", "L"), [(3, 2, 2, 3), (2, 3, 3, 2), (5, 1, 2, 1)])
def test_a_hierarchy_is_uniform_over_its_sentences(v, m, s, L):
    ensemble = RandomHierarchy(v, m, s, L)
    language, count = ensemble.draw(seed=3), v * m ** ((s**L - 1) // (s - 1))
    assert language.word_names == tuple(map(str, range(v)))
    chances = np.exp(language.log_prob(list(itertools.product(range(v), repeat=s**L))))
    assert np.allclose(chances[chances > 0], 1 / count, rtol=1e-4) and np.count_nonzero(chances) == count
    assert ensemble.predict("sentence_entropy") == pytest.approx(math.log(count))
    assert ensemble.predict("entropy_per_word") == pytest.approx(math.log(count) / s**L)
    assert rl.Language.from_text(language.to_text()).log_prob(language.sample(1)) == pytest.approx(
        -math.log(count), rel=1e-4
    )


@pytest.mark.parametrize(("m", "s"), [(4, 2), (5, 3)])
def test_a_hierarchy_is_measured_in_its_own_rules(m, s):
    ensemble = RandomHierarchy(4, m, s, 2)
    result = rl.simulate(ensemble, sentences=3000, grammars=6)
    assert result.corpus["branchings"] == 3000 * (1 + s)
    for one in result.per_grammar:
        top = children(ensemble, one["seed"])[0]
        assert one["distinct_rules"] == m * (4 + len(np.unique(top)))
    for name, value in ("hidden_entropy", math.log(m) / s), ("participation", 1 / m):
        assert result[name]["quenched"] == pytest.approx(value)
        assert result[name]["measured"] == pytest.approx(value, rel=2e-3)


def test_hierarchies_through_the_commands(cli, tmp_path):
    model = "--ensemble", "RandomHierarchy", "-m", 4, "-s", 2, "-L", 3, "--tokens", "1e3", "--grammars", 3
    assert "RandomHierarchy, v = 8" in cli("simulate", *model, "-v", 8, "-o", tmp_path / "one").out
    done = cli("sweep", *model, "-v", "8,16", "--out", tmp_path / "runs", "--json")
    assert [(row["ensemble"], row["v"], row["grammars"]) for row in json.loads(done.out)] == [
        ("RandomHierarchy", 8, 3),
        ("RandomHierarchy", 16, 3),
    ]
    given = {"v": [8, 16], "m": 4, "s": 2, "L": 3, "tokens": 1e3, "grammars": 3, "out": tmp_path / "runs"}
    frame = rl.sweep(ensemble=RandomHierarchy, **given)
    assert frame.attrs["ran"] == 0 and "N" not in frame and frame["point"][0] == "4033e1b4c0890e8e3690"
    simulated = json.loads((tmp_path / "one" / "simulation.json").read_text())["per_grammar"]
    assert list(frame["distinct_rules"][:3]) == [one["distinct_rules"] for one in simulated]
    assert cli("plot", tmp_path / "runs").status == 0
    with pytest.raises(ValueError, match="exact method"):
        rl.sweep(ensemble=RandomHierarchy, **given, method="exact")


def test_a_row_summary_pickles():
    summary = rl.Grammar.random(5, x=0.1).row_summary(2)
    assert pickle.loads(pickle.dumps(summary)).entropy == summary.entropy


def test_simulate_needs_neither_pandas_nor_figures():
    code = "import sys, randlang as rl; rl.simulate(5, x=1, tokens=9); print(*sys.modules)"
    assert not {"pandas", "matplotlib"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


@pytest.mark.parametrize("ensemble", [Lognormal(4, x=0.1), RandomHierarchy(4, 2, 2, 2)])
def test_a_quantity_is_one_name(ensemble):
    with pytest.raises(ValueError, match="quantity must be a name"):
        ensemble.predict(["hidden_entropy", "energy"])


@pytest.mark.parametrize("read", [ensemble_of, size_of])
def test_a_row_is_not_its_number(read):
    with pytest.raises(ValueError, match="give one row of a sweep"):
        read(0)
