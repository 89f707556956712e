"""What a cluster's worker runs. It needs no shared file system: results travel back to the client."""

from typing import Any

from .. import _core
from .points import Work


def run_part(work: Work, job: int, versions: tuple[str, int]) -> list[dict[str, Any]]:
    """The batches of some replicas of job number `job`, on one thread."""
    if versions != (_core.version, _core.stream_version):
        raise ValueError(
            f"a worker has randlang {_core.version}, which differs from the client's {versions[0]}"
        )
    batches: list[dict[str, Any]] = []

    def keep(batch: dict[str, Any]) -> None:
        batch["jobs"][:] = job
        batch["failures"] = [(job, replica, cause) for _, replica, cause in batch["failures"]]
        if len(batch["jobs"]) or batch["failures"]:
            batches.append(batch)

    _core.run_jobs([work.job()], 1, keep)
    return batches
