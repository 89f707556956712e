"""One row of weights: its exact ensemble averages, its cutoff and its truncated moments."""

from typing import Any, Unpack

from numpy.typing import ArrayLike

from .. import _core
from .._arguments import real
from ._layers import Layer, elementwise, row, usage


def row_average(**layer: Unpack[Layer]) -> _core.RowAverage:
    """Exact ensemble averages under the local measure: `row_average(N=, x=)` or `row_average(T=, y=)`."""
    return _core.theory_row_average(row(**layer))


def frozen_limit(**layer: Unpack[Layer]) -> _core.FrozenLimit:
    """The Poisson–Dirichlet law that a row tends to, for a < 1."""
    return _core.theory_frozen_limit(row(**layer))


def frozen_distinct(*, n: float, **layer: Unpack[Layer]) -> float:
    """Distinct rules in that limit, if each of the N heads is used n/N ≥ 1 times."""
    return _core.theory_frozen_distinct(usage(n, **layer))


def cutoff(*, asymptotic: bool = False, **layer: Unpack[Layer]) -> _core.Cutoff:
    """X_*, w and a, from erfc √(w/2) = 2/K or, if asymptotic, from w = W₀(K²/2π)."""
    return _core.theory_cutoff(row(**layer), bool(asymptotic))


def scaled_length(*, n: float, asymptotic: bool = False, **layer: Unpack[Layer]) -> float:
    """G = n/(N a). The closed forms use the asymptotic a."""
    return _core.theory_scaled_length(usage(n, **layer), bool(asymptotic))


def temperature_at(
    a: float, *, N: float | None = None, T: float | None = None, asymptotic: bool = False
) -> float:
    """The x (given N) or y (given T) at which the cutoff has this a. At a = 1 the energy changes branch."""
    if N is not None and T is not None:
        raise ValueError("give N or T, not both")
    of_that_size = row(N=N, x=1) if T is None else row(T=T, y=1)
    return _core.theory_temperature_at(of_that_size, real("a", a), bool(asymptotic))


def log_moments(
    k: ArrayLike, *, asymptotic: bool = False, scaled: bool = False, **layer: Unpack[Layer]
) -> Any:
    """log g_k, or log h_k: the mean of e^(kX) below the cutoff. Eq 19 and 20 if asymptotic.

    If scaled, log γ_k = log(K g_k) − k X_*.
    """
    cut = cutoff(asymptotic=asymptotic, **layer)
    return elementwise("k", k, lambda ks: _core.theory_log_moments(cut, ks, bool(scaled)))
