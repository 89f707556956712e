"""The language of a list of rules, such as a user's own grammar."""

from typing import Any, NamedTuple, Self

from numpy.typing import ArrayLike

from .. import _core
from .._arguments import reals
from .common import Language


class Rule(NamedTuple):
    """head → body. Each item of the body is a name and whether that is a word."""

    head: str
    body: list[tuple[str, bool]]
    log_prob: float


class RuleLanguage(Language, core=_core.RuleLanguage):
    """A probabilistic context-free grammar with named symbols and words, and rules of any length."""

    _source: _core.RuleLanguage
    _needed = "a list of rules: as_rules() makes one from this language"
    _fit = staticmethod(_core.fit_list)

    def __init__(self) -> None:
        raise ValueError("make a list of rules with Language.read, from_text or from_rules")

    @property
    def rules(self) -> list[Rule]:
        """The rules in the order that derivations and expected counts follow. A repeated rule occurs once."""
        return list(map(Rule._make, self._source.rule_list.named_rules()))

    @property
    def start(self) -> str:
        """The start symbol."""
        return self._source.rule_list.start

    @property
    def ending_probability(self) -> float:
        return self._source.ending_probability

    def conditioned(self) -> Self:
        return self._from_source(self._source.conditioned())

    def reweighted(self, weights: ArrayLike) -> Self:
        """The same `rules` with new weights. A head whose weights are all 0 keeps its probabilities."""
        return self._from_source(self._source.reweighted(reals("weights", weights)))

    def parameters(self) -> dict[str, Any]:
        return {"words": self.word_names, "symbols": self.symbol_names}

    def _rule_list(self) -> _core.RuleList:
        return self._source.rule_list

    def _as_rules(self, word_names: list[str]) -> "RuleLanguage":
        if word_names:
            self._dense("word_names")
        return self

    def __repr__(self) -> str:
        kind = "Language for parsing" if self.for_parsing else "Language"
        return f"<{kind} of {self._source.symbols} symbols and {self._source.words} words>"
