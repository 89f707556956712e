"""The description that lies beside a corpus, as FILE.json. docs/sampling.md gives its keys."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._files import StrPath, holds

if TYPE_CHECKING:
    from ..language import Language

FORMAT_VERSION = 1
DESCRIPTION_MARK = (b'"format_version"', b'"stream_version"', b'"vocabulary_size"')
_COUNTS = ("seed", "first", "sentences", "tokens", "vocabulary_size")


def description_path(corpus: StrPath) -> str:
    """A compressor that turns val.bin into val.bin.gz leaves val.bin.json under its name."""
    from . import without_compression

    own, unpacked = f"{os.fspath(corpus)}.json", without_compression(corpus)
    return own if os.path.exists(own) or os.path.exists(unpacked) else f"{unpacked}.json"


def read_description(corpus: str) -> dict[str, Any] | None:
    """None if there is none, or if that name belongs to a file of the user's."""
    path = description_path(corpus)
    if corpus == "-" or not os.path.isfile(path) or not holds(path, DESCRIPTION_MARK):
        return None
    return parse_description(Path(path).read_bytes(), path)


def parse_description(data: bytes, name: str, *, counted: bool = True) -> dict[str, Any]:
    try:
        about: dict[str, Any] = json.loads(data)
        version = about["format_version"]
        whole = version != FORMAT_VERSION or _is_whole(
            about if counted else {"sentences": 0, "tokens": 0} | about
        )
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError):
        whole = False
    if not whole:
        raise ValueError(f"{name} does not describe a corpus: it is damaged")
    if version != FORMAT_VERSION:
        raise ValueError(f"{name} has format version {version!r}, and this randlang reads {FORMAT_VERSION}")
    return about


def _is_whole(about: dict[str, Any]) -> bool:
    words = word_names(about)
    return (
        all(type(about[key]) is int and about[key] >= 0 for key in _COUNTS)
        and about["vocabulary_size"] < 2**31
        and type(about.get("bytes", 0)) is int
        and len(words) in (0, about["vocabulary_size"])
        and all(isinstance(word, str) for word in words)
    )


def word_names(about: dict[str, Any] | None) -> list[str]:
    """Empty where words go by their numbers."""
    return list(about["language"].get("words") or ()) if about else []


def is_seeded(language: "Language") -> bool:
    return not language.word_names and language.grammar.seed is not None


def language_identity(language: "Language") -> dict[str, Any]:
    """The keys of a description that say which language it is."""
    identity = {"language": json.loads(json.dumps(language.parameters()))}
    if not is_seeded(language):
        import hashlib

        identity["language_sha256"] = hashlib.sha256(language.to_bytes()).hexdigest()
    return identity


def changed(name: str, how: str) -> ValueError:
    beside = description_path(name)
    otherwise = f", or delete {beside} if you changed it on purpose" if os.path.exists(beside) else ""
    return ValueError(f"{name} is cut short or changed: {how}. Sample it again{otherwise}")
