"""Which columns of a sweep's table are what."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from ..ensembles.base import SIZES
from ..measure.catalogue import GROUPS, QUANTITIES, is_quantity, quantity

if TYPE_CHECKING:
    import pandas as pd

CURVES = [name for name, one in QUANTITIES.items() if one.kind != "number"]
KEY = ["point", "replica"]
PROVENANCE = ["grammar_seed", "point", "axes", "what", "stream_version", "version"]
_IDENTITY = ["ensemble", "ensemble_hash"]
# A row of any other ensemble lists its own in `axes`.
_LOGNORMAL = ["N", "x", "eps_d", "T", "y", "eps_s", "trees", "mean_length"]
_LOGNORMAL += ["min_length", "max_length", "root", "measure"]
_SETTINGS = [*SIZES, "method", "rows", "seed"]
_OURS = {*PROVENANCE, *_IDENTITY, *_SETTINGS, "replica", "grammars", "at", "value", "cause"}


def parameters(frame: "pd.DataFrame") -> list[str]:
    """The columns that describe a point."""
    if "ensemble" in frame and "axes" not in frame:
        raise ValueError("keep the column axes, which says what the parameters of this ensemble are")
    own = " ".join(sorted(frame["axes"].dropna().unique())).split() if "axes" in frame else []
    return [name for name in dict.fromkeys([*_IDENTITY, *own, *_LOGNORMAL, *_SETTINGS]) if name in frame]


def measurements(frame: "pd.DataFrame") -> list[str]:
    """The columns that hold measured numbers, without their errors and other companions."""
    others = {*parameters(frame), *PROVENANCE, "replica", "grammars"}
    return [
        name for name in frame.columns if name not in others and is_quantity(name) and "_grammars" not in name
    ]


def foremost(names: Sequence[str], most: int = 4) -> list[str]:
    """Of our measurements among these, those to show unasked: the first of each group before its second."""
    order, groups = list(QUANTITIES), dict[str, list[str]]()

    def place(name: str) -> tuple[int, int]:
        stem, _, k = name.rpartition("_")
        return (order.index(name), 0) if name in QUANTITIES else (order.index(stem), int(k))

    for name in sorted((name for name in names if quantity(name).group), key=place):
        groups.setdefault(quantity(name).group, []).append(name)
    return [name for turn in zip_longest(*groups.values()) for name in turn if name][:most]


def varied(frame: "pd.DataFrame", besides: Sequence[str] = ()) -> list[str]:
    """The parameters that tell the points apart, given those `besides`. Of x and eps_d, the one set."""
    names = [name for name in parameters(frame) if name != "seed"]
    points = frame[names].drop_duplicates()
    for temperature, eps in (("x", "eps_d"), ("y", "eps_s")):
        if eps in names and temperature in names:
            twin = eps if points[eps].nunique() >= points[temperature].nunique() else temperature
            names.append(names.pop(names.index(twin)))
    chosen = list(besides)
    for name in names:
        before = len(points[chosen].drop_duplicates()) if chosen else 1
        if name not in chosen and len(points[[*chosen, name]].drop_duplicates()) > before:
            chosen.append(name)
    return chosen[len(besides) :]


def require_free(name: Any, role: str, taken: Sequence[str] = ()) -> None:
    """Refuses a user's name for a column if it would be taken for another."""
    if not isinstance(name, str) or not name.isidentifier():
        raise ValueError(f"the name of {role} must be a Python name, such as longest_sentence, not {name!r}")
    measured = name in QUANTITIES or quantity(name).group or name.startswith("sampled_")
    if measured or not is_quantity(name) or "_grammars" in name or name in _OURS or name in taken:
        raise ValueError(f"{role} cannot be called {name}, which has a meaning already: choose another name")


def require_free_observable(name: Any, fields: Sequence[str]) -> None:
    """An observable also stands in the `what` column, and among the keys of a simulation's JSON."""
    keys = "format format_version parameters phase regime corpus errors cautions notes curves per_grammar"
    require_free(name, "an observable", [*fields, *_LOGNORMAL, *GROUPS, *keys.split(), "predicted_curves"])
