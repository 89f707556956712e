"""Runs what a sweep still lacks, and stores the results as they come."""

import inspect
import os
import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .. import _core
from .._arguments import count, thread_count
from .._files import StrPath
from .._outputs import check_output, output_folder
from .._progress import Progress, ProgressOption, progress_line
from ..ensembles import BUILT_IN, Lognormal, identity
from ..measure.catalogue import DEFAULT, OBSERVABLES, What
from .columns import parameters
from .folder import Folder
from .grid import grid
from .methods import with_default_methods
from .store import finished, read_rows, stored_tasks, table_of_points, to_table, write_table
from .users import UsersCode
from .work import Batch, Observable, Wanted, Work, chosen_ensemble, run

_BYTES_PER_TASK = 2000
_MOST_HELD_BYTES = 1 << 26


def sweep(
    N: Any = None,
    *,
    out: StrPath,
    ensemble: Any = None,
    tokens: Any = None,
    sentences: Any = None,
    branchings: Any = None,
    seed: Any = 0,
    grammars: int = 20,
    what: What | None = None,
    curves: What = (),
    observables: Mapping[str, Observable] | None = None,
    method: str | None = None,
    block_length: int = 3,
    distance: int = 16,
    rows: float | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: ProgressOption = None,
    **axes: Any,
) -> pd.DataFrame:
    """Measure `grammars` grammars at every point of a grid, doing only what the folder `out` lacks.

    The axes are the fields of the `ensemble` (by default `ensembles.Lognormal`: N, x, T, ...), the corpus
    length and the seed. Each is a value, a list, or text such as "10,20" or "0.001:1:13" (13 values, evenly
    spaced in the logarithm). Grammar i of a point is that of `simulate`. `observables` maps names to
    functions of (language, corpus). `method` is "fast" by default where that covers the grid, and otherwise
    "sampled". `scheduler` is the address of a Dask scheduler, a Client or a cluster; without one, `workers`
    threads of this process work, and any of them may call `progress`.

    Returns this grid's rows of `read_sweep(out)`. Its `attrs` count the tasks that "ran", were "reused" and
    "failed". Failures give a warning, are listed in failures.csv, and are tried again by the next run.
    """
    kind, given, fields = chosen_ensemble(N, ensemble, axes, KEYWORDS)
    sizes = {"tokens": tokens, "sentences": sentences, "branchings": branchings}
    points = grid(
        kind, given, fields, sizes, seed=seed, method="sampled" if method is None else method, rows=rows
    )
    usual = [name for name in DEFAULT if method != "fast" or "fast" in OBSERVABLES[name].methods]
    wanted = Wanted.of(kind, usual if what is None else what, curves, observables, block_length, distance)
    grammars = count("grammars", grammars, least=1)
    _core.require_memory(float(len(points)) * grammars * _BYTES_PER_TASK, "the table of the sweep's tasks")
    if workers is not None and scheduler is not None:
        raise ValueError("give workers or scheduler, not both: a cluster brings its own workers")
    threads = thread_count(None if workers is None else count("workers", workers, least=1))
    if not isinstance(out, str | os.PathLike) or not os.fspath(out):
        raise ValueError(f"out must name a folder, not {out!r}")

    folder, functions = Folder(output_folder(out)), wanted.observables
    stored = stored_tasks(folder)  # which also tells the folder what users' code has read
    own = {name: UsersCode(function, name, "", folder.inputs) for name, function in functions.items()}
    wanted = replace(wanted, observables={f"{name}@{own[name].code}": functions[name] for name in own})
    if kind not in BUILT_IN.values():
        own[f"class {kind.__name__}"] = UsersCode(kind, kind.__name__, kind.__name__, folder.inputs)
    folder.ours = {name: one.code for name, one in own.items()}
    names = identity(kind, folder.ours.get(f"class {kind.__name__}"))
    replicas = np.arange(grammars, dtype=np.uint64)
    if method is None and kind is Lognormal:
        points = with_default_methods(points, wanted, grammars, stored)
    named = {columns["point"]: (point, columns) for point in points for columns in [point.columns(names)]}
    for point in points:
        Work(point, wanted, replicas[:0]).check()

    with progress_line("sweeping", progress) as report:
        recorder = _Recorder(folder, [columns for _, columns in named.values()], wanted.label(), own, report)
        folder.prepare()
        done = finished(stored, wanted.label())
        work = [Work(point, wanted, _missing(replicas, done.get(key))) for key, (point, _) in named.items()]
        recorder.total = sum(len(one.replicas) for one in work)
        try:
            if recorder.total and scheduler is None:
                run(work, threads, recorder.add)
            elif recorder.total:
                from .cluster import run_on_cluster

                run_on_cluster(work, scheduler, recorder.add)
        finally:
            recorder.flush()
            for one in own.values():
                one.finish()
    failed = recorder.report_failures()

    frame = read_rows(folder, only=pc.field("point").isin(list(named)) & (pc.field("replica") < grammars))
    folder.write_header(changed=recorder.total > failed)
    frame = pd.DataFrame(columns=[*recorder.points.column_names, "replica"]) if frame is None else frame
    reused = len(named) * grammars - recorder.total
    frame.attrs = {"ran": recorder.total - failed, "reused": reused, "failed": failed}
    frame.attrs["task_seconds"] = recorder.seconds
    return frame


KEYWORDS = list(inspect.signature(sweep).parameters)[:-1]


def _missing(replicas: Any, done: Any) -> Any:
    return replicas if done is None else np.delete(replicas, done[done < len(replicas)])


class _Recorder:
    """Takes the core's batches. It writes every half second at first, and every half minute in a long run."""

    def __init__(
        self, folder: Folder, points: list[Any], what: str, own: dict[str, UsersCode], progress: Progress
    ) -> None:
        self._folder, self._what, self._own, self._progress = folder, what, own, progress
        self.points = table_of_points(points)
        self._named = {str(one).rpartition("@")[0] for point in points if own for one in point.values()}
        self.total, self.seconds, self._finished = 0, 0.0, 0
        self._start = self._written = time.monotonic()
        self._held: list[pa.Table] = []
        self._held_bytes = 0
        self._failures: list[tuple[int, int, str]] = []
        self._failures_file = folder.path / "failures.csv"
        if self._failures_file.exists():
            check_output(self._failures_file, ".csv", mark=b",replica,cause")

    def add(self, batch: Batch) -> None:
        rows = len(batch["jobs"])
        self._failures += batch["failures"]
        self._finished += rows + len(batch["failures"])
        self.seconds += batch["seconds"]
        if rows:
            self._held.append(to_table(batch, self.points, self._what))
            self._held_bytes += self._held[-1].get_total_buffer_size()
        now = time.monotonic()
        period = min(max((now - self._start) / 20, 0.5), 30)
        # A long task is written at once, since the next batch may be as long in coming.
        if (
            max(now - self._written, batch["seconds"] / max(rows, 1)) >= period
            or self._held_bytes > _MOST_HELD_BYTES
        ):
            self.flush()
        if rows or batch["failures"] or batch["running"]:
            self._progress(self._finished + batch["running"], self.total)

    def flush(self) -> None:
        if self._held:
            for one in self._own.values():
                one.note(self._named)
            self._folder.write(self._held)
        self._held, self._held_bytes, self._written = [], 0, time.monotonic()

    def report_failures(self) -> int:
        """failures.csv describes the last run alone."""
        path = self._failures_file
        if not self._failures:
            path.unlink(missing_ok=True)
            return 0
        jobs, replicas, causes = zip(*sorted(self._failures), strict=True)
        table = self.points.take(list(jobs)).to_pandas().dropna(axis=1, how="all")
        table = table[[*parameters(table), "point"]]
        write_table(table.assign(replica=replicas, cause=causes), path)
        shown = [name for name in table.select_dtypes("number") if name != "eps_d"][:2]
        where = ", ".join(f"{name} = {table[name][0]:.12g}" for name in shown)
        message = f"{len(jobs)} of {self.total} tasks failed (see {path}); the first, at {where}: {causes[0]}"
        warnings.warn(message, stacklevel=3)
        return len(jobs)
