"""The sentences of a corpus in any format, with words by name, checked against its description."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from .. import formats
from .._files import StrPath
from .._progress import Progress
from ..formats._description import changed, is_seeded, language_identity
from ..language import Language, require_language

_LINES_A_REPORT = 2048
_WORDS_LOOKED_AT = 1000


class Line(NamedTuple):
    number: int
    words: list[str]


def read_corpus(
    path: StrPath, *, language: Language | None = None, encoding: str | None = None
) -> list[list[str]]:
    """The sentences of a corpus in any format that `write_corpus` writes, as lists of words.

    Words are given by name, and numbered words as numerals. The file is checked against its description;
    `language` is needed only for a .bin file that has lost it.
    """
    if language is not None:
        require_language(language)
    return [line.words for line in sentences_of(path, language, encoding)]


def sentences_of(
    path: StrPath,
    language: Language | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Line]:
    """Of a file in any format. A blank line counts only if `language`, or else a description, allows it."""
    with open_corpus(path, language, encoding) as source:
        yield from sentences_in(source, language, progress)
    # Numbered words fit any grammar, so nothing else would show that the wrong one was given.
    telling = source.format.name == "bin" or (language and told_by_seeds(source, language))
    if language and telling and from_another_language(source, language):
        warnings.warn(f"{source.name} was sampled from another language", stacklevel=2)


@contextmanager
def open_corpus(
    path: StrPath, language: Language | None, encoding: str | None = None
) -> Iterator[formats.Source]:
    def is_words(head: str) -> bool:
        """Sentences of brackets or of numbers can look like trees, or like a table."""
        words = set(head.split()[:-1][:_WORDS_LOOKED_AT])
        return bool(words) and all(
            language._look_up(w) is not None if language else w.isdecimal() for w in words
        )

    with formats.open_as(path, "corpus", default="text", encoding=encoding, is_default=is_words) as source:
        source.language = language
        yield source


def sentences_in(
    source: formats.Source, language: Language | None = None, progress: Progress | None = None
) -> Iterator[Line]:
    """Like `sentences_of`, for a file that is open as a corpus."""
    about = source.description
    names = (language and language.word_names) or ()
    typed = source.format.name == "text" and not about
    phrases = _phrases(names) if typed else None
    keeps_blank = bool(names and language.log_prob([[]])[0] > -np.inf) if language else not typed
    lines = tokens = 0
    for lines, (number, words) in enumerate(source.read(), start=1):
        if phrases:
            words = phrases.sub(lambda found: found[0].replace(" ", "_"), " ".join(words)).split()
        if words or keeps_blank or source.format.name != "text":
            yield Line(number, words)
        tokens += len(words)
        if progress and lines % _LINES_A_REPORT == 0:
            about = source.description
            progress(*((tokens, about["tokens"]) if about else (source.fraction() or 0, 1)))
    about = source.description  # One that is inside the file is known by now.
    if about and (tokens != about["tokens"] or lines < about["sentences"]):
        written = f"{about['tokens']:,} in {about['sentences']:,}"
        raise changed(
            source.name, f"it has {tokens:,} words in {lines:,} sentences, and was written with {written}"
        )


def from_another_language(source: formats.Source, language: Language) -> bool:
    """By the file's description. A hash settles it, since it covers all that the other keys say."""
    if not (about := source.description):
        return False
    own = language_identity(language)
    key = "language_sha256" if "language_sha256" in about else "language"
    return bool(about[key] != own.get(key))


def told_by_seeds(source: formats.Source, language: Language) -> bool:
    """Seeds tell two languages apart for certain. Two hashes may be of one language, written two ways."""
    return "language_sha256" not in (source.description or {}) and is_seeded(language)


def _phrases(names: tuple[str, ...]) -> re.Pattern[str] | None:
    """Finds the words that hold spaces and cannot be read as several words, the longest first."""
    known = set(names)
    phrases = [
        " ".join(parts) for parts in map(str.split, names) if len(parts) > 1 and not known >= set(parts)
    ]
    choices = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    return re.compile(rf"(?<!\S)(?:{choices})(?!\S)") if phrases else None
