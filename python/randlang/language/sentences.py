"""Turns the ways that users write sentences into the one that the core reads."""

import numbers
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..corpus import Corpus
from ..corpus import numbered_alike as numbered_alike
from .base import LanguageBase
from .word_classes import bracket_spellings

LookUp = Callable[[str], int | None]
_NAMED_IN_WARNING = 20
_ID_TYPES = np.dtype(np.int64), np.dtype(np.int32), np.dtype(np.uint16)
_NOT_SENTENCES = "sentences must be a corpus, a 2-D array, or lists of ids or of words"


def numerals(vocabulary_size: int) -> LookUp:
    """The look-up for words that go by their numbers."""

    def look_up(word: str) -> int | None:
        is_number = word.isascii() and word.isdecimal() and len(word) < 20
        return int(word) if is_number and int(word) < vocabulary_size else None

    return look_up


def spellings(names: Sequence[str], *, of_treebank: bool = False) -> LookUp:
    """The look-up for named words. It also takes _ for a space, -LRB-, either apostrophe, NFC and NFD."""
    found: dict[str, int] = {}
    for number, name in enumerate(names):
        if name.isascii() and name.isalnum():
            continue
        joined = re.sub(r"[\s\x00-\x1f]", "_", name)
        others = [unicodedata.normalize(form, joined) for form in ("NFC", "NFD")]
        others += [joined.replace("’", "'"), joined.replace("'", "’")]
        others += [joined, joined.replace("(", "-LRB-").replace(")", "-RRB-")]
        found |= dict.fromkeys(others, number)
    own = {name: number for number, name in enumerate(names)}
    return (found | (bracket_spellings(own) if of_treebank else {}) | own).get


@dataclass(frozen=True)
class Ids:
    """A batch of sentences whose integers are known to be the ids of the language that reads them."""

    sentences: Any


def by_name(sentences: Any, language: LanguageBase, look_up: LookUp, *, given_trees: bool = False) -> Any:
    """The same sentences, in a form in which every integer is an id of `language`."""
    if isinstance(sentences, Ids):
        return sentences.sentences
    if isinstance(sentences, Corpus) and sentences._knows_words:
        return _translated(sentences, language, look_up, given_trees)
    if not language._ids_mislead or not isinstance(sentences, Iterable):
        return sentences
    batch = [sentences] if is_one_sentence(sentences, words_too=False) else sentences
    return (_without_ids(sentence, language.word_names or ()) for sentence in batch)


def _translated(corpus: Corpus, language: LanguageBase, look_up: LookUp, given_trees: bool) -> Any:
    own = corpus.word_names or ()
    if numbered_alike(own, language.word_names or ()):
        return corpus
    used, places = np.unique(corpus.tokens, return_inverse=True)
    spell: Callable[[int], str] = own.__getitem__ if own else str
    ids = [look_up(spell(word)) for word in used.tolist()]
    if None not in ids:
        return corpus._renumbered(np.array(ids, np.uint32)[places], language.vocabulary_size)
    if given_trees or (set(ids) == {None} and not (own and language.word_names)):
        raise ValueError(
            f"the corpus has the word {spell(used[ids.index(None)])!r}, which this language lacks: words are "
            "matched by name, and as_rules(word_names=...) names those that go by their numbers"
        )
    return (map(spell, sentence.tolist()) for sentence in corpus)


def _without_ids(sentence: Any, names: Sequence[str]) -> Any:
    if isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
        return sentence
    words = sentence.tolist() if hasattr(sentence, "tolist") else list(sentence)
    if any(hasattr(word, "__index__") and word != _core.MASK for word in words):
        number = next(number for number, name in enumerate(names) if name != str(number))
        raise ValueError(
            f"integers are ambiguous here, since this grammar's words are numerals and {names[number]!r} has "
            f"the id {number}: write words as strings, or put ids in Corpus.from_arrays(..., word_names=...)"
        )
    return words


def is_one_sentence(value: Any, *, words_too: bool) -> bool:
    """Whether `value` is a sentence and not a batch. With `words_too`, so is a list of single words."""
    if isinstance(value, str):
        return True
    if isinstance(value, Corpus) or (getattr(value, "ndim", 1) != 1 or not hasattr(value, "__getitem__")):
        return False
    first = next(iter(value), ...)
    if type(first) is list:  # The usual batch is spared the slow tests below.
        return False
    if first is ...:
        return words_too
    if isinstance(first, str):
        return words_too and not any(isinstance(word, str) and " " in word for word in value)
    return first is None or isinstance(first, numbers.Number) or getattr(first, "ndim", 1) == 0


def read_sentences(
    sentences: Any, look_up: LookUp, vocabulary_size: int, *, masks: bool = False, given_trees: bool = False
) -> _core.Sentences:
    """`masks` allows None and MASK. Words that `look_up` lacks are named in a warning."""
    kind = type(sentences)
    if kind is not list and isinstance(sentences, Corpus):
        return _core.Sentences.from_corpus(sentences._core, given_trees)
    if given_trees:
        raise ValueError("given_trees needs a corpus with derivations")
    if kind is str:
        sentences = [sentences]
    # The usual batches are spared the tests for all other kinds.
    elif not (kind is list and sentences and type(sentences[0]) in (list, str)):
        dimensions = getattr(sentences, "ndim", 1)
        if not isinstance(sentences, (list, np.ndarray, Iterable)) or dimensions not in (1, 2):
            raise ValueError(_NOT_SENTENCES)
        if dimensions == 2 and not hasattr(sentences, "filled"):  # a masked array lists None
            sentences = np.asarray(sentences)
            if sentences.dtype.kind in "iu" and sentences.dtype != np.uint64:
                return _core.Sentences.from_array(_as_ids(sentences), masks)
        elif is_one_sentence(sentences, words_too=False):
            sentences = [sentences]
    read = _core.Sentences.from_lists(sentences, look_up, vocabulary_size, masks)
    if unknown := read.unknown:
        warnings.warn(
            f"sentences with words that the grammar lacks are impossible: {some_of(unknown)}", stacklevel=4
        )
    return read


def _as_ids(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous array of a type that the core reads."""
    dtype = array.dtype if array.dtype in _ID_TYPES else _ID_TYPES[0]
    if dtype is array.dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    _core.require_memory(float(array.size * dtype.itemsize), "the array of sentences")
    return np.require(array, dtype, ("C", "A"))


def some_of(words: Sequence[str]) -> str:
    more = f" and {len(words) - _NAMED_IN_WARNING} more" if len(words) > _NAMED_IN_WARNING else ""
    return ", ".join(map(repr, words[:_NAMED_IN_WARNING])) + more


def listed(sentences: Any) -> list[Any]:
    """A batch as lists of words or ids, which can be read twice. `read_sentences` refuses what is neither."""
    if isinstance(sentences, Corpus):
        names = sentences.word_names
        spell: Callable[[int], Any] = names.__getitem__ if names else str if sentences._knows_words else int
        return [list(map(spell, sentence.tolist())) for sentence in sentences]
    if not isinstance(sentences, Iterable) or getattr(sentences, "ndim", 1) not in (1, 2):
        raise ValueError(_NOT_SENTENCES)
    return [
        _words(one) for one in ([sentences] if is_one_sentence(sentences, words_too=False) else sentences)
    ]


def _words(sentence: Any) -> list[Any]:
    if isinstance(sentence, str):
        return sentence.split()
    if isinstance(sentence, bytes) or not isinstance(sentence, Iterable):
        raise ValueError(_NOT_SENTENCES)
    return [word.item() if hasattr(word, "item") else word for word in sentence]
