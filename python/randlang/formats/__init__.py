"""One table of file formats: how to recognise each, read it and write it, and what to say if it is refused.

A format is a module here with a list `FORMATS`, and a line in `_MODULES`. The modules load on first use, and
import large libraries only inside their readers and writers.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from .._files import StrPath
from ._description import changed, read_description
from ._source import Source

__all__ = ["Format", "Source", "open_as", "read_text", "suffixes", "table", "without_compression"]

CORPUS_MODULES = ("corpus_lines", "corpus_bin", "corpus_parquet", "corpus_arrow")
# Where two formats fit a file equally well, the earlier one is taken.
_MODULES = (
    "compressed",
    *CORPUS_MODULES,
    "grammars",
    "lano",
    "results",
    "brackets",
    "prose",
    "vertical",
    "text_tables",
    "markup",
    "foreign",
)
# Anything may be saved under these.
PLAIN_SUFFIXES = ("", ".txt")
_CONTROL_BYTE = rb"[\x00-\x08\x0e-\x19]"
_NOUNS = {"text": "text", "trees": "trees", "corpus": "sentences"}


@dataclass(frozen=True)
class Format:
    name: str
    kind: str
    """What it holds: corpus, text, trees, grammar, curve, table, numbers, figure, document, archive..."""
    title: str
    """What messages call it, such as "a PDF file"."""
    suffixes: tuple[str, ...] = ()
    magic: bytes | None = None
    """For a binary format, a pattern for its first bytes; empty if it has no signature."""
    recognise: Callable[[str], object] | None = None
    """For a text format, a strict test of `Source.head`: a match refuses the file to other kinds."""
    readers: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """By the kind that is wanted. Each takes a `Source`; the one for "bytes" unpacks it."""
    write: Callable[..., Any] | None = None
    advice: str = ""

    @property
    def shows_itself(self) -> bool:
        """Whether its content tells, so that its suffix alone is no reason to refuse a file."""
        return bool(self.recognise or (self.magic is not None and not self.readers))


def table() -> tuple[Format, ...]:
    return listed(_MODULES)


@cache
def listed(modules: tuple[str, ...]) -> tuple[Format, ...]:
    return tuple(format for name in modules for format in import_module(f"{__name__}.{name}").FORMATS)


def suffixes(kind: str) -> tuple[str, ...]:
    """Those of the formats that can be read as `kind`."""
    return tuple(
        dict.fromkeys(end for format in table() if kind in format.readers for end in format.suffixes)
    )


def without_compression(name: StrPath) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in suffixes("bytes") else os.fspath(name)


@contextmanager
def open_as(
    path: StrPath,
    kind: str | tuple[str, ...],
    *,
    default: str,
    encoding: str | None = None,
    format: str | None = None,
    is_default: Callable[[str], bool] | None = None,
) -> Iterator[Source]:
    """A file, or standard input for "-", with the format that will read it as the first possible `kind`.

    `default` names the format of a file that nothing else claims, or whose head `is_default` accepts.
    A file of another kind is refused.
    """
    kinds = (kind,) if isinstance(kind, str) else kind
    with open_any(path, encoding=encoding) as source:
        found = identify(source, kinds, text=False)
        if format is not None and (found is None or found.magic is None):
            found = _named(format, kinds)
        elif not found and is_default and is_default(source.head):
            found = _named(default, kinds)
        found = found or identify(source, kinds)
        source.format = found or _by_suffix(source.suffix, kinds) or _named(default, kinds)
        if source.description and source.description.get("format") != source.format.name:
            source.description = None
        # An editor may drop the last line's end, but no way of saving a file shortens it by more.
        written = source.description.get("bytes", 0) if source.description else 0
        if source.on_disk and (size := os.path.getsize(path)) < written - 1:
            raise changed(source.name, f"it has {size:,} bytes, and was written with {written:,}")
        source.kind = next((kind for kind in kinds if kind in source.format.readers), "")
        if not source.kind:
            raise _refusal(source, source.format, kinds[0])
        yield source


def read_text(path: StrPath, *, encoding: str | None = None) -> str:
    """A file in any format that is not binary."""
    with open_any(path, encoding=encoding) as source:
        if (found := identify(source, text=False)) and found.magic is not None:
            raise _refusal(source, found, "text")
        return source.text()


@contextmanager
def open_any(path: StrPath, *, encoding: str | None = None) -> Iterator[Source]:
    """The file, unpacked, with no format chosen yet."""
    with ExitStack() as stack:
        name = os.fspath(path)
        file = sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb"))
        size = os.path.getsize(name) if name != "-" and os.path.isfile(name) else None
        source = Source(name, file, size=size, encoding=encoding)
        source.suffix = Path(without_compression(name)).suffix.lower()
        source.description = read_description(source.name)
        while (found := identify(source, text=False)) and "bytes" in found.readers:
            source.unpack(stack.enter_context(found.readers["bytes"](source)), found.name)
        yield source


def identify(source: Source, kinds: tuple[str, ...] = (), *, text: bool = True) -> Format | None:
    """The format that the file shows itself to have, if any. Without `text`, nothing is decoded."""
    formats = _readers_first(kinds)
    stated = source.description and source.description.get("format")
    described = next((f for f in formats if f.name == stated and "corpus" in f.readers), None)
    if described and kinds and described.magic is None and not described.readers.keys() & kinds:
        described = None  # A corpus of lines is a text too.
    binary = (f for f in formats if f.magic is not None and "bytes" not in f.readers)
    named = next((f for f in binary if source.suffix in f.suffixes), None)
    if named and not named.readers and not re.search(_CONTROL_BYTE, source.start):
        named = None  # europarl.pt is in Portuguese, and holds no model's weights.
    # Bare tokens can look like any signature.
    if (bare := described or named) and bare.magic == b"" and without_compression(source.name) == source.name:
        return bare
    signed = [f for f in formats if f.magic and re.match(f.magic, source.start, re.DOTALL)]
    # Books and office documents share the signature of a zip file.
    found = named if named in signed else next(iter(signed), None) or described or named
    if found or not text:
        return found
    return next((f for f in formats if f.recognise and f.recognise(source.head)), None)


@cache
def _readers_first(kinds: tuple[str, ...]) -> list[Format]:
    return sorted(table(), key=lambda format: [kind not in format.readers for kind in kinds])


def _by_suffix(suffix: str, kinds: tuple[str, ...]) -> Format | None:
    for format in _readers_first(kinds) if suffix not in PLAIN_SUFFIXES else ():
        if suffix in format.suffixes and (format.readers.keys() & kinds or not format.shows_itself):
            return format
    return None


def _named(name: str, kinds: tuple[str, ...]) -> Format:
    usable = {format.name: format for format in _readers_first(kinds)[::-1] if format.readers.keys() & kinds}
    if not isinstance(name, str) or name not in usable:
        raise ValueError(f"format must be one of {', '.join(reversed(usable))}, not {name!r}")
    return usable[name]


def _refusal(source: Source, format: Format, kind: str) -> ValueError:
    advice = f": {format.advice}" if format.advice else ""
    return ValueError(f"{source.name} is {format.title}, not {_NOUNS.get(kind, f'a {kind}')}{advice}")
