"""Past the papers: simulations to N = 10⁹, and exact averages to N = 10¹⁰⁰."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from .. import theory
from ..plots.labels import setting_label
from ..trees import Balanced
from .estimates import growth_exponent
from .sheet import Exhibit, Panel, Series, new_sheet, series_of
from .study import EXACT_N, HEAD_WINDOW, LARGE_N, LARGE_X, Study, pick

_FINE = np.unique(
    np.r_[np.geomspace(0.009, 0.09, 14), np.arange(0.095, 0.21, 0.005), np.geomspace(0.215, 1.1, 18)].round(6)
)
_SIMULATED = series_of("N", LARGE_N)
_EXACT = [
    Series(N, setting_label("N", N), colour, 0) for N, colour in zip(EXACT_N, ("0.6", "black"), strict=True)
]
_AVERAGE = "exact average"
_MOST_BINDER_ERROR = 0.5
_TICKS = {0.01: "0.01", 0.03: "0.03", 0.125: "1/8", 0.5: "1/2", 1: "1"}


@cache
def _averages(N: float) -> pd.DataFrame:
    return pd.DataFrame([theory.row_average(N=N, x=x).as_dict() | {"x": x} for x in _FINE])


def _head_exponent(N: float, x: float) -> float:
    distinct = theory.quenched_growth(HEAD_WINDOW, N=N, x=x, trees=Balanced(1)).distinct
    return float(np.polyfit(np.log(HEAD_WINDOW), np.log(distinct), 1)[0])


def _exponents(study: Study, panel: Panel, name: str, series: Series, uses: int, **style: object) -> None:
    window = [uses * n for n in HEAD_WINDOW]
    found = [growth_exponent(study, name, window, N=series.value, x=x) for x in LARGE_X]
    panel.points(series, LARGE_X, [one.value for one in found], [one.error for one in found], name, **style)


def _legend(panel: Panel) -> None:
    """Above all the panels."""
    keys = [Line2D([], [], color=one.colour, linewidth=1) for one in _EXACT]
    keys = [panel.keys[one.label] for one in _SIMULATED] + keys
    labels = [one.label for one in _SIMULATED + _EXACT]
    panel.axes.figure.legend(keys, labels, loc="outside upper center", ncols=7, fontsize=9, handletextpad=0.4)


def large_n(study: Study) -> Exhibit:
    with new_sheet(2, 2, height=3.1) as sheet:
        entropy, energy, participation, exponent = sheet.panels
        entropy.frame("x", r"entropy $H_d\,/\,\log N$", "x")
        energy.frame("x", r"energy $2\tilde\epsilon_d\,(\log N^2 - E_d)$", "x")
        participation.frame("x", "participation", "x")
        exponent.frame("x", "rule_growth_slope", "x")
        for one in _SIMULATED + _EXACT:
            exact, log_N = _averages(one.value), np.log(float(one.value))
            entropy.line(one, _AVERAGE, _FINE, exact["hidden_entropy"] / log_N)
            energy.line(one, _AVERAGE, _FINE, exact["mean_log_weight"] * 2 * _FINE / log_N)
            participation.line(one, _AVERAGE, _FINE, exact["participation"])
            exponent.line(one, _AVERAGE, _FINE, [_head_exponent(one.value, x) for x in _FINE])
        for one in _SIMULATED:
            table = pick(study.means["rows"], N=one.value)
            entropy.means(one, table, "x", "hidden_entropy", np.log(one.value))
            energy.means(one, table, "x", "mean_log_weight", 1 / (2 * table["eps_d"]))
            participation.means(one, table, "x", "participation")
            _exponents(study, exponent, "head", one, 1)
            if one.value in set(study.means["corpus"]["N"]):
                _exponents(
                    study, exponent, "corpus", one, one.value, markerfacecolor=one.colour, markersize=2
                )
        for panel in sheet.panels:
            panel.axes.set_xticks(list(_TICKS), list(_TICKS.values()))
        _legend(entropy)
    caption = (
        "Points are simulations with a uniform root, and lines are exact averages over the ensemble, with "
        "no fitted parameter. A grammar with N = 10⁹ has 10²⁷ rules; each point there is a mean over "
        f"{study.grammars('rows')} of them. As N grows, (a) H_d/log N tends to 0 below x = 1/8 and to 1 − "
        "1/8x above; (b) the scaled energy tends to the lesser of √(8x) and 1; and (c) the chance that two "
        "uses of a symbol take the same rule tends to 1 − √(8x) below and to 0 above. (d) The growth "
        "exponent of the rules of one head, between 10² and 10³ uses (open), and of a whole corpus over "
        "the same range of n/N, where it is affordable (filled). At x = 1/8 it is "
        f"{_head_exponent(1e9, 0.125):.2f} for N = 10⁹ and {_head_exponent(1e100, 0.125):.2f} for N = "
        "10¹⁰⁰, on its way to 1. For N = 10 it falls again when hot, as the 100 rules of a head run out. "
        "The lines of (d) let the number of uses be Poisson."
    )
    return sheet.exhibit("large-n", "From ten symbols to a billion", caption)


def sharpening(study: Study) -> Exhibit:
    with new_sheet(3, height=3.5) as sheet:
        cross, rise, window = sheet.panels
        cross.frame("x", r"$H_d\,/\,\sqrt{\log N}$", xlim=(0.055, 0.205), ylim=(0, 2))
        rise.frame("x", r"$(dH_d/d\log x)\,/\,\log N$", "x", xlim=(0.02, 1))
        window.frame(r"$(x - 1/8)\,\sqrt{\log N}$", r"$Y_2\,\sqrt{\log N}$", xlim=(-0.3, 0.4), ylim=(0, 1.6))
        for one in _SIMULATED + _EXACT:
            exact, root = _averages(one.value), np.sqrt(np.log(float(one.value)))
            cross.line(one, _AVERAGE, _FINE, exact["hidden_entropy"] / root)
            rise.line(one, _AVERAGE, _FINE, np.gradient(exact["hidden_entropy"], np.log(_FINE)) / root**2)
            window.line(one, _AVERAGE, (_FINE - 1 / 8) * root, exact["participation"] * root)
            if one in _SIMULATED:
                table = pick(study.means["rows"], N=one.value)
                cross.means(one, table, "x", "hidden_entropy", root)
                window.means(one, table, (table["x"] - 1 / 8) * root, "participation", 1 / root)
        cross.axes.set_xticks([0.06, 0.09, 0.125, 0.16, 0.2], ["0.06", "0.09", "1/8", "0.16", "0.2"])
        rise.axes.set_xticks(list(_TICKS)[1:], list(_TICKS.values())[1:])
        warm = np.geomspace(1 / 8, 1, 40)
        rise.line(None, r"$N\to\infty$", [0.02, 1 / 8, *warm], [0, 0, *(1 / (8 * warm))], ":")
        rise.legend("upper right", [r"$N\to\infty$"])
        _legend(cross)
    caption = (
        "(a) H_d is of order 1 below the transition and of order log N above it, so curves of H_d/√log N "
        "for different N cross there; the first two claims read x_c from this crossing. (b) The slope of "
        "the entropy, which plays the part of a specific heat, builds up a jump at x = 1/8. (c) Near the "
        "transition the participation nearly collapses on one curve of (x − 1/8)√log N. The rounding "
        "therefore shrinks only as 1/√log N: it takes N = 10⁹ to make the transition three times as sharp "
        "as at N = 10."
    )
    return sheet.exhibit("sharpening", "The transition sharpens at x = 1/8", caption)


def binder(study: Study) -> Exhibit:
    means = study.means["binder"]
    known = means["binder_error"] <= _MOST_BINDER_ERROR * np.maximum(1, means["binder"].abs())
    sizes = [one for one in _SIMULATED if one.value in set(means["N"])]
    with new_sheet(3) as sheet:
        parameter, close, spread = sheet.panels
        parameter.frame("x", "binder", "x")
        close.frame("x", "binder", "x")
        spread.frame("x", r"$N^2\langle D^2\rangle$", "xy")
        joined: Any = {"linestyle": "-", "linewidth": 0.6}
        for one in sizes:
            table = pick(means[known], N=one.value)
            parameter.means(one, table, "x", "binder", **joined)
            spread.means(one, table, "x", "symbol_moment_2", float(one.value) ** -2, **joined)
            if one.value > 10:
                close.means(one, table[table["x"] <= 0.2], "x", "binder", **joined)
        parameter.axes.axhline(0, color="0.8", linewidth=0.7, zorder=0)
        spread.series_legend("lower left", sizes)
    trend = (
        "The quick report has too few grammars to tell them apart."
        if study.quick
        else "Their curves cross close to the transition, and above it U falls as N grows."
    )
    caption = (
        "(a) U = 1 − ⟨D⁴⟩/3⟨D²⟩², where D is the frequency of a hidden symbol less 1/N; it is 0 for "
        "Gaussian fluctuations. At N = 10 much of ⟨D⁴⟩ comes from the few grammars in which one symbol "
        f"takes over. (b) The larger sizes. {trend} (c) The variance of the frequencies stays finite when "
        "frozen, and falls with N above. Frequencies are exact up to N = 100 and sampled beyond. Points "
        f"whose error exceeds half of the greater of 1 and |U| are left out ({(~known).sum()} of "
        f"{len(known)}). The estimate needs several uses of every symbol, which rules out N = 10⁹, and we "
        "know no exact average for it."
    )
    return sheet.exhibit("binder", "The Binder parameter", caption)
