"""Trees whose upper levels are filtered out."""

from dataclasses import KW_ONLY, dataclass

from .. import _core
from .._arguments import count, real
from .fields import option
from .layered import LayeredEnsemble


@dataclass(frozen=True)
class FilteredTree(LayeredEnsemble):
    """The filtered trees of Garnier-Brun, Mézard, Moscato and Saglietti (arXiv 2408.15138).

    One random table of rules serves every layer, and the nodes at depth k are independent given the root.
    """

    q: int = option("symbols, and words (default: 4)", 4)
    L: int = option("layers of rules", 4)
    _: KW_ONLY
    sigma: float = option("the spread of the rules' logits (default: 1)", 1.0)
    k: int = option("the depth whose nodes are independent given the root, 0 to L (default: 0)", 0)

    def __post_init__(self) -> None:
        self._set(**{name: count(name, getattr(self, name)) for name in "qLk"})
        self._set(sigma=real("sigma", self.sigma))
        self._model()

    def _model(self) -> _core.FilteredTree:
        return _core.FilteredTree(self.q, self.L, self.sigma, self.k)
