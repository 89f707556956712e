"""Turns the keywords that name a layer into the core's rows."""

from collections.abc import Callable
from typing import Any, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import DEFAULT_EPS_S, count, real, reals, temperature
from ..trees import Balanced, Bernoulli, FixedLength, TreeLaw

Result = TypeVar("Result")


class Layer(TypedDict, total=False):
    """N with x or eps_d names the hidden layer, and T with y or eps_s the surface."""

    N: float | None
    x: float | None
    eps_d: float | None
    T: float | None
    y: float | None
    eps_s: float | None


def size_of(name: str, value: float | None) -> float:
    if value is None:
        raise ValueError(f"give {name}, the number of {'hidden symbols' if name == 'N' else 'words'}")
    size = real(name, value)
    if not size.is_integer():
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    return size


def _hidden(N: float | None, x: float | None, eps_d: float | None) -> _core.TheoryRow:
    size = size_of("N", N)
    return _core.TheoryRow.hidden(size, temperature(size, x=x, eps_d=eps_d))


def _surface(T: float | None, y: float | None, eps_s: float | None) -> _core.TheoryRow | None:
    if T is None and y is None and eps_s is None:
        return None
    size = size_of("T", T)
    if y is None and eps_s is None:
        eps_s = DEFAULT_EPS_S
    return _core.TheoryRow.surface(size, temperature(size, y=y, eps_s=eps_s))


def both_rows(
    *,
    N: float | None = None,
    x: float | None = None,
    eps_d: float | None = None,
    T: float | None = None,
    y: float | None = None,
    eps_s: float | None = None,
) -> tuple[_core.TheoryRow, _core.TheoryRow | None]:
    """The hidden row, and the surface row if there is a T."""
    return _hidden(N, x, eps_d), _surface(T, y, eps_s)


def row(
    *,
    N: float | None = None,
    x: float | None = None,
    eps_d: float | None = None,
    T: float | None = None,
    y: float | None = None,
    eps_s: float | None = None,
) -> _core.TheoryRow:
    """The surface row if there is a T, and otherwise the hidden one."""
    surface = _surface(T, y, eps_s)
    if surface is None:
        return _hidden(N, x, eps_d)
    if x is not None or eps_d is not None:
        raise ValueError(
            "this is a prediction for one layer: give x for the hidden one, or T for the surface"
        )
    return surface


def usage(n: float, **layer: Unpack[Layer]) -> _core.TheoryUsage:
    return _core.TheoryUsage(row(**layer), size_of("N", layer.get("N")), real("n", n))


def elementwise(name: str, values: ArrayLike, function: Callable[[NDArray[np.float64]], Any]) -> Any:
    """An array of the shape of `values`, or a float for a number."""
    array = reals(name, values)
    result = function(array.ravel()).reshape(np.shape(values))
    return result if result.ndim else float(result)


def depth_profile(trees: TreeLaw | None) -> _core.DepthProfile:
    if isinstance(trees, Balanced):
        return _core.DepthProfile.balanced(trees.depth)
    if isinstance(trees, FixedLength):
        return _core.DepthProfile.fixed_length(trees.length)
    if isinstance(trees, Bernoulli) and trees.limited:
        return _core.theory_limited_profile(trees._core)
    if trees is None or isinstance(trees, Bernoulli):
        return _core.DepthProfile.bernoulli((trees or Bernoulli()).p_emit)
    raise ValueError(f"trees must be Bernoulli, Balanced or FixedLength, not {trees!r}")


def is_uniform(root: Any, layers: Layer) -> bool:
    """Whether the root is uniform rather than fixed."""
    if np.ndim(root) > 0:
        raise _core.OutOfRange("a quenched prediction needs a fixed or a uniform root")
    if root != "uniform" and count("root", root) >= size_of("N", layers.get("N")):
        raise ValueError(f"root must be below N, not {root}")
    return bool(root == "uniform")


def or_none(function: Callable[..., Result], /, *args: Any, **keywords: Any) -> Result | None:
    """What a prediction returns, or None where it does not apply. Bad arguments still raise."""
    try:
        return function(*args, **keywords)
    except _core.OutOfRange:
        return None
