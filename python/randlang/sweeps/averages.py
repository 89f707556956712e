"""Means over the grammars of each point. Grammars of different seeds are pooled."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..measure import average_columns, mean_curve
from ..measure.catalogue import is_quantity
from .store import KEY, PARAMETERS, measurements


def _by_point(frame: pd.DataFrame) -> Iterator[tuple[dict[str, Any], NDArray[np.intp]]]:
    names = [name for name in PARAMETERS if name in frame.columns and name != "seed"]
    if not names or frame.empty:
        raise ValueError("give one or more rows of a sweep, as read_sweep returns them")
    groups = frame.groupby(names, dropna=False).ngroup().to_numpy()
    order = np.argsort(groups, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    points: list[Any] = frame[names].iloc[[rows[0] for rows in parts]].to_dict("records")
    return zip(points, parts, strict=True)


def averages(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each point of `read_sweep`'s table: `grammars`, each mean, and its standard error NAME_error.

    `measure.average_columns` says where a mean gives way to quartiles, or has no value.
    """
    names = measurements(frame)
    columns = {
        name: frame[name].to_numpy(float) for name in frame.columns if name in names or not is_quantity(name)
    }
    means = [
        point
        | {"grammars": len(rows)}
        | average_columns({name: values[rows] for name, values in columns.items()})
        for point, rows in _by_point(frame)
    ]
    return pd.DataFrame(means)


def average_curves(frame: pd.DataFrame, *, pad: bool = False) -> pd.DataFrame:
    """The mean curve of each point, from `read_sweep(folder, curve=...)`, in `at`, `value` and `value_error`.

    With `pad`, as suits spectra, a grammar that lacks some `at` counts as 0 there. Otherwise only
    the `at` that every grammar has are kept.
    """
    points, grammar = frame[["at", "value"]].to_numpy().T, frame.groupby(KEY).ngroup().to_numpy()
    means = []
    for point, rows in _by_point(frame):
        curves = np.split(points[:, rows], np.flatnonzero(np.diff(grammar[rows])) + 1, axis=1)
        at, value, error = mean_curve(curves, pad=pad)
        means.append(
            pd.DataFrame(point | {"grammars": len(curves), "at": at, "value": value, "value_error": error})
        )
    return pd.concat(means, ignore_index=True)


def varied(frame: pd.DataFrame, besides: Sequence[str] = ()) -> list[str]:
    """The parameters that tell the points apart, given those `besides`. Of x and eps_d, the one set."""
    names = [name for name in PARAMETERS if name in frame.columns and name != "seed"]
    points = frame[names].drop_duplicates()
    for temperature, eps in (("x", "eps_d"), ("y", "eps_s")):
        if eps in names:
            names.remove(eps if points[eps].nunique() >= points[temperature].nunique() else temperature)
    chosen = list(besides)
    for name in names:
        before = len(points[chosen].drop_duplicates()) if chosen else 1
        if name not in chosen and len(points[[*chosen, name]].drop_duplicates()) > before:
            chosen.append(name)
    return chosen[len(besides) :]
