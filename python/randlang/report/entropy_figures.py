"""Entropy, energy, order and code length at the papers' sizes."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import theory
from ..grammar import Grammar
from ..inference import best_loss
from ..language import Language
from ..measure import mean_curve, replica_seed
from ..plots.context import plot_context
from ..text import ContextCurve
from ..trees import Bernoulli
from .count_figures import QUENCHED
from .sheet import Exhibit, curve_of, new_sheet, series_of
from .study import PAPER_N, Study, pick

_CLOSED = "paper, closed form"
_BATCHES = 8


def thermodynamics(study: Study) -> Exhibit:
    sizes, fine, warm = series_of("N", PAPER_N), np.geomspace(0.001, 4, 60), np.geomspace(0.1251, 4, 40)
    with new_sheet(3) as sheet:
        entropy, cold, energy = sheet.panels
        entropy.frame("x", "hidden_entropy", "x", ylim=(0, 3.8))
        cold.frame("x", "hidden_entropy", "x", xlim=(8e-4, 0.15), ylim=(0, 1.5))
        energy.frame("x", r"$2 - E_d/\log N$", "xy")
        for one in sizes:
            N, table = one.value, pick(study.means["growth"], N=one.value)
            exact = [theory.row_average(N=N, x=x) for x in fine]
            for panel in (entropy, cold):
                panel.means(one, table, "x", "hidden_entropy")
                panel.line(one, QUENCHED, fine, [row.hidden_entropy for row in exact])
            entropy.line(one, r"$(1-1/8x)\log N$", warm, curve_of(theory.paper_entropy, warm, "x", N=N), "--")
            energy.means(one, table, "x", "mean_log_weight", np.log(N))
            energy.line(
                one, _CLOSED, fine, 2 - curve_of(theory.paper_energy, fine, "x", N=N) / np.log(N), "--"
            )
        # Both forms have a free constant. It is set by the point in the middle of each range, at N = 40.
        at = table.set_index("x")["hidden_entropy"]
        xs = np.geomspace(0.003, 0.1, 20)
        line = (
            curve_of(theory.leading_entropy, xs, "x", N=40) - theory.leading_entropy(N=40, x=0.02) + at[0.02]
        )
        cold.line(None, r"$\frac{1}{4}\log x$ + const", xs, line, ":", linewidth=1.4)
        xs = np.r_[np.geomspace(0.045, 0.125, 20), 0.09]
        line = np.array(
            [theory.critical_regime(a=theory.cutoff(N=40, x=x, asymptotic=True).a).entropy for x in xs]
        )
        cold.line(None, "paper, Eq 28", xs[:-1], line[:-1] - line[-1] + at[0.09], "-.", linewidth=1.4)
        entropy.legend("upper left", [*(one.label for one in sizes), QUENCHED, r"$(1-1/8x)\log N$"])
        cold.legend("upper left", [r"$\frac{1}{4}\log x$ + const", "paper, Eq 28"])
        energy.legend("lower left", [_CLOSED])
    caption = (
        f"Means over {study.grammars('growth')} grammars. (a) The entropy of a child symbol. The leading "
        "form for x > 1/8 is drawn without the paper's + ½, which would carry it above log N. (b) The "
        "frozen phase, with the paper's two forms; their constants are set at x = 0.02 and 0.09 for N = "
        "40. The slope passes through ¼ and keeps falling, since an entropy cannot go below 0: the exact "
        "average vanishes as √x. The main text does not say how its H_d was measured, and ours is the mean "
        "of −½ log P over the rules used. (c) The energy follows the paper's two branches closely, with a "
        "rounded corner between them."
    )
    return sheet.exhibit("thermodynamics", "Entropy and energy (the paper's Fig. 7)", caption)


def order(study: Study) -> Exhibit:
    sizes, fine, hot = series_of("N", PAPER_N), np.geomspace(0.002, 4, 50), np.geomspace(0.501, 4, 20)
    with new_sheet(3) as sheet:
        hidden, surface, overlap = sheet.panels
        hidden.frame("x", r"hidden entropy $/\,\log N$", "x", ylim=(0, 1.03))
        surface.frame("x", r"word entropy $/\,\log T$", "x")
        overlap.frame("x", "$Q_2/N^3$", "xy")
        pairs = {"kind": "blocks of 2", "linestyle": ":", "linewidth": 0.8}
        for one in sizes:
            N, table = one.value, pick(study.means["order"], N=one.value)
            hidden.means(one, table, "x", "hidden_entropy", np.log(N))
            hidden.line(
                one, QUENCHED, fine, [theory.row_average(N=N, x=x).hidden_entropy / np.log(N) for x in fine]
            )
            hidden.means(
                one, table, "x", "hidden_block_entropy_2", np.log(N), markerfacecolor=one.colour, **pairs
            )
            surface.means(
                one,
                table,
                "x",
                "word_block_entropy_1",
                np.log(27),
                linestyle="-",
                linewidth=0.6,
                kind="single words",
            )
            surface.means(
                one, table, "x", "word_block_entropy_2", np.log(27), markerfacecolor=one.colour, **pairs
            )
            overlap.means(one, table, "x", "Q2", N**3)
            overlap.line(one, QUENCHED, fine, curve_of(theory.quenched_q2, fine, "x", N=N) / N**3)
            overlap.line(
                one, "Gaussian model", hot, curve_of(theory.high_temperature_q2, hot, "x", N=N) / N**3, "--"
            )
        hidden.series_legend("lower right", sizes)
        overlap.legend("lower left", [QUENCHED, "Gaussian model"])
    caption = (
        f"T = 27 and ε_s = 0.01, over {study.grammars('order')} grammars. (a) H_d (open) and the entropy "
        "per symbol of two successive hidden symbols (filled). (b) The entropy per word of single words "
        "(open) and of pairs (filled). The entropies are at their greatest for x of about 1 and above, and "
        "fall below it. (c) Q₂ rises from about N/(2 ε_d) to order N³. The dashed lines are our expansion of "
        "the Gaussian model at high temperature. Our copy of this paper lacks its displayed equations, so "
        "the definitions are our reconstruction, and its replica solution is not tested."
    )
    return sheet.exhibit("order", "Entropies and the order parameter", caption)


def _loss_curve(study: Study, language: Language, longest: int, sentences: int) -> NDArray[np.float64]:
    """The best loss in bins of half an octave, with its error over independent batches of sentences."""
    edges = np.unique(np.geomspace(1, longest, 2 * longest.bit_length() - 1).round())
    contexts, curves = np.sqrt(edges[:-1] * (edges[1:] - 1)), []
    for batch in range(_BATCHES):
        seed = replica_seed(study.seed, batch)
        loss = best_loss(language, context=longest - 1, sentences=sentences, seed=seed, threads=study.threads)
        total = np.histogram(loss.context, edges, weights=np.nan_to_num(loss.loss) * loss.count)[0]
        count = np.histogram(loss.context, edges, weights=loss.count)[0]
        curves.append([contexts[count > 0], total[count > 0] / count[count > 0]])
    return mean_curve(curves)


def code_length(study: Study) -> Exhibit:
    N, temperatures, scales = 8, series_of("x", [0.003, 0.03, 0.25]), series_of("Na", [1, 2.2, 5])
    longest, sentences = (128, 300) if study.quick else (512, 1000)
    with new_sheet(2) as sheet:
        exact, law = sheet.panels
        exact.frame("context $K$ (words)", "code length (nats per word)", "x", ylim=(0, 2.3))
        for one in temperatures:
            grammar = Grammar.random(N, x=one.value, seed=study.seed)
            language = Language(grammar, trees=Bernoulli(mean_length=100), root="uniform")
            exact.points(one, *_loss_curve(study, language, longest, sentences), linestyle="-", linewidth=0.6)
        exact.series_legend("lower right", temperatures)
        law.frame("context $K$ (tokens)", "excess over $K = 10^4$ (bits per character)", "x")
        for one in scales:
            K = np.geomspace(1.0001 * one.value * theory.scaling_constants().G_min, 1e4, 200)
            bits = theory.code_length(K, Na=one.value, characters_per_token=4.79)
            law.line(one, "paper, Eq 27", K, bits - bits[-1], "--", label=one.label)
        law.axes.legend(title="paper, Eq 27")
    caption = (
        "(a) The least possible loss for what follows the first K words of a sentence, in one grammar with "
        f"N = {N} at three temperatures, from {_BATCHES * sentences:,} sentences of mean length 100. Bars "
        "are sampling errors. After the first few words, where many sentences end, the loss is nearly "
        "flat. (b) The law that the paper fits to a language model, with Na = 2.2 and 4.79 characters a "
        "token; it starts at K = 59 Na. There K plays the part of the corpus length. A predictor that "
        "already knows the grammar has no rules to learn from a longer text, so (a) is no test of that "
        "fit; a model's own curve can be added with --curve."
    )
    return sheet.exhibit("code-length", "Code length against context (the paper's Fig. 8)", caption)


def model_code_length(curve: ContextCurve) -> Exhibit:
    try:
        fits = curve.fit()
        Na = fits.laws["paper"].parameters["Na"]
        misfits = ", ".join(f"{fit.rms:.3g} ({name})" for name, fit in fits.laws.items())
        finding = (
            f"The paper's law fits with Na = {Na.value:.3g} ± {Na.error:.2g}. Where it exists, the "
            f"root-mean-square residuals in nats are {misfits}."
        )
    except ValueError as reason:
        fits, finding = None, f"It has no fit: {reason}."
    figure, data = plot_context(curve, fits), pd.DataFrame(curve.columns())
    return Exhibit(
        "model",
        "Code length of a model (the paper's Fig. 8)",
        f"The curve that was given. {finding}",
        figure,
        data,
    )
