"""What theory expects of a simulation: its numbers, and the lines of its figure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core, theory
from ..measure.plan import Results
from ..theory._layers import depth_profile
from ..trees import TreeLaw

Curves = dict[str, NDArray[np.float64]]

_SPECTRUM_TERMS = 300
_POINTS = 60


@dataclass(frozen=True)
class Setting:
    """An ensemble of languages, and the mean size of their corpora."""

    N: int
    x: float
    T: int | None
    y: float | None
    trees: TreeLaw
    root: Any
    measure: str
    branchings: float

    @property
    def language(self) -> dict[str, Any]:
        """The keywords of the quenched predictions."""
        return {name: getattr(self, name) for name in ("N", "x", "T", "y", "trees", "root")}

    @property
    def tokens(self) -> float:
        return depth_profile(self.trees).words_for(self.branchings)

    @property
    def quenched(self) -> bool:
        """Whether there is a quenched prediction of the counts."""
        return self.measure == "local" and np.ndim(self.root) == 0


def predicted_numbers(setting: Setting, results: list[Results]) -> Results:
    """`theory.predict` for corpora of these lengths."""
    if setting.branchings < 1:
        return {}
    prediction = theory.predict(n=setting.branchings, measure=setting.measure, largest=1, **setting.language)
    for name, eps in ("hidden_sparsity", "eps_d"), ("surface_sparsity", "eps_s"):
        if value := prediction["parameters"][eps]:
            prediction[name] = {"quenched": theory.mean_sparsity(eps=value)}
    if not setting.quenched:
        return prediction

    # Whole sentences give each corpus its own length, and counts are not linear in it.
    profile = depth_profile(setting.trees)
    lengths = [one["branchings"] for one in results] + [
        profile.branchings_for(one["tokens"]) for one in results
    ]
    growth = theory.quenched_growth(np.maximum(lengths, 1), **setting.language)
    by_rules, by_words = slice(len(results)), slice(len(results), None)
    prediction["distinct_rules"]["quenched"] = float(growth.distinct[by_rules].mean())
    prediction["distinct_words"]["quenched"] = float(growth.words[by_words].mean())
    if setting.T:
        prediction["distinct_word_rules"]["quenched"] = float(growth.word_rules[by_words].mean())
    return prediction


def predicted_curves(setting: Setting) -> dict[str, Curves]:
    """By curve, then by method. NaN stands where a formula does not apply, or gives way to another."""
    if setting.branchings < 1:
        return {}
    parts = {
        "quenched": _quenched(setting),
        "semi_annealed": _semi_annealed(setting, crowded=False),
        "semi_annealed_crowded": _semi_annealed(setting, crowded=True),
        "paper": _closed_forms(setting),
    }
    return {
        name: {method: curves[name] for method, curves in parts.items() if name in curves}
        for name in ("hidden_entropy", "rule_growth", "rule_spectrum", "heaps")
    }


def _temperatures(x: float) -> NDArray[np.float64]:
    """Through all three phases, and x itself. The pair at 1/8 parts the paper's two formulas."""
    grid = np.geomspace(max(min(0.002, x / 2), 1e-6), min(max(4, 2 * x), 1e12), _POINTS)
    return np.unique([*grid, x, 0.125, np.nextafter(0.125, 1)])


def _lengths(longest: float) -> NDArray[np.float64]:
    return np.geomspace(1, longest, _POINTS)


def _ranked(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.stack([np.arange(1, len(counts) + 1), counts])


def _quenched(setting: Setting) -> Curves:
    curves: Curves = {}
    if setting.measure == "local":
        curves["hidden_entropy"] = _line(
            _temperatures(setting.x), lambda x: theory.row_average(N=setting.N, x=x).hidden_entropy
        )
    if setting.quenched:
        lengths = _lengths(setting.branchings)
        growth = theory.quenched_growth(lengths, **setting.language)
        counts = theory.quenched_counts(n=setting.branchings, largest=_SPECTRUM_TERMS, **setting.language)
        curves["rule_growth"] = np.stack([lengths, growth.distinct])
        curves["heaps"] = np.stack([growth.tokens, growth.words])
        curves["rule_spectrum"] = _ranked(counts.counts)
    return curves


def _semi_annealed(setting: Setting, crowded: bool) -> Curves:
    """The parts of the curves within the theory's assumption of few used rules, or those beyond it."""
    N, x, T, n = setting.N, setting.x, setting.T, setting.branchings

    def solve(**keywords: Any) -> _core.SemiAnnealedSpectrum:
        spectrum = theory.spectrum(N=N, warn=False, **keywords)
        if spectrum.crowded != crowded:
            raise theory.OutOfRange("on the other part of the curve")
        return spectrum

    curves: Curves = {
        "hidden_entropy": _line(_temperatures(x), lambda x: solve(x=x, n=n).hidden_entropy),
        "rule_growth": _line(_lengths(n), lambda n: solve(x=x, n=n).distinct),
    }
    if spectrum := theory.or_none(solve, x=x, n=n):
        curves["rule_spectrum"] = _ranked(spectrum.counts[:_SPECTRUM_TERMS])
    if T:
        curves["heaps"] = _line(
            _lengths(setting.tokens), lambda n: theory.heaps_words(solve(T=T, y=setting.y, n=n).distinct, T=T)
        )
    return curves


def _closed_forms(setting: Setting) -> Curves:
    N, x, T, y, n = setting.N, setting.x, setting.T, setting.y, setting.branchings
    distinct, regime = partial(theory.paper_distinct, N=N), partial(theory.regime, N=N)
    curves: Curves = {
        "hidden_entropy": _line(
            _temperatures(x), lambda x: theory.paper_entropy(N=N, x=x, n=n), lambda x: x > 0.125
        ),
        "rule_growth": _line(_lengths(n), lambda n: distinct(x=x, n=n), lambda n: regime(x=x, n=n)),
    }
    if T:
        curves["heaps"] = _line(
            _lengths(setting.tokens),
            lambda n: theory.heaps_words(distinct(T=T, y=y, n=n), T=T),
            lambda n: regime(T=T, y=y, n=n),
        )
    return curves


def _line(
    at: NDArray[np.float64],
    value: Callable[[float], float],
    formula: Callable[[float], object] = lambda _: None,
) -> NDArray[np.float64]:
    """The rows x and y, with a break wherever `formula` changes."""
    line = np.array([at, [theory.or_none(value, x) for x in at]], float)
    breaks = [i for i, (one, other) in enumerate(pairwise(map(formula, at)), 1) if one != other]
    return np.insert(line, breaks, np.stack([at[breaks], np.full(len(breaks), np.nan)]), axis=1)
