"""The paper's power laws, stretch by stretch, since a slope depends on where it is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import theory
from .._core import Estimate, freezing_x, freezing_y, slope
from ..plots.panel import ALL, Panel, Series, series_of
from .sheet import PRINTED, Exhibit, curve_of, exact_slope, exhibit, lettered
from .study import FROZEN_X, PAPER_BRANCHINGS, Study
from .verdicts import TOLERANCE, Claim, claim, verdict_along

_WARM_X = 0.25
# The paper's x ≪ 1/8.
_COLD_X = [x for x in FROZEN_X if x < freezing_x / 2]


@dataclass(frozen=True)
class Trend:
    """A measured curve beside the paper's law for it, up to a constant."""

    variable: str
    at: Any
    samples: Any
    """At each point, a value from each grammar."""
    law: Any
    of_logs: bool = True

    def slopes(self, part: slice = slice(None)) -> tuple[float, Estimate]:
        """Against the log of the variable: that of the law, and the measured one."""
        printed = exact_slope(self.at[part], self.law[part], self.of_logs)
        return round(printed, 10), slope(self.at[part], self.samples[part], self.of_logs)

    def stretches(self) -> Iterator[tuple[float, float, float, Estimate]]:
        """The two ends and the two slopes, for each pair of neighbouring points."""
        for i in range(len(self.at) - 1):
            yield self.at[i], self.at[i + 1], *self.slopes(slice(i, i + 2))

    def draw(self, panel: Panel, series: Series = ALL, label: str = PRINTED) -> None:
        """The slopes of the stretches, and the band in which the law holds."""
        first, last, printed, found = zip(*self.stretches(), strict=True)
        middles, law = np.sqrt(np.multiply(first, last)), np.array(printed)
        panel.points(series, middles, [one.value for one in found], [one.error for one in found], joined=True)
        panel.theory("paper", middles, law, series, label)
        band = np.outer([1 - TOLERANCE, 1 + TOLERANCE], law)
        panel.axes.fill_between(middles, *band, color=series.colour, alpha=0.12, linewidth=0)


def along(text: str, trend: Trend, setting: str, figure: str = "slopes") -> Claim:
    """The numbers are the slopes over the whole range."""
    said, where = verdict_along(trend.variable, trend.stretches())
    return claim(text, *trend.slopes(), setting, figure) | {"verdict": said, "where": where}


def reduced_energy(study: Study, sweep: str, N: float, x: float) -> tuple[float, Estimate]:
    """The paper's variable, 2 − E_d/log N: as printed, and as measured."""
    energy, log_N = study.mean(sweep, "energy", N=N, x=x), np.log(N)
    return 2 - theory.paper_energy(N=N, x=x) / log_N, Estimate(2 - energy.value / log_N, energy.error / log_N)


def reduced_rules(study: Study, N: int, x: float, sweep: str = "short") -> Any:
    """p/log log G of each grammar."""
    G = theory.scaled_length(N=N, x=x, n=PAPER_BRANCHINGS, asymptotic=True)
    return study.values(sweep, "distinct_rules", N=N, x=x) / np.log(np.log(G))


def rules_against_x(study: Study, xs: list[float] = _COLD_X, sweep: str = "short") -> Trend:
    return Trend("x", xs, [reduced_rules(study, 40, x, sweep) for x in xs], np.sqrt(xs))


def entropy_against_x(
    study: Study, xs: list[float] = _COLD_X, sweep: str = "growth", column: str = "hidden_entropy"
) -> Trend:
    samples = [study.values(sweep, column, N=40, x=x) for x in xs]
    return Trend("x", xs, samples, curve_of(theory.leading_entropy, xs, "x", N=40), of_logs=False)


def half_decades(first: float, last: float) -> Any:
    return (10 ** (np.arange(2 * first, 2 * last + 1) / 2)).round()


def critical_growth(study: Study) -> Trend:
    n = half_decades(2, 5)
    samples = study.curve_values("long", "rule_growth", n, x=freezing_x)
    return Trend("n", n, samples, n ** theory.scaling_constants().beta_c)


def warm_growth(study: Study) -> Trend:
    """From n = 10³, where n/N ≫ N^2χ as the law requires."""
    n = half_decades(3, 5)
    law = [theory.transition_regime(N=40, x=_WARM_X, n=one).distinct for one in n]
    return Trend("n", n, study.curve_values("long", "rule_growth", n, x=_WARM_X), law)


def heaps_growth(study: Study) -> Trend:
    words = half_decades(2, 5)
    return Trend("ℓ", words, study.curve_values("words", "heaps", words, y=freezing_y), np.sqrt(words))


def local_slopes(study: Study) -> Exhibit:
    critical, warm = series_of("x", [freezing_x, _WARM_X])
    with lettered(2, 2, height=2.8) as sheet:
        rules, entropy, growth, heaps = sheet.panels
        rules.frame("x", r"exponent of $x$ in $p\,/\log\log G$", "x")
        entropy.frame("x", r"$dH_d\,/\,d\log x$", "x")
        growth.frame("branchings", "rule_growth_slope", "x")
        heaps.frame("tokens", "heaps_slope", "x")
        for panel, series, trend in (
            (rules, ALL, rules_against_x(study, FROZEN_X)),
            (entropy, ALL, entropy_against_x(study, FROZEN_X)),
            (growth, critical, critical_growth(study)),
            (growth, warm, warm_growth(study)),
            (heaps, ALL, heaps_growth(study)),
        ):
            trend.draw(panel, series)
        rules.legend("upper left", PRINTED)
        growth.legend("upper right", critical, warm)
    caption = (
        "The slope between neighbouring points, at N = 40, beside that of the paper's law; a claim holds "
        f"where twice the bar lies in the band. (a) p ∝ √x, at n = {PAPER_BRANCHINGS}, and (b) H_d = ¼ log x "
        f"+ const. The paper states both for x ≪ 1/8, and the claims stop at x = {_COLD_X[-1]}. (c) The "
        f"exponent 0.537 at x = 1/8, and the law G^½ log G at x = {_WARM_X}. (d) Heaps' exponent ½ at y = ¼, "
        "with T = 10⁴. No measured slope has a plateau: in (c) and (d) they fall as the rules and the "
        "words run out."
    )
    return exhibit(sheet, "Where the power laws hold", caption)
