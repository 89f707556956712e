"""Reading and writing languages, and the rules of users' own grammars."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self, cast

from numpy.typing import ArrayLike

from .. import _core
from .._arguments import reals
from .._files import StrPath, read_text, write_whole
from .._tables import printable
from ..grammar import Grammar, load_binary
from .base import LanguageBase

BINARY_SUFFIX = ".rlg"
# Bytes of memory that one character of a grammar's text can turn into.
_BYTES_PER_CHARACTER = 40.0


class Rule(NamedTuple):
    """head → body. Each item of the body is a name and whether that is a word."""

    head: str
    body: list[tuple[str, bool]]
    log_prob: float


class Storage(LanguageBase):
    @classmethod
    def read(cls, path: StrPath, *, start: str | None = None, encoding: str | None = None) -> Self:
        """Open a grammar in NLTK's CFG or PCFG text format, or in the binary format that `save` writes.

        `start` replaces the file's start symbol. Useless symbols are named in warnings.
        """
        name = os.fspath(path)
        if not _is_binary(Path(name)):
            return cls._from_source(_parse(read_text(path, encoding=encoding), name, start))
        stored = load_binary(path)
        if isinstance(stored, _core.RuleLanguage):
            if start is not None:
                stored = _language(stored.rule_list, name, start)
            return cls._from_source(stored)
        if start is not None:
            raise ValueError(f"{name}: a start symbol can be chosen only for a list of rules")
        return cls(Grammar(stored)) if isinstance(stored, _core.Grammar) else cls._from_source(stored)

    load = read

    @classmethod
    def from_text(cls, text: str, *, start: str | None = None) -> Self:
        """Like `read`, from a string."""
        if not isinstance(text, str):
            raise ValueError(f"text must be a string, not {type(text).__name__}")
        return cls._from_source(_parse(text, "grammar", start))

    def to_text(self) -> str:
        """The rules in NLTK's PCFG format. See `as_rules` for a language made from a `Grammar`."""
        return self._rules().text().decode()

    def to_bytes(self) -> bytes:
        """The contents of the file that `save` writes."""
        return _core.to_bytes(cast(_core.Language, self._source))

    def write(self, path: StrPath) -> None:
        """Write the text format, or the binary one if the name ends in .rlg."""
        if Path(path).suffix.lower() == BINARY_SUFFIX:
            return self.save(path)
        text = self._rules().text()
        with write_whole(path) as file:
            file.write(text)

    def save(self, path: StrPath) -> None:
        """Write the binary format, which holds any language exactly."""
        data = self.to_bytes()
        with write_whole(path) as file:
            file.write(data)

    def as_rules(self, *, word_names: Sequence[str] = ()) -> Self:
        """The same distribution as a list of rules, with the words called `word_names`, or "0", "1", ...

        A language made from a `Grammar` needs the local measure, and Bernoulli or balanced trees.
        """
        names = list(word_names)
        if isinstance(word_names, str) or not all(isinstance(name, str) for name in names):
            raise ValueError("word_names must be a list of strings")
        "".join(names).encode()  # Refuses a lone surrogate.
        if isinstance(self._source, _core.RuleLanguage) and not names:
            return self
        return self._from_source(_core.RuleLanguage(_core.as_rule_list(self._dense("word_names"), names)))

    @property
    def rules(self) -> list[Rule]:
        """The rules in the order that expected counts follow. A repeated rule occurs once."""
        return list(map(Rule._make, self._listed("rules").rule_list.named_rules()))

    @property
    def start(self) -> str:
        """The start symbol of a list of rules."""
        return self._listed("start").rule_list.start

    @property
    def ending_probability(self) -> float:
        """The probability that a derivation ends in a sentence: the sum of all sentences' probabilities."""
        return self._source.ending_probability if isinstance(self._source, _core.RuleLanguage) else 1.0

    def conditioned(self) -> Self:
        """The language in which each sentence's probability is divided by `ending_probability`."""
        if isinstance(self._source, _core.RuleLanguage):
            return self._from_source(self._source.conditioned())
        return self

    def reweighted(self, weights: ArrayLike) -> Self:
        """The same `rules` with new weights. A head whose weights are all 0 keeps its probabilities."""
        rules = self._listed("reweighted").rule_list.reweighted(reals("weights", weights))
        return self._from_source(_core.RuleLanguage(rules))

    def _listed(self, what: str) -> _core.RuleLanguage:
        if not isinstance(self._source, _core.RuleLanguage):
            raise ValueError(f"{what} needs a list of rules: as_rules() makes one from this language")
        return self._source

    def _rules(self) -> _core.RuleList:
        if isinstance(self._source, _core.RuleLanguage):
            return self._source.rule_list
        return _core.as_rule_list(self._dense("writing"), [])

    def __getstate__(self) -> bytes:
        return self.to_bytes()

    def __setstate__(self, data: bytes) -> None:
        self._source = cast(_core.Source, _core.from_bytes(data))


def _is_binary(path: Path) -> bool:
    if path.suffix.lower() == BINARY_SUFFIX or not path.is_file():
        return path.suffix.lower() == BINARY_SUFFIX
    with path.open("rb") as file:
        return file.read(4) == _core.storage_magic()[:4]


def _parse(text: str, name: str, start: str | None) -> _core.RuleLanguage:
    name = printable(name)
    _core.require_memory(_BYTES_PER_CHARACTER * len(text), f"the grammar in {name}")
    rules, slips = _core.read_rules(text.encode(), name)
    language = _language(rules, name, start)
    for line in slips + language.rule_list.warnings():
        warnings.warn(f"{name}: {printable(line)}", stacklevel=3)
    return language


def _language(rules: _core.RuleList, name: str, start: str | None) -> _core.RuleLanguage:
    if start is not None and not isinstance(start, str):
        raise ValueError(f"start must be the name of a symbol, not {start!r}")
    try:
        return _core.RuleLanguage(rules if start is None else rules.with_start(printable(start)))
    except ValueError as error:
        raise ValueError(f"{name}: {printable(str(error))}") from None
