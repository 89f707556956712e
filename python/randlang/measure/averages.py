"""Averages over grammars."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import count, reals, seed_value
from .catalogue import Results, is_quantity, quantity


def replica_seed(seed: int, replica: int) -> int:
    """The seed of grammar number `replica`. Replica 0 keeps the seed; different seeds share no grammar."""
    return _core.replica_seed(seed_value(seed), count("replica", replica))


def mean_over_grammars(values: ArrayLike, errors: ArrayLike = ()) -> _core.Estimate:
    """The mean and its plain standard error, which is no less than the values' own `errors` imply."""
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


def average_columns(columns: Mapping[str, ArrayLike]) -> dict[str, float]:
    """NAME and NAME_error of the ensemble, from columns with a number for each grammar.

    Two errors to either side hold the true value 95 times in 100. Both are NaN if any grammar lacks the
    number, or if the mean rests on rare grammars; then NAME_low, NAME_median and NAME_high are the quartiles.
    """
    return _core.average({name: reals(name, values) for name, values in columns.items()})


def average(results: Iterable[Results]) -> Results:
    """`average_columns` of the results of several grammars. Curves gain a row of errors."""
    results = list(results) if isinstance(results, Iterable) else []
    names = [
        {name for name in one if is_quantity(name)} if isinstance(one, dict) else None for one in results
    ]
    if not results or any(not one or one != names[0] for one in names):
        raise ValueError("give a list of one or more results, all of the same measurements")
    curves = {name: quantity(name) for name, value in results[0].items() if isinstance(value, np.ndarray)}
    points = {
        name: {f"{name}_{k:.0f}": k for k in results[0][name][0]}
        for name, one in curves.items()
        if one.kind == "series"
    }
    rows = [one | {f"{name}_{k:.0f}": y for name in points for k, y in one[name][:2].T} for one in results]
    mean: Results = average_columns(
        {name: [row.get(name, np.nan) for row in rows] for name in rows[0] if name not in curves}
    )
    for name, one in curves.items():
        if name in points:
            found = np.array(
                [(k, mean.pop(key), mean.pop(f"{key}_error")) for key, k in points[name].items()]
            )
            found = found.reshape(-1, 3)
            mean[name] = found[~np.isnan(found[:, 1])].T
        else:
            mean[name] = mean_curve([result[name] for result in results], pad=one.padded)
    return mean
