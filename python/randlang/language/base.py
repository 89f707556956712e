"""What a language of any kind has: its names, its sentences, and the hooks that each kind fills in."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Self, cast

from .. import _core
from .._arguments import count, seed_value, thread_count
from ..corpus import Corpus, is_numeral, numbered_alike

MEASURES = {"local": _core.Measure.LOCAL, "global": _core.Measure.GLOBAL}
KINDS: dict[type, type["LanguageBase"]] = {}
"""The class that wraps each class of the core. A layered language goes by the class of its grammar."""


class WrongKind(AttributeError, ValueError):
    """What is asked for belongs to another kind of language."""


def kind_of(source: _core.Source) -> type["LanguageBase"]:
    return KINDS[type(getattr(source, "layered", None) or source)]


class LanguageBase:
    _source: _core.Source
    _needed: ClassVar[str]
    """How a refusal names this kind."""
    _fit: ClassVar[Callable[..., Any]]
    """The core's EM."""

    def __init_subclass__(cls, core: type | None = None) -> None:
        if core:
            KINDS[core] = cls

    @classmethod
    def _from_source(cls, source: _core.Source) -> Self:
        """The language, of whichever kind, around an object of the core."""
        language = object.__new__(kind_of(source))
        language._source = source
        return cast(Self, language)

    def __getattr__(self, name: str) -> Any:
        for kind in KINDS.values():
            if name in vars(kind) and not hasattr(type(self), name):
                raise WrongKind(f"{name} needs {kind._needed}")
        return object.__getattribute__(self, name)

    def _dense(self, what: str) -> _core.Language:
        """The core of a language made from a `Grammar`, for the feature called `what` that needs one."""
        raise ValueError(f"{what} needs {KINDS[_core.Language]._needed}")

    @property
    def measure(self) -> str:
        """Either 'local' or 'global'."""
        return "local"

    @property
    def vocabulary_size(self) -> int:
        """The number of words: T, or N without a word layer."""
        return self._source.words

    @property
    def mean_length(self) -> float:
        """The mean number of words in a sentence."""
        return self._source.mean_length

    @cached_property
    def word_names(self) -> tuple[str, ...] | None:
        """None where words go by their numbers."""
        return tuple(self._source.word_names) or None

    @cached_property
    def symbol_names(self) -> tuple[str, ...] | None:
        """None where hidden symbols go by their numbers."""
        return tuple(self._source.symbol_names) or None

    @cached_property
    def for_parsing(self) -> bool:
        """Whether classes stand for unknown words, and parses are shown in a treebank's labels."""
        return _core.ANY_CLASS in (self.word_names or ())

    @cached_property
    def _ids_mislead(self) -> bool:
        """Whether every word is a numeral and some word's id is another, so that 1 could mean either."""
        names = self.word_names or ()
        return all(map(is_numeral, names)) and not numbered_alike(names, ())

    def parameters(self) -> dict[str, Any]:
        """A description in JSON's types, for provenance."""
        raise NotImplementedError

    def sample(
        self,
        sentences: float | None = None,
        *,
        tokens: float | None = None,
        seed: int = 0,
        first: int = 0,
        derivations: bool = False,
        distinct: bool = False,
        threads: int | None = None,
    ) -> Corpus:
        """Draw `sentences` sentences, or whole sentences until there are at least `tokens` words.

        They are numbered from `first`, and sentence i depends on the language, the seed and i alone.
        With `distinct` every repeat is struck out before they are numbered: no sentence comes twice, nor any
        of the first `first`, which are drawn too.
        """
        return self._corpus(
            self._source.sample(_request(sentences, tokens, seed, first, derivations, threads, distinct))
        )

    def stream(
        self,
        sentences: float | None = None,
        *,
        tokens: float | None = None,
        seed: int = 0,
        first: int = 0,
        derivations: bool = False,
        distinct: bool = False,
        threads: int | None = None,
    ) -> Iterator[Corpus]:
        """The corpus of `sample` in consecutive parts of a few million words, in bounded memory."""
        parts = _core.CorpusStream(
            self._source, _request(sentences, tokens, seed, first, derivations, threads, distinct)
        )
        return map(self._corpus, iter(parts.next, None))

    def _corpus(self, core: _core.Corpus) -> Corpus:
        return Corpus(core, self.symbol_names, self.word_names)


def _request(
    sentences: float | None,
    tokens: float | None,
    seed: int,
    first: int,
    derivations: bool,
    threads: int | None,
    distinct: bool = False,
) -> _core.Request:
    return _core.Request(
        None if sentences is None else count("sentences", sentences),
        None if tokens is None else count("tokens", tokens),
        seed_value(seed),
        count("first", first),
        bool(derivations),
        thread_count(threads),
        bool(distinct),
    )
