"""What inference returns."""

from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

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
    word_classes: list[dict[str, str]] | None = field(default=None, repr=False)
    """Under a grammar for parsing, each sentence's unknown words, with the classes that `log_prob` is for."""
    _restored: list[str] | None = field(default=None, repr=False)
    _proven: NDArray[np.bool_] | None = field(default=None, repr=False)

    @property
    def proven(self) -> NDArray[np.bool_]:
        """False where `parse` on a large grammar found a tree, but no proof that it is the best."""
        return np.ones(len(self), bool) if self._proven is None else self._proven

    def __len__(self) -> int:
        return len(self.log_prob)

    def brackets(self) -> list[str | None]:
        """Each tree on one line, in the grammar's own rules; None where there is no parse.

        A grammar for parsing shows its treebank's labels, and the words as they were given.
        """
        return [
            line if found else None
            for line, found in zip(
                self._restored or self.trees.brackets(), self.log_prob > -np.inf, strict=True
            )
        ]


class TopTokens(NamedTuple):
    """The likeliest next tokens, likeliest first. Both are shaped like the rows that they come from."""

    tokens: Any
    """T is the end of the sentence. A row of NaN has −1."""
    probabilities: Any
    """Or their logs. They are those of the whole law, so they sum to less than 1."""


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
    """In nats, after each update: entry 0 is for the start, and entry `update` for `language`."""
    converged: bool
    """False if the iterations ran out first."""
    skipped: int
    """Sentences left out because the starting language does not allow them."""
    held_out: Reals | None = None
    """The log likelihood of the held-out text, like `log_likelihood`."""
    held_out_masked: int = 0
    """Held-out words that the training text lacks. Each is scored as "any word"."""
    seed: int | None = None
    """Of the random start that led here."""
    restarts: Reals | None = None
    """The `score` reached from each random start."""

    @property
    def update(self) -> int:
        """The update that gave `language`: the best on held-out text, and without that the last."""
        return len(self.log_likelihood) - 1 if self.held_out is None else int(self.held_out.argmax())

    @property
    def score(self) -> float:
        """The log likelihood of `language`: on the held-out text, if there is one."""
        return float((self.log_likelihood if self.held_out is None else self.held_out)[self.update])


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
