"""The surprisal of each word, as a table."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .results import Reals


def surprisal_table(
    sentences: list[list[str]], log_probs: Reals, word_class: Callable[[str], str | None]
) -> dict[str, Any]:
    """`log_probs` are those of `token_log_probs`."""
    sizes = np.array([len(words) + 1 for words in sentences], np.int64)
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    words = [word for sentence in sentences for word in (*sentence, None)]
    classes = {word: word_class(word) for word in set(words) if word is not None}
    impossible = log_probs == -np.inf
    before = np.cumsum(impossible) - impossible
    # Rounding may leave a certain word's log a little above 0.
    nats = np.where(before > before[starts], np.nan, np.maximum(-log_probs, 0) + 0.0)
    return {
        "sentence": np.repeat(np.arange(len(sizes)), sizes),
        "position": np.arange(len(words)) - starts,
        "word": words,
        "surprisal": nats,
        "bits": nats / math.log(2),
        "word_class": [None if word is None else classes[word] for word in words],
    }
