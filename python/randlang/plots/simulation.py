"""The figure of a simulation."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .._core import babbling_x, freezing_x
from ..ensembles import Lognormal
from .counts import FRAMES, MEASURED, draw_counts
from .derivation import plot_derivation
from .panel import METHODS, QUARTILES, Panel, Sheet
from .style import GUIDE, literal, new_figure


def simulation_figure(result: Any) -> Figure:
    """What `simulate` returned: the entropy and the counted curves, and last one derivation."""
    names = [name for name in FRAMES if name in result.curves]
    names = ["hidden_entropy"] * ("hidden_entropy" in result.predicted_curves) + names
    above = min(3, len(names))
    with new_figure(10, 6.6) as figure:
        figure.suptitle(_title(result), fontsize=11, wrap=True)
        rows, widths = figure.add_gridspec(2, 1), [1] * (len(names) - above) + [1.9]
        grids = rows[0].subgridspec(1, above), rows[1].subgridspec(1, len(widths), width_ratios=widths)
        sheet = Sheet(
            figure, [Panel(figure.add_subplot(grid[i])) for grid in grids for i in range(grid.ncols)]
        )
        for name, panel in zip(names, sheet.panels, strict=False):
            if name == "hidden_entropy":
                _draw_entropy(panel, result)
                continue
            draw_counts(panel, name, _thinned(name, result.curves[name]), result.predicted_curves.get(name))
            if name == "zipf":
                _add_zipf_slope(panel, result.curves[name])
        _draw_example(sheet.panels[-1], result.examples)
        entries = [MEASURED.label, QUARTILES, *(style["label"] for style in METHODS.values())]
        sheet.legend("outside lower center", *entries, ncols=6, fontsize=8.5)
    return figure


def _title(result: Any) -> str:
    count, tokens = result.parameters["grammars"], float(f"{result.corpus['tokens']:.2g}")
    grammars = f"{count:,} grammars" if count > 1 else "one grammar"
    measure = f", {result.ensemble.measure} measure" if isinstance(result.ensemble, Lognormal) else ""
    return f"{literal(str(result.ensemble))}{measure}: {grammars}, corpora of {tokens:,.0f} words"


def _thinned(name: str, curve: np.ndarray) -> np.ndarray:
    """Every other point of a long growth curve, up to the last, so that the line shows between them."""
    return curve[:, ::-2][:, ::-1] if name in ("rule_growth", "heaps") and curve.shape[1] > 30 else curve


def _draw_entropy(panel: Panel, result: Any) -> None:
    """H_d through the three phases, with the simulation as one point."""
    x, axes = result.parameters["x"], panel.frame("x", "hidden_entropy", "x", title="Entropy").axes
    for method, line in result.predicted_curves["hidden_entropy"].items():
        if np.isfinite(line[1]).any():
            panel.theory(method, *line)
    found = {f"H_{key}".removesuffix("_measured"): [value] for key, value in result["hidden_entropy"].items()}
    panel.means(MEASURED, found, [x], "H", markersize=6.5, markeredgewidth=1.4)
    axes.set(xlim=(min(0.002, x / 2), max(4, 2 * x)), ylim=(0, 1.1 * axes.get_ylim()[1]))
    axes.axvspan(freezing_x, babbling_x, color="0.93", linewidth=0, zorder=0)
    label = {"transform": axes.get_xaxis_transform(), "va": "top", "fontsize": 8, "color": GUIDE}
    axes.text(freezing_x, 0.98, "frozen  ", label, ha="right")
    axes.text(babbling_x, 0.98, " babbling", label, ha="left", clip_on=True)
    axes.text(2 * freezing_x, 0.98, "transition", label, ha="center", rotation=90)


def _draw_example(panel: Panel, examples: Any) -> None:
    """The sentence that best fills the panel, given the width of its labels."""
    if not len(examples.tokens):
        return panel.axes.set_axis_off()
    names = examples.word_names
    digits = max(len(names[word] if names else str(word)) for word in np.unique(examples.tokens))
    room, lengths = min(12, int(57 / (digits + 1.5))), np.diff(examples.offsets)
    index = int(np.argmin(np.where(lengths, np.abs(lengths - room + 0.1), np.inf)))
    plot_derivation(panel.axes, examples, index, most=max(room, 8))


def _add_zipf_slope(panel: Panel, curve: np.ndarray) -> None:
    """A line that falls as 1/rank, above points that span a decade each way."""
    if (last := curve[0, -1]) >= 10 and curve[1, 0] >= 10 * curve[1, -1]:
        height = 2 * np.max(curve[0] * curve[1])
        panel.power("∝ 1/rank", -1, (last**0.4, last), height / last**0.4)
        panel.legend("upper right", "∝ 1/rank")
