"""Background threads whose long C++ calls can be stopped. Ctrl-C reaches only the main thread."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from . import _core


@contextmanager
def thread_pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """On leaving the block, work that waits is dropped, and work that runs gets a KeyboardInterrupt."""
    flag = _core.StopFlag()
    pool = ThreadPoolExecutor(workers, initializer=flag.watch)
    try:
        yield pool
    finally:
        flag.set()
        pool.shutdown(cancel_futures=True)
