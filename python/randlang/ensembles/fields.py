"""The fields of an ensemble, as options of commands and axes of sweeps."""

import dataclasses
import inspect
import re
from functools import lru_cache
from typing import Any, NamedTuple

from .._arguments import count, real


def option(
    help: str, default: Any = dataclasses.MISSING, *, instead_of: str = "", joins: bool = False
) -> Any:
    """A field with its line of --help.

    One that stands `instead_of` another field is a second way to give it, which `__post_init__` turns into
    the first. If it `joins` that field, a sweep puts the values of both on one axis.
    """
    about = {"help": help, "instead_of": instead_of, "joins": joins}
    return dataclasses.field(default=default, repr=not instead_of, metadata={"randlang": about})


class Option(NamedTuple):
    name: str
    kind: type
    """int, float or str if the annotation says so, and otherwise object."""
    required: bool
    help: str = ""
    instead_of: str = ""
    joins: bool = False

    @property
    def flag(self) -> str:
        return f"-{self.name}" if len(self.name) == 1 else f"--{self.name.replace('_', '-')}"

    def checked(self, value: Any) -> Any:
        """1e3 and 1000 become the same value."""
        if value is None or self.kind not in (int, float):
            return value
        return (
            real(self.name, value)
            if self.kind is float
            else count(self.name, value, least=-(2**63), bits=400)
        )


@lru_cache(64)
def options_of(ensemble: Any) -> tuple[Option, ...]:
    return tuple(
        Option(
            field.name,
            _kind(field.type),
            field.default is field.default_factory is dataclasses.MISSING,
            **field.metadata.get("randlang", {}),
        )
        for field in dataclasses.fields(ensemble)
        if field.init
    )


def _kind(annotation: Any) -> type:
    """Annotations may be text, so they are read as text."""
    words = set(re.findall(r"\w+", inspect.formatannotation(annotation))) - {"None", "Optional", "typing"}
    return {"int": int, "float": float, "float int": float, "str": str}.get(" ".join(sorted(words)), object)
