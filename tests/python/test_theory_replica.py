"""The replica solution and the quenched free energy, against reference values and sampled grammars."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import randlang as rl
from randlang import theory
from randlang.gaussian import GaussianGrammar

CASES = json.loads((Path(__file__).parents[1] / "data" / "replica_reference.json").read_text())["cases"]


def predicted(m, l, fixed_root=False, **layers):
    root, rho = 0 if fixed_root else "uniform", m / l
    Z = theory.replica_log_partition(sentences=m, tokens=l, root=root, **layers)
    end = theory.replica_end(rho=rho, **{name: layers[name] for name in layers if name != "eps_d"})
    return (
        theory.replica(rho=rho, **layers).as_dict()
        | theory.replica_overlaps(rho=rho, root=root, **layers).as_dict()
        | {"eps_c": end / math.log(layers["N"])}
        | {"log_Z0": Z.annealed, "mean_log_Z": Z.mean, "var_log_Z": Z.variance}
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["function"])
def test_reference_values(case):
    found = {
        "solve": lambda **given: theory.replica(**given).as_dict(),
        "predict": predicted,
        "moment_rate": lambda **given: {"phi": theory.replica_moment_rate(**given)},
        "lognormal": lambda **given: theory.quenched_free_energy(**given).as_dict(),
    }[case["function"]](**case["input"])
    assert {name: found[name] for name in case["output"]} == pytest.approx(case["output"], rel=1e-10, abs=0)


def layers_at(N, Delta, s2):
    return {"N": N, "eps_d": 0.5 / math.log1p(Delta * N**2), "T": 8, "eps_s": 0.5 / math.log1p(8 * s2)}


def close(samples, expected, share):
    """Within three standard errors and this share, which is for the next order in 1/N."""
    error = np.std(samples) / math.sqrt(len(samples))
    assert error < 0.1 * abs(expected)
    assert abs(np.mean(samples) - expected) < 3 * error + share * abs(expected)


@pytest.mark.parametrize(("root", "Delta", "s2"), [("uniform", 0.08, 0.08), (0, 0.02, 0.02)])
def test_exact_partitions_have_the_mean_and_variance(root, Delta, s2):
    N, m, words, layers = 8, 3, 9, layers_at(8, Delta, s2)
    Z = theory.replica_log_partition(sentences=m, tokens=words, root=root, **layers)
    means = [theory.gaussian_match(eps=layers[name]).mean for name in ("eps_d", "eps_s")]
    # The first order in the weights has mean 0. Taking it out leaves the small second order in view.
    flat = rl.Language(rl.Grammar.from_log_weights(np.zeros((N, N, N)), np.zeros((N, 8))), measure="global")
    usage = rl.Language(flat.grammar, root=root, measure="global").saddle_point(sentences=m, tokens=words)
    shifts, linear = np.empty((2, 1200))
    for seed in range(1200):
        grammar = GaussianGrammar.random(**layers, seed=seed, threads=1)
        shifts[seed] = grammar.partition(sentences=m, tokens=words, root=root, threads=1).log_abs - Z.annealed
        linear[seed] = np.sum(usage.usage * (N**2 * grammar.weights() / means[0] - 1))
        linear[seed] += np.sum(usage.word_usage * (8 * grammar.word_weights() / means[1] - 1))
    close(shifts - linear, Z.mean - Z.annealed, 0.1)
    close((shifts - shifts.mean()) ** 2, Z.variance, 0.1)


def signed_saddle(grammar, rho):
    """The shares of the rules at the saddle point of a uniform root, and the messages up and down."""
    M, O = grammar.weights(), grammar.word_weights().sum(axis=1)
    M, O, N = M / M.sum(axis=(1, 2)).mean(), O / O.mean(), len(O)
    both, A = M + M.transpose(0, 2, 1), (1 - rho) / (2 - rho)
    y = np.full(N, A)
    for _ in range(30):
        J = both @ y
        u = A - np.mean(J @ y) / 2
        y = u * O + J @ y / 2
        H = np.linalg.solve(np.eye(N) - J.T, np.ones(N))
        miss = math.log(rho * u * (H @ O) / y.sum())
        A *= math.exp(-0.3 * miss)
    assert abs(miss) < 1e-5
    usage = np.einsum("a,abc,b,c->abc", H, M, y, y)
    return usage / usage.sum(), y, H


def test_signed_saddle_points_have_the_order_parameters():
    N, rho, layers = 40, 0.5, layers_at(40, 0.15, 0.2)
    solution, found = theory.replica(rho=rho, **layers), []
    for seed in range(60):
        shares, y, H = signed_saddle(GaussianGrammar.random(**layers, seed=seed, threads=1), rho)
        rules, heads = np.sum(shares**2), np.sum(shares.sum(axis=(1, 2)) ** 2)
        overlaps = N**3 * rules, N**3 * (heads - rules) / (N**2 - 1), N**2 * (N**2 * rules - heads)
        found.append([*overlaps, y.var() / y.mean() ** 2, H.var() / H.mean() ** 2])
    *overlaps, V, spread = np.median(found, axis=0)
    expected = theory.replica_overlaps(rho=rho, root="uniform", **layers)
    assert overlaps == pytest.approx([expected.q0, expected.q1, expected.Q2], rel=0.04)
    assert (V, spread) == pytest.approx((solution.V, solution.P - 1), rel=0.15)


def test_beyond_the_end_the_sign_is_random_and_z_grows():
    m, words, free = 8, 40, theory.replica(Delta=0, rho=0.2)
    rise, excess = theory.replica(Delta=30 * free.Delta_c, rho=0.2).f - free.f, {}
    corpus = {"sentences": m, "tokens": words, "root": "uniform"}
    flat = theory.replica_log_partition(N=6, x=1e12, **corpus).annealed
    for N in (6, 20):
        eps = 0.5 / math.log1p(30 * free.Delta_c * N**2)
        grammars = (GaussianGrammar.random(N, eps_d=eps, seed=seed, threads=1) for seed in range(40))
        Zs = [one.partition(**corpus, threads=1) for one in grammars]
        assert 0.15 < np.mean([Z.sign < 0 for Z in Zs]) < 0.7
        excess[N] = (np.mean([Z.log_abs for Z in Zs]) - flat - (words - m) / (4 * eps)) / words / rise - 1
    # The limit is approached slowly, from above.
    assert 0 < excess[20] < min(excess[6], 0.2)


def test_the_two_branches_meet_and_stay_finite():
    for s2, rho in ((0, 0), (0.5, 0.2), (1e200, 0.5), (3, 1 - 1e-12)):
        end = theory.replica(Delta=0, s2=s2, rho=rho).Delta_c
        below, at, far = (
            theory.replica(Delta=one, s2=s2, rho=rho) for one in (end * (1 - 1e-14), end, 1e200)
        )
        assert below.stable and not at.stable and at.gap is at.kappa is None
        assert (at.A, at.u, at.Q, at.f) == pytest.approx(
            (below.A, below.u, below.Q, below.f), rel=1e-6, abs=0
        )
        assert math.isfinite(below.kappa + below.kappa_root) and at.f < far.f < math.inf
    assert theory.replica_end(N=1e100, rho=0.1) == pytest.approx(0.25, abs=1e-4)


def test_the_moments_generate_the_mean_and_variance():
    given, h = {"Delta": 0.3, "s2": 0.5, "rho": 0.2}, 1e-4
    solution, (low, zero, high) = theory.replica(**given), theory.replica_moment_rate([-h, 0, h], **given)
    assert (zero, (high - low) / (2 * h), (high + low) / h**2) == pytest.approx((0, solution.f, solution.c))
    assert theory.replica_moment_rate(7, Delta=0, rho=0.2) == pytest.approx(7 * solution.f)
    with pytest.raises(theory.OutOfRange, match="end at theta"):
        theory.replica_moment_rate(-100, **given)


@pytest.mark.parametrize(
    ("layers", "low", "high"),
    [({"x": 0.5}, 0.98, 1.02), ({"x": 0.02}, 0.9, 1), ({"x": 0.06, "T": 16, "y": 0.06}, 0.87, 1)],
)
def test_saddle_points_approach_the_quenched_free_energy(layers, low, high):
    languages = (
        rl.Language(rl.Grammar.random(16, **layers, seed=seed), measure="global") for seed in range(25)
    )
    g = -np.mean([one.saddle_point(sentences=1, tokens=1000).log_u for one in languages]) - math.log(4)
    assert low < g / theory.quenched_free_energy(N=16, **layers).g < high


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: theory.replica_overlaps(N=40, x=0.2, rho=0.1), "symmetry is broken"),
        (lambda: theory.replica_overlaps(N=40, x=0.25, rho=0.1, root="uniform"), "needs N ≥"),
        (lambda: theory.replica_overlaps(N=40, x=0.3, rho=0.1), "fixed root needs"),
        (lambda: theory.replica_moment_rate(0.1, Delta=2, rho=0), "below Delta_c"),
        (lambda: theory.replica(N=40, x=1e-3, rho=0), "too large"),
        (lambda: theory.replica_log_partition(N=9, x=2, sentences=1, tokens=4, trees=rl.Balanced(2)), "Bern"),
    ],
)
def test_no_number_outside_the_range(call, cause):
    with pytest.raises(theory.OutOfRange, match=cause):
        call()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"Delta": -1}, "Delta must"),
        ({"Delta": math.nan}, "Delta must"),
        ({"Delta": 1, "s2": math.inf}, "s2 must"),
        ({"Delta": 1, "rho": 1}, "rho"),
        ({"Delta": "1"}, "must be a number"),
        ({}, "give Delta"),
        ({"Delta": 1, "N": 5, "x": 1}, "not both"),
    ],
)
def test_bad_arguments(given, cause):
    with pytest.raises(ValueError, match=cause):
        theory.replica(**{"rho": 0} | given)


def test_the_command_shows_them_under_the_global_measure(cli):
    options = ["theory", "-N", 40, "--eps-d", 0.25, "--tokens", 1500, "--root", "uniform"]
    assert "replica" not in cli(*options).out
    options += ["--measure", "global"]
    result, expected = json.loads(cli(*options, "--json").out), predicted(100, 1500, N=40, eps_d=0.25)
    assert result["replica_log_partition"]["mean"] == pytest.approx(expected["mean_log_Z"])
    assert result["replica_overlaps"]["Q2"] == pytest.approx(expected["Q2"])
    assert result["quenched_free_energy"]["g"] == pytest.approx(1)
    assert all(text in cli(*options).out for text in ("our derivation", "holds", "256.43", "1392.4"))
    cold = ["theory", "-N", 40, "-x", 0.03, "--measure", "global"]
    assert "replica symmetry is broken" in cli(*cold).out
    assert "Bernoulli trees that branch" in cli(*cold, "--depth", 3).out
