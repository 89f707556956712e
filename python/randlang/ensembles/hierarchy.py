"""The Random Hierarchy Model."""

from dataclasses import dataclass
from typing import Any

from .. import _core
from .._arguments import count, seed_value
from ..language import Language
from .base import Ensemble, Size, read_request
from .fields import option

_CLOSED_FORMS = ("hidden_entropy", "participation", "sentence_entropy", "entropy_per_word")


@dataclass(frozen=True)
class RandomHierarchy(Ensemble):
    """The Random Hierarchy Model of Cagnetta, Petrini, Tomasini, Favero and Wyart (arXiv 2307.02129).

    Each symbol has m equally likely rules, and no two rules of a layer have the same children.
    """

    v: int = option("symbols at each depth, and words")
    m: int = option("rules of each symbol, at most v^(s-1)")
    s: int = option("children of a rule")
    L: int = option("layers; a sentence has s^L words")

    def __post_init__(self) -> None:
        self._set(**{name: count(name, getattr(self, name)) for name in "vmsL"})
        self._model()

    def draw(self, seed: int = 0) -> Language:
        """A list of rules whose words are the ids 0 to v − 1."""
        return Language._from_source(_core.RuleLanguage(self._model().rules(seed_value(seed))))

    def predict(self, quantity: str, method: str = "quenched", size: Size = None) -> Any:
        """`hidden_entropy`, `participation`, `sentence_entropy` and `entropy_per_word`, which are exact."""
        read_request(method, size)
        return (
            getattr(self._model(), quantity) if method == "quenched" and quantity in _CLOSED_FORMS else None
        )

    def _model(self) -> _core.Hierarchy:
        return _core.Hierarchy(self.v, self.m, self.s, self.L)
