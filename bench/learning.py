"""The speed of the best possible learner, and the error bars of the groups that error_bars.py leaves out.

python bench/learning.py              speed
python bench/learning.py --coverage   how often ±2 errors cover, with 20 grammars (about a minute)
"""

import sys

from harness import best_times, report

# isort: split
import numpy as np

from error_bars import flat, language, print_table
from randlang import measure, theory
from randlang.measure.catalogue import is_quantity, quantity

MEDIANS = "stationary", "correlations"


def speed():
    counts, row = [60, 25, 9, 3, 1, 1, 1], {"N": 10**6, "x": 0.03}
    shared, direct = best_times(
        lambda: [theory.next_rule(counts, **row) for _ in range(100)],
        lambda: theory.log_evidence(counts, **row),
    )
    detail = f"{1e4 * shared:.0f} µs a head"
    report("next_rule, against log_evidence", 100 * direct / shared, at_least=100, detail=detail)
    for N in (40, 10**9):
        options = {"language": language(N, 0.03, 0), "tokens": 1e5, "threads": 1, "progress": False}
        learning, counting = best_times(
            lambda options=options: measure.sampled(what="learning", **options),
            lambda options=options: measure.sampled(what="rules", **options),
        )
        detail = f"{1e3 * learning:.0f} ms for 10⁵ words"
        report(
            f"least loss at N = {N:g}, against counting rules",
            counting / learning,
            at_least=0.1,
            detail=detail,
        )


def draw(N, x):
    """A pool of grammars. The truth is its mean or median, or theory for the specific heat of long rows."""
    what = "learning,heat" + ",stationary,correlations" * (N <= 40)
    options = {"tokens": 1e4, "what": what, "distance": 8, "threads": 1, "progress": False}
    pool = [measure.sampled(language(N, x, i), seed=i, **options) for i in range(200 if N <= 1000 else 60)]
    rows, truth = [flat(one) for one in pool], {}
    for name in rows[0]:
        if is_quantity(name) and (group := quantity(name).group):
            truth[name] = (np.median if group in MEDIANS else np.mean)([row[name] for row in rows]), "p"
    if N > 40:
        cold, warm = (theory.row_average(N=N, x=x * np.exp(d)).hidden_entropy for d in (-1e-3, 1e-3))
        truth["specific_heat"] = 4 * (warm - cold) / 2e-3, "t"
    return pool, truth


if __name__ == "__main__":
    if "--coverage" in sys.argv:
        print_table({(N, x): draw(N, x) for N in (20, 1000, 10**9) for x in (0.01, 0.125)}, 20, 200)
    else:
        speed()
