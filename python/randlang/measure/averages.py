"""Averages over grammars."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import count, reals, seed_value
from .plan import Results


def replica_seed(seed: int, replica: int) -> int:
    """The seed of grammar number `replica`. Replica 0 keeps the seed; different seeds share no grammar."""
    return _core.replica_seed(seed_value(seed), count("replica", replica))


def mean_over_grammars(values: ArrayLike, errors: ArrayLike = ()) -> _core.Estimate:
    """The error is the spread of the values, and no less than their own sampling `errors` imply."""
    return _core.mean_over_grammars(reals("values", values), reals("errors", errors))


def binder(second_moments: ArrayLike, fourth_moments: ArrayLike) -> _core.Estimate:
    """The Binder parameter of an ensemble, from each grammar's symbol_moment_2 and symbol_moment_4."""
    return _core.binder(reals("second_moments", second_moments), reals("fourth_moments", fourth_moments))


def mean_curve(curves: Iterable[ArrayLike], *, pad: bool = False) -> NDArray[np.float64]:
    """The rows x, mean y and error. A point that some curves lack is 0 in them with `pad`, else dropped."""
    if not isinstance(curves, Iterable):
        raise ValueError(f"curves must be a list of curves, not {type(curves).__name__}")
    return _core.mean_curve([reals("a curve", curve) for curve in curves], bool(pad))


def log_binned(spectrum: ArrayLike) -> NDArray[np.float64]:
    """A spectrum averaged over bins of equal width in log k, for plotting."""
    return _core.log_binned(reals("spectrum", spectrum))


def average(results: Iterable[Results]) -> Results:
    """The mean of the results of several grammars, under the same names. Curves gain a row of errors."""
    results = list(results) if isinstance(results, Iterable) else []
    if not results or any(not isinstance(one, dict) or one.keys() != results[0].keys() for one in results):
        raise ValueError("give a list of one or more results, all of the same measurements")

    def column(name: str) -> list[float]:
        return [one[name] for one in results if name in one]

    mean: Results = {}
    for name, value in results[0].items():
        if isinstance(value, np.ndarray):
            padded = name.endswith(("spectrum", "frequencies"))
            mean[name] = mean_curve(column(name), pad=padded)
        elif not name.endswith("_error"):
            estimate = (
                binder(column("symbol_moment_2"), column("symbol_moment_4"))
                if name == "binder"
                else mean_over_grammars(column(name), column(f"{name}_error"))
            )
            mean[name], mean[f"{name}_error"] = estimate.value, estimate.error
    return mean
