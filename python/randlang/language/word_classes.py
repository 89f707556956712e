"""The classes that stand for unknown words in a grammar for parsing.

Stored grammars hold these names, so the classes of a word must not change.
"""

import unicodedata
from collections.abc import Callable

from .._core import ANY_CLASS

CLASS_WARNING = "probabilities are those of a whole class for words that the grammar lacks"
_LONGEST_ENDING = 3
_BRACKETS = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}


def classes_of(word: str, is_known: Callable[[str], bool]) -> list[str]:
    """From wide to narrow: the word's shape, and that shape with ever longer endings."""
    word = unicodedata.normalize("NFC", word)
    letters = [c for c in word if c.isalpha()]
    if any(c.isdigit() for c in word):
        shape = "digits+letters" if letters else "digits"
    elif not letters:
        shape = "signs"
    elif word.isupper() and len(letters) > 1:
        shape = "CAPITALS"
    elif letters[0].istitle():
        shape = "Capital+known" if is_known(word.lower()) else "Capital"
    else:
        shape = "lower"
    if letters and "-" in word:
        shape += "+hyphen"
    sizes = range(1, min(_LONGEST_ENDING, len(word) - 1) + 1)
    endings = [word[-size:].lower() for size in sizes if word[-size:].isalpha()]
    return [f"<unknown:{shape}>", *(f"<unknown:{shape}:-{ending}>" for ending in endings)]


def stand_in(word: str, is_known: Callable[[str], bool]) -> str:
    """The narrowest class that the grammar has for a word that it lacks."""
    return next(filter(is_known, reversed(classes_of(word, is_known))), ANY_CLASS)


def bracket_spellings(numbers: dict[str, int]) -> dict[str, int]:
    """Treebanks write ( as -LRB-, and text does not."""
    return {sign: numbers[name] for sign, name in _BRACKETS.items() if name in numbers}
