"""The main curves and claims again, under the global measure, which is the one that the papers define."""

from collections.abc import Iterator

import numpy as np

from .. import theory
from .._core import freezing_x
from .._tables import with_error
from ..plots.panel import ALL, series_of
from .sheet import PRINTED, Exhibit, curve_of, exhibit, lettered
from .study import GLOBAL_X, GROWING_X, PAPER_BRANCHINGS, PAPER_N, SLOPE_WINDOW, Study, pick
from .trends import Trend, along, entropy_against_x, reduced_energy, rules_against_x
from .verdicts import Claim, claim, reached

_LOCAL = "local measure"


def _laws(study: Study) -> tuple[Trend, Trend]:
    cold = [x for x in GLOBAL_X if x < freezing_x / 2]
    return rules_against_x(study, cold, "global"), entropy_against_x(study, cold, "global", "tree_entropy")


def global_claims(study: Study) -> Iterator[Claim]:
    rules, entropy = _laws(study)
    setting = f"exponent of x in p/log log G, from 0.001 to 0.06; N = 40, n = {PAPER_BRANCHINGS}"
    yield along("global: p ∝ √x", rules, setting, "global")
    for predicted, x, why in ((0.15, 0.001, "our coldest"), (0.5, 0.06, "our choice")):
        found = study.exponent("global-growth", SLOPE_WINDOW, x=x)
        setting = f"N = 40, x = {x} ({why}), n from 10³ to 10⁴"
        row = claim(f"global: growth exponent {predicted}, frozen", predicted, found, setting, "global")
        yield reached(row)
    yield along("global: H_d ~ ¼ log x", entropy, "slope against log x from 0.001 to 0.06; N = 40", "global")
    printed = theory.transition_regime(N=40, x=0.25, n=PAPER_BRANCHINGS).printed_entropy
    found = study.mean("global", "tree_entropy", N=40, x=0.25)
    yield claim("global: H_d = (1 − 1/8x) log N + ½", printed, found, "N = 40, x = 0.25", "global")
    for text, x in (("energy, frozen", 0.01), ("energy at x_c", freezing_x), ("energy above x_c", 0.5)):
        setting = f"2 − E_d/log N; N = 40, x = {x}"
        yield claim(f"global: {text}", *reduced_energy(study, "global", 40, x), setting, "global")


def global_measure(study: Study) -> Exhibit:
    sizes, fine = series_of("N", PAPER_N), np.geomspace(GLOBAL_X[0], GLOBAL_X[-1], 40)
    with lettered(3, 2, height=2.9) as sheet:
        entropy, energy, rules, entropy_slope, growth, rules_slope = sheet.panels
        entropy.frame("x", "hidden_entropy", "xy")
        energy.frame("x", r"$2 - E_d/\log N$", "xy")
        rules.frame("x", "$p/N$", "xy")
        for one in sizes:
            N, table = one.value, pick(study.means["global"], N=one.value)
            entropy.means(one, table, "x", "tree_entropy")
            energy.means(one, table, "x", "mean_log_weight", np.log(N))
            rules.means(one, table, "x", "distinct_rules", N)
            for panel, sweep, column, unit in (
                (entropy, "growth", "hidden_entropy", 1),
                (rules, "short", "distinct_rules", N),
            ):
                rows = pick(study.means[sweep], N=N).query("x <= 1")
                panel.line(one, _LOCAL, rows["x"], rows[column] / unit)
        energy.theory(
            "paper", fine, 2 - curve_of(theory.paper_energy, fine, "x", N=40) / np.log(40), ALL, PRINTED
        )
        entropy.legend("upper left", *sizes, _LOCAL)
        energy.legend("lower left", PRINTED)

        growth.frame("$n/N$", "$p/N$", "xy")
        temperatures = series_of("x", GROWING_X)
        for one in temperatures:
            reach = f"10 <= at <= {SLOPE_WINDOW[1]}"
            curve = study.mean_curve("global-growth", "rule_growth", x=one.value).query(reach)[::3]
            growth.means(one, curve, curve["at"] / 40, "value", 40)
            curve = study.mean_curve("growth", "rule_growth", N=40, x=one.value).query(reach)
            growth.line(one, _LOCAL, curve["at"] / 40, curve["value"] / 40)
        growth.legend("upper left", *temperatures)
        rules_slope.frame("temperature $x$", r"exponent of $x$ in $p\,/\log\log G$", "x")
        entropy_slope.frame("temperature $x$", r"$dH_d\,/\,d\log x$", "x")
        for panel, trend in zip((rules_slope, entropy_slope), _laws(study), strict=True):
            trend.draw(panel)
    found = study.mean("global", "tree_entropy", N=40, x=0.02)
    local = study.mean("growth", "hidden_entropy", N=40, x=0.02)
    caption = (
        "Points are under the global measure (Eq 1), with no word layer, over "
        f"{study.grammars('global')} grammars; solid lines are the local measure. (a) The two agree when "
        "hot. Frozen, a global derivation is chosen for the weight of the whole tree, and has far less "
        f"entropy: {with_error(found.value, found.error)} against {local.value:.2f} at N = 40 and x = 0.02. "
        "(b) The energy, beside the paper's for N = 40. (c) Distinct rules at "
        f"n = {PAPER_BRANCHINGS}. They level off when cold, since the best rule depends on the shape of the "
        "tree below it. (d) The slope of the entropy, with the band of Eq 26. (e) Rule growth, whose "
        "exponent stays well above 0 however cold the grammar is. (f) The exponent of x in the number of "
        "rules, with the band of the √x law. Panels (d) to (f) are at N = 40."
    )
    return exhibit(sheet, "The same curves under the global measure", caption)
