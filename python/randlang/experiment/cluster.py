"""Feeds a Dask cluster. Dask runs a lost worker's parts again elsewhere, and the client alone writes.

Work travels as bytes that only a worker opens, so the scheduler needs no randlang.
"""

import functools
import io
import logging
import pickle
import queue
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._extras import needs_extra
from .._fingerprint import Fingerprint
from .users import READ, files_read
from .work import Batch, Work, cause_of, run

with needs_extra("cluster"):
    import cloudpickle
    from distributed import Client, get_worker

_PART_SECONDS = 0.5
_FEWEST_PARTS = 32
_QUIET_SECONDS = 3


def run_on_cluster(work: list[Work], scheduler: Any, deliver: Callable[[Batch], None]) -> None:
    parts, running, finished = _Parts(work), dict[Any, tuple[int, Any]](), queue.SimpleQueue[Any]()

    def call(payload: bytes, *arguments: Any) -> Any:
        return pickle.loads(payload)(*arguments)

    with _connect(scheduler) as client:
        room, idle = 0, _Idle(client)
        try:
            while parts.waiting or running:
                # Parts beyond the number of threads tell an adaptive cluster to grow.
                if len(running) <= room // 2:
                    room = max(_FEWEST_PARTS, 4 * _threads(client))
                    while parts.waiting and len(running) < room:
                        job, replicas = parts.take()
                        with _while_connected(client):
                            future = client.submit(
                                call, parts.payloads[job], job, replicas.tobytes(), pure=False
                            )
                        running[future] = job, replicas
                        future.add_done_callback(finished.put)
                try:
                    future = finished.get(timeout=0.5)
                except queue.Empty:
                    idle.check()
                    continue
                job, replicas = running.pop(future)
                batches = _result(client, future, job, replicas)
                parts.learn(job, len(replicas), sum(batch["seconds"] for batch in batches))
                for batch in batches:
                    for owner, paths in batch.get("read", {}).items():
                        READ[owner] |= paths
                    deliver(batch)
        finally:
            for future in running:
                future.release()


def _run_part(work: Work, versions: tuple[str, int], job: int, replicas: bytes) -> list[Batch]:
    """What a worker runs, on one thread. It needs no shared disk: the batches travel back."""
    if versions != (_core.version, _core.stream_version):
        raise ValueError(
            f"a worker has randlang {_core.version}, which differs from the client's {versions[0]}"
        )
    if (worker := get_worker()).nanny:
        # The nanny kills a worker at 95% of its limit, with every task that it holds.
        _core.limit_memory(0.9 * (worker.memory_manager.memory_limit or 0))
    batches: list[Batch] = []

    def keep(batch: Batch) -> None:
        batch["jobs"][:], batch["running"] = job, 0
        batch["failures"] = [(job, replica, cause) for _, replica, cause in batch["failures"]]
        batch["read"] = {owner: files_read(owner) for owner in (type(work.point.ensemble).__name__, "")}
        if len(batch["jobs"]) or batch["failures"]:
            batches.append(batch)

    run([replace(work, replicas=np.frombuffer(replicas, np.uint64))], 1, keep)
    return batches


def _result(client: Any, future: Any, job: int, replicas: Any) -> list[Batch]:
    if future.status == "error":  # Whatever a worker can die of, the other points go on.
        failures = [(job, int(replica), cause_of(future.exception())) for replica in replicas]
        return [{"jobs": (), "failures": failures, "seconds": 0.0, "running": 0}]
    with _while_connected(client):
        batches: list[Batch] = future.result()
    return batches


class _Parts:
    """Cuts the work into parts, taking the points in turn. A point's parts grow once its cost is known."""

    def __init__(self, work: list[Work]) -> None:
        self.waiting = deque((job, one.replicas) for job, one in enumerate(work) if len(one.replicas))
        self.sizes: dict[int, int] = {}
        self.payloads = {job: _packed(replace(work[job], replicas=left[:0])) for job, left in self.waiting}

    def take(self) -> tuple[int, Any]:
        job, replicas = self.waiting.popleft()
        size = self.sizes.get(job, 1)
        if len(replicas) > size:
            self.waiting.append((job, replicas[size:]))
        return job, replicas[:size]

    def learn(self, job: int, tasks: int, seconds: float) -> None:
        self.sizes[job] = max(1, int(_PART_SECONDS * tasks / max(seconds, 1e-6)))


def _packed(work: Work) -> bytes:
    """A user's own modules travel whole: a worker may lack them, or hold an earlier version."""
    data = io.BytesIO()
    with ExitStack() as stack:
        try:
            reached = Fingerprint((work.point.ensemble, work.wanted.observables))
            if reached.imported:
                raise ImportError(f"import {min(reached.imported)} at the top of the file, not in a function")
            for name in reached.modules & sys.modules.keys() - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            _Pickler(data).dump(functools.partial(_run_part, work, (_core.version, _core.stream_version)))
        except Exception as error:  # The protocol of pickling may raise anything.
            raise ValueError(f"your ensemble or observables cannot be sent to Dask: {error}") from error
    return data.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # Pickle sends a cached function by its name alone.
        if hasattr(type(value), "cache_info"):
            return functools.cache, (value.__wrapped__,)
        return super().reducer_override(value)


class _Idle:
    """Says what the sweep waits for, once each time that the cluster is left without workers."""

    def __init__(self, client: Any) -> None:
        self._client, self._due = client, time.monotonic() + _QUIET_SECONDS

    def check(self) -> None:
        if _threads(self._client):
            self._due = time.monotonic() + _QUIET_SECONDS
        elif time.monotonic() > self._due:
            self._due, address = float("inf"), self._client.scheduler.address
            print(
                f"waiting for workers: the Dask scheduler at {address} has none", file=sys.stderr, flush=True
            )


def _threads(client: Any) -> int:
    with _while_connected(client):
        if client.status != "running":
            raise CancelledError
        return int(sum(client.nthreads().values()))


@contextmanager
def _while_connected(client: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, CancelledError | OSError) or client.status != "running":
            raise ConnectionError("the Dask scheduler is gone; run the sweep again to resume it") from None
        raise


@contextmanager
def _connect(scheduler: Any) -> Iterator[Any]:
    if isinstance(scheduler, Client):
        yield scheduler
        return
    if not isinstance(scheduler, str) and not hasattr(scheduler, "scheduler_address"):
        raise ValueError(f"scheduler must be an address, a Client or a cluster, not {scheduler!r}")
    if scheduler == "":
        raise ValueError("the scheduler's address is empty")
    with ExitStack() as stack:
        # A client logs a lost scheduler as errors and tracebacks, and we say it in one line.
        for log in map(logging.getLogger, ("distributed.client", "distributed.batched", "distributed.utils")):
            log.addFilter(_no_error)
            stack.callback(log.removeFilter, _no_error)
        try:
            client = Client(scheduler, set_as_default=False)
        except OSError:
            raise ConnectionError(f"no Dask scheduler answers at {scheduler}") from None
        try:
            yield client
        finally:
            with suppress(OSError, CancelledError):
                client.close()


def _no_error(record: logging.LogRecord) -> bool:
    return record.levelno < logging.ERROR and not record.exc_info
