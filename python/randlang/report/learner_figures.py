"""The scaling law of the best possible learner, and Eq 25 and 27 against it.

The paper reads its H_d(ℓ) in two ways: as the code length of a whole corpus for each child (§7.1), and as
the loss on the token that follows a text (§9.1). Each reading is tested. Losses here are per branching, of
which a long sentence has one for each word.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import theory
from .._core import Estimate, freezing_x, slope
from ..plots.labels import setting_label
from ..plots.panel import ALL, Panel, Series, series_of
from ..trees import Balanced, Bernoulli, TreeLaw
from .sheet import PRINTED, Exhibit, curve_of, exhibit, lettered, mean_of, means_and_errors
from .study import Grid, Study, pick
from .trends import Trend, along
from .verdicts import TOLERANCE, Claim, claim, verdict_along

_X = [0.003, 0.01, 0.03, 0.06, freezing_x, 0.25]
# The paper states both equations for x ≪ 1/8, and sees that regime below x = 0.012. Eq 25 is singular just
# below this G.
_TESTED_X, _LEAST_G = [0.003, 0.01], 100
# Exponents are slopes over this range of the uses of a head.
_USES = 250, 2500
_AMENDED = "as we amend it"


@dataclass(frozen=True)
class _Corpus:
    sweep: str
    N: int
    heads: int
    """How many are in use."""
    trees: TreeLaw

    @property
    def branchings_per_word(self) -> float:
        return 1 - 1 / self.trees.mean_length

    def curve(self, study: Study, name: str, x: float) -> tuple[Any, Any]:
        """The uses of a head, and at each a loss per branching from each grammar."""
        rows = pick(study.curves[self.sweep, f"{name}_curve"], x=x)
        table = rows.pivot(index="at", columns="replica", values="value")
        share = self.branchings_per_word
        return table.index.to_numpy(float) * share / self.heads, table.to_numpy(float) / share

    def scaled(self, uses: Any, x: float) -> tuple[Any, Any]:
        """G, and the places of its half decades within the paper's range."""
        G = uses / theory.cutoff(N=self.N, x=x, asymptotic=True).a
        return G, np.flatnonzero(G >= _LEAST_G)[::5]


_WHOLE = _Corpus("learning", 40, 40, Bernoulli())
_HEAD = _Corpus("learning-head", 10**9, 1, Balanced(1))


def grids(quick: bool) -> Iterator[Grid]:
    for corpus, cost, tokens, grammars in (
        (_WHOLE, 2 if quick else 55, 1e5 if quick else 1e6, 10 if quick else 30),
        (_HEAD, 1 if quick else 20, 5e3 if quick else 1e4, 16 if quick else 200),
    ):
        options = {"N": corpus.N, "x": _X, "trees": corpus.trees, "tokens": tokens, "grammars": grammars}
        yield (
            corpus.sweep,
            cost,
            options | {"what": "learning", "curves": "least_loss_curve,excess_loss_curve"},
        )


def _per_child_so_far(uses: Any, losses: Any) -> Any:
    """The code length up to each point, by the trapezoid rule."""
    before = np.vstack([losses[:1], losses[:-1]])
    areas = np.diff(uses, prepend=0)[:, None] * (before + losses) / 2
    return areas.cumsum(axis=0) / (2 * uses[:, None])


def _decay(study: Study, corpus: _Corpus, x: float, *, whole: bool) -> Trend:
    """The entropy does not change with G, so the excess has the slope of the loss, with less noise."""
    uses, excess = corpus.curve(study, "excess_loss", x)
    G, at = corpus.scaled(uses, x)
    law = [theory.scaling_regime(G=one).entropy_decay for one in G[at]]
    return Trend(
        "G", G[at], list((_per_child_so_far(uses, excess) if whole else excess)[at]), law, of_logs=False
    )


def _code_lengths(study: Study, x: float) -> tuple[Any, Any, dict[str, Any]]:
    """G, the code length per child from each grammar, and both forms of Eq 25."""
    uses, losses = _WHOLE.curve(study, "least_loss", x)
    G, at = _WHOLE.scaled(uses, x)
    amended = curve_of(theory.paper_entropy, uses[at] * _WHOLE.N, "n", N=_WHOLE.N, x=x)
    # The paper has ½(−C − 1) where its own terms add up to ½(−C + 1).
    return G[at], _per_child_so_far(uses, losses)[at], {PRINTED: amended - 1, _AMENDED: amended}


def _exponent(study: Study, corpus: _Corpus, x: float) -> Estimate:
    uses, excess = corpus.curve(study, "excess_loss", x)
    inside = (uses > 0.9 * _USES[0]) & (uses < 1.1 * _USES[1])
    found = slope(uses[inside], list(excess[inside]), True)
    return Estimate(-found.value, found.error)


def claims(study: Study) -> Iterator[Claim]:
    x = _TESTED_X[-1]
    G, lengths, forms = _code_lengths(study, x)
    found = [mean_of(one) for one in lengths]
    setting = f"the best learner's code length per child; N = 40, x = {x}, G from {G[0]:.0f} to {G[-1]:.0f}"
    for text, law in zip(("H_d(ℓ) by Eq 25", "ours: Eq 25 with + 1"), forms.values(), strict=True):
        said, where = verdict_along("G", zip(G, G, law, found, strict=True))
        row = claim(text, law[0], found[0], f"{setting}; numbers at the first", "learning")
        yield row | {"verdict": said, "where": where}
    for text, corpus, whole, size in (
        ("Eq 27 for the code length per child", _WHOLE, True, "N = 40"),
        ("Eq 27 for the next token", _WHOLE, False, "N = 40"),
        ("Eq 27 for the next token, large N", _HEAD, False, "one head of N = 10⁹"),
    ):
        for x in _TESTED_X:
            trend = _decay(study, corpus, x, whole=whole)
            span = f"from {trend.at[0]:.0f} to {trend.at[-1]:.0f}"
            setting = f"the best learner's slope against log G {span}; {size}"
            yield along(f"{text}, x = {x}", trend, setting, "learning")


def learning(study: Study) -> Exhibit:
    temperatures = series_of("x", _X)
    tested = [one for one in temperatures if one.value in _TESTED_X]
    with lettered(2, 2, height=3.1) as sheet:
        law, exponents, lengths, slopes = sheet.panels
        law.frame("branchings for each symbol $n/N$", "excess loss (nats per branching)", "xy")
        for one in temperatures:
            uses, excess = _WHOLE.curve(study, "excess_loss", one.value)
            shown = np.flatnonzero(uses > 1)[::-2][::-1]
            law.points(one, uses[shown], *means_and_errors(excess[shown]), joined=True, markersize=3)
        law.legend("lower left", *temperatures)
        _draw_exponents(study, exponents)
        _draw_lengths(study, lengths, tested)
        _draw_slopes(study, slopes, tested)
    caption = (
        "The best possible learner knows the ensemble but not the grammar, and sees the derivations. "
        f"(a) Its loss on the next rule less the entropy, at N = 40, over {study.grammars(_WHOLE.sweep)} "
        "grammars. Once each symbol has been used a few times it falls roughly as a power of n. (b) That "
        f"exponent, between {_USES[0]} and {_USES[1]} uses of a head. A long frozen row meets new rules at a "
        "rate n^(a−1), which gives the lines, each in the colour of its N. The points meet them only when "
        "cold, since a finite row thins out, and the sooner the shorter it is. (c) The learner's "
        "code length for the whole corpus at N = 40, beside Eq 25 as printed and with the sign of its "
        "constant mended. To read the paper's H_d(ℓ) as this code length is our choice: the entropy of a "
        "known grammar does not depend on ℓ. (d) The slopes of that code length (open), of the loss on the "
        "next branching (filled) and of the same for one head of N = 10⁹ (crosses), beside that of Eq 27; a "
        "claim holds where twice the bar lies in the band. The paper states both equations for x ≪ 1/8, so "
        "they are tested below x = 0.012, where it sees that regime. The measured slopes fall "
        "as a power of G and depend on x and N, while that of Eq 27 falls about as 1/log G, so "
        "they can meet it only over a short range."
    )
    return exhibit(sheet, "The best possible learner (the paper's Eq 25 and 27)", caption)


def _draw_exponents(study: Study, panel: Panel) -> None:
    panel.frame("x", "exponent of the excess loss", "x", ylim=(-0.04, 1.04))
    sizes = [
        Series(setting_label("N", 40), "k", 0, _WHOLE),
        Series("one head of $N$ = $10^9$", "0.55", 1, _HEAD),
    ]
    fine = np.geomspace(0.8 * _X[0], _X[-1], 100)
    for one in sizes:
        found = [_exponent(study, one.value, x) for x in _X]
        panel.points(one, _X, [each.value for each in found], [each.error for each in found])
        index = np.array([theory.cutoff(N=one.value.N, x=x).a for x in fine])
        panel.line(one, "$1 - a$", fine[index < 1], 1 - index[index < 1])
    panel.legend("lower left", *sizes, "$1 - a$")


def _draw_lengths(study: Study, panel: Panel, temperatures: list[Series]) -> None:
    panel.frame("$G = n/Na$", "code length (nats per child)", "x")
    for one in temperatures:
        G, lengths, forms = _code_lengths(study, one.value)
        panel.points(one, G, *means_and_errors(lengths), joined=True)
        panel.theory("paper", G, forms[PRINTED], one, PRINTED)
        panel.line(one, _AMENDED, G, forms[_AMENDED], linestyle="--")
    panel.axes.set_ylim(top=2.2)
    panel.legend("upper right", *temperatures, PRINTED, _AMENDED, ncols=2)


def _draw_slopes(study: Study, panel: Panel, temperatures: list[Series]) -> None:
    panel.frame("$G = n/Na$", r"fall of the loss for a unit of $\log G$", "xy")
    laws: list[tuple[float, float]] = []
    look: dict[str, Any]
    for one in temperatures:
        for kind, corpus, whole, look in (
            ("code length", _WHOLE, True, {}),
            ("next branching", _WHOLE, False, {"filled": True}),
            ("next branching, large N", _HEAD, False, {"marker": "x"}),
        ):
            trend = _decay(study, corpus, one.value, whole=whole)
            first, last, printed, found = zip(*trend.stretches(), strict=True)
            middles, falls = np.sqrt(np.multiply(first, last)), [-each.value for each in found]
            panel.points(one, middles, falls, [each.error for each in found], kind=kind, joined=True, **look)
            laws += zip(middles, np.negative(printed), strict=True)
    G, law = np.transpose(sorted(laws))
    panel.theory("paper", G, law, ALL, PRINTED)
    band = np.outer([1 - TOLERANCE, 1 + TOLERANCE], law)
    panel.axes.fill_between(G, *band, color=ALL.colour, alpha=0.12, linewidth=0)
    panel.trim()
    panel.legend("lower left", *temperatures, PRINTED)
