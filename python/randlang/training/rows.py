"""Rows of tokens for a model. A row of W targets has W + 1 tokens: all but the last are its inputs."""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arguments import count
from ..corpus import Corpus, numbered_alike
from ..language import Language

Tokens = NDArray[Any]

IGNORE = -100
"""Pads targets and labels. PyTorch's cross-entropy skips it by default."""

_HEAD = 1 << 16


def with_ends(values: NDArray[Any], offsets: NDArray[np.int64], end: int) -> NDArray[np.int64]:
    """A value for each word becomes one for each token of the stream."""
    return np.insert(values.astype(np.int64), offsets[1:], end, axis=0)


def cut_windows(stream: Tokens, rows: int, width: int) -> Tokens:
    """Neighbours share one token, so that each is a target once."""
    return np.take(stream, width * np.arange(rows)[:, None] + np.arange(width + 1))


def window_width(context: int, lengths: NDArray[np.int64]) -> int:
    """The most targets, up to `context`, at which windows open at sentences' starts or at all places evenly.

    If all sentences are multiples of a period that shares a factor with the width, only some places would
    come up. A model could learn that, and go below the true loss of a window that opens anywhere.
    """
    period = int(np.gcd.reduce(lengths + 1))
    return next(width for width in range(context, 0, -1) if math.gcd(width, period) in (1, period))


def require_own(language: Language, corpus: Any) -> Corpus:
    """A corpus whose tokens are the language's ids."""
    if not isinstance(corpus, Corpus) or not len(corpus):
        raise ValueError(
            "corpus must be a Corpus with at least one sentence, from language.sample or Corpus.from_arrays"
        )
    alike = not corpus._knows_words or numbered_alike(corpus.word_names or (), language.word_names or ())
    if not alike or corpus._core.words != language.vocabulary_size:
        raise ValueError("the corpus does not have this language's words, in this language's order")
    return corpus


class CorpusRows:
    """The rows of a finite corpus, padded with IGNORE: its windows if `packed`, or else its sentences.

    `corpus` is a `Corpus` or a file. A packed .bin file stays on disk.
    """

    def __init__(self, language: Language, corpus: Any, context: int, packed: bool) -> None:
        self._end, context = language.vocabulary_size, count("context", context, least=1)
        self._renumber: Callable[[Tokens], Tokens] = np.asarray
        if isinstance(corpus, str | os.PathLike):
            from ..inference.token_files import read_stream

            self._stream, self._renumber = read_stream(language, corpus)
            if not len(self._stream):
                raise ValueError(f"{corpus} holds no sentence")
        else:
            self._stream = with_ends(require_own(language, corpus).tokens, corpus.offsets, self._end)
        # A file may number its words otherwise, but it always closes with its end token.
        ends = np.flatnonzero(self._stream[: _HEAD if packed else None] == self._stream[-1])
        self._starts = None if packed else np.append(0, ends + 1)
        self.width = window_width(context, np.diff(ends, prepend=-1) - 1) if packed and len(ends) else context

    def __len__(self) -> int:
        return -(-len(self._stream) // self.width) if self._starts is None else len(self._starts) - 1

    def __getitem__(self, index: int) -> NDArray[np.int64]:
        if not -len(self) <= index < len(self):
            raise IndexError(f"row {index} is out of range for {len(self)} rows")
        index %= len(self)
        if self._starts is None:
            start, stop = index * self.width, (index + 1) * self.width
        else:
            start, stop = self._starts[index], min(self._starts[index + 1], self._starts[index] + self.width)
        # Before the first token comes the last, which is an end.
        tokens = self._renumber(self._stream[np.arange(start - 1, min(stop, len(self._stream)))])
        row = np.full(self.width + 1, IGNORE, np.int64)
        row[: len(tokens)] = tokens
        return row
