"""Averages of log Z over grammars, under the global measure. The derivations are ours.

`rho` is the number of sentences per word: 1 over their mean length, or 0 for long sentences.
"""

from typing import Any, Unpack

from numpy.typing import ArrayLike

from .. import _core
from .._arguments import real
from ..trees import Bernoulli, TreeLaw
from ._layers import Layer, both_rows, elementwise, is_uniform


def replica(
    *, rho: float, Delta: float | None = None, s2: float | None = None, **layers: Unpack[Layer]
) -> _core.ReplicaSolution:
    """Our replica-symmetric solution of the Gaussian model at large N.

    Give Delta = d²/N² and s2 = d_s²/T (default: 0), or the N, x, T and y that they come from.
    """
    if not any(value is not None for value in layers.values()):
        if Delta is None:
            raise ValueError("give Delta, or N and x")
        return _core.theory_replica(
            real("Delta", Delta), 0 if s2 is None else real("s2", s2), real("rho", rho)
        )
    rows = both_rows(**layers)
    if Delta is not None or s2 is not None:
        raise ValueError("give Delta and s2, or N, x, T and y, not both")
    return _core.theory_replica_of(*rows, real("rho", rho))


def replica_end(
    *, N: float, rho: float, T: float | None = None, y: float | None = None, eps_s: float | None = None
) -> float:
    """The x below which the Gaussian model breaks replica symmetry. With a warm surface it tends to 1/4."""
    return _core.theory_replica_end(*both_rows(N=N, x=1, T=T, y=y, eps_s=eps_s), real("rho", rho))


def replica_overlaps(*, rho: float, root: Any = 0, **layers: Unpack[Layer]) -> _core.ReplicaOverlaps:
    """Q_2, q_0 and q_1 at the saddle point of a typical Gaussian grammar. `root` is that of `Language`."""
    return _core.theory_replica_overlaps(*both_rows(**layers), real("rho", rho), is_uniform(root, layers))


def replica_log_partition(
    *, sentences: float, tokens: float, trees: TreeLaw | None = None, root: Any = 0, **layers: Unpack[Layer]
) -> _core.ReplicaPartition:
    """The mean and variance of log Z(G; m, l) over Gaussian grammars, to first order in 1/N."""
    corpus = real("sentences", sentences), real("tokens", tokens), bernoulli(trees).p_emit
    return _core.theory_replica_log_partition(*both_rows(**layers), *corpus, is_uniform(root, layers))


def replica_moment_rate(theta: ArrayLike, *, Delta: float, rho: float, s2: float = 0) -> Any:
    """phi = (1/N) log avg Z^k at theta = k l/N, which generates the cumulants of log Z."""
    solution = replica(Delta=Delta, s2=s2, rho=rho)
    return elementwise("theta", theta, lambda thetas: _core.theory_replica_moment_rate(solution, thetas))


def quenched_free_energy(**layers: Unpack[Layer]) -> _core.QuenchedFreeEnergy:
    """log Z per word of long sentences in the lognormal model, under the global measure and at large N."""
    return _core.theory_quenched_free_energy(*both_rows(**layers))


def bernoulli(trees: TreeLaw | None) -> Bernoulli:
    """The trees, if these averages hold for them."""
    trees = Bernoulli() if trees is None else trees
    if not isinstance(trees, TreeLaw):
        raise ValueError(f"trees must be Bernoulli, Balanced or FixedLength, not {trees!r}")
    if not isinstance(trees, Bernoulli) or trees.p_emit == 1:
        raise _core.OutOfRange("this prediction is for Bernoulli trees that branch")
    if trees.limited:
        raise _core.OutOfRange("this prediction is for trees without min_length and max_length")
    return trees
