"""Finding users' files, and the text in them."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from .. import formats
from .._files import StrPath
from .gutenberg import without_gutenberg

Paths = StrPath | Iterable[StrPath]

_PIECE = 1 << 17
_PASSED_OVER = re.compile(r"\.|randlang-.*\.png$|(Thumbs\.db|desktop\.ini)$")


def find_files(paths: Paths, suffixes: tuple[str, ...]) -> list[str]:
    """The files named, with each folder replaced by the files under it, in order of name.

    Hidden files and our own figures are passed over. If a folder has files with one of `suffixes`, its
    others are left out.
    """
    files: list[str] = []
    for path in paths if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]:
        if not isinstance(path, str | os.PathLike):
            raise ValueError(f"a file's name must be a string or a path, not {path!r}")
        files += _files_under(Path(path), suffixes) if os.path.isdir(path) else [os.fspath(path)]
    if not files:
        raise ValueError("give at least one file")
    return files


def describe(files: list[str]) -> str:
    """One name for files that are read together."""
    folders = {os.path.dirname(file) for file in files}
    if len(files) > 2 and len(folders) == 1:
        return f"{len(files)} files in {Path(*folders).resolve().name}"
    return files[0] if len(files) == 1 else f"{files[0]} and {len(files) - 1} more"


def short_names(files: list[str]) -> list[str]:
    """The names without their folders, if they still differ then."""
    names = [Path(file).name for file in files]
    return names if len(set(names)) == len(names) else files


def _files_under(folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    def refuse(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [os.path.join(parent, name) for name in sorted(names) if not _PASSED_OVER.match(name)]
    if not files:
        raise ValueError(f"{folder}: the folder holds no file")
    chosen = [file for file in files if formats.without_compression(file).lower().endswith(suffixes)] or files
    if others := sorted(set(files) - set(chosen)):
        warnings.warn(
            f"left out {len(others)} of the files in {folder}, such as {Path(others[0]).name}: "
            f"not {' or '.join(suffixes)}",
            stacklevel=4,
        )
    return chosen


def open_prose(
    path: StrPath, encoding: str | None, format: str | None
) -> AbstractContextManager[formats.Source]:
    return formats.open_as(path, ("text", "corpus"), default="prose", encoding=encoding, format=format)


def prose_in(source: formats.Source, column: str | int | None) -> Iterator[str] | Counter[str]:
    """The text in pieces, without markup or Gutenberg's wrappers; or the counts of a list of words."""
    if source.kind == "corpus":
        from ..corpus_files import sentences_in

        return _gathered(" ".join(words) + "\n" for _, words in sentences_in(source))
    content = source.read(column=None if column is None else str(column))
    return content if isinstance(content, Counter) else without_gutenberg(_gathered(content))


def _gathered(lines: Iterable[str]) -> Iterator[str]:
    held, size = [], 0
    for line in lines:
        held.append(line)
        if (size := size + len(line)) > _PIECE:
            yield "".join(held)
            held, size = [], 0
    yield "".join(held)
