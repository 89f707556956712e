"""The points of a grid, and the names that they go by."""

import hashlib
import itertools
import json
import math
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

from .. import _core
from .._arguments import count, seed_value
from ..ensembles import BUILT_IN, Ensemble, build, columns_of
from ..ensembles.base import SIZES
from ..ensembles.fields import options_of
from .axes import axis, numbers
from .users import users_turn

DEFAULT_TOKENS = 100_000
_BYTES_PER_POINT = 4000


class Point(NamedTuple):
    """Everything that a result depends on, apart from the replica and the version of the sentence stream."""

    ensemble: Ensemble
    unit: str
    size: int
    seed: int
    method: str = "sampled"
    rows: int | None = None

    def columns(self, identity: Mapping[str, str]) -> dict[str, Any]:
        """This point's part of a row of results. `point` is a hash of the columns that are not derived."""
        own = columns_of(self.ensemble)
        columns = {**identity, **own, self.unit: self.size}
        columns |= {"method": self.method, "rows": self.rows, "seed": self.seed}
        hashed = {name: one for name, one in columns.items() if identity or name not in ("eps_d", "eps_s")}
        name = hashlib.sha256(json.dumps(hashed, sort_keys=True).encode()).hexdigest()[:20]
        return (
            dict.fromkeys(SIZES) | columns | {"point": name} | ({"axes": " ".join(own)} if identity else {})
        )


def grid(
    kind: type[Ensemble],
    given: Mapping[str, Any],
    fields: Mapping[str, Any],
    sizes: Mapping[str, Any],
    *,
    seed: Any,
    method: str,
    rows: float | None,
) -> list[Point]:
    """Every combination of the axes `given` for the ensemble's options. `fields` fill in the others."""
    axes: dict[str, list[tuple[str, Any]]] = {}
    for field in options_of(kind):
        if field.name in given:
            values = [(field.name, value) for value in axis(field, given[field.name])]
            axes.setdefault(field.instead_of if field.joins else field.name, []).extend(values)
    lengths = [
        (unit, count(unit, size, least=1))
        for unit in SIZES
        for size in numbers(unit, sizes[unit], whole=True)
    ] or [("tokens", DEFAULT_TOKENS)]
    seeds = [seed_value(value) for value in numbers("seed", seed, whole=True)]
    if not seeds:
        raise ValueError("seed needs a value")
    size = math.prod(map(len, axes.values())) * len(lengths) * len(seeds)
    _core.require_memory(float(size) * _BYTES_PER_POINT, f"a grid of {size} points")
    budget = None if rows is None else count("rows", rows, least=1)
    with nullcontext() if kind in BUILT_IN.values() else users_turn(kind.__name__):
        ensembles = [build(kind, dict(values), fields) for values in itertools.product(*axes.values())]
    return [
        Point(ensemble, *length, own_seed, method, budget)
        for ensemble, length, own_seed in itertools.product(ensembles, lengths, seeds)
    ]
