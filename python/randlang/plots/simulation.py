"""The figure of a simulation."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from .counts import plot_heaps, plot_rule_growth, plot_spectrum, plot_zipf
from .derivation import plot_derivation
from .style import new_figure

if TYPE_CHECKING:
    from ..simulation import Simulation

PANELS = {
    "rule_growth": plot_rule_growth,
    "rule_spectrum": plot_spectrum,
    "heaps": plot_heaps,
    "zipf": plot_zipf,
}


def simulation_figure(result: "Simulation") -> Figure:
    given = result.parameters
    words = f", $T$ = {given['T']:,}, $y$ = {given['y']:.3g}" if given["T"] else ""
    grammars = f"mean of {given['grammars']} grammars" if given["grammars"] > 1 else "one grammar"
    with new_figure(10, 6.2) as figure:
        figure.suptitle(
            f"$N$ = {given['N']:,}, $x$ = {given['x']:.3g}{words}: {result.phase} phase, "
            f"{given['measure']} measure, {grammars}",
            fontsize=11,
        )
        axes = figure.subplot_mosaic([["rule_growth", "rule_spectrum", "heaps"], ["zipf", "tree", "tree"]])
        for name, plot in PANELS.items():
            plot(axes[name], result.curves[name], result.predicted_curves.get(name))
        near_twelve_words = int(np.argmin(np.abs(np.diff(result.examples.offsets) - 12)))
        plot_derivation(axes["tree"], result.examples, near_twelve_words)
    return figure
