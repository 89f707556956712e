"""The stationary law, information along the tree and the specific heat, against enumeration."""

import itertools
from collections import defaultdict
from decimal import Decimal, localcontext

import numpy as np
import pytest

import randlang as rl
from randlang import measure, theory


def normalised(logs):
    weights = np.exp(logs - logs.max(tuple(range(1, logs.ndim)), keepdims=True))
    return weights / weights.sum(tuple(range(1, logs.ndim)), keepdims=True)


def stationary_of(language):
    return measure.exact(language, what="stationary")["stationary_frequencies"][1]


@pytest.mark.parametrize(
    ("N", "x", "seed"), [(2, 1, 0), (6, 0.01, 1), (3, 1e-6, 2), (4, 1e-6, 5), (3, 1e-4, 9)]
)
def test_the_stationary_law_is_that_of_the_spanning_trees(N, x, seed):
    """The Markov chain tree theorem, in numbers that do not underflow."""
    language = rl.Language(rl.Grammar.random(N, x=x, seed=seed))
    with localcontext(prec=30):
        M = np.vectorize(lambda X: Decimal(X).exp())(language.grammar.log_weights())
        step, weights = (M.sum(1) + M.sum(2)) / M.sum((1, 2))[:, None], [Decimal(0)] * N
        for top in range(N):
            others = [a for a in range(N) if a != top]
            for targets in itertools.product(range(N), repeat=N - 1):
                to, ends = dict(zip(others, targets, strict=True)) | {top: top}, others
                for _ in others:
                    ends = [to[a] for a in ends]
                if set(ends) == {top}:
                    weights[top] += step[others, targets].prod()
        truth = np.array([float(one / sum(weights)) for one in weights])
    np.testing.assert_allclose(stationary_of(language), truth, rtol=1e-9, atol=1e-300)
    found = measure.sampled(language, tokens=5, what="stationary")
    assert found["stationary_spread"] == pytest.approx(N * truth @ truth - 1)
    assert found["stationary_entropy"] == pytest.approx(-truth @ np.log(truth + (truth == 0)))


def test_a_chain_that_falls_apart_settles_where_its_root_leads():
    """0 → 1 2 or 2 2; then 1 keeps to itself, and 2 and 3 alternate."""
    X = np.full((4, 4, 4), -np.inf)
    X[0, 1, 2] = X[0, 2, 2] = X[1, 1, 1] = X[2, 3, 3] = X[3, 2, 2] = 0
    grammar = rl.Grammar.from_log_weights(X)
    assert stationary_of(rl.Language(grammar)) == pytest.approx([0, 1 / 4, 3 / 8, 3 / 8])
    assert stationary_of(rl.Language(grammar, root=3)) == pytest.approx([0, 0, 1 / 2, 1 / 2])


def shapes(leaves, path=""):
    """Each tree as the paths to its branchings."""
    if leaves == 1:
        return [[]]
    return [
        [path, *left, *right]
        for k in range(1, leaves)
        for left in shapes(k, path + "0")
        for right in shapes(leaves - k, path + "1")
    ]


def labellings(branchings, M, root):
    """The nodes; a row of their symbols for each derivation; the log weight of its rules, and of its root."""
    nodes = ["", *(path + turn for path in branchings for turn in "01")]
    symbols = np.array(list(itertools.product(range(len(M)), repeat=len(nodes))))
    at = dict(zip(nodes, symbols.T, strict=True))
    return at, sum(M[at[path], at[path + "0"], at[path + "1"]] for path in branchings), root[at[""]]


def information(joint):
    joint = joint / joint.sum()
    return np.sum(joint * np.log(joint / np.outer(joint.sum(1), joint.sum(0))))


BALANCED = ["", "0", "1", "00", "01", "10", "11"]


@pytest.mark.parametrize(
    ("law", "trees"),
    [
        (rl.FixedLength(6), [(1, tree) for tree in shapes(6)]),
        (rl.Balanced(3), [(1, BALANCED)]),
        (
            rl.Bernoulli(p_emit=0.6, min_length=2, max_length=5),
            [(0.24**size, tree) for size in range(2, 6) for tree in shapes(size)],
        ),
    ],
)
def test_information_along_the_tree_is_that_of_all_pairs_of_nodes(law, trees):
    language = rl.Language(rl.Grammar.random(2, x=0.1, seed=3), trees=law, root=[0.8, 0.2])
    log_P, joints = np.log(normalised(language.grammar.log_weights())), defaultdict(float)
    for weight, tree in trees:
        at, rules, root = labellings(tree, log_P, np.array([0.8, 0.2]))
        chances = weight * root * np.exp(rules)
        for one, other in itertools.permutations(at, 2):
            if other.startswith(one):
                key = "tree_information", len(other) - len(one)
            elif len(one) == len(other) and one < other:
                shared = next(i for i in range(len(one)) if one[i] != other[i])
                key = "cousin_information", 2 * (len(one) - shared)
            else:
                continue
            joints[key] += np.bincount(2 * at[one] + at[other], chances).reshape(2, 2)
    found = measure.exact(language, what="correlations")
    assert {(name, d): value for name, curve in found.items() for d, value in curve.T} == pytest.approx(
        {key: information(joint) for key, joint in joints.items()}, rel=1e-6
    )


def test_in_bernoulli_trees_it_starts_from_the_siblings_and_falls_with_the_gap():
    language = rl.Language(rl.Grammar.random(2, x=0.05, seed=1))
    found = measure.exact(language, what="correlations,information,mixing", distance=200)
    assert found["cousin_information"][:, 0] == pytest.approx([2, found["sibling_information"]])
    down = found["tree_information"][1]
    last = np.flatnonzero(down > 1e-18)[-1]
    assert down[last] / down[last - 1] == pytest.approx((1 - found["spectral_gap"]) ** 2, rel=1e-4)
    assert down[-1] == 0
    again = measure.sampled(language, tokens=1, what="correlations", distance=200)
    assert np.array_equal(again["tree_information"][1], down)


def test_over_grammars_it_is_a_median_and_a_longer_reach_is_measured_anew(cli, tmp_path):
    assert "medians over" in cli("simulate", "-N", 4, "-x", 1, "--tokens", 50, "--what", "correlations").out
    options = {"x": 0.1, "what": "correlations", "method": "exact", "grammars": 21, "out": tmp_path}
    assert "tree_information_4" not in rl.sweep(6, distance=3, **options)
    rows = rl.sweep(6, distance=8, **options)
    values, mean = np.sort(rows["tree_information_8"]), rl.sweeps.averages(rows).iloc[0]
    assert mean["tree_information_8"] == values[10]
    assert mean["tree_information_8_error"] == pytest.approx((values[15] - values[10]) / 2)


@pytest.mark.parametrize(("x", "root"), [(0.3, 0), (0.01, "uniform")])
def test_the_global_specific_heat_is_the_variance_of_the_energy(x, root):
    grammar = rl.Grammar.random(3, x=x, T=2, y=0.2, seed=2)
    language = rl.Language(grammar, trees=rl.Balanced(2), root=root, measure="global")
    roots = np.ones(3) if root == "uniform" else np.eye(3)[0]
    at, rules, chance = labellings(BALANCED[:3], grammar.log_weights(), roots)
    Y, spellings = grammar.log_word_weights(), np.array(list(itertools.product(range(2), repeat=4)))
    words = sum(Y[at[leaf]][:, word] for leaf, word in zip(BALANCED[3:], spellings.T, strict=True))
    rules = np.broadcast_to(rules[:, None], words.shape)
    weights = chance[:, None] * np.exp(rules + words - (rules + words).max())
    parts = np.cov(rules.ravel(), words.ravel(), aweights=weights.ravel(), ddof=0).sum(1) / [3, 4]
    for found in (measure.exact(language, what="heat"), measure.sampled(language, tokens=200, what="heat")):
        assert [found["specific_heat"], found["surface_specific_heat"]] == pytest.approx(parts, abs=1e-6)


def test_the_local_specific_heat_is_how_the_energy_of_each_row_responds():
    language = rl.Language(rl.Grammar.random(12, x=0.1, T=30, y=0.2, seed=1))
    exact, found = measure.exact(language, what="heat"), measure.sampled(language, tokens=1e5, what="heat")
    layers = language.grammar.log_weights().reshape(12, -1), language.grammar.log_word_weights()
    for name, X, shares in zip(exact, layers, measure.usage(language), strict=True):
        warm, cold = ((normalised(beta * X) * X).sum(1) for beta in (0.9999, 1.0001))
        assert exact[name] == pytest.approx(shares.reshape(12, -1).sum(1) @ (cold - warm) / 2e-4)
        assert abs(found[name] - exact[name]) < 4 * found[f"{name}_error"] < 0.05 * exact[name]


@pytest.mark.parametrize("x", [0.03, 0.125, 0.5])
def test_at_a_billion_symbols_it_is_the_slope_of_the_entropy(x):
    language = rl.Language(rl.Grammar.random(1e9, x=x), root="uniform")
    found = measure.sampled(language, tokens=4000, what="heat")
    cold, warm = (theory.row_average(N=1e9, x=x * np.exp(d)).hidden_entropy for d in (-1e-3, 1e-3))
    truth = 4 * (warm - cold) / 2e-3
    assert abs(found["specific_heat"] - truth) < 4 * found["specific_heat_error"] < 0.3 * truth


def test_what_cannot_be_measured_is_refused():
    language = rl.Language(rl.Grammar.random(4, x=1))
    corpus = language.sample(5, derivations=True)
    for group in ("stationary", "correlations", "heat", "learning"):
        with pytest.raises(ValueError, match=f"{group} needs a"):
            measure.counted(corpus, what=group)
    with pytest.raises(ValueError, match="leave the forest out"):
        measure.exact(language, what="correlations", forest=corpus)
    with pytest.raises(ValueError, match="distance from 1 to 1024"):
        measure.sampled(language, tokens=1e15, what="correlations", distance=2000)
