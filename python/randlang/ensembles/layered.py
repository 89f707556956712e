"""What the ensembles of layered grammars share."""

from typing import Any

import numpy as np

from .. import _core
from .._arguments import seed_value
from ..language import LayeredLanguage
from .base import Ensemble, Size, read_request


class LayeredEnsemble(Ensemble):
    def draw(self, seed: int = 0) -> LayeredLanguage:
        """The layered language of this seed, which is the same in every release. Its words are 0, 1, ..."""
        return LayeredLanguage._from_source(_core.RuleLanguage(self._model().draw(seed_value(seed))))

    def predict(self, quantity: str, method: str = "quenched", size: Size = None) -> Any:
        """A closed form of docs/hierarchies.md: a number, or the rows height and value, or None.

        The laws that papers report for trained networks, named reference_..., have the method "paper".
        """
        sizes = read_request(quantity, method, size)
        if method != ("paper" if quantity.startswith("reference_") else "quenched"):
            return None
        value = self._closed_forms(sizes).get(quantity)
        return np.array([np.arange(1, len(value) + 1), value]) if isinstance(value, list) else value

    def _closed_forms(self, sizes: dict[str, float]) -> dict[str, Any]:
        return dict(self._model().closed_forms())

    def _model(self) -> Any:
        """The core's ensemble. Making it checks the fields."""
        raise NotImplementedError

    def _columns(self) -> dict[str, Any]:
        return {name: value for name, value in super()._columns().items() if value is not None}
