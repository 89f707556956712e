"""Keeps a new corpus from repeating those near it, and held-out files from having another grammar."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..formats._description import read_description
from ..formats.corpus_parquet import footer_description

_ROLE = re.compile(
    r"(?<![a-z])(?:(train)(?:ing)?|(val)(?:id(?:ation)?)?|(test)(?:ing)?|(dev|eval|h[eo]ld.?out))"
    r"(?:set|data)?(?![a-z])"
)
_ADVICE = "write them together (--split FILE=SIZE, or splits=)"

About = dict[str, Any]


def check_neighbours(paths: list[str], about: About, *, seeded: bool, warn: bool = False) -> None:
    """`about` describes all the sentences of `paths` together. `seeded` says that the user chose the seed."""
    written = set(map(os.path.realpath, paths))
    for path in map(Path, paths):
        for other in _files_near(path):
            beside = other.parent == path.parent
            (role, experiment), (other_role, other_experiment) = _role(path, beside), _role(other, beside)
            apart = bool(role and other_role) and role != other_role
            # One corpus may be kept in several formats.
            if not apart and (seeded or other.stem == path.stem or not beside):
                continue
            if os.path.realpath(other) in written or not (theirs := description_of(other)):
                continue
            if _overlap(about, theirs):
                remedy = "another seed" if apart else "a seed"
                raise ValueError(f"{path} would repeat the sentences of {other}: {_ADVICE}, or give {remedy}")
            if apart and _go_together(experiment, other_experiment) and _grammar(about) != _grammar(theirs):
                _other_grammar(path, other, other_role, _differ_by_seed(about, theirs), warn)


def _other_grammar(path: Path, other: Path, other_role: str, by_seed: bool, warn: bool) -> None:
    """A new experiment must be able to replace the files of an old one, one at a time."""
    if other_role == "train" and (by_seed or not path.exists()):
        cause = "another grammar seed" if by_seed else "another grammar"
        raise ValueError(
            f"{path} would not match {other}, which has {cause}: {_ADVICE}, or sample from the saved "
            "grammar. To hold out another language on purpose, use another folder"
        )
    if warn:
        warnings.warn(f"{other} is from another grammar than the new {path}: sample it again", stacklevel=4)


def _differ_by_seed(one: About, other: About) -> bool:
    """Whether they describe two random grammars of one ensemble."""
    first, second = _grammar(one), _grammar(other)
    random = isinstance(first, dict) and isinstance(second, dict)
    return random and first != second and first | {"seed": 0} == second | {"seed": 0}


def description_of(path: Path) -> About | None:
    """None for anything but a sound corpus of ours."""
    with suppress(ValueError, OSError):
        if path.suffix.lower() != ".parquet":
            return read_description(str(path))
        import pyarrow.parquet as pq

        with pq.ParquetFile(path) as file:
            return footer_description(file, str(path))
    return None


def _files_near(path: Path) -> Iterator[Path]:
    """Those that may be corpora: in its folder and, if that is one such as val/, in train/ and the like."""
    folders, own = [path.parent], path.parent.resolve()
    if _ROLE.fullmatch(own.name.lower()):
        others = sorted(_names_in(own.parent) - {own.name})
        folders += [own.with_name(name) for name in others if _ROLE.fullmatch(name.lower())]
    for folder in folders:
        names = _names_in(folder)
        described = (name for name in sorted(names) if f"{name}.json" in names or name.endswith(".parquet"))
        yield from filter(Path.is_file, map(folder.joinpath, described))


def _names_in(folder: Path) -> set[str]:
    with suppress(OSError):
        return set(os.listdir(folder))
    return set()


def _role(path: Path, by_name: bool) -> tuple[str, str]:
    """owls_val.bin has the role "val", in the experiment "owls"; and by its folder, so has val/owls.bin."""
    stem = (path.name if _ROLE.search(path.suffix) else path.stem).lower()
    found = _ROLE.search(stem if by_name else path.parent.resolve().name.lower())
    return "".join(found.groups("")) if found else "", _ROLE.sub("", stem).strip("-_.")


def _go_together(*experiments: str) -> bool:
    """The shards train_0, train_1... all go with val."""
    shorter, longer = sorted(experiments, key=len)
    shard = "" if shorter[-1:].isdecimal() else r"[-_.]*\d*"
    return bool(re.fullmatch(re.escape(shorter) + shard, longer))


def _grammar(about: About) -> Any:
    """Without the trees, if it can be told from them: a test set may well have longer sentences."""
    return about.get("language_sha256") or about["language"].get("grammar")


def _overlap(one: About, other: About) -> bool:
    same = all(one.get(key) == other.get(key) for key in ("seed", "language_sha256", "stream_version"))
    same = same and ("language_sha256" in one or one["language"] == other["language"])
    # Distinct sentence i is draw i or any later one.
    alike = one.get("distinct") == other.get("distinct")
    last = min(
        about["first"] + about["sentences"] for about in (one, other) if alike or "distinct" not in about
    )
    return same and max(one["first"], other["first"]) < last
