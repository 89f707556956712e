"""Where a sentence comes to determine its derivation."""

import numpy as np

from ..plots.panel import series_of
from .sheet import Exhibit, exhibit, lettered
from .study import AMBIGUOUS_LENGTH, AMBIGUOUS_X, AMBIGUOUS_Y, PAPER_N, Study, pick

_LEVELS = [0, 0.03, 0.1, 0.3, 1, 2, 4, 8]
_LABEL = "ambiguity (nats a token)"


def ambiguity(study: Study) -> Exhibit:
    means, cold = study.means["ambiguity"], AMBIGUOUS_Y[0]
    plane = pick(means, N=20)
    with lettered(3, height=3.4) as sheet:
        both, hidden, surface = sheet.panels
        both.frame("x", "y", "xy")
        values = plane.pivot_table("ambiguity", "y", "x").reindex(index=AMBIGUOUS_Y, columns=AMBIGUOUS_X)
        for one in series_of("y", AMBIGUOUS_Y):
            both.record(one, "measured", AMBIGUOUS_X, values.loc[one.value])
        # Contours are interpolated in the logarithms, as the axes are drawn.
        levels = np.log([min(values.min(axis=None), _LEVELS[1] / 2), *_LEVELS[1:]])
        shown = both.axes.contourf(AMBIGUOUS_X, AMBIGUOUS_Y, np.log(values), levels, cmap="cividis")
        bar = sheet.figure.colorbar(shown, ax=both.axes, label=_LABEL)
        bar.set_ticks(levels[1:], labels=[f"{level:g}" for level in _LEVELS[1:]])
        hidden.frame("x", _LABEL, "xy")
        sizes = series_of("N", PAPER_N)
        for one in sizes:
            hidden.means(one, pick(means, N=one.value, y=cold), "x", "ambiguity", joined=True)
        hidden.legend("upper left", *sizes)
        surface.frame("y", _LABEL, "xy")
        temperatures = series_of("x", AMBIGUOUS_X[::2])
        for one in temperatures:
            surface.means(one, pick(plane, x=one.value), "y", "ambiguity", joined=True)
        surface.legend("lower right", *temperatures)
    caption = (
        "The entropy of the derivation given the sentence, from exact sentence probabilities, for sentences "
        f"of {AMBIGUOUS_LENGTH} words with T = 1000 and a uniform root, over {study.grammars('ambiguity')} "
        f"grammars. (a) At N = 20. (b) At y = {cold}. (c) At N = 20."
    )
    return exhibit(sheet, "Where sentences stop being ambiguous", caption)
