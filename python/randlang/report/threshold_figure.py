"""The paper's transitions above freezing, at x = 1/4, 1/2 and 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from .. import theory
from .._core import Estimate, babbling_x, crossing, freezing_x
from ..grammar import Grammar
from ..measure import replica_seed
from ..plots.panel import ALL, Panel, series_of
from .sheet import PRINTED, QUENCHED, Exhibit, exhibit, lettered, means_and_errors
from .study import LARGE_N, Study, pick
from .verdicts import Claim, claim

_SIMULATED, _EXACT = (40, 10**8), 1e40
_STEPS = np.array([0.5, 0.65, 0.8, 0.9, 1, 1.12, 1.25, 1.6, 2])
_NEAR = slice(2, 7)
_HEADS = 20
_TICKS = {1 / 16: "1/16", freezing_x: "1/8", 0.25: "1/4", babbling_x: "1/2", 1: "1", 2: "2", 4: "4"}


@cache
def _mean_log_sum(terms: float, eps: float) -> float:
    return theory.row_average(T=terms, eps_s=eps).mean_log_sum


@dataclass(frozen=True)
class _Sum:
    """One of the sums of §2.1, or the sum of the squares of its terms."""

    of_root: bool
    """S5, with 2N terms. Otherwise S1, with N²."""
    power: int
    printed: float
    """The x below which it is said not to self-average."""

    def terms(self, N: float) -> float:
        return 2.0 * N if self.of_root else float(N) ** 2

    def eps(self, N: float, x: float) -> float:
        """A squared weight is a weight at a quarter of the temperature."""
        return float(x / np.log(float(N)) / self.power**2)

    def log_mean(self, N: float, x: float) -> float:
        return float(np.log(self.terms(N)) + 1 / (4 * self.eps(N, x)))

    def exact(self, N: float, x: float) -> float:
        """The mean of log(⟨S⟩/S), which is 0 for a sum that self-averages."""
        return self.log_mean(N, x) - _mean_log_sum(self.terms(N), self.eps(N, x))

    def sampled(self, N: int, x: float, seed: int) -> float:
        """The same over a few rows of one grammar. The terms of S5 have the law of a row of 2N words."""
        eps, first = self.eps(N, x), _HEADS * (self.power - 1)
        grammar = Grammar.random(N, eps_d=eps, T=2 * N, eps_s=eps, seed=seed)
        sums = [grammar.row_summary(first + a, words=self.of_root).log_sum for a in range(_HEADS)]
        return self.log_mean(N, x) - float(np.mean(sums))


_ROOT, _ROOT_SQUARES = _Sum(True, 1, 0.25), _Sum(True, 2, 1)
_ROW, _ROW_SQUARES = _Sum(False, 1, freezing_x), _Sum(False, 2, babbling_x)


@cache
def _shortfalls(one: _Sum, N: int, seed: int, quick: bool) -> Any:
    """By temperature and grammar."""
    seeds = [replica_seed(seed, i) for i in range(20 if quick else 200)]
    return np.array([[one.sampled(N, x, own) for own in seeds] for x in one.printed * _STEPS])


def _half_way(one: _Sum, shortfalls: Any) -> Estimate:
    """At its threshold a sum tends to half its mean, since half of the mean comes from terms never drawn."""
    near = shortfalls[_NEAR]
    return crossing(one.printed * _STEPS[_NEAR], near, np.full_like(near, np.log(2)).tolist())


def threshold_claims(study: Study) -> Iterator[Claim]:
    for text, one, name in (
        ("x = ¼: the root's sum stops self-averaging", _ROOT, "S5"),
        ("x = ½: a head's sum stops being Gaussian", _ROW_SQUARES, "the sum of the squares in S1"),
        ("x = 1: the root's sum stops being Gaussian", _ROOT_SQUARES, "the sum of the squares in S5"),
    ):
        found = _half_way(one, _shortfalls(one, _SIMULATED[-1], study.seed, study.quick))
        yield claim(
            text, one.printed, found, f"where {name} is typically half its mean; N = 10⁸", "thresholds"
        )
    entropy, log_N = study.mean("rows", "hidden_entropy", N=1e9, x=babbling_x), np.log(1e9)
    found = Estimate(entropy.value / log_N, entropy.error / log_N)
    yield claim("H_d is maximal down to x = ½", 1, found, "H_d/log N; N = 10⁹, x = 0.5", "thresholds")


def _draw_sums(study: Study, panel: Panel, name: str, sums: tuple[_Sum, _Sum]) -> None:
    panel.frame("temperature $x$", f"typical value over mean, for {name}", "x", ylim=(0, 1.1))
    sizes = series_of("N", [*_SIMULATED, _EXACT])
    for one, series in ((one, series) for one in sums for series in sizes):
        fine = one.printed * np.geomspace(_STEPS[0], _STEPS[-1], 25)
        panel.theory("quenched", fine, np.exp([-one.exact(series.value, x) for x in fine]), series)
        if series.value in _SIMULATED:
            shortfalls = _shortfalls(one, series.value, study.seed, study.quick)
            logs, errors = means_and_errors(shortfalls)
            look: Any = {"kind": "squares" if one.power == 2 else "sum", "filled": one.power == 2}
            panel.points(series, one.printed * _STEPS, np.exp(-logs), np.exp(-logs) * errors, **look)
    _mark(panel, *(one.printed for one in sums))
    panel.axes.axhline(0.5, color="0.75", linewidth=0.6, zorder=0)
    panel.legend("lower right", *sizes, borderaxespad=0)


def _mark(panel: Panel, *temperatures: float) -> None:
    for x in temperatures:
        panel.axes.axvline(x, color="0.75", linewidth=0.6, zorder=0)
    low, high = panel.axes.get_xlim()
    ticks = {x: text for x, text in _TICKS.items() if low <= x <= high}
    panel.axes.set_xticks(list(ticks), list(ticks.values()))


def thresholds(study: Study) -> Exhibit:
    with lettered(2, 2, height=2.9) as sheet:
        root, row, information, entropy = sheet.panels
        _draw_sums(study, root, "S5", (_ROOT, _ROOT_SQUARES))
        _draw_sums(study, row, "S1", (_ROW, _ROW_SQUARES))
        information.frame("temperature $x$", "$I$(parent; child)", "xy")
        means = study.means["symbols"].query("method == 'exact' and x > 0.04")
        sizes = series_of("N", sorted(set(means["N"])))
        for one in sizes:
            information.means(one, pick(means, N=one.value), "x", "parent_child_information", joined=True)
        information.legend("lower left", *sizes)
        _mark(information, 0.25, 1)
        entropy.frame("temperature $x$", r"$H_d\,/\,\log N$", "x", ylim=(0.3, 1.03))
        sizes, fine = series_of("N", [LARGE_N[0], LARGE_N[-1]]), np.geomspace(0.2, 4, 30)
        for one in sizes:
            log_N, table = np.log(one.value), pick(study.means["rows"], N=one.value).query("x >= 0.2")
            entropy.means(one, table, "x", "hidden_entropy", log_N)
            exact = [theory.row_average(N=one.value, x=x).hidden_entropy / log_N for x in fine]
            entropy.theory("quenched", fine, exact, one)
        entropy.theory("paper", [babbling_x, 4], [1, 1], ALL, PRINTED)
        entropy.legend("lower right", *sizes, QUENCHED, PRINTED)
        _mark(entropy, babbling_x)
    caption = (
        "(a) S5, the sum of the 2N weights with which the root makes a given child, and (b) S1, that of the "
        "N² weights of one head. Points are sampled and lines are exact. Open points show the geometric mean "
        "of the sum over its arithmetic mean: 1 while the law of large numbers holds, 0 once it has failed, "
        "and ½ at the threshold of a large system. Filled points show the same for the sum of the squared "
        "weights, which self-averages just as long as the central limit theorem holds. The steps sharpen at "
        "the paper's four values. They are one random-energy problem at four scales, so they are not "
        "independent evidence. (c) In derivations, the information that a child holds about its parent grows "
        "with N when cold and falls with N when hot. The curves cross near x = 1/2, and these sizes show "
        "nothing at x = 1/4. Nor does anything mark x = 1, where the paper places the onset of correlations, "
        "by an argument in another paper that we did not have. (d) The entropy is said to leave its maximum "
        "at x = 1/2. It has lost a quarter by then, as the paper's own (1 − 1/8x) log N implies, and passes "
        "through smoothly."
    )
    return exhibit(sheet, "The transitions at x = 1/4, 1/2 and 1 (§2.1)", caption)
