"""`Language`: how one of any kind is made, read, written and pickled."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self, cast

from .. import _core
from .._files import StrPath
from ..corpus import checked_names
from ..grammar import BINARY_SUFFIX, Grammar, read_stored, write_stored
from .base import KINDS, kind_of
from .evidence import Evidence


class Language(Evidence):
    """A distribution over sentences. `Language(grammar, trees=, root=, measure=)` makes a `DenseLanguage`.

    `read` and `from_text` also give a `RuleLanguage`, and hierarchical ensembles a `LayeredLanguage`.
    """

    def __new__(cls, grammar: Grammar | None = None, **options: Any) -> Self:
        return object.__new__(cast(type[Self], KINDS[_core.Language]) if cls is Language else cls)

    @classmethod
    def read(cls, path: StrPath, *, start: str | None = None, encoding: str | None = None) -> "Language":
        """Open a grammar: text in NLTK's or another usual layout, Allen-Zhu and Li's JSON, or a saved one.

        `start` replaces the file's start symbol. Useless symbols are named in warnings.
        """
        stored = read_stored(path, start=start, encoding=encoding)
        if isinstance(stored, _core.Grammar):
            return Language(Grammar(stored))
        return Language._from_source(stored)

    load = read

    @classmethod
    def from_text(cls, text: str, *, start: str | None = None) -> "Language":
        """Like `read`, from a string."""
        from ..formats.grammars import parse

        if not isinstance(text, str):
            raise ValueError(f"text must be a string, not {type(text).__name__}")
        return Language._from_source(parse(text, "grammar", start))

    @classmethod
    def from_rules(
        cls, rules: Iterable[Any], *, start: str | None = None, word_names: Sequence[str] = ()
    ) -> "Language":
        """A list of rules from triples like those of `rules`: (head, [(name, is_word), ...], log weight).

        `start` defaults to the first head. Words are numbered as in `word_names`, and then as they appear.
        """
        from ..formats.grammars import started

        try:
            listed = list(rules)
            built = _core.build_rules(listed, listed[0][0], checked_names(word_names))
        except (TypeError, IndexError):
            raise ValueError("give one or more rules (head, [(name, is_word), ...], log weight)") from None
        return Language._from_source(started(built, "grammar", start))

    def to_text(self) -> str:
        """The rules in NLTK's PCFG format. See `as_rules` for a language made from a `Grammar`."""
        return self._rule_list().text().decode()

    def to_bytes(self) -> bytes:
        """The contents of the file that `save` writes."""
        return _core.to_bytes(cast(_core.Language, self._source))

    def write(self, path: StrPath) -> None:
        """Write the text format, or the binary one if the name ends in .rlg."""
        if Path(path).suffix.lower() == BINARY_SUFFIX:
            return self.save(path)
        write_stored(path, self._rule_list().text(), ".pcfg")

    def save(self, path: StrPath) -> None:
        """Write the binary format, which holds any language exactly."""
        write_stored(path, self.to_bytes(), BINARY_SUFFIX)

    def as_rules(self, *, word_names: Sequence[str] = ()) -> "Language":
        """The same distribution as a list of rules, with the words called `word_names`, or "0", "1", ...

        A language made from a `Grammar` needs the local measure, and Bernoulli or balanced trees.
        """
        return self._as_rules(list(checked_names(word_names)))

    @property
    def ending_probability(self) -> float:
        """The probability that a derivation ends in a sentence: the sum of all sentences' probabilities."""
        return 1.0

    def conditioned(self) -> Self:
        """The language in which each sentence's probability is divided by `ending_probability`."""
        return self

    def _rule_list(self) -> _core.RuleList:
        raise NotImplementedError

    def _as_rules(self, word_names: list[str]) -> "Language":
        raise NotImplementedError

    def __getstate__(self) -> bytes:
        return self.to_bytes()

    def __setstate__(self, data: bytes) -> None:
        # A pickle may name the class Language, so its contents decide the kind.
        self._source = cast(_core.Source, _core.from_bytes(data))
        if not isinstance(self, kind := kind_of(self._source)):
            self.__class__ = cast(type[Self], kind)


def require_language(language: object) -> None:
    if not isinstance(language, Language):
        raise ValueError(f"language must be a Language, not {type(language).__name__}")
