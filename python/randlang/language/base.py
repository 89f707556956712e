"""What a language is, and how to sample it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import brief, count, reals, seed_value, thread_count
from ..corpus import Corpus
from ..grammar import Grammar
from ..trees import Bernoulli, TreeLaw, from_core

MEASURES = {"local": _core.Measure.LOCAL, "global": _core.Measure.GLOBAL}


class LanguageBase:
    _source: _core.Source

    def __init__(
        self,
        grammar: Grammar,
        *,
        trees: TreeLaw | None = None,
        root: ArrayLike = 0,
        measure: str = "local",
    ) -> None:
        """`trees` defaults to Bernoulli(mean_length=15). `root` is a symbol, "uniform" or N probabilities."""
        trees = Bernoulli() if trees is None else trees
        if not isinstance(grammar, Grammar):
            raise ValueError(f"grammar must be a Grammar, not {type(grammar).__name__}")
        if not isinstance(trees, TreeLaw):
            raise ValueError(f"trees must be Bernoulli(), Balanced() or FixedLength(), not {brief(trees)}")
        if not isinstance(measure, str) or measure not in MEASURES:
            raise ValueError(f'measure must be "local" or "global", not {brief(measure)}')
        self._source = _core.Language(grammar._core, trees._core, _core_root(root), MEASURES[measure])

    @classmethod
    def _from_source(cls, source: _core.Source) -> Self:
        language = cls.__new__(cls)
        language._source = source
        return language

    def _dense(self, what: str) -> _core.Language:
        """The core of a language made from a `Grammar`, for the feature called `what` that needs one."""
        if not isinstance(self._source, _core.Language):
            raise ValueError(f"{what} needs a language made from a Grammar, not from a list of rules")
        return self._source

    @property
    def grammar(self) -> Grammar:
        """The weights. Like `trees` and `root`, it is refused for a list of rules."""
        return Grammar(self._dense("grammar").grammar)

    @property
    def trees(self) -> TreeLaw:
        """The law of the trees."""
        return from_core(self._dense("trees").trees)

    @property
    def root(self) -> int | Literal["uniform"] | NDArray[np.float64]:
        """A symbol, "uniform", or N probabilities."""
        root = self._dense("root").root
        if isinstance(root, _core.UniformRoot):
            return "uniform"
        return root if isinstance(root, int) else np.array(root)

    @property
    def measure(self) -> str:
        """Either 'local' or 'global'."""
        return self._source.measure.name.lower() if isinstance(self._source, _core.Language) else "local"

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

    def parameters(self) -> dict[str, Any]:
        """A description in JSON's types, for provenance."""
        if not isinstance(self._source, _core.Language):
            return {"words": self.word_names, "symbols": self.symbol_names}
        return {
            "grammar": self.grammar.parameters(),
            "trees": {"law": type(self.trees).__name__, **self.trees.parameters()},
            "root": np.asarray(self.root).tolist(),
            "measure": self.measure,
        }

    def sample(
        self,
        sentences: float | None = None,
        *,
        tokens: float | None = None,
        seed: int = 0,
        first: int = 0,
        derivations: bool = False,
        threads: int | None = None,
    ) -> Corpus:
        """Draw `sentences` sentences, or whole sentences until there are at least `tokens` words.

        They are numbered from `first`, and sentence i depends on the language, the seed and i alone.
        """
        return self._corpus(
            self._source.sample(_request(sentences, tokens, seed, first, derivations, threads))
        )

    def stream(
        self,
        sentences: float | None = None,
        *,
        tokens: float | None = None,
        seed: int = 0,
        first: int = 0,
        derivations: bool = False,
        threads: int | None = None,
    ) -> Iterator[Corpus]:
        """The corpus of `sample` in consecutive parts of a few million words, in bounded memory."""
        parts = _core.CorpusStream(
            self._source, _request(sentences, tokens, seed, first, derivations, threads)
        )
        return map(self._corpus, iter(parts.next, None))

    def _corpus(self, core: _core.Corpus) -> Corpus:
        return Corpus(core, self.symbol_names, self.word_names)

    def __repr__(self) -> str:
        if not isinstance(self._source, _core.Language):
            return f"<Language of {self._source.symbols} symbols and {self._source.words} words>"
        return f"Language({self.grammar}, trees={self.trees}, root={self.root!r}, measure={self.measure!r})"


def _core_root(root: ArrayLike) -> int | _core.UniformRoot | list[float]:
    if isinstance(root, str) and root == "uniform":
        return _core.UniformRoot()
    if isinstance(root, str) or np.ndim(root) > 1:
        raise ValueError(f'root must be a symbol, "uniform" or N probabilities, not {brief(root)}')
    return count("root", root, bits=32) if np.ndim(root) == 0 else reals("root", root).tolist()


def _request(
    sentences: float | None,
    tokens: float | None,
    seed: int,
    first: int,
    derivations: bool,
    threads: int | None,
) -> _core.Request:
    return _core.Request(
        None if sentences is None else count("sentences", sentences),
        None if tokens is None else count("tokens", tokens),
        seed_value(seed),
        count("first", first),
        bool(derivations),
        thread_count(threads),
    )
