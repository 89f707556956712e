"""The one way to draw points, bars, quartiles and lines. Every figure is made of these panels."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .. import _core
from .labels import axis_label, is_named, number, setting_label
from .style import COLOURS, GUIDE, literal, new_figure, use_log_scale

METHODS: dict[str, dict[str, Any]] = {
    "quenched": {"label": "quenched theory", "color": COLOURS[1]},
    "frozen_limit": {"label": "frozen limit", "color": COLOURS[4], "linestyle": "-."},
    "semi_annealed": {"label": "paper's Eq 22, amended", "color": COLOURS[2], "linestyle": "--"},
    "paper": {
        "label": "paper's closed form, amended",
        "color": COLOURS[3],
        "linestyle": ":",
        "linewidth": 1.6,
    },
}
METHODS["semi_annealed_crowded"] = METHODS["semi_annealed"] | {
    "label": "Eq 22, past its range",
    "alpha": 0.4,
}
TRANSITIONS = {"x": _core.freezing_x, "y": _core.freezing_y}
QUARTILES = "median and quartiles\nover grammars"

_MARKERS = "osD^v<>ph"


@dataclass(frozen=True)
class Series:
    """What belongs together in a figure, such as all that is drawn for one value of a parameter."""

    label: str = ""
    colour: Any = GUIDE
    index: int = 0
    value: Any = None


ALL = Series()
"""For a line that belongs to no series in particular."""


def series_named(labels: Sequence[str], values: Sequence[Any] | None = None) -> list[Series]:
    """Distinct colours for a few series, and a gradient for many."""
    colours = COLOURS if len(labels) <= 6 else colormaps["viridis"](np.linspace(0, 0.9, len(labels)))
    return [Series(label, colours[i], i, values[i] if values else None) for i, label in enumerate(labels)]


def series_of(name: str, values: Sequence[Any]) -> list[Series]:
    return series_named([setting_label(name, value) for value in values], values)


@dataclass
class Panel:
    """A pair of axes. Call `frame` first."""

    axes: Axes
    keys: dict[str, Any] = field(default_factory=dict)
    """What a legend can show, by label."""
    drawn: list[dict[str, Any]] = field(default_factory=list)
    """Every number on the panel."""
    _lowest: float = math.inf

    def frame(self, x: str, y: str, log: str = "", **settings: Any) -> "Panel":
        """A label is the name of a parameter or quantity, or else its own text.

        A temperature on the horizontal axis gets a line at its transition.
        """
        for letter in log:
            use_log_scale(self.axes, letter)
        xlabel, ylabel = (axis_label(name) if is_named(name) else name for name in (x, y))
        self.axes.set(xlabel=xlabel, ylabel=ylabel, **settings)
        if x in TRANSITIONS:
            self.transition(x)
        return self

    def record(self, series: Series, kind: str, x: Any, y: Any, **more: Any) -> None:
        self.drawn.append({"series": series.label, "kind": kind, "x": x, "y": y} | more)

    def points(
        self,
        series: Series,
        x: Any,
        y: Any,
        error: Any = None,
        *,
        kind: str = "measured",
        joined: bool = False,
        filled: bool = False,
        **style: Any,
    ) -> None:
        """Markers, with bars of one standard error. `style` is for errorbar."""
        look = {
            "color": series.colour,
            "label": series.label,
            "marker": _MARKERS[series.index % len(_MARKERS)],
        }
        look |= {"linestyle": "-" if joined else "none", "linewidth": 0.6, "elinewidth": 0.8, "zorder": 3}
        look |= {"markerfacecolor": series.colour if filled else "white", "markeredgewidth": 0.9}
        bars = self.axes.errorbar(x, y, error, **look | normalize_kwargs(style, Line2D))
        if not any(one["series"] == series.label and "error" in one for one in self.drawn):
            self.keys[series.label] = bars.lines[0]
        self._lowest = np.fmin.reduce(np.asarray(y, float), axis=None, initial=self._lowest)
        self.record(series, kind, x, y, error=error)

    def quartiles(self, series: Series, x: Any, median: Any, low: Any, high: Any, **style: Any) -> None:
        """The spread over grammars, as a broad pale bar that cannot be taken for an error."""
        self.axes.vlines(x, low, high, color=series.colour, linewidth=5, alpha=0.25)
        style.update(kind="median", filled=True)
        self.points(series, x, median, **style)
        self.drawn[-1] |= {"low": low, "high": high}
        bar = Line2D(
            [], [], color=GUIDE, marker="|", markersize=12, markeredgewidth=5, linestyle="", alpha=0.25
        )
        self.keys[QUARTILES] = bar, Line2D([], [], color=GUIDE, marker="o", linestyle="")

    def means(self, series: Series, table: Any, x: Any, name: str, unit: Any = 1, **style: Any) -> None:
        """The averaged column `name` over a positive `unit`, against a column or an array.

        Where the average gave quartiles in place of a mean, they are drawn.
        """
        at = table[x] if isinstance(x, str) else x
        mean, error, *spread = (
            np.asarray(table[name + end], float) / np.asarray(unit) if name + end in table else np.nan
            for end in ("", "_error", "_median", "_low", "_high")
        )
        if np.isfinite(mean).any():
            self.points(series, at, mean, error, **style)
        if np.isfinite(spread[0]).any():
            self.quartiles(series, at, *spread, **style)

    def line(self, series: Series, kind: str, x: Any, y: Any, **style: Any) -> None:
        """A curve, a fit or a guide. `kind` names it in a legend."""
        look: dict[str, Any] = {"color": series.colour, "linewidth": 1.1} | style
        (line,) = self.axes.plot(x, np.asarray(y, float), **look)
        self.keys.setdefault(series.label, line)
        look["color"] = GUIDE
        self.keys.setdefault(kind, Line2D([], [], **look) if series.label else line)
        self.record(series, kind, x, y)

    def theory(self, method: str, x: Any, y: Any, series: Series | None = None, label: str = "") -> None:
        """A prediction in its method's style, and in the method's colour unless it belongs to a series."""
        look = dict(METHODS.get(method, {"label": literal(method), "linestyle": (0, (5, 1, 1, 1, 1, 1))}))
        look["label"] = label or look["label"]
        if series is not None:
            look["color"] = series.colour
        self.line(series or ALL, look["label"], x, y, **look)

    def power(self, kind: str, exponent: float, span: Any, start: float, **style: Any) -> None:
        """A guide to the eye, straight on logarithmic axes."""
        ends, look = np.array(span, float), {"color": "0.7", "linewidth": 2} | style
        self.line(ALL, kind, ends, start * (ends / ends[0]) ** exponent, **look)

    def transition(self, name: str) -> None:
        """Marks the freezing point, on an axis of the temperature `name`."""
        line = self.axes.axvline(TRANSITIONS[name], color="0.75", linewidth=0.6, zorder=0)
        self.keys[f"${name}_c$ = {number(TRANSITIONS[name])}"] = line

    def trim(self) -> None:
        """Ends a logarithmic axis near the lowest point, where a bar that nears 0 would stretch it."""
        if self.axes.get_yscale() == "log" and self.axes.get_ylim()[0] < self._lowest / 10 < math.inf:
            self.axes.set_ylim(self._lowest / 2, 2 * self.axes.dataLim.y1)

    def legend(self, place: str, *entries: str | Series, **options: Any) -> None:
        """A panel may have several."""
        if earlier := self.axes.get_legend():
            self.axes.add_artist(earlier)
        _legend(self.axes, self.keys, entries, loc=place, **options)


@dataclass
class Sheet:
    figure: Figure
    panels: list[Panel]

    @property
    def keys(self) -> dict[str, Any]:
        return {label: key for panel in self.panels[::-1] for label, key in panel.keys.items() if label}

    def legend(self, place: str, *entries: str | Series, **options: Any) -> None:
        """One for all the panels. Entries that none of them has drawn are left out."""
        _legend(self.figure, self.keys, entries, loc=place, **options)


@contextmanager
def new_sheet(count: int, width: float, height: float, *, columns: int = 0, **grid: Any) -> Iterator[Sheet]:
    """`count` panels, by default in one row, on a figure sized in inches. `grid` is for add_gridspec."""
    with new_figure(width, height) as figure:
        cells = figure.add_gridspec(math.ceil(count / (columns or count)), columns or count, **grid)
        yield Sheet(figure, [Panel(figure.add_subplot(cells[i])) for i in range(count)])


def _legend(owner: Axes | Figure, keys: dict[str, Any], entries: Sequence[str | Series], **look: Any) -> None:
    labels = [one.label if isinstance(one, Series) else one for one in entries]
    if labels := [label for label in dict.fromkeys(labels) if label in keys]:
        # matplotlib hides a label that starts with an underscore.
        owner.legend(
            [keys[one] for one in labels], [" " * one.startswith("_") + one for one in labels], **look
        )
