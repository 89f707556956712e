"""Means over the grammars of each point. Grammars of different seeds are pooled."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..measure import average, average_columns, mean_curve, mean_over_grammars
from ..measure.catalogue import is_quantity, quantity
from .columns import KEY, measurements, parameters


def _by_point(frame: pd.DataFrame) -> Iterator[tuple[dict[str, Any], NDArray[np.intp]]]:
    names = [name for name in parameters(frame) if name != "seed"] if isinstance(frame, pd.DataFrame) else []
    if not names or frame.empty:
        raise ValueError("give one or more rows of a sweep, as read_sweep returns them")
    groups = frame.groupby(names, dropna=False).ngroup().to_numpy()
    order = np.argsort(groups, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    names += ["axes"] if "axes" in frame else []
    points: list[Any] = frame[names].iloc[[rows[0] for rows in parts]].to_dict("records")
    return zip(points, parts, strict=True)


def averages(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each point of `read_sweep`'s table: `grammars`, and what `measure.average` gives for them.

    A quantity that was asked of only some of the grammars is their mean, and NAME_grammars counts them.
    """
    points = _by_point(frame)
    if "binder" in frame and "N" in frame:
        # Rows of format 1 may lack this column, which the Binder parameter needs.
        frame = frame.assign(hidden_symbols=frame.get("hidden_symbols", frame["N"]).fillna(frame["N"]))
    names = measurements(frame)
    owners = {name: name if is_quantity(name) else name.rpartition("_")[0] for name in frame.columns}
    columns = {name: frame[name].to_numpy(float) for name, owner in owners.items() if owner in names}
    sizes = {name: columns.pop(name) for name in names if name.startswith("sampled_")}
    which, labels = pd.factorize(frame["what"]) if "what" in frame else (np.zeros(len(frame), int), [""])

    @cache
    def askers(owner: str) -> frozenset[int]:
        asking = [i for i, label in enumerate(labels) if _asks(label, owner)]
        return frozenset(asking or range(len(labels)))

    means = []
    for mean, rows in points:
        mean["grammars"] = len(rows)
        present, alike = frozenset(which[rows].tolist()), dict[frozenset[int], list[str]]()
        for name in columns:
            alike.setdefault(askers(owners[name]) & present, []).append(name)
        for asking, together in alike.items():
            asked = rows if asking == present else rows[np.isin(which[rows], list(asking))]
            if len(asked):
                given = {name: columns[name] for name in together} | sizes
                found = average_columns({name: values[asked] for name, values in given.items()})
                mean |= {name: value for name, value in found.items() if not name.startswith("sampled_")}
            if 0 < len(asked) < len(rows):
                mean |= {f"{name}_grammars": len(asked) for name in together if name in names}
        for name, values in sizes.items():
            if len(known := values[rows][~np.isnan(values[rows])]):
                size = mean_over_grammars(known)
                mean[name], mean[f"{name}_error"] = size.value, size.error
        means.append(mean)
    return pd.DataFrame(means)


def _asks(label: str, name: str) -> bool:
    """Whether the rows whose `what` is `label` were to measure this quantity."""
    word, place = quantity(name).group or name, re.search(r"_(\d+)$", name)
    reaches = [reach for one, _, reach in (part.partition(":") for part in label.split()) if one == word]
    return any(not (reach and place) or int(place[1]) <= int(reach) for reach in reaches)


def average_curves(frame: pd.DataFrame, *, pad: bool = False) -> pd.DataFrame:
    """The mean curve of each point, from `read_sweep(folder, curve=...)`, in `at`, `value` and `value_error`.

    With `pad`, as suits spectra, a grammar that lacks some `at` counts as 0 there. Otherwise only
    the `at` that every grammar has are kept. Block entropies and information are as in `averages`.
    """
    biases = [name for name in frame.columns if name.endswith("_bias")]
    points, grammar = frame[["at", "value", *biases]].to_numpy().T, frame.groupby(KEY).ngroup().to_numpy()
    means = []
    for point, rows in _by_point(frame):
        curves = np.split(points[:, rows], np.flatnonzero(np.diff(grammar[rows])) + 1, axis=1)
        curves = [curve[:, ~np.isnan(curve[0])] for curve in curves]
        at, value, error = _mean_series(biases[0][:-5], curves) if biases else mean_curve(curves, pad=pad)
        means.append(
            pd.DataFrame(point | {"grammars": len(curves), "at": at, "value": value, "value_error": error})
        )
    return pd.concat(means, ignore_index=True)


def _mean_series(name: str, curves: list[NDArray[np.float64]]) -> Any:
    """The third row of each is its bias. "sentences" says that they were counted in corpora."""
    biases = [{f"{name}_{k:.0f}_bias": bias for k, _, bias in curve.T} for curve in curves]
    return average({name: c[:2], "sentences": 1.0, **b} for c, b in zip(curves, biases, strict=True))[name]
