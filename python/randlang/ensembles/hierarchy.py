"""The Random Hierarchy Model, on a fixed tree and on varying ones."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import count, real, reals
from .base import Size, read_request
from .fields import option
from .layered import LayeredEnsemble

_SYMBOLS = "symbols at each depth below the root, and words"
_LAYERS = "layers of rules"
_CLASSES = "classes: symbols at the root (default: v)"


@dataclass(frozen=True)
class RandomHierarchy(LayeredEnsemble):
    """The Random Hierarchy Model of Cagnetta, Petrini, Tomasini, Favero and Wyart (arXiv 2307.02129).

    Each symbol has m rules of s children, and no two rules of a layer have the same children. They are
    equally likely, or with `zipf_a` follow the law of Cagnetta, Kang and Wyart (arXiv 2505.07067).
    """

    v: int = option(_SYMBOLS)
    m: int = option("rules of each symbol, at most v^(s-1)")
    s: int = option("children of a rule; a sentence has s^L words")
    L: int = option(_LAYERS)
    _: KW_ONLY
    n: int | None = option(_CLASSES, None)
    zipf_a: float | None = option("a: rule k has the weight k^-(1+a) (default: equal weights)", None)
    zipf_layer: int | None = option("the one layer with those weights, 1 at the top (default: all)", None)

    def __post_init__(self) -> None:
        given = [name for name in ("n", "zipf_layer") if getattr(self, name) is not None]
        self._set(**{name: count(name, getattr(self, name)) for name in (*"vmsL", *given)})
        if self.zipf_a is not None:
            self._set(zipf_a=real("zipf_a", self.zipf_a))
        elif self.zipf_layer is not None:
            raise ValueError("zipf_layer needs zipf_a, the exponent")
        self._model()

    def mean_field(self, noise: ArrayLike) -> NDArray[np.float64]:
        """The belief in the true symbol at the heights 0 to L, along a new last axis; the class is at L.

        `noise` is the ε of Sclocchi, Favero and Wyart (arXiv 2402.16991): the share of each word's likelihood
        that is spread evenly.
        """
        model, values = self._model(), reals("noise", noise)
        beliefs = [model.mean_field(value) for value in values.ravel().tolist()]
        return np.reshape(beliefs, (*np.shape(noise), self.L + 1))

    def _closed_forms(self, sizes: dict[str, float]) -> dict[str, Any]:
        sentences = sizes["tokens"] / self.s**self.L if "tokens" in sizes else None
        return self._model().closed_forms(sizes.get("sentences", sentences))

    def _model(self) -> _core.Hierarchy:
        classes = self.v if self.n is None else self.n
        return _core.Hierarchy(self.v, self.m, self.s, self.L, classes, self.zipf_a, self.zipf_layer)


@dataclass(frozen=True)
class VaryingHierarchy(LayeredEnsemble):
    """The varying-tree Random Hierarchy Model of Parley, Cagnetta and Wyart (arXiv 2602.06065).

    Each symbol has m2 rules of two children and m3 of three, so a sentence may have several parses.
    """

    v: int = option(_SYMBOLS)
    _: KW_ONLY
    m2: int = option("rules of two children for each symbol, at most v", None)
    m3: int = option("rules of three children, at most v^2", None)
    f: float | None = option("instead of both: m2 = f v and m3 = f v^2, rounded down", None, instead_of="m2")
    L: int = option(_LAYERS)
    n: int | None = option(_CLASSES, None)
    eta: float | None = option("the weight of a pair over that of a triple (default: v)", None)

    def __post_init__(self) -> None:
        if (self.m2 is None, self.m3 is None) != (self.f is not None,) * 2:
            raise ValueError("give either f, or both m2 and m3")
        if self.f is not None:
            f, v = real("f", self.f), count("v", self.v)
            if not 0 < f <= 1:
                raise ValueError(f"f must be above 0 and at most 1, not {f}")
            # 0.29 × 100 is a little below 29.
            self._set(m2=math.floor(round(f * v, 9)), m3=math.floor(round(f * v * v, 9)), f=None)
        whole = "v", "m2", "m3", "L", *([] if self.n is None else ["n"])
        self._set(**{name: count(name, getattr(self, name)) for name in whole})
        self._set(eta=None if self.eta is None else real("eta", self.eta))
        self._model()

    def predict(self, quantity: str, method: str = "quenched", size: Size = None) -> Any:
        """As for `RandomHierarchy`. "lengths" gives the rows length and probability, for L up to 9."""
        if (quantity, method) != ("lengths", "quenched"):
            return super().predict(quantity, method, size)
        read_request(quantity, method, size)
        law = self._model().length_law()
        return np.array([np.arange(len(law)), law])[:, 2**self.L :]

    def _model(self) -> _core.VaryingHierarchy:
        classes, eta = self.v if self.n is None else self.n, self.v if self.eta is None else self.eta
        return _core.VaryingHierarchy(self.v, self.m2, self.m3, self.L, classes, eta)
