"""Panels for counted curves. Each takes axes and a curve of `randlang.measure`, with the rows x and y."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ..measure import log_binned
from .panel import Panel, Series

Curve = NDArray[np.float64]
Predictions = Mapping[str, Curve] | None

MEASURED = Series("measured", None)
FRAMES = {
    "rule_growth": ("Rule growth", "branchings"),
    "rule_spectrum": ("Rule spectrum", "uses"),
    "heaps": ("Heaps' law", "tokens"),
    "zipf": ("Zipf's law", "rank"),
}


def plot_rule_growth(axes: Axes, curve: Curve, predictions: Predictions = None, **style: Any) -> None:
    """p against n. `predictions` maps methods to curves, and `style` is for errorbar."""
    _plot(axes, "rule_growth", curve, predictions, style)


def plot_spectrum(axes: Axes, curve: Curve, predictions: Predictions = None, **style: Any) -> None:
    """The measured spectrum is binned; predictions are drawn as they are."""
    _plot(axes, "rule_spectrum", curve, predictions, style)


def plot_heaps(axes: Axes, curve: Curve, predictions: Predictions = None, **style: Any) -> None:
    """Distinct words against the length of the corpus."""
    _plot(axes, "heaps", curve, predictions, style)


def plot_zipf(axes: Axes, curve: Curve, predictions: Predictions = None, **style: Any) -> None:
    """A word's count against its rank."""
    _plot(axes, "zipf", curve, predictions, style)


def _plot(axes: Axes, name: str, curve: Curve, predictions: Predictions, style: dict[str, Any]) -> None:
    draw_counts(Panel(axes), name, curve, predictions, **style)
    if predictions:
        axes.legend()


def draw_counts(panel: Panel, name: str, curve: Curve, predictions: Predictions, **style: Any) -> None:
    """Points on logarithmic axes, and a line for each prediction. The points set the lower limit."""
    title, along = FRAMES[name]
    if not np.any(curve[1] > 0):
        panel.frame(along, name, title=title, xticks=[], yticks=[])
        panel.axes.text(0.5, 0.5, "nothing to count", ha="center", transform=panel.axes.transAxes)
        return
    curve = log_binned(curve) if along == "uses" else curve
    panel.frame(along, name, "xy", title=title).points(MEASURED, *curve, **style)
    for method, line in (predictions or {}).items():
        if (shown := line[1] >= curve[1].min() / 2).any():
            panel.theory(method, line[0], np.where(shown, line[1], np.nan))
    panel.trim()
