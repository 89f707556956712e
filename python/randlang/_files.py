"""Reading text and writing files, the same way everywhere."""

import codecs
import gzip
import io
import os
import sys
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, cast

StrPath = str | os.PathLike[str]

# Larger blocks make a small file slower to read, and a large one no faster.
_BLOCK = 1 << 18
# With more code pages to choose from, the library takes French for Czech and Hebrew for Russian.
_ENCODINGS = ["utf_16", "utf_32", "cp1252"]


def _detect(data: bytes, name: str) -> str:
    """The encoding of bytes that are not UTF-8.

    Valid UTF-8 is kept from the library, which misreads short files of it, even after a byte-order mark.
    """
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if best is None:
        raise ValueError(
            f"{name}: not text in UTF-8, UTF-16 or cp1252; if it is text, give its encoding, such as cp1251"
        )
    if not best.bom:
        warnings.warn(
            f"{name}: not UTF-8: read as cp1252; if it is not that, give its encoding", stacklevel=2
        )
    return codecs.lookup(best.encoding).name


class TextStream:
    """The text of a binary stream in pieces of about 256 kB, without a byte-order mark.

    Unless `encoding` is given, the first character that is not ASCII settles it.
    """

    def __init__(self, file: BinaryIO, *, name: str, encoding: str | None = None) -> None:
        self._file, self.name, self.encoding = file, name, encoding or "utf-8"
        self._given = self._settled = bool(encoding)
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError, UnicodeError):
            raise ValueError(f"{name}: unknown encoding {encoding!r}") from None
        self._decoder = codecs.getincrementaldecoder(self.encoding)()

    def __iter__(self) -> Iterator[str]:
        offset = 0
        for block, last in self._blocks():
            try:
                text = self._decode(block, last)
            except UnicodeError as error:
                # The decoder counts from the bytes that it held back from the block before.
                place = (
                    offset + len(block) - len(getattr(error, "object", block)) + getattr(error, "start", 0)
                )
                raise ValueError(
                    f"{self.name}: byte {place + 1} is not valid {self.encoding}: the file is damaged, "
                    "mixes encodings, or needs another encoding to be given"
                ) from None
            if not offset and not self._given and "\0" in text:
                raise ValueError(
                    f"{self.name}: holds a zero byte, so it is not text, or is UTF-16 without a byte-order "
                    "mark; if it is text, give its encoding, such as utf-16-le or utf-8"
                )
            yield text if offset else text.removeprefix("\ufeff")
            offset += len(block)

    def _decode(self, block: bytes, last: bool) -> str:
        try:
            text = self._decoder.decode(block, last)
        except UnicodeDecodeError as error:
            if self._settled or not error.object[: error.start].isascii():
                raise
            self.encoding, self._settled = _detect(error.object, self.name), True
            self._decoder = codecs.getincrementaldecoder(self.encoding)()
            return self._decoder.decode(error.object, last)
        self._settled = self._settled or not text.isascii()
        return text

    def _blocks(self) -> Iterator[tuple[bytes, bool]]:
        try:
            block = self._file.read(_BLOCK)
            while block:
                following = self._file.read(_BLOCK)
                yield block, not following
                block = following
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{self.name}: damaged gzip file: {error}") from None


@contextmanager
def open_text(path: StrPath, *, encoding: str | None = None) -> Iterator[TextStream]:
    """A file, or standard input for "-". Either may be gzipped."""
    name = os.fspath(path)
    with nullcontext(sys.stdin.buffer) if name == "-" else open(path, "rb") as file:
        zipped = isinstance(file, io.BufferedReader) and file.peek(2).startswith(b"\x1f\x8b")
        source = gzip.GzipFile(fileobj=file) if zipped else file
        yield TextStream(cast(BinaryIO, source), name=name, encoding=encoding)


def decode(data: bytes, *, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text of the file called `name`, without a byte-order mark, and the encoding used."""
    stream = TextStream(io.BytesIO(data), name=name, encoding=encoding)
    return "".join(stream), stream.encoding


def read_text(path: StrPath, *, encoding: str | None = None) -> str:
    """All the text of `open_text`."""
    with open_text(path, encoding=encoding) as stream:
        return "".join(stream)


def require_writable(path: StrPath) -> None:
    """Refuses a file that `write_whole` could not write, so that a command can check before its work."""
    if Path(path).is_dir():
        raise ValueError(f"cannot write to {path}: it is a folder")
    if Path(path).exists() and not Path(path).is_file():
        return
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
    if Path(path).exists() and not Path(path).is_file():
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.partial")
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
