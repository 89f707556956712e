"""Warnings about results that a large grammar allows no proof of."""

import warnings

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .results import Reals

UNPROVEN_PARSES = "parses are not proven to be the best"
_NO_CHART = "the dense chart would take too much memory"


def warn_of_unproven(values: Reals, things: str, precision: str, call: str) -> Reals:
    """`call` names the one that gives the bounds."""
    if count := np.count_nonzero(np.isnan(values)):
        warnings.warn(
            f"{count} of {values.size} {things} get NaN: their bounds are more than {precision} apart, and "
            f"{_NO_CHART}; {call} gives the bounds",
            stacklevel=3,
        )
    return values


def warn_of_unproven_parses(proven: NDArray[np.bool_]) -> None:
    if count := np.sum(~proven):
        warnings.warn(
            f"{count} of {len(proven)} {UNPROVEN_PARSES}, and {_NO_CHART}; `proven` tells which", stacklevel=3
        )


def as_bounds(lower: Reals, upper: Reals) -> tuple[Reals, Reals]:
    """Gives a chart's values, which come without a width, that of their precision."""
    margin = np.where(lower == upper, _core.PRECISION, 0)
    return lower - margin, np.minimum(upper + margin, 0)
