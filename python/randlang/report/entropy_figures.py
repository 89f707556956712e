"""Entropy, energy, order and code length at the papers' sizes."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import theory
from .._core import binned_mean, freezing_x
from ..grammar import Grammar
from ..inference import best_loss
from ..language import Language
from ..measure import mean_curve, replica_seed
from ..plots.context import plot_context
from ..plots.panel import ALL, QUARTILES, Series, series_of
from ..plots.style import COLOURS
from ..text import ContextCurve
from ..trees import Bernoulli
from .sheet import AMENDED, PRINTED, QUENCHED, Exhibit, curve_of, exhibit, lettered
from .study import PAPER_BRANCHINGS, PAPER_N, Study, pick

_BATCHES = 8


def thermodynamics(study: Study) -> Exhibit:
    sizes, fine, warm = series_of("N", PAPER_N), np.geomspace(0.001, 4, 60), np.geomspace(0.1251, 0.5, 20)
    with lettered(3) as sheet:
        entropy, cold, energy = sheet.panels
        entropy.frame("x", "hidden_entropy", "x", ylim=(0, 3.8))
        cold.frame("x", "hidden_entropy", "x", xlim=(8e-4, 0.15), ylim=(0, 1.5))
        energy.frame("x", r"$2 - E_d/\log N$", "xy")
        for one in sizes:
            N, table = one.value, pick(study.means["growth"], N=one.value)
            exact = [theory.row_average(N=N, x=x) for x in fine]
            for panel in (entropy, cold):
                panel.means(one, table, "x", "hidden_entropy")
                panel.theory("quenched", fine, [row.hidden_entropy for row in exact], one)
            energy.means(one, table, "x", "mean_log_weight", np.log(N))
            energy.theory(
                "paper", fine, 2 - curve_of(theory.paper_energy, fine, "x", N=N) / np.log(N), one, PRINTED
            )
        forms = [theory.transition_regime(N=40, x=x, n=PAPER_BRANCHINGS) for x in warm]
        entropy.theory("paper", warm, [form.printed_entropy for form in forms], ALL, PRINTED)
        entropy.theory("paper", warm, [form.hidden_entropy for form in forms], AMENDED, AMENDED.label)
        # Both forms have a free constant. It is set by the point in the middle of each range, at N = 40.
        at = table.set_index("x")["hidden_entropy"]
        xs = np.geomspace(0.003, 0.1, 20)
        line = (
            curve_of(theory.leading_entropy, xs, "x", N=40) - theory.leading_entropy(N=40, x=0.02) + at[0.02]
        )
        cold.theory("paper", xs, line, ALL, "paper, Eq 26")
        xs = np.r_[np.geomspace(0.045, freezing_x, 20), 0.09]
        line = np.array(
            [theory.critical_regime(a=theory.cutoff(N=40, x=x, asymptotic=True).a).entropy for x in xs]
        )
        critical = Series("paper, Eq 28", COLOURS[4])
        cold.theory("paper", xs[:-1], line[:-1] - line[-1] + at[0.09], critical, critical.label)
        entropy.legend("upper left", *sizes, QUENCHED, PRINTED, AMENDED)
        cold.legend("upper left", "paper, Eq 26", critical)
        energy.legend("lower left", PRINTED)
    caption = (
        f"Means over {study.grammars('growth')} grammars. (a) The entropy of a child symbol. For N = 40, "
        "the paper's (1 − 1/8x) log N + ½ is drawn in its range, 1/8 < x < 1/2, beside the same without "
        "the ½. The printed form is the nearer at the cold end, and ours at the warm end. (b) The frozen "
        "phase, with the paper's ¼ log x (Eq 26) and its critical form; their constants are set at x = "
        "0.02 and 0.09 for N = 40. Eq 28, with this N's own a for √(8x), follows the rise towards 1/8. "
        "Colder, the slope passes through ¼ and keeps falling, since an entropy cannot "
        "go below 0: the exact average vanishes as √x. Our H_d is the mean of −½ log P over the rules "
        "used. (c) The energy follows the paper's two branches closely, with a rounded corner between them."
    )
    return exhibit(sheet, "Entropy and energy (the paper's Fig. 7)", caption)


def order(study: Study) -> Exhibit:
    sizes, fine, hot = series_of("N", PAPER_N), np.geomspace(0.002, 4, 50), np.geomspace(0.501, 4, 20)
    with lettered(3) as sheet:
        hidden, surface, overlap = sheet.panels
        hidden.frame("x", r"hidden entropy $/\,\log N$", "x", ylim=(0, 1.03))
        surface.frame("x", r"word entropy $/\,\log T$", "x")
        overlap.frame("x", "$Q_2/N^3$", "xy")
        pairs: Any = {"kind": "blocks of 2", "joined": True, "filled": True}
        for one in sizes:
            N, table = one.value, pick(study.means["order"], N=one.value)
            exact = [theory.row_average(N=N, x=x).hidden_entropy / np.log(N) for x in fine]
            hidden.means(one, table, "x", "hidden_entropy", np.log(N))
            hidden.theory("quenched", fine, exact, one)
            hidden.means(one, table, "x", "hidden_block_entropy_2", np.log(N), **pairs)
            surface.means(
                one, table, "x", "word_block_entropy_1", np.log(27), kind="single words", joined=True
            )
            surface.means(one, table, "x", "word_block_entropy_2", np.log(27), **pairs)
            overlap.means(one, table, "x", "Q2", N**3)
            overlap.theory("quenched", fine, curve_of(theory.quenched_q2, fine, "x", N=N) / N**3, one)
            gaussian = curve_of(theory.high_temperature_q2, hot, "x", N=N)
            overlap.theory("paper", hot, gaussian / N**3, one, "Gaussian model")
        hidden.legend("lower right", *sizes)
        overlap.legend("lower left", QUARTILES, QUENCHED, "Gaussian model")
    caption = (
        f"T = 27 and ε_s = 0.01, over {study.grammars('order')} grammars. (a) H_d (open) and the entropy "
        "per symbol of two successive hidden symbols (filled), which falls much less. (b) The entropy per "
        "word of single words (open) and of pairs (filled). Both are level above x = 1/4 and fall slowly "
        "below it. (c) As x falls, Q₂ rises smoothly from about N/(2 ε_d) to order N³; the dotted "
        "lines are our expansion of the Gaussian model at high temperature. At these sizes every "
        "change is a crossover, and none marks a transition."
    )
    return exhibit(sheet, "Entropies and the order parameter", caption)


def _loss_curve(study: Study, language: Language, longest: int, sentences: int) -> NDArray[np.float64]:
    """The best loss in bins of half an octave, with its error over independent batches of sentences."""
    edges = np.unique(np.geomspace(1, longest, 2 * longest.bit_length() - 1).round())
    contexts, curves = np.sqrt(edges[:-1] * (edges[1:] - 1)), []
    for batch in range(_BATCHES):
        seed = replica_seed(study.seed, batch)
        loss = best_loss(language, context=longest - 1, sentences=sentences, seed=seed, threads=study.threads)
        means = binned_mean(*(one.tolist() for one in (loss.context, loss.loss, loss.count, edges)))
        curves.append(np.array([contexts, means])[:, np.isfinite(means)])
    return mean_curve(curves)


def code_length(study: Study) -> Exhibit:
    N, temperatures, scales = 8, series_of("x", [0.003, 0.03, 0.25]), series_of("Na", [1, 2.2, 5])
    longest, sentences = (128, 300) if study.quick else (512, 1000)
    with lettered(2) as sheet:
        exact, law = sheet.panels
        exact.frame("context $K$ (words)", "code length (nats per word)", "x", ylim=(0, 2.3))
        for one in temperatures:
            grammar = Grammar.random(N, x=one.value, seed=study.seed)
            language = Language(grammar, trees=Bernoulli(mean_length=100), root="uniform")
            exact.points(one, *_loss_curve(study, language, longest, sentences), joined=True)
        exact.legend("lower right", *temperatures)
        law.frame("context $K$ (tokens)", "excess over $K = 10^4$ (bits per character)", "x")
        for one in scales:
            K = np.geomspace(1.0001 * one.value * theory.scaling_constants().G_min, 1e4, 200)
            bits = theory.code_length(K, Na=one.value, characters_per_token=4.79)
            law.theory("paper", K, bits - bits[-1], one, "paper, Eq 27")
        law.legend("upper right", *scales, title="paper, Eq 27")
    caption = (
        "(a) The least possible loss for what follows the first K words of a sentence, in one grammar with "
        f"N = {N} at three temperatures, from {_BATCHES * sentences:,} sentences of mean length 100. Bars "
        "are sampling errors. After the first few words, where many sentences end, the loss is nearly "
        "flat. (b) The law that the paper fits to a language model, with Na = 2.2 and 4.79 characters a "
        "token; it starts at K = 59 Na. There K plays the part of the corpus length. A predictor that "
        "already knows the grammar has no rules to learn from a longer text, so (a) is no test of that "
        "fit. The next figure is one, and a model's own curve can be added with --curve."
    )
    return exhibit(sheet, "Code length against context (the paper's Fig. 8)", caption)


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
        "Code length of a model (the paper's Fig. 8)",
        f"The curve that was given. {finding}",
        figure,
        data,
    )
