"""The figure of `randlang plot`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..experiment.columns import CURVES
from ..grammar import Grammar
from ..measure import log_binned
from ..sweeps.predictions import predicted, predicted_curve
from .labels import LINES, draw_points, mark_transition, setting_label, shades, tidy_log_axis
from .scaling import Scaling
from .style import new_figure

_ALONG = {
    "rule_growth": "branchings",
    "word_rule_growth": "tokens",
    "heaps": "tokens",
    "zipf": "rank",
    "spectrum": "uses",
    "block_entropy": "block",
    "information": "distance",
    "frequencies": "symbol",
}
_COUNTS = ("distinct_", "Q2", "q0", "q1", "rule_spectrum", "word_rule_", "word_spectrum", "word_information")
_TRANSITIONS = {"x": (0.125, "$x_c = 1/8$"), "y": (0.25, "$y_c = 1/4$")}
_SMOOTH = {"x": 60, "eps_d": 60, "y": 60, "eps_s": 60, "N": 20, "T": 20}


def along(curve: str) -> str:
    """The name of what a curve is drawn against."""
    return _ALONG.get(curve) or next(name for end, name in _ALONG.items() if curve.endswith(end))


@dataclass(frozen=True)
class Panel:
    name: str
    axis: str
    table: pd.DataFrame
    """The parameters, `at`, `value` and `value_error`."""
    series: list[str]
    across: Scaling
    up: Scaling

    def groups(self) -> dict[str, pd.DataFrame]:
        """The rows of each series, by its label."""
        if not self.series:
            return {"measured": self.table.sort_values("at")}
        groups: dict[str, pd.DataFrame] = {}
        for key, rows in self.table.groupby(self.series, dropna=False):
            label = ", ".join(map(setting_label, self.series, key))
            groups[f"{label} ({len(groups) + 1})" if label in groups else label] = rows.sort_values("at")
        return groups

    def place(self, rows: list[dict[Any, Any]], at: Any, *values: Any) -> list[Any]:
        """Rescaled coordinates. There is one row for each point, or one for all."""
        if self.across != Scaling():
            at = (np.asarray(at, float) - self.across.shift) * np.array(
                [self.across.factor(row) for row in rows]
            )
        up = np.array([self.up.factor(row) for row in rows])
        return [at, *(None if value is None else np.asarray(value) * up for value in values)]


def sweep_figure(panels: list[Panel], methods: list[str], log: str | None) -> Figure:
    labels = list(dict.fromkeys(label for panel in panels for label in panel.groups()))
    looks = {
        label: (colour, i) for i, (label, colour) in enumerate(zip(labels, shades(len(labels)), strict=True))
    }
    columns = len(panels) if len(panels) < 4 else 2 if len(panels) == 4 else 3
    lines = math.ceil(len(panels) / columns)
    legend_columns = 1 + (len(labels) + len(methods)) // (15 * lines)
    legend_width = legend_columns * max(1.7, 0.5 + 0.7 * max(len(panel.series) for panel in panels))
    with new_figure(3.4 * columns + legend_width, 2.8 * lines + 0.3) as figure:
        handles: dict[str, Any] = {}
        for i, panel in enumerate(panels):
            handles |= _draw(figure.add_subplot(lines, columns, i + 1), panel, methods, looks, log)
        shown = labels + sorted(handles.keys() - set(labels), reverse=True)
        figure.legend(
            [handles[label] for label in shown], shown, loc="outside right center", ncols=legend_columns
        )
        figure.suptitle(_shared(pd.concat([panel.table for panel in panels])), fontsize=9, color="0.3")
    return figure


def _draw(
    axes: Axes, panel: Panel, methods: list[str], looks: dict[str, Any], log: str | None
) -> dict[str, Any]:
    """Returns the legend's handles. The measured points alone set the limits."""
    handles, drawn, overlays = {}, [], []
    for label, table in panel.groups().items():
        colour, index = looks[label]
        rows = (table.head(1) if panel.name in CURVES else table).to_dict("records")
        points: Any = table["at"], table["value"], table["value_error"]
        if panel.name.endswith("spectrum"):
            # The errors of single k do not give those of a bin, so bins have no bars.
            points = *log_binned(np.stack(points[:2])), None
        lines = {method: _theory(panel, method, rows, points[0]) for method in methods}
        lines = {method: line for method, line in lines.items() if np.isfinite(line[1]).any()}
        drawn.append(panel.place(rows, *points))
        joined = not lines and pd.api.types.is_numeric_dtype(table["at"])
        style = {"linestyle": "-" if joined else "none", "linewidth": 0.6}
        handles[label] = draw_points(axes, drawn[-1], colour, index, **style)
        overlays += [(method, line, colour) for method, line in lines.items()]

    x, y = (np.concatenate([np.asarray(one[i]) for one in drawn]) for i in (0, 1))
    for letter, values, name in (("x", x, panel.axis), ("y", y, panel.name)):
        if letter in (log or "") and (values.dtype.kind not in "iuf" or values.min() <= 0):
            raise ValueError(f"{name} is not always positive here, so it cannot have a logarithmic axis")
    counted = panel.name.startswith(_COUNTS) or panel.name in ("rule_growth", "heaps", "zipf")
    if "x" in log if log else x.dtype.kind in "iuf" and x.min() > 0 and x.max() >= 8 * x.min():
        axes.set_xscale("log")
    if "y" in log if log else counted and y.min() > 0 and y.max() >= 8 * y.min():
        axes.set_yscale("log")
        # A bar that reaches down to 0 would stretch the axis.
        if axes.get_ylim()[0] < y.min() / 10:
            axes.set_ylim(y.min() / 2, y.max() * 2)
    axes.margins(0.06)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    for method, line, colour in overlays:
        axes.plot(*line, color=colour, linewidth=1, linestyle=LINES[method]["linestyle"])
        handles[LINES[method]["label"]] = Line2D([], [], color="0.2", linewidth=1, **LINES[method])
    if panel.axis in _TRANSITIONS and panel.across == Scaling():
        at, label = _TRANSITIONS[panel.axis]
        if axes.get_xlim()[0] < at < axes.get_xlim()[1]:
            handles[label] = mark_transition(axes, at)
    axes.set(xlabel=panel.across.label(panel.axis), ylabel=panel.up.label(panel.name))
    tidy_log_axis(axes.xaxis)
    tidy_log_axis(axes.yaxis)
    return handles


def _theory(panel: Panel, method: str, rows: list[dict[Any, Any]], at: Any) -> list[Any]:
    if panel.name in CURVES:
        return panel.place(rows, at, predicted_curve(panel.name, method, rows[0], at))
    if len(rows) < 2 or isinstance(rows[0]["at"], str):
        return [at, np.full(len(rows), np.nan)]
    if panel.axis in _SMOOTH:
        steps = 20 if panel.name.startswith("distinct") else _SMOOTH[panel.axis]
        rows = [_moved(rows[0], panel, value) for value in np.geomspace(min(at), max(at), steps)]
    values = [predicted(panel.name, method, row) for row in rows]
    line = panel.place(rows, [row["at"] for row in rows], values)
    # The closed forms of different phases do not join.
    phases = [(row["x"] > 0.125, row.get("y", 0) > 0.25) for row in rows]
    gaps = [i for i in range(1, len(rows)) if method == "paper" and phases[i] != phases[i - 1]]
    return [np.insert(np.asarray(coordinates, float), gaps, np.nan) for coordinates in line]


def _moved(row: dict[Any, Any], panel: Panel, value: float) -> dict[Any, Any]:
    """The row at another place on the axis. Of x and eps_d, the one that the series keeps fixed stays."""
    value = round(value) if panel.axis in ("N", "T") else value
    given: Any = {name: row[name] for name in ("N", "T") if row.get(name, math.nan) > 0} | {panel.axis: value}
    for size, temperature, eps in (("N", "x", "eps_d"), ("T", "y", "eps_s")):
        if size in given and not given.keys() & {temperature, eps}:
            fixed = eps in panel.series or (panel.table[eps].nunique() < panel.table[temperature].nunique())
            given[eps if fixed else temperature] = row[eps if fixed else temperature]
    grammar = Grammar.random(**given)
    moved = {name: getattr(grammar, name) for name in ("N", "x", "T", "y") if name in row}
    return row | {name: one for name, one in moved.items() if one is not None} | {"at": value}


def _shared(table: pd.DataFrame) -> str:
    """What all the points have in common."""
    names = ("N", "x", "T", "y", "tokens", "sentences", "branchings", "trees", "mean_length", "measure")
    fixed = [name for name in names if name in table and table[name].nunique(dropna=False) == 1]
    low, high = table["grammars"].min(), table["grammars"].max()
    grammars = f"{low} to {high} grammars" if low < high else f"{low} grammar{'s' * int(low > 1)}"
    return ", ".join([*(setting_label(name, table[name].iloc[0]) for name in fixed), grammars])
