"""The meaning of `progress=`, and the line that shows it on standard error."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _core

# Called with (done, total), in any unit that is proportional to time. The total may be revised,
# and is infinite while unknown.
Progress = Callable[[float, float], object]
# None or True shows a line on standard error, False nothing, and a function takes the place of the line.
ProgressOption = Progress | bool | None

Result = TypeVar("Result")
_QUIET_SECONDS = 2.0
_open_line = threading.Lock()


def _forget_open_line() -> None:
    global _open_line
    _open_line = threading.Lock()


os.register_at_fork(after_in_child=_forget_open_line)


class progress_line:
    """Gives the function to which long work reports. Work inside it shows no line of its own.

    It is silent for a short run. A terminal or a notebook has one line redrawn; a log gets one every 10 s.
    """

    _held = None
    _due = math.inf
    _width = 0
    _first: tuple[float, float] | None = None

    def __init__(self, label: str, progress: ProgressOption = None) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            kind = type(progress).__name__
            raise ValueError(f"progress must be True, False or a function of (done, total), not {kind}")
        self._label, self._progress = label, progress

    def __enter__(self) -> Progress:
        self._open(time.monotonic())
        return self._progress if callable(self._progress) else self._report

    def _open(self, start: float) -> None:
        self._held = _open_line if _open_line.acquire(False) else None
        if self._held and self._progress is not False and sys.stderr:
            self._due = start + _QUIET_SECONDS

    def __exit__(self, *_: object) -> None:
        if self._held:
            self._held.release()
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)

    def _report(self, done: float, total: float) -> None:
        now = time.monotonic()
        since, before = self._first = self._first or (now, done)
        if now < self._due or not total > 0:
            return
        if total == math.inf:
            line = f"{self._label}: {_duration(now - since)} so far, with the end not yet in sight"
        else:
            line = f"{self._label}: {int(100 * min(done / total, 1))}%"
            if before < done < total:
                line += f", about {_duration((now - since) * (total - done) / (done - before))} left"
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
            self._due, self._width = now + 0.2, len(line)
        else:
            print(line, file=sys.stderr, flush=True)
            self._due = now + 10


def metered(label: str, progress: ProgressOption, call: Callable[..., Result], *arguments: Any) -> Result:
    """Make one call of the core's inference, which counts its own work."""
    if progress is not None and progress is not False:
        with progress_line(label, progress) as report:
            return cast(Result, _core.metered(report, call, arguments, True))

    # A line costs as much as a tiny call, so it is opened only at the first report.
    start, line = time.monotonic(), None

    def report_late(done: float, total: float) -> None:
        nonlocal line
        if line is None:
            line = progress_line(label, progress)
            line._open(start)
        line._report(done, total)

    try:
        result = _core.metered(report_late, call, arguments, False)
        if time.monotonic() >= start + _QUIET_SECONDS:
            report_late(1, 1)
    finally:
        if line is not None:
            line.__exit__()
    return cast(Result, result)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"
