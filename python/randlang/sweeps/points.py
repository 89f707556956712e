"""The points of a grid, what is measured at them, and the names that tasks go by."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, seed_value
from ..grammar import Grammar
from ..language import Language
from ..language.base import _request
from ..measure.plan import What, groups, make_plan
from ..theory._layers import both_rows
from ..trees import Balanced, Bernoulli, FixedLength, TreeLaw
from .axes import items, numbers

SIZES = ("tokens", "sentences", "branchings")
METHODS = {name.lower(): method for name, method in _core.Method.__members__.items()}
DEFAULT_TOKENS = 100_000
# Each curve, with the group of measurements that gives it.
CURVES = {
    **dict.fromkeys(("rule_growth", "rule_spectrum", "word_rule_growth", "word_rule_spectrum"), "rules"),
    **dict.fromkeys(("heaps", "zipf", "word_spectrum"), "words"),
    **dict.fromkeys(("child_frequencies", "head_frequencies", "leaf_frequencies"), "symbols"),
    **dict.fromkeys(("hidden_block_entropy", "word_block_entropy"), "blocks"),
    "word_information": "information",
}
_BYTES_PER_POINT = 4000
_LAWS = {Bernoulli: "bernoulli", Balanced: "balanced", FixedLength: "fixed"}


def _tidy(value: float) -> float:
    """Without the last bits, which depend on how the value was derived."""
    return float(f"{value:.12g}")


class Point(NamedTuple):
    """Everything that a result depends on, apart from the replica and the version of the sentence stream."""

    N: int
    x: float
    T: int | None
    y: float | None
    trees: TreeLaw
    root: int | str
    measure: str
    unit: str
    size: int
    method: str
    rows: int | None
    seed: int

    def language(self) -> Language:
        grammar = Grammar.random(self.N, x=self.x, T=self.T, y=self.y, seed=self.seed)
        return Language(grammar, trees=self.trees, root=self.root, measure=self.measure)

    def columns(self) -> dict[str, Any]:
        """This point's part of a row of results. `point` is a hash of the other columns."""
        hidden, surface = both_rows(N=self.N, x=self.x, T=self.T, y=self.y)
        columns = {
            "N": self.N,
            "x": self.x,
            "T": self.T,
            "y": self.y,
            "trees": _LAWS[type(self.trees)],
            "mean_length": _tidy(self.trees.mean_length),
            "root": str(self.root),
            "measure": self.measure,
            self.unit: self.size,
            "method": self.method,
            "rows": self.rows,
            "seed": self.seed,
        }
        name = hashlib.sha256(json.dumps(columns, sort_keys=True).encode()).hexdigest()[:20]
        return columns | {"point": name, "eps_d": _tidy(hidden.eps), "eps_s": surface and _tidy(surface.eps)}


@dataclass(frozen=True)
class Wanted:
    """What to measure."""

    groups: frozenset[str]
    curves: frozenset[str]
    block_length: int
    distance: int

    @classmethod
    def of(cls, what: What, curves: What, block_length: int, distance: int) -> "Wanted":
        """A curve brings its group along. "all" stands for the curves of the chosen groups."""
        chosen, named = groups(what), items(curves)
        for name in named:
            if name not in ("all", *CURVES):
                raise ValueError(f"there is no curve {name!r}: choose from {', '.join(CURVES)} or all")
        kept = {
            name for name, group in CURVES.items() if name in named or ("all" in named and group in chosen)
        }
        chosen |= {CURVES[name] for name in kept}
        if not chosen:
            raise ValueError("there is nothing to measure: name at least one group of measurements")
        lengths = (
            count("block_length", block_length, least=1, bits=31),
            count("distance", distance, least=1, bits=31),
        )
        return cls(frozenset(chosen), frozenset(kept), *lengths)

    def label(self) -> str:
        """The `what` column. A stored row serves if its label has every word of this one."""
        reach = {"blocks": self.block_length, "information": self.distance}
        names = self.groups | self.curves
        return " ".join(sorted(f"{n}:{reach[g]}" if (g := CURVES.get(n, n)) in reach else n for n in names))


class Work(NamedTuple):
    """The replicas of one point that are still to do."""

    point: Point
    wanted: Wanted
    replicas: NDArray[np.uint64]

    def job(self) -> _core.Job:
        point, wanted = self.point, self.wanted
        tokens, sentences, branchings = (point.size if point.unit == unit else None for unit in SIZES)
        plan = make_plan(wanted.groups, branchings, wanted.block_length, wanted.distance, point.rows)
        request = _request(sentences, tokens, 0, 0, False, None)
        language = point.language()._dense("a sweep")
        return _core.Job(language, request, plan, METHODS[point.method], list(wanted.curves), self.replicas)


def tree_laws(trees: Any, mean_length: Any, p_emit: Any, depth: Any, length: Any) -> list[TreeLaw]:
    """Every law that is named, or the default one."""
    laws = [
        *items(trees),
        *(Bernoulli(mean_length=value) for value in numbers("mean_length", mean_length)),
        *(Bernoulli(p_emit=value) for value in numbers("p_emit", p_emit)),
        *map(Balanced, numbers("depth", depth, whole=True)),
        *map(FixedLength, numbers("length", length, whole=True)),
    ]
    for law in laws:
        if type(law) not in _LAWS:
            raise ValueError(f"trees must be Bernoulli(), Balanced() or FixedLength(), not {law!r}")
    return laws or [Bernoulli()]


def grid(
    ensemble: dict[str, Any],
    laws: Iterable[TreeLaw],
    sizes: dict[str, Any],
    *,
    root: Any,
    measure: Any,
    method: str,
    rows: float | None,
    seed: Any,
) -> list[Point]:
    """Every combination. `ensemble` holds the keywords of Grammar.random, which checks their values."""
    if ensemble["N"] is None:
        raise ValueError("give N, the number of hidden symbols")
    axes = {
        name: numbers(name, given, whole=name in ("N", "T")) or [None] for name, given in ensemble.items()
    }
    lengths = [
        (unit, count(unit, size, least=1))
        for unit in SIZES
        for size in numbers(unit, sizes[unit], whole=True)
    ]
    others: list[list[Any]] = [
        list(laws),
        _roots(root),
        items(measure),
        lengths or [("tokens", DEFAULT_TOKENS)],
        [seed_value(value) for value in numbers("seed", seed, whole=True)],
    ]
    if not all(others):
        raise ValueError("root, measure and seed each need a value")
    if not isinstance(method, str) or method not in METHODS:
        raise ValueError(f"method must be sampled, exact or fast, not {method!r}")
    size = math.prod(map(len, [*axes.values(), *others]))
    _core.require_memory(float(size) * _BYTES_PER_POINT, f"a grid of {size} points")
    budget = None if rows is None else count("rows", rows, least=1)

    points = []
    for values in itertools.product(*axes.values()):
        grammar = Grammar.random(**dict(zip(axes, values, strict=True)))
        N, x, T, y, _ = grammar.parameters().values()
        for law, top, weighing, (unit, length), own_seed in itertools.product(*others):
            Language(grammar, trees=law, root=top, measure=weighing)  # Refuses what no replica could be.
            points.append(Point(N, x, T, y, law, top, weighing, unit, length, method, budget, own_seed))
    return points


def _roots(given: Any) -> list[int | str]:
    roots: list[int | str] = []
    for item in items(given):
        uniform = isinstance(item, str) and item == "uniform"
        roots += [item] if uniform else [count("root", value) for value in numbers("root", item, whole=True)]
    return roots
