"""Exact totals over the derivations on given trees."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arguments import symbols
from ..corpus import Corpus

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


def forest(trees: Corpus | ArrayLike) -> NDArray[np.uint8]:
    """Tree shapes end to end, from a corpus or from an array of one tree, a forest, or a tree in each row."""
    if isinstance(trees, Corpus):
        return trees.shapes
    return symbols("the shape of a tree", trees, 2).astype(np.uint8).ravel()
