"""Reading text and writing files, the same way everywhere."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]


def decode(data: bytes, *, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text of the file called `name`, without a byte-order mark, and the encoding used."""
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"{name}: {error}") from None
    from charset_normalizer import from_bytes

    match = from_bytes(data, preemptive_behaviour=False).best()
    if match is None:
        raise ValueError(f"{name}: not text in any known encoding; if it is text, give its encoding")
    return str(match), match.encoding


def read_text(path: StrPath, *, encoding: str | None = None) -> str:
    return decode(Path(path).read_bytes(), name=os.fspath(path), encoding=encoding)[0]


@contextmanager
def write_whole(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is complete, so a failure leaves any older file alone.

    Missing folders are made. A pipe or a device is written directly.
    """
    if Path(path).exists() and not Path(path).is_file():
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        with open(partial, "xb") as file:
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
