"""Partition functions and the saddle point."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import count, real, reals, symbols, thread_count
from ..corpus import Corpus
from .base import LanguageBase
from .saddle_point import SaddlePoint

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Thermodynamics:
    """Exact totals over the derivations on a forest, in nats.

    `energy` is the sum of its hidden and word parts. `entropy` is that of the roots, plus that of the other
    hidden symbols given the roots, plus that of the words given the hidden symbols. `usage[a, b, c]`,
    `word_usage[a, B]` and `root_usage[a]` are expected counts.
    """

    sentences: int
    tokens: int
    log_partition: float
    energy: float
    hidden_energy: float
    word_energy: float
    entropy: float
    root_entropy: float
    hidden_entropy: float
    word_entropy: float
    tree_log_partitions: Floats = field(repr=False)
    usage: Floats = field(repr=False)
    word_usage: Floats = field(repr=False)
    root_usage: Floats = field(repr=False)


class Partition(LanguageBase):
    def log_partition(self, *, sentences: float, tokens: float, threads: int | None = None) -> float:
        """The exact log Z(G; m, l): the weight of all derivations of m sentences with l words in all.

        Each tree counts with its probability. The global measure has M = e^X / N² and O = e^Y / T.
        The local one has normalised rows, so that Z is the probability that m sentences have l words.
        """
        size = count("sentences", sentences, least=1), count("tokens", tokens)
        return _core.log_partition(self._dense("log_partition"), *size, thread_count(threads))

    def saddle_point(self, *, sentences: float, tokens: float) -> SaddlePoint[Self]:
        """The saddle point of Z(G; m, l), which governs a large corpus of Bernoulli trees."""
        size = count("sentences", sentences, least=1), count("tokens", tokens)
        return SaddlePoint(_core.SaddlePoint(self._dense("saddle_point"), *size), type(self))

    def thermodynamics(
        self,
        trees: Corpus | ArrayLike,
        *,
        beta: float = 1.0,
        h: ArrayLike | None = None,
        k: ArrayLike | None = None,
        threads: int | None = None,
    ) -> Thermodynamics:
        """The exact log Z, energy, entropy and rule usage on a given tree or forest.

        `trees` is a corpus with derivations, of which only the shapes count, or shapes in pre-order such as
        [1, 0, 0]. A derivation has energy E = −Σ (log M + h) − Σ (log O + k) and weight e^(−beta E).
        """
        core, bias = self._dense("thermodynamics"), self._bias(beta, h, k)
        return Thermodynamics(**_core.thermodynamics(core, forest(trees), *bias, thread_count(threads)))

    def tilted(self, *, beta: float = 1.0, h: ArrayLike | None = None, k: ArrayLike | None = None) -> Self:
        """The language of the weights (M e^h)^beta and (O e^k)^beta, under the global measure."""
        return self._from_source(_core.tilted(self._dense("tilted"), *self._bias(beta, h, k)))

    def _bias(self, beta: float, h: ArrayLike | None, k: ArrayLike | None) -> tuple[float, Floats, Floats]:
        N, T = self._source.symbols, self._source.words
        return real("beta", beta), _field("h", h, (N, N, N)), _field("k", k, (N, T))


def forest(trees: Corpus | ArrayLike) -> NDArray[np.uint8]:
    """Tree shapes end to end, from a corpus or from an array of one tree, a forest, or a tree in each row."""
    if isinstance(trees, Corpus):
        return trees.shapes
    return symbols("the shape of a tree", trees, 2).astype(np.uint8).ravel()


def _field(name: str, values: ArrayLike | None, shape: tuple[int, ...]) -> Floats:
    if values is None:
        return np.empty(0)
    array = reals(name, values)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return array
