"""A figure of the report, which keeps a record of every number drawn on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..plots.labels import axis_label, draw_points, mark_transition, setting_label, shades, tidy_log_axis
from ..plots.style import new_figure
from ..theory import or_none

GUIDE = "0.25"


@dataclass
class Exhibit:
    name: str
    title: str
    caption: str
    """Plain text, in which H_d stands for a subscript."""
    figure: Figure
    data: pd.DataFrame


@dataclass(frozen=True)
class Series:
    """One value of a parameter, with its look."""

    value: Any
    label: str
    colour: Any
    index: int


def series_of(name: str, values: list[Any]) -> list[Series]:
    colours = shades(len(values))
    return [Series(value, setting_label(name, value), colours[i], i) for i, value in enumerate(values)]


@dataclass
class Panel:
    axes: Axes
    letter: str
    records: list[pd.DataFrame] = field(default_factory=list)
    keys: dict[str, Any] = field(default_factory=dict)

    def frame(self, x: str, y: str, log: str = "", **limits: Any) -> "Panel":
        """A label is the name of a column, or else text. A plain x axis gets the line x = 1/8."""
        self.axes.set(xscale="log" if "x" in log else "linear", yscale="log" if "y" in log else "linear")
        xlabel, ylabel = (name if "$" in name else axis_label(name) for name in (x, y))
        self.axes.set(xlabel=xlabel, ylabel=ylabel, **limits)
        if x == "x":
            mark_transition(self.axes)
        return self

    def record(self, series: str, kind: str, x: Any, y: Any, error: Any = np.nan) -> None:
        columns = {"panel": self.letter, "series": series.replace("$", "").replace("\\", ""), "kind": kind}
        numbers = {name: np.asarray(one, float) for name, one in {"x": x, "y": y, "error": error}.items()}
        self.records.append(pd.DataFrame(columns | numbers).dropna(subset="y"))

    def points(
        self, series: Series, x: Any, y: Any, error: Any, kind: str = "measured", **style: Any
    ) -> None:
        drawn = draw_points(self.axes, (x, y, error), series.colour, series.index, **style)
        self.keys.setdefault(series.label, drawn.lines[0])
        self.record(series.label, kind, x, y, error)

    def means(
        self, series: Series, table: pd.DataFrame, x: Any, name: str, unit: Any = 1, **style: Any
    ) -> None:
        """The column `name` and its errors, divided by `unit`, against a column or an array."""
        at = table[x] if isinstance(x, str) else x
        self.points(series, at, table[name] / unit, table[f"{name}_error"] / np.abs(unit), **style)

    def line(self, series: Series | None, kind: str, x: Any, y: Any, style: Any = "-", **more: Any) -> None:
        """A prediction for a series, or a guide for all. `kind` names it in the legend."""
        look = {"linestyle": style, "linewidth": 1.0} | more
        self.axes.plot(x, np.asarray(y, float), color=series.colour if series else GUIDE, **look)
        self.keys.setdefault(kind, Line2D([], [], color=GUIDE, **look))
        self.record(series.label if series else "", kind, x, y)

    def legend(self, place: str, labels: list[str], **options: Any) -> None:
        look: Any = {"loc": place, "handlelength": 1.9, "labelspacing": 0.3, "columnspacing": 0.8} | options
        if earlier := self.axes.get_legend():
            self.axes.add_artist(earlier)
        self.axes.legend([self.keys[label] for label in labels], labels, **look)

    def series_legend(self, place: str, series: list[Series], **options: Any) -> None:
        self.legend(place, [one.label for one in series], handletextpad=0.5, **options)


@dataclass
class Sheet:
    figure: Figure
    panels: list[Panel]

    def exhibit(self, name: str, title: str, caption: str) -> Exhibit:
        records = [record for panel in self.panels for record in panel.records]
        return Exhibit(name, title, caption, self.figure, pd.concat(records, ignore_index=True))


@contextmanager
def new_sheet(columns: int, rows: int = 1, *, width: float = 9.6, height: float = 3.3) -> Iterator[Sheet]:
    with new_figure(width, height * rows) as figure:
        grid = figure.subplots(rows, columns, squeeze=False).ravel()
        sheet = Sheet(figure, [Panel(axes, letter) for axes, letter in zip(grid, "abcdef", strict=False)])
        yield sheet
        for panel in sheet.panels:
            if len(grid) > 1:
                panel.axes.set_title(f"({panel.letter})", loc="left", fontweight="bold")
            tidy_log_axis(panel.axes.xaxis)
            tidy_log_axis(panel.axes.yaxis)


def curve_of(function: Any, values: Any, name: str, **fixed: Any) -> Any:
    """A prediction at each of the `values` of its argument `name`, with NaN where it does not apply."""
    return np.array([or_none(function, **{name: value}, **fixed) for value in values], float)
