"""The sentences that two corpora have in common."""

import os
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count
from .._progress import ProgressOption, progress_line
from ..corpus import Corpus, numbered_alike
from ..formats._description import word_names
from ..formats.corpus_bin import read_tokens
from ..formats.derivations import IN_TREES
from ..language import Language, require_language
from ..language.sentences import listed
from .reading import open_corpus, sentences_in

Flat = tuple[NDArray[np.uint32], NDArray[np.int64]]
Pair = tuple[int, int]


@dataclass(frozen=True)
class CorpusOverlap:
    """The whole sentences that two corpora have in common. Each pair is for the first and the second."""

    sentences: Pair
    tokens: Pair
    distinct: Pair
    """The different sentences."""
    shared_sentences: Pair
    """Those that the other corpus has too, repeats counted."""
    shared_tokens: Pair
    """Their words."""
    shared: int
    """The different sentences that are in both."""
    longest: int
    """The words in the longest of them."""


def corpus_overlap(
    first: Any,
    second: Any,
    *,
    language: Language | None = None,
    encoding: str | None = None,
    progress: ProgressOption = None,
) -> CorpusOverlap:
    """Count the sentences that two corpora share. Each is a `Corpus`, a file, or a list of sentences.

    Words are matched by name. `language` names those of bare ids, and of a .bin without its description.
    """
    if language is not None:
        require_language(language)
    words = _Words(language)
    with progress_line("comparing", progress) as report:
        one, other = words.flatten(first, encoding), words.flatten(second, encoding)
        words.require_comparable()
        found = _core.corpus_overlap(*one, *other, report)
    values = [getattr(found, field.name) for field in fields(CorpusOverlap)]
    counts: list[Any] = [tuple(value) if isinstance(value, list) else value for value in values]
    return CorpusOverlap(*counts)


class _Words(dict[str, int]):
    """Numbers words as they come, so that two corpora get one numbering."""

    def __init__(self, language: Language | None) -> None:
        self._language, self._names = language, (language and language.word_names) or ()
        self._bare_ids = self._named = False

    def __missing__(self, word: str) -> int:
        # Text spells a space inside a word as _, and trees spell brackets out.
        spelled = unicodedata.normalize("NFC", word.translate(IN_TREES))
        self[word] = len(self) if spelled == word else self[spelled]
        return self[word]

    def flatten(self, corpus: Any, encoding: str | None) -> Flat:
        if isinstance(corpus, Corpus):
            self._bare_ids |= not corpus._knows_words
            self._named |= not numbered_alike(corpus.word_names or (), ())
            names = corpus.word_names or (() if corpus._knows_words else self._names)
            return self._renumbered(corpus.tokens, names), corpus.offsets
        if not isinstance(corpus, str | os.PathLike):
            return self._from_lists(map(self._name, one) for one in listed(corpus))
        with open_corpus(corpus, self._language, encoding) as source:
            self._named |= not numbered_alike(word_names(source.description) or (), ())
            if source.format.name != "bin":
                return self._from_lists(line.words for line in sentences_in(source, self._language))
            tokens, own, end = read_tokens(source)
        ends = np.flatnonzero(tokens == end)
        return self._renumbered(tokens[tokens != end], own), np.append(0, ends - np.arange(len(ends)))

    def require_comparable(self) -> None:
        if self._bare_ids and not self._language and (self._named or not all(map(str.isdecimal, self))):
            raise ValueError("one corpus has ids and the other named words: give their language")

    def _name(self, word: Any) -> str:
        if isinstance(word, str):
            return word
        self._bare_ids = True
        return _name_of(count("a word's id", word), self._names)

    def _renumbered(self, tokens: NDArray[Any], names: Sequence[str]) -> NDArray[np.uint32]:
        used = np.unique(tokens)
        numbers = np.array([self[_name_of(word, names)] for word in used.tolist()], np.uint32)
        return numbers[np.searchsorted(used, tokens)]

    def _from_lists(self, sentences: Iterable[Iterable[str]]) -> Flat:
        tokens, offsets = array("I"), array("q", [0])
        for words in sentences:
            tokens.extend(map(self.__getitem__, words))
            offsets.append(len(tokens))
        return np.asarray(tokens), np.asarray(offsets)


def _name_of(word: int, names: Sequence[str]) -> str:
    if names and word >= len(names):
        raise ValueError(f"ids must be from 0 to {len(names) - 1}, not {word}")
    return names[word] if names else str(word)
