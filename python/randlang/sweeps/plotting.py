"""Chooses and averages what `plot` shows."""

import difflib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._arguments import real
from .._files import StrPath
from ..experiment.average import average_curves, averages
from ..experiment.axes import items, numbers
from ..experiment.columns import CURVES, measurements, parameters, varied
from ..experiment.store import read_sweep
from .predictions import METHODS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_USUAL = ("hidden_entropy", "energy", "participation", "distinct_rules")
_MOST_SERIES = 40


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
    """A panel for each measurement or stored curve in `what`: means over grammars, with standard errors.

    Numbers are drawn `against` a parameter, by default the one with the most values. Every other parameter
    that varies makes a series, unless `where` picks its values. `collapse` divides out the leading dependence
    on N; `scale_x`, `scale_y` and `shift_x` try any other. `log` is "x", "y", "xy" or "none".
    """
    from ..plots.scaling import COLLAPSE, Scaling
    from ..plots.style import figure_format, save_figure
    from ..plots.sweep import Panel, along, sweep_figure

    if out is not None:
        figure_format(out)
    if log not in (None, "x", "y", "xy", "none"):
        raise ValueError(f"log must be x, y, xy or none, not {log!r}")
    methods = [_choice("theory", str(name).replace("-", "_"), [*METHODS, "none"]) for name in items(theory)]
    means = averages(_select(read_sweep(folder), where or {}))
    known = [name for name in measurements(means) if not name.startswith("sampled_")]
    names = items(what) or [name for name in _USUAL if name in means] or known[:4]
    against = _against(means, against)

    panels = []
    for name in names:
        if name in CURVES:
            rows = _select(read_sweep(folder, curve=name), where or {})
            table = average_curves(rows, pad=name.endswith(("spectrum", "frequencies")))
            table = table.merge(means.filter(regex=f"^({'|'.join(parameters(means))}|axes|sampled_.*)$"))
            axis, series = along(name), varied(table)
        else:
            _choice(
                "measurement", name, measurements(means), "; sweep again with --what or --curves for others"
            )
            table = means.dropna(subset=[name, against])
            table = table.assign(at=table[against], value=table[name], value_error=table[f"{name}_error"])
            axis, series = against, varied(table, [against])
        if series and len(table[series].drop_duplicates()) > _MOST_SERIES:
            raise ValueError(
                f"{name} would have over {_MOST_SERIES} series: use where to pick {' or '.join(series)}"
            )
        usual = COLLAPSE if collapse else {}
        across = Scaling.read(scale_x or usual.get(axis), real("shift_x", shift_x))
        panels.append(Panel(name, axis, table, series, across, Scaling.read(scale_y or usual.get(name))))
    figure = sweep_figure(panels, [name for name in methods if name != "none"], log)
    if out is not None:
        save_figure(figure, out)
    return figure


def _choice(kind: str, name: Any, known: list[str], advice: str = "") -> str:
    if name in known:
        return str(name)
    close = difflib.get_close_matches(str(name), known, 1)
    hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
    raise ValueError(f"there is no {kind} {name!r} here: {hint}{advice}")


def _select(frame: pd.DataFrame, where: Mapping[str, Any]) -> pd.DataFrame:
    """Numbers match to four digits, as legends print them, unless one matches exactly."""
    for key, given in where.items():
        name = _choice("parameter", key.replace("-", "_"), parameters(frame))
        have = frame[name].dropna().unique()
        numeric, chosen = pd.api.types.is_numeric_dtype(frame[name]), []
        for value in numbers(name, given) if numeric else map(str, items(given)):
            found = [one for one in have if one == value]
            if not found and frame[name].dtype == float:
                found = list(have[np.isclose(have, real(name, value), rtol=5e-4, atol=0)])
            if not found:
                raise ValueError(
                    f"no result has {name} = {value}: there are {', '.join(map(str, have[:30]))}"
                )
            chosen += found
        frame = frame[frame[name].isin(chosen)]
    return frame


def _against(means: pd.DataFrame, given: str | None) -> str:
    numeric = [name for name in parameters(means) if pd.api.types.is_numeric_dtype(means[name])]
    if given is not None:
        return _choice("parameter", given.replace("-", "_"), parameters(means))
    candidates = [name for name in varied(means) if name in numeric] or ["x"]
    return max(candidates, key=lambda name: (means[name].nunique(), name != "N"))
