"""Feeds a Dask cluster. Dask runs a lost worker's parts again elsewhere, and the client alone writes."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from .. import _core
from .._extras import needs_extra
from .points import Work
from .remote import run_part

with needs_extra("cluster"):
    from distributed import Client, as_completed

_PART_SECONDS = 0.5
_FEWEST_PARTS = 32


def _connect(scheduler: Any) -> AbstractContextManager[Any]:
    if isinstance(scheduler, Client):
        return nullcontext(scheduler)
    if not isinstance(scheduler, str) and not hasattr(scheduler, "scheduler_address"):
        raise ValueError(f"scheduler must be an address, a Client or a cluster, not {scheduler!r}")
    if scheduler == "":
        raise ValueError("the scheduler's address is empty")
    try:
        client: AbstractContextManager[Any] = Client(scheduler, set_as_default=False)
    except OSError:
        raise ConnectionError(f"no Dask scheduler answers at {scheduler}") from None
    return client


class _Parts:
    """Cuts the work into parts, taking the points in turn. A point's parts grow once its cost is known."""

    def __init__(self, work: list[Work]) -> None:
        self.waiting = deque((job, one) for job, one in enumerate(work) if len(one.replicas))
        self.sizes: dict[int, int] = {}

    def take(self) -> tuple[int, Work]:
        job, work = self.waiting.popleft()
        size = self.sizes.get(job, 1)
        if len(work.replicas) > size:
            self.waiting.append((job, work._replace(replicas=work.replicas[size:])))
        return job, work._replace(replicas=work.replicas[:size])

    def learn(self, job: int, tasks: int, seconds: float) -> None:
        self.sizes[job] = max(1, int(_PART_SECONDS * tasks / max(seconds, 1e-6)))


def run_on_cluster(work: list[Work], scheduler: Any, deliver: Callable[[dict[str, Any]], None]) -> None:
    parts, running = _Parts(work), dict[Any, tuple[int, Work]]()
    with _connect(scheduler) as client:
        finished, room = as_completed(loop=client.loop), 0
        try:
            while parts.waiting or running:
                # Parts beyond the number of threads tell an adaptive cluster to grow.
                if len(running) <= room // 2:
                    room = max(_FEWEST_PARTS, 4 * sum(client.nthreads().values()))
                    while parts.waiting and len(running) < room:
                        job, part = parts.take()
                        future = client.submit(
                            run_part, part, job, (_core.version, _core.stream_version), pure=False
                        )
                        running[future] = job, part
                        finished.add(future)
                future = next(finished)
                job, part = running.pop(future)
                batches = _result(future, job, part)
                parts.learn(job, len(part.replicas), sum(batch["seconds"] for batch in batches))
                for batch in batches:
                    deliver(batch)
        finally:
            for future in running:
                future.release()


def _result(future: Any, job: int, part: Work) -> list[dict[str, Any]]:
    try:
        batches: list[dict[str, Any]] = future.result()
    except CancelledError:
        raise ConnectionError("the Dask scheduler is gone; run the sweep again to resume it") from None
    except Exception as error:  # Whatever a worker can die of, the other points go on.
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        failures = [(job, int(replica), cause) for replica in part.replicas]
        return [{"jobs": (), "failures": failures, "seconds": 0.0}]
    return batches
