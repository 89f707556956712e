"""The quantitative claims of arXiv 2606.28105, as we read its main text, against measurements."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import theory
from .._core import Estimate
from .estimates import crossing, growth_exponent, jackknife, mean, slope
from .study import (
    CRITICAL_X,
    FROZEN_X,
    HEAD_WINDOW,
    PAPER_BRANCHINGS,
    PAPER_N,
    SLOPE_WINDOW,
    TREE_BRANCHINGS,
    USES_PER_SYMBOL,
    Study,
    pick,
)

TOLERANCE = 0.1
_ERRORS = 2
RULE = (
    f"A claim holds if the measured value, give or take {_ERRORS} standard errors, lies wholly within "
    f"{TOLERANCE:.0%} of the predicted one. It differs if that interval lies wholly outside, and is "
    "otherwise undecided."
)
_COLD_X = [x for x in FROZEN_X if x < 0.012]


class Claim(NamedTuple):
    claim: str
    predicted: float
    measured: Estimate
    setting: str
    figure: str


def verdict(predicted: float, measured: float, error: float) -> str:
    """By RULE, which is the same for every claim: "holds", "differs" or "undecided"."""
    excess = abs(measured - predicted) - TOLERANCE * abs(predicted)
    if excess + _ERRORS * error <= 0:
        return "holds"
    return "differs" if excess - _ERRORS * error > 0 else "undecided"


def claims_table(study: Study) -> pd.DataFrame:
    groups = (_transition, _rule_counts, _exponents, _entropy, _energy, _spectrum, _heaps)
    return pd.DataFrame(
        {
            "claim": one.claim,
            "predicted": one.predicted,
            "measured": one.measured.value,
            "error": one.measured.error,
            "verdict": verdict(one.predicted, one.measured.value, one.measured.error),
            "setting": one.setting,
            "figure": one.figure,
        }
        for group in groups
        for one in group(study)
    )


def _transition(study: Study) -> Iterator[Claim]:
    sizes: Any = 10**6, 10**9
    samples = [study.values("rows", "hidden_entropy", N=N, x=x) for N in sizes for x in CRITICAL_X]
    found = jackknife(lambda means: crossing(CRITICAL_X, sizes, means), samples)
    yield Claim("x_c = 1/8", 1 / 8, found, "crossing of H_d/√log N for N = 10⁶ and 10⁹", "sharpening")
    huge, near = (1e50, 1e100), [0.12, 0.125, 0.13]
    exact = np.array([theory.row_average(N=N, x=x).hidden_entropy for N in huge for x in near])
    found = Estimate(crossing(near, huge, exact), 0)
    yield Claim(
        "x_c = 1/8, from exact averages", 1 / 8, found, "the same for N = 10⁵⁰ and 10¹⁰⁰", "sharpening"
    )


def _rule_counts(study: Study) -> Iterator[Claim]:
    sizes = study.means["proportional"]["N"].unique()
    found = slope(sizes, [study.values("proportional", "distinct_rules", N=N, x=0.01) for N in sizes])
    setting = f"exponent of N from 10 to 10⁴; x = 0.01, n/N = {USES_PER_SYMBOL}"
    yield Claim("p ∝ N at fixed n/N", 1, found, setting, "size")

    def reduced(N: int, x: float) -> Any:
        G = theory.scaled_length(N=N, x=x, n=PAPER_BRANCHINGS, asymptotic=True)
        return study.values("short", "distinct_rules", N=N, x=x) / np.log(np.log(G))

    setting = f"exponent of N in p/log log G, from 10 to 40; x = 0.01, n = {PAPER_BRANCHINGS}"
    yield Claim("p ∝ N at fixed n", 1, slope(PAPER_N, [reduced(N, 0.01) for N in PAPER_N]), setting, "size")
    setting = f"exponent of x in p/log log G, from 0.001 to 0.01; N = 40, n = {PAPER_BRANCHINGS}"
    yield Claim("p ∝ √x", 0.5, slope(_COLD_X, [reduced(40, x) for x in _COLD_X]), setting, "size")


def _exponents(study: Study) -> Iterator[Claim]:
    critical = theory.scaling_constants().beta_c
    for claim, predicted, x, note in (
        ("growth exponent 0.15, frozen", 0.15, 0.003, " (our choice)"),
        ("growth exponent 0.5, frozen", 0.5, 0.06, " (our choice)"),
        ("growth exponent 0.537 at x_c", critical, 0.125, ""),
        ("growth exponent 0.5 above x_c", 0.5, 0.25, ""),
    ):
        found = growth_exponent(study, "growth", SLOPE_WINDOW, N=40, x=x)
        yield Claim(claim, predicted, found, f"N = 40, x = {x}{note}, n from 10³ to 10⁴", "growth")
    found = growth_exponent(study, "head", HEAD_WINDOW, N=10**9, x=0.125)
    setting = "N = 10⁹, x = 0.125, from 10² to 10³ uses of a head"
    yield Claim("growth exponent 0.537 at x_c, large N", critical, found, setting, "large-n")


def _entropy(study: Study) -> Iterator[Claim]:
    for name, xs in (("cold", _COLD_X), ("nearer x_c", [x for x in FROZEN_X if 0.01 <= x <= 0.06])):
        found = slope(xs, [study.values("growth", "hidden_entropy", N=40, x=x) for x in xs], log=False)
        setting = f"slope against log x from {xs[0]} to {xs[-1]}; N = 40"
        yield Claim(f"H_d ~ ¼ log x, {name}", 0.25, found, setting, "thermodynamics")
    printed = theory.paper_entropy(N=40, x=0.25) + 0.5
    found = mean(study.values("growth", "hidden_entropy", N=40, x=0.25))
    yield Claim("H_d = (1 − 1/8x) log N + ½", printed, found, "N = 40, x = 0.25", "thermodynamics")
    for name, x in (("", 0.25), (", warmer", 0.5)):
        found = mean(study.values("growth", "hidden_entropy", N=40, x=x))
        leading = theory.paper_entropy(N=40, x=x)
        yield Claim(f"H_d = (1 − 1/8x) log N{name}", leading, found, f"N = 40, x = {x}", "thermodynamics")
    found = mean(study.values("rows", "hidden_entropy", N=10**9, x=0.25))
    leading = theory.paper_entropy(N=1e9, x=0.25)
    yield Claim("H_d = (1 − 1/8x) log N, large N", leading, found, "N = 10⁹, x = 0.25", "large-n")


def _energy(study: Study) -> Iterator[Claim]:
    for claim, name, N, x, size in (
        ("energy, frozen", "growth", 40, 0.01, "40"),
        ("energy at x_c", "growth", 40, 0.125, "40"),
        ("energy above x_c", "growth", 40, 0.5, "40"),
        ("energy at x_c, large N", "rows", 10**9, 0.125, "10⁹"),
    ):
        found = mean(2 - study.values(name, "energy", N=N, x=x) / np.log(N))
        predicted, figure = (
            2 - theory.paper_energy(N=N, x=x) / np.log(N),
            "thermodynamics" if N == 40 else "large-n",
        )
        yield Claim(claim, predicted, found, f"2 − E_d/log N; N = {size}, x = {x}", figure)
    found, predicted = (
        mean(study.values("growth", "energy", N=40, x=0.125)),
        theory.paper_energy(N=40, x=0.125),
    )
    yield Claim(
        "energy at x_c, unscaled", predicted, found, "E_d itself; N = 40, x = 0.125", "thermodynamics"
    )


def _spectrum(study: Study) -> Iterator[Claim]:
    for name, x in (("frozen", 0.01), ("above x_c", 0.25)):
        once = pick(study.mean_curve("trees", "rule_spectrum", trees="fixed", x=x), at=1).iloc[0]
        predicted = theory.spectrum(N=40, x=x, n=TREE_BRANCHINGS).counts[0]
        setting = f"p₁ by Eq 22; N = 40, x = {x}, n = {TREE_BRANCHINGS}"
        found = Estimate(once["value"], once["value_error"])
        yield Claim(f"spectrum of one tree, {name}", predicted, found, setting, "spectra")
    for name, x in (("frozen", 0.01), ("babbling", 1)):
        predicted = theory.spectrum(N=40, x=x, n=PAPER_BRANCHINGS).distinct
        found = mean(study.values("short", "distinct_rules", N=40, x=x))
        setting = f"p by Eq 22; N = 40, x = {x}, n = {PAPER_BRANCHINGS}"
        yield Claim(f"spectrum of a corpus, {name}", predicted, found, setting, "size")


def _heaps(study: Study) -> Iterator[Claim]:
    curves = ("heaps", "word_rule_growth")
    words, rules = (study.values_at("words", curve, SLOPE_WINDOW[1], y=0.25) for curve in curves)
    predicted = float(theory.heaps_words(rules, T=10_000).mean())
    setting = "N = 40, x = 0.125, T = 10⁴, y = 0.25, "
    yield Claim("Heaps' law, given q (Eq 29)", predicted, mean(words), setting + "10⁴ words", "heaps")
    found = growth_exponent(study, "words", SLOPE_WINDOW, "heaps", y=0.25)
    yield Claim("Heaps' exponent ½ at y = ¼", 0.5, found, setting + "10³ to 10⁴ words", "heaps")
