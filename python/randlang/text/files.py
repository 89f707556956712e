"""Finding users' files, and the book inside a Project Gutenberg file."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from .._files import StrPath

Paths = StrPath | Iterable[StrPath]

_PASSED_OVER = re.compile(r"\.|randlang-.*\.png$|(Thumbs\.db|desktop\.ini)$")

# A header, or a footer with its licence, is shorter than this many characters.
_REACH = 1 << 16
_START = re.compile(
    r"\*\*\*\s?START\sOF\sTH(?:E|IS)\s(?:COPYRIGHTED\s)?PROJECT\sGUTENBERG[^*]{0,400}\*+"
    r"|\*END\*THE SMALL PRINT!.{0,90}?\*END\*"
)
# By a word that each holds. One pattern for both would have no fixed start, and be ten times slower to find.
_ENDS = {
    "GUTENBERG": re.compile(
        r"\*\*\*\s?END\sOF\sTH(?:E|IS)\s(?:COPYRIGHTED\s)?PROJECT\sGUTENBERG[^*]{0,400}\**"
    ),
    "Gutenberg": re.compile(
        r"End(?:\sof\s(?:[Tt]he\s|this\s)?Project\sGutenberg[^*]{0,400}(?=\*\*\*\s?END\sOF)"
        r"|(?<![^\r\n]End) of (?:[Tt]he |this )?Project Gutenberg(?:['’]s)? E-?(?:[Tt]ext|[Bb]ook).{0,200})"
    ),
}
_LICENCE_END = re.compile(r"to\s+hear\s+about\s+new\s+eBooks\.")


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
    chosen = [file for file in files if file.lower().removesuffix(".gz").endswith(suffixes)] or files
    if others := sorted(set(files) - set(chosen)):
        warnings.warn(
            f"left out {len(others)} of the files in {folder}, such as {Path(others[0]).name}: "
            f"not {' or '.join(suffixes)}",
            stacklevel=4,
        )
    return chosen


def without_gutenberg(pieces: Iterable[str]) -> Iterator[str]:
    """A stream of text without Project Gutenberg's headers and footers. It may hold several books."""
    held, outside = "", True
    for piece in chain(pieces, [None]):
        held += piece or ""
        # Every decision needs to see _REACH characters ahead, or the end.
        while len(held) > (0 if piece is None else 2 * _REACH):
            if outside:
                start = _START.search(held, 0, _REACH)
                held, outside = held[start.end() if start else 0 :], False
            else:
                book, held, outside = _up_to_footer(held, last=piece is None)
                yield book


def _up_to_footer(text: str, *, last: bool) -> tuple[str, str, bool]:
    """The part of `text` that is known to be a book, what is left to read, and whether a footer was cut."""
    known = len(text) if last else len(text) - _REACH
    ends = (pattern.search(text) for word, pattern in _ENDS.items() if word in text)
    end = min(filter(None, ends), key=re.Match.start, default=None)
    if end is None or end.start() >= known:
        return text[:known], text[known:], False
    rest = text[end.end() :]
    start = _START.search(rest, 0, _REACH)
    licence_end = _LICENCE_END.search(rest, 0, start.start() if start else _REACH)
    if licence_end:
        rest = rest[licence_end.end() :]
    elif start:
        rest = rest[start.start() :]
    elif last and len(rest) <= _REACH:
        rest = ""
    return text[: end.start()] + "\n", rest, True
