"""The finite-size-scaling fit, on our own simulations and on exact averages."""

import math
from collections.abc import Iterator

import numpy as np

from .. import _core, theory
from .._tables import with_error
from ..plots.collapse import FITTED, draw_collapsed, draw_measured
from ..plots.panel import ALL, series_named
from ..plots.style import scientific
from ..sweeps import Collapse, fit_collapse
from .sheet import Exhibit, exhibit, lettered
from .study import CRITICAL_X, LARGE_N, Study
from .verdicts import Claim, claim

_SIZES = LARGE_N[1:]
# Ours: the heaviest weight of a row passes through a normal peak whose width in x is 1/√log N.
_NU, _POWER = 2, -0.5


def _fit(study: Study, power: float | None = None) -> Collapse:
    within = CRITICAL_X[0], CRITICAL_X[-1]
    return fit_collapse(study.rows["rows"], "participation", where={"N": _SIZES}, within=within, power=power)


def _exact_fit(stretch: float) -> _core.Collapse:
    """Of exact averages, with every log N `stretch` times as large, over the same scaled window."""
    sizes = stretch * np.log(np.array(_SIZES, float))
    xs = _core.freezing_x + (np.array(CRITICAL_X) - _core.freezing_x) / stretch ** (1 / _NU)
    return _core.fit_collapse(
        [
            _core.CollapsePoint(size, x, _core.Estimate(row.participation, 0), [], [])
            for size in sizes
            for x in xs
            for row in [theory.row_average(N=np.exp(size).round(), x=x)]
        ]
    )


def fit_claims(study: Study) -> Iterator[Claim]:
    form = "Y₂ = (log N)^power f((x − x_c) (log N)^(1/ν)); N from 10² to 10⁹, x from 0.1 to 0.16"
    free, held = _fit(study), _fit(study, _POWER)
    for text, predicted, found, fit, setting in (
        ("x_c = 1/8, from a scaling fit", _core.freezing_x, free.critical, free, form),
        ("ours: x_c, with the power held at −½", _core.freezing_x, held.critical, held, "the same data"),
        ("ours: ν = 2", _NU, free.nu, free, "the fit with the power free"),
        ("ours: ν = 2, with the power held", _NU, held.nu, held, "the same data"),
    ):
        row = claim(text, predicted, found, setting, "scaling-fit")
        yield row | {"where": fit.finding if math.isnan(found.error) else ""}


def _values(fit: Collapse) -> str:
    found = {"x_c": fit.critical, "ν": fit.nu, "power": fit.power}
    return ", ".join(
        f"{name} = {with_error(one.value, one.error) if one.error > 0 else f'{one.value:.3g}'}"
        for name, one in found.items()
        if one.error != 0
    ).replace("-", "−")


def scaling_fit(study: Study) -> Exhibit:
    free, held = _fit(study), _fit(study, _POWER)
    stretches = [1, 1.6, 2.5, 4, 7, 11]
    exact = [_exact_fit(stretch) for stretch in stretches]
    with lettered(3, height=3.5) as sheet:
        measured, collapsed, drift = sheet.panels
        sizes = draw_measured(measured, free)
        draw_collapsed(collapsed, free, sizes)
        measured.legend("upper right", *sizes)
        collapsed.legend("upper right", FITTED)
        drift.frame(r"largest $\log_{10} N$", "fit to exact averages, over its limit", "x")
        names = series_named(["$x_c$ over 1/8", r"$\nu$ over 2", "power over −½"])
        limits = {"critical": _core.freezing_x, "nu": _NU, "power": _POWER}
        for series, (name, limit) in zip(names, limits.items(), strict=True):
            ratios = [getattr(one, name).value / limit for one in exact]
            at = np.log10(_SIZES[-1]) * np.array(stretches)
            drift.points(series, at, ratios, kind="exact", joined=True, filled=True)
        drift.line(ALL, "limit", at[[0, -1]], [1, 1], linewidth=0.6)
        drift.legend("lower right", *names)
    first, last = exact[0], exact[-1]
    largest = scientific(float(_SIZES[-1]) ** stretches[-1])
    caption = (
        "(a) The participation near the transition, and (b) its fit to (log N)^power f((x − x_c) "
        f"(log N)^(1/ν)), with f free: {_values(free)}. {free.finding} With the power held at our −½: "
        f"{_values(held)}. {held.finding} These errors are statistical, and we chose the quantity and the "
        "window after trial fits. (c) The same fit to exact averages "
        f"shows what finite sizes add. At the simulated sizes it gives x_c = {first.critical.value:.3f} and "
        f"ν = {first.nu.value:.2f}. With sizes up to {largest}, and the window narrowed to match, it gives "
        f"{last.critical.value:.3f} and {last.nu.value:.2f}. So in this window the fit finds the critical "
        "point well, and the exponents approach our 2 and −½ only slowly."
    )
    return exhibit(sheet, "A finite-size-scaling fit", caption)
