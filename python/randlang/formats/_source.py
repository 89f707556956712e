"""An open input. Bytes are unpacked and turned into text here, and nowhere else."""

import codecs
import io
import warnings
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    from ..language import Language
    from . import Format

# Larger blocks make a small file slower to read, and a large one no faster.
_BLOCK = 1 << 18
_HEAD = 1 << 16
_MOST_LAYERS = 4
# With rare code pages to choose from as well, chardet takes a short Spanish text for Estonian or Icelandic.
_ENCODINGS = (
    "utf-8 utf-16 utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 iso8859-2 "
    "iso8859-5 iso8859-6 iso8859-7 iso8859-8 koi8-r koi8-u cp866 cp850 "
    "gb18030 big5hkscs cp932 euc-jp cp949"
)


class Source:
    """A file that is read once, either as bytes from `file` or as text."""

    format: "Format"
    kind: str
    description: dict[str, Any] | None = None
    """What randlang recorded, if this is a corpus that it wrote."""
    language: "Language | None" = None
    """The one whose words a file of bare tokens is taken to hold, if it has no description."""

    def __init__(self, name: str, file: BinaryIO, *, encoding: str | None, size: int | None = None) -> None:
        """`size` is None for anything but a file on disk."""
        self.name, self.suffix, self.encoding = name, "", encoding or "utf-8"
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError, UnicodeError):
            raise ValueError(f"{self.name}: unknown encoding {encoding!r}") from None
        self._given, self._raw, self._size, self._layers = bool(encoding), file, size, 0
        self._take(file, None)

    def _take(self, stream: BinaryIO, damage: str | None) -> None:
        self.file = io.BufferedReader(_Filled(stream, damage), _BLOCK)
        self.start = self.file.peek()[:_HEAD]

    def unpack(self, stream: BinaryIO, compressor: str) -> None:
        """From now on the bytes are those of `stream`, which reads `file`."""
        self._layers += 1
        if self._layers > _MOST_LAYERS:
            raise ValueError(f"{self.name} is compressed more than {_MOST_LAYERS} times over")
        self._take(stream, f"{self.name}: damaged {compressor} file")

    def read(self, **options: Any) -> Any:
        return self.format.readers[self.kind](self, **options)

    @property
    def on_disk(self) -> bool:
        """Whether the bytes are those of the file called `name`, and not piped or compressed."""
        return self._size is not None and not self._layers

    def seekable(self) -> BinaryIO:
        """All the bytes, for a format that is not read from front to back."""
        if not self.on_disk:
            return io.BytesIO(self.file.read())
        self._raw.seek(0)
        return self._raw

    def fraction(self) -> float | None:
        """How much of the file has been fetched; None for a pipe."""
        return self._raw.tell() / self._size if self._size else None

    @cached_property
    def head(self) -> str:
        """The start of the text, with LF for every line end."""
        return self._first[:_HEAD].replace("\r\n", "\n").replace("\r", "\n")

    def pieces(self) -> Iterator[str]:
        """The text in pieces of about 256 kB, without a byte-order mark."""
        return chain([self._first], self._rest)

    __iter__ = pieces

    def text(self) -> str:
        return "".join(self)

    def lines(self, *, longest: float = float("inf")) -> Iterator[str]:
        """Every line, without its LF, CRLF or CR. One of over `longest` characters is refused."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        held: list[str] = []
        done = 0
        for piece in chain(self, [None]):
            first, *others = newlines.decode(piece or "", piece is None).split("\n")
            held.append(first)
            if sum(map(len, held)) > longest:
                raise ValueError(f"{self.name}, line {done + 1}: it has more than {longest:,} characters")
            if others:
                yield "".join(held)
                held = [others.pop()]
                yield from others
                done += len(others) + 1
        if last := "".join(held):
            yield last

    @cached_property
    def _first(self) -> str:
        return next(self._rest, "").removeprefix("\ufeff")

    @cached_property
    def _rest(self) -> Iterator[str]:
        """Unless the encoding was given, the first character that is not ASCII settles it."""
        decoder, settled = codecs.getincrementaldecoder(self.encoding)(), self._given
        offset, block = 0, self.file.read(_BLOCK)
        while block:
            following = self.file.read(_BLOCK)
            try:
                try:
                    text = decoder.decode(block, not following)
                except UnicodeDecodeError as error:
                    if settled or not error.object[: error.start].isascii():
                        raise
                    self.encoding = self._detect(error.object[max(error.start - 1000, 0) :] + following)
                    decoder, settled = codecs.getincrementaldecoder(self.encoding)(), True
                    text = decoder.decode(error.object, not following)
            except UnicodeError as error:
                # The decoder counts from the bytes that it held back from the block before.
                end = offset + len(block)
                place = end - len(getattr(error, "object", block)) + getattr(error, "start", 0)
                raise ValueError(
                    f"{self.name}: byte {place + 1} is not valid {self.encoding}: the file is damaged, "
                    "mixes encodings, or needs another encoding to be given"
                ) from None
            if "\0" in text and not (self._given and self.encoding.lower().startswith("utf")):
                raise self._not_text()
            yield text
            settled, offset, block = settled or not text.isascii(), offset + len(block), following

    def _detect(self, data: bytes) -> str:
        import chardet

        found = chardet.detect(
            data, max_bytes=len(data), include_encodings=_ENCODINGS.split(), compat_names=False
        )["encoding"]
        if found is None:
            raise self._not_text()
        if not found.startswith("utf"):
            warnings.warn(
                f"{self.name}: not UTF-8: read as {found}; if it is not that, give its encoding", stacklevel=1
            )
        return codecs.lookup(found).name

    def _not_text(self) -> ValueError:
        return ValueError(
            f"{self.name}: not text, unless it is UTF-16 without a byte-order mark or holds a zero byte; "
            "if it is text, give its encoding, such as utf-16-le or utf-8"
        )


class _Filled(io.RawIOBase):
    """Gives full blocks even from a pipe, so that a peek sees them, and words a decompressor's errors."""

    def __init__(self, stream: BinaryIO, damage: str | None) -> None:
        self._stream, self._damage, self._ended = stream, damage, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size: int = 0 if self._ended else self._stream.readinto(buffer)  # type: ignore[attr-defined]
        except Exception as error:  # Each library has errors of its own.
            if self._damage is None or isinstance(error, MemoryError | ValueError):
                raise
            raise ValueError(f"{self._damage}: {error}") from None
        self._ended = size < len(buffer)  # A terminal would wait for a second end of input.
        return size
