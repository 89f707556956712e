"""Sampled sentences."""

import operator
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core


class Corpus:
    """Sentences laid end to end. The arrays are read-only views, and outlive the corpus."""

    def __init__(self, core: _core.Corpus) -> None:
        self._core = core

    @cached_property
    def tokens(self) -> NDArray[np.integer[Any]]:
        """Every word: uint16 for a vocabulary of up to 65,536, and otherwise int32."""
        return self._core.tokens

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Sentence i is tokens[offsets[i]:offsets[i + 1]]."""
        return self._core.offsets

    @property
    def rules(self) -> NDArray[np.int32]:
        """A row a, b, c for each branching, each tree in pre-order."""
        return self._derived().rules

    @property
    def shapes(self) -> NDArray[np.uint8]:
        """The 2l − 1 nodes of each tree in pre-order: 1 for a branching, 0 for a leaf."""
        return self._derived().shapes

    @property
    def hidden(self) -> NDArray[np.int32]:
        """The hidden symbol that emitted each token."""
        return self._derived().hidden

    def _derived(self) -> _core.Corpus:
        if not self._core.derivations:
            raise ValueError("this corpus has no derivations: sample it with derivations=True")
        return self._core

    def __len__(self) -> int:
        return self._core.sentences

    def __getitem__(self, index: int) -> NDArray[np.integer[Any]]:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"sentence {index} is out of range for a corpus of {len(self)}")
        index = int(index) % len(self)
        return self.tokens[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[NDArray[np.integer[Any]]]:
        return (self.tokens[start:end] for start, end in pairwise(self.offsets))

    def __repr__(self) -> str:
        return f"<Corpus of {len(self)} sentences, {len(self.tokens)} tokens>"
