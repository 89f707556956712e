"""The Random Language Model."""

# ruff: noqa: RUF009  (option() returns a field)

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import theory
from .._arguments import brief, count, reals
from .._core import freezing_x, freezing_y
from ..grammar import Grammar
from ..language import Language
from ..language.base import MEASURES
from ..theory._layers import both_rows
from ..theory.table import Table
from ..trees import Balanced, Bernoulli, FixedLength, TreeLaw
from .base import Ensemble, Forecast, Lines, Size, read_request
from .fields import option

_LAWS: dict[str, Callable[[Any], TreeLaw]] = {
    "mean_length": lambda value: Bernoulli(mean_length=value),
    "p_emit": lambda value: Bernoulli(p_emit=value),
    "depth": Balanced,
    "length": FixedLength,
}
_LIMITS = ("min_length", "max_length")
_LAW_NAMES = {Bernoulli: "bernoulli", Balanced: "balanced", FixedLength: "fixed"}
# A growth curve is a count against a corpus length. The last name is that of the quenched array.
_GROWTH = {
    "rule_growth": ("distinct_rules", "branchings", "distinct"),
    "word_rule_growth": ("distinct_word_rules", "tokens", "word_rules"),
    "heaps": ("distinct_words", "tokens", "words"),
}
_SPECTRA = ("rule_spectrum", "word_rule_spectrum")
_SPECTRUM_TERMS = 300
_POINTS = 60


def _law(help: str) -> Any:
    return option(help, None, instead_of="trees", joins=True)


@dataclass(frozen=True)
class Lognormal(Ensemble):
    """DeGiuli's Random Language Model, with the keywords of `Grammar.random` and `Language`.

    `eps_d`, `eps_s`, `mean_length`, `p_emit`, `depth` and `length` are turned into `x`, `y` and `trees`.
    `min_length` and `max_length` become the limits of those trees.
    """

    N: int = option("hidden symbols")
    _: KW_ONLY
    x: float = option("temperature, eps_d log N; the transition is at 0.125", None)
    eps_d: float | None = option("instead of -x", None, instead_of="x")
    T: int | None = option("words (default: the words are the hidden symbols)", None)
    y: float | None = option("surface temperature, eps_s log T", None)
    eps_s: float | None = option("instead of -y (default: 0.01)", None, instead_of="y")
    trees: TreeLaw = option("", None)
    mean_length: float | None = _law("Bernoulli trees (default: 15)")
    p_emit: float | None = _law("Bernoulli trees, by the chance of a leaf")
    depth: int | None = _law("balanced trees of 2^depth words")
    length: int | None = _law("trees of this many words, uniform over shapes")
    min_length: int | None = option(
        "keep only the Bernoulli trees of at least this many words", None, instead_of="trees.min_length"
    )
    max_length: int | None = option(
        "keep only those of at most this many", None, instead_of="trees.max_length"
    )
    root: int | Any = option("a symbol or uniform; outside sweeps, also P0,P1,... (default: 0)", 0)
    measure: str = option("how derivations are weighed: local or global (default: local)", "local")

    def __post_init__(self) -> None:
        N = count("N", self.N, least=2, bits=400)
        T = None if self.T is None else count("T", self.T, least=2, bits=400)
        if T is None and (self.y, self.eps_s) != (None, None):
            raise ValueError("y and eps_s need T, the number of words")
        hidden, surface = both_rows(N=N, x=self.x, eps_d=self.eps_d, T=T, y=self.y, eps_s=self.eps_s)
        laws = [make(value) for name, make in _LAWS.items() if (value := getattr(self, name)) is not None]
        laws += [] if self.trees is None else [self.trees]
        if len(laws) > 1:
            raise ValueError(f"give only one of trees, {', '.join(_LAWS)}")
        if laws and type(laws[0]) not in _LAW_NAMES:
            raise ValueError(f"trees must be Bernoulli(), Balanced() or FixedLength(), not {brief(laws[0])}")
        if not isinstance(self.measure, str) or self.measure not in MEASURES:
            raise ValueError(f'measure must be "local" or "global", not {brief(self.measure)}')
        self._set(N=N, x=hidden.temperature, T=T, y=surface and surface.temperature, eps_d=None, eps_s=None)
        trees = laws[0] if laws else Bernoulli()
        if limits := {name: value for name in _LIMITS if (value := getattr(self, name)) is not None}:
            if not isinstance(trees, Bernoulli):
                raise ValueError(f"min_length and max_length are for Bernoulli trees, not for {trees}")
            trees = Bernoulli(**trees.parameters() | limits)
        self._set(trees=trees, root=_root(self.root), **dict.fromkeys([*_LAWS, *_LIMITS]))

    def draw(self, seed: int = 0) -> Language:
        """`Language(Grammar.random(..., seed=seed), ...)`, for N and T up to 1e9."""
        grammar = Grammar.random(self.N, x=self.x, T=self.T, y=self.y, seed=seed)
        return Language(grammar, trees=self.trees, root=self.root, measure=self.measure)

    def predict(self, quantity: str, method: str = "quenched", size: Size = None) -> Any:
        """The values of `theory.predict`, for N and T up to 1e100, and the curves of growth up to `size`."""
        return self._predict(quantity, method, read_request(quantity, method, size))

    @property
    def phase(self) -> str:
        """That of the hidden layer: "frozen", "transition" or "babbling"."""
        return theory.phase(x=self.x)

    @property
    def branch(self) -> object:
        """The paper's closed forms part at x = 1/8 and at y = 1/4."""
        return self.x > freezing_x, (self.y or 0) > freezing_y

    def __str__(self) -> str:
        return f"N = {self.N:,}, x = {self.x:.4g}" + (f", T = {self.T:,}, y = {self.y:.4g}" if self.T else "")

    def _columns(self) -> dict[str, Any]:
        """`mean_length` is that before the limits, which are columns only where they are set."""
        hidden, surface = both_rows(N=self.N, x=self.x, T=self.T, y=self.y)
        given = self.trees.parameters()
        plain = Bernoulli(p_emit=given["p_emit"]) if self.trees.limited else self.trees
        return super()._columns() | {
            "eps_d": _tidy(hidden.eps),
            "eps_s": surface and _tidy(surface.eps),
            "trees": _LAW_NAMES[type(self.trees)],
            "mean_length": _tidy(plain.mean_length),
            **{name: given[name] for name in _LIMITS if name in given},
            "root": str(self.root),
        }

    @classmethod
    def _from_columns(cls, columns: dict[str, Any]) -> Self:
        given = {name: value for name, value in columns.items() if name not in _LAWS}
        for temperature, eps in ("x", "eps_d"), ("y", "eps_s"):
            if temperature in given:
                given.pop(eps, None)
        law, length = given.get("trees", "bernoulli"), columns.get("mean_length", 15)
        given["trees"] = (
            Balanced(int(length).bit_length() - 1)
            if law == "balanced"
            else _LAWS["length" if law == "fixed" else "mean_length"](length)
        )
        if given.get("root", "uniform") != "uniform":
            given["root"] = ast.literal_eval(str(given["root"]))
        return super()._from_columns(given)

    def _parameters(self) -> dict[str, Any]:
        trees = {"law": type(self.trees).__name__, **self.trees.parameters()}
        given = super()._parameters() | {"trees": trees, "root": np.asarray(self.root).tolist()}
        derived = "eps_d", "eps_s", "mean_length", *_LIMITS
        return {name: value for name, value in given.items() if name not in derived}

    def _keywords(self) -> dict[str, Any]:
        """Those of the theory."""
        return {name: getattr(self, name) for name in ("N", "x", "T", "y", "trees", "root", "measure")}

    def _table(self, size: Mapping[str, Any], largest: int = 1) -> Table:
        """A corpus of less than one branching counts as none."""
        language = self._keywords()
        n, tokens = size.get("branchings"), size.get("tokens")
        if n is None and tokens is None and "sentences" in size:
            tokens = size["sentences"] * self.trees.mean_length
        table = Table(n=n, tokens=tokens, largest=largest, **language)
        return table if table.hidden.n is None or table.hidden.n >= 1 else Table(**language)

    def _predict(
        self, quantity: str, method: str, size: Mapping[str, Any], crowded: bool | None = None
    ) -> Any:
        """`crowded` keeps only the part of the semi-annealed theory that is so, or that is not."""
        table = self._table(size, _SPECTRUM_TERMS if quantity in _SPECTRA else 1)
        if quantity not in _GROWTH:
            value = theory.or_none(table.value, quantity, method)
            if value is None or (crowded is not None and table.layer_of(quantity).solved.crowded != crowded):
                return None
            return np.stack([np.arange(1, len(value) + 1), value]) if quantity in _SPECTRA else value
        total, unit, array = _GROWTH[quantity]
        if method not in table.formulas.get(total, ()):
            return None
        at = np.geomspace(1, table.tokens if unit == "tokens" else table.hidden.used["n"], _POINTS)
        if method == "quenched":
            growth = theory.or_none(table.growth, at, unit == "tokens") if self.measure == "local" else None
            values = getattr(growth, array) if growth else np.nan
            return _line(at, np.where(at >= (unit == "tokens") * table.words_for(1), values, np.nan))
        values = [self._predict(total, method, {unit: n}, crowded) for n in at]
        regimes = (self._table({unit: n}).layer_of(total).regime() for n in at)
        return _line(at, values, regimes if method == "paper" else ())

    def _forecast(self, quantities: Iterable[str], sizes: Mapping[str, Any]) -> Forecast:
        table = self._table(sizes)
        return Forecast(*table.compare(quantities), table.hidden.regime())

    def _lines(self, size: Mapping[str, float]) -> Lines:
        """The entropy runs over x, through all three phases and x itself."""
        grid = np.geomspace(max(min(0.002, self.x / 2), 1e-6), min(max(4, 2 * self.x), 1e12), _POINTS)
        at = np.unique([*grid, self.x, freezing_x, np.nextafter(freezing_x, 1)])
        others = [replace(self, x=x) for x in at]
        lines: Lines = {name: {} for name in ("hidden_entropy", "rule_growth", "rule_spectrum", "heaps")}
        for label, method, crowded in (
            ("quenched", "quenched", None),
            ("semi_annealed", "semi_annealed", False),
            ("semi_annealed_crowded", "semi_annealed", True),
            ("paper", "paper", None),
        ):
            found = {name: self._predict(name, method, size, crowded) for name in list(lines)[1:]}
            entropies = [one._predict("hidden_entropy", method, size, crowded) for one in others]
            found["hidden_entropy"] = _line(
                at, entropies, [one.branch for one in others if method == "paper"]
            )
            for name, line in found.items():
                lines[name] |= {} if line is None else {label: line}
        return lines


def _root(root: Any) -> int | str | tuple[float, ...]:
    if isinstance(root, str) and root == "uniform":
        return root
    if isinstance(root, str) or np.ndim(root) > 1:
        raise ValueError(f'root must be a symbol, "uniform" or N probabilities, not {brief(root)}')
    return tuple(reals("root", root).tolist()) if np.ndim(root) else count("root", root)


def _tidy(value: float) -> float:
    """Without the last bits, which depend on how the value was derived."""
    return float(f"{value:.12g}")


def _line(
    at: NDArray[np.float64], values: Any, formulas: Iterable[object] = ()
) -> NDArray[np.float64] | None:
    """The rows x and y, with a NaN wherever the formula changes. None if there is no value at all."""
    line = np.array([at, values], float)
    breaks = [i for i, (one, other) in enumerate(pairwise(formulas), 1) if one != other]
    gaps = np.stack([at[breaks], np.full(len(breaks), np.nan)])
    return np.insert(line, breaks, gaps, axis=1) if np.isfinite(line[1]).any() else None
