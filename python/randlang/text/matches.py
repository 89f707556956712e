"""The random languages whose words are like a text's."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from .. import _core
from .._arguments import count, seed_value
from ..grammar import Grammar
from ..language import Language

if TYPE_CHECKING:
    from .books import Text

# Whatever needs the order of the tokens is measured on this many, so that memory does not follow the text.
BLOCK_TOKENS = 400_000
SAMPLE_TOKENS = 1_000_000
WORST_FIT = 2


@dataclass(frozen=True)
class Match:
    """A random language whose vocabulary grows like that of `text`.

    `misfit` is the root mean square gap in log types, and `at_limit` tells that the fit met a bound.
    """

    N: int
    T: int
    y: float
    misfit: float
    at_limit: bool
    language: Language = field(repr=False)
    text: "Text" = field(repr=False)
    _match: _core.Match = field(repr=False)

    @classmethod
    def _from_core(cls, core: _core.Match, text: "Text") -> Self:
        best = core.ensemble
        grammar = Grammar.random(best.N, x=best.x, T=best.T, y=best.y, seed=best.seed)
        language = Language(grammar, root="uniform" if core.uniform_root else 0)
        return cls(best.N, best.T, best.y, core.misfit, core.at_limit, language, text, core)

    def sample(self) -> "Text":
        """A corpus of the language, as long as the text but at most a million tokens, counted like it."""
        return self._sample

    @cached_property
    def _sample(self) -> "Text":
        counted = self._match.count(min(self.text.tokens, SAMPLE_TOKENS), BLOCK_TOKENS)
        return type(self.text)(counted, b"", "random language", "tokens", self.text._block_length)

    def as_dict(self) -> dict[str, Any]:
        """The parameters of the grammar, with `root`, `misfit` and `at_limit`."""
        fit = {"root": "uniform" if self._match.uniform_root else 0, "misfit": self.misfit}
        return dict(self.language.grammar.parameters()) | fit | {"at_limit": self.at_limit}


@dataclass(frozen=True)
class Placement:
    """Random languages with y from `low` to `high` have word counts like the text's, for some N, T and x.

    An end that the counts leave open is 0 or infinity. `misfit` is the least χ² for a degree of freedom, and
    above 2 no random language fits. In either case `y` is None.
    """

    y: float | None
    low: float
    high: float
    misfit: float
    _text: "Text" = field(repr=False)
    _placement: _core.Placement = field(repr=False)

    @classmethod
    def _from_core(cls, core: _core.Placement, text: "Text") -> Self:
        y = core.ensemble.y if core.low > 0 and core.high < math.inf and core.misfit <= WORST_FIT else None
        return cls(y, core.low, core.high, core.misfit, text, core)

    def match(self, *, seed: int = 0) -> Match:
        """The language of the headline y, with the closest of up to eight grammars."""
        return Match._from_core(self._placement.match(self._text._core, seed_value(seed)), self._text)


def known_sizes(N: int | None, T: int | None) -> tuple[int | None, int | None]:
    return None if N is None else count("N", N, least=2), None if T is None else count("T", T, least=2)
