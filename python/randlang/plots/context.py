"""The figure of `randlang context`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..text import ContextCurve, ContextFits, LawFit
from .labels import file_label
from .panel import ALL, Panel, new_sheet
from .style import COLOURS

_LAWS = {"logarithm": ("logarithm", COLOURS[2]), "power": ("power law", COLOURS[0])}


def plot_context(curve: ContextCurve, fits: ContextFits | None = None) -> Figure:
    """The curve with its fits, and beside it the contexts on which all three laws are compared."""
    with new_sheet(2 if fits else 1, 9 if fits else 5, 3.6) as sheet:
        _draw(sheet.panels[0], "Every context", curve, 1, list(fits.whole.values()) if fits else [])
        if fits:
            first = fits.laws["paper"].range[0]
            _draw(sheet.panels[1], "Where the paper's law exists", curve, first, list(fits.laws.values()))
        source = curve.source
        names = [source.get("model"), Path(source["file"]).name if "file" in source else None]
        sheet.figure.suptitle(" on ".join(file_label(name) for name in names if name))
    return sheet.figure


def _draw(panel: Panel, title: str, curve: ContextCurve, first: float, fits: list[LawFit]) -> None:
    shown = curve.context >= first
    error = None if curve.error is None else curve.error[shown]
    panel.frame("context $K$ (tokens)", "nats per token", "x", title=title)
    panel.points(ALL, curve.context[shown], curve.nats_per_token[shown], error, filled=True)
    for fit in fits:
        contexts, score = np.geomspace(*fit.range, 200), "best" if fit is fits[0] else f"ΔAIC {fit.aic:.3g}"
        if fit.law == "paper":
            panel.theory("paper", contexts, fit(contexts), label=f"the paper's law: {score}")
        else:
            name, colour = _LAWS[fit.law]
            panel.line(ALL, f"{name}: {score}", contexts, fit(contexts), color=colour)
    panel.legend("best", *filter(None, panel.keys))
    # A second scale exists only if tokens are equally long at every context.
    scales = curve.in_bits_per_character(np.ones(len(curve)))
    if scales is not None and np.ptp(scales) == 0:
        bits = panel.axes.secondary_yaxis(
            "right", functions=(lambda v: v * scales[0], lambda v: v / scales[0])
        )
        bits.set_ylabel("bits per character")
