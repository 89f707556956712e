"""The predictions of `randlang.theory` that go with a sweep's measurements, at a row of its means."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import theory
from ..theory._layers import depth_profile
from ..trees import Balanced, Bernoulli, FixedLength, TreeLaw

METHODS = ("quenched", "paper", "semi_annealed")
_SPECTRUM_TERMS = 200


class Setting:
    """A row of `averages` as the keywords of the theory. Missing parameters take the sweep's defaults."""

    def __init__(self, row: Mapping[Any, Any]) -> None:
        given = {name: value for name, value in row.items() if value == value}
        self.local = given.get("measure", "local") == "local"
        self.trees = _law(given.get("trees", "bernoulli"), given.get("mean_length", 15))
        self.hidden: Any = {"N": given["N"], "x": given["x"]}
        self.surface: Any = {name: given[name] for name in ("N", "T", "y") if name in given}
        root = "uniform" if given.get("root") == "uniform" else 0
        self.language: Any = {**self.hidden, **self.surface, "trees": self.trees, "root": root}
        self._sizes = given

    @property
    def n(self) -> float:
        """Branchings. A corpus of whole sentences is a little longer than was asked."""
        sizes = self._sizes
        n = sizes.get("sampled_branchings") or sizes.get("branchings")
        if n is None:
            tokens = sizes.get("sampled_tokens") or sizes.get("tokens")
            n = self.branchings_for(tokens or sizes["sentences"] * self.trees.mean_length)
        if n <= 1:
            raise theory.OutOfRange("the corpus is too short")
        return float(n)

    @property
    def tokens(self) -> float:
        return float(self._sizes.get("sampled_tokens") or depth_profile(self.trees).words_for(self.n))

    def branchings_for(self, tokens: float) -> float:
        return depth_profile(self.trees).branchings_for(tokens)


def _law(kind: str, mean_length: float) -> TreeLaw:
    if kind == "balanced":
        return Balanced(int(mean_length).bit_length() - 1)
    return FixedLength(mean_length) if kind == "fixed" else Bernoulli(mean_length=mean_length)


def _solved(s: Setting) -> Any:
    return theory.spectrum(n=s.n, warn=False, **s.hidden)


def _solved_surface(s: Setting) -> Any:
    return theory.spectrum(n=s.tokens, warn=False, **s.surface)


def _hot_q2(s: Setting) -> float | None:
    return theory.predict(**s.language)["Q2"]["paper"]  # type: ignore[no-any-return]


# For each measurement, a formula for each of METHODS, or fewer.
_HIDDEN: dict[str, list[Callable[[Setting], Any]]] = {
    "hidden_entropy": [
        lambda s: theory.row_average(**s.hidden).hidden_entropy,
        lambda s: theory.paper_entropy(n=s.n, **s.hidden),
        lambda s: _solved(s).hidden_entropy,
    ],
    "energy": [
        lambda s: theory.row_average(**s.hidden).energy,
        lambda s: theory.paper_energy(**s.hidden),
        lambda s: _solved(s).energy,
    ],
    "mean_log_weight": [lambda s: theory.row_average(**s.hidden).mean_log_weight],
    "participation": [lambda s: theory.row_average(**s.hidden).participation],
    "Q2": [lambda s: theory.quenched_q2(**s.language), _hot_q2],
    "distinct_rules": [
        lambda s: theory.quenched_growth([s.n], **s.language).distinct[0],
        lambda s: theory.paper_distinct(n=s.n, **s.hidden),
        lambda s: _solved(s).distinct,
    ],
    "distinct_words": [lambda s: theory.quenched_growth([s.branchings_for(s.tokens)], **s.language).words[0]],
    "rule_spectrum": [
        lambda s: theory.quenched_counts(n=s.n, largest=_SPECTRUM_TERMS, **s.language).counts,
        lambda s: theory.single_tree(n=s.n, **s.hidden).counts,
        lambda s: _solved(s).counts,
    ],
}
_SURFACE: dict[str, list[Callable[[Setting], Any]]] = {
    "surface_entropy": [
        lambda s: theory.row_average(**s.surface).entropy,
        lambda s: theory.paper_entropy(n=s.tokens, **s.surface),
        lambda s: _solved_surface(s).entropy,
    ],
    "surface_energy": [
        lambda s: theory.row_average(**s.surface).energy,
        lambda s: theory.paper_energy(**s.surface),
        lambda s: _solved_surface(s).energy,
    ],
    "distinct_word_rules": [
        lambda s: theory.quenched_growth([s.branchings_for(s.tokens)], **s.language).word_rules[0],
        lambda s: theory.paper_distinct(n=s.tokens, **s.surface),
        lambda s: _solved_surface(s).distinct,
    ],
    "word_rule_spectrum": [
        lambda s: theory.quenched_counts(n=s.n, largest=_SPECTRUM_TERMS, **s.language).word_counts,
        lambda s: theory.single_tree(n=s.tokens, **s.surface).counts,
        lambda s: _solved_surface(s).counts,
    ],
}
# A growth curve is a count against a corpus length. The last name is that of the quenched array.
_GROWTH = {
    "rule_growth": ("distinct_rules", "sampled_branchings", "distinct"),
    "word_rule_growth": ("distinct_word_rules", "sampled_tokens", "word_rules"),
    "heaps": ("distinct_words", "sampled_tokens", "words"),
}


def _formula(name: str, method: str, setting: Setting) -> Callable[[Setting], Any] | None:
    formulas = (_HIDDEN | _SURFACE if "T" in setting.surface else _HIDDEN).get(name, [])
    applies = setting.local or method != "quenched"
    return dict(zip(METHODS, formulas, strict=False)).get(method) if applies else None


def predicted(name: str, method: str, row: Mapping[Any, Any]) -> Any:
    """NaN where there is no formula, or it does not apply."""
    setting = Setting(row)
    formula = _formula(name, method, setting)
    value = formula and theory.or_none(formula, setting)
    return np.nan if value is None else value


def predicted_curve(name: str, method: str, row: Mapping[Any, Any], at: Any) -> NDArray[np.float64]:
    """A growth curve or a spectrum at the points `at`, with NaN likewise."""
    at, missing = np.asarray(at, float), np.full(len(at), np.nan)
    if name not in _GROWTH:
        counts = np.atleast_1d(predicted(name, method, row))
        return np.asarray(np.interp(at, np.arange(1, len(counts) + 1), counts, right=np.nan))
    count, length, field = _GROWTH[name]
    setting = Setting(row)
    if _formula(count, method, setting) is None:
        return missing
    if method != "quenched":
        unsized = {**row, "branchings": None, "sampled_branchings": None, "sampled_tokens": None}
        return np.array([predicted(count, method, unsized | {length: size}) for size in at])
    n = at if length == "sampled_branchings" else np.array([setting.branchings_for(size) for size in at])
    growth = theory.or_none(theory.quenched_growth, np.maximum(n, 1), **setting.language)
    return missing if growth is None else np.where(n >= 1, getattr(growth, field), np.nan)
