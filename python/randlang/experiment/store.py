"""The rows of a sweep, as they are stored and as they are read. The rows of one task are merged.

A user's observable is stored as NAME@FINGERPRINT. On reading, the function that had the name last gets it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .. import _core
from .._files import StrPath
from .._tables import write_csv
from ..ensembles.base import SIZES
from ..measure.catalogue import QUANTITIES
from .columns import CURVES, KEY, PROVENANCE, parameters
from .folder import Folder


def table_of_points(points: Sequence[dict[str, Any]]) -> pa.Table:
    columns = {}
    for name in dict.fromkeys(name for point in points for name in point):
        values = [point.get(name) for point in points]
        try:
            columns[name] = pa.array(values, pa.uint64() if name == "seed" else None)
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            columns[name] = pa.array([value if value is None else str(value) for value in values])
    return pa.table(columns)


def to_table(batch: dict[str, Any], points: pa.Table, what: str) -> pa.Table:
    """The rows of a batch of the core, whose job i is at row i of `points`."""
    rows = len(batch["jobs"])
    taken = points.take(batch["jobs"])
    columns = dict(zip(taken.column_names, taken.columns, strict=True))
    columns |= {"replica": batch["replicas"].astype(np.int64), "grammar_seed": batch["seeds"]}
    constants = {"what": what, "stream_version": _core.stream_version, "version": _core.version}
    columns |= {name: pa.repeat(value, rows) for name, value in constants.items()}
    for name, values in batch["numbers"].items():
        columns[f"sampled_{name}" if name in SIZES else name] = values
    for name, (ends, x, y) in batch["curves"].items():
        columns[f"{name}.at"], columns[f"{name}.value"] = (
            pa.LargeListArray.from_arrays(ends, v) for v in (x, y)
        )
    return pa.table(columns)


def stored_tasks(folder: Folder) -> pa.Table | None:
    """Which tasks the folder holds, without their results."""
    return folder.read([*KEY, "method", "what", "stream_version"].__contains__)


def finished(tasks: pa.Table | None, what: str) -> dict[str, Any]:
    """By point, the replicas for which everything in `what` is stored, from today's sentence stream."""
    if tasks is None:
        return {}
    frame = _merged(tasks.drop_columns("method").filter(pc.field("stream_version") == _core.stream_version))
    enough = [label for label in frame["what"].unique() if set(what.split()) <= set(label.split())]
    frame = frame[frame["what"].isin(enough)]
    replicas = frame["replica"].to_numpy()
    return {str(point): replicas[rows] for point, rows in frame.groupby("point").indices.items()}


def _merged(table: pa.Table) -> pd.DataFrame:
    """One row a task, with all that was measured for it from its newest sentence stream."""
    frame: pd.DataFrame = table.to_pandas(use_threads=False)
    if not frame.duplicated(KEY).any():
        return frame
    frame = _newest_stream(frame)
    codes, labels = pd.factorize(frame["what"])
    # One flag for each label, so that their union is worked out once for each combination.
    flags = pd.get_dummies(codes).set_axis(frame.index).groupby([frame[name] for name in KEY]).max()
    combinations, which = np.unique(flags.to_numpy(), axis=0, return_inverse=True)
    unions = np.array([" ".join(sorted(set(" ".join(labels[row]).split()))) for row in combinations])
    merged = frame.groupby(KEY).last().reset_index()
    return merged.assign(what=unions[which.ravel()])


def _newest_stream(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame["stream_version"] == frame.groupby(KEY)["stream_version"].transform("max")]


def read_sweep(folder: StrPath, *, curve: str | None = None) -> pd.DataFrame:
    """Every result in a sweep's folder: a row for each grammar, sorted by the parameters and the replica.

    Given the name of a stored `curve`, there is a row for each of its points instead, in `at` and `value`.
    A grammar whose corpus gave no point at all has one row of NaN.
    """
    if curve is not None and curve not in CURVES:
        raise ValueError(f"there is no curve {curve!r}: choose from {', '.join(CURVES)}")
    frame = read_rows(Folder(folder), curve)
    if frame is None:
        raise ValueError(f"{folder} holds no results of a sweep")
    return frame


def read_rows(folder: Folder, curve: str | None = None, only: Any = None) -> pd.DataFrame | None:
    """`only` is an Arrow expression that picks rows. A column that none of them has is left out."""
    table = folder.read(lambda name: "." not in name or name.startswith(f"{curve}."))
    if table is not None and only is not None:
        table = table.filter(only)
    if table is None or not len(table):
        return None
    table = table.select([name for name in table.column_names if table[name].null_count < len(table)])
    if "ensemble" in table.column_names:
        named = table["ensemble"].fill_null("Lognormal")
        table = table.drop_columns("ensemble").append_column("ensemble", named)
    if curve is not None:
        return _points_of_curve(table, curve, folder)
    frame = _name_observables(_merged(table), folder.latest)
    first, last = [*parameters(frame), "replica"], [name for name in PROVENANCE if name in frame]
    frame = frame.sort_values(first, ignore_index=True)
    frame = frame[[*first, *sorted(frame.columns.difference([*first, *last])), *last]]
    if "ensemble_hash" in frame:
        frame.attrs["latest"] = [code for name, code in folder.latest.items() if name.startswith("class ")]
    return frame


def _name_observables(frame: pd.DataFrame, latest: dict[str, str]) -> pd.DataFrame:
    """An earlier function's column keeps its fingerprint, and goes once the latest has done all its tasks."""
    if not latest:
        return frame
    labels = {label: set(label.split()) for label in frame["what"].unique()}
    names = {f"{name}@{code}": name for name, code in latest.items() if name not in frame}
    for word in {word for words in labels.values() for word in words if "@" in word} - names.keys():
        name = word.partition("@")[0]
        if name not in frame and all(
            f"{name}@{latest[name]}" in one for one in labels.values() if word in one
        ):
            names[word] = ""
    renamed = {old + end: new and new + end for old, new in names.items() for end in ("", "_error")}
    frame = frame.drop(columns=[old for old, new in renamed.items() if not new], errors="ignore")
    what = {
        label: " ".join(sorted(names.get(w, w) for w in words)).strip() for label, words in labels.items()
    }
    return frame.rename(columns=renamed).assign(what=frame["what"].map(what))


def _points_of_curve(table: pa.Table, curve: str, folder: Folder) -> pd.DataFrame:
    at, value = f"{curve}.at", f"{curve}.value"
    if at not in table.column_names:
        raise ValueError(f"{folder.path} does not hold the curve {curve}: sweep again with --curves {curve}")
    frame = table.drop_columns([at, value]).to_pandas()
    first, last = [*parameters(frame), "replica"], [name for name in ("point", "axes") if name in frame]
    frame["#points"] = pc.list_value_length(table[at]).fill_null(-1).to_numpy()
    frame = _newest_stream(frame).sort_values([*first, "#points"]).drop_duplicates(KEY, keep="last")
    frame = frame[frame["#points"] >= 0]
    rows = frame.index.repeat(frame["#points"].clip(lower=1))
    long: pd.DataFrame = frame[[*first, *last]].loc[rows].reset_index(drop=True)
    empty = np.flatnonzero(frame["#points"].loc[rows] == 0)
    for name, column in ("value", value), ("at", at):
        points = pc.list_flatten(table[column].take(frame.index.to_numpy())).to_numpy()
        long.insert(len(first), name, np.insert(points, empty - np.arange(len(empty)), np.nan))
    if QUANTITIES[curve].kind == "series":
        biases = frame.filter(regex=rf"^{curve}_\d+_bias$").to_dict("index")
        places = zip(rows, long["at"], strict=True)
        long[f"{curve}_bias"] = [biases[row].get(f"{curve}_{k:.0f}_bias", np.nan) for row, k in places]
    return long


def write_table(frame: pd.DataFrame, path: StrPath) -> None:
    """A table of results as CSV, with every digit. The file appears only once it is whole."""
    columns = [
        one.astype(object).where(one.notna(), None) if one.hasnans else one for _, one in frame.items()
    ]
    write_csv(path, list(frame.columns), zip(*(column.tolist() for column in columns), strict=True))
