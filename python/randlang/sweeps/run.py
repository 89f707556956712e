"""Runs what a sweep still lacks, and stores the results as they come."""

import os
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .. import _core
from .._arguments import count, thread_count
from .._files import StrPath
from ..measure.plan import DEFAULT, What
from .points import Wanted, Work, grid, tree_laws
from .store import PARAMETERS, POINT_SCHEMA, Store, read_rows, to_table, write_table

_BYTES_PER_TASK = 2000
_MOST_HELD_BYTES = 1 << 26


def sweep(
    N: Any = None,
    *,
    out: StrPath,
    x: Any = None,
    eps_d: Any = None,
    T: Any = None,
    y: Any = None,
    eps_s: Any = None,
    trees: Any = None,
    mean_length: Any = None,
    p_emit: Any = None,
    depth: Any = None,
    length: Any = None,
    root: Any = 0,
    measure: Any = "local",
    tokens: Any = None,
    sentences: Any = None,
    branchings: Any = None,
    seed: Any = 0,
    grammars: int = 20,
    what: What | None = None,
    curves: What = (),
    method: str = "sampled",
    block_length: int = 3,
    distance: int = 16,
    rows: float | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Callable[[float, float], None] | None = None,
) -> pd.DataFrame:
    """Measure `grammars` grammars at every point of a grid, doing only what the folder `out` lacks.

    Each argument from N to `seed` is an axis: a value, a list, or text such as "10,20" or "0.001:1:13" (13
    values, evenly spaced in the logarithm). Grammar i of a point is that of `simulate`. `scheduler` is the
    address of a Dask scheduler, a Client or a cluster; without one, `workers` threads of this process work,
    and any of them may call `progress`.

    Returns this grid's rows of `read_sweep(out)`. Its `attrs` count the tasks that "ran", were "reused" and
    "failed". Failures give a warning, are listed in failures.csv, and are tried again by the next run.
    """
    ensemble = {"N": N, "x": x, "eps_d": eps_d, "T": T, "y": y, "eps_s": eps_s}
    sizes = {"tokens": tokens, "sentences": sentences, "branchings": branchings}
    laws = tree_laws(trees, mean_length, p_emit, depth, length)
    points = grid(ensemble, laws, sizes, root=root, measure=measure, method=method, rows=rows, seed=seed)
    named = {columns["point"]: (point, columns) for point in points for columns in [point.columns()]}
    usual = [name for name in DEFAULT if method != "fast" or name != "words"]
    wanted = Wanted.of(usual if what is None else what, curves, block_length, distance)
    grammars = count("grammars", grammars, least=1)
    tasks = len(named) * grammars
    _core.require_memory(float(tasks) * _BYTES_PER_TASK, f"the table of {tasks} tasks")
    if workers is not None and scheduler is not None:
        raise ValueError("give workers or scheduler, not both: a cluster brings its own workers")
    threads = thread_count(None if workers is None else count("workers", workers, least=1))
    if not isinstance(out, str | os.PathLike) or not os.fspath(out):
        raise ValueError(f"out must name a folder, not {out!r}")

    replicas = np.arange(grammars, dtype=np.uint64)
    for point in points if method == "fast" else ():
        Work(point, wanted, replicas[:0]).job()  # Refuses what the method does not cover.

    store = Store(out)
    store.prepare()
    done = store.done(wanted.label())
    work = [Work(point, wanted, _missing(replicas, done.get(name))) for name, (point, _) in named.items()]
    described = pa.Table.from_pylist([columns for _, columns in named.values()], POINT_SCHEMA)
    recorder = _Recorder(store, described, wanted.label(), sum(len(one.replicas) for one in work), progress)
    try:
        if recorder.total and scheduler is None:
            _core.run_jobs([one.job() for one in work], threads, recorder.add)
        elif recorder.total:
            from .cluster import run_on_cluster

            run_on_cluster(work, scheduler, recorder.add)
    finally:
        recorder.flush()
    failed = recorder.report_failures()

    frame = read_rows(store, only=pc.field("point").isin(list(named)) & (pc.field("replica") < grammars))
    frame = pd.DataFrame(columns=[*PARAMETERS, "replica"]) if frame is None else frame
    frame.attrs = {"ran": recorder.total - failed, "reused": tasks - recorder.total, "failed": failed}
    frame.attrs["task_seconds"] = recorder.seconds
    return frame


def _missing(replicas: Any, done: Any) -> Any:
    return replicas if done is None else np.delete(replicas, done[done < len(replicas)])


class _Recorder:
    """Takes the core's batches. It writes every half second at first, and every half minute in a long run."""

    def __init__(
        self,
        store: Store,
        points: pa.Table,
        what: str,
        total: int,
        progress: Callable[[float, float], None] | None,
    ) -> None:
        self._store, self._points, self._what, self._progress = store, points, what, progress
        self.total, self.seconds, self._finished = total, 0.0, 0
        self._start = self._written = time.monotonic()
        self._held: list[pa.Table] = []
        self._held_bytes = 0
        self._failures: list[tuple[int, int, str]] = []

    def add(self, batch: dict[str, Any]) -> None:
        rows = len(batch["jobs"])
        self._failures += batch["failures"]
        self._finished += rows + len(batch["failures"])
        self.seconds += batch["seconds"]
        if rows:
            self._held.append(to_table(batch, self._points, self._what))
            self._held_bytes += self._held[-1].get_total_buffer_size()
        now = time.monotonic()
        period = min(max((now - self._start) / 20, 0.5), 30)
        # A long task is written at once, since the next batch may be as long in coming.
        if (
            max(now - self._written, batch["seconds"] / max(rows, 1)) >= period
            or self._held_bytes > _MOST_HELD_BYTES
        ):
            self.flush()
        if self._progress and (rows or batch["failures"]):
            self._progress(self._finished, self.total)

    def flush(self) -> None:
        if self._held:
            self._store.write(self._held)
        self._held, self._held_bytes, self._written = [], 0, time.monotonic()

    def report_failures(self) -> int:
        """failures.csv describes the last run alone."""
        path = self._store.folder / "failures.csv"
        if not self._failures:
            path.unlink(missing_ok=True)
            return 0
        jobs, replicas, causes = zip(*sorted(self._failures), strict=True)
        table = self._points.take(list(jobs)).to_pandas().dropna(axis=1, how="all")
        write_table(table.assign(replica=replicas, cause=causes), path)
        where = f"N = {table['N'][0]}, x = {table['x'][0]:g}"
        message = f"{len(jobs)} of {self.total} tasks failed (see {path}); the first, at {where}: {causes[0]}"
        warnings.warn(message, stacklevel=3)
        return len(jobs)
