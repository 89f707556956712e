"""The figure of `randlang text`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .._core import freezing_y
from .._tables import with_error
from ..text import Comparison, Match, Text, compare
from ..text.files import short_names
from ..text.matches import WORST_FIT
from .labels import file_label
from .panel import Panel, Series, new_sheet
from .placement import X_RANGE, Y_RANGE, draw_plane
from .style import COLOURS, GUIDE

_MOST_NAMES = 16
_MATCH = "matching random language"
_DASHED: dict[str, Any] = {"linestyle": "--", "linewidth": 0.9}
_DOTTED: dict[str, Any] = {"linestyle": ":", "linewidth": 1.1}


def plot_texts(
    texts: Sequence[Text],
    matches: Sequence[Match | None] | None = None,
    summaries: Sequence[dict[str, Any]] | None = None,
    *,
    comparisons: Sequence[Comparison] | None = None,
) -> Figure:
    """Each text's range of y and its statistics, with a sample of its match dashed beside them.

    `matches`, `summaries` and `comparisons` replace the default ones.
    """
    given = matches, summaries, comparisons
    if isinstance(texts, Text) or not texts or any(g and len(g) != len(texts) for g in given):
        raise ValueError("give a list of texts, and as many matches, summaries and comparisons if any")
    comparisons = comparisons or compare(texts)
    matches = matches or [comparison.match for comparison in comparisons]
    names = short_names([text.name for text in texts])
    series = [Series(file_label(name), COLOURS[i % len(COLOURS)]) for i, name in enumerate(names)]
    key = [Line2D([], [], color=one.colour, label=f" {one.label}") for one in series[:_MOST_NAMES]]
    key += [Line2D([], [], linestyle="", label=f"and {len(names) - len(key)} more")] * (len(names) > len(key))
    key += [Line2D([], [], color=GUIDE, label=_MATCH, **_DASHED)] * any(matches)
    key += [Line2D([], [], color=GUIDE, label="shuffled", **_DOTTED)]
    columns = min(len(key), max(1, 190 // (10 + max(len(str(line.get_label())) for line in key))))
    top = 0.945 - 0.024 * -(-len(key) // columns)
    margins = {"left": 0.05, "right": 0.985, "bottom": 0.065, "top": top, "wspace": 0.26, "hspace": 0.3}
    with new_sheet(8, 14.5, 7, columns=4, **margins) as sheet:
        # Fixed margins: finding them would double the time of drawing.
        sheet.figure.set_layout_engine("none")
        _frame(sheet.panels)
        ranges, order, heaps, local, plane, zipf, spectrum, blocks = sheet.panels
        for i, (one, text, match) in enumerate(zip(series, texts, matches, strict=True)):
            compared = comparisons[i]
            _draw_growth(heaps, local, one, text)
            _draw_counts(zipf, spectrum, blocks, one, match.text if match else compared.text)
            if match:
                _draw_growth(heaps, local, one, match.sample(), **_DASHED)
                _draw_counts(zipf, spectrum, blocks, one, match.sample(), **_DASHED)
            _draw_order(order, one, compared, match)
            _place(plane, ranges, one, compared, i)
        _scale_order(order, comparisons)
        ranges.axes.set(xlim=(-0.7, len(texts) - 0.3), xticks=[])
        if len(texts) == 1:
            _draw_fits(heaps, zipf, summaries[0] if summaries else texts[0].summary())
        sheet.figure.legend(handles=key, loc="upper center", ncols=columns)
    return sheet.figure


def _frame(panels: list[Panel]) -> None:
    ranges, order, heaps, local, plane, zipf, spectrum, blocks = panels
    ranges.frame("text", "y", "y", ylim=Y_RANGE, title="y and its range, in any word order")
    ranges.axes.set_yticks([0.003, 0.01, 0.03, 0.1, freezing_y, 0.5, 1, 2])
    ranges.axes.axhspan(1e-9, freezing_y, color="0.5", alpha=0.13, linewidth=0)
    ranges.axes.text(0.03, 0.03, "frozen: y < 1/4", transform=ranges.axes.transAxes, color="0.35", size=7)
    order.frame("distance (tokens)", "nats", "x", title="Mutual information of common words")
    order.axes.set_xticks([1, 2, 4, 8, 16, 32, 64])
    heaps.frame("length (tokens)", "types", "xy", title="Heaps' law")
    local.frame("length (tokens)", "exponent", "x", title="Local Heaps exponent", ylim=(0, 1.05))
    zipf.frame("rank", "share of tokens", "xy", title="Zipf's law")
    spectrum.frame("count $k$", "types seen $k$ times", "xy", title="Frequency spectrum")
    blocks.frame("block length", "nats per token", title="Block entropy (▲: a lower bound)")
    blocks.axes.locator_params(axis="x", integer=True)
    draw_plane(plane, "Phase diagram: x is not determined")


def _draw_growth(heaps: Panel, local: Panel, series: Series, text: Text, **style: Any) -> None:
    if not text.tokens:
        return
    heaps.line(series, "counted", *text.heaps(), **style)
    tokens, exponent, error = text.local_exponents()
    local.line(series, "counted", tokens, exponent, **style)
    if not style:
        local.axes.fill_between(
            tokens, exponent - error, exponent + error, color=series.colour, alpha=0.2, lw=0
        )


def _draw_counts(
    zipf: Panel, spectrum: Panel, blocks: Panel, series: Series, text: Text, **style: Any
) -> None:
    if not text.tokens:
        return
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


def _draw_order(panel: Panel, series: Series, compared: Comparison, match: Match | None) -> None:
    if compared.information is None or compared.shuffled_information is None:
        return
    panel.points(series, *compared.information[:2], joined=True, filled=True, linewidth=1.1)
    panel.line(series, "shuffled", *compared.shuffled_information[:2], **_DOTTED)
    if match:
        panel.line(series, _MATCH, *match.sample().information()[:2], **_DASHED)


def _scale_order(panel: Panel, comparisons: Sequence[Comparison]) -> None:
    """Logarithmic above the noise, which is shaded, and linear within it, where values take either sign."""
    noise = max((one.information[2, 0] for one in comparisons if one.information is not None), default=1e-3)
    panel.axes.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(2 * noise)), linscale=0.4)
    panel.axes.yaxis.set_major_formatter("{x:g}")
    panel.keys["noise"] = panel.axes.axhspan(-2 * noise, 2 * noise, color="0.5", alpha=0.13, linewidth=0)
    panel.legend("upper right", "noise")


def _place(plane: Panel, ranges: Panel, series: Series, compared: Comparison, at: int) -> None:
    """An open end of a range runs off the panel."""
    if not (placement := compared.placement) or placement.misfit > WORST_FIT:
        return
    ends = np.clip([placement.low, placement.high], Y_RANGE[0] / 2, Y_RANGE[1] * 2)
    ranges.line(series, "range", [at, at], ends, linewidth=2, solid_capstyle="butt")
    plane.axes.axhspan(*ends, color=series.colour, alpha=0.12, linewidth=0)
    if placement.y:
        ranges.points(series, [at], [placement.y], filled=True, markersize=7)
        plane.line(series, "y", X_RANGE, [placement.y] * 2)
