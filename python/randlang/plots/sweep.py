"""The figure of `randlang plot`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..ensembles import Lognormal, columns_of, ensemble_of, size_of
from ..measure import log_binned
from ..measure.catalogue import quantity
from .labels import setting_label
from .panel import METHODS, QUARTILES, TRANSITIONS, Panel, Series, new_sheet, series_named
from .scaling import Scaling

Row = dict[Any, Any]

_LAYERS = {"N": ("x", "eps_d"), "T": ("y", "eps_s")}
_STEPS = {"x": 60, "eps_d": 60, "y": 60, "eps_s": 60, "N": 20, "T": 20}


@dataclass(frozen=True)
class Graph:
    """What one panel shows."""

    name: str
    axis: str
    table: pd.DataFrame
    """The parameters, `at`, and the average's columns for `value`."""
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

    def place(self, rows: list[Row], at: Any) -> tuple[Any, Any]:
        """The rescaled abscissas and the values' unit, from a row for each point or one for all."""
        if self.across != Scaling():
            at = (np.asarray(at, float) - self.across.shift) * [self.across.factor(row) for row in rows]
        return np.asarray(at), 1 / np.array([self.up.factor(row) for row in rows])


def sweep_figure(graphs: list[Graph], methods: list[str], log: str | None, title: str) -> Figure:
    labels = list(dict.fromkeys(label for graph in graphs for label in graph.groups()))
    series = dict(zip(labels, series_named(labels), strict=True))
    columns = len(graphs) if len(graphs) < 4 else 2 if len(graphs) == 4 else 3
    lines = math.ceil(len(graphs) / columns)
    legend_columns = 1 + (len(labels) + len(methods)) // (15 * lines)
    legend_width = legend_columns * max(2.2, 0.5 + 0.7 * max(len(graph.series) for graph in graphs))
    with new_sheet(len(graphs), 3.4 * columns + legend_width, 2.8 * lines + 0.3, columns=columns) as sheet:
        for panel, graph in zip(sheet.panels, graphs, strict=True):
            _draw(panel, graph, series, methods, log)
        others = [QUARTILES, *(METHODS[method]["label"] for method in methods), *sheet.keys]
        sheet.legend("outside right center", *labels, *others, ncols=legend_columns)
        sheet.figure.suptitle(title, fontsize=9, color="0.3", wrap=True)
    return sheet.figure


def _draw(panel: Panel, graph: Graph, series: dict[str, Series], methods: list[str], log: str | None) -> None:
    """The measured points set the limits, but no prediction is left wholly outside them."""
    overlays, is_curve = [], bool(quantity(graph.name).axis)
    decays = is_curve and quantity(graph.name).group == "correlations"  # Exponentially in the distance.
    for label, table in graph.groups().items():
        rows = (table.head(1) if is_curve else table).to_dict("records")
        if quantity(graph.name).kind == "spectrum":
            # The errors of single k do not give those of a bin, so bins have no bars.
            table = pd.DataFrame(log_binned(table[["at", "value"]].to_numpy().T).T, columns=["at", "value"])
        if decays and (graph.table["value"] > 0).any():
            table = table[table["value"] > 0]  # A 0 stands for a value too small to compute.
        lines = {one: (_curve if is_curve else _line)(graph, one, rows) for one in methods}
        lines = {one: line for one, line in lines.items() if line and np.isfinite(line[1]).any()}
        at, unit = graph.place(rows, table["at"])
        panel.means(series[label], table, at, "value", unit, joined=not lines and at.dtype.kind in "iuf")
        overlays += [(method, *line, series[label]) for method, line in lines.items() if line]

    x, y = (np.concatenate([np.asarray(one[key]) for one in panel.drawn]) for key in "xy")
    scales = _log_scale("x", x, graph.axis, log, not decays)
    scales += _log_scale("y", y[np.isfinite(y)], graph.name, log, quantity(graph.name).logarithmic)
    panel.frame(graph.across.label(graph.axis), graph.up.label(graph.name), scales)
    for _, _, values, _ in overlays:
        if not np.any((values >= np.nanmin(y)) & (values <= np.nanmax(y))):
            panel.axes.update_datalim([(1, np.nanmedian(values))], updatex=False)
    if x.dtype.kind in "iu" and "x" not in scales:
        panel.axes.locator_params(axis="x", integer=True)
    panel.axes.margins(0.06)
    panel.trim()
    low, high = panel.axes.get_xlim()
    panel.axes.set(xlim=(low, high), ylim=panel.axes.get_ylim())
    for overlay in overlays:
        panel.theory(*overlay)
    lognormal = "eps_d" in graph.table
    if lognormal and graph.across == Scaling() and low < TRANSITIONS.get(graph.axis, math.nan) < high:
        panel.transition(graph.axis)


def _log_scale(letter: str, values: Any, name: str, asked: str | None, suits: bool) -> str:
    positive = values.dtype.kind in "iuf" and values.min() > 0
    if asked is None:
        return letter if suits and positive and values.max() >= 8 * values.min() else ""
    if letter in asked and not positive:
        raise ValueError(f"{name} is not always positive here, so it cannot have a logarithmic axis")
    return letter if letter in asked else ""


def _curve(graph: Graph, method: str, rows: list[Row]) -> tuple[Any, Any] | None:
    ensemble = ensemble_of(rows[0])
    if ensemble is None or (line := ensemble.predict(graph.name, method, size_of(rows[0]))) is None:
        return None
    at, unit = graph.place(rows, line[0])
    return at, np.asarray(line[1], float) / unit


def _line(graph: Graph, method: str, rows: list[Row]) -> tuple[Any, Any] | None:
    """A predicted number, against the axis."""
    if isinstance(rows[0]["at"], str):
        return None
    if graph.axis in _STEPS and isinstance(ensemble_of(rows[0]), Lognormal):
        steps = 20 if quantity(graph.name).group == "rules" else _STEPS[graph.axis]
        reach = 1.1 if len(rows) == 1 else 1  # A lone point gets a short piece of the line.
        span = np.geomspace(rows[0]["at"] / reach, rows[-1]["at"] * reach, steps)
        rows = [_moved(rows[0], graph, at) for at in span]
    elif len(rows) == 1:
        return None
    ensembles = [ensemble_of(row) for row in rows]
    values = [
        one and one.predict(graph.name, method, size_of(row))
        for one, row in zip(ensembles, rows, strict=True)
    ]
    at, unit = graph.place(rows, [row["at"] for row in rows])
    # The closed forms of different phases do not join.
    branches = [one and method == "paper" and one.branch for one in ensembles]
    gaps = [i for i in range(1, len(rows)) if branches[i] != branches[i - 1]]
    return np.insert(at.astype(float), gaps, np.nan), np.insert(np.array(values, float) / unit, gaps, np.nan)


def _moved(row: Row, graph: Graph, at: float) -> Row:
    """The row at another place on the axis. Of x and eps_d, the one that the series keeps fixed stays."""
    at = round(at) if graph.axis in _LAYERS else at
    row = row | {graph.axis: at, "at": at}
    for size, (temperature, eps) in _LAYERS.items():
        if graph.axis == eps or (graph.axis == size and _keeps(graph, eps, temperature)):
            row[temperature] = None
    return row | columns_of(ensemble) if (ensemble := ensemble_of(row)) else row


def _keeps(graph: Graph, eps: str, temperature: str) -> bool:
    return eps in graph.series or graph.table[eps].nunique() < graph.table[temperature].nunique()
