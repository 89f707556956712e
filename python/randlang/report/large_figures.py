"""Past the papers: simulations to N = 10⁹, and exact averages to N = 10¹⁰⁰."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from .. import theory
from .._core import freezing_x
from ..plots.labels import setting_label
from ..plots.panel import ALL, QUARTILES, Panel, Series, series_of
from ..trees import Balanced
from .sheet import Exhibit, curve_of, exact_slope, exhibit, lettered
from .study import EXACT_N, HEAD_WINDOW, LARGE_N, LARGE_X, Study, pick

_FINE = np.unique(
    np.r_[np.geomspace(0.009, 0.09, 14), np.arange(0.095, 0.21, 0.005), np.geomspace(0.215, 1.1, 18)].round(6)
)
_SIMULATED = series_of("N", LARGE_N)
_EXACT = [
    Series(setting_label("N", N), colour, 0, N) for N, colour in zip(EXACT_N, ("0.6", "k"), strict=True)
]
_TICKS = {0.01: "0.01", 0.03: "0.03", freezing_x: "1/8", 0.5: "1/2", 1: "1"}


@cache
def _averages(N: float) -> pd.DataFrame:
    return pd.DataFrame([theory.row_average(N=N, x=x).as_dict() | {"x": x} for x in _FINE])


@cache
def _head_exponent(N: float, x: float) -> float:
    distinct = theory.quenched_growth(HEAD_WINDOW, N=N, x=x, trees=Balanced(1)).distinct
    return exact_slope(HEAD_WINDOW, distinct)


def _local_slopes(x: Any, y: Any) -> tuple[Any, list[float]]:
    """Against log x, half way between neighbouring points."""
    slopes = [exact_slope(x[i : i + 2], y[i : i + 2], False) for i in range(len(x) - 1)]
    return np.sqrt(x[1:] * x[:-1]), slopes


def _exponents(study: Study, panel: Panel, name: str, series: Series, uses: int, **style: Any) -> None:
    window = [uses * n for n in HEAD_WINDOW]
    found = [study.exponent(name, window, N=series.value, x=x) for x in LARGE_X]
    panel.points(
        series, LARGE_X, [one.value for one in found], [one.error for one in found], kind=name, **style
    )


def large_n(study: Study) -> Exhibit:
    with lettered(2, 2, height=3.1) as sheet:
        entropy, energy, participation, exponent = sheet.panels
        entropy.frame("x", r"entropy $H_d\,/\,\log N$", "x")
        energy.frame("x", r"energy $2\tilde\epsilon_d\,(\log N^2 - E_d)$", "x")
        participation.frame("x", "participation", "x")
        exponent.frame("x", "rule_growth_slope", "x")
        for one in _SIMULATED + _EXACT:
            exact, log_N = _averages(one.value), np.log(float(one.value))
            entropy.theory("quenched", _FINE, exact["hidden_entropy"] / log_N, one)
            energy.theory("quenched", _FINE, exact["mean_log_weight"] * 2 * _FINE / log_N, one)
            participation.theory("quenched", _FINE, exact["participation"], one)
            exponent.theory("quenched", LARGE_X, [_head_exponent(one.value, x) for x in LARGE_X], one)
        for one in _SIMULATED:
            table = pick(study.means["rows"], N=one.value)
            entropy.means(one, table, "x", "hidden_entropy", np.log(one.value))
            energy.means(one, table, "x", "mean_log_weight", 1 / (2 * table["eps_d"]))
            participation.means(one, table, "x", "participation")
            _exponents(study, exponent, "head", one, 1)
            if one.value in set(study.means["corpus"]["N"]):
                _exponents(study, exponent, "corpus", one, one.value, filled=True, markersize=2)
        for panel in sheet.panels:
            panel.axes.set_xticks(list(_TICKS), list(_TICKS.values()))
        sheet.legend("outside upper center", *_SIMULATED, *_EXACT, ncols=7, fontsize=9)
    caption = (
        "Points are simulations with a uniform root, and lines are exact averages over the ensemble, with "
        "no fitted parameter. A grammar with N = 10⁹ has 10²⁷ rules; each point there is a mean over "
        f"{study.grammars('rows', N=1e9)} of them. From N = 1000 up, (a) to (c) use balanced trees. "
        "As N grows, (a) H_d/log N tends to 0 below x = 1/8 and to 1 − "
        "1/8x above; (b) the scaled energy tends to the lesser of √(8x) and 1; and (c) the chance that two "
        "uses of a symbol take the same rule tends to 1 − √(8x) below and to 0 above. (d) The growth "
        "exponent of the rules of one head, between 10² and 10³ uses (open), and of a whole corpus over "
        "the same range of n/N, where it is affordable (filled). At x = 1/8 it is "
        f"{_head_exponent(1e9, freezing_x):.2f} for N = 10⁹ and {_head_exponent(1e100, freezing_x):.2f} for "
        "N = 10¹⁰⁰, on its way to 1. For N = 10 it falls again when hot, as the 100 rules of a head run "
        "out. The lines of (d) let the number of uses be Poisson."
    )
    return exhibit(sheet, "From ten symbols to a billion", caption)


def sharpening(study: Study) -> Exhibit:
    with lettered(3, height=3.5) as sheet:
        cross, rise, window = sheet.panels
        cross.frame("x", r"$H_d\,/\,\sqrt{\log N}$", xlim=(0.055, 0.205), ylim=(0, 2))
        rise.frame("x", r"$(dH_d/d\log x)\,/\,\log N$", "x", xlim=(0.02, 1))
        window.frame(r"$(x - 1/8)\,\sqrt{\log N}$", r"$Y_2\,\sqrt{\log N}$", xlim=(-0.3, 0.4), ylim=(0, 1.6))
        for one in _SIMULATED + _EXACT:
            exact, root = _averages(one.value), np.sqrt(np.log(float(one.value)))
            cross.theory("quenched", _FINE, exact["hidden_entropy"] / root, one)
            rise.theory("quenched", *_local_slopes(_FINE, exact["hidden_entropy"] / root**2), one)
            window.theory("quenched", (_FINE - freezing_x) * root, exact["participation"] * root, one)
            if one in _SIMULATED:
                table = pick(study.means["rows"], N=one.value)
                cross.means(one, table, "x", "hidden_entropy", root)
                rise.means(one, table, "x", "specific_heat", 4 * root**2)
                window.means(one, table, (table["x"] - freezing_x) * root, "participation", 1 / root)
        cross.axes.set_xticks([0.06, 0.09, freezing_x, 0.16, 0.2], ["0.06", "0.09", "1/8", "0.16", "0.2"])
        rise.axes.set_xticks(list(_TICKS)[1:], list(_TICKS.values())[1:])
        warm = np.geomspace(1.0001 * freezing_x, 1, 200)
        at, limit = _local_slopes(warm, curve_of(theory.paper_entropy, warm, "x", N=1e100) / np.log(1e100))
        rise.theory("paper", [0.02, freezing_x, *at], [0, 0, *limit], ALL, r"$N\to\infty$")
        rise.legend("upper right", r"$N\to\infty$")
        sheet.legend("outside upper center", *_SIMULATED, *_EXACT, ncols=7, fontsize=9)
    caption = (
        "(a) H_d is of order 1 below the transition and of order log N above it, so curves of H_d/√log N "
        "for different N cross near it. So would those of any other power of log N between 0 and 1, and the "
        "claims show how far the crossing moves with that choice. (b) The slope of the entropy builds up a "
        "jump at x = 1/8. It is a quarter of the specific heat, from which the points are measured. (c) "
        "Close to the transition the participation nearly collapses on one curve of (x − 1/8)√log N; "
        "farther out the sizes part. The rounding therefore shrinks only as 1/√log N: it takes N = 10⁹ to "
        "make the transition three times as sharp as at N = 10."
    )
    return exhibit(sheet, "The transition sharpens at x = 1/8", caption)


def binder(study: Study) -> Exhibit:
    means = study.means["symbols"].query("x <= 1")
    sizes = series_of("N", sorted(set(means["N"])))
    with lettered(2) as sheet:
        parameter, spread = sheet.panels
        parameter.frame("x", "binder", "x")
        spread.frame("x", r"$N^2\langle D^2\rangle$", "xy")
        for one in sizes:
            table = pick(means, N=one.value)
            parameter.means(one, table, "x", "binder", joined=True)
            spread.means(one, table, "x", "symbol_moment_2", float(one.value) ** -2, joined=True)
        spread.trim()
        parameter.legend("best", QUARTILES)
        spread.legend("lower left", *sizes)
    caption = (
        "(a) U = 1 − ⟨D⁴⟩/3⟨D²⟩², where D is the frequency of a hidden symbol less 1/N; it is 0 for "
        "Gaussian fluctuations. Over the ensemble (open), ⟨D⁴⟩ can be estimated only when hot. Colder, it "
        "rests on rare grammars in which one symbol takes over, so we show the U that each grammar has over "
        "its own symbols (filled). That is another quantity, and we read no x_c from it. (b) The variance "
        "of the frequencies is of order 1/N² when frozen, and falls faster with N above. Frequencies are "
        "sampled at N = 1000, and exact below. The estimate needs several uses of every symbol, "
        "which rules out the largest sizes."
    )
    return exhibit(sheet, "The Binder parameter", caption)
