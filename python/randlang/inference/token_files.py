"""Reads the .bin files that `write_corpus` makes."""

import hashlib
import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._files import StrPath, read_text
from .._tables import to_json
from ..corpus_files import FORMAT_VERSION, FORMATS
from ..language import Language
from ..language.sentences import numbered_alike

_PIECE = 1 << 20


def is_token_file(path: StrPath) -> bool:
    return Path(path).suffix.lower() in FORMATS["bin"]


def open_tokens(language: Language, path: StrPath) -> NDArray[Any]:
    """The tokens, mapped into memory. The file's description, if it has one, must suit `language`."""
    name, end = os.fspath(path), language.vocabulary_size
    size, each = os.path.getsize(name), _core.token_bytes(end, True)
    if os.path.exists(f"{name}.json"):
        _check_description(language, name)
    if not size or size % each:
        raise ValueError(f"{name}: its {size} bytes are no list of {8 * each}-bit tokens")
    return np.memmap(name, dtype=f"<u{each}", mode="r")


def read_token_sentences(language: Language, path: StrPath) -> Iterator[NDArray[Any]]:
    """Each sentence without its end token."""
    tokens, end, start = np.asarray(open_tokens(language, path)), language.vocabulary_size, 0
    if tokens[-1] != end:
        raise ValueError(f"{os.fspath(path)}: its last sentence lacks the end token, {end}")
    for first in range(0, len(tokens), _PIECE):
        piece = tokens[first : first + _PIECE]
        if piece.max() > end:
            raise ValueError(f"{os.fspath(path)}: it holds {piece.max()}, but tokens go from 0 to {end}")
        for stop in (first + np.flatnonzero(piece == end)).tolist():
            yield tokens[start:stop]
            start = stop + 1


def _check_description(language: Language, name: str) -> None:
    own = json.loads(to_json(language.parameters()))
    try:
        about = json.loads(read_text(f"{name}.json"))
        version, end, source = about["format_version"], about["end_token"], about["language"]
        words = list(map(str, source.get("words") or ()))
    except (json.JSONDecodeError, RecursionError, KeyError, TypeError, AttributeError):
        raise ValueError(f"{name}.json does not describe a .bin corpus") from None
    if version != FORMAT_VERSION:
        raise ValueError(f"{name} has format version {version!r}, and this randlang reads {FORMAT_VERSION}")
    if end is None:
        raise ValueError(f"{name} marks no ends of sentences: sample it without --no-end-token")
    if end != language.vocabulary_size or not numbered_alike(words, language.word_names or ()):
        raise ValueError(f"{name} numbers its words differently from this language")
    digest = hashlib.sha256(language.to_bytes()).hexdigest()
    if source != own or about.get("language_sha256", digest) != digest:
        warnings.warn(
            f"{name} was sampled from another language, so this loss is not its floor", stacklevel=4
        )
