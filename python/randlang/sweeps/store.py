"""A sweep's folder. Results are immutable Parquet files with unique names, each renamed into place whole.

So there is no lock and no index: a kill or a full disk loses only unwritten results, and sweeps that share a
folder at worst repeat a task. Rows of one task are merged when they are read.
"""

import io
import json
import secrets
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .. import _core
from .._files import StrPath, write_whole
from ..measure.catalogue import is_quantity
from .points import CURVES, SIZES

FORMAT_VERSION = 1
POINT_SCHEMA = pa.schema(
    {
        "N": pa.int64(),
        "x": pa.float64(),
        "eps_d": pa.float64(),
        "T": pa.int64(),
        "y": pa.float64(),
        "eps_s": pa.float64(),
        "trees": pa.string(),
        "mean_length": pa.float64(),
        "root": pa.string(),
        "measure": pa.string(),
        **dict.fromkeys(SIZES, pa.int64()),
        "method": pa.string(),
        "rows": pa.int64(),
        "seed": pa.uint64(),
        "point": pa.string(),
    }
)
PARAMETERS: list[str] = POINT_SCHEMA.names[:-1]
KEY = ["point", "replica"]
PROVENANCE = ["grammar_seed", "point", "what", "stream_version", "version"]
_METADATA = b"randlang.sweep"
_STALE_SECONDS = 86_400


def measurements(frame: pd.DataFrame) -> list[str]:
    """The columns that hold measured numbers, without their errors."""
    others = {*PARAMETERS, *PROVENANCE, "replica", "grammars"}
    return [name for name in frame.columns if name not in others and is_quantity(name)]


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


class Store:
    """The files of one folder."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self._results = self.folder / "results"

    def prepare(self) -> None:
        """Refuses a folder that cannot be written, before any work, and clears what old kills left."""
        if self.folder.exists() and not self.folder.is_dir():
            raise ValueError(f"{self.folder} is a file, and a sweep needs a folder")
        self._results.mkdir(parents=True, exist_ok=True)
        probe = self._results / f".{secrets.token_hex(8)}.partial"
        probe.touch()
        probe.unlink()
        for path in self._results.glob(".*.partial"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _STALE_SECONDS:
                    path.unlink()

    def write(self, tables: Iterable[pa.Table]) -> None:
        now = datetime.now(UTC)
        about = {"format_version": FORMAT_VERSION, "version": _core.version, "written": now.isoformat()}
        table = _join(tables).replace_schema_metadata({_METADATA: json.dumps(about)})
        # Measured numbers never repeat, so that a dictionary of them would only cost time.
        repeating = [*POINT_SCHEMA.names, "what", "stream_version", "version"]
        repeating += [f"{name}.list.element" for name in table.column_names if "." in name]
        encoded = pa.BufferOutputStream()
        pq.write_table(table, encoded, use_dictionary=repeating, write_statistics=False)
        with write_whole(self._results / f"{now:%Y%m%dT%H%M%S}-{secrets.token_hex(6)}.parquet") as file:
            file.write(encoded.getvalue())

    def read(self, keep: Callable[[str], bool]) -> pa.Table | None:
        """The stored rows, repeats included, with the columns whose names pass `keep`."""
        paths = sorted(path for path in self._results.glob("*.parquet") if not path.name.startswith("."))
        return _join(_read_file(path, keep) for path in paths) if paths else None

    def done(self, what: str) -> dict[str, Any]:
        """By point, the replicas for which everything in `what` is stored, from today's sentence stream."""
        table = self.read([*KEY, "what", "stream_version"].__contains__)
        if table is None:
            return {}
        frame = _merged(table.filter(pc.field("stream_version") == _core.stream_version))
        enough = [label for label in frame["what"].unique() if set(what.split()) <= set(label.split())]
        frame = frame[frame["what"].isin(enough)]
        replicas = frame["replica"].to_numpy()
        return {str(point): replicas[rows] for point, rows in frame.groupby("point").indices.items()}


def _join(tables: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default")


def _read_file(path: Path, keep: Callable[[str], bool]) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            schema = file.schema_arrow
            version = json.loads((schema.metadata or {}).get(_METADATA, "{}")).get("format_version")
            table = file.read([name for name in schema.names if keep(name)], use_threads=False)
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{path} is damaged: delete it, and the sweep will redo its tasks") from None
    if version is None:
        raise ValueError(f"{path} is not the result of a sweep: move it out of that folder")
    if version != FORMAT_VERSION:
        raise ValueError(f"{path} has format {version}, and this release reads format {FORMAT_VERSION}")
    return table


def _merged(table: pa.Table) -> pd.DataFrame:
    """One row a task, with all that was measured for it from its newest sentence stream."""
    frame: pd.DataFrame = table.to_pandas(use_threads=False)
    if not frame.duplicated(KEY).any():
        return frame
    frame = frame[frame["stream_version"] == frame.groupby(KEY)["stream_version"].transform("max")]
    codes, labels = pd.factorize(frame["what"])
    # One flag for each label, so that their union is worked out once for each combination.
    flags = pd.get_dummies(codes).set_axis(frame.index).groupby([frame[name] for name in KEY]).max()
    combinations, which = np.unique(flags.to_numpy(), axis=0, return_inverse=True)
    unions = np.array([" ".join(sorted(set(" ".join(labels[row]).split()))) for row in combinations])
    merged = frame.groupby(KEY).last().reset_index()
    return merged.assign(what=unions[which.ravel()])


def read_sweep(folder: StrPath, *, curve: str | None = None) -> pd.DataFrame:
    """Every result in a sweep's folder: a row for each grammar, sorted by the parameters and the replica.

    Given the name of a stored `curve`, there is a row for each of its points instead, in `at` and `value`.
    """
    if curve is not None and curve not in CURVES:
        raise ValueError(f"there is no curve {curve!r}: choose from {', '.join(CURVES)}")
    frame = read_rows(Store(folder), curve)
    if frame is None:
        raise ValueError(f"{folder} holds no results of a sweep")
    return frame


def read_rows(store: Store, curve: str | None = None, only: Any = None) -> pd.DataFrame | None:
    """`only` is an Arrow expression that picks rows."""
    labels = {*PARAMETERS, *PROVENANCE, "replica"}
    table = store.read(
        lambda name: name in labels or name.startswith(f"{curve}.") if curve else "." not in name
    )
    if table is not None and only is not None:
        table = table.filter(only)
    if table is None or not len(table):
        return None
    unused = [name for name in PARAMETERS if table[name].null_count == len(table)]
    table = table.drop_columns(unused)
    first = [*(name for name in PARAMETERS if name not in unused), "replica"]
    if curve is not None:
        return _points_of_curve(table, curve, first, store.folder)
    frame = _merged(table).sort_values(first, ignore_index=True)
    return frame[[*first, *sorted(frame.columns.difference([*first, *PROVENANCE])), *PROVENANCE]]


def _points_of_curve(table: pa.Table, curve: str, first: list[str], folder: Path) -> pd.DataFrame:
    at, value = f"{curve}.at", f"{curve}.value"
    if at not in table.column_names:
        raise ValueError(f"{folder} does not hold the curve {curve}: sweep again with --curves {curve}")
    frame = table.drop_columns([at, value]).to_pandas()
    frame["points"] = pc.list_value_length(table[at]).fill_null(0).to_numpy()
    frame = frame[frame["stream_version"] == frame.groupby(KEY)["stream_version"].transform("max")]
    frame = frame.sort_values([*first, "points"]).drop_duplicates(KEY, keep="last")
    curves = table.select([at, value]).take(frame.index.to_numpy())
    long: pd.DataFrame = frame.loc[frame.index.repeat(frame["points"]), [*first, "point"]].reset_index(
        drop=True
    )
    long.insert(len(first), "at", pc.list_flatten(curves[at]).to_numpy())
    long.insert(len(first) + 1, "value", pc.list_flatten(curves[value]).to_numpy())
    return long


def write_table(frame: pd.DataFrame, path: StrPath) -> None:
    """A table of results as CSV, with every digit. The file appears only once it is whole."""
    with write_whole(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        frame.to_csv(text, index=False, lineterminator="\n")
        text.detach()
