"""What inference returns."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._arguments import count
from ..corpus import Corpus

Reals = NDArray[np.float64]
Learned = TypeVar("Learned")


@dataclass(frozen=True, eq=False)
class Parses:
    """A tree for each sentence. One that has no parse is an empty entry, with log probability -inf."""

    trees: Corpus
    """The derivations; for a rule list, in its own rules."""
    log_prob: Reals
    """Of each tree together with its words."""
    derivations: list[list[int]] | None = field(repr=False)
    """For a rule list, the numbers of the list's own rules in each tree, in pre-order."""

    def __len__(self) -> int:
        return len(self.log_prob)

    def brackets(self) -> list[str | None]:
        """Each tree on one line, in the grammar's own rules; None where there is no parse."""
        return [
            line if found else None
            for line, found in zip(self.trees.brackets(), self.log_prob > -np.inf, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Counts:
    """How often each rule is used on average, summed over the sentences that are possible."""

    rules: Reals
    """(N, N, N); for a rule list, one count for each of its rules."""
    words: Reals | None
    """(N, T); None for a rule list."""
    root: Reals | None
    """(N,); None for a rule list."""
    log_prob: Reals


@dataclass(frozen=True, eq=False)
class Posterior:
    """Where the hidden symbols of one sentence lie. If the sentence is impossible, everything is 0."""

    length: int
    log_prob: float
    root: Reals
    spans: NDArray[np.int32]
    """Sorted rows (start, end, symbol), for all that have a probability above 0."""
    probabilities: Reals
    """For each row of `spans`, the probability of a node with that symbol over words[start:end]."""

    def span(self, start: int, end: int) -> Reals:
        """The probability of each symbol over words[start:end]. Their sum is that of a node there."""
        if not count("start", start) < count("end", end) <= self.length:
            raise ValueError(f"a span needs start < end ≤ {self.length}, not ({start}, {end})")
        first, last = np.searchsorted(self.spans[:, 0], [start, start + 1])
        rows = slice(*(first + np.searchsorted(self.spans[first:last, 1], [end, end + 1])))
        law = np.zeros(len(self.root))
        law[self.spans[rows, 2]] = self.probabilities[rows]
        return law


@dataclass(frozen=True, eq=False)
class Fit(Generic[Learned]):
    """A language that EM has learned."""

    language: Learned
    log_likelihood: Reals
    """In nats, after each update: entry 0 is for the start, and the last for `language`."""
    converged: bool
    """False if the iterations ran out first."""
    skipped: int
    """Sentences left out because the starting language does not allow them."""


@dataclass(frozen=True, eq=False)
class LossCurve:
    """The least mean loss, in nats, on the token that follows the first `context` words of a sentence."""

    context: NDArray[np.int64]
    loss: Reals
    error: Reals
    """The standard error; NaN where `count` is 1."""
    count: NDArray[np.int64]
    """The sampled sentences that reach so far."""

    @property
    def mean(self) -> float:
        """Over all the tokens in the curve: the floor for a model that sees each sentence from its start."""
        return float(np.average(self.loss, weights=self.count))
