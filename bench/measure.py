"""Measuring against sampling alone, against NumPy, and the share of a tiny task spent in Python."""

from harness import best_times, report  # isort: skip

import time
from unittest import mock

import numpy as np

import randlang as rl
from randlang import _core


def language(N, x, seed=0):
    return rl.Language(rl.Grammar.random(N, x=x, T=1000, y=0.1, seed=seed))


def numpy_counts(corpus, N):
    """The growth curves and spectra of rules, word rules and words."""
    a, b, c = corpus.rules.astype(np.int64).T
    for keys in (a * N + b) * N + c, corpus.hidden.astype(np.int64) * 1000 + corpus.tokens, corpus.tokens:
        _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
        np.searchsorted(np.sort(firsts), np.geomspace(1, len(keys), 60))
        np.unique(counts, return_counts=True)


def throughput(N, x, tokens):
    lang = language(N, x)
    options = {"tokens": tokens, "threads": 1}
    corpus = lang.sample(**options, derivations=True)
    sampling, measuring, counting = best_times(
        lambda: sum(1 for _ in lang.stream(**options, derivations=True)),
        lambda: rl.measure.sampled(lang, **options),
        lambda: rl.measure.counted(corpus, what="rules,words", threads=1),
        repeats=2,
    )
    name = f"N = {N:g}, x = {x}"
    rate = f"{tokens / measuring:.2g} tokens/s"
    report(f"{name}: sampling and measuring / sampling", measuring / sampling, detail=rate)
    if N <= 1e6:
        (baseline,) = best_times(lambda: numpy_counts(corpus, int(N)), repeats=1)
        report(f"{name}: counts against NumPy", baseline / counting, at_least=2)


def overhead(N, tokens, tasks=2000):
    inside = 0

    def timed(*arguments, core=_core.measure_source):
        nonlocal inside
        start = time.perf_counter()
        result = core(*arguments)
        inside += time.perf_counter() - start
        return result

    with mock.patch.object(_core, "measure_source", timed):
        start = time.perf_counter()
        for seed in range(tasks):
            lang = rl.Language(rl.Grammar.random(N, x=0.03, seed=seed))
            rl.measure.sampled(lang, tokens=tokens, seed=seed, threads=1)
        total = time.perf_counter() - start
    name = f"N = {N}, {tokens:g} tokens a task: time outside C++"
    report(
        name, 100 * (1 - inside / total), at_most=10, unit="%", detail=f"{1e6 * total / tasks:.0f} µs a task"
    )


if __name__ == "__main__":
    for setting in (
        (40, 0.03, 4e6),
        (40, 1, 4e6),
        (1000, 0.03, 4e6),
        (1000, 1, 2e6),
        (1e6, 0.03, 1e6),
        (1e9, 0.03, 5e5),
    ):
        throughput(*setting)
    overhead(10, 1e3)
    overhead(10, 1e4)
    overhead(40, 1e4)
