"""The figure of `randlang context`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..text import ContextCurve, ContextFits, LawFit
from .placement import label
from .style import COLOURS, new_figure

_COLOUR = {"paper": COLOURS[1], "logarithm": COLOURS[2], "power": COLOURS[0]}
_NAME = {"paper": "the paper's law", "logarithm": "logarithm", "power": "power law"}


def plot_context(curve: ContextCurve, fits: ContextFits | None = None) -> Figure:
    """The curve with its fits, and beside it the contexts on which all three laws are compared."""
    with new_figure(9 if fits else 5, 3.6) as figure:
        panels = figure.subplots(1, 2 if fits else 1, squeeze=False)[0]
        _draw(panels[0], curve, 1, list(fits.whole.values()) if fits else [])
        panels[0].set_title("Every context")
        if fits:
            _draw(panels[1], curve, fits.laws["paper"].range[0], list(fits.laws.values()))
            panels[1].set_title("Where the paper's law exists")
        source = curve.source
        names = [source.get("model"), Path(source["file"]).name if "file" in source else None]
        figure.suptitle(" on".join(label(name) for name in names if name))
    return figure


def _draw(axes: Axes, curve: ContextCurve, first: float, fits: list[LawFit]) -> None:
    shown = curve.context >= first
    error = None if curve.error is None else curve.error[shown]
    axes.errorbar(
        curve.context[shown], curve.nats_per_token[shown], error, fmt="o", color="k", lw=0.8, zorder=3
    )
    for fit in fits:
        contexts = np.geomspace(*fit.range, 200)
        name = _NAME[fit.law] + (": best" if fit is fits[0] else f": ΔAIC {fit.aic:.3g}")
        axes.plot(contexts, fit(contexts), color=_COLOUR[fit.law], label=name)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="context K (tokens)", ylabel="nats per token")
    if fits:
        axes.legend()
    # A second scale exists only if tokens are equally long at every context.
    scales = curve.in_bits_per_character(np.ones(len(curve)))
    if scales is not None and np.ptp(scales) == 0:
        scale = scales[0]
        axes.secondary_yaxis("right", (lambda v: v * scale, lambda v: v / scale)).set_ylabel(
            "bits per character"
        )
