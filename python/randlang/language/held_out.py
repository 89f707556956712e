"""Stops EM by text that it does not learn from."""

import warnings
from collections.abc import Container
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._progress import metered
from .results import Fit, Reals
from .sentences import listed

if TYPE_CHECKING:
    from .inference import Inference

PATIENCE = 10
"""So many updates may pass without a gain."""


class HeldOut:
    """Scores each language of one fit, and keeps the best."""

    def __init__(self, start: "Inference", sentences: Any, training: _core.Sentences, threads: int) -> None:
        # EM gives no probability to a word that it never sees, so such a word is masked.
        size = start.vocabulary_size
        seen: Container[int] = range(size)
        if not start.for_parsing:
            seen = set(np.unique(_core.words_of(training, size)).tolist()).intersection(range(size))

        def is_unseen(word: Any) -> bool:
            number = start._word_or_class(word) if isinstance(word, str) else word
            return number is None or (isinstance(number, int) and number >= 0 and number not in seen)

        masked = [[None if is_unseen(word) else word for word in words] for words in listed(sentences)]
        words = [word for sentence in masked for word in sentence]
        self._masked = words.count(None)
        if 2 * self._masked >= len(words):
            raise ValueError(
                f"the training text lacks {self._masked} of the {len(words)} held-out words, too many to "
                "judge by: train on more text, or hold out text that is more like it"
                if words
                else "the held-out text has no words"
            )
        self._read = start._read(masked, masks=True, quiet=True)
        self._start, self._threads = start, threads
        self._first: Reals = np.empty(0)
        self._curve: list[float] = []
        self._best = start, 0

    def __call__(self, source: _core.Source) -> bool:
        """Takes the start and then each update. True ends the fit."""
        language, update = self._start._from_source(source), len(self._curve)
        logs = metered("scoring", False, language._scorer.log_prob, self._read, self._threads)
        # The first update drops the rules that the training text cannot use. Later losses are overfitting.
        if update <= 1:
            self._allowed = logs > -np.inf
            if 2 * self._allowed.sum() < len(logs):
                raise ValueError(
                    f"{len(logs) - self._allowed.sum()} of the {len(logs)} held-out sentences are impossible "
                    "with the rules that the training text uses"
                )
            if update == 0:
                self._first = logs
            self._curve[:1] = [float(self._first[self._allowed].sum())]
        if update:
            self._curve.append(float(logs[self._allowed].sum()))
        if self._curve[-1] > self._curve[self._best[1]]:
            self._best = language, update
        return update - self._best[1] >= PATIENCE

    def best_of(self, fit: Fit[Any]) -> Fit[Any]:
        if left_out := int((~self._allowed).sum()):
            warnings.warn(f"impossible held-out sentences, left out: {left_out}", stacklevel=3)
        language, update = self._best
        return replace(
            fit,
            language=language,
            converged=fit.converged or len(self._curve) - 1 - update >= PATIENCE,
            held_out=np.array(self._curve),
            held_out_masked=self._masked,
        )
