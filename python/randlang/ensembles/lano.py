"""Allen-Zhu and Li's synthetic grammars."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .. import _core
from .._arguments import brief, count
from .fields import option, options_of
from .layered import LayeredEnsemble

_MOST_LAYERS = 10**6


@dataclass(frozen=True)
class Lano(LayeredEnsemble):
    """Grammars drawn like those of Allen-Zhu and Li (arXiv 2305.13673). The defaults are those of cfg3f.

    The published instances are JSON files, which `Language.read` opens.
    """

    v: int | None = option("symbols at each depth below the root, and words", None)
    L: int | None = option("layers of rules", None)
    _: KW_ONLY
    sizes: tuple[int, ...] | None = option(
        "instead of -v 3 -L 6: the symbols at each depth, as 1,3,9,4", None
    )
    m_min: int = option("the fewest rules of a symbol (default: 3)", 3)
    m_max: int = option("the most (default: 4)", 4)
    s_min: int = option("the fewest children of a rule (default: 2)", 2)
    s_max: int = option("the most (default: 3)", 3)
    distinct_children: bool = option("true: no symbol twice in a body (default: false)", False)
    distinct_bodies: bool = option("true: no body twice in a layer (default: true)", True)

    def __post_init__(self) -> None:
        if self.sizes is None:
            v, L = 3 if self.v is None else self.v, 6 if self.L is None else self.L
            self._set(v=count("v", v), L=count("L", L))
            if L > _MOST_LAYERS:
                raise ValueError(f"L must be at most {_MOST_LAYERS:,}")
        elif (self.v, self.L) != (None, None):
            raise ValueError("give either sizes, or v and L")
        else:
            self._set(sizes=_sizes(self.sizes))
        for one in options_of(Lano)[3:]:
            value = getattr(self, one.name)
            self._set(**{one.name: count(one.name, value) if one.kind is int else one.checked(str(value))})
        self._model()

    def _model(self) -> _core.Lano:
        sizes = self.sizes or [1] + [self.v or 0] * (self.L or 0)
        ranges = self.m_min, self.m_max, self.s_min, self.s_max
        return _core.Lano(sizes, *ranges, self.distinct_children, self.distinct_bodies)

    def _columns(self) -> dict[str, Any]:
        return super()._columns() | ({"sizes": ",".join(map(str, self.sizes))} if self.sizes else {})


def _sizes(given: Any) -> tuple[int, ...]:
    """From numbers, or from text such as "1,3,9", alone or in a list."""
    items = np.ravel(given).tolist()
    if len(items) == 1 and isinstance(items[0], str):
        items = [int(part) if part.strip().isdecimal() else part for part in items[0].split(",")]
    if len(items) < 2 or any(isinstance(item, str) for item in items):
        raise ValueError(f"sizes must be one list of two or more numbers, such as 1,3,9, not {brief(given)}")
    return tuple(count("sizes", item) for item in items)
