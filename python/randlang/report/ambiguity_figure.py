"""Where a sentence comes to determine its derivation."""

import numpy as np

from ..plots.panel import series_of
from .sheet import Exhibit, exhibit, lettered
from .study import AMBIGUOUS_LENGTH, AMBIGUOUS_X, AMBIGUOUS_Y, PAPER_N, Study, pick

_LEVELS = [0.003, 0.03, 0.1, 0.3, 1, 2, 4, 8]
_LABEL = "ambiguity (nats a token)"


def ambiguity(study: Study) -> Exhibit:
    means, cold = study.means["ambiguity"], AMBIGUOUS_Y[0]
    plane = pick(means, N=20)
    with lettered(3, height=3.4) as sheet:
        both, hidden, surface = sheet.panels
        both.frame("x", "y", "xy").axes.set_title(_LABEL, fontsize=9, loc="right")
        values = pick(study.rows["ambiguity"], N=20).pivot_table("ambiguity", "y", "x")
        for one in series_of("y", AMBIGUOUS_Y):
            both.record(one, "measured", AMBIGUOUS_X, values.loc[one.value])
        # Contours are interpolated in the logarithms, as the axes are drawn.
        levels, logs = np.log(_LEVELS), np.log(values.clip(lower=_LEVELS[0]))
        shown = both.axes.contourf(AMBIGUOUS_X, AMBIGUOUS_Y, logs, levels[1:], cmap="cividis", extend="min")
        bar = sheet.figure.colorbar(shown, ax=both.axes)
        bar.set_ticks(list(levels[1:]), labels=[f"{level:g}" for level in _LEVELS[1:]])
        hidden.frame("x", _LABEL, "xy")
        sizes = series_of("N", PAPER_N)
        for one in sizes:
            hidden.means(one, pick(means, N=one.value, y=cold), "x", "ambiguity", joined=True)
        hidden.axes.axvline(0.25, color="0.5", linewidth=0.6, linestyle="--", zorder=0)
        hidden.trim()
        hidden.legend("upper left", *sizes)
        surface.frame("y", _LABEL, "xy", ylim=(1e-3, 40))
        temperatures = series_of("x", AMBIGUOUS_X[::2])
        for one in temperatures:
            surface.means(one, pick(plane, x=one.value), "y", "ambiguity", joined=True)
        surface.legend("upper left", *temperatures, ncols=2)
    caption = (
        "The entropy of the derivation given the sentence, from exact sentence probabilities, for sentences "
        f"of {AMBIGUOUS_LENGTH} words with T = 1000 and a uniform root, over {study.grammars('ambiguity')} "
        "grammars. (a) At N = 20, sentences have nearly one parse only where both layers are frozen (dark). "
        f"(b) With cold words (y = {cold}), a larger grammar is less ambiguous below about x = 1/4 (the "
        "dashed line), and more so above. Our reading is that there the entropy of a rule, 2 H_d, passes "
        "log N, which is all that a word can tell. (c) At N = 20 the words add little ambiguity until y "
        "nears 1/4."
    )
    return exhibit(sheet, "Where sentences stop being ambiguous", caption)
