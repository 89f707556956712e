"""A language's exact code length against context, with the words before the context masked."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import thread_count
from ..language import Language
from ..trees import Bernoulli

_LONGEST_DEFAULT = 31
# The search for long sentences ends after this many, for each one wanted.
_TRIES = 2000


def default_contexts(language: Language) -> list[int]:
    longest = _LONGEST_DEFAULT
    if isinstance(language._source, _core.Language) and not isinstance(language.trees, Bernoulli):
        longest = max(min(longest, round(language.mean_length) - 1), 1)
    return sorted({*(1 << k for k in range(longest.bit_length())), longest})


def _long_sentences(
    language: Language, length: int, wanted: int, seed: int, threads: int | None
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """The first length + 1 words of the first sentences with at least `length`, and which ended sooner."""
    _core.require_memory(32.0 * wanted * (length + 1), "the sentences")
    starts, ended = [], []
    for first in range(0, _TRIES * wanted, wanted):
        corpus = language.sample(wanted, seed=seed, first=first, threads=threads)
        lengths = np.diff(corpus.offsets)
        places = corpus.offsets[:-1][lengths >= length, None] + np.arange(length + 1)
        starts.append(corpus.tokens[np.minimum(places, len(corpus.tokens) - 1)])
        ended.append(lengths[lengths >= length] == length)
        if sum(map(len, ended)) >= wanted:
            return np.concatenate(starts, dtype=np.int32)[:wanted], np.concatenate(ended)[:wanted]
    raise ValueError(f"fewer than 1 sentence in {_TRIES} has {length} words: ask for shorter contexts")


def score_language(
    language: Language,
    contexts: list[int],
    tokens: int,
    seed: int,
    threads: int | None,
    progress: Callable[[float, float], None] | None,
) -> NDArray[np.float64]:
    """The losses, as (contexts, tokens)."""
    place, scorer = contexts[-1], language._scorer
    sentences, ended = _long_sentences(language, place, tokens, seed, threads)
    losses = np.empty((len(contexts), tokens))
    for k, context in reversed(list(enumerate(contexts))):
        sentences[:, : place - context] = _core.MASK
        for rows, length in ((ended, place), (~ended, place + 1)):
            masked = language._read(sentences[rows, :length], masks=True)
            log_probs = scorer.token_log_probs(masked, thread_count(threads)).reshape(-1, length + 1)
            # Rounding can leave a certain token a loss just below 0.
            losses[k, rows] = np.maximum(-log_probs[:, place], 0)
        if progress:
            progress(len(contexts) - k, len(contexts))
    return losses
