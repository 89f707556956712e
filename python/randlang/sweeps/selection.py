"""Picks rows and columns of a sweep by the names that a user gives."""

import difflib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._arguments import brief, real
from ..experiment.axes import items, numbers
from ..experiment.columns import parameters, varied

_UNTITLED = ("eps_d", "eps_s", "root", "method", "rows", "seed", "ensemble_hash")


def conditions(where: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(where, Mapping | None):
        raise ValueError(f'where must give values by parameter, as {{"N": [10, 20]}}, not {brief(where)}')
    return {name.replace("-", "_"): values for name, values in (where or {}).items()}


def chosen_rows(rows: pd.DataFrame, where: Mapping[str, Any]) -> pd.DataFrame:
    """Of a user's ensemble, only its latest code, unless `where` picks another."""
    if "ensemble_hash" in rows and "ensemble_hash" not in where and "latest" in rows.attrs:
        rows = rows[rows["ensemble_hash"].isna() | rows["ensemble_hash"].isin(rows.attrs["latest"])]
        if rows.empty:
            raise ValueError("there is no result since the last edit: use where to pick an ensemble_hash")
    return select(rows, where)


def choice(kind: str, name: Any, known: list[str], advice: str = "") -> str:
    if name in known:
        return str(name)
    close = difflib.get_close_matches(str(name), known, 1)
    hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
    raise ValueError(f"there is no {kind} {name!r} here: {hint}{advice}")


def select(frame: pd.DataFrame, where: Mapping[str, Any]) -> pd.DataFrame:
    """Numbers match to four digits, as legends print them, unless one matches exactly."""
    for name, given in where.items():
        choice("parameter", name, parameters(frame))
        have = frame[name].dropna().unique()
        numeric, chosen = pd.api.types.is_numeric_dtype(frame[name]), []
        for value in numbers(name, given) if numeric else map(str, items(given)):
            found = [one for one in have if one == value]
            if not found and frame[name].dtype == float:
                found = list(have[np.isclose(have, real(name, value), rtol=5e-4, atol=0)])
            if not found:
                raise ValueError(
                    f"no result has {name} = {value}: there are {', '.join(map(str, have[:30]))}"
                )
            chosen += found
        frame = frame[frame[name].isin(chosen)]
    return frame


def abscissa(means: pd.DataFrame, given: str | None, besides: str = "") -> str:
    """The parameter `given`, or else the one with the most values."""
    if given is not None:
        return choice("parameter", str(given).replace("-", "_"), parameters(means))
    numeric = [name for name in parameters(means) if pd.api.types.is_numeric_dtype(means[name])]
    candidates = [name for name in varied(means) if name in numeric and name != besides]
    candidates = candidates or (["x"] if "x" in means else numeric)
    return max(candidates, key=lambda name: (means[name].nunique(), name != "N"))


def title(table: pd.DataFrame) -> str:
    """What all the points have in common."""
    from ..plots.labels import setting_label

    names = [name for name in parameters(table) if name not in _UNTITLED and table[name].notna().all()]
    fixed = [setting_label(name, table[name].iloc[0]) for name in names if table[name].nunique() == 1]
    low, high = table["grammars"].min(), table["grammars"].max()
    return ", ".join(
        [*fixed, f"{low} to {high} grammars" if low < high else f"{low} grammar{'s' * int(low > 1)}"]
    )
