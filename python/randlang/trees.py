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

    @property
    def limited(self) -> bool:
        """Whether it is a Bernoulli law with a `min_length` or a `max_length`."""
        return False

    def parameters(self) -> dict[str, Any]:
        """The keyword arguments that make this law again."""
        raise NotImplementedError

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value}" for name, value in self.parameters().items())
        return f"{type(self).__name__}({given})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TreeLaw) and self.parameters() == other.parameters()

    def __hash__(self) -> int:
        return hash(repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.parameters())


class Bernoulli(TreeLaw):
    """Each node is a word with probability p_emit > 1/2, and otherwise branches. Default: mean length 15.

    With `min_length` or `max_length`, it is that law given that the length is in this range. The argument
    `mean_length` only chooses p_emit: it is the mean without the limits, and the attribute is the true mean.
    """

    _core: _core.Bernoulli

    def __init__(
        self,
        *,
        mean_length: float | None = None,
        p_emit: float | None = None,
        min_length: float | None = None,
        max_length: float | None = None,
    ) -> None:
        if p_emit is None:
            mean = 15 if mean_length is None else real("mean_length", mean_length)
            p_emit = _core.Bernoulli.with_mean_length(mean).p_emit
        elif mean_length is not None:
            raise ValueError("give mean_length or p_emit, not both")
        self._core = _core.Bernoulli(
            real("p_emit", p_emit),
            1 if min_length is None else count("min_length", min_length, least=1),
            None if max_length is None else count("max_length", max_length, least=1),
        )

    @property
    def p_emit(self) -> float:
        """The probability that a node is a leaf, before the limits."""
        return self._core.p_emit

    @property
    def min_length(self) -> int:
        """The fewest words in a sentence. With 2, the root always branches."""
        return self._core.min_length

    @property
    def max_length(self) -> int | None:
        """The most words in a sentence, or None."""
        return self._core.max_length

    @property
    def limited(self) -> bool:
        return self.min_length > 1 or self.max_length is not None

    def parameters(self) -> dict[str, Any]:
        shortest = {"min_length": self.min_length} if self.min_length > 1 else {}
        longest = {} if self.max_length is None else {"max_length": self.max_length}
        return {"p_emit": self.p_emit, **shortest, **longest}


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
    kinds = {_core.Bernoulli: Bernoulli, _core.Balanced: Balanced, _core.FixedLength: FixedLength}
    trees: TreeLaw = object.__new__(kinds[type(law)])
    trees._core = law
    return trees


def _rebuild(kind: type[TreeLaw], parameters: dict[str, Any]) -> TreeLaw:
    return kind(**parameters)
