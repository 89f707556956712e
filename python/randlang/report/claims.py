"""The quantitative claims of arXiv 2606.28105 against measurements: each as printed, in its stated range."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .. import theory
from .._core import Estimate, crossing, freezing_x, freezing_y, slope
from . import learner_figures, trends
from .fit_figure import fit_claims
from .global_figure import global_claims
from .study import (
    HEAD_WINDOW,
    LARGE_X,
    PAPER_BRANCHINGS,
    PAPER_N,
    SLOPE_WINDOW,
    TREE_BRANCHINGS,
    USES_PER_SYMBOL,
    Study,
    pick,
)
from .surface_figure import surface_claims
from .threshold_figure import threshold_claims
from .trends import along
from .verdicts import Claim, claim, reached, verdict


def claims_table(study: Study) -> pd.DataFrame:
    groups = (
        _transition,
        fit_claims,
        threshold_claims,
        _rule_counts,
        _exponents,
        _entropy,
        learner_figures.claims,
        _energy,
        _spectrum,
        _heaps,
        surface_claims,
        global_claims,
    )
    return pd.DataFrame(row for group in groups for row in group(study))


def _crossing(text: str, xs: Any, entropies: dict[float, Any], setting: str, *, exact: bool = False) -> Claim:
    """H_d is of order 1 below x_c and log N above, so H_d/(log N)^s crosses there for any 0 < s < 1."""
    found = [
        crossing(xs, *(np.array(samples) / np.log(N) ** power for N, samples in entropies.items()))
        for power in (0.25, 0.5, 0.75)
    ]
    low, middle, high = (Estimate(one.value, 0) if exact else one for one in found)
    row = claim(text, freezing_x, middle, setting, "sharpening")
    if any(verdict(freezing_x, one.value, one.error) != row["verdict"] for one in (low, high)):
        row["verdict"] = "undecided"
    return row | {"where": f"{low.value:.3f} to {high.value:.3f} for powers of log N from ¼ to ¾"}


def _transition(study: Study) -> Iterator[Claim]:
    sizes, x = (1e6, 1e9), 0.25
    gaps = [x * (np.log(N) - study.values("rows", "hidden_entropy", N=N, x=x)) for N in sizes]
    setting = f"from H_d = (1 − x_c/x) log N + const, between N = 10⁶ and 10⁹; x = {x}"
    yield claim("x_c = 1/8", freezing_x, slope(sizes, gaps, of_logs=False), setting, "large-n")
    xs = [x for x in LARGE_X if 0.06 <= x <= 0.2]
    sampled = {N: [study.values("rows", "hidden_entropy", N=N, x=x) for x in xs] for N in sizes}
    yield _crossing("x_c = 1/8, from a crossing", xs, sampled, "of H_d/√log N for N = 10⁶ and 10⁹")
    xs = list(np.linspace(0.105, 0.145, 9))
    exact = {N: [[theory.row_average(N=N, x=x).hidden_entropy] for x in xs] for N in (1e50, 1e100)}
    yield _crossing(
        "x_c = 1/8, from exact averages", xs, exact, "the same for N = 10⁵⁰ and 10¹⁰⁰", exact=True
    )


def _rule_counts(study: Study) -> Iterator[Claim]:
    sizes = study.means["proportional"]["N"].unique()
    found = slope(sizes, [study.values("proportional", "distinct_rules", N=N, x=0.01) for N in sizes])
    setting = f"exponent of N from 10 to 10⁴; x = 0.01, n/N = {USES_PER_SYMBOL}"
    yield claim("p ∝ N at fixed n/N", 1, found, setting, "size")
    found = slope(PAPER_N, [trends.reduced_rules(study, N, 0.01) for N in PAPER_N])
    setting = f"exponent of N in p/log log G, from 10 to 40; x = 0.01, n = {PAPER_BRANCHINGS}"
    yield claim("p ∝ N at fixed n", 1, found, setting, "size")
    setting = f"exponent of x in p/log log G, from 0.001 to 0.06; N = 40, n = {PAPER_BRANCHINGS}"
    yield along("p ∝ √x", trends.rules_against_x(study), setting)


def _exponents(study: Study) -> Iterator[Claim]:
    for predicted, x in ((0.15, 0.003), (0.5, 0.06)):
        found = study.exponent("growth", SLOPE_WINDOW, N=40, x=x)
        setting = f"N = 40, x = {x} (our choice), n from 10³ to 10⁴"
        yield reached(claim(f"growth exponent {predicted}, frozen", predicted, found, setting, "growth"))
    setting = "N = 40, x = 0.125, n from 10² to 10⁵"
    yield along("growth exponent 0.537 at x_c", trends.critical_growth(study), setting)
    found, critical = (
        study.exponent("head", HEAD_WINDOW, N=10**9, x=freezing_x),
        theory.scaling_constants().beta_c,
    )
    setting = "N = 10⁹, x = 0.125, from 10² to 10³ uses of a head"
    yield claim("growth exponent 0.537 at x_c, large N", critical, found, setting, "large-n")
    setting = "exponent of n from 10³ to 10⁵; N = 40, x = 0.25"
    yield along("p ∝ √G log G above x_c", trends.warm_growth(study), setting)


def _entropy(study: Study) -> Iterator[Claim]:
    setting = "slope against log x from 0.001 to 0.06; N = 40"
    yield along("H_d ~ ¼ log x", trends.entropy_against_x(study), setting)
    for suffix, sweep, N, size, figure in (
        ("", "growth", 40, "40", "thermodynamics"),
        (", large N", "rows", 10**9, "10⁹", "large-n"),
    ):
        found, setting = study.mean(sweep, "hidden_entropy", N=N, x=0.25), f"N = {size}, x = 0.25"
        forms = theory.transition_regime(N=N, x=0.25, n=PAPER_BRANCHINGS)
        yield claim(f"H_d = (1 − 1/8x) log N + ½{suffix}", forms.printed_entropy, found, setting, figure)
        yield claim(f"ours: without the ½{suffix}", forms.hidden_entropy, found, setting, figure)


def _energy(study: Study) -> Iterator[Claim]:
    for text, sweep, N, x, size, figure in (
        ("energy, frozen", "growth", 40, 0.01, "40", "thermodynamics"),
        ("energy at x_c", "growth", 40, freezing_x, "40", "thermodynamics"),
        ("energy above x_c", "growth", 40, 0.5, "40", "thermodynamics"),
        ("energy at x_c, large N", "rows", 10**9, freezing_x, "10⁹", "large-n"),
    ):
        yield claim(
            text, *trends.reduced_energy(study, sweep, N, x), f"2 − E_d/log N; N = {size}, x = {x}", figure
        )


def _spectrum(study: Study) -> Iterator[Claim]:
    for name, x in (("frozen", 0.01), ("above x_c", 0.25)):
        once = pick(study.mean_curve("trees", "rule_spectrum", trees="fixed", x=x), at=1).iloc[0]
        predicted = theory.spectrum(N=40, x=x, n=TREE_BRANCHINGS, printed=True).counts[0]
        setting = f"p₁ by Eq 22; N = 40, x = {x}, n = {TREE_BRANCHINGS}"
        found = Estimate(once["value"], once["value_error"])
        yield claim(f"spectrum of one tree, {name}", predicted, found, setting, "spectra")
    for name, x in (("frozen", 0.01), ("babbling", 1)):
        printed, ours = (theory.spectrum(N=40, x=x, n=PAPER_BRANCHINGS, printed=one) for one in (True, False))
        found = study.mean("short", "distinct_rules", N=40, x=x)
        setting = f"p by Eq 22 (as we amend it, {ours.distinct:.0f}); N = 40, x = {x}, n = {PAPER_BRANCHINGS}"
        yield claim(f"spectrum of a corpus, {name}", printed.distinct, found, setting, "size")


def _heaps(study: Study) -> Iterator[Claim]:
    (rules,) = study.curve_values("words", "word_rule_growth", [10_000], y=freezing_y)
    words = pick(study.mean_curve("words", "heaps", y=freezing_y), at=10_000).iloc[0]
    predicted, found = (
        theory.heaps_words(rules, T=10_000).mean(),
        Estimate(words["value"], words["value_error"]),
    )
    setting = "N = 40, x = 0.125, T = 10⁴, y = 0.25, "
    yield claim("Heaps' law, given q (Eq 29)", predicted, found, setting + "10⁴ words", "heaps")
    yield along("Heaps' exponent ½ at y = ¼", trends.heaps_growth(study), setting + "10² to 10⁵ words")
