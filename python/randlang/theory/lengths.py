"""The lengths of Bernoulli trees. `forced` makes the root branch, so a sentence has two or more words."""

from typing import Any

from numpy.typing import ArrayLike

from .. import _core
from .._arguments import real
from ..trees import Bernoulli
from ._layers import elementwise


def tree_statistics(
    *, mean_length: float | None = None, p_emit: float | None = None, forced: bool = False
) -> _core.TreeStatistics:
    """The mean, variance and decay length xi of the number of words. Default: mean length 15."""
    if p_emit is None:
        mean = Bernoulli().mean_length if mean_length is None else real("mean_length", mean_length)
        p_emit = _core.theory_emission_probability(mean, bool(forced))
    elif mean_length is not None:
        raise ValueError("give mean_length or p_emit, not both")
    return _core.theory_tree_statistics(real("p_emit", p_emit), bool(forced))


def length_probability(
    length: ArrayLike,
    *,
    mean_length: float | None = None,
    p_emit: float | None = None,
    forced: bool = False,
    log: bool = False,
) -> Any:
    """P(l) = Catalan(l − 1) p^l (1 − p)^(l − 1), or its logarithm."""
    trees = tree_statistics(mean_length=mean_length, p_emit=p_emit, forced=forced)
    return elementwise("length", length, lambda ls: _core.theory_length_probability(trees, ls, bool(log)))
