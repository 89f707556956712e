"""The Gaussian model, whose weights are normal and may be negative."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import count, thread_count
from .corpus import Corpus
from .grammar import Grammar
from .language import Language
from .language.partition import forest
from .trees import TreeLaw

__all__ = ["GaussianGrammar"]


class GaussianGrammar:
    """Normal weights with the mean and variance of the lognormal ones. Make one with `random`."""

    def __init__(self, lognormal: Grammar, *, threads: int | None = None) -> None:
        """The counterpart of a random grammar: it has the same standard normals."""
        ensemble = lognormal._core.ensemble if isinstance(lognormal, Grammar) else None
        if ensemble is None:
            raise ValueError("a Gaussian grammar needs one made by Grammar.random")
        self._lognormal = lognormal
        self._core = _core.GaussianGrammar(ensemble, thread_count(threads))

    @classmethod
    def random(cls, N: float, *, threads: int | None = None, **ensemble: Any) -> Self:
        """Takes the arguments of `Grammar.random`: x or eps_d, T, y or eps_s, and seed. N is at most 1024."""
        return cls(Grammar.random(N, **ensemble), threads=threads)

    def parameters(self) -> dict[str, Any]:
        """N, x, T, y and seed."""
        return self._lognormal.parameters()

    def weights(self) -> NDArray[np.float64]:
        """M, of shape (N, N, N)."""
        return self._core.weights()

    def word_weights(self) -> NDArray[np.float64]:
        """O, of shape (N, T). Without T it is the identity."""
        return self._core.word_weights()

    @property
    def negative_weights(self) -> int:
        """How many of the weights M and O are negative."""
        return self._core.negative_weights()

    def partition(
        self,
        *,
        sentences: float,
        tokens: float,
        trees: TreeLaw | None = None,
        root: ArrayLike = 0,
        threads: int | None = None,
    ) -> _core.SignedPartition:
        """The exact Z(G; m, l), as its `sign` and `log_abs`. `trees` and `root` are those of a `Language`."""
        frame = self._frame(trees, root)
        size = count("sentences", sentences, least=1), count("tokens", tokens)
        return self._core.partition(frame.trees, frame.root, *size, thread_count(threads))

    def forest_partition(self, trees: Corpus | ArrayLike, *, root: ArrayLike = 0) -> _core.SignedPartition:
        """The exact Z on a tree or forest, given as for `Language.thermodynamics`."""
        return self._core.forest_partition(forest(trees), self._frame(None, root).root)

    def language(
        self, *, trees: TreeLaw | None = None, root: ArrayLike = 0, measure: str = "global"
    ) -> Language:
        """These weights as a language that can be sampled. Refused if one of them is negative."""
        return Language(Grammar(self._core.grammar()), trees=trees, root=root, measure=measure)

    def _frame(self, trees: TreeLaw | None, root: ArrayLike) -> _core.Language:
        return Language(self._lognormal, trees=trees, root=root)._dense("a Gaussian grammar")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._lognormal,)

    def __repr__(self) -> str:
        return f"Gaussian{self._lognormal!r}"
