"""The figure of a simulation."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .counts import METHODS, POINTS, plot_heaps, plot_rule_growth, plot_spectrum, plot_zipf
from .derivation import plot_derivation
from .style import COLOURS, new_figure

if TYPE_CHECKING:
    from ..experiment.simulation import Simulation

PANELS = {
    "rule_growth": plot_rule_growth,
    "rule_spectrum": plot_spectrum,
    "heaps": plot_heaps,
    "zipf": plot_zipf,
}
_GUIDE = "0.45"


def simulation_figure(result: "Simulation") -> Figure:
    """The hidden rules above, and the words and one derivation below."""
    with new_figure(10, 6.6) as figure:
        figure.suptitle(_title(result), fontsize=11)
        rows = figure.add_gridspec(2, 1)
        above, below = rows[0].subgridspec(1, 3), rows[1].subgridspec(1, 3, width_ratios=(1, 1, 1.9))
        names = ("hidden_entropy", *PANELS, "tree")
        axes = dict(
            zip(names, (figure.add_subplot(row[i]) for row in (above, below) for i in range(3)), strict=True)
        )
        _plot_entropy(axes["hidden_entropy"], result)
        for name, plot in PANELS.items():
            plot(axes[name], _thinned(name, result.curves[name]), result.predicted_curves.get(name))
        _add_zipf_slope(axes["zipf"], result.curves["zipf"])
        _plot_example(axes["tree"], result)
        _share_legend(figure)
    return figure


def _title(result: "Simulation") -> str:
    given = result.parameters
    words = f", $T$ = {given['T']:,}, $y$ = {given['y']:.3g}" if given["T"] else ""
    grammars = f"{given['grammars']:,} grammars" if given["grammars"] > 1 else "one grammar"
    tokens = float(f"{result.corpus['tokens']:.2g}")
    return (
        f"$N$ = {given['N']:,}, $x$ = {given['x']:.3g}{words}, {given['measure']} measure: "
        f"{grammars}, corpora of {tokens:,.0f} words"
    )


def _thinned(name: str, curve: np.ndarray) -> np.ndarray:
    """Every other point of a long growth curve, up to the last, so that the line shows between them."""
    return curve[:, ::-2][:, ::-1] if name in ("rule_growth", "heaps") and curve.shape[1] > 30 else curve


def _plot_entropy(axes: Axes, result: "Simulation") -> None:
    """H_d through the three phases, with the simulation as one point."""
    x, entropy = result.parameters["x"], result["hidden_entropy"]
    for method, line in result.predicted_curves.get("hidden_entropy", {}).items():
        if np.isfinite(line[1]).any():
            axes.plot(*line, **METHODS[method])
    if entropy["measured"] is not None:
        style: dict[str, Any] = POINTS | {"color": COLOURS[0], "markersize": 6.5, "markeredgewidth": 1.4}
        axes.errorbar(x, entropy["measured"], entropy["error"], **style)
    axes.set(title="Entropy", xlabel="temperature $x$", ylabel="hidden entropy $H_d$", xscale="log")
    low, high = min(0.002, x / 2), max(4, 2 * x)
    axes.set(xlim=(low, high), ylim=(0, 1.1 * axes.get_ylim()[1]))
    if high < 1e5 * low:
        axes.xaxis.set_major_formatter("{x:g}")
    axes.axvspan(1 / 8, 1 / 2, color="0.93", linewidth=0, zorder=0)
    label = {"transform": axes.get_xaxis_transform(), "va": "top", "fontsize": 8, "color": _GUIDE}
    axes.text(1 / 8, 0.98, "frozen  ", label, ha="right")
    axes.text(1 / 2, 0.98, " babbling", label, ha="left", clip_on=True)
    axes.text(1 / 4, 0.98, "transition", label, ha="center", rotation=90)


def _plot_example(axes: Axes, result: "Simulation") -> None:
    """The sentence that best fills the panel, given the width of its labels."""
    digits = len(str(max(result.parameters["N"], result.parameters["T"] or 0) - 1))
    room = min(12, int(57 / (digits + 1.5)))
    lengths = np.diff(result.examples.offsets)
    plot_derivation(axes, result.examples, int(np.argmin(np.abs(lengths - room + 0.1))), most=max(room, 8))


def _add_zipf_slope(axes: Axes, curve: np.ndarray) -> None:
    """A line that falls as 1/rank, above points that span a decade each way."""
    ranks = curve[0, [0, -1]]
    if ranks[1] >= 10 and curve[1, 0] >= 10 * curve[1, -1]:
        ranks[0] = ranks[1] ** 0.4
        heights = 2 * np.max(curve[0] * curve[1]) / ranks
        axes.plot(ranks, heights, color=_GUIDE, linewidth=0.8)
        middle = np.sqrt(ranks.prod()), np.sqrt(heights.prod())
        axes.annotate("∝ 1/rank", middle, (3, 3), textcoords="offset points", fontsize=8, color=_GUIDE)


def _share_legend(figure: Figure) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if legend := axes.get_legend():
            legend.remove()
    order = [style["label"] for style in (POINTS, *METHODS.values()) if style["label"] in entries]
    figure.legend(
        [entries[label] for label in order], order, loc="outside lower center", ncols=5, fontsize=8.5
    )
