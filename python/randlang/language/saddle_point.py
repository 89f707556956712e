"""The saddle point of the field theory."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .common import Language


def _exponential(name: str, doc: str) -> Any:
    """The property `name`, from the attribute that holds its log."""

    def get(self: object) -> Any:
        try:
            with np.errstate(over="raise", under="raise"):
                return np.exp(getattr(self, f"log_{name}"))
        except FloatingPointError:
            raise ValueError(f"{name} is outside the range of a float: use log_{name}") from None

    return property(get, doc=doc)


class SaddlePoint:
    """The result of `Language.saddle_point`, in the gauge eta = 1.

    `log_partition` is log Z_SP, and adding `gaussian_correction` gives log Z up to O(1/m). `variance` is σ²,
    that of a sentence's length. Both are None if the `condensate`, the share of the words in sentences too
    rare and long for double precision, passes 1e-4. `nodes[a]` is the mean count of a in a sentence.
    Each of L, H, xi, zeta, eta, y and u also has its log, such as `log_L`, which cold grammars need.
    """

    L = _exponential("L", "The message of the subtree below each symbol.")
    H = _exponential("H", "The message of the rest of the forest, above each symbol.")
    xi = _exponential("xi", "The fugacity of words.")
    zeta = _exponential("zeta", "The fugacity of sentences.")
    eta = _exponential("eta", "The fugacity of branchings.")
    y = _exponential("y", "g eta L, which is free of the gauge.")
    u = _exponential("u", "g² xi eta, which is free of the gauge.")

    def __init__(self, core: _core.SaddlePoint) -> None:
        self._core = core
        self.sentences, self.tokens = core.sentences, core.tokens
        self.log_partition, self.gaussian_correction = core.log_partition, core.gaussian_correction
        self.variance, self.condensate, self.nodes = core.variance, core.condensate, core.nodes
        self.log_L, self.log_H, self.log_y, self.log_u = core.log_L, core.log_H, core.log_y, core.log_u
        self.log_xi, self.log_zeta, self.log_eta = core.log_xi, core.log_zeta, core.log_eta

    @cached_property
    def usage(self) -> NDArray[np.float64]:
        """The expected count of each rule in the corpus, of shape (N, N, N)."""
        return self._core.usage().reshape((len(self.nodes),) * 3)

    @cached_property
    def word_usage(self) -> NDArray[np.float64]:
        """The expected count of each word rule, of shape (N, T)."""
        return self._core.word_usage().reshape(len(self.nodes), -1)

    @cached_property
    def language(self) -> Language:
        """The normalised grammar, as a list of rules. Symbols and words keep their numbers."""
        return Language._from_source(self._core.language())

    def __repr__(self) -> str:
        return f"<SaddlePoint at m = {self.sentences}, l = {self.tokens}: log Z_SP = {self.log_partition}>"
