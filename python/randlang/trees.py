"""The laws that the shapes of trees are drawn from."""

from typing import Any

from . import _core
from ._arguments import count, real

CoreLaw = _core.Bernoulli | _core.Balanced | _core.FixedLength


class TreeLaw:
    """What the three laws have in common."""

    _core: CoreLaw

    @property
    def mean_length(self) -> float:
        """The mean number of words in a sentence."""
        return _core.mean_length(self._core)

    def parameters(self) -> dict[str, Any]:
        """The one keyword argument that makes this law again."""
        raise NotImplementedError

    def __repr__(self) -> str:
        ((name, value),) = self.parameters().items()
        return f"{type(self).__name__}({name}={value})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TreeLaw) and self.parameters() == other.parameters()

    def __hash__(self) -> int:
        return hash(repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.parameters())


class Bernoulli(TreeLaw):
    """Each node is a word with probability p_emit > 1/2, and otherwise branches. Default: mean length 15."""

    _core: _core.Bernoulli

    def __init__(self, *, mean_length: float | None = None, p_emit: float | None = None) -> None:
        if p_emit is None:
            mean = 15 if mean_length is None else real("mean_length", mean_length)
            self._core = _core.Bernoulli.with_mean_length(mean)
        elif mean_length is None:
            self._core = _core.Bernoulli(real("p_emit", p_emit))
        else:
            raise ValueError("give mean_length or p_emit, not both")

    @property
    def p_emit(self) -> float:
        """The probability that a node is a leaf."""
        return self._core.p_emit

    def parameters(self) -> dict[str, Any]:
        return {"p_emit": self.p_emit}


class Balanced(TreeLaw):
    """The full binary tree of 2**depth words."""

    _core: _core.Balanced

    def __init__(self, depth: int) -> None:
        self._core = _core.Balanced(count("depth", depth))

    @property
    def depth(self) -> int:
        """The number of branchings above each word."""
        return self._core.depth

    def parameters(self) -> dict[str, Any]:
        return {"depth": self.depth}


class FixedLength(TreeLaw):
    """Uniform over the binary trees of `length` words."""

    _core: _core.FixedLength

    def __init__(self, length: float) -> None:
        self._core = _core.FixedLength(count("length", length))

    @property
    def length(self) -> int:
        """The number of words."""
        return self._core.length

    def parameters(self) -> dict[str, Any]:
        return {"length": self.length}


def from_core(law: CoreLaw) -> TreeLaw:
    if isinstance(law, _core.Bernoulli):
        return Bernoulli(p_emit=law.p_emit)
    return Balanced(law.depth) if isinstance(law, _core.Balanced) else FixedLength(law.length)


def _rebuild(kind: type[TreeLaw], parameters: dict[str, Any]) -> TreeLaw:
    return kind(**parameters)
