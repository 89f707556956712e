"""A corpus file as one stream of a language's tokens, with an end token after each sentence."""

import warnings
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._files import StrPath
from ..corpus import numbered_alike
from ..corpus_files.reading import from_another_language, open_corpus, sentences_in, told_by_seeds
from ..formats.corpus_bin import read_tokens
from ..language import Language

Tokens = NDArray[Any]


def read_stream(language: Language, path: StrPath) -> tuple[Tokens, Callable[[Tokens], Tokens]]:
    """The stream, and what turns any part of it into the language's numbers: a .bin stays on disk."""
    own_end = language.vocabulary_size

    def number(word: str) -> int:
        if (found := language._look_up(word)) is None:
            raise ValueError(f"{path} holds the word {word!r}, which this language lacks")
        return found

    def renumber(part: Tokens) -> Tokens:
        used, places = np.unique(part, return_inverse=True)
        own = [own_end if old == end else number(names[old] if names else str(old)) for old in used.tolist()]
        return np.array(own)[places].reshape(part.shape)

    with open_corpus(path, language) as source:
        if source.format.name == "bin":
            tokens, names, end = read_tokens(source)
            alike = end == own_end and numbered_alike(names, language.word_names or ())
        else:
            sentences = ([*map(number, line.words), own_end] for line in sentences_in(source, language))
            tokens, alike = np.fromiter(chain.from_iterable(sentences), np.int32), True
    if from_another_language(source, language):
        if told_by_seeds(source, language):
            raise ValueError(f"{path} was sampled from another language, so this one gives no floor for it")
        warnings.warn(
            f"{path} was sampled from another language, or this one written otherwise", stacklevel=3
        )
    return tokens, np.asarray if alike else renumber
