"""Sampling layered grammars on one thread, against Numba. Both give the words alone, as 16-bit numbers."""

import time
from functools import partial

import numpy as np

import harness
from hierarchy_baseline import hierarchy_rules, hierarchy_sample
from randlang.ensembles import FilteredTree, Lano, RandomHierarchy, VaryingHierarchy

TOKENS = 20_000_000
best_times = partial(harness.best_times, clock=time.process_time)


def against_numba(v, m, s, L):
    language, trees = RandomHierarchy(v, m, s, L).draw(seed=1), TOKENS // s**L
    rules = hierarchy_rules(v, m, s, L, np.random.default_rng(1))
    ours, theirs = best_times(
        lambda: language.sample(trees, threads=1), lambda: hierarchy_sample(rules, trees, 1), repeats=7
    )
    rates = f"{TOKENS / ours / 1e6:.0f} against {TOKENS / theirs / 1e6:.0f} M words/s"
    harness.report(f"sampling (v, m, s, L) = {v, m, s, L}", theirs / ours, at_least=2, detail=rates)


def rate(name, ensemble, then=lambda corpus: corpus, **options):
    language, tokens = ensemble.draw(seed=1), TOKENS // 5
    (seconds,) = best_times(lambda: then(language.sample(tokens=tokens, threads=1, **options)), repeats=3)
    harness.report(name, tokens / seconds / 1e6, unit="M words/s")


for size in (32, 8, 2, 6), (16, 16, 3, 4), (32, 8, 2, 9):
    against_numba(*size)
model = RandomHierarchy(32, 8, 2, 6)
rate("(32, 8, 2, 6) with derivations and levels", model, lambda corpus: corpus.levels(), derivations=True)
rate("(32, 8, 2, 6), distinct", model, distinct=True)
rate("(32, 8, 2, 6), Zipf rules", RandomHierarchy(32, 8, 2, 6, zipf_a=1))
rate("varying trees, v = 16, f = 1/4, L = 4", VaryingHierarchy(16, f=0.25, L=4))
rate("filtered trees, q = 4, L = 4, k = 2", FilteredTree(k=2))
rate("Allen-Zhu and Li, like cfg3f", Lano())
