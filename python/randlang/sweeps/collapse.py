"""A finite-size-scaling fit to the results of a sweep."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import _core
from .._arguments import brief, real
from .._files import StrPath
from ..experiment.average import averages
from ..experiment.columns import measurements, parameters, varied
from ..experiment.store import read_sweep
from .plotting import figure_path
from .selection import abscissa, choice, chosen_rows, conditions, title

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PARAMETERS = ("critical", "nu", "power")
# The lognormal model's transitions stay put in x and y, and sharpen with these sizes.
_TEMPERATURES = {"eps_d": "x", "eps_s": "y"}
_SIZES = {"x": "logN", "eps_d": "logN", "y": "logT", "eps_s": "logT"}


@dataclass(frozen=True)
class Collapse:
    """what = L^power f((against − critical) L^(1/nu)), where L is `size`.

    An error is 0 for a parameter that was held, and NaN unless the data collapse and fix the parameter.
    """

    what: str
    against: str
    size: str
    critical: _core.Estimate
    nu: _core.Estimate
    power: _core.Estimate
    quality: float
    """The misfit over what the noise would give: near 1 if the data collapse."""
    p_value: float
    """The chance that noise gives a worse quality. The data collapse if it is 0.01 or more."""
    collapses: bool
    points: pd.DataFrame = field(repr=False)
    """A row for each point: its parameters, `value` and `value_error`, and the same in scaled variables."""
    curve: pd.DataFrame = field(repr=False)
    """f, in `scaled_at` and `scaled_value`."""

    @property
    def unfixed(self) -> list[str]:
        """The parameters that have no error."""
        return [name for name in PARAMETERS if math.isnan(getattr(self, name).error)]

    @property
    def finding(self) -> str:
        """In a sentence, whether the fit can be trusted."""
        score = f"(quality {self.quality:.3g}, p = {self.p_value:.2g})"
        if not self.collapses:
            return f"The data do not collapse {score}, so the best values have no errors."
        if self.unfixed:
            names = ", ".join(self.unfixed[:-1]) + " or " * (len(self.unfixed) > 1) + self.unfixed[-1]
            return f"The data allow a collapse {score}, but do not fix {names}."
        return f"The data collapse {score}."

    def as_dict(self) -> dict[str, Any]:
        """All but the tables, with NAME and NAME_error for each parameter."""
        found: dict[str, Any] = {"what": self.what, "against": self.against, "size": self.size}
        for name in PARAMETERS:
            found |= {name: getattr(self, name).value, f"{name}_error": getattr(self, name).error}
        judged = ("quality", "p_value", "collapses", "unfixed", "finding")
        return found | {name: getattr(self, name) for name in judged}

    def plot(self, out: StrPath | None = None) -> "Figure":
        """The curves as measured, and collapsed."""
        from ..plots.collapse import collapse_figure
        from ..plots.style import save_figure

        path = None if out is None else figure_path(out, "collapse")
        figure = collapse_figure(self, title(self.points))
        if path:
            save_figure(figure, path)
        return figure


def fit_collapse(
    sweep: StrPath | pd.DataFrame,
    what: str,
    *,
    against: str | None = None,
    size: str | None = None,
    where: Mapping[str, Any] | None = None,
    within: Sequence[float] | None = None,
    critical: float | None = None,
    nu: float | None = None,
    power: float | None = None,
) -> Collapse:
    """Fit what = L^power f((against − critical) L^(1/nu)) to a sweep's folder, or to a table of samples.

    `size` is L: a parameter such as "N", or its logarithm, "logN", which is the default in the lognormal
    ensemble. `where` picks values of any parameter, and `within` is the range of `against` to use. A
    `critical`, `nu` or `power` that is given is held. Errors allow for points that share grammars.
    """
    given = zip(PARAMETERS, (critical, nu, power), strict=True)
    held = {name: real(name, value) for name, value in given if value is not None}
    where, size = conditions(where), None if size is None else re.sub(r"[\s()]", "", str(size))
    named = [against, size, size and size.removeprefix("log"), *where]
    rows = chosen_rows(_table(sweep, named) if isinstance(sweep, pd.DataFrame) else read_sweep(sweep), where)
    if "grammar_seed" not in rows or rows.empty:
        raise ValueError(
            "give the folder of a sweep, or a table with a row for each sample and the column grammar_seed, "
            "which is equal where samples share their noise"
        )
    choice("measurement", what, measurements(rows), "; sweep again with --what for others")
    against, size, base = _axes(rows, against, size)
    rows = _inside(rows, against, within).dropna(subset=[base, against])
    if others := varied(rows, [base, against]):
        raise ValueError(f"{' and '.join(others)} must have one value in a collapse: use where to pick it")
    means = averages(rows).sort_values([base, against], ignore_index=True)
    lengths = means[base].to_numpy(float)
    if size != base and lengths.min() <= 1:
        raise ValueError(f"{size} is a size only where {base} is above 1")
    lengths = lengths if size == base else np.log(lengths)
    fit = _core.fit_collapse(_points(rows, means, what, [base, against], lengths), **held)

    value, error = means[what], means[f"{what}_error"]
    points = means[[*parameters(means), *means.filter(["axes", "grammars"])]].assign(
        value=value,
        value_error=error,
        scaled_at=fit.scaled,
        scaled_value=value / fit.units,
        scaled_value_error=error / fit.units,
    )
    curve = pd.DataFrame({"scaled_at": fit.curve_at, "scaled_value": fit.curve})
    found = fit.critical, fit.nu, fit.power, fit.quality, fit.p_value, fit.collapses
    return Collapse(what, against, size, *found, points, curve)


def _table(rows: pd.DataFrame, named: list[str | None]) -> pd.DataFrame:
    """In a table that no sweep made, the columns that the call names are the parameters."""
    if "point" in rows or "axes" in rows:
        return rows
    own = [name for name in named if name and name in rows and name not in parameters(rows)]
    return rows.assign(axes=" ".join(own)) if own else rows


def _axes(rows: pd.DataFrame, against: str | None, size: str | None) -> tuple[str, str, str]:
    """The control parameter, the size, and the parameter of which the size may be the logarithm."""
    known = parameters(rows)
    size = size and size.replace("-", "_")

    def base_of(size: str) -> str:
        return choice("parameter", size if size in known else size.removeprefix("log"), known)

    lognormal = "ensemble" not in rows or rows["ensemble"].isna().all()
    control = abscissa(rows, against, besides=base_of(size) if size else "N")
    if lognormal:
        control = control if against else _TEMPERATURES.get(control, control)
        size = size or _SIZES.get(control)
    if size is None:
        if len(others := varied(rows, [control])) != 1:
            raise ValueError("name the size: a parameter that varies, such as N, or its logarithm, logN")
        size = others[0]
    if base_of(size) == control:
        raise ValueError(f"{control} cannot be both the size and the parameter that crosses the transition")
    for name in (control, base_of(size)):
        if not pd.api.types.is_numeric_dtype(rows[name]):
            raise ValueError(f"{name} is not a number, so it cannot be an axis of a collapse")
    return control, size, base_of(size)


def _inside(rows: pd.DataFrame, against: str, within: Any) -> pd.DataFrame:
    if within is None:
        return rows
    if np.shape(within) != (2,):
        raise ValueError(f"within must be the two ends of a range of {against}, not {brief(within)}")
    low, high = sorted(real("within", end) for end in within)
    if not (kept := rows[against].between(low, high)).any():
        raise ValueError(f"no result has {against} from {low:g} to {high:g}")
    return rows[kept]


def _points(
    rows: pd.DataFrame, means: pd.DataFrame, what: str, axes: list[str], lengths: Any
) -> list[_core.CollapsePoint]:
    if f"{what}_integrated" in rows:  # The average rests on this column where there is one.
        rows = rows.assign(**{what: rows[f"{what}_integrated"].fillna(rows[what])})
    measured = dict(iter(rows.dropna(subset=what).groupby(axes)))
    values = means.reindex(columns=[what, f"{what}_error"]).to_numpy(float)
    points = []
    for at, length, mean in zip(means[axes].itertuples(index=False), lengths, values, strict=True):
        if np.isnan(mean[0]):
            raise ValueError(
                f"{what} has no mean at {axes[0]} = {at[0]:g}, {axes[1]} = {at[1]:g}, since it rests on rare "
                "grammars or some lack it: use within or where to leave the point out"
            )
        own = measured[tuple(at)]
        samples, seeds = own[what].astype(float).tolist(), own["grammar_seed"].tolist()
        points.append(_core.CollapsePoint(length, at[1], _core.Estimate(*mean), samples, seeds))
    if not values[:, 1].any():
        raise ValueError(f"{what} is the same in every grammar, so there are no errors to judge a fit by")
    return points
