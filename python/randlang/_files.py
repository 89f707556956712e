"""Writing a file so that it is whole or absent. `_outputs` decides which files may be written."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]
Mark = bytes | tuple[bytes, ...]

# What a closed terminal and a scheduler's time limit send.
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]
_SEARCHED = 1 << 16
_partials: dict[Path, int] = {}


def holds(path: StrPath, mark: Mark) -> bool:
    """Whether `mark`, or each part of it, is near the start or the end of the file."""
    with open(path, "rb") as file:
        start = file.read(_SEARCHED)
        file.seek(max(os.path.getsize(path) - _SEARCHED, 0))
        ends = start + file.read()
    return all(part in ends for part in ([mark] if isinstance(mark, bytes) else mark))


def require_writable(path: StrPath) -> None:
    """Refuses a file that `write_whole` could not write, so that a command can check before its work."""
    if Path(path).is_dir():
        raise ValueError(f"cannot write to {path}: it is a folder")
    if Path(path).exists() and not Path(path).is_file():
        return
    if Path(path).exists() and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise ValueError(f"cannot write to {path}: it is read-only")
    folder = next(parent for parent in Path(path).resolve().parents if parent.exists())
    if not folder.is_dir():
        raise ValueError(f"cannot write to {path}: {folder} is not a folder")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise ValueError(f"cannot write to {path}: no permission for {folder}")


@contextmanager
def write_whole(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is complete, so a failure leaves any older file alone.

    Missing folders are made. A pipe or a device is written directly.
    """
    require_writable(path)
    if Path(path).exists() and not Path(path).is_file():
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        with _removed_if_killed(partial), open(partial, "xb") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = os.fspath(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _removed_if_killed(partial: Path) -> Iterator[None]:
    """For the signals that would end Python without running any `finally`. They still end it."""
    in_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in STOP_SIGNALS if in_main and signal.getsignal(number) == signal.SIG_DFL]
    _partials[partial] = os.getpid()
    try:
        for number in taken:
            signal.signal(number, _clean_up_and_die)
        yield
    finally:
        del _partials[partial]
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _clean_up_and_die(number: int, _: object) -> None:
    for partial, writer in list(_partials.items()):
        if writer == os.getpid():  # A forked child inherits the list.
            partial.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
