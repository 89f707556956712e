"""Which measurements to take, and checks of what they are taken on."""

from collections.abc import Iterable
from typing import Any, TypeVar

from .. import _core
from .._arguments import count
from .._progress import Progress

# In the order of the core's Plan.
GROUPS = ("rules", "words", "entropy", "energy", "overlap", "symbols", "information", "blocks", "sparsity")
DEFAULT = GROUPS[:4]

What = str | Iterable[str]
Results = dict[str, Any]
Kind = TypeVar("Kind")


def groups(what: What) -> set[str]:
    """The groups named in a list, or in a string with commas; "all" stands for every one."""
    if not isinstance(what, Iterable):
        raise ValueError(f"what must name groups of measurements, not {what!r}")
    names = [name.strip() for name in what.split(",")] if isinstance(what, str) else list(what)
    for name in names:
        if name not in GROUPS and name != "all":
            raise ValueError(f"there is no measurement {name!r}: choose from {', '.join(GROUPS)} or all")
    return set(GROUPS if "all" in names else names)


def make_plan(
    what: What, branchings: float | None, block_length: int = 3, distance: int = 16, rows: float | None = None
) -> _core.Plan:
    chosen = groups(what)
    return _core.Plan(
        *[name in chosen for name in GROUPS],  # type: ignore[call-arg]
        count("block_length", block_length, least=1, bits=31),
        count("distance", distance, least=1, bits=31),
        None if branchings is None else count("branchings", branchings, least=1),
        0 if rows is None else count("rows", rows, least=1),
    )


def checked(name: str, value: Any, kind: type[Kind]) -> Kind:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def checked_progress(progress: Progress | None) -> Progress | None:
    if progress is not None and not callable(progress):
        raise ValueError(f"progress must be a function of (done, total), not {type(progress).__name__}")
    return progress
