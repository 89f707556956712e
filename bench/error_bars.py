"""How often two errors to either side hold the true value, for "all" and "mixing" in `simulate` and `sweep`.

Both average with `measure.average_columns`. Each point has one pool of grammars, with corpora of the
default size, from which many sets are drawn. A figure is the share that covers, of the sets that have an
error bar; "·" means that hardly any had one. A curve's figure is over all its points. The truth is

  e  exact values of many other grammars          t  theory: the average over rows
  r  an exact recursion on the pool's grammars    l  much longer corpora, from some of the grammars
  p  the mean of the pool, where the quantity belongs to this corpus size or nothing better exists
"""

import harness  # noqa: F401  isort: skip

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import randlang as rl
from randlang import measure
from randlang.measure.catalogue import is_quantity, quantity

sys.path.append(str(Path(__file__).parents[1] / "tests" / "python"))
from information_reference import word_information

TOKENS, LEAST = 100_000, 85
# By N: the pool, the grammars measured exactly, and those with long corpora, and their length.
SIZES = {10: (600, 20_000, 30, 3e6), 40: (400, 3000, 20, 3e6), 1000: (300, 0, 60, 1e6), 10**9: (100, 0, 0, 0)}
TEMPERATURES = (0.01, 0.125, 0.5)


def language(N, x, seed):
    return rl.Language(rl.Grammar.random(N, x=x, seed=seed))


def flat(results):
    """The numbers, with each point of a series as NAME_k and its error as NAME_k_error."""
    numbers = {name: value for name, value in results.items() if np.ndim(value) == 0}
    for name, value in results.items():
        for k, *rest in value.T if quantity(name).kind == "series" else ():
            numbers |= dict(zip((f"{name}_{k:.0f}", f"{name}_{k:.0f}_error"), rest, strict=False))
    return numbers


def from_some(name, better, pool):
    """The mean of `better` values for the first grammars, corrected by how those differ from the pool."""
    good, rough = (np.array([row.get(name, np.nan) for row in rows]) for rows in (better, pool))
    paired = rough[: len(good)]
    if np.isnan(rough).any() or paired.std() == 0:
        return good.mean()
    return good.mean() + np.polyfit(paired, good, 1)[0] * (rough.mean() - paired.mean())


def draw(N, x):
    """The pool, and by quantity the true value and its letter."""
    grammars, exactly, at_length, length = SIZES[N]
    what = "entropy" if N > 1000 else "all,mixing" if N <= 40 else "all"
    pool = [
        measure.sampled(language(N, x, i), tokens=TOKENS, seed=i, what=what, progress=False)
        for i in range(grammars)
    ]
    rows = [flat(one) for one in pool]
    names = [name for name in dict.fromkeys(name for row in rows for name in row) if is_quantity(name)]
    truth = {name: (np.mean([row.get(name, np.nan) for row in rows]), "p") for name in names}

    counted = {"tokens": length, "what": "words,information,blocks", "progress": False}
    long = [flat(measure.sampled(language(N, x, i), seed=i + 10**6, **counted)) for i in range(at_length)]
    for name in names if long else ():
        if name == "word_entropy" or quantity(name).group in ("information", "blocks"):
            truth[name] = from_some(name, long, rows), "l"
    if exactly:
        groups = "entropy,energy,words,overlap,symbols,information,mixing"
        exact = [flat(measure.exact(language(N, x, grammars + i), what=groups)) for i in range(exactly)]
        truth |= {name: (np.mean([row[name] for row in exact]), "e") for name in exact[0] if name in names}
        # In Bernoulli trees leaves and branchings have the same law of symbols.
        truth["word_block_entropy_1"] = truth["hidden_block_entropy_1"] = truth["word_entropy"]
        some = [word_information(language(N, x, i), 16) for i in range(grammars)]
        truth |= {f"word_information_{d}": (np.mean([row[d] for row in some]), "r") for d in some[0]}
    else:
        row = rl.theory.row_average(N=N, x=x)
        theory = ("hidden_entropy", "energy", "mean_log_weight", "participation")
        truth |= {name: (getattr(row, name), "t") for name in theory}
        truth["participation_integrated"] = truth["participation"]
    if "binder" in truth:
        (second, letter), (fourth, _) = truth["symbol_moment_2"], truth["symbol_moment_4"]
        truth["binder"] = 1 - fourth / (3 * second**2), letter
        truth["hidden_sparsity"] = np.log(N) / (2 * x), "t"
    return pool, truth


def coverage(pool, truth, grammars, sets):
    """By quantity: the percentage covered, or None where there was hardly ever an error bar."""
    random, hits = np.random.default_rng(0), defaultdict(list)
    whole = measure.average(pool)
    curves = [name for name in whole if quantity(name).kind not in ("number", "series")]
    for _ in range(sets):
        mean = measure.average([pool[i] for i in random.integers(len(pool), size=grammars)])
        numbers = flat(mean)
        for name, (value, _) in truth.items():
            error = numbers.get(f"{name}_error", 0)
            hits[name] += [abs(numbers[name] - value) <= 2 * error] if error > 0 else []
        for name in curves:
            _, here, there = np.intersect1d(mean[name][0], whole[name][0], return_indices=True)
            _, values, errors = mean[name][:, here]
            hits[name] += list((abs(values - whole[name][1, there]) <= 2 * errors)[errors > 0])
    return {name: 100 * np.mean(found) if len(found) >= sets / 10 else None for name, found in hits.items()}


def print_table(points, grammars, sets):
    """Returns the least figure."""
    columns = {point: coverage(pool, truth, grammars, sets) for point, (pool, truth) in points.items()}
    print(f"\n{f'{grammars} grammars':26}N", *(f"{N:5.4g}" for N, _ in columns))
    print(f"{'':26}x", *(f"{x:5}" for _, x in columns))
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        cells = [
            "·" if column.get(name) is None else f"{column[name]:.0f}{points[point][1].get(name, ' p')[1]}"
            for point, column in columns.items()
        ]
        print(f"{name:27}", *(f"{cell:>5}" for cell in cells))
    return min(share for column in columns.values() for share in column.values() if share is not None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--grammars", type=int, nargs="+", default=[20], help="the sizes of a set")
    parser.add_argument("--sets", type=int, default=400)
    args = parser.parse_args()
    drawn = {(N, x): draw(N, x) for N in SIZES for x in TEMPERATURES}
    least = min(print_table(drawn, grammars, args.sets) for grammars in args.grammars)
    print(f"\nThe least coverage is {least:.0f}%.")
    sys.exit(int(least < LEAST))
