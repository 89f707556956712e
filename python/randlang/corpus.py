"""Sampled sentences."""

import io
import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import brief, count, seed_value, symbols

_NO_DERIVATIONS = np.empty(0, np.uint8), np.empty(0, np.uint32), np.empty(0, np.uint32)


def is_numeral(name: str) -> bool:
    return name.removeprefix("-").isdecimal()


def numbered_alike(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether an id is the same word under two lists of names. An empty list stands for "0", "1", ..."""
    if first and second:
        return first is second or tuple(first) == tuple(second)
    return all(name == str(number) for number, name in enumerate(first or second))


def checked_names(word_names: Sequence[str]) -> tuple[str, ...]:
    names: tuple[Any, ...] = tuple(word_names) if isinstance(word_names, Iterable) else (None,)
    if isinstance(word_names, str) or not all(isinstance(name, str) for name in names):
        raise ValueError("word_names must be a list of strings")
    "".join(names).encode()  # Refuses a lone surrogate.
    return names


class Ancestors(NamedTuple):
    """The nodes above each token. The arrays have a row for each of `Corpus.tokens`, and the root first."""

    symbols: NDArray[np.int32]
    """Places in `symbol_names`, or in the depth's alphabet if the language is layered; -1 for no node."""
    ordinals: NDArray[np.int32]
    """The node's place among the nodes of its depth and sentence, from 0; -1 for no node."""
    boundaries: NDArray[np.bool_]
    """Whether the token is the node's last."""


class Corpus:
    """Sentences laid end to end. The arrays are read-only views, and outlive the corpus."""

    def __init__(
        self,
        core: _core.Corpus,
        symbol_names: Sequence[str] | None = None,
        word_names: Sequence[str] | None = None,
    ) -> None:
        self._core = core
        self._names = symbol_names or (), word_names or ()

    @classmethod
    def from_arrays(
        cls,
        tokens: ArrayLike,
        offsets: ArrayLike,
        *,
        vocabulary_size: int | None = None,
        word_names: Sequence[str] | None = None,
    ) -> Self:
        """A corpus of your own sentences, laid out like `tokens` and `offsets`.

        Without `word_names`, its tokens are ids of whichever language reads it.
        """
        names = () if word_names is None else checked_names(word_names)
        if vocabulary_size is None and not names:
            raise ValueError("give vocabulary_size or word_names")
        size = len(names) if vocabulary_size is None else vocabulary_size
        words = count("vocabulary_size", size, least=1, bits=31)
        if names and len(names) != words:
            raise ValueError(f"there are {words} words but {len(names)} names")
        tokens, offsets = symbols("tokens", tokens, words), np.asarray(offsets)
        if tokens.ndim != 1 or offsets.ndim != 1 or offsets.dtype.kind not in "iu":
            raise ValueError("tokens and offsets must be flat arrays of integers")
        core = _core.Corpus.from_arrays(0, words, False, tokens, offsets.astype(np.int64), *_NO_DERIVATIONS)
        return cls(core, None, names)

    @property
    def word_names(self) -> tuple[str, ...] | None:
        """The word that each token stands for; None where words go by their numbers."""
        return tuple(self._names[1]) or None

    @property
    def symbol_names(self) -> tuple[str, ...] | None:
        """Likewise for the hidden symbols."""
        return tuple(self._names[0]) or None

    @cached_property
    def tokens(self) -> NDArray[np.integer[Any]]:
        """Every word: uint16 for a vocabulary of up to 65,536, and otherwise int32."""
        return self._core.tokens

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Sentence i is tokens[offsets[i]:offsets[i + 1]]."""
        return self._core.offsets

    @property
    def binary(self) -> bool:
        """Whether it has `rules` and `shapes`: derivations by rules A → B C and A → word alone."""
        return self._core.binary

    @property
    def rules(self) -> NDArray[np.int32]:
        """A row a, b, c for each branching, each tree in pre-order."""
        return self._branching().rules

    @property
    def shapes(self) -> NDArray[np.uint8]:
        """The 2l − 1 nodes of each tree in pre-order: 1 for a branching, 0 for a leaf."""
        return self._branching().shapes

    @property
    def hidden(self) -> NDArray[np.int32]:
        """The hidden symbol that emitted each token: the head of the rule that holds it."""
        return self._derived().hidden

    @property
    def roots(self) -> NDArray[np.int32]:
        """The symbol at the top of each tree, below a start symbol that only chooses it; -1 for no tree."""
        return self._core.roots()

    @property
    def steps(self) -> NDArray[np.uint32] | None:
        """The derivations of a list of rules, as places in `language.rules`, in pre-order; otherwise None."""
        return self._core.steps if self._core.rule_list else None

    @property
    def step_offsets(self) -> NDArray[np.int64] | None:
        """Sentence i is derived by steps[step_offsets[i]:step_offsets[i + 1]]."""
        return self._core.step_offsets if self._core.rule_list else None

    def levels(self) -> list[NDArray[np.int32]]:
        """The symbols of each depth as an array (sentences, nodes), from the root down to the words.

        They count from 0 at each depth, and -1 pads a narrower tree. It needs a layered language, or balanced
        trees, where the last array is `hidden`.
        """
        return _core.levels(self._core)

    def ancestors(self, depths: int | None = None) -> Ancestors:
        """Each token's ancestors and their boundaries, for any grammar: all, or at the first `depths`."""
        above, ordinals, ends = _core.ancestors(
            self._derived(), None if depths is None else count("depths", depths, least=1, bits=31)
        )
        return Ancestors(above, ordinals, ends.view(np.bool_))

    def redraw(
        self,
        depth: int,
        position: ArrayLike | None = None,
        *,
        what: str = "rule",
        keep_choices: bool = False,
        seed: int = 0,
    ) -> "Corpus":
        """These layered trees with a new "rule" or a uniformly random "symbol" at one node, and all below it.

        `position` is the node's place at its `depth`: one number, one for each sentence, or None for every
        node. With `keep_choices` each node below keeps the rank of its rule. A new symbol may break the rule
        above it, so that corpus has `levels` but no derivations.
        """
        if what not in ("rule", "symbol"):
            raise ValueError(f'what must be "rule" or "symbol", not {brief(what)}')
        places = np.zeros(0, int) if position is None else np.asarray(position)
        whole = places.dtype.kind in "iu" and int(places.max(initial=0)) < 2**63
        if not whole or (position is not None and places.shape not in ((), (len(self),))):
            raise ValueError("position must be a whole number, or one for each sentence")
        core, levels = _core.redraw(
            self._derived(),
            count("depth", depth),
            places.astype(np.int64).ravel(),
            what == "symbol",
            bool(keep_choices),
            seed_value(seed),
        )
        return _Altered(Corpus(core, *self._names), levels) if levels else Corpus(core, *self._names)

    def lines(self) -> list[str]:
        """Each sentence as its words, separated by spaces."""
        return self._lines(_core.TextFormat.WORDS)

    def brackets(self) -> list[str]:
        """Each derivation as a bracketed tree, such as (0 (3 12) (9 1))."""
        self._derived()
        return self._lines(_core.TextFormat.TREES)

    def _lines(self, format: _core.TextFormat) -> list[str]:
        text = io.BytesIO()
        self._core.write_text(format, *self._names, text.write)
        return text.getvalue().decode().split("\n")[:-1]

    def __getstate__(self) -> tuple[Any, ...]:
        core = self._core
        if core.rule_list:
            language = (
                _core.RuleLanguage(core.layered) if core.layered else _core.RuleLanguage(core.rule_list)
            )
            return self._names, _core.to_bytes(language), core.steps, core.step_offsets
        arrays = core.tokens, core.offsets, core.shapes, core.rules, core.hidden
        return self._names, core.symbols, core.words, core.derivations, *arrays

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._names = state[0]
        if isinstance(state[1], bytes):
            self._core = _core.corpus_of(cast(_core.RuleLanguage, _core.from_bytes(state[1])), *state[2:])
        else:
            self._core = _core.Corpus.from_arrays(*state[1:])

    @property
    def _knows_words(self) -> bool:
        """False for bare ids, which came with neither names nor a grammar."""
        return bool(self._names[1] or self._core.symbols)

    def _renumbered(self, tokens: NDArray[np.uint32], words: int) -> "Corpus":
        """The same sentences and tree shapes, as the ids of another vocabulary."""
        core = self._core
        trees: tuple[Any, ...] = core.shapes, core.rules, core.hidden
        return Corpus(
            _core.Corpus.from_arrays(core.symbols, words, core.binary, tokens, core.offsets, *trees)
        )

    def _derived(self) -> _core.Corpus:
        if not self._core.derivations:
            raise ValueError("this corpus has no derivations: sample it with derivations=True")
        return self._core

    def _branching(self) -> _core.Corpus:
        if not self._derived().binary:
            raise ValueError(
                "these derivations are not binary, so they have no rules or shapes: see steps, or brackets()"
            )
        return self._core

    def __len__(self) -> int:
        return self._core.sentences

    def __getitem__(self, index: int) -> NDArray[np.integer[Any]]:
        if isinstance(index, slice):
            raise TypeError(
                "a corpus cannot be sliced: draw a part with sample(first=), or slice list(corpus)"
            )
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"sentence {index} is out of range for a corpus of {len(self)}")
        index = int(index) % len(self)
        return self.tokens[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[NDArray[np.integer[Any]]]:
        return (self.tokens[start:end] for start, end in pairwise(self.offsets))

    def __repr__(self) -> str:
        return f"<Corpus of {len(self)} sentences, {len(self.tokens)} tokens>"


class _Altered(Corpus):
    """Sentences whose trees need not follow the rules."""

    def __init__(self, sentences: Corpus, levels: list[NDArray[np.int32]]) -> None:
        super().__init__(sentences._core, *sentences._names)
        self._levels = levels

    def levels(self) -> list[NDArray[np.int32]]:
        return [level.copy() for level in self._levels]

    def _derived(self) -> _core.Corpus:
        raise ValueError("a redrawn symbol may break the rule above it, so this corpus has only levels()")

    def __reduce__(self) -> tuple[Any, ...]:
        return _Altered, (Corpus(self._core, *self._names), self._levels)
