"""Reading text and writing files, the same way everywhere."""

import codecs
import gzip
import io
import os
import secrets
import sys
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, cast

StrPath = str | os.PathLike[str]

_BLOCK = 1 << 20
# What editors and spreadsheets save. The DOS and mainframe code pages would only win by accident.
_ENCODINGS = [
    *(f"utf_{bits}{order}" for bits in (16, 32) for order in ("", "_le", "_be")),
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949, 950)),
    *("iso8859_2", "iso8859_5", "iso8859_7", "koi8_r", "mac_roman", "gb18030", "euc_jp"),
]


def _detect(data: bytes, name: str, *, whole: bool) -> str:
    """The encoding of `data`, which is the start of a longer file unless it is `whole`."""
    if b"\0" not in data:
        # UTF-8 with a few bad bytes is a damaged file, to be reported as one, and not another encoding.
        text, used = codecs.utf_8_decode(data, "replace", whole)
        bad = "\ufffd" in text and text.count("\ufffd") - data.count("\ufffd".encode())
        if not bad or 4 * bad <= used - len(data.decode("ascii", "ignore")):
            return "utf-8"
        # A cut inside a character would rule out the right encoding.
        data = data if whole else data[: data.rfind(b"\n") + 1] or data
    from charset_normalizer import from_bytes

    matches = from_bytes(data, steps=32, chunk_size=1024, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    best = matches.best()
    if best is None or "\0" in str(best):
        raise ValueError(f"{name}: not text in any known encoding; if it is text, give its encoding")
    # The library breaks ties by name, which would read French as Central European.
    tied = [match for match in matches if not best < match]
    western = any("cp1252" in match.could_be_from_charset for match in tied)
    encoding = codecs.lookup("cp1252" if western else best.encoding).name
    if len(tied) > 1 and not best.bom:
        warnings.warn(f"{name}: not UTF-8, and its encoding is uncertain: read as {encoding}", stacklevel=2)
    return encoding


class TextStream:
    """The text of a binary stream in pieces of about a megabyte, without a byte-order mark.

    The first block that is not plain ASCII settles `encoding`, unless one is given.
    """

    def __init__(self, file: BinaryIO, *, name: str, encoding: str | None = None) -> None:
        self._file, self.name, self._encoding = file, name, encoding
        try:
            "".encode(encoding or "ascii")
        except (LookupError, TypeError, UnicodeError):
            raise ValueError(f"{name}: unknown encoding {encoding!r}") from None

    @property
    def encoding(self) -> str:
        return self._encoding or "utf-8"

    def __iter__(self) -> Iterator[str]:
        decoder, offset = None, 0
        for block, last in self._blocks():
            if self._encoding is None and (not block.isascii() or b"\0" in block):
                self._encoding = _detect(block, self.name, whole=last)
            if decoder is None and self._encoding is not None:
                decoder = codecs.getincrementaldecoder(self._encoding)()
            try:
                text = block.decode("ascii") if decoder is None else decoder.decode(block, last)
            except UnicodeError as error:
                place = offset + getattr(error, "start", 0) + 1
                raise ValueError(
                    f"{self.name}: byte {place} is not valid {self.encoding}: the file is damaged, "
                    "mixes encodings, or needs another encoding to be given"
                ) from None
            yield text if offset else text.removeprefix("\ufeff")
            offset += len(block)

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
    with open_text(path, encoding=encoding) as stream:
        return "".join(stream)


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
