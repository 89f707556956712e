"""Which formula predicts which quantity of the lognormal ensemble. There is no other such table."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._core import OutOfRange
from ..trees import Bernoulli, TreeLaw
from . import closed_forms, counts, gaussian, lengths, rows
from ._layers import Layer, depth_profile, row

METHODS = ("quenched", "frozen_limit", "semi_annealed", "paper")

Formulas = dict[str, dict[str, Callable[[], Any]]]

# The panels of a plot ask for the same rows, each through tables of its own.
_row_average = lru_cache(maxsize=4096)(rows.row_average)


class UsedLayer:
    """The hidden rules or the word rules, after n uses. Each theory is solved once."""

    def __init__(self, keywords: Layer, n: float | None) -> None:
        self.keywords, self.n = keywords, n
        self.used: Any = {**keywords, "n": n}

    @cached_property
    def average(self) -> _core.RowAverage:
        return _row_average(**self.keywords)

    @cached_property
    def solved(self) -> _core.SemiAnnealedSpectrum:
        return counts.spectrum(warn=False, **self.used)

    def regime(self) -> str | None:
        return None if self.n is None else closed_forms.regime(**self.used)


class Table:
    """The predictions for corpora of `n` branchings or `tokens` words, or for no corpus.

    Whole sentences give each corpus its own length, and counts are not linear in it. So both may be given,
    as lists with an entry for each corpus. Spectra have `largest` terms.
    """

    def __init__(
        self,
        *,
        trees: TreeLaw,
        root: Any,
        measure: str,
        n: Any = None,
        tokens: Any = None,
        largest: int = 1,
        **layers: Unpack[Layer],
    ) -> None:
        self._profile = depth_profile(trees)
        self._each = () if n is None or tokens is None else (n, tokens)
        self._local, self._largest = measure == "local", largest
        self._language: Any = {"trees": trees, "root": root, **layers}
        if self._each:
            n, tokens = float(np.mean(n)), float(np.mean(tokens))
        elif tokens is not None:
            n = self._profile.branchings_for(tokens)
        elif n is not None:
            tokens = self._profile.words_for(n)
        N, T = layers["N"], layers["T"]
        self.hidden = UsedLayer({"N": N, "x": layers["x"]}, n)
        self.surface = None if T is None else UsedLayer({"N": N, "T": T, "y": layers["y"]}, tokens)
        self.tokens: Any = tokens
        self.words_for = self._profile.words_for
        self.formulas = self._of_hidden_layer()
        of_words = self._of_surface(self.surface) if self.surface else {}
        self._of_words = of_words.keys()
        self.formulas |= of_words

    def _of_hidden_layer(self) -> Formulas:
        layer = self.hidden
        formulas = _averages(layer, "hidden_entropy", "energy", "participation", "hidden_sparsity")
        formulas["mean_log_weight"] = {"quenched": lambda: layer.average.mean_log_weight}
        formulas["Q2"] = {"quenched": lambda: counts.quenched_q2(**self._language), "paper": self._hot_q2}
        if layer.n is None:
            return formulas
        return formulas | {
            "distinct_rules": _distinct(layer, lambda: self._total("distinct")),
            "rule_spectrum": _spectrum(layer, lambda: self._counts.counts),
            "rule_growth_slope": {"quenched": lambda: self._counts.distinct_slope, "paper": self._beta},
            "distinct_words": {"quenched": lambda: self._total("words")},
            "heaps_slope": {"quenched": lambda: self._counts.words_slope},
        }

    def _of_surface(self, layer: UsedLayer) -> Formulas:
        names = "surface_entropy", "surface_energy", "surface_participation", "surface_sparsity"
        formulas = _averages(layer, *names)
        formulas["surface_mean_log_weight"] = {"quenched": lambda: layer.average.mean_log_weight}
        if layer.n is None:
            return formulas
        rules = _distinct(layer, lambda: self._total("word_rules"))

        def words(method: str) -> Any:
            return closed_forms.heaps_words(rules[method](), T=layer.used["T"])

        return formulas | {
            "distinct_word_rules": rules,
            "word_rule_spectrum": _spectrum(layer, lambda: self._counts.word_counts),
            "distinct_words": {method: partial(words, method) for method in rules}
            | self.formulas["distinct_words"],
        }

    def value(self, quantity: str, method: str) -> Any:
        """None if there is no such formula. One that does not apply raises OutOfRange."""
        formula = self.formulas.get(quantity, {}).get(method)
        if formula is None:
            return None
        # The sparsity is the grammar's alone.
        if method in ("quenched", "frozen_limit") and not self._local and "sparsity" not in quantity:
            raise OutOfRange("this prediction is for the local measure")
        value = formula()
        return value[: self._largest] if np.ndim(value) else value

    def layer_of(self, quantity: str) -> UsedLayer:
        return self.surface if self.surface and quantity in self._of_words else self.hidden

    def compare(self, quantities: Iterable[str]) -> tuple[dict[str, dict[str, Any]], list[dict[str, Any]]]:
        """Each quantity by method, and notes on why a value is missing or not to be trusted."""
        values = {quantity: dict.fromkeys(METHODS) for quantity in quantities}
        notes: dict[tuple[str, str], list[str]] = {}
        for method in METHODS:
            for quantity, found in values.items():
                try:
                    found[method] = self.value(quantity, method)
                except OutOfRange as reason:
                    notes.setdefault((method, str(reason)), []).append(quantity)
                solved = method == "semi_annealed" and found[method] is not None
                if solved and self.layer_of(quantity).solved.crowded:
                    notes.setdefault((method, counts.CROWDED), []).append(quantity)
        return values, [
            {"method": method, "quantities": names, "text": text} for (method, text), names in notes.items()
        ]

    def growth(self, lengths: ArrayLike, in_tokens: bool) -> _core.QuenchedGrowth:
        """The quenched totals at many lengths for the price of one."""
        n = [self._profile.branchings_for(t) for t in np.ravel(lengths)] if in_tokens else lengths
        return counts.quenched_growth(np.maximum(n, 1), **self._language)

    @cached_property
    def _counts(self) -> _core.QuenchedCounts:
        return counts.quenched_counts(n=self.hidden.used["n"], largest=self._largest, **self._language)

    @cached_property
    def _at_each_length(self) -> _core.QuenchedGrowth:
        """At the branchings of each corpus, and then at its words."""
        n, tokens = map(np.ravel, self._each)
        return self.growth([*n, *map(self._profile.branchings_for, tokens)], False)

    def _total(self, name: str) -> float:
        if not self._each:
            return float(getattr(self._counts, name))
        by_rules, by_words = np.split(getattr(self._at_each_length, name), 2)
        return float((by_rules if name == "distinct" else by_words).mean())

    def _hot_q2(self) -> float | None:
        trees, uniform = self._language["trees"], isinstance(self._language["root"], str)
        if not isinstance(trees, Bernoulli) or trees.limited:
            return None
        share = 0 if uniform else lengths.tree_statistics(p_emit=trees.p_emit).root_share
        return gaussian.high_temperature_q2(**self.hidden.keywords, root_share=share)

    def _beta(self) -> float:
        if self.hidden.regime() != "scaling":
            raise OutOfRange("the exponent β(G) is that of the scaling regime")
        return closed_forms.scaling_regime(G=rows.scaled_length(asymptotic=True, **self.hidden.used)).beta


def _averages(layer: UsedLayer, entropy: str, energy: str, participation: str, sparsity: str) -> Formulas:
    field = "hidden_entropy" if entropy == "hidden_entropy" else "entropy"
    return {
        entropy: {
            "quenched": lambda: getattr(layer.average, field),
            "frozen_limit": lambda: getattr(rows.frozen_limit(**layer.keywords), field),
            "semi_annealed": lambda: None if layer.n is None else getattr(layer.solved, field),
            "paper": lambda: closed_forms.paper_entropy(**layer.used),
        },
        energy: {
            "quenched": lambda: layer.average.energy,
            "semi_annealed": lambda: None if layer.n is None else layer.solved.energy,
            "paper": lambda: closed_forms.paper_energy(**layer.keywords),
        },
        participation: {
            "quenched": lambda: layer.average.participation,
            "frozen_limit": lambda: rows.frozen_limit(**layer.keywords).participation,
        },
        sparsity: {"quenched": lambda: gaussian.mean_sparsity(eps=row(**layer.keywords).eps)},
    }


def _distinct(layer: UsedLayer, quenched: Callable[[], Any]) -> dict[str, Callable[[], Any]]:
    return {
        "quenched": quenched,
        "frozen_limit": lambda: rows.frozen_distinct(**layer.used),
        "semi_annealed": lambda: layer.solved.distinct,
        "paper": lambda: closed_forms.paper_distinct(**layer.used),
    }


def _spectrum(layer: UsedLayer, quenched: Callable[[], Any]) -> dict[str, Callable[[], Any]]:
    return {
        "quenched": quenched,
        "semi_annealed": lambda: layer.solved.counts,
        "paper": lambda: closed_forms.single_tree(**layer.used).counts,
    }
