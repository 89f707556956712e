"""The one rule for what may be replaced, and the one meaning of -o.

An output never replaces an input, a read-only file, a file of another kind, or a file that the user did not
name and randlang did not write. What is being written goes by its usual suffix, such as ".csv".
"""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO

from . import formats
from ._files import Mark, StrPath, holds, require_writable, write_whole

# For files whose content would not show that they are ours.
MARK = b"made by randlang"
# The figures of version 0.1.0 lack it, and show themselves by their unusual resolution: 160 dots an inch.
_EARLY_FIGURE = (b"Matplotlib", b"pHYs" + 2 * round(160 / 0.0254).to_bytes(4))
# Users keep data of every kind under these, so neither the name nor the format shows a file to be a result.
_CONTAINERS = (".csv", ".json")

Inputs = Iterable[StrPath | None]


def write_output(path: StrPath, suffix: str) -> AbstractContextManager[BinaryIO]:
    """A checked file that takes its name only once it is complete."""
    check_output(path, suffix)
    return write_whole(path)


def check_output(
    path: StrPath, suffix: str, *, inputs: Inputs = (), mark: Mark | None = None, any_name: bool = False
) -> None:
    """Refuses a file that the rule protects. Call it before the work.

    Give `mark` if the user did not name the file: bytes that ours hold. `any_name` is for a user who chose
    the format, and so may give a new file any suffix.
    """
    if not os.fspath(path):
        raise ValueError("the name of the output is empty")
    require_no_input(path, inputs)
    require_writable(path)
    ending, kinds = Path(path).suffix.lower(), _kinds(suffix)
    fits = ending == suffix or (ending not in formats.PLAIN_SUFFIXES and bool(kinds & _kinds(ending)))
    if not (fits or any_name) and (other := _claimant(ending)):
        raise ValueError(f"{path} would be taken for {other.title}: end its name in {suffix}")
    if not _has_content(path):
        return
    if mark is not None:
        if not (holds(path, mark) or (mark == MARK and _is_early_figure(Path(path)))):
            raise ValueError(
                f"{path} is in the way, and is not marked as randlang's: move it, or write elsewhere"
            )
    elif found := _content(path):
        if not kinds & {found.kind}.union(*map(_kinds, set(found.suffixes) - {".txt"})):
            raise ValueError(f"{path} is {found.title}, which would be lost: give the output another name")
    elif not fits:
        raise ValueError(f"{path} may be a file of another kind: delete it, or end the name in {suffix}")


def output_paths(
    out: StrPath, stem: str, marks: Mapping[str, bytes], *, inputs: Inputs = ()
) -> dict[Path, str]:
    """The checked files that `-o out` means, each with the suffix in `marks` of what it gets.

    A folder gets stem + suffix for each of `marks`. A name with a suffix is one file: the result of that
    kind, or else the first. A new name without one is a folder if there are several results.
    """
    inputs = list(inputs)
    if is_folder(out) or (len(marks) > 1 and not _has_suffix(out) and not os.path.exists(out)):
        paths = {Path(out, stem + suffix): suffix for suffix in marks}
        for path, suffix in paths.items():
            check_output(path, suffix, inputs=inputs, mark=marks[suffix])
        return paths
    ending = Path(out).suffix.lower()
    alike = [suffix for suffix in marks if _claimant(ending) and _kinds(suffix) & _kinds(ending)]
    suffix = ending if ending in marks else [*alike, *marks][0]
    check_output(out, suffix, inputs=inputs)
    if suffix in _CONTAINERS and _has_content(out) and not holds(out, marks[suffix]):
        raise ValueError(f"{out} holds other data, which would be lost: give the output another name")
    return {Path(out): suffix}


def output_folder(out: StrPath) -> Path:
    """For a result that can only be a folder."""
    if not is_folder(out) and (_has_suffix(out) or os.path.exists(out)):
        raise ValueError(f"{out} names a file, and this result is a folder: give a name without a suffix")
    require_writable(Path(out, "any"))
    return Path(out)


def is_folder(out: StrPath) -> bool:
    if os.fspath(out) in ("", "-"):
        raise ValueError("the output needs the name of a file or a folder")
    return os.path.isdir(out) or os.fspath(out).endswith(os.sep)


def require_no_input(path: StrPath, inputs: Inputs) -> None:
    """It sees through links, and through "-" to the file that standard input comes from."""
    for source in filter(None, inputs if os.path.isfile(path) else ()):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.stat(0 if source == "-" else source)):
                raise ValueError(f"{path} is an input: give the output another name")


def _has_content(path: StrPath) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _is_early_figure(path: Path) -> bool:
    """A PDF came only with its PNG."""
    image = path.with_suffix(".png")
    return image.is_file() and holds(image, _EARLY_FIGURE) and holds(path, b"Matplotlib")


def _has_suffix(out: StrPath) -> bool:
    """Names such as run_x0.03 and runs.v2 have none."""
    ending = Path(out).suffix.lower()
    return bool(re.fullmatch(r"\.[a-z]+", ending) or _claimant(ending))


def _kinds(suffix: str) -> set[str]:
    return {format.kind for format in formats.table() if suffix in format.suffixes}


def _claimant(suffix: str) -> formats.Format | None:
    claimants = (format for format in formats.table() if suffix in format.suffixes)
    return None if suffix in formats.PLAIN_SUFFIXES else next(claimants, None)


def _content(path: StrPath) -> formats.Format | None:
    with warnings.catch_warnings(action="ignore"), suppress(ValueError), formats.open_any(path) as source:
        return formats.identify(source)
    return None
