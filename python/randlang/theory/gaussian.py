"""The law of one weight, M/Mbar or O/Obar, and the high-temperature results of the Gaussian model.

`eps` is eps_d or eps_s.
"""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import count, real
from ._layers import Layer, both_rows, elementwise
from .lengths import tree_statistics


def weight_density(weight: ArrayLike, *, eps: float, gaussian: bool = False) -> Any:
    """The lognormal density of a weight, or the normal one of the same mean and variance."""
    law = real("eps", eps), bool(gaussian)
    return elementwise("weight", weight, lambda weights: _core.theory_weight_density(weights, *law))


def weight_cumulants(*, eps: float, order: int = 3) -> NDArray[np.float64]:
    """a_1 to a_order: the cumulants of a lognormal weight, each over its factorial."""
    return _core.theory_weight_cumulants(real("eps", eps), count("order", order, bits=31))


def gaussian_match(*, eps: float) -> _core.GaussianMatch:
    """The Gaussian model's weight, and the chance that it is negative."""
    return _core.theory_gaussian_match(real("eps", eps))


def mean_sparsity(*, eps: float) -> float:
    """The ensemble mean of s_d or s_s, 1/(2 eps)."""
    return _core.theory_mean_sparsity(real("eps", eps))


def high_temperature_log_partition(
    *, sentences: float, tokens: float, one_word: float = 0, **layers: Unpack[Layer]
) -> _core.HighTemperature:
    """log Z on a fixed forest, `one_word` of whose sentences have a single word. For x > 1/2 and y > 1."""
    forest = count("sentences", sentences), count("tokens", tokens), count("one_word", one_word)
    return _core.theory_high_temperature_log_partition(*both_rows(**layers), *forest)


def high_temperature_q2(*, root_share: float | None = None, **layers: Unpack[Layer]) -> float:
    """Q_2 for x > 1/2, if this share of the branchings is at a fixed root (default: the default trees')."""
    share = tree_statistics().root_share if root_share is None else real("root_share", root_share)
    return _core.theory_high_temperature_q2(both_rows(**layers)[0], share)
