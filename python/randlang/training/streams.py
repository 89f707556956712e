"""The endless, numbered sentences behind a dataset, and places in the stream of their tokens."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, seed_value
from ..corpus import Corpus
from ..language import Language, LayeredLanguage, require_language
from .rows import IGNORE, Tokens, cut_windows, require_own, window_width, with_ends

Arrays = dict[str, NDArray[Any]]
_MOST_AT_ONCE = 1 << 20
_SENTENCES_FOR_PERIOD = 256


class Place(NamedTuple):
    """In a stream of tokens: a sentence's number, and how many of its words lie behind."""

    sentence: int
    offset: int = 0

    @classmethod
    def of(cls, first: Any) -> "Place":
        """From a sentence's number, or from a pair."""
        parts = first.tolist() if hasattr(first, "tolist") else first
        parts = parts if isinstance(parts, tuple | list) else [parts]
        if len(parts) not in (1, 2):
            raise ValueError("first must be a sentence's number, or a batch's \"resume\"")
        return cls(*(count("first", part) for part in parts))


@dataclass(frozen=True)
class Draw:
    """Some sentences laid end to end, with their labels."""

    index: NDArray[np.int64]
    offsets: NDArray[np.int64]
    tokens: Tokens
    of_tokens: Arrays = field(default_factory=dict)
    of_sentences: Arrays = field(default_factory=dict)
    levels: list[NDArray[Any]] = field(default_factory=list)

    def take(self, index: NDArray[np.int64]) -> "Draw":
        lengths = self.offsets[index + 1] - self.offsets[index]
        offsets = np.append(0, np.cumsum(lengths))
        places = np.repeat(self.offsets[index] - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Draw(
            self.index[index],
            offsets,
            self.tokens[places],
            {name: values[places] for name, values in self.of_tokens.items()},
            {name: values[index] for name, values in self.of_sentences.items()},
            [level[index] for level in self.levels],
        )


class SentenceStream:
    """The sentences of `language.sample(seed=seed)`, or those of a corpus in epochs that `seed` shuffles."""

    def __init__(
        self,
        language: Language,
        seed: int,
        corpus: Corpus | None = None,
        *,
        labels: bool = False,
        ancestors: int | None = None,
    ) -> None:
        require_language(language)
        self.language, self.seed, self._labels = language, seed_value(seed), bool(labels)
        self._ancestors = None if ancestors is None else count("ancestors", ancestors, least=1)
        self._order = -1, np.empty(0, np.int64)
        self._finite = None if corpus is None else self._labelled(require_own(language, corpus), 0)
        # What cannot be done is refused here and not in a worker, and forked workers inherit the tables.
        self.draw(0, 0, 1)

    def draw(self, first: int, number: int, threads: int | None, *, labels: bool = True) -> Draw:
        if self._finite:
            return self._finite.take(self._shuffled(first, number, len(self._finite.index)))
        labels = labels and bool(self._labels or self._ancestors)
        corpus = self.language.sample(
            number, seed=self.seed, first=first, derivations=labels, threads=threads
        )
        if labels:
            return self._labelled(corpus, first)
        return Draw(first + np.arange(number), corpus.offsets, corpus.tokens)

    def window_width(self, context: int) -> int:
        sample = self._finite or self.draw(0, _SENTENCES_FOR_PERIOD, 1, labels=False)
        return window_width(context, np.diff(sample.offsets))

    def after(self, place: Place, tokens: int, threads: int | None) -> Place:
        """The place so many tokens on, ends counted."""
        sentence, left = place.sentence, place.offset + tokens
        finite = self._finite
        each = 1 + (len(finite.tokens) / len(finite.index) if finite else self.language.mean_length)
        while left:
            number = math.ceil(1.2 * min(left, _MOST_AT_ONCE) / each) + 1
            starts = self.draw(sentence, number, threads, labels=False).offsets + np.arange(number + 1)
            passed = int(np.searchsorted(starts, left, "right")) - 1
            sentence, left = sentence + passed, left - int(starts[passed])
            if passed < number:
                break
        return Place(sentence, left)

    def windows(self, place: Place, rows: int, width: int, threads: int | None) -> tuple[Tokens, Draw]:
        """(rows, width + 1) tokens from the one before `place` on, and the sentences that they are of."""
        _core.require_memory(64.0 * rows * width, f"a batch of {rows} windows of {width} tokens")
        last = self.after(place, rows * width, threads)
        draw = self.draw(place.sentence, last.sentence - place.sentence + 1, threads)
        end = self.language.vocabulary_size
        stream = np.append(end, with_ends(draw.tokens, draw.offsets, end))
        return cut_windows(stream[place.offset :], rows, width), draw

    def _labelled(self, corpus: Corpus, first: int) -> Draw:
        draw = Draw(first + np.arange(len(corpus)), corpus.offsets, corpus.tokens)
        if self._labels:
            draw.of_tokens["hidden"], draw.of_sentences["root"] = corpus.hidden, corpus.roots
            if isinstance(self.language, LayeredLanguage):
                draw.levels.extend(np.where(level < 0, IGNORE, level) for level in corpus.levels())
        if self._ancestors:
            found = corpus.ancestors(self._ancestors)
            for name, values in ("ancestors", found.symbols), ("boundaries", found.boundaries):
                draw.of_tokens[name] = np.where(found.symbols < 0, IGNORE, values)
        return draw

    def _shuffled(self, first: int, number: int, size: int) -> NDArray[np.int64]:
        parts = [np.empty(0, np.int64)]
        for epoch in range(first // size, -(-(first + number) // size)):
            if self._order[0] != epoch:
                # NumPy keeps this generator's numbers from version to version.
                random = np.random.RandomState([*divmod(self.seed, 1 << 32), *divmod(epoch, 1 << 32)])
                self._order = epoch, random.permutation(size)
            parts.append(self._order[1][max(first - epoch * size, 0) : first + number - epoch * size])
        return np.concatenate(parts)
