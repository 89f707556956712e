"""The figure of `randlang treebank`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..measure import log_binned
from .labels import file_label
from .panel import new_sheet, series_named
from .placement import X_RANGE, Y_RANGE, draw_plane
from .style import COLOURS


def plot_treebank(summary: dict[str, Any]) -> Figure:
    """Rule growth, rule spectra and the phase diagram, from `Treebank.summary`."""
    counted, layers = summary["binarised"], series_named(["branchings", "word rules"], ["rule", "word_rule"])
    with new_sheet(3, 11, 3.8) as sheet:
        growth, spectra, plane = sheet.panels
        growth.frame("rules used", "distinct rules", "xy", title="Rule growth")
        spectra.frame("count $k$", "rules used $k$ times", "xy", title="Rule spectra")
        for layer in layers:
            growth.line(layer, "counted", *counted[f"{layer.value}_growth"][:2])
            spectra.points(layer, *log_binned(counted[f"{layer.value}_spectrum"])[:2], joined=True)
        growth.legend("upper left", *layers)
        spectra.legend("upper right", *layers)
        draw_plane(plane, "Phase diagram, with 90% intervals")
        _place(plane.axes, summary["x"], summary["y"])
        sheet.figure.suptitle(file_label(summary["file"]))
    return sheet.figure


def _place(plane: Axes, x: dict[str, Any] | None, y: dict[str, Any] | None) -> None:
    """An unknown temperature spans its whole axis."""
    (left, right), (low, high) = (
        np.clip((t["low"], t["high"]) if t else ends, *ends) for t, ends in ((x, X_RANGE), (y, Y_RANGE))
    )
    if x or y:
        plane.fill_between([left, right], low, high, color=COLOURS[0], alpha=0.45, linewidth=2)
    if x and y and x["value"] and y["value"]:
        point = np.clip(x["value"], *X_RANGE), np.clip(y["value"], *Y_RANGE)
        plane.plot(*point, "o", color=COLOURS[0])
        note = f"x = {x['value']:.3g}, y = {y['value']:.3g}"
        plane.annotate(note, point, (0, 9), textcoords="offset points", ha="center")
