"""Chooses and averages what `plot` shows."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from .._arguments import real
from .._files import StrPath
from .._outputs import MARK, is_folder, output_paths
from ..ensembles import METHODS
from ..experiment.average import average_curves, averages
from ..experiment.axes import items
from ..experiment.columns import foremost, measurements, parameters, varied
from ..experiment.store import read_sweep
from ..measure.catalogue import quantity
from .selection import abscissa, choice, chosen_rows, conditions, select, title

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_USUAL = ("hidden_entropy", "energy", "participation", "distinct_rules")
_MOST_SERIES = 40
_AVERAGED = ("", "_error", "_low", "_median", "_high")


def plot(
    folder: StrPath,
    what: Any = None,
    *,
    against: str | None = None,
    where: Mapping[str, Any] | None = None,
    theory: Any = "quenched,paper",
    collapse: bool = False,
    scale_x: str | None = None,
    scale_y: str | None = None,
    shift_x: float = 0,
    log: str | None = None,
    out: StrPath | None = None,
) -> "Figure":
    """A panel for each measurement or stored curve in `what`, as `averages` gives it.

    Numbers are drawn `against` a parameter, by default the one with the most values. Every other parameter
    that varies makes a series, unless `where` picks its values. `collapse` divides out the leading dependence
    on N; `scale_x`, `scale_y` and `shift_x` try any other. `log` is "x", "y", "xy" or "none".
    """
    from ..plots.scaling import Scaling, collapsing
    from ..plots.style import save_figure
    from ..plots.sweep import Graph, sweep_figure

    path = None if out is None else figure_path(out)
    if log not in (None, "x", "y", "xy", "none"):
        raise ValueError(f"log must be x, y, xy or none, not {log!r}")
    asked = [
        choice("theory", str(name).replace("-", "_"), [*METHODS, "all", "none"]) for name in items(theory)
    ]
    where = conditions(where)
    means = averages(chosen_rows(read_sweep(folder), where))
    against = abscissa(means, against)

    graphs = []
    for name in items(what) or _usual(means):
        axis = quantity(str(name)).axis
        table = _curves(folder, name, means, where) if axis else _numbers(name, means, against)
        if table.empty:
            raise ValueError(
                f"{name} has no mean here, since some grammars lack it: their corpora may be too short"
            )
        series = varied(table) if axis else varied(means.dropna(subset=against), [against])
        if series and len(table[series].drop_duplicates()) > _MOST_SERIES:
            raise ValueError(
                f"{name} would have over {_MOST_SERIES} series: use where to pick {' or '.join(series)}"
            )
        axis = axis or against
        across = Scaling.read(scale_x or (collapsing(axis) if collapse else None), real("shift_x", shift_x))
        up = Scaling.read(scale_y or (collapsing(name) if collapse else None))
        graphs.append(Graph(name, axis, table, series, across, up))
    methods = [method for method in METHODS if method in asked or "all" in asked]
    figure = sweep_figure(graphs, methods, log, title(pd.concat([graph.table for graph in graphs])))
    if path:
        save_figure(figure, path)
    return figure


def figure_path(out: StrPath, stem: str = "plot") -> Path:
    """The checked file that `out` names, or STEM.png if it is a folder."""
    from ..plots.style import figure_format

    if not is_folder(out):
        figure_format(out)
    return next(iter(output_paths(out, stem, {".png": MARK})))


def _usual(means: pd.DataFrame) -> list[str]:
    """Four of our measurements, and the user's own as they now are."""
    known = [name for name in measurements(means) if quantity(name).shown and not name.startswith("sampled_")]
    known = [name for name in known if means.filter([name, f"{name}_median"]).notna().any(axis=None)] or known
    ours = [name for name in _USUAL if name in known] or foremost(known)
    return ours + [name for name in known if not quantity(name).group and "@" not in name]


def _numbers(name: str, means: pd.DataFrame, against: str) -> pd.DataFrame:
    choice("measurement", name, measurements(means), "; sweep again with --what or --curves for others")
    values = {f"value{end}": means[name + end] for end in _AVERAGED if name + end in means}
    table = _points(means).assign(at=means[against], **values)
    return table.dropna(subset="at").dropna(subset=list(values), how="all")


def _curves(folder: StrPath, name: str, means: pd.DataFrame, where: Mapping[str, Any]) -> pd.DataFrame:
    # The points of a short curve are columns too, so it need not have been kept.
    if columns := [one for one in measurements(means) if re.fullmatch(rf"{name}_\d+", one)]:
        places = {one: int(one.rpartition("_")[2]) for one in columns}
        return pd.concat(_numbers(one, means.assign(at=at), "at") for one, at in places.items())
    rows = select(read_sweep(folder, curve=name), where)
    return average_curves(rows, pad=quantity(name).padded).merge(_points(means).drop(columns="grammars"))


def _points(means: pd.DataFrame) -> pd.DataFrame:
    """The columns that a prediction needs."""
    return means[[*parameters(means), *means.filter(regex="^(axes|grammars|sampled_.*)$")]]
