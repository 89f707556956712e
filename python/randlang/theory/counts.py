"""How often rules are used: the papers' semi-annealed theory, and our quenched one."""

import warnings
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import count, real, reals
from ..trees import TreeLaw
from ._layers import Layer, both_rows, depth_profile, is_uniform, row, size_of, usage

CROWDED = "the semi-annealed theory assumes that few of the rules are used, and predicts over a tenth of them"


def spectrum(
    *, n: float, printed: bool = False, warn: bool = True, **layer: Unpack[Layer]
) -> _core.SemiAnnealedSpectrum:
    """The semi-annealed rule spectrum (Eq 22, 23) with its entropy, energy and free energy.

    `spectrum(N=, x=, n=)` is for n branchings, and `spectrum(N=, T=, y=, n=)` for n words. `printed` takes v
    as the paper prints it. If `warn`, a result that is `.crowded` comes with a warning.
    """
    result = _core.theory_spectrum(usage(n, **layer), bool(printed))
    if warn and result.crowded:
        warnings.warn(CROWDED, stacklevel=2)
    return result


def pattern_weight(
    counts: ArrayLike, *, stirling: bool = False, **layer: Unpack[Layer]
) -> _core.PatternWeight:
    """The weight of the pattern p_1, p_2, ... of one layer (Eq 14). The log weights of the two layers add.

    With Stirling's factorials it is the Phi that `spectrum` maximises.
    """
    if np.ndim(counts) != 1:
        raise ValueError("counts must be a list p_1, p_2, ...")
    N = size_of("N", layer.get("N"))
    return _core.theory_pattern_weight(row(**layer), N, reals("counts", counts), bool(stirling))


def quenched_counts(
    *, n: float, trees: TreeLaw | None = None, root: Any = 0, largest: int = 20, **layers: Unpack[Layer]
) -> _core.QuenchedCounts:
    """p, p_k, q, q_k and the distinct words of a corpus of n branchings, under the local measure.

    `trees` and `root` are those of `Language`. The spectra run from k = 1 to `largest`, at most 500.
    """
    setting = _setting(trees, root, layers)
    return _core.theory_quenched_counts(setting, real("n", n), count("largest", largest, bits=31))


def quenched_growth(
    n: ArrayLike, *, trees: TreeLaw | None = None, root: Any = 0, **layers: Unpack[Layer]
) -> _core.QuenchedGrowth:
    """The totals of `quenched_counts` as flat arrays, one entry for each number of branchings in `n`."""
    return _core.theory_quenched_growth(_setting(trees, root, layers), reals("n", n))


def quenched_q2(*, trees: TreeLaw | None = None, root: Any = 0, **layers: Unpack[Layer]) -> float:
    """The order parameter Q_2 under the local measure, at any temperature."""
    return _core.theory_quenched_q2(_setting(trees, root, layers))


def log_evidence(counts: ArrayLike, **layer: Unpack[Layer]) -> float:
    """The exact log probability, over the ensemble, of one sequence of a head's rules with these counts.

    `counts` has an entry for each rule used, and the measure is local. Heads are independent, so the sum over
    heads is the log likelihood of x, or with `T=` and `y=` of y.
    """
    return _core.theory_log_evidence(row(**layer), _of_one_head(counts))


def next_rule(counts: ArrayLike, **layer: Unpack[Layer]) -> _core.RuleForecast:
    """The best possible learner's `loss` on a head's next rule after these counts, and its `excess`.

    It also gives `log_evidence`, from tables that calls share: far faster for many heads.
    """
    return _core.theory_next_rule(row(**layer), _of_one_head(counts))


def _of_one_head(counts: ArrayLike) -> NDArray[np.float64]:
    if np.ndim(counts) != 1:
        raise ValueError("counts must be a flat list of how often one head used each rule")
    return reals("counts", counts)


def _setting(trees: TreeLaw | None, root: Any, layers: Layer) -> _core.QuenchedSetting:
    rows, profile = both_rows(**layers), depth_profile(trees)
    return _core.QuenchedSetting(*rows, profile, is_uniform(root, layers))
