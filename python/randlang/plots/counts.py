"""Panels for counted curves. Each takes axes and a curve of `randlang.measure`, with the rows x and y."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import NDArray

from ..measure import log_binned
from .style import COLOURS

Curve = NDArray[np.float64]
Predictions = Mapping[str, Curve] | None

METHODS: dict[str, dict[str, Any]] = {
    "quenched": {"label": "quenched theory", "color": COLOURS[1]},
    "semi_annealed": {"label": "paper: semi-annealed", "color": COLOURS[2], "linestyle": "--"},
    "semi_annealed_crowded": {
        "label": "semi-annealed, beyond its range",
        "color": COLOURS[2],
        "linestyle": "--",
        "alpha": 0.4,
    },
    "paper": {"label": "paper: closed form", "color": COLOURS[3], "linestyle": ":", "linewidth": 1.8},
}
POINTS: dict[str, Any] = {
    "fmt": "o",
    "label": "measured",
    "elinewidth": 0.8,
    "markerfacecolor": "none",
    "markeredgewidth": 0.9,
    "markersize": 4,
    "zorder": 3,
}


def plot_rule_growth(axes: Axes, curve: Curve, predictions: Predictions = None, **style: Any) -> None:
    """p against n. `predictions` maps methods to curves, and `style` is for errorbar."""
    _draw(axes, curve, predictions, style)
    axes.set(title="Rule growth", xlabel="branchings $n$", ylabel="distinct rules $p$")


def plot_spectrum(axes: Axes, curve: Curve, predictions: Predictions = None, **style: Any) -> None:
    """The measured spectrum is binned; predictions are drawn as they are."""
    _draw(axes, log_binned(curve), predictions, style)
    axes.set(title="Rule spectrum", xlabel="uses $k$", ylabel="rules used $k$ times, $p_k$")


def plot_heaps(axes: Axes, curve: Curve, predictions: Predictions = None, **style: Any) -> None:
    """Distinct words against the length of the corpus."""
    _draw(axes, curve, predictions, style)
    axes.set(title="Heaps' law", xlabel="words", ylabel="distinct words")


def plot_zipf(axes: Axes, curve: Curve, predictions: Predictions = None, **style: Any) -> None:
    """A word's count against its rank."""
    _draw(axes, curve, predictions, style)
    axes.set(title="Zipf's law", xlabel="rank", ylabel="uses of the word")


def _draw(axes: Axes, curve: Curve, predictions: Predictions, style: dict[str, Any]) -> None:
    """Points on logarithmic axes, and a line for each prediction. The points set the lower limit."""
    if not np.any(curve[1] > 0):
        axes.text(0.5, 0.5, "nothing to count", ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return
    # A bar that reached zero would stretch the axis without end.
    errors = [np.minimum(curve[2], 0.9 * curve[1]), curve[2]] if len(curve) > 2 else None
    axes.errorbar(curve[0], curve[1], errors, **(POINTS | style))
    axes.set(xscale="log", yscale="log")
    for method, line in (predictions or {}).items():
        shown = line[1] >= np.min(curve[1], initial=np.inf) / 2
        if shown.any():
            axes.plot(line[0], np.where(shown, line[1], np.nan), **METHODS.get(method, {"label": method}))
    if predictions:
        axes.legend()
    for axis, set_limits in (axes.xaxis, axes.set_xlim), (axes.yaxis, axes.set_ylim):
        low, high = axis.get_view_interval()
        if high < 3 * low:
            low, high = set_limits(low / 2, high * 2)
        if high < 200 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
