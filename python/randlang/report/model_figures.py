"""The model itself: a derivation, the phase diagram and the laws of the weights."""

import numpy as np
import pandas as pd

from .. import theory
from .._core import babbling_x, freezing_x
from ..gaussian import GaussianGrammar
from ..grammar import Grammar
from ..language import Language
from ..plots.derivation import plot_derivation
from ..plots.panel import ALL, Panel, Series, series_of
from ..plots.style import COLOURS, GUIDE, new_figure, scientific
from ..trees import FixedLength
from .sheet import QUENCHED, Exhibit, curve_of, exact_slope, exhibit, lettered
from .study import Study


def derivation(study: Study) -> Exhibit:
    grammar = Grammar.random(10, x=0.03, T=26, y=0.05, seed=study.seed)
    corpus = Language(grammar, trees=FixedLength(14)).sample(1, seed=study.seed, derivations=True)
    with new_figure(9.6, 3.4) as figure:
        axes = figure.subplots()
        plot_derivation(axes, corpus, word_names=[chr(ord("a") + i) for i in range(26)])
        axes.set_title("")
    rules, uses = np.unique(corpus.rules, axis=0, return_counts=True)
    spectrum = ", ".join(f"p_{k} = {count}" for k, count in enumerate(np.bincount(uses)) if count)
    caption = (
        "One sentence of a random grammar with N = 10, x = 0.03, T = 26 and y = 0.05. Boxes are hidden "
        f"symbols and letters are words. Its {len(corpus.rules)} branchings use p = {len(rules)} distinct "
        f"rules, and the numbers of rules used k times are {spectrum}."
    )
    data = pd.DataFrame(corpus.rules, columns=["head", "left", "right"])
    return Exhibit("A derivation (the paper's Fig. 1)", caption, figure, data)


def phase_diagram(study: Study) -> Exhibit:
    low, top, least = 1e-4, 1e6, theory.scaling_constants().G_min
    critical = theory.temperature_at(0.5, N=1e100, asymptotic=True)
    with lettered(2, height=3.7) as sheet:
        left, right = (
            panel.frame("x", "scaled length $G = n/Na$", "xy", xlim=(low, 4), ylim=(1, top))
            for panel in sheet.panels
        )
        for start, end, colour in (
            (low, freezing_x, COLOURS[5]),
            (freezing_x, babbling_x, COLOURS[4]),
            (babbling_x, 4, COLOURS[1]),
        ):
            left.axes.axvspan(start, end, color=colour, alpha=0.16, linewidth=0)
        left.axes.fill_between([critical, freezing_x], least, top, color=COLOURS[0], alpha=0.18, linewidth=0)
        for x, style, name in (
            (freezing_x, "--", "x = 1/8"),
            (babbling_x, ":", "x = 1/2"),
            (1, "-.", "x = 1"),
        ):
            left.line(ALL, name, [x, x], [1, top], linestyle=style)
        left.line(ALL, "least G of the scaling form", [low, freezing_x], [least, least], linewidth=0.6)
        for x, G, text, turn in (
            (0.002, 2e5, "FROZEN", 0),
            (0.002, 5e3, "scaling", 0),
            (0.002, 7, "short corpus", 0),
            (0.063, 5e3, "critical", 90),
            (0.26, 5e3, "TRANSITION", 90),
            (2.1, 5e3, "BABBLING", 90),
        ):
            left.axes.text(x, G, text, rotation=turn, ha="center", va="center", color=GUIDE)
        _exponent_map(right, low, top)
    onset = scientific(float(f"{theory.saturation_onset(N=40, n=850):.0e}"))
    caption = (
        "(a) The regimes that the text names. The frozen phase ends at x = 1/8 and babbling starts at x = "
        f"1/2; correlations are said to set in at x = 1. The scaling form exists above G = {least:.0f}. The "
        "text draws no edge for the critical regime, and we start it at a = ½. Saturation (Eq 24) lies far "
        f"to the left: x_lo = {onset} at N = 40 and n = 850. (b) The "
        "same plane, coloured by the local growth exponent of the distinct rules in the quenched theory, "
        "for N = 10⁹ and a uniform root."
    )
    return exhibit(sheet, "The phase diagram (the paper's Fig. 2)", caption)


def _exponent_map(panel: Panel, low: float, top: float) -> None:
    N, xs, Gs, slopes = 1e9, np.geomspace(low, 4, 30), np.geomspace(1, top, 19), []
    for x in xs:
        n = Gs * N * theory.cutoff(N=N, x=x, asymptotic=True).a
        at = np.outer(n, [0.95, 1.05])
        distinct = theory.quenched_growth(at.ravel(), N=N, x=x, root="uniform").distinct.reshape(-1, 2)
        slopes.append([min(exact_slope(*pair), 1) for pair in zip(at, distinct, strict=True)])
        panel.record(Series(f"exponent against G, x = {x:.6g}"), QUENCHED, Gs, slopes[-1])
    shown = panel.axes.contourf(xs, Gs, np.transpose(slopes), np.linspace(0, 1, 11), cmap="cividis")
    panel.axes.axvline(freezing_x, color=GUIDE, linewidth=1, linestyle="--")
    panel.axes.figure.colorbar(shown, ax=panel.axes, label=r"growth exponent $d\log p\,/\,d\log n$")


def weights(study: Study) -> Exhibit:
    N = 40
    with lettered(2) as sheet:
        left, right = sheet.panels
        left.frame(r"weight $M/\bar M$", "density", "y", xlim=(-0.2, 6), ylim=(2e-3, 4))
        right.frame(r"weight $M/\bar M$", "density", "y", xlim=(-3, 6), ylim=(2e-3, 4))
        temperatures = series_of("eps_d", [0.5, 1, 3, 10])
        for one in temperatures:
            grammar = Grammar.random(N, eps_d=one.value, seed=study.seed)
            _histogram(left, one, np.exp(grammar.log_weights()), gaussian=False)
            _histogram(right, one, GaussianGrammar(grammar).weights() * N**2, gaussian=True)
        right.axes.axvspan(-3, 0, color="0.5", alpha=0.12, linewidth=0)
        left.legend("upper right", *temperatures)
    negative = curve_of(lambda eps: theory.gaussian_match(eps=eps).negative_probability, [1, 3], "eps")
    caption = (
        f"The {N**3:,} weights of one grammar with N = {N} (points) and their densities (lines), (a) in the "
        "lognormal model and (b) in the Gaussian model of the same mean and variance. A Gaussian weight is "
        f"negative (grey) with probability {negative[0]:.0%} at ε_d = 1 and {negative[1]:.1%} at ε_d = 3, "
        "so that this model defines a language only when it is hot."
    )
    return exhibit(sheet, "The laws of the weights (the paper's Fig. 5)", caption)


def _histogram(panel: Panel, series: Series, values: np.ndarray, *, gaussian: bool) -> None:
    edges, fine = np.linspace(-3, 6, 46), np.linspace(-3, 6, 451)
    counts = np.histogram(values, edges)[0]
    seen, unit = counts > 0, values.size * (edges[1] - edges[0])
    middles = (edges[1:] + edges[:-1])[seen] / 2
    panel.points(series, middles, counts[seen] / unit, np.sqrt(counts[seen]) / unit, markersize=3)
    density = theory.weight_density(fine, eps=series.value, gaussian=gaussian)
    panel.line(series, "density", fine, np.where(density > 0, density, np.nan))
