"""Reading and sampling users' grammars, against NLTK. Name a grammar file to time reading that too."""

import harness  # isort: skip

import random
import sys
import warnings
from itertools import islice
from pathlib import Path

import nltk
import numpy as np

import randlang as rl


def sparse_text(symbols, branching=0.45):
    """One strongly connected component, with six rules for each symbol."""
    children = np.random.default_rng(0).integers(symbols, size=(symbols, 4, 2))
    lines = []
    for a, row in enumerate(children):
        lines += [f"A{a} -> A{b} A{c} [{branching / 4}]" for b, c in row]
        lines += [f"A{a} -> '{kind}{a % 500}' [{(1 - branching) / 2}]" for kind in "vw"]
    return "\n".join(lines)


def python_sampler(grammar):
    """NLTK has no sampler for PCFGs, so this is the loop that its users write."""
    rows = {}
    for head in {rule.lhs() for rule in grammar.productions()}:
        rules = grammar.productions(lhs=head)
        rows[head] = [rule.rhs()[::-1] for rule in rules], np.cumsum([rule.prob() for rule in rules]).tolist()
    while True:
        stack = [grammar.start()]
        while stack:
            if isinstance(item := stack.pop(), str):
                yield item
            else:
                stack += random.choices(rows[item][0], cum_weights=rows[item][1])[0]


def reading(name, text, reader):
    ours, theirs = harness.best_times(lambda: rl.Language.from_text(text), lambda: reader(text), repeats=2)
    harness.report(f"read and convert {name}; NLTK only reads", theirs / ours, detail=f"{ours:.3f} s")


def main():
    warnings.simplefilter("ignore")
    text = sparse_text(5000)
    reading("30,000 rules", text, nltk.PCFG.fromstring)
    for path in sys.argv[1:]:
        reading(Path(path).name, Path(path).read_text("latin-1"), nltk.CFG.fromstring)

    larger = sparse_text(40_000)
    small, large = harness.best_times(
        *(lambda t=t: rl.Language.from_text(t) for t in (text, larger)), repeats=2
    )
    harness.report("time for 8 times the symbols (N³ would be 512)", large / small, detail=f"{large:.2f} s")

    language, words = rl.Language.from_text(text), python_sampler(nltk.PCFG.fromstring(text))
    ours, theirs = harness.best_times(
        lambda: language.sample(tokens=5e6, threads=1), lambda: list(islice(words, 50_000)), repeats=3
    )
    harness.report("sample, against a Python loop", 100 * theirs / ours, detail=f"{5 / ours:.1f} M words/s")


if __name__ == "__main__":
    main()
