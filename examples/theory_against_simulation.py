"""Print the tables of docs/corrections.md: how far each prediction lies from simulation.

Usage: python examples/theory_against_simulation.py [GRAMMARS]     (default: 400; a quarter from N = 1000 up)
"""

import sys
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from math import log
from typing import Any

import randlang as rl

GRAMMARS = int(sys.argv[1]) if len(sys.argv) > 1 else 400
FROZEN, WARM = (0.001, 0.003, 0.01, 0.03, 0.06, 0.125), (0.25, 0.5, 1, 4)
METHODS = {
    "quenched": "quenched",
    "frozen_limit": "frozen limit",
    "semi_annealed": "semi-annealed",
    "paper": "closed form",
}
SMALL, LARGE = (10, 20, 40), (10**3, 10**6, 10**9)

Run = tuple[dict[str, Any], dict[str, Any]]


@cache
def run(N: int, x: float, n: int, *, depth: int = 0, measure: str = "local", surface: bool = True) -> Run:
    """The mean over grammars, and the predictions. The surface is as cold as the hidden layer: y = 2x."""
    ensemble = {"N": N, "x": x} | ({"T": 1000, "y": 2 * x} if surface else {})
    options = {"trees": rl.Balanced(depth) if depth else None, "measure": measure}
    results = []
    for seed in range(GRAMMARS if N < 1000 else max(GRAMMARS // 4, 2)):
        language = rl.Language(rl.Grammar.random(**ensemble, seed=seed), **options)
        what = "rules,words,entropy,energy" if measure == "local" and n > 100 else "rules,words"
        result = rl.measure.sampled(language, branchings=n, seed=seed, what=what, rows=256)
        if N in SMALL and n == 850 and measure == "local":
            result |= rl.measure.exact(language, what="entropy,energy,overlap")
        results.append({name: value for name, value in result.items() if not name.endswith("_error")})
    # No error is shown here, so a mean is wanted even where it is too rough to have one.
    numbers = [name for name, value in results[0].items() if isinstance(value, float)]
    means = {name: sum(one[name] for one in results) / len(results) for name in numbers}
    return rl.measure.average(results) | means, rl.theory.predict(**ensemble, **options, n=n)


def values(one: Run, quantity: str, method: str) -> tuple[float, float | None]:
    measured, predicted = one[0][quantity], one[1][quantity][method]
    if quantity == "rule_spectrum":
        return measured[1, 0], None if predicted is None else predicted[0]
    return measured, predicted


def gap(runs: Iterable[Run], quantity: str, method: str) -> str:
    """The range of the difference for an entropy or energy, and of the ratio for the rest."""
    pairs = [pair for one in runs if (pair := values(one, quantity, method))[1] is not None]
    if not pairs:
        return "–"
    if quantity.endswith(("entropy", "energy")):
        gaps = [predicted - measured for measured, predicted in pairs]
        return f"{min(gaps):+z.2f} to {max(gaps):+z.2f}"
    ratios = [predicted / measured for measured, predicted in pairs]
    return "× " + " to ".join(f"{r:.2f}" if r < 10 else f"{r:.0f}" for r in (min(ratios), max(ratios)))


def table(title: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    def cell(value: Any) -> str:
        return "–" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

    print(f"### {title}\n")
    for row in [headers, ["---"] * len(headers), *rows]:
        print("|", " | ".join(map(cell, row)), "|")
    print(flush=True)


def papers_setting(quantity: str, title: str) -> None:
    rows = []
    for x in (0.001, 0.01, 0.03, 0.125, 0.5, 4):
        measured, predicted = run(40, x, 850)
        mean = f"{measured[quantity]:.4g} ± {measured[f'{quantity}_error']:.2g}"
        rows.append([x, mean, *(predicted[quantity][method] for method in METHODS)])
    table(f"{title} at N = 40, n = 850", ["x", "simulated", *METHODS.values()], rows)


def ranges(title: str, xs: Sequence[float]) -> None:
    lines = [(f"p, n = {n}", "distinct_rules", SMALL, n) for n in (20, 850, 10_000)]
    lines += [("p_1", "rule_spectrum", SMALL, 850), ("q", "distinct_word_rules", SMALL, 10_000)]
    lines += [("distinct words", "distinct_words", SMALL, 10_000), ("H_d", "hidden_entropy", SMALL, 850)]
    lines += [("E_d", "energy", SMALL, 850), ("Q2", "Q2", SMALL, 850)]
    lines += [
        ("p, large N", "distinct_rules", LARGE, 10_000),
        ("H_d, large N", "hidden_entropy", LARGE, 10_000),
    ]
    lines += [("p, N = 2 to 5", "distinct_rules", (2, 3, 5), 850)]
    rows = [
        [label, *(gap((run(N, x, n) for N, x in product(Ns, xs)), quantity, method) for method in METHODS)]
        for label, quantity, Ns, n in lines
    ]
    for trees in (1, 5):
        runs = [run(1000, x, 31 * trees, depth=5) for x in xs]
        label = f"p, {trees} balanced tree{'s' * (trees > 1)}"
        rows.append([label, *(gap(runs, "distinct_rules", method) for method in METHODS)])
    table(title, ["", *METHODS.values()], rows)


def growth_exponents() -> None:
    rows = []
    for x in FROZEN:
        short, long = (
            [one[0]["distinct_rules"], *(one[1]["distinct_rules"][method] for method in METHODS)]
            for one in (run(40, x, 850), run(40, x, 10_000))
        )
        slopes = [
            a and b and f"{log(b / a) / log(10_000 / 850):.2f}" for a, b in zip(short, long, strict=True)
        ]
        forms = rl.theory.or_none(rl.theory.scaling_regime, G=run(40, x, 10_000)[1]["hidden"]["G"])
        rows.append([x, *slopes, forms and f"{forms.beta:.2f}"])
    headers = ["x", "simulated", *METHODS.values(), "β(G) at n = 10⁴"]
    table("Growth exponent of p at N = 40, from n = 850 to 10⁴", headers, rows)


def measures() -> None:
    rows = []
    for x in (0.01, 0.125, 0.5):
        local, other = run(20, x, 850), run(20, x, 850, measure="global", surface=False)
        rows.append([x, *(f"{one[0]['distinct_rules']:.0f}" for one in (local, other))])
        rows[-1].append(f"{local[1]['distinct_rules']['semi_annealed']:.0f}")
    table(
        "p under both measures at N = 20, n = 850, without T", ["x", "local", "global", "semi-annealed"], rows
    )


if __name__ == "__main__":
    papers_setting("distinct_rules", "Distinct rules p")
    papers_setting("hidden_entropy", "Entropy H_d")
    papers_setting("energy", "Energy E_d")
    ranges("Range of the gap for x ≤ 1/8", FROZEN)
    ranges("Range of the gap for x ≥ 1/4", WARM)
    growth_exponents()
    measures()
