"""The figure of `randlang treebank`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..measure import log_binned
from .placement import X_RANGE, Y_RANGE, draw_plane, label
from .style import COLOURS, new_figure


def plot_treebank(summary: dict[str, Any]) -> Figure:
    """Rule growth, rule spectra and the phase diagram, from `Treebank.summary`."""
    counted = summary["binarised"]
    with new_figure(11, 3.8) as figure:
        growth, spectra, plane = figure.subplots(1, 3)
        logs = {"xscale": "log", "yscale": "log"}
        growth.set(title="Rule growth", xlabel="rules used", ylabel="distinct rules", **logs)
        spectra.set(title="Rule spectra", xlabel="count k", ylabel="rules used k times", **logs)
        for layer, name, colour in (
            ("rule", "branchings", COLOURS[0]),
            ("word_rule", "word rules", COLOURS[1]),
        ):
            growth.plot(*counted[f"{layer}_growth"][:2], color=colour, label=name)
            spectra.plot(*log_binned(counted[f"{layer}_spectrum"])[:2], "o-", color=colour, label=name)
        growth.legend()
        spectra.legend()
        draw_plane(plane)
        plane.set_title("Phase diagram, with 90% intervals")
        _place(plane, summary["x"], summary["y"])
        figure.suptitle(label(summary["file"]))
    return figure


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
