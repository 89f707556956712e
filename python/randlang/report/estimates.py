"""Functions of means over grammars, with their errors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core import Estimate
from ..measure import mean_over_grammars
from .study import Study


def jackknife(function: Callable[[NDArray[np.float64]], Any], samples: Sequence[ArrayLike]) -> Estimate:
    """`function` of the samples' means. Entry i of every sample is replica i.

    A replica has the same standard normals at every x, so its correlated values are left out together.
    """
    values = np.array(samples, float)
    groups = np.array_split(np.arange(values.shape[1]), min(values.shape[1], 50))
    without = [function(np.delete(values, group, axis=1).mean(axis=1)) for group in groups]
    return Estimate(function(values.mean(axis=1)), (len(groups) - 1) * mean_over_grammars(without).error)


def mean(sample: ArrayLike) -> Estimate:
    return mean_over_grammars(sample)


def slope(x: ArrayLike, samples: Sequence[ArrayLike], *, log: bool = True) -> Estimate:
    """The least-squares slope of the means, or of their logarithms, against log x."""
    return jackknife(lambda means: np.polyfit(np.log(x), np.log(means) if log else means, 1)[0], samples)


def growth_exponent(
    study: Study, name: str, window: Sequence[float], curve: str = "rule_growth", **point: Any
) -> Estimate:
    return slope(window, [study.values_at(name, curve, n, **point) for n in window])


def crossing(x: ArrayLike, sizes: Sequence[float], entropies: NDArray[np.float64]) -> float:
    """Where H_d/√log N is the same at two sizes, by a parabola through the log of their ratio.

    H_d is of order 1 below the transition and of order log N above it, so that these curves cross there.
    """
    small, large = entropies.reshape(2, -1) / np.sqrt(np.log(np.array(sizes, float)))[:, None]
    return float(np.exp(np.polyfit(np.log(large / small), np.log(x), 2)[-1]))
