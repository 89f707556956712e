"""The fields of an ensemble, as options of commands and axes of sweeps."""

import dataclasses
import inspect
import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from .._arguments import brief, count, real

_KINDS = {frozenset([kind.__name__]): kind for kind in (int, float, bool, str)}
_KINDS[frozenset(["int", "float"])] = float
_CONTAINERS = ("tuple", "list", "dict", "frozenset", "Sequence", "Mapping", "ndarray", "NDArray")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def option(
    help: str, default: Any = dataclasses.MISSING, *, instead_of: str = "", joins: bool = False
) -> Any:
    """A field with its line of --help.

    One that stands `instead_of` another field is a second way to give it, which `__post_init__` turns into
    the first. If it `joins` that field, a sweep puts the values of both on one axis.
    """
    about = {"help": help, "instead_of": instead_of, "joins": joins}
    return dataclasses.field(default=default, repr=not instead_of, metadata={"randlang": about})


@dataclasses.dataclass(frozen=True)
class Option:
    name: str
    annotation: tuple[str, ...]
    """The names in its type, which may have been written as text."""
    required: bool
    help: str = ""
    instead_of: str = ""
    joins: bool = False

    @property
    def flag(self) -> str:
        return f"-{self.name}" if len(self.name) == 1 else f"--{self.name.replace('_', '-')}"

    @cached_property
    def kind(self) -> type:
        """int, float, bool or str if the annotation says so, tuple for any container, or else object."""
        return tuple if self.annotation[0] in _CONTAINERS else _KINDS.get(frozenset(self.annotation), object)

    def checked(self, value: Any) -> Any:
        """1e3 and 1000 become the same value."""
        kind = None if value is None else self.kind
        if kind is int:
            return count(self.name, value, least=-(2**63), bits=400)
        if kind is float:
            return real(self.name, value)
        if kind is bool and str(value).lower() not in _TRUTHS:
            raise ValueError(f"{self.name} must be true or false, not {brief(value)}")
        return _TRUTHS[str(value).lower()] if kind is bool else value


def _read_options(ensemble: Any) -> tuple[Option, ...]:
    return tuple(
        Option(
            field.name,
            _names_in(field.type),
            field.default is field.default_factory is dataclasses.MISSING,
            **field.metadata.get("randlang", {}),
        )
        for field in dataclasses.fields(ensemble)
        if field.init
    )


options_of: Callable[[Any], tuple[Option, ...]] = lru_cache(64)(_read_options)


def _names_in(annotation: Any) -> tuple[str, ...]:
    names = re.findall(r"\w+\b(?!\.)", inspect.formatannotation(annotation))
    return tuple(name for name in names if name not in ("None", "Optional", "Union")) or ("Any",)
