"""Turns users' arguments into what the core takes. Ranges that belong to the model are checked in C++."""

import math
import numbers
import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

# The surface temperature of the papers' simulations.
DEFAULT_EPS_S = 0.01


def brief(value: Any) -> str:
    """A value as it fits in a message of one line."""
    return " ".join(reprlib.repr(value).split())


def count(name: str, value: Any, *, least: int = 0, bits: int = 63) -> int:
    """A whole number in [least, 2^bits). A float such as 1e6 counts."""
    if type(value) is not int and (isinstance(value, bool) or not real(name, value).is_integer()):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    whole = int(value)
    if whole < least:
        raise ValueError(f"{name} must be at least {least}, not {whole}")
    if whole >> bits > 0:
        raise ValueError(f"{name} is too large: it must be below 2^{bits}")
    return whole


def real(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, numbers.Real):
        raise ValueError(f"{name} must be a number, not {brief(value)}")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large") from None


def seed_value(seed: Any) -> int:
    return count("seed", seed, bits=64)


def thread_count(threads: int | None) -> int:
    """The core's form of `threads`, in which 0 stands for every core."""
    return 0 if threads is None else _core.thread_count(count("threads", threads, least=1, bits=31))


def temperature(size: float, **given: float | None) -> float:
    """x from `temperature(N, x=x, eps_d=eps_d)`, or y from `temperature(T, y=y, eps_s=eps_s)`."""
    (name, value), (eps_name, eps) = given.items()
    if eps is None and value is None:
        raise ValueError(f"give the temperature, as {name} or as {eps_name}")
    if eps is None:
        return real(name, value)
    if value is not None:
        raise ValueError(f"give {name} or {eps_name}, not both")
    if not 0 < real(eps_name, eps) < math.inf:
        raise ValueError(f"{eps_name} must be positive and finite, not {eps}")
    return _core.temperature(float(eps), float(size))


def detached(values: Any) -> Any:
    """A PyTorch tensor, or a list of them, as NumPy reads it, whatever its device, precision and gradient."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        return list(map(detached, values))
    if not hasattr(values, "detach"):
        return values
    tensor = values.detach().cpu()  # NumPy has no bfloat16.
    return (tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor).numpy()


def reals(name: str, values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(detached(values))
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    _core.require_memory(8.0 * array.size, name)
    return np.require(array, np.float64, ("C", "A"))


def symbols(name: str, values: ArrayLike, bound: int) -> NDArray[np.uint32]:
    """Whole numbers in [0, bound), in the shape given."""
    array = np.asarray(detached(values))
    _core.require_memory(4.0 * array.size, name)
    whole = array.dtype.kind in "iu" or (array.dtype.kind == "f" and np.all(array == np.floor(array)))
    if array.size and not whole:
        raise ValueError(f"{name} must hold whole numbers from 0 to {bound - 1}")
    if array.size and not 0 <= (low := array.min()) <= (high := array.max()) < bound:
        raise ValueError(f"{name} must be from 0 to {bound - 1}, not {low if low < 0 else high}")
    return np.require(array, np.uint32, ("C", "A"))
