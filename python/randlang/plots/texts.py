"""The figure of `randlang text`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from .._core import freezing_y
from .._tables import with_error
from ..text import Match, Text
from ..text.files import short_names
from .labels import file_label
from .panel import Panel, Series, new_sheet
from .placement import X_RANGE, Y_RANGE, draw_plane
from .style import COLOURS, GUIDE

_MOST_NAMES = 16
_MATCH = "best-matching random language"
_DASHED: dict[str, Any] = {"linestyle": "--", "linewidth": 0.9}
_MARKS: dict[str, dict[str, Any]] = {
    "quenched, T → ∞": {},
    "quenched, best match": _DASHED,
    "paper": {"linestyle": "", "marker": "o", "markersize": 5},
    "paper: near or above 1/4": {"linestyle": "", "marker": "^", "markersize": 6},
}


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
    names = short_names([text.name for text in texts])
    series = [Series(file_label(name), COLOURS[i % len(COLOURS)]) for i, name in enumerate(names)]
    key = [Line2D([], [], color=one.colour, label=f" {one.label}") for one in series[:_MOST_NAMES]]
    key += [Line2D([], [], linestyle="", label=f"and {len(names) - len(key)} more")] * (len(names) > len(key))
    key += [Line2D([], [], color=GUIDE, label=_MATCH, **_DASHED)] * any(matches)
    columns = min(len(key), max(1, 190 // (10 + max(len(str(line.get_label())) for line in key))))
    top = 0.945 - 0.024 * -(-len(key) // columns)
    margins = {"left": 0.06, "right": 0.98, "bottom": 0.065, "top": top, "wspace": 0.24, "hspace": 0.3}
    with new_sheet(6, 11, 7, columns=3, **margins) as sheet:
        # Fixed margins: finding them would double the time of drawing.
        sheet.figure.set_layout_engine("none")
        _frame(sheet.panels)
        # A text says nothing of x, so its marks run across the plane, taking turns with the others'.
        across = np.geomspace(*X_RANGE, max(12 // len(texts), 2) * len(texts) + 2)[1:-1]
        for i, (one, text, match, summary) in enumerate(zip(series, texts, matches, summaries, strict=True)):
            _draw_counts(sheet.panels, one, text)
            if match:
                _draw_counts(sheet.panels, one, match.sample(), **_DASHED)
            _place(sheet.panels[5], one, summary, match, across[i :: len(texts)])
        if len(texts) == 1:
            _draw_fits(sheet.panels[0], sheet.panels[2], summaries[0])
        sheet.figure.legend(handles=key, loc="upper center", ncols=columns)
    return sheet.figure


def _frame(panels: list[Panel]) -> None:
    heaps, local, zipf, spectrum, blocks, plane = panels
    heaps.frame("length (tokens)", "types", "xy", title="Heaps' law")
    local.frame("length (tokens)", "exponent", "x", title="Local Heaps exponent", ylim=(0, 1.05))
    zipf.frame("rank", "share of tokens", "xy", title="Zipf's law")
    spectrum.frame("count $k$", "types seen $k$ times", "xy", title="Frequency spectrum")
    blocks.frame("block length", "nats per token", title="Block entropy (▲: a lower bound)")
    blocks.axes.locator_params(axis="x", integer=True)
    draw_plane(plane, "Phase diagram: x is not determined")
    plane.keys = {label: Line2D([], [], color=GUIDE, **look) for label, look in _MARKS.items()}
    plane.legend("lower left", *_MARKS)


def _draw_counts(panels: list[Panel], series: Series, text: Text, **style: Any) -> None:
    if not text.tokens:
        return
    heaps, local, zipf, spectrum, blocks, _ = panels
    heaps.line(series, "counted", *text.heaps(), **style)
    tokens, exponent, error = text.local_exponents()
    local.line(series, "counted", tokens, exponent, **style)
    if not style:
        local.axes.fill_between(
            tokens, exponent - error, exponent + error, color=series.colour, alpha=0.2, lw=0
        )
    ranks, counts = text.zipf()
    zipf.line(series, "counted", ranks, counts / text.tokens, **style)
    spectrum.line(series, "counted", *text.spectrum(binned=True), **style)
    known, bounds = text.block_entropies(), text.block_entropies(observed=True)
    rest = bounds[:, known.shape[1] :]
    blocks.line(series, "counted", *np.hstack([known, rest]), **style)
    blocks.points(series, *known, filled=True)
    blocks.points(series, *rest, filled=True, marker="^", markersize=5)


def _draw_fits(heaps: Panel, zipf: Panel, summary: dict[str, Any]) -> None:
    """Each line is raised, so that it does not hide the data."""
    notes = []
    for panel, name, sign, raised, colour in (
        (heaps, "heaps", 1, 1.6, COLOURS[1]),
        (zipf, "zipf", -1, 2.5 / max(summary["tokens"], 1), COLOURS[1]),
        (zipf, "zipf_rare", -1, 5 / max(summary["tokens"], 1), COLOURS[2]),
    ):
        if (exponent := summary[f"{name}_exponent"]) is not None:
            first, last = summary[f"{name}_range"]
            notes.append(f"{with_error(exponent, summary[f'{name}_error'], 3)} on {first:,.0f}–{last:,.0f}")
            start = raised * summary[f"{name}_amplitude"] * first ** (sign * exponent)
            panel.power(notes[-1], sign * exponent, (first, last), start, color=colour, linewidth=1.3)
    heaps.legend("upper left", *notes)
    zipf.legend("lower left", *notes)


def _place(
    plane: Panel, series: Series, summary: dict[str, Any], match: Match | None, x: NDArray[np.float64]
) -> None:
    limit, best, paper, bound = _MARKS

    def mark(kind: str, at: Any, y: float) -> None:
        plane.line(series, kind, at, np.full(len(at), max(y, Y_RANGE[0])), **_MARKS[kind])

    if summary["y_quenched"] is not None:
        mark(limit, X_RANGE, summary["y_quenched"])
    if match:
        mark(best, X_RANGE, match.y)
    if summary["y_paper"] is not None:
        mark(paper, x, summary["y_paper"])
    elif summary["heaps_exponent"] and summary["heaps_exponent"] > 0.5:
        mark(bound, x, 1.12 * freezing_y)
