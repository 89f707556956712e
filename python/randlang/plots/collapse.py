"""The figure of a finite-size-scaling fit."""

from typing import Any

from matplotlib.figure import Figure

from .._core import Estimate
from .._tables import with_error
from .labels import symbol
from .panel import ALL, Panel, Series, new_sheet, series_of
from .scaling import Scaling

FITTED = "fitted $f$"


def collapse_figure(fit: Any, title: str) -> Figure:
    """`fit` is a result of `fit_collapse`."""
    with new_sheet(2, 8.8, 3.8) as sheet:
        measured, collapsed = sheet.panels
        sizes = draw_measured(measured, fit)
        draw_collapsed(collapsed, fit, sizes)
        names = {"critical": f"critical {symbol(fit.against)}", "nu": "ν", "power": "power"}
        values = ",  ".join(f"{text} = {_written(getattr(fit, name))}" for name, text in names.items())
        sheet.figure.suptitle(f"{values}\n{fit.finding}", fontsize=9)
        sheet.figure.supxlabel(title, fontsize=9, color="0.3", wrap=True)
        sheet.legend("outside right center", *sizes, FITTED)
    return sheet.figure


def _written(found: Estimate) -> str:
    if found.error > 0:
        return str(with_error(found.value, found.error)).replace("-", "−")
    return f"{found.value:.3g}".replace("-", "−") + " (held)" * (found.error == 0)


def _base(fit: Any) -> str:
    return str(fit.size if fit.size in fit.points else fit.size.removeprefix("log"))


def draw_measured(panel: Panel, fit: Any) -> list[Series]:
    """Returns a series for each size."""
    sizes = series_of(_base(fit), fit.points[_base(fit)].unique().tolist())
    panel.frame(Scaling().label(fit.against), Scaling().label(fit.what))
    for one in sizes:
        rows = fit.points[fit.points[_base(fit)] == one.value]
        panel.means(one, rows, fit.against, "value", joined=True)
    return sizes


def draw_collapsed(panel: Panel, fit: Any, sizes: list[Series]) -> None:
    base = _base(fit)
    across = Scaling(((base != fit.size, base, 1 / fit.nu.value),), fit.critical.value)
    up = Scaling(((base != fit.size, base, -fit.power.value),) if fit.power.value else ())
    panel.frame(across.label(fit.against), up.label(fit.what))
    for one in sizes:
        panel.means(one, fit.points[fit.points[base] == one.value], "scaled_at", "scaled_value")
    panel.axes.set_ylim(panel.axes.get_ylim())  # Between distant points the fitted curve may swing.
    panel.line(ALL, FITTED, fit.curve["scaled_at"], fit.curve["scaled_value"], linewidth=0.8)
