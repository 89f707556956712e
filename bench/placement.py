"""How often the range of y holds the truth, and what `randlang text` says of books and of text without order.

python bench/placement.py [--cases 300] [--seed 7] [BOOK...]
"""

import argparse
from pathlib import Path

from harness import report

# isort: split
import numpy as np

import randlang as rl
from randlang.text import Text, compare
from randlang.text.matches import WORST_FIT

LIMITS = {"N": (4, 1e4), "T": (300, 1e9), "x": (0.005, 2), "y": (0.015, 1), "tokens": (3e3, 3e5)}
BANDS = {"N": (30, 1000), "T": (1e4, 1e7), "x": (0.03, 0.125), "y": (0.08, 0.25), "tokens": (2e4, 1e5)}
OTHER_TREES = [rl.Balanced(4), rl.FixedLength(20), rl.Bernoulli(mean_length=4)]


def as_text(ids):
    return Text.from_string(" ".join(map(str, ids.tolist())), unit="tokens")


def trial(rng, trees):
    """Each parameter is drawn evenly in its logarithm."""
    case = {name: np.exp(rng.uniform(*np.log(ends))) for name, ends in LIMITS.items()}
    seed, root, tokens = int(rng.integers(2**62)), [0, "uniform"][rng.integers(2)], int(case["tokens"])
    grammar = rl.Grammar.random(int(case["N"]), x=case["x"], T=int(case["T"]), y=case["y"], seed=seed)
    corpus = rl.Language(grammar, trees=trees, root=root).sample(tokens=tokens, seed=seed, threads=1)
    found = as_text(corpus.tokens[:tokens]).place()
    return case | {"low": found.low, "high": found.high, "found": found.y or np.nan, "misfit": found.misfit}


def summarise(name, cases):
    """Prints a row, and returns the share of the ranges that hold the truth."""
    y, low, high, found = (np.array([case[key] for case in cases]) for key in ("y", "low", "high", "found"))
    held, closed = (low <= y) & (y <= high), np.isfinite(found)
    width, miss = high[closed] / low[closed], np.exp(abs(np.log(found / y)))[closed] - 1
    sided = (low > 0.25) | (high < 0.25)
    wrong = sided & ((low > 0.25) != (y > 0.25))
    print(
        f"{name:22} {len(y):5} {held.mean():8.1%} {closed.mean():7.0%} {held[closed].mean():12.1%}"
        f" {np.median(width):9.2f} {np.median(miss):9.0%} {sided.sum():6} {wrong.sum():6}",
        flush=True,
    )
    return held.mean()


def coverage(count, seed):
    rng = np.random.default_rng(seed)
    cases = [trial(rng, rl.Bernoulli(mean_length=15)) for _ in range(count)]
    print("                       texts  covered  closed  of these ok  high/low  y off by  sided  wrong")
    share = summarise("all", cases)
    for name, (first, second) in BANDS.items():
        for low, high in zip((LIMITS[name][0], first, second), (first, second, LIMITS[name][1]), strict=True):
            summarise(f"{name} {low:g} to {high:g}", [case for case in cases if low <= case[name] < high])
    summarise("other trees", [trial(rng, OTHER_TREES[i % 3]) for i in range(count // 4)])
    print(f"said to fit no random language: {sum(case['misfit'] > WORST_FIT for case in cases)} of {count}")
    report("the range of y holds the truth", 100 * share, at_least=90, unit="%")


def describe(texts):
    for one in compare(texts):
        y, curves = one.placement, (one.information, one.shuffled_information, one.match_information)
        print(
            f"{Path(one.text.name).name:28} {one.text.tokens:7}",
            f" y {y.y or np.nan:.2f} ({y.low:.2f}–{y.high:.2f})  misfit {y.misfit:.1f}",
            f" Heaps {one.heaps.exponent:.3f}, shuffled {one.shuffled_heaps.exponent:.3f}",
            "  I(1), shuffled, match:",
            *(f"{curve[1, 0]:z.3f}" for curve in curves),
            f"  order: {one.information_sees_order}",
        )


def books(paths):
    keys = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz     "), 1_400_000)
    texts = [Text.read(path) for path in paths]
    shuffles = [text.shuffled(seed=1) for text in texts[:1]]
    for text in [*texts, *shuffles, Text.from_string("".join(keys), name="random typing")]:
        describe([text])
    if len(texts) > 1:
        print("at equal length:")
        describe(texts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("books", nargs="*")
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--seed", type=int, default=7)
    args = parser.parse_args()
    if args.cases:
        coverage(args.cases, args.seed)
    books(args.books)
