"""The language of a `Grammar`: its weights, with a tree law, a root and a measure."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import brief, count, real, reals, thread_count
from ..corpus import Corpus
from ..grammar import Grammar
from ..trees import Bernoulli, TreeLaw, from_core
from .base import MEASURES
from .common import Language
from .partition import Floats, Thermodynamics, forest
from .saddle_point import SaddlePoint


class DenseLanguage(Language, core=_core.Language):
    """A `Grammar` with a tree law, a root and a measure. Its words and symbols go by their numbers."""

    _source: _core.Language
    _needed = "a language made from a Grammar, not from a list of rules"
    _fit = staticmethod(_core.fit_dense)

    def __init__(
        self,
        grammar: Grammar,
        *,
        trees: TreeLaw | None = None,
        root: ArrayLike = 0,
        measure: str = "local",
    ) -> None:
        """`trees` defaults to Bernoulli(mean_length=15). `root` is a symbol, "uniform" or N probabilities."""
        trees = Bernoulli() if trees is None else trees
        if not isinstance(grammar, Grammar):
            raise ValueError(f"grammar must be a Grammar, not {type(grammar).__name__}")
        if not isinstance(trees, TreeLaw):
            raise ValueError(f"trees must be Bernoulli(), Balanced() or FixedLength(), not {brief(trees)}")
        if not isinstance(measure, str) or measure not in MEASURES:
            raise ValueError(f'measure must be "local" or "global", not {brief(measure)}')
        self._source = _core.Language(grammar._core, trees._core, _core_root(root), MEASURES[measure])

    @property
    def grammar(self) -> Grammar:
        """The weights."""
        return Grammar(self._source.grammar)

    @property
    def trees(self) -> TreeLaw:
        """The law of the trees."""
        return from_core(self._source.trees)

    @property
    def root(self) -> int | Literal["uniform"] | NDArray[np.float64]:
        """A symbol, "uniform", or N probabilities."""
        root = self._source.root
        if isinstance(root, _core.UniformRoot):
            return "uniform"
        return root if isinstance(root, int) else np.array(root)

    @property
    def measure(self) -> str:
        return self._source.measure.name.lower()

    def parameters(self) -> dict[str, Any]:
        return {
            "grammar": self.grammar.parameters(),
            "trees": {"law": type(self.trees).__name__, **self.trees.parameters()},
            "root": np.asarray(self.root).tolist(),
            "measure": self.measure,
        }

    def log_partition(self, *, sentences: float, tokens: float, threads: int | None = None) -> float:
        """The exact log Z(G; m, l): the weight of all derivations of m sentences with l words in all.

        Each tree counts with its probability. The global measure has M = e^X / N² and O = e^Y / T.
        The local one has normalised rows, so that Z is the probability that m sentences have l words.
        """
        size = count("sentences", sentences, least=1), count("tokens", tokens)
        return _core.log_partition(self._source, *size, thread_count(threads))

    def saddle_point(self, *, sentences: float, tokens: float) -> SaddlePoint:
        """The saddle point of Z(G; m, l), which governs a large corpus of Bernoulli trees."""
        size = count("sentences", sentences, least=1), count("tokens", tokens)
        return SaddlePoint(_core.SaddlePoint(self._source, *size))

    def thermodynamics(
        self,
        trees: Corpus | ArrayLike,
        *,
        beta: float = 1.0,
        h: ArrayLike | None = None,
        k: ArrayLike | None = None,
        threads: int | None = None,
    ) -> Thermodynamics:
        """The exact log Z, energy, entropy and rule usage on a given tree or forest.

        `trees` is a corpus with derivations, of which only the shapes count, or shapes in pre-order such as
        [1, 0, 0]. A derivation has energy E = −Σ (log M + h) − Σ (log O + k) and weight e^(−beta E).
        """
        shapes, bias = forest(trees), self._bias(beta, h, k)
        return Thermodynamics(**_core.thermodynamics(self._source, shapes, *bias, thread_count(threads)))

    def tilted(self, *, beta: float = 1.0, h: ArrayLike | None = None, k: ArrayLike | None = None) -> Self:
        """The language of the weights (M e^h)^beta and (O e^k)^beta, under the global measure."""
        return self._from_source(_core.tilted(self._source, *self._bias(beta, h, k)))

    def _bias(self, beta: float, h: ArrayLike | None, k: ArrayLike | None) -> tuple[float, Floats, Floats]:
        N, T = self._source.symbols, self._source.words
        return real("beta", beta), _field("h", h, (N, N, N)), _field("k", k, (N, T))

    def _dense(self, what: str) -> _core.Language:
        return self._source

    def _rule_list(self) -> _core.RuleList:
        return _core.as_rule_list(self._source, [])

    def _as_rules(self, word_names: list[str]) -> Language:
        return Language._from_source(_core.RuleLanguage(_core.as_rule_list(self._source, word_names)))

    def __repr__(self) -> str:
        return f"Language({self.grammar}, trees={self.trees}, root={self.root!r}, measure={self.measure!r})"


def _core_root(root: ArrayLike) -> int | _core.UniformRoot | list[float]:
    if isinstance(root, str) and root == "uniform":
        return _core.UniformRoot()
    if isinstance(root, str) or np.ndim(root) > 1:
        raise ValueError(f'root must be a symbol, "uniform" or N probabilities, not {brief(root)}')
    return count("root", root, bits=32) if np.ndim(root) == 0 else reals("root", root).tolist()


def _field(name: str, values: ArrayLike | None, shape: tuple[int, ...]) -> Floats:
    if values is None:
        return np.empty(0)
    array = reals(name, values)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return array
