"""Our replica solution and quenched free energy, beside exact values from sampled grammars."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import theory
from .._core import Estimate
from ..gaussian import GaussianGrammar
from ..grammar import Grammar
from ..language import Language
from ..measure import mean_over_grammars, replica_seed
from ..plots.panel import ALL, QUARTILES, Panel, Series, series_of
from .sheet import Exhibit, curve_of, exhibit, lettered, mean_of
from .study import Study

_SENTENCES, _WORDS = 10, 50
_RHO = _SENTENCES / _WORDS
_OURS = "our derivation"


def replica(study: Study) -> Exhibit:
    sizes = series_of("N", [10, 20])
    seeds = [replica_seed(study.seed, i) for i in range(50 if study.quick else 200)]
    few = seeds[: len(seeds) // 10]
    with lettered(2, 2) as sheet:
        mean, variance, order, frozen = sheet.panels
        _gaussian(mean, variance, sizes, seeds, study.threads)
        _order(order, sizes, few)
        _free_energy(frozen, sizes, few)
        sheet.legend("outside upper center", *sizes, ncols=len(sizes), fontsize=9)
    caption = (
        "Points are exact values for sampled grammars, under the global measure with a uniform root. Lines "
        "are our own derivation, whose formulas may differ from the paper's. "
        f"(a) The Gaussian model, for {_SENTENCES} sentences of {_WORDS} words in all, against Δ = d²/N², "
        "where d² is the relative variance of a weight. While replica symmetry holds, Z stays near Z_0, that "
        "of the mean grammar. Beyond Δ_c (the vertical line) its size grows, and the points approach the "
        "limit slowly from above as N rises. (b) The variance of log |Z| over grammars in the symmetric "
        "phase. The same seeds serve every Δ, so the points err together. "
        "(c) Q₂ at the saddle point of lognormal grammars. It follows the Gaussian model's (lines, drawn "
        "where the expansion in 1/N applies) from x = 1 up, and falls below it in colder grammars. "
        "(d) The lognormal model's g = (log Z)/ℓ − log 4 p_E (1 − p_E) for long sentences, where p_E is the "
        "chance of a leaf. It leaves the annealed value "
        "near x = 1/8, and then lies a little below the limit of large N."
    )
    return exhibit(sheet, "The replica solution and the quenched free energy", caption)


def _draw(panel: Panel, series: Series, at: Any, means: Iterable[Estimate]) -> None:
    panel.points(series, at, *np.transpose([(one.value, one.error) for one in means]))


def _gaussian(mean: Panel, variance: Panel, sizes: list[Series], seeds: list[int], threads: Any) -> None:
    mean.frame(r"$\Delta/\Delta_c$", r"$\log|Z/Z_0|\,/\,\ell$", "x")
    variance.frame(r"$\Delta/\Delta_c$", r"$N\,\mathrm{Var}\,\log|Z|\,/\,\ell^2$", "xy")
    free, ratios = theory.replica(Delta=0, rho=_RHO), np.array([0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30])
    corpus: Any = {"sentences": _SENTENCES, "tokens": _WORDS, "root": "uniform"}
    # log Z_0 depends on the temperature only through the mean weight, e^(1/(4 eps)) for each branching.
    flat = theory.replica_log_partition(N=10, x=1e12, **corpus).annealed
    for one in sizes:
        N, shifts = one.value, []
        for eps in 0.5 / np.log1p(ratios * free.Delta_c * N**2):
            grammars = (GaussianGrammar.random(N, eps_d=eps, seed=seed, threads=threads) for seed in seeds)
            logs = np.array([grammar.partition(**corpus, threads=threads).log_abs for grammar in grammars])
            shifts.append((logs - flat - (_WORDS - _SENTENCES) / (4 * eps)) / _WORDS)
        _draw(mean, one, ratios, map(mean_over_grammars, shifts))
        squares = [N * (row - row.mean()) ** 2 * len(row) / (len(row) - 1) for row in shifts[:4]]
        _draw(variance, one, ratios[:4], map(mean_of, squares))
    fine = np.geomspace(0.008, 40, 200)
    solutions = [theory.replica(Delta=ratio * free.Delta_c, rho=_RHO) for ratio in fine]
    mean.line(ALL, _OURS, fine, [one.f - free.f for one in solutions])
    mean.axes.axvline(1, color="0.75", linewidth=0.6, zorder=0)
    variance.line(ALL, _OURS, fine[fine < 1], [one.c for one in solutions if one.stable])
    mean.legend("upper left", _OURS)


def _languages(N: int, x: float, seeds: list[int]) -> Iterable[Any]:
    return (Language(Grammar.random(N, x=x, seed=seed), root="uniform", measure="global") for seed in seeds)


def _order(panel: Panel, sizes: list[Series], seeds: list[int]) -> None:
    xs, fine = [0.25, 0.35, 0.5, 1, 2, 4], np.geomspace(0.25, 4.5, 100)
    panel.frame("temperature $x$", r"$Q_2\,/\,N$", "xy")
    for one in sizes:
        N, spreads = one.value, []
        for x in xs:
            saddles = (
                lang.saddle_point(sentences=_SENTENCES, tokens=_WORDS) for lang in _languages(N, x, seeds)
            )
            shares = (saddle.usage / (_WORDS - _SENTENCES) for saddle in saddles)
            Q2 = [np.sum((N**2 * P - P.sum(axis=(1, 2), keepdims=True)) ** 2) for P in shares]
            spreads.append(np.quantile(Q2, [0.5, 0.25, 0.75]) / N)
        panel.quartiles(one, xs, *np.transpose(spreads))
        line = curve_of(
            lambda **at: theory.replica_overlaps(**at).Q2, fine, "x", N=N, rho=_RHO, root="uniform"
        )
        panel.line(one, _OURS, fine, line / N)
    panel.legend("upper right", QUARTILES)


def _free_energy(panel: Panel, sizes: list[Series], seeds: list[int]) -> None:
    xs, fine = [0.01, 0.02, 0.04, 0.08, 0.16, 0.32], np.geomspace(0.008, 0.4, 100)
    panel.frame("x", r"$g\,/\,\log N$", "xy")
    for one in sizes:
        N, means = one.value, []
        for x in xs:
            # For long sentences Z grows as (p q/u)^l.
            log_u = np.array(
                [lang.saddle_point(sentences=1, tokens=1000).log_u for lang in _languages(N, x, seeds)]
            )
            means.append(mean_over_grammars(-(log_u + np.log(4)) / np.log(N)))
        _draw(panel, one, xs, means)
    limits = [theory.quenched_free_energy(N=10, x=x) for x in fine]
    panel.line(ALL, _OURS, fine, [one.g / np.log(10) for one in limits])
    panel.line(ALL, "annealed", fine, [one.annealed / np.log(10) for one in limits], linestyle=":")
    panel.legend("upper right", _OURS, "annealed")
