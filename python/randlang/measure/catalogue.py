"""The core's catalogue of observables: what can be measured, and what each quantity is called."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from .. import _core
from .._arguments import count

What = str | Iterable[str]
Results = dict[str, Any]


class Quantity(NamedTuple):
    """One name among the results. The core's catalogue.hpp describes the fields."""

    group: str
    name: str
    kind: str
    label: str
    words: str
    symbol: str = ""
    axis: str = ""
    collapse: str = ""
    logarithmic: bool = False
    shown: bool = True
    median: bool = False

    @property
    def padded(self) -> bool:
        """Whether a point that the curve lacks counts as 0."""
        return self.kind in ("spectrum", "frequencies")


class Observable(NamedTuple):
    """A group of quantities, and the methods that can measure it."""

    quantities: list[Quantity]
    methods: tuple[str, ...]
    default: bool
    in_all: bool


OBSERVABLES = {
    group: Observable([Quantity(group, *row) for row in rows], *rest)
    for group, rows, *rest in _core.catalogue()
}
GROUPS = tuple(OBSERVABLES)
DEFAULT = tuple(group for group, one in OBSERVABLES.items() if one.default)
QUANTITIES = {row[0]: Quantity("", *row) for row in _core.corpus_sizes()} | {
    one.name: one for observable in OBSERVABLES.values() for one in observable.quantities
}


def quantity(name: str) -> Quantity:
    """The catalogue's entry, or that of a series' column NAME_k. Any other name is a plain number."""
    stem, _, k = name.rpartition("_")
    if k.isdecimal() and (series := QUANTITIES.get(stem)) and series.kind == "series":
        label, symbol = series.label.format(k), f"{series.symbol.partition('(')[0]}({k})"
        return series._replace(name=name, kind="number", label=label, symbol=symbol, axis="")
    return QUANTITIES.get(name) or Quantity("", name, "number", name, name)


def is_quantity(column: str) -> bool:
    """False for NAME_error, NAME_bias, and the quartiles NAME_low, NAME_median and NAME_high."""
    return not _core.is_companion(column)


def groups(what: What) -> set[str]:
    """The groups named in a list, or in a string with commas. "all" is every one that suits any language."""
    if not isinstance(what, Iterable):
        raise ValueError(f"what must name groups of measurements, not {what!r}")
    names = [name.strip() for name in what.split(",")] if isinstance(what, str) else list(what)
    for name in names:
        if name not in GROUPS and name != "all":
            if isinstance(name, str) and (group := quantity(name).group):
                raise ValueError(f"{name} is measured as part of a group: ask for {group}")
            raise ValueError(f"there is no measurement {name!r}: choose from {', '.join(GROUPS)} or all")
    return {group for group, one in OBSERVABLES.items() if group in names or ("all" in names and one.in_all)}


def selection(
    what: What,
    branchings: float | None = None,
    block_length: int = 3,
    distance: int = 16,
    rows: float | None = None,
) -> _core.Selection:
    return _core.Selection(
        groups=groups(what),
        block_length=count("block_length", block_length, least=1, bits=31),
        distance=count("distance", distance, least=1, bits=31),
        branchings=None if branchings is None else count("branchings", branchings, least=1),
        rows=0 if rows is None else count("rows", rows, least=1),
    )
