"""The language of a layered grammar, such as an instance of the Random Hierarchy Model."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import count, real, reals
from ..corpus import checked_names
from .rules import RuleLanguage


class LayeredLanguage(RuleLanguage, core=_core.LayeredGrammar):
    """A list of rules with an alphabet for each depth, from the root at 0 to the words at `depth`."""

    _needed = "a layered language, such as RandomHierarchy draws"

    def __init__(self) -> None:
        raise ValueError("draw a layered language from an ensemble, or use LayeredLanguage.from_layers")

    @classmethod
    def from_layers(
        cls,
        layers: Any,
        *,
        weights: Any = None,
        root: ArrayLike | None = None,
        vocabulary_size: int | None = None,
        symbol_names: Sequence[str] = (),
        word_names: Sequence[str] = (),
    ) -> Self:
        """`layers[t][a]` lists the bodies of symbol a at depth t: nested lists, or an array (L, v, m, s).

        A dict with the keys 0, 1, ... counts as a list. `weights` has a number for each body, and `root` for
        each symbol of depth 0. The default is 1.
        """
        try:
            nested = _paired(layers, weights)
            used = max((max(body, default=0) for rules in nested[-1] for body, _ in rules), default=0)
        except (TypeError, IndexError):
            raise ValueError("give one or more layers, each with a list of bodies for each symbol") from None
        words = checked_names(word_names)
        size = len(words) or used + 1 if vocabulary_size is None else vocabulary_size
        prior = np.ones(len(nested[0])) if root is None else reals("root", root)
        if prior.ndim != 1:
            raise ValueError("root must be a list of weights, one for each symbol of depth 0")
        size = count("vocabulary_size", size, least=1, bits=30)
        grammar = _core.LayeredGrammar.from_nested(
            nested, prior.tolist(), size, checked_names(symbol_names), words
        )
        return cls._from_source(_core.RuleLanguage(grammar))

    @property
    def depth(self) -> int:
        """L, the number of layers of rules."""
        return self._layered.depth

    @property
    def alphabet_sizes(self) -> tuple[int, ...]:
        """The number of symbols at each depth from 0 to L."""
        return tuple(self._layered.sizes)

    @property
    def fixed_tree(self) -> bool:
        """Whether the rules of each layer have one length, so that every sentence has the same tree."""
        return self._layered.fixed

    @property
    def widths(self) -> tuple[int, ...]:
        """The nodes at each depth from 0 to L, if every rule were as long as the longest of its layer."""
        return tuple(self._layered.widths)

    @property
    def layers(self) -> list[list[list[list[int]]]]:
        """The bodies by depth and symbol, as `from_layers` takes them."""
        return [[[body for body, _ in rules] for rules in layer] for layer in self._layered.nested()]

    @property
    def layer_probabilities(self) -> list[list[list[float]]]:
        """The probability of each body of `layers`, given its symbol."""
        return [[[chance for _, chance in rules] for rules in layer] for layer in self._layered.nested()]

    @property
    def class_probabilities(self) -> NDArray[np.float64]:
        """The law of the root."""
        return np.asarray(np.exp(self._layered.log_root))

    @property
    def derivation_entropy(self) -> float:
        """The exact entropy of a derivation, which is that of a sentence if no sentence has two."""
        return self._layered.derivation_entropy

    @property
    def derivation_count(self) -> float:
        """The number of possible derivations: exact up to 2^53, and inf above 1e308."""
        return self._layered.derivation_count

    @property
    def _layered(self) -> _core.LayeredGrammar:
        return cast(_core.LayeredGrammar, self._source.layered)

    def _as_rules(self, word_names: list[str]) -> RuleLanguage:
        return self._from_source(_core.RuleLanguage(super()._as_rules(word_names)._rule_list()))

    def __repr__(self) -> str:
        return f"<Layered language with alphabets of {', '.join(map(str, self.alphabet_sizes))} symbols>"


def _listed(items: Any) -> Any:
    if isinstance(items, Mapping) and items.keys() == set(range(len(items))):
        return [items[i] for i in range(len(items))]
    return items.tolist() if hasattr(items, "tolist") else items


def _paired(layers: Any, weights: Any, level: int = 0) -> Any:
    """The nested lists, with (children, weight) in place of each body."""
    layers, weights = _listed(layers), _listed(weights)
    if level == 3:
        children = [count("a child", child, bits=30) for child in layers]
        return children, 1.0 if weights is None else real("a weight", weights)
    if weights is not None and (not isinstance(weights, Sequence) or len(weights) != len(layers)):
        raise ValueError("weights must be nested like the layers, with one number for each body")
    return [_paired(one, weights and weights[i], level + 1) for i, one in enumerate(layers)]
