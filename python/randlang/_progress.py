"""A progress line on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Long functions of the package take such a callable as `progress`, and call it with (done, total).
Progress = Callable[[float, float], None]


@contextmanager
def progress_line(label: str) -> Iterator[Progress]:
    """Silent for a short run. A terminal gets one line that is redrawn; a log gets a line every 10 s."""
    live = sys.stderr.isatty()
    start = time.monotonic()
    due = start + (0.5 if live else 2)
    shown = False

    def report(done: float, total: float) -> None:
        nonlocal due, shown
        now = time.monotonic()
        if now < due or done <= 0:
            return
        due, shown = now + (0.1 if live else 10), True
        left = (now - start) * max(total - done, 0) / done
        line = f"{label}: {min(done / total, 1):.0%}, about {left:.0f} s left"
        print(f"\r{line}\x1b[K" if live else line, end="" if live else "\n", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if live and shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
