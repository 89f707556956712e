"""The freezing of the words at y = 1/4, and Zipf's law."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from .. import theory
from .._core import freezing_y, slope
from ..grammar import Grammar
from ..measure import replica_seed
from ..plots.panel import ALL, Series, series_of
from .sheet import Exhibit, exact_slope, exhibit, lettered, mean_of, means_and_errors
from .study import ZIPF_Y, Study
from .trends import Trend, along, half_decades
from .verdicts import Claim, claim, verdict

_VOCABULARIES = [100, 10**6, 10**9]
_Y = [0.03, 0.06, 0.12, 0.18, freezing_y, 0.35, 0.5, 1, 2]
# Ranks well below and well above N = 40, the number of rows that have a heaviest word.
_FREQUENT, _RARE = (1, 10), (100, 1000)
_OURS = "ours: $1/a$′"  # A typeset prime comes from a font that fontTools warns about in a PDF.


@cache
def _entropies(T: int, y: float, seed: int, quick: bool) -> Any:
    """For each grammar, the mean entropy of a word given one of its 40 symbols."""
    seeds = [replica_seed(seed, i) for i in range(10 if quick else 100)]
    grammars = [Grammar.random(40, x=1, T=T, y=y, seed=own) for own in seeds]
    return np.array(
        [np.mean([one.row_summary(a, words=True).entropy for a in range(40)]) for one in grammars]
    )


def _zipf(study: Study, sweep: str, y: float, ranks: Any, exponent: float) -> Trend:
    """In reciprocal counts, whose slope is ζ itself."""
    counts = study.curve_values(sweep, "zipf", ranks, y=y)
    return Trend("rank", ranks, [-np.log(one) for one in counts], exponent * np.log(ranks), of_logs=False)


def _natural_zipf(study: Study) -> Trend:
    return _zipf(study, "words", freezing_y, half_decades(0, 3), 1)


def _our_zipf(study: Study, y: float) -> Trend:
    return _zipf(study, "zipf", y, half_decades(2, 3), 1 / theory.cutoff(T=1e9, y=y).a)


def surface_claims(study: Study) -> Iterator[Claim]:
    sizes, y = _VOCABULARIES[1:], 0.5
    gaps = [y * (np.log(T) - _entropies(T, y, study.seed, study.quick)) for T in sizes]
    setting = f"from H_s = (1 − y_c/y) log T + const, given the symbol, between T = 10⁶ and 10⁹; y = {y}"
    yield claim("y_c = ¼", freezing_y, slope(sizes, gaps, of_logs=False), setting, "surface")

    setting = "N = 40, x = 0.125, T = 10⁴, y = 0.25"
    frequent, rare = (
        np.array([exact_slope(ranks, own) for own in np.transpose(counts)])
        for ranks in (_FREQUENT, _RARE)
        for counts in [study.curve_values("words", "zipf", ranks, y=freezing_y)]
    )
    ratio = mean_of(frequent / rare)
    said = {"differs": "holds", "holds": "differs"}.get(verdict(1, ratio.value, ratio.error), "undecided")
    ratio_of = f"ζ at ranks 1 to 10 over ζ at ranks 10² to 10³; {setting}"
    yield claim("Zipf's law has two regimes", math.nan, ratio, ratio_of, "surface") | {"verdict": said}
    setting = f"the paper predicts no exponent; ranks 1 to 10³; {setting}"
    yield along("ours: ζ ≈ 1, as in natural language", _natural_zipf(study), setting, "surface")
    setting = "ranks 10² to 10³; N = 40, x = 0.125, T = 10⁹, y = 0.25"
    yield along("ours: ζ = 1/a′ for rare words", _our_zipf(study, freezing_y), setting, "surface")


def surface(study: Study) -> Exhibit:
    sizes, temperatures = series_of("T", _VOCABULARIES), series_of("y", ZIPF_Y)
    fine = np.geomspace(_Y[0], _Y[-1], 40)
    with lettered(3, height=3.5) as sheet:
        entropy, counts, exponent = sheet.panels
        entropy.frame("y", r"$H_{s|d}\,/\,\log T$", "x")
        for one in sizes:
            T = one.value
            sampled = [_entropies(T, y, study.seed, study.quick) / np.log(T) for y in _Y]
            entropy.points(one, _Y, *means_and_errors(sampled))
            entropy.theory(
                "quenched", fine, [theory.row_average(T=T, y=y).entropy / np.log(T) for y in fine], one
            )
        ys = np.r_[_Y[0], np.geomspace(freezing_y, _Y[-1], 20)]
        entropy.theory("paper", ys, np.maximum(0, 1 - freezing_y / ys), ALL, r"paper, $T\to\infty$")
        entropy.legend("upper left", *sizes, r"paper, $T\to\infty$")

        counts.frame("rank", "zipf", "xy")
        for one in temperatures:
            curve = study.mean_curve("zipf", "zipf", y=one.value).query("value >= 3")
            counts.means(one, curve[::2], "at", "value")
            at, value = curve.query("at >= 100").iloc[0][["at", "value"]]
            ends = np.array([at, curve["at"].max()])
            counts.line(one, _OURS, ends, value * (ends / at) ** (-1 / theory.cutoff(T=1e9, y=one.value).a))
        counts.legend("lower left", *temperatures, _OURS)

        exponent.frame("rank", r"Zipf's exponent $\zeta$", "x")
        small = Series("$T$ = 10⁴")
        _natural_zipf(study).draw(exponent, small, "natural language")
        wide = Series("$T$ = 10⁹", temperatures[-1].colour, temperatures[-1].index)
        _our_zipf(study, freezing_y).draw(exponent, wide, _OURS)
        exponent.legend("lower right", small, wide)
        for panel in (counts, exponent):
            panel.axes.axvline(40, color="0.75", linewidth=0.6, zorder=0)
    caption = (
        "(a) The entropy of a word given its symbol, sampled and exact. As T grows it tends to 0 below "
        "y = 1/4 and to (1 − 1/4y) log T above, which is the hidden layer's law under the mapping of §6. "
        "(b) A word's count against its rank, at N = 40, x = 1/8 and T = 10⁹. There are two regimes, which "
        "meet near rank N (the vertical line): the heaviest word of each symbol makes a shallow head, and "
        "the others a steep tail. The lines are ours: a frozen row has ζ = 1/a′, and they start from the "
        "count at rank 100. (c) The exponent between neighbouring ranks, at y = 1/4. The grey band is the "
        "ζ ≈ 1 of natural language, and the green one is ours; the paper predicts no exponent. The "
        "head is curved, and no power law; at T = 10⁴ the tail bends too, as the words run out."
    )
    return exhibit(sheet, "The surface freezes at y = 1/4, and Zipf's law (§6, §8)", caption)
