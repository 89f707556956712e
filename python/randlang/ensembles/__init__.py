"""Laws over languages, for `simulate` and `sweep`. Any dataclass with `draw(seed)` serves as one."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import cache
from pathlib import PurePath
from typing import Any

from .._arguments import brief
from ..theory.table import METHODS
from .base import SIZES, Ensemble
from .fields import options_of
from .filtered import FilteredTree
from .hierarchy import RandomHierarchy, VaryingHierarchy
from .lano import Lano
from .lognormal import Lognormal

__all__ = [
    "METHODS",
    "Ensemble",
    "FilteredTree",
    "Lano",
    "Lognormal",
    "RandomHierarchy",
    "VaryingHierarchy",
    "ensemble_of",
    "size_of",
]

# Each of these is a function of its fields and seed for ever, so its name is enough to identify it.
BUILT_IN: dict[str, type[Ensemble]] = {
    kind.__name__: kind for kind in (Lognormal, RandomHierarchy, VaryingHierarchy, FilteredTree, Lano)
}

# Users' classes and the values that fit in no column, by what this process stored in their place.
_STORED: dict[str, Any] = {}


def resolve(ensemble: Any) -> tuple[type[Ensemble], dict[str, Any]]:
    """The class that a name, a class or an instance stands for, and the fields that an instance brings."""
    ensemble = Lognormal if ensemble is None else ensemble
    if isinstance(ensemble, str):
        for name, kind in BUILT_IN.items():
            if name.lower() == ensemble.lower().replace("-", "").replace("_", ""):
                return kind, {}
        raise ValueError(f"there is no ensemble {brief(ensemble)}: choose from {', '.join(BUILT_IN)}")
    kind = ensemble if isinstance(ensemble, type) else type(ensemble)
    if not is_dataclass(kind) or getattr(kind, "draw", Ensemble.draw) is Ensemble.draw:
        raise ValueError(f"ensemble must be a dataclass with a method draw(seed), not {brief(ensemble)}")
    names = [one.name for one in options_of(kind)]
    if set(inspect.signature(kind).parameters) != set(names):
        raise ValueError(f"the arguments of {kind.__name__} must be its fields, since these name a point")
    if inspect.get_annotations(kind) and "__dataclass_fields__" not in vars(kind):
        raise ValueError(f"{kind.__name__} adds fields, so it needs its own @dataclass(frozen=True)")
    fields = {} if ensemble is kind else {name: getattr(ensemble, name) for name in names}
    return (kind if issubclass(kind, Ensemble) else _adopted(kind)), fields


@cache
def _adopted(kind: type) -> type[Ensemble]:
    """A user's class need not extend Ensemble."""
    return type(kind.__name__, (kind, Ensemble), {"__reduce__": _reduce_adopted})


def _reduce_adopted(ensemble: Ensemble) -> tuple[Any, ...]:
    fields = {one.name: getattr(ensemble, one.name) for one in options_of(type(ensemble))}
    return _rebuild_adopted, (type(ensemble).__bases__[0], fields)


def _rebuild_adopted(kind: type, fields: dict[str, Any]) -> Ensemble:
    return _adopted(kind)(**fields)


def build(kind: type[Ensemble], given: Mapping[str, Any], fields: Mapping[str, Any]) -> Ensemble:
    """The ensemble with the `given` options, and with `fields` where none of these speaks."""
    options = {one.name: one for one in options_of(kind)}
    require_options(kind, given)
    replaced = {options[name].instead_of for name in given}
    values = {name: value for name, value in fields.items() if name not in replaced} | dict(given)
    for name, one in options.items():
        if one.required and name not in values:
            raise ValueError(f"give {name}" + (f" ({one.help})" if one.help else ""))
    return kind(**{name: options[name].checked(value) for name, value in values.items()})


def require_options(kind: type[Ensemble], given: Mapping[str, Any], others: Any = ()) -> None:
    """Refuses a name that is no field. A misspelling may be of one of the `others`."""
    known = [one.name for one in options_of(kind)]
    for name in (name for name in given if name not in known):
        import difflib

        close = difflib.get_close_matches(name.swapcase() if len(name) == 1 else name, [*known, *others], 1)
        hint = f"did you mean {close[0]}?" if close else f"{kind.__name__} takes {', '.join(known)}"
        owners = [key for key, other in BUILT_IN.items() if name in [one.name for one in options_of(other)]]
        if kind is Lognormal and owners:
            needs = f"it needs the ensemble {' or '.join(owners)}"
            hint = f"{hint} Otherwise {needs}" if name.swapcase() in known else needs
        raise ValueError(f"there is no option {brief(name)}: {hint}")


def identity(kind: type[Ensemble], code: str | None) -> dict[str, str]:
    """The columns that tell one ensemble from another. Only a user's has a fingerprint, `code`."""
    if code is None:
        return {} if kind is Lognormal else {"ensemble": kind.__name__}
    _STORED[code] = kind
    return {"ensemble": kind.__name__, "ensemble_hash": code}


def columns_of(ensemble: Ensemble) -> dict[str, Any]:
    """Its fields as numbers and text. Anything else, such as an array or an input file, goes by its hash."""
    columns = ensemble._columns()
    if type(ensemble) in BUILT_IN.values():
        return columns
    from .._fingerprint import fingerprint, writes_files

    for name, value in list(columns.items()):
        if isinstance(value, str | PurePath):
            text = columns[name] = str(value)
            if not os.path.isfile(value) or writes_files(type(ensemble)):
                continue
        elif type(value) in (bool, float, type(None)) or (type(value) is int and abs(value) < 2**63):
            continue
        else:
            text = getattr(value, "__name__", None) or " ".join(repr(value).split())
            text = text if len(text) < 50 and " at 0x" not in text else type(value).__name__
        columns[name] = f"{text}@{fingerprint(value, name)}"
        _STORED[columns[name]] = value
    return columns


def ensemble_of(row: Mapping[Any, Any]) -> Ensemble | None:
    """The ensemble of a row of a sweep. For a user's class it is None, unless this process has swept it."""
    given = _known(row)
    if "ensemble_hash" in given:
        kind = _STORED.get(given["ensemble_hash"])
    else:
        kind = BUILT_IN.get(given.get("ensemble", "Lognormal"))
    values = {name: _STORED.get(one, one) if isinstance(one, str) else one for name, one in given.items()}
    return kind._from_columns(values) if kind else None


def size_of(row: Mapping[Any, Any]) -> dict[str, float]:
    """The corpus of a row of a sweep, for `predict`: what was sampled, or else what was asked."""
    given = _known(row)
    sampled = {unit: given[f"sampled_{unit}"] for unit in SIZES if f"sampled_{unit}" in given}
    return sampled or {unit: given[unit] for unit in SIZES if unit in given}


def _known(row: Mapping[Any, Any]) -> dict[str, Any]:
    if not hasattr(row, "items"):
        raise ValueError(f"give one row of a sweep, such as frame.iloc[0], not {brief(row)}")
    return {name: value for name, value in row.items() if value is not None and value == value}
