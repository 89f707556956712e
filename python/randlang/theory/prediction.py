"""Every prediction for one setting, side by side."""

from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

import numpy as np

from .._arguments import count, real
from .._core import OutOfRange
from ..language.base import MEASURES
from ..trees import Bernoulli, TreeLaw
from . import closed_forms, counts, gaussian, lengths, rows
from ._layers import Layer, both_rows, depth_profile, or_none

METHODS = ("quenched", "frozen_limit", "semi_annealed", "paper")

_LONGEST = 1e18

# The field of a layer's results that each quantity is.
_HIDDEN = {"hidden_entropy": "hidden_entropy", "energy": "energy", "participation": "participation"}
_SURFACE = {
    "surface_entropy": "entropy",
    "surface_energy": "energy",
    "surface_participation": "participation",
}


def predict(
    *,
    n: float | None = None,
    tokens: float | None = None,
    trees: TreeLaw | None = None,
    root: Any = 0,
    measure: str = "local",
    largest: int = 5,
    **layers: Unpack[Layer],
) -> dict[str, Any]:
    """What `randlang theory --json` prints, for a corpus of `n` branchings or of `tokens` words.

    Each quantity maps "quenched", "frozen_limit", "semi_annealed" and "paper" (the closed form) to a value,
    or to None; "notes" says why a formula does not apply. Without a corpus length the counts are left out.
    """
    if not isinstance(measure, str) or measure not in MEASURES:
        raise ValueError(f'measure must be "local" or "global", not {measure!r}')
    trees = Bernoulli() if trees is None else trees
    hidden_row, surface_row = both_rows(**layers)
    n, tokens = _corpus(n, tokens, trees)
    if surface_row and n is not None and tokens is not None and n <= _LONGEST < tokens:
        raise ValueError(f"with T, a corpus has at most 1e18 words, and this one has {tokens:.3g}")
    N, T, x = layers.get("N"), layers.get("T"), hidden_row.temperature
    y, eps_s = (surface_row.temperature, surface_row.eps) if surface_row else (None, None)
    hidden: Layer = {"N": N, "x": x}
    surface: Layer = {"N": N, "T": T, "y": y}
    language = {"trees": trees, "root": root, **layers}

    table = _Table(measure, count("largest", largest, least=1))
    table.add_averages(_HIDDEN, hidden, n)
    table.add("quenched", partial(counts.quenched_q2, **language), Q2=None)
    if isinstance(trees, Bernoulli):
        share = lengths.tree_statistics(p_emit=trees.p_emit).root_share
        q2 = partial(gaussian.high_temperature_q2, **hidden, root_share=0 if _uniform(root) else share)
        table.add("paper", q2, Q2=None)
    if surface_row:
        table.add_averages(_SURFACE, surface, tokens)
    if n is not None and tokens is not None:
        fields = {"distinct_rules": "distinct", "rule_spectrum": "counts", "distinct_words": "words"}
        fields |= {"rule_growth_slope": "distinct_slope", "heaps_slope": "words_slope"}
        table.add_counts("distinct_rules", "rule_spectrum", hidden, n)
        table.add("paper", partial(_scaling_exponent, hidden, n), rule_growth_slope=None)
        if T is not None:
            fields |= {"distinct_word_rules": "word_rules", "word_rule_spectrum": "word_counts"}
            table.add_counts("distinct_word_rules", "word_rule_spectrum", surface, tokens)
            table.add_heaps(T)
        table.add("quenched", partial(counts.quenched_counts, n=n, largest=largest, **language), **fields)

    ensemble = {"N": N, "x": x, "eps_d": hidden_row.eps, "T": T, "y": y, "eps_s": eps_s}
    corpus = {"n": n, "tokens": tokens, "trees": trees.parameters(), "root": root, "measure": measure}
    return {
        "parameters": ensemble | corpus,
        "phase": closed_forms.phase(**hidden),
        **table.values,
        "hidden": _describe(hidden, n),
        "surface": _describe(surface, tokens) if surface_row else None,
        "thresholds": {name: one.as_dict() for name, one in closed_forms.thresholds(**layers).items()},
        "trees": lengths.tree_statistics(p_emit=trees.p_emit).as_dict()
        if isinstance(trees, Bernoulli)
        else None,
        "notes": table.notes,
    }


def _uniform(root: Any) -> bool:
    return isinstance(root, str)


def _scaling_exponent(hidden: Layer, n: float) -> float:
    if closed_forms.regime(n=n, **hidden) != "scaling":
        raise OutOfRange("the exponent β(G) is that of the scaling regime")
    return closed_forms.scaling_regime(G=rows.scaled_length(n=n, asymptotic=True, **hidden)).beta


def _corpus(n: float | None, tokens: float | None, trees: TreeLaw) -> tuple[float | None, float | None]:
    profile = depth_profile(trees)
    if n is not None and tokens is not None:
        raise ValueError("give n or tokens, not both")
    if tokens is not None:
        n = profile.branchings_for(count("tokens", tokens, least=1))
        if n < 1:
            raise ValueError(f"{tokens} tokens hold less than one branching: give more")
        return n, tokens
    return (None, None) if n is None else (n, profile.words_for(real("n", n)))


def _describe(layer: Layer, n: float | None) -> dict[str, Any]:
    """A layer's place in the phase diagram."""
    exact = or_none(rows.cutoff, **layer)
    solved = None if n is None else or_none(counts.spectrum, n=n, warn=False, **layer)
    return {
        "phase": closed_forms.phase(**layer),
        "regime": None if n is None else closed_forms.regime(n=n, **layer),
        "cutoff": exact and exact.as_dict(),
        "asymptotic_cutoff": rows.cutoff(asymptotic=True, **layer).as_dict(),
        "G": None if n is None else rows.scaled_length(n=n, asymptotic=True, **layer),
        "spectrum": solved and solved.as_dict(),
    }


class _Table:
    """Quantities by method, with the reason for each gap."""

    def __init__(self, measure: str, largest: int) -> None:
        self.values: dict[str, dict[str, Any]] = {}
        self.notes: list[dict[str, Any]] = []
        self._local = measure == "local"
        self._largest = largest

    def add(self, method: str, compute: Callable[[], Any], **fields: str | None) -> None:
        """Each keyword is a quantity, and its value the field of the result that holds it, if any."""
        for quantity in fields:
            self.values.setdefault(quantity, dict.fromkeys(METHODS))
        try:
            if not self._local and method in ("quenched", "frozen_limit"):
                raise OutOfRange("this prediction is for the local measure")
            result = compute()
        except OutOfRange as reason:
            return self._note(method, list(fields), str(reason))
        if getattr(result, "crowded", False):
            self._note(method, list(fields), counts.CROWDED)
        for quantity, field in fields.items():
            value = getattr(result, field) if field else result
            self.values[quantity][method] = value[: self._largest] if np.ndim(value) else value

    def add_averages(self, fields: dict[str, str], layer: Layer, n: float | None) -> None:
        entropy, energy, participation = fields
        self.add("quenched", partial(rows.row_average, **layer), **fields)
        self.add("frozen_limit", partial(rows.frozen_limit, **layer), **_pick(fields, entropy, participation))
        if n is not None:
            solve = partial(counts.spectrum, n=n, warn=False, **layer)
            self.add("semi_annealed", solve, **_pick(fields, entropy, energy))
        self.add("paper", partial(closed_forms.paper_entropy, n=n, **layer), **{entropy: None})
        self.add("paper", partial(closed_forms.paper_energy, **layer), **{energy: None})

    def add_counts(self, distinct: str, spectrum: str, layer: Layer, n: float) -> None:
        self.add("frozen_limit", partial(rows.frozen_distinct, n=n, **layer), **{distinct: None})
        solve = partial(counts.spectrum, n=n, warn=False, **layer)
        self.add("semi_annealed", solve, **{distinct: "distinct", spectrum: "counts"})
        self.add("paper", partial(closed_forms.paper_distinct, n=n, **layer), **{distinct: None})

    def add_heaps(self, T: float) -> None:
        for method, q in self.values["distinct_word_rules"].items():
            if q is not None:
                self.add(method, partial(closed_forms.heaps_words, q, T=T), distinct_words=None)
        for note in self.notes:
            if "distinct_word_rules" in note["quantities"]:
                note["quantities"].append("distinct_words")

    def _note(self, method: str, quantities: list[str], text: str) -> None:
        for note in self.notes:
            if (note["method"], note["text"]) == (method, text):
                note["quantities"] += [name for name in quantities if name not in note["quantities"]]
                return
        self.notes.append({"method": method, "quantities": quantities, "text": text})


def _pick(fields: dict[str, str], *quantities: str) -> dict[str, str]:
    return {quantity: fields[quantity] for quantity in quantities}
