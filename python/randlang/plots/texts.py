"""The figure of `randlang text`."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator
from numpy.typing import NDArray

from .._tables import with_error
from ..text import Match, Text
from ..text.files import short_names
from .placement import X_RANGE, Y_RANGE, draw_plane, label
from .style import COLOURS, new_figure

_MOST_NAMES = 16
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def plot_texts(
    texts: Sequence[Text],
    matches: Sequence[Match | None] | None = None,
    summaries: Sequence[dict[str, Any]] | None = None,
) -> Figure:
    """Each text's statistics, a sample of its match dashed beside them, and its place on the phase diagram.

    `summaries` gives fits other than the default ones.
    """
    if isinstance(texts, Text) or not texts or any(g and len(g) != len(texts) for g in (matches, summaries)):
        raise ValueError("give a list of texts, and as many matches and summaries if there are any")
    matches = matches or [None] * len(texts)
    summaries = summaries or [text.summary() for text in texts]
    with new_figure(11, 7) as figure:
        key = _key(texts, any(matches))
        columns = min(len(key), max(1, 190 // (10 + max(len(str(line.get_label())) for line in key))))
        # Fixed margins: finding them would double the time of drawing.
        figure.set_layout_engine("none")
        top = 0.945 - 0.024 * -(-len(key) // columns)
        margins = {"left": 0.06, "right": 0.98, "bottom": 0.065, "top": top, "wspace": 0.24, "hspace": 0.3}
        panels = list(figure.subplots(2, 3, gridspec_kw=margins).flat)
        _label_panels(panels)
        for i, (text, match, summary, colour) in enumerate(zip(texts, matches, summaries, cycle(COLOURS))):
            _draw_counts(panels, text, color=colour)
            if match:
                _draw_counts(panels, match.sample(), color=colour, linestyle="--", linewidth=0.9)
            # A text says nothing of x, so its marks run across the plane, taking turns with the others'.
            across = np.geomspace(*X_RANGE, max(12 // len(texts), 2) * len(texts) + 2)[1:-1]
            _place(panels[5], summary, match, colour, across[i :: len(texts)])
        if len(texts) == 1:
            _draw_fits(panels, summaries[0])
        for axes in panels[:4]:
            _plain_decades(axes)
        figure.legend(handles=key, loc="upper center", ncols=columns)
    return figure


def _label_panels(panels: list[Axes]) -> None:
    heaps, local, zipf, spectrum, blocks, plane = panels
    logs = {"xscale": "log", "yscale": "log"}
    heaps.set(title="Heaps' law", xlabel="tokens", ylabel="types", **logs)
    local.set(title="Local Heaps exponent", xlabel="tokens", ylabel="exponent", xscale="log", ylim=(0, 1.05))
    zipf.set(title="Zipf's law", xlabel="rank", ylabel="share of tokens", **logs)
    spectrum.set(title="Frequency spectrum", xlabel="count k", ylabel="types seen k times", **logs)
    blocks.set(title="Block entropy (▲: a lower bound)", xlabel="block length", ylabel="nats per token")
    blocks.locator_params(axis="x", integer=True)
    draw_plane(plane)
    plane.set_title("Phase diagram: x is not determined")
    marks = [
        Line2D([], [], color="0.3", label="quenched, T → ∞"),
        Line2D([], [], color="0.3", linestyle="--", linewidth=0.9, label="quenched, best match"),
        Line2D([], [], color="0.3", linestyle="", marker="o", markersize=5, label="paper"),
        Line2D([], [], color="0.3", linestyle="", marker="^", markersize=6, label="paper: near or above 1/4"),
    ]
    plane.legend(handles=marks, loc="lower left")


def _plain_decades(axes: Axes) -> None:
    """Minor ticks and typeset exponents cost as much as all the rest of the figure."""
    for axis, (low, high) in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
        if axis.get_scale() == "log" and high > 100 * low:
            axis.set_minor_locator(NullLocator())
            axis.set_major_formatter(lambda tick, _: "10" + f"{np.log10(tick):z.0f}".translate(_RAISED))


def _draw_counts(panels: list[Axes], text: Text, **style: Any) -> None:
    if not text.tokens:
        return
    heaps, local, zipf, spectrum, blocks, _ = panels
    heaps.plot(*text.heaps(), **style)
    tokens, exponent, error = text.local_exponents()
    local.plot(tokens, exponent, **style)
    if "linestyle" not in style:
        local.fill_between(tokens, exponent - error, exponent + error, color=style["color"], alpha=0.2, lw=0)
    ranks, counts = text.zipf()
    zipf.plot(ranks, counts / text.tokens, **style)
    spectrum.plot(*text.spectrum(binned=True), **style)
    known, bounds = text.block_entropies(), text.block_entropies(observed=True)
    rest = bounds[:, known.shape[1] :]
    blocks.plot(*np.hstack([known, rest]), **style)
    blocks.plot(*known, "o", color=style["color"])
    blocks.plot(*rest, "^", color=style["color"], markersize=5)


def _draw_fits(panels: list[Axes], summary: dict[str, Any]) -> None:
    for axes, name, sign, scale, colour in (
        (panels[0], "heaps", 1, 1, COLOURS[1]),
        (panels[2], "zipf", -1, summary["tokens"], COLOURS[1]),
        (panels[2], "zipf_rare", -1, summary["tokens"], COLOURS[2]),
    ):
        if (exponent := summary[f"{name}_exponent"]) is not None:
            ends = np.array(summary[f"{name}_range"], float)
            # Raised, so that the line does not hide the data.
            line = (
                {"heaps": 1.6, "zipf": 2.5, "zipf_rare": 5}[name]
                * summary[f"{name}_amplitude"]
                / scale
                * ends ** (sign * exponent)
            )
            note = f"{with_error(exponent, summary[f'{name}_error'], 3)} on {ends[0]:,.0f}–{ends[1]:,.0f}"
            axes.plot(ends, line, color=colour, label=note)
            axes.legend(loc="upper left" if sign > 0 else "lower left")


def _place(
    plane: Axes, summary: dict[str, Any], match: Match | None, colour: str, x: NDArray[np.float64]
) -> None:
    if (y := summary["y_quenched"]) is not None:
        plane.axhline(max(y, Y_RANGE[0]), color=colour)
    if match:
        plane.axhline(match.y, color=colour, linestyle="--", linewidth=0.9)
    if (y := summary["y_paper"]) is not None:
        plane.plot(x, np.full_like(x, max(y, Y_RANGE[0])), "o", color=colour, markersize=5)
    elif summary["heaps_exponent"] and summary["heaps_exponent"] > 0.5:
        plane.plot(x, np.full_like(x, 0.28), "^", color=colour, markersize=6)


def _key(texts: Sequence[Text], matched: bool) -> list[Line2D]:
    names = short_names([text.name for text in texts])
    key = [Line2D([], [], color=c, label=label(name)) for name, c in zip(names[:_MOST_NAMES], cycle(COLOURS))]
    if len(names) > _MOST_NAMES:
        key.append(Line2D([], [], linestyle="", label=f"and {len(names) - _MOST_NAMES} more"))
    if matched:
        key.append(
            Line2D([], [], color="0.3", linestyle="--", linewidth=0.9, label="best-matching random language")
        )
    return key
