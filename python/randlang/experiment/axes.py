"""The values along one axis of a grid: a number, a list, or text such as "10,20" or "0.001:1:13"."""

import math
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from ..ensembles.fields import Option

_MOST_STEPS = 10**6
_RANGE = "a range is FIRST:LAST:COUNT, evenly spaced in the logarithm, or FIRST:LAST:COUNT:linear"


def items(given: Any) -> list[Any]:
    """A list as it is, text split at its commas, None as nothing, and anything else alone."""
    if given is None:
        return []
    if isinstance(given, np.ndarray | np.generic):
        given = given.tolist()
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    return list(given) if isinstance(given, Iterable) else [given]


def numbers(name: str, given: Any, *, whole: bool = False) -> list[Any]:
    """The values, with text read and ranges spelled out. Their types are checked by whatever uses them."""
    values: list[Any] = []
    for item in items(given):
        if not isinstance(item, str):
            values.append(item)
        elif ":" in item:
            values += _range(name, item, whole)
        else:
            values.append(number(name, item))
    if given is not None and not values:
        raise ValueError(f"{name} has no values")
    return values


def axis(field: Option, given: Any) -> list[Any]:
    """The values of an ensemble's field. One that holds a tuple or an array varies only by a list of them."""
    whole = field.annotation[0] == "int" and field.kind is not float
    if field.kind in (int, float):
        return numbers(field.name, given, whole=whole)
    if field.kind is tuple:
        several = isinstance(given, list) and given and not any(map(np.isscalar, given))
        return given if several else [given]
    values = []
    several = isinstance(given, str | list | tuple | range | Iterator | np.ndarray | np.generic)
    for item in items(given) if several else [given]:
        numeric = field.kind is object and isinstance(item, str) and re.match(r"[-+]?\.?\d", item)
        values += numbers(field.name, item, whole=whole) if numeric else [item]
    if not values:
        raise ValueError(f"{field.name} has no values")
    return values


def number(name: str, text: str) -> float:
    """A whole number keeps every digit, as a seed must."""
    if re.fullmatch(r"0\d\d", text):
        raise ValueError(
            f"{name}: {text!r} is ambiguous: commas separate values, so write 1,000 as 1000 or 1e3"
        )
    try:
        value = Decimal(text)
        if value.is_finite() and value.adjusted() < 300:
            return int(value) if value == value.to_integral_value() else float(value)
    except InvalidOperation:
        pass
    raise ValueError(f"{name}: {text!r} is not a number")


def _range(name: str, text: str, whole: bool) -> list[float]:
    """Inner values are rounded to six digits, so that typing one again names the same point."""
    parts = [part.strip() for part in text.split(":")]
    if len(parts) < 3 or parts[3:] not in ([], ["log"], ["linear"]):
        raise ValueError(f"{name}: cannot read {text!r}: {_RANGE}")
    first, last, steps = (number(name, part) for part in parts[:3])
    if not isinstance(steps, int) or not 2 <= steps <= _MOST_STEPS:
        raise ValueError(f"{name}: the COUNT in {text!r} must be a whole number from 2 to 1e6: {_RANGE}")
    linear = parts[3:] == ["linear"]
    if not linear and min(first, last) <= 0:
        raise ValueError(f"{name}: the ends of {text!r} must be positive: {_RANGE}")
    inner = (np.linspace if linear else np.geomspace)(float(first), float(last), steps)[1:-1]
    rounded = [math.floor(value + 0.5) if whole else float(f"{value:.6g}") for value in inner]
    return list(dict.fromkeys([first, *rounded, last]))
