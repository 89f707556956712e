"""Identities and independent calculations, over the whole range of the parameters."""

import math
import pickle
import re
from itertools import product

import mpmath
import numpy as np
import pytest
from scipy import integrate, special

import randlang as rl
from randlang import theory

approx = pytest.approx


def settings(how_many, *, log_N=9, log_x=1, log_n=12):
    """The corners of the range, then seeded points inside it."""
    yield from product((2, 10**log_N), (1e-6, 10**log_x), (2, 10**log_n))
    random = np.random.default_rng(1)
    for _ in range(how_many):
        N, n = (round(10 ** random.uniform(0.3, random.choice([2, top]))) for top in (log_N, log_n))
        yield N, 10 ** random.uniform(-6, random.choice([1, log_x])), n


@pytest.mark.parametrize("limits", [{}, {"log_N": 100, "log_x": 12, "log_n": 18}])
def test_the_spectrum_meets_its_constraints(limits):
    branches = set()
    for N, x, n in settings(2000, **limits):
        for layer in ({"x": x}, {"T": max(N, 3), "y": x}):
            found = theory.spectrum(N=N, n=n, **layer, warn=False)
            assert all(np.isfinite(v).all() for v in found.as_dict().values() if not isinstance(v, str))
            assert found.counts.min() >= 0 and found.log_z < 0
            assert found.counts.sum() == approx(found.distinct, rel=1e-11)
            assert found.counts @ np.arange(1, len(found.counts) + 1) == approx(n, rel=1e-11)
            sign = {"below": -1, "pinned": 0, "above": 1}[found.branch]
            assert np.sign(found.distinct - N) == sign or found.distinct == approx(N, rel=1e-11)
            branches.add(found.branch)
    assert branches == {"below", "pinned", "above"}


def test_every_prediction_is_finite_or_explained():
    for N, x, n in settings(25):
        result = theory.predict(N=N, x=x, T=N, y=x, n=n)
        assert not re.search(r"\b(nan|inf)\b", str(result))
        explained = {(name, note["method"]) for note in result["notes"] for name in note["quantities"]}
        for name, method in product(
            ("hidden_entropy", "energy", "distinct_rules"), ("semi_annealed", "paper")
        ):
            assert (name, method) in explained or math.isfinite(result[name][method])
        assert 0 < result["distinct_rules"]["quenched"] <= min(n, 1.01 * N**3) * (1 + 1e-9)
        assert 0 < result["distinct_words"]["quenched"] <= N


def test_closed_forms_give_a_number_or_a_reason():
    regimes = set()
    for N, x, n in [*settings(3000), (40, 1e-6, 2), (1e6, 1e-6, 1e5)]:
        regimes.add(theory.regime(N=N, x=x, n=n))
        for formula in (theory.paper_distinct, theory.paper_entropy, theory.frozen_distinct):
            value = theory.or_none(formula, N=N, x=x, n=n)
            assert value is None or math.isfinite(value)
        assert 0 < (theory.or_none(theory.paper_distinct, N=N, x=x, n=n) or n) <= n
    assert regimes >= {"single tree", "short corpus", "scaling", "critical", "all distinct", "square root"}


def test_row_averages_are_consistent():
    for N, x, _ in settings(150, log_N=100, log_x=6):
        row = theory.row_average(N=N, x=x)
        assert row.mean_log_sum - row.mean_log_weight == approx(row.entropy, rel=1e-9, abs=1e-9)
        assert math.exp(-row.entropy) * (1 - 1e-9) <= row.participation < 1
        # Gaussian integration by parts.
        assert row.mean_log_weight == approx(math.log(N) / (2 * x) * (1 - row.participation), rel=1e-9)


@pytest.mark.parametrize("y", [1e-4, 0.05, 0.34, 0.35, 30])
def test_a_row_of_two_matches_direct_quadrature(y):
    deviation = math.sqrt(math.log(2) / y)

    def mean_entropy(gap):
        P = special.expit(gap)
        return 2 * (special.entr(P) + special.entr(1 - P)) * math.exp(-((gap / deviation) ** 2) / 2)

    exact = integrate.quad(mean_entropy, 0, min(50, 10 * deviation))[0] / (deviation * math.sqrt(2 * math.pi))
    assert theory.row_average(T=2, y=y).entropy == approx(exact, rel=1e-9)


def test_rows_reach_their_limits():
    cold, limit = theory.row_average(N=1e100, x=0.01), theory.frozen_limit(N=1e100, x=0.01)
    assert (cold.entropy, cold.participation) == approx((limit.entropy, limit.participation), rel=1e-3)
    hot = theory.row_average(N=1e100, x=2)
    assert (hot.hidden_entropy, hot.energy) == approx(
        (theory.paper_entropy(N=1e100, x=2), theory.paper_energy(N=1e100, x=2)), rel=1e-12
    )
    assert math.log10(hot.participation) == approx(-175)
    assert theory.frozen_distinct(N=40, x=0.01, n=40) == approx(40)
    assert theory.frozen_distinct(N=40, x=0.01, n=80) == approx(40 * (1 + theory.cutoff(N=40, x=0.01).a))


@pytest.mark.parametrize("n", [20, 100, 850])
def test_the_spectrum_is_the_pattern_of_greatest_weight(n):
    layer = {"N": 40, "x": 0.001}
    best = theory.spectrum(n=n, **layer)
    assert theory.pattern_weight(best.counts, stirling=True, **layer).log_weight == approx(best.log_weight)
    for move, size in product(([2, -1, 0], [1, -2, 1], [3, 0, -1]), (-0.05, 0.05)):
        counts = best.counts.copy()
        counts[:3] += size * np.array(move)
        assert theory.pattern_weight(counts, stirling=True, **layer).log_weight < best.log_weight


def test_the_weight_of_a_small_pattern():
    # p = 6 rules make 3 piles at N = 2, so a rule used k times has (k + 1)(k + 2)/2 placings.
    found = theory.pattern_weight([5, 0, 1], N=2, x=0.1)
    assert (found.distinct, found.uses) == (6, 8)
    assert found.entropy == approx(math.log(8**6 / 120 * 3**5 * 10))
    assert found.energy == approx(-theory.log_moments([1, 3], N=2, x=0.1) @ [5, 1])
    assert found.leading == approx((6 + 8 * math.sqrt(20)) * math.log(2))


def test_the_printed_v_raises_p():
    printed, corrected = (theory.spectrum(N=40, x=0.001, n=150, printed=which) for which in (True, False))
    assert printed.distinct / corrected.distinct == approx(1.57, abs=0.01)


def test_a_crowded_spectrum_warns():
    with pytest.warns(UserWarning, match="over a tenth"):
        assert theory.spectrum(N=10, x=1, n=1e4).crowded


def test_closed_forms_follow_their_formulas():
    assert theory.paper_distinct(N=40, x=0.001, n=850) == approx(170, abs=0.5)
    assert theory.paper_distinct(N=40, x=0.5, n=850) == 850
    assert theory.saturation_onset(N=40, n=840) == approx(4.36e-12, rel=0.01)
    assert theory.leading_entropy(N=40, x=1 / 16) == approx(-math.log(2) / 4)
    assert theory.temperature_at(1, N=40) == approx(0.177, abs=5e-4)
    assert theory.zipf_exponents(heaps_exponent=0.5).as_dict() == {"rank": 2, "frequency": 1.5}
    assert theory.heaps_words(1000, T=1000, exponential=True) == approx(1000 * (1 - 1 / math.e))
    assert theory.root_weight(mean_length=12) == approx(0.1)

    G = theory.scaled_length(N=40, x=0.25, n=1e6, asymptotic=True)
    forms = theory.transition_regime(N=40, x=0.25, n=1e6)
    assert forms.distinct == approx(20 * 40**forms.chi * math.sqrt(G) * math.log(G))
    assert forms.printed_entropy == approx(math.log(40) / 2 + 0.5)

    tree, a = theory.single_tree(N=40, x=1e-4, n=20), theory.cutoff(N=40, x=1e-4, asymptotic=True).a
    k = np.arange(1, 6)
    assert tree.counts[:5] == approx(40 * a * math.exp(20 / tree.distinct) * tree.z**k / (k - a))
    assert tree.counts.sum() == approx(tree.distinct)


@pytest.mark.parametrize(("x", "n"), [(0.001, 1e4), (0.3, 100), (0.3, 1e7)])
def test_the_surface_maps_onto_the_hidden_layer(x, n):
    hidden, surface = {"N": 30, "x": x, "n": n}, {"N": 30, "T": 900, "y": 2 * x, "n": n}
    assert theory.regime(**surface) == theory.regime(**hidden)
    assert theory.paper_distinct(**surface) == approx(theory.paper_distinct(**hidden))
    assert theory.paper_entropy(**surface) == approx(2 * theory.paper_entropy(**hidden))


def test_phases_and_thresholds():
    assert [theory.phase(x=x) for x in (0.124, 0.125, 0.499, 0.5)] == [
        "frozen",
        *["transition"] * 2,
        "babbling",
    ]
    assert theory.phase(y=0.24) == theory.phase(N=40, eps_d=0.01) == "frozen"
    N, T, d, s = 40, 1000, 0.2, 0.3
    mixed = d * s / (d + s)
    expected = {"S1": (N**2, d), "S2": (N**2 * T, mixed), "S3": (N**2 * T, mixed)}
    expected |= {"S4": ((N * T) ** 2, d * s / (2 * d + s)), "S5": (N, d), "S6": (N * T, mixed)}
    found = theory.thresholds(N=N, T=T, eps_d=d, eps_s=s)
    for name, (terms, eps) in expected.items():
        assert (found[name].log_terms, found[name].eps) == approx((math.log(terms), eps))
        for x, strength in ((found[name].x_self_averaging, 0.25), (found[name].x_gaussian, 1)):
            assert theory.thresholds(N=N, T=T, x=x, eps_s=s)[name].strength == approx(strength)
    papers = theory.thresholds(N=80, T=27, x=1e6)
    assert [name for name, one in papers.items() if one.x_self_averaging is None] == ["S2", "S3", "S4", "S6"]


@pytest.mark.parametrize(("mean", "forced"), [(1, False), (2, True), (3, False), (15, False), (15, True)])
def test_the_length_law_has_the_stated_moments(mean, forced):
    lengths = np.arange(1, 50_000)
    P = theory.length_probability(lengths, mean_length=mean, forced=forced)
    trees = theory.tree_statistics(mean_length=mean, forced=forced)
    assert (P.sum(), P @ lengths, P @ (lengths - mean) ** 2) == approx((1, mean, trees.length_variance))
    assert trees.root_share * trees.mean_branchings == approx(P[1:].sum())


@pytest.mark.parametrize("eps", [0.3, 1e4])
def test_cumulants_match_the_series_of_the_log(eps):
    with mpmath.workdps(80):
        moments = [mpmath.exp(mpmath.mpf(j * j) / (4 * eps)) / mpmath.factorial(j) for j in range(7)]
        series = mpmath.taylor(lambda t: mpmath.log(sum(m * t**j for j, m in enumerate(moments))), 0, 6)
    assert theory.weight_cumulants(eps=eps, order=6) == approx(
        [float(a) for a in series[1:]], rel=1e-11, abs=0
    )


@pytest.mark.parametrize("gaussian", [False, True])
def test_both_densities_have_the_matched_moments(gaussian):
    weights, law = np.linspace(-8, 60, 20_001), theory.gaussian_match(eps=2)
    density = theory.weight_density(weights, eps=2, gaussian=gaussian)
    moments = [np.trapezoid(density * (weights - law.mean) ** power, weights) for power in range(3)]
    assert moments == approx([1, 0, law.deviation**2], abs=1e-9)
    assert theory.mean_sparsity(eps=2) == 0.25


def test_high_temperature_log_partition_matches_gaussian_grammars():
    # One sentence ((w w) w) and one of a single word. Each grammar comes with its mirror image about the
    # mean, which cancels the first order of the noise.
    N, T, eps = 3, 4, 50
    law, random = theory.gaussian_match(eps=eps), np.random.default_rng(1)
    dM, dO = (law.deviation * random.normal(size=(100_000, *shape)) for shape in ((N, N, N), (N, T)))
    logs = []
    for sign in (1, -1):
        M, O = (law.mean + sign * dM) / N**2, (law.mean + sign * dO).mean(axis=2)
        inner = np.einsum("gabc,gb,gc->ga", M, O, O)
        logs.append(np.log(np.einsum("gbc,gb,gc->g", M[:, 0], inner, O) * O[:, 0]))
    forest = {"sentences": 2, "tokens": 4, "one_word": 1}
    found = theory.high_temperature_log_partition(N=N, T=T, eps_d=eps, eps_s=eps, **forest)
    assert found.annealed == approx(6 * math.log(law.mean))
    assert np.mean(logs) - found.annealed == approx(found.quenched - found.annealed, rel=0.05)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: theory.scaling_regime(G=58), "G ≥ 58.99"),
        (lambda: theory.code_length([1000, 129], Na=2.2), "G ≥ 58.99"),
        (lambda: theory.critical_regime(a=1.1), "a ≤ 1"),
        (lambda: theory.transition_regime(N=40, x=0.1, n=100), "x > 1/8"),
        (lambda: theory.single_tree(N=40, x=0.001, n=850), "p < N"),
        (lambda: theory.paper_entropy(N=40, x=0.01), "give n"),
        (lambda: theory.paper_distinct(N=40, x=0.1, n=850), "rules in 850 uses"),
        (lambda: theory.frozen_limit(N=40, x=0.2), "a < 1"),
        (lambda: theory.spectrum(N=40, T=2, n=10), "more than 2"),
        (lambda: theory.high_temperature_q2(N=40, x=0.5), "x > 1/2"),
        (lambda: theory.gaussian_match(eps=1e-4), "too large"),
        (lambda: theory.quenched_counts(N=2, x=1, n=9, root=[0.5, 0.5]), "fixed or a uniform"),
        (lambda: theory.quenched_counts(N=2, x=1, n=9, trees=rl.Balanced(0)), "no branchings"),
    ],
)
def test_a_formula_says_when_it_does_not_apply(call, reason):
    with pytest.raises(theory.OutOfRange, match=reason):
        call()
    assert theory.or_none(call) is None


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        *(({"x": x}, "x must be from") for x in (0, -1, math.nan, math.inf)),
        *(({"N": N}, "N must be") for N in (1, 2.5, 1e101, math.nan, "40", True)),
        *(({"n": n}, "n must be") for n in (0, math.nan, 1e19, "850")),
        ({"N": None}, "give N"),
        ({"x": None}, "give the temperature"),
        ({"eps_d": 1}, "not both"),
        ({"y": 1}, "give T"),
    ],
)
def test_bad_arguments_are_named(change, reason):
    for function in (theory.spectrum, theory.quenched_counts, theory.predict):
        with pytest.raises(ValueError, match=reason):
            theory.or_none(function, **{"N": 40, "x": 0.03, "n": 850} | change)


def test_results_print_pickle_and_keep_their_arrays():
    found = theory.spectrum(N=40, x=0.03, n=850)
    assert repr(found).startswith("SemiAnnealedSpectrum(distinct=494.1")
    copy, counts = pickle.loads(pickle.dumps(found)), found.counts
    del found
    assert copy.branch == "above" and np.array_equal(copy.counts, counts)
    assert theory.log_moments(np.ones((2, 6), "f2")[:, ::2], N=40, x=1).shape == (2, 3)
