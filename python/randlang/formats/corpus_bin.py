"""Corpora as bare little-endian tokens, which nanoGPT trains on."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .. import _core
from . import Format, Source
from ._description import changed, description_path, word_names
from ._tokens import spelled

if TYPE_CHECKING:
    from ..corpus import Corpus
    from ..language import Language

_PIECE = 1 << 20


def read_tokens(source: Source) -> tuple[NDArray[Any], list[str], int]:
    """The checked tokens, mapped into memory if they can be; the names of the words; and the end token."""
    name, about, language = source.name, source.description, source.language
    if about:
        names, end = word_names(about), about["vocabulary_size"]
    elif os.path.exists(description_path(name)):
        raise ValueError(f"{description_path(name)} does not describe a .bin corpus")
    elif language:
        names, end = list(language.word_names or ()), language.vocabulary_size
    else:
        raise ValueError(f"{name} is a .bin corpus without its {name}.json, so only its grammar can read it")
    has_ends = not about or about.get("end_token") is not None
    each = _core.token_bytes(end, has_ends)
    mapped = source.on_disk and source.start
    data = np.asarray(np.memmap(name, mode="r")) if mapped else np.frombuffer(source.file.read(), "u1")
    if about:
        size = each * (about["tokens"] + has_ends * about["sentences"])
        if len(data) != size:
            raise changed(name, f"it has {len(data):,} bytes, and was written with {size:,}")
        if "crc32" in about and zlib.crc32(data.data) != about["crc32"]:
            raise changed(name, "its checksum is wrong")
    elif not len(data) or len(data) % each:
        raise ValueError(f"{name}: its {len(data)} bytes are no list of {8 * each}-bit tokens")
    tokens = data.view(f"<u{each}")
    if about and not has_ends:
        tokens = _with_ends(tokens, about, name)
    if len(tokens) and tokens[-1] != end:
        raise ValueError(
            f"{name}: its last sentence lacks the end token, {end}: the file is cut short, marks no ends, "
            f"is not of {8 * each}-bit tokens, or belongs to another language"
        )
    if (most := tokens.max(initial=0)) > end:
        raise ValueError(f"{name}: it holds {most}, but tokens go from 0 to {end}")
    return tokens, names, end


def _with_ends(tokens: NDArray[Any], about: dict[str, Any], name: str) -> NDArray[Any]:
    """Sentences that all have one length need no mark to part them."""
    if about["language"].get("trees", {}).get("law") not in ("Balanced", "FixedLength") or not len(tokens):
        raise ValueError(f"{name} marks no ends of sentences: sample it without --no-end-token")
    rows = tokens.reshape(about["sentences"], -1).astype(np.uint32)
    return np.pad(rows, ((0, 0), (0, 1)), constant_values=about["vocabulary_size"]).ravel()


def _read(source: Source) -> Iterator[tuple[int, list[str]]]:
    return enumerate(_sentences(*read_tokens(source)), start=1)


def _sentences(tokens: NDArray[Any], names: list[str], end: int) -> Iterator[list[str]]:
    start = 0
    for first in range(0, len(tokens), _PIECE):
        if len(ends := first - start + np.flatnonzero(tokens[first : first + _PIECE] == end)):
            part = tokens[start : start + ends[-1]]
            yield from spelled(part[part != end], np.append(0, ends - np.arange(len(ends))), names)
            start += ends[-1] + 1


@contextmanager
def _write(
    language: "Language", file: BinaryIO, about: dict[str, Any]
) -> Iterator[Callable[["Corpus"], None]]:
    if about["derivations"]:
        raise ValueError("bin cannot hold derivations: choose trees, jsonl or parquet")
    has_ends = about["end_token"] is not None
    about |= {"dtype": f"uint{8 * _core.token_bytes(language.vocabulary_size, has_ends)}", "crc32": 0}

    def write(data: memoryview) -> None:
        about["crc32"] = zlib.crc32(data, about["crc32"])
        file.write(data)

    yield lambda part: part._core.write_binary(has_ends, write)


FORMATS = [
    Format(
        "bin", "corpus", "a .bin corpus of tokens", (".bin",), b"", readers={"corpus": _read}, write=_write
    )
]
