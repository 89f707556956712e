import hashlib
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from boltzmann_reference import derivations, log_weights, propagate, shapes_of, structure, tiny, trees_of
from scipy.special import entr, logsumexp
from scipy.stats import chi2

import randlang as rl

ROOTS = [1, "uniform", [0.2, 0.8]]
# Two subtrees of six leaves, which no table holds, with small ones on either side above them.
LARGE = (1, 0, 1, 1, *shapes_of(6)[7], *shapes_of(6)[30], 1, 0, 0)


def boltzmann(grammar, **options):
    return rl.Language(grammar, measure="global", **options)


def assert_fits(seen, expected):
    """A chi-squared test that raises a false alarm once in a million."""
    seen, expected = np.ravel(seen), np.ravel(expected)
    assert seen[expected == 0].sum() == 0
    rare = expected < 10
    seen, expected = (
        np.append(seen[~rare], seen[rare].sum()),
        np.append(expected[~rare], expected[rare].sum()),
    )
    assert chi2.sf(((seen - expected) ** 2 / np.maximum(expected, 1)).sum(), len(seen) - 1) > 1e-6


def as_rows(corpus, shape):
    """The symbols of the nodes and the words of each sentence on this tree."""
    branchings, leaves = structure(shape)
    chosen = np.flatnonzero(np.diff(corpus.offsets) == len(leaves))
    starts = corpus.offsets[chosen]
    same = (corpus.shapes[(2 * starts - chosen)[:, None] + np.arange(len(shape))] == shape).all(axis=1)
    chosen, starts = chosen[same], starts[same]
    nodes = np.full((len(chosen), len(shape)), -1)
    nodes[:, leaves] = corpus.hidden[starts[:, None] + np.arange(len(leaves))]
    for i, places in enumerate(branchings):
        rules, known = corpus.rules[starts - chosen + i], nodes[:, places]
        assert ((known == rules) | (known < 0)).all()
        nodes[:, places] = rules
    return np.hstack([nodes, corpus.tokens[starts[:, None] + np.arange(len(leaves))]])


@pytest.mark.parametrize("root", ROOTS)
@pytest.mark.parametrize(
    ("trees", "shares"),
    [
        (rl.Bernoulli(p_emit=0.7), {s: 0.7**n * 0.3 ** (n - 1) for n in (1, 2, 3) for s in shapes_of(n)}),
        (rl.FixedLength(4), dict.fromkeys(shapes_of(4), 0.2)),
        (rl.Balanced(2), {(1, 1, 0, 0, 1, 0, 0): 1}),
        (rl.Balanced(0), {(0,): 1}),
    ],
)
def test_samples_match_enumeration(trees, shares, root):
    lang = boltzmann(tiny(2, 2, 1, seed=3, missing=0.2), trees=trees, root=root)
    M, O, r = log_weights(lang)
    corpus = lang.sample(100_000, seed=1, derivations=True)
    for shape, share in shares.items():
        nodes, _, rules, words = derivations(shape, 2, 2)
        logs = r[nodes[:, 0]] + M[rules].sum(axis=1) + O[words].sum(axis=1)
        rows = as_rows(corpus, shape)
        seen = np.bincount(rows @ 2 ** np.arange(rows.shape[1])[::-1], minlength=len(logs))
        assert_fits(seen, len(corpus) * share * np.exp(logs - logsumexp(logs)))


@pytest.mark.parametrize(
    ("N", "spread", "trees"),
    [
        (3, 1, rl.FixedLength(40)),
        (11, 3, rl.FixedLength(40)),
        (11, 300, rl.FixedLength(40)),
        (11, 300, rl.Balanced(5)),
        (130, 6, rl.Balanced(4)),
    ],
)
def test_samples_on_large_trees_use_each_rule_as_often_as_they_should(N, spread, trees):
    lang = boltzmann(tiny(N, 3, spread, seed=N, missing=0.3), trees=trees, root="uniform")
    corpus = lang.sample(4000, seed=2, derivations=True)
    exact = lang.thermodynamics(corpus).usage.ravel()
    rules = np.ravel_multi_index(corpus.rules.T, (N, N, N))
    seen = np.bincount(rules, minlength=N**3)
    assert exact[seen > 0].min() > 1e-9
    # Uses within a sentence go together, so the variance comes from the counts of each sentence.
    pairs, counts = np.unique(
        rules + N**3 * (np.arange(len(rules)) // (len(rules) // 4000)), return_counts=True
    )
    squares = np.bincount(pairs % N**3, counts**2, minlength=N**3) - seen**2 / 4000
    common = exact > 50
    assert (np.abs(seen - exact)[common] < 5.5 * np.sqrt(squares[common]) + 1).all()
    assert common.sum() > 2


@pytest.mark.parametrize("root", ROOTS)
@pytest.mark.parametrize(("measure", "T"), [("global", 3), ("global", None), ("local", 3)])
@pytest.mark.parametrize("shape", [(0,), (1, 0, 0), *shapes_of(4)[1:3]])
def test_thermodynamics_match_enumeration(shape, measure, T, root):
    lang = rl.Language(tiny(2, T, 1.5, seed=3, missing=0.2), root=root, measure=measure)
    M, O, r = log_weights(lang)
    rng = np.random.default_rng(0)
    beta, h, k = 0.7, rng.standard_normal(M.shape), rng.standard_normal(O.shape)
    nodes, _, rules, words = derivations(shape, *O.shape)
    hidden, surface = -(M + h)[rules].sum(axis=1), -(O + k)[words].sum(axis=1)
    logs = r[nodes[:, 0]] - beta * (hidden + surface)
    P = np.exp(logs - logsumexp(logs))
    usage, word_usage = np.zeros(M.shape), np.zeros(O.shape)
    np.add.at(usage, rules, P[:, None])
    np.add.at(word_usage, words, P[:, None])
    roots, of_nodes = P.reshape(2, -1).sum(axis=1), P.reshape(2 ** len(shape), -1).sum(axis=1)
    expected = {
        "log_partition": logsumexp(logs),
        "energy": P[P > 0] @ (hidden + surface)[P > 0],
        "hidden_energy": P[P > 0] @ hidden[P > 0],
        "entropy": entr(P).sum(),
        "root_entropy": entr(roots).sum(),
        "hidden_entropy": entr(of_nodes).sum() - entr(roots).sum(),
        "word_entropy": entr(P).sum() - entr(of_nodes).sum(),
        "usage": usage,
        "word_usage": word_usage,
        "root_usage": roots,
    }
    exact = lang.thermodynamics(shape, beta=beta, h=h, k=k)
    for name, value in expected.items():
        assert getattr(exact, name) == pytest.approx(value, abs=1e-12), name
    tilted = lang.tilted(beta=beta, h=h, k=k).thermodynamics(shape)
    assert (tilted.log_partition, tilted.entropy) == pytest.approx(
        (exact.log_partition, exact.entropy), abs=1e-12
    )


@pytest.mark.parametrize(
    ("N", "spread", "missing"),
    [(1, 1, 0), (3, 1, 0.3), (9, 5, 0), (9, 140, 0), (17, 1400, 0.8), (50, 140, 0)],
)
def test_forests_match_propagation_in_logs(N, spread, missing):
    lang = boltzmann(tiny(N, 4, spread, seed=N, missing=missing), trees=rl.FixedLength(25), root="uniform")
    shapes = [LARGE, (0,), *trees_of(lang.sample(2, derivations=True))]
    log_Z, usage = zip(*(propagate(shape, *log_weights(lang)) for shape in shapes), strict=True)
    for trees in (rl.Bernoulli(), rl.Balanced(2)):
        exact = boltzmann(lang.grammar, trees=trees, root="uniform").thermodynamics(np.concatenate(shapes))
        assert exact.tree_log_partitions == pytest.approx(np.array(log_Z), rel=1e-12)
        assert np.abs(exact.usage - sum(usage)).max() < 1e-9
        assert exact.word_usage.sum() == pytest.approx(exact.tokens)


def test_a_symbol_far_below_the_others_is_not_lost():
    X = np.full((2, 2, 2), -np.inf)
    X[0, 0, 0], X[1, 1, 1] = -5000, 5000
    lang = boltzmann(rl.Grammar.from_log_weights(X), trees=rl.FixedLength(300))
    corpus = lang.sample(3, derivations=True)
    assert not corpus.rules.any()
    expected = 3 * 299 * (-5000 - np.log(4))
    assert lang.thermodynamics(corpus).log_partition == pytest.approx(expected, rel=1e-13)
    assert lang.log_partition(sentences=3, tokens=900) == pytest.approx(expected, rel=1e-13)


def test_derivatives_of_log_partition_give_energy_and_usage():
    lang = boltzmann(tiny(5, 3, 2, seed=1))
    forest = lang.sample(30, derivations=True)
    rng, beta, step = np.random.default_rng(1), 1.3, 1e-5
    h, k = rng.standard_normal((5, 5, 5)), rng.standard_normal((5, 3))
    exact = lang.thermodynamics(forest, beta=beta)

    def slope(options):
        up, down = (lang.thermodynamics(forest, **options(d)).log_partition for d in (step, -step))
        return (up - down) / (2 * step)

    assert -slope(lambda d: {"beta": beta + d}) == pytest.approx(exact.energy, rel=1e-7)
    assert slope(lambda d: {"beta": beta, "h": d * h}) == pytest.approx(
        beta * np.sum(h * exact.usage), rel=1e-7
    )
    assert slope(lambda d: {"beta": beta, "k": d * k}) == pytest.approx(
        beta * np.sum(k * exact.word_usage), rel=1e-7
    )
    assert exact.entropy == pytest.approx(beta * exact.energy + exact.log_partition)


def test_beta_zero_counts_derivations():
    exact = boltzmann(tiny(3, 5, 2, seed=1)).thermodynamics(LARGE, beta=0)
    assert exact.log_partition == pytest.approx((len(LARGE) - 1) * np.log(3) + exact.tokens * np.log(5))


@pytest.mark.parametrize("trees", [rl.Bernoulli(), rl.Balanced(4), rl.FixedLength(20)])
def test_a_sentence_depends_on_its_number_alone(trees):
    lang = boltzmann(tiny(10, 70_000, 3, seed=1), trees=trees)
    whole = lang.sample(6000, seed=5, derivations=True, threads=3)
    assert np.array_equal(whole.tokens, lang.sample(6000, seed=5, threads=1).tokens)
    assert np.array_equal(whole.tokens[whole.offsets[5990] :], lang.sample(10, first=5990, seed=5).tokens)
    one, three = (lang.thermodynamics(whole, threads=threads) for threads in (1, 3))
    assert one.entropy == three.entropy
    assert np.array_equal(one.usage, three.usage)


def digest():
    total = hashlib.sha256()
    for spread, trees in [(2, rl.Bernoulli()), (200, rl.Bernoulli()), (2, rl.Balanced(3))]:
        lang = boltzmann(tiny(21, 5, spread, seed=1), trees=trees)
        corpus = lang.sample(200, derivations=True)
        total.update(corpus.rules.tobytes() + corpus.tokens.tobytes())
        total.update(lang.thermodynamics(corpus).tree_log_partitions.tobytes())
    return total.hexdigest()


def test_every_instruction_set_gives_the_same_bits(isa_environment):
    command = [sys.executable, "-c", "from test_global_measure import digest; print(digest())"]
    result = subprocess.run(
        command, env=isa_environment, cwd=os.path.dirname(__file__), capture_output=True, check=True
    )
    assert result.stdout.decode().strip() == digest()


def test_a_deep_tree_needs_no_recursion():
    exact = boltzmann(tiny(2, None, 0, seed=0)).thermodynamics([1, 0] * 200_000 + [0])
    assert exact.hidden_entropy == pytest.approx(400_000 * np.log(2))


def test_a_tree_without_a_derivation_is_refused():
    X = np.full((2, 2, 2), -np.inf)
    X[0, 1, 1] = 0
    grammar = rl.Grammar.from_log_weights(X)
    assert Counter(boltzmann(grammar, trees=rl.Balanced(1)).sample(5).tokens) == {1: 10}
    for trees in (rl.Balanced(2), rl.FixedLength(30), rl.Bernoulli()):
        with pytest.raises(ValueError, match="no derivation on a tree"):
            boltzmann(grammar, trees=trees).sample(100)
    with pytest.raises(ValueError, match="no derivation on a tree of length 3"):
        boltzmann(grammar).thermodynamics([1, 0, 1, 0, 0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trees": [1, 0]}, "unfinished"),
        ({"trees": [2, 0, 0]}, "from 0 to 1"),
        ({"trees": rl.Balanced(2)}, "whole numbers"),
        ({"beta": np.nan}, "beta must be finite"),
        ({"beta": 1e300}, "past 1e100"),
        ({"beta": 1e14}, "lost to rounding"),
        ({"h": np.zeros((2, 2))}, r"shape \(2, 2, 2\)"),
        ({"k": np.full((2, 3), np.nan)}, "k must be finite"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        boltzmann(tiny(2, 3, 1, seed=0)).thermodynamics(**{"trees": [1, 0, 0], **options})
