"""Warnings about results that a large grammar allows no proof of."""

import math
import warnings

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .results import Reals

UNPROVEN_SENTENCES = "sentences get NaN"
UNPROVEN_PARSES = "parses are not proven to be the best"
_NO_CHART = "the dense chart would take too much memory"
# Past this precision in nats, a token's value is too loosely proven to be returned without a word.
_COARSE = 0.01


def warn_of_unproven(values: Reals, things: str, precision: str, call: str, stacklevel: int = 3) -> None:
    """`call` names the one that gives the bounds."""
    if values.size and math.isnan(values.item(values.argmax())):  # NaN counts as the largest.
        count = np.count_nonzero(np.isnan(values))
        warnings.warn(
            f"{count} of {values.size} {things} get NaN: their bounds are more than {precision} apart, and "
            f"{_NO_CHART}; {call} gives the bounds",
            stacklevel=stacklevel,
        )


def warn_of_unproven_tokens(values: Reals, things: str, precision: float, call: str) -> None:
    """`precision` is the language's `token_precision`."""
    if precision > _COARSE and values.size:
        warnings.warn(
            f"at this size, {things} are proven only to {precision:g}, though most are far closer; "
            f"{call} tells how close",
            stacklevel=3,
        )
    warn_of_unproven(values, things, "their precision", call, stacklevel=4)


def warn_of_unproven_parses(proven: NDArray[np.bool_]) -> None:
    if count := np.sum(~proven):
        warnings.warn(
            f"{count} of {len(proven)} {UNPROVEN_PARSES}, and {_NO_CHART}; `proven` tells which", stacklevel=3
        )


def as_bounds(lower: Reals, upper: Reals) -> tuple[Reals, Reals]:
    """Gives a chart's values, which come without a width, that of their precision."""
    margin = np.where(lower == upper, _core.PRECISION, 0)
    return lower - margin, np.minimum(upper + margin, 0)


def most_off(values: Reals, lower: Reals, upper: Reals) -> Reals:
    """How far each value can be from a truth between its bounds. An impossible token's is exact."""
    with np.errstate(invalid="ignore"):
        return np.where(values == -np.inf, 0, np.maximum(values - lower, upper - values))
