"""How many rules and words a corpus uses."""

import numpy as np

from .. import theory
from .._core import freezing_x
from ..ensembles import Lognormal
from ..measure import log_binned
from ..plots.panel import ALL, series_of
from ..trees import FixedLength
from .sheet import AMENDED, PRINTED, QUENCHED, SOLVED, Exhibit, curve_of, exhibit, lettered
from .study import (
    PAPER_BRANCHINGS,
    PAPER_N,
    SLOPE_WINDOW,
    SURFACE_Y,
    TREE_BRANCHINGS,
    TREE_X,
    USES_PER_SYMBOL,
    Study,
    pick,
)


def _a(N: float, x: float) -> float:
    return theory.cutoff(N=N, x=x, asymptotic=True).a


def spectra(study: Study) -> Exhibit:
    temperatures, n = series_of("x", TREE_X), TREE_BRANCHINGS
    with lettered(3) as sheet:
        free, solved, quenched = sheet.panels
        free.frame("uses", "share of the rules $p_k/p$", "xy", xlim=(0.85, 100), ylim=(1e-4, 1.6))
        for panel in (solved, quenched):
            panel.frame("uses", "rule_spectrum", "y", xlim=(0.5, 10.5), ylim=(2e-3, 30))
        for one in temperatures:
            curve = study.mean_curve("trees", "rule_spectrum", trees="bernoulli", x=one.value)
            k, counts = log_binned(curve[["at", "value"]].to_numpy().T)
            free.points(one, k, counts / curve["value"].sum(), joined=True)
            curve = study.mean_curve("trees", "rule_spectrum", trees="fixed", x=one.value)
            ours = theory.quenched_counts(N=40, x=one.value, n=n, trees=FixedLength(n + 1)).counts[:10]
            theirs = theory.spectrum(N=40, x=one.value, n=n, printed=True).counts[:10]
            for panel, method, line in ((solved, "semi_annealed", theirs), (quenched, "quenched", ours)):
                panel.means(one, curve, "at", "value")
                panel.theory(method, np.arange(1, len(line) + 1), line, one, PRINTED * (panel is solved))
        free.legend("upper right", *temperatures)
        solved.legend("upper right", PRINTED)
        quenched.legend("upper right", QUENCHED)
    caption = (
        f"One tree from each grammar, with N = 40. (a) {study.grammars('trees', trees='bernoulli'):,} "
        "Bernoulli trees of 16 branchings on average, binned in k. The spectrum depends less and less on x "
        f"as x falls. (b) {study.grammars('trees', trees='fixed'):,} trees of exactly n = {n} branchings "
        "against Eq 22, which has no free parameter. It gives the trend with x, and too few repeated rules "
        "from x = 0.06 up; the claims table compares p₁. (c) The same points against the quenched theory, "
        "whose Poisson approximation is rough for a single small tree."
    )
    return exhibit(sheet, "Rule spectra of single trees (the paper's Fig. 3)", caption)


def growth(study: Study) -> Exhibit:
    with lettered(2, height=3.7) as sheet:
        for panel, xs in zip(
            sheet.panels, ([0.001, 0.003, 0.01, 0.03, 0.06, freezing_x], [0.18, 0.25, 0.5, 1, 4]), strict=True
        ):
            panel.frame("$n/N$", "distinct rules per symbol $p/N$", "xy")
            temperatures = series_of("x", xs)
            for one in temperatures:
                curve = study.mean_curve("growth", "rule_growth", N=40, x=one.value).query("at >= 10")
                panel.means(one, curve[::2], curve["at"][::2] / 40, "value", 40)
                n = curve["at"].to_numpy()
                panel.theory(
                    "quenched", n / 40, theory.quenched_growth(n, N=40, x=one.value).distinct / 40, one
                )
            panel.legend("upper left", *temperatures)
        frozen, warm = sheet.panels
        last = curve["at"].max() / 40
        frozen.power("exponent 0.5", 0.5, (12, last), 13)
        frozen.power("exponent 0.15", 0.15, (12, last), 0.72, linestyle="--")
        warm.power("exponent 0.5", 0.5, (12, last), 5.5)
        frozen.legend("lower right", QUENCHED, "exponent 0.5", "exponent 0.15")
        warm.legend("lower right", QUENCHED, "exponent 0.5")
    xs = [0.001, 0.003, 0.01, 0.03, 0.06, freezing_x, 0.25]
    slopes = [f"{study.exponent('growth', SLOPE_WINDOW, N=40, x=x).value:.2f}" for x in xs]
    later = [theory.quenched_growth([1e4, 1e5], N=40, x=x).distinct for x in xs[-2:]]
    critical, warmer = (np.log10(last / first) for first, last in later)
    caption = (
        f"Distinct rules among the first n branchings at N = 40, over {study.grammars('growth')} grammars, "
        "(a) up to the transition and (b) above it. The exponent changes continuously with x, as the paper "
        f"reports: between n = 10³ and 10⁴ it is {', '.join(slopes)} at x = {', '.join(map(str, xs))}. Warm "
        "curves start as p = n and bend over as the N³ rules run out, so they pass through ½ without "
        f"staying there: one decade later, the quenched theory has {critical:.2f} at x = 1/8 and "
        f"{warmer:.2f} at x = 0.25. The paper counts whole sentences, which adds a plateau at small n."
    )
    return exhibit(sheet, "Rule growth (the paper's Fig. 4)", caption)


def size(study: Study) -> Exhibit:
    sizes, n, fine = series_of("N", PAPER_N), PAPER_BRANCHINGS, np.geomspace(0.001, 4, 25)
    with lettered(3) as sheet:
        raw, reduced, wide = sheet.panels
        raw.frame("x", "$p/N$", "xy", ylim=(0.8, 110))
        reduced.frame("x", r"$p\,/\,(N \log\log G)$", "xy")
        for one in sizes:
            N, table = one.value, pick(study.means["short"], N=one.value)
            raw.means(one, table, "x", "distinct_rules", N)
            for method in ("quenched", "semi_annealed"):
                line = [Lognormal(N, x=x).predict("distinct_rules", method, {"branchings": n}) for x in fine]
                raw.theory(method, fine, np.array(line, float) / N, one)
            table = table[table["x"] <= 0.25]
            G = curve_of(theory.scaled_length, table["x"], "x", N=N, n=n, asymptotic=True)
            reduced.means(one, table, "x", "distinct_rules", N * np.log(np.log(G)))
        reduced.power(r"$\propto\sqrt{x}$", 0.5, (0.001, 0.1), 1.0)
        raw.legend("lower right", QUENCHED, SOLVED, frameon=True, edgecolor="none", framealpha=1)
        reduced.legend("upper left", *sizes, r"$\propto\sqrt{x}$")
        wide.frame("N", "$p/N$", "x", ylim=(0, 7))
        temperatures = series_of("x", list(study.means["proportional"]["x"].unique()))
        for one in temperatures:
            table, Ns = pick(study.means["proportional"], x=one.value), np.geomspace(10, 1e4, 7).round()
            wide.means(one, table, "N", "distinct_rules", table["N"])
            line = [
                theory.quenched_growth([USES_PER_SYMBOL * N], N=N, x=one.value).distinct[0] / N for N in Ns
            ]
            wide.theory("quenched", Ns, line, one)
        wide.legend("lower center", *temperatures, ncols=2)
    cold = pick(study.means["short"], N=40, x=0.001)["distinct_rules"].item()
    caption = (
        f"(a) Distinct rules per symbol at n = {n}, over {study.grammars('short')} grammars. Eq 22, solved "
        "in full with our amendments, meets the points when hot, but for N = 10, whose rules run out. It "
        "lies above them when frozen: by "
        f"a factor of {theory.spectrum(N=40, x=0.001, n=n).distinct / cold:.1f} at N = 40 and x = 0.001. (b) "
        "The paper's collapse. The curves have the slope of √x near x = 0.01. They are steeper above, and "
        "flatter below, where every symbol in use still needs one rule. (c) At a fixed n/N = "
        f"{USES_PER_SYMBOL}, p/N settles to a constant as N grows, and the more slowly the warmer it is."
    )
    return exhibit(sheet, "The dependence on N (the paper's Fig. 5)", caption)


def collapse(study: Study) -> Exhibit:
    with lettered(2, height=3.7) as sheet:
        frozen, warm = sheet.panels
        frozen.frame("$G = n/Na$", "$p/Na$", "xy")
        warm.frame("$G = n/Na$", r"$p/N^{1+\chi}$", "xy")
        cold, hot = (
            series_of("x", [0.001, 0.003, 0.01, 0.03, 0.06, 0.09]),
            series_of("x", [0.18, 0.25, 0.35, 0.5]),
        )
        at_thousand = []
        for panel, temperatures in ((frozen, cold), (warm, hot)):
            for one in temperatures:
                curve, a = (
                    study.mean_curve("growth", "rule_growth", N=40, x=one.value).query("at >= 40"),
                    _a(40, one.value),
                )
                unit = 40 * a if panel is frozen else 40 ** (1 + theory.chi(x=one.value))
                panel.means(one, curve[::2], curve["at"][::2] / (40 * a), "value", unit, joined=True)
                if one.value < 0.012:
                    at_thousand.append(np.interp(1000, curve["at"] / (40 * a), curve["value"] / unit))
            panel.legend("upper left", *temperatures)
        G = np.geomspace(100, frozen.axes.dataLim.x1, 40)
        forms = [theory.scaling_regime(G=one) for one in G]
        frozen.theory("paper", G, [one.printed_p_over_Na for one in forms], ALL, PRINTED)
        frozen.theory("paper", G, [one.p_over_Na for one in forms], AMENDED, AMENDED.label)
        n = np.geomspace(200, curve["at"].max(), 40)
        line = np.array([theory.transition_regime(N=40, x=0.18, n=one).distinct for one in n], float)
        warm.theory("paper", n / (40 * _a(40, 0.18)), line / 40 ** (1 + theory.chi(x=0.18)), ALL, PRINTED)
        frozen.legend("lower right", PRINTED, AMENDED)
        warm.legend("lower right", PRINTED)
    form = theory.scaling_regime(G=1000)
    caption = (
        "The curves of the growth figure in the paper's scaling variables. (a) For x below 0.012 they come "
        f"close together, within a factor of {max(at_thousand) / min(at_thousand):.2f} at G = 1000, and "
        "warmer ones peel off upwards, as the paper describes. There the cold curves are at "
        f"{min(at_thousand):.0f} to {max(at_thousand):.0f}, and the closed form as printed is at "
        f"{form.printed_p_over_Na:.0f}. With our amendments, which make it agree with §7, it is "
        f"farther off, at {form.p_over_Na:.0f}. (b) Above the transition, with χ = 2 + 1/4x − √(2/x). The "
        "printed form, ½ √G log G, has the right size and shape. It is stated for n/N ≫ N^2χ, which at "
        "x = 0.5 means G ≫ 24. From G = 100 up the curves lie within a factor of two, and the three colder "
        "ones within a third."
    )
    return exhibit(sheet, "Scaling collapses (the paper's Fig. 6)", caption)


def heaps(study: Study) -> Exhibit:
    temperatures, T = series_of("y", SURFACE_Y), 10_000
    with lettered(2) as sheet:
        by_length, by_rules = sheet.panels
        by_length.frame("tokens", "distinct_words", "xy")
        by_rules.frame("$q/T$", "$n_*/T$", "xy")
        for one in temperatures:
            words, rules = (
                study.mean_curve("words", name, y=one.value).query("at >= 10")
                for name in ("heaps", "word_rule_growth")
            )
            by_length.means(one, words[::2], "at", "value")
            ensemble, tokens = Lognormal(40, x=freezing_x, T=T, y=one.value), words["at"].max()
            at, line = ensemble.predict("heaps", "quenched", tokens)
            by_length.theory("quenched", at[at >= 10], line[at >= 10], one)
            by_rules.means(one, words[::3], rules["value"][::3] / T, "value", T)
        by_length.power("exponent 0.5", 0.5, (1e3, 2e4), 300)
        q = np.geomspace(8, by_rules.axes.dataLim.x1 * T, 60)
        by_rules.theory("paper", q / T, theory.heaps_words(q, T=T) / T, ALL, "paper, Eq 29")
        by_length.legend("upper left", *temperatures)
        by_length.legend("lower right", QUENCHED, "exponent 0.5")
        by_rules.legend("upper left", "paper, Eq 29")
    slopes = [f"{study.exponent('words', SLOPE_WINDOW, 'heaps', y=y).value:.2f}" for y in SURFACE_Y]
    caption = (
        f"N = 40, x = 1/8 and T = 10⁴, over {study.grammars('words')} grammars. (a) Distinct words against "
        f"the length of the text. Between 10³ and 10⁴ words the exponent is {', '.join(slopes)} for the "
        "five values of y. (b) Against the measured number q of distinct word rules, every curve falls on "
        "Eq 29."
    )
    return exhibit(sheet, "Heaps' law (Eq 29)", caption)
