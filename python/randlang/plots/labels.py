"""Axis labels, ticks and colours for figures of many points."""

import math
import re
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, NullFormatter

from .style import COLOURS, literal

MARKERS = "osD^v<>ph"
LINES: dict[str, dict[str, Any]] = {
    "quenched": {"label": "quenched theory", "linestyle": "-"},
    "paper": {"label": "paper, closed form", "linestyle": "--"},
    "semi_annealed": {"label": "paper, Eq 22 solved", "linestyle": ":"},
}
# The words and the symbol for a parameter, a measurement, or the values of a curve.
NAMES = {
    "N": ("hidden symbols", "N"),
    "x": ("temperature", "x"),
    "eps_d": ("temperature", r"\tilde\epsilon_d"),
    "T": ("words", "T"),
    "y": ("surface temperature", "y"),
    "eps_s": ("surface temperature", r"\tilde\epsilon_s"),
    "mean_length": ("mean sentence length", r"\langle\ell\rangle"),
    "tokens": ("corpus length", r"\ell"),
    "sentences": ("sentences", "m"),
    "branchings": ("branchings", "n"),
    "Na": ("scale", "Na"),
    "uses": ("uses", "k"),
    "rank": ("rank", "r"),
    "block": ("block length", "k"),
    "distance": ("distance", "d"),
    "hidden_entropy": ("hidden entropy", "H_d"),
    "surface_entropy": ("surface entropy", "H_{s|d}"),
    "energy": ("energy", "E_d"),
    "surface_energy": ("surface energy", "E_s"),
    "mean_log_weight": ("mean log weight", r"\langle X\rangle"),
    "participation": ("participation", "Y_2"),
    "distinct_rules": ("distinct rules", "p"),
    "distinct_word_rules": ("distinct word rules", "q"),
    "distinct_words": ("distinct words", "n_*"),
    "rule_growth_slope": ("growth exponent", r"d\log p\,/\,d\log n"),
    "heaps_slope": ("Heaps exponent", "b"),
    "Q2": ("overlap", "Q_2"),
    "binder": ("Binder parameter", "U"),
    "rule_growth": ("distinct rules", "p"),
    "word_rule_growth": ("distinct word rules", "q"),
    "heaps": ("distinct words", "n_*"),
    "rule_spectrum": ("rules", "p_k"),
    "word_rule_spectrum": ("word rules", "q_k"),
    "word_spectrum": ("words", "n_k"),
    "zipf": ("uses of the word", "f"),
    "hidden_block_entropy": ("block entropy", "H_d(k)"),
    "word_block_entropy": ("block entropy", "H_s(k)"),
    "word_information": ("mutual information", "I(d)"),
}


def symbol(name: str) -> str:
    """Mathematics, without its dollar signs."""
    return NAMES[name][1] if name in NAMES else r"\mathrm{" + re.sub(r"[\W_]+", r"\\ ", name) + "}"


def axis_label(name: str) -> str:
    return "{} ${}$".format(*NAMES[name]) if name in NAMES else literal(name.replace("_", " "))


def number(value: float) -> str:
    """Mathematics for a parameter's value: 40, 0.003, 10^{6}, and 1/8 for the transition."""
    if value == 0.125:
        return "1/8"
    if 1e-3 <= abs(value) < 1e4 or value == 0 or not math.isfinite(value):
        return f"{value:.4g}"
    digits, power = f"{value:.3e}".split("e")
    return (f"{float(digits):g}" + rf"\times 10^{{{int(power)}}}").removeprefix(r"1\times ")


def setting_label(name: str, value: Any) -> str:
    if isinstance(value, str):
        return literal(
            f"root {value}" if name == "root" else f"{value} {name}".replace("bernoulli", "Bernoulli")
        )
    if name in ("tokens", "sentences", "branchings") and value == value:
        return f"${number(value)}$ {name}"
    return f"no ${symbol(name)}$" if value != value else f"${symbol(name)} = {number(value)}$"


def shades(count: int) -> list[Any]:
    """Distinct colours for a few series, and a gradient for many."""
    return list(COLOURS[:count] if count <= 6 else colormaps["viridis"](np.linspace(0, 0.9, count)))


def tidy_log_axis(axis: Axis) -> None:
    """Plain numbers where they are short, and 1, 2, 5 where there are few decades. Call it after drawing."""
    if axis.get_scale() != "log" or isinstance(axis.get_major_locator(), FixedLocator):
        return
    low, high = sorted(axis.get_view_interval())
    if high / low < 40:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low > 4 else range(1, 10)))
    if low > 1e-4 and high < 1e4:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    elif high / low < 40:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"${number(value)}$"))
    axis.set_minor_formatter(NullFormatter())


def mark_transition(axes: Axes, at: float = 0.125) -> Any:
    return axes.axvline(at, color="0.75", linewidth=0.6, zorder=0)


def draw_points(axes: Axes, points: Any, colour: Any, index: int = 0, **style: Any) -> Any:
    """Series number `index`, as open markers. `points` holds x, y and the errors, if any."""
    look: Any = {
        "linestyle": "none",
        "markerfacecolor": "white",
        "markeredgewidth": 0.9,
        "elinewidth": 0.8,
    } | style
    return axes.errorbar(*points, color=colour, marker=MARKERS[index % len(MARKERS)], zorder=3, **look)
