"""Scoring by bounds against batched NumPy, on one thread and in processor time.

python bench/large_grammars.py [PART ...]

The parts `vast` (N = 10⁴, tokens and windows) and `largest` (N = 10⁵) take minutes, and run only by name.
"""

import resource
import sys
import time
import warnings
from functools import cache, lru_cache, partial

from harness import best_times, report  # isort: skip

import numpy as np

import randlang as rl
from baselines import Inside
from inference import in_batches, rows

LENGTH = 32


def language(N, T, x=0.03):
    return rl.Language(rl.Grammar.random(N, x=x, T=T, y=0.06, seed=1))


def own_sentences(lang, count, length=LENGTH):
    fixed = rl.Language(lang.grammar, trees=rl.FixedLength(length))
    return fixed.sample(count).tokens.reshape(count, length).astype(np.int64)


def timed(method, sentences):
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        result = method(sentences, threads=1, progress=False)
    return time.process_time() - start, result


@cache
def numpy_seconds(N, method="log_prob"):
    """For one sentence, at NumPy's best batch size."""
    lang, count = language(N, 1000), 1024 // N
    baseline, sentences = Inside(*rows(lang), np.eye(N)[0], lang.trees.p_emit), own_sentences(lang, count)
    jobs = [in_batches(getattr(baseline, method), sentences, size) for size in (1, count // 2, count)]
    return min(best_times(*jobs, repeats=1, clock=time.process_time)) / count


def widths(lang, count, length=LENGTH):
    """Report the time and the width of the bounds."""
    seconds, (lower, upper) = timed(lang.log_prob_bounds, own_sentences(lang, count, length))
    width, grammar = (upper - lower) / length, lang.grammar
    detail = (
        f"{np.sum(width <= 1e-4)} of {count} within 1e-4 a word; median width {np.median(width):.1e} a word"
    )
    name = f"bounds, N = {grammar.N}, T = {grammar.T}, x = {grammar.x}, {length} words"
    report(name, 1e3 * seconds / count, unit="ms", detail=detail)


@lru_cache(maxsize=1)
def indexed(N, T, x=0.03):
    lang = language(N, T, x)
    seconds, _ = timed(lang.log_prob_bounds, own_sentences(lang, 1, 1))
    report(f"index, N = {N}, T = {T}, x = {x}", seconds, unit="s")
    return lang


def targets():
    for N, T, count, against, target in (
        (128, 1000, 300, 128, 5),
        (256, 1000, 300, 256, 30),
        (1000, 50_000, 500, 64, 1),
        (10_000, 50_000, 1000, 128, 2),
    ):
        lang = indexed(N, T)
        sentences = own_sentences(lang, count)
        timed(lang.log_prob, sentences[:1])
        if N <= 256:
            lang._scorer.log_prob(lang._read([[0, 1]]), 1)  # writes out the chart's rules, as NumPy's are
        seconds, logs = timed(lang.log_prob, sentences)
        detail = f"{1e3 * seconds / count:.2f} ms a sentence, against {1e3 * numpy_seconds(against):.1f} ms"
        name = f"log_prob, N = {N}, T = {T}, over NumPy at N = {against}"
        report(name, numpy_seconds(against) * count / seconds, at_least=target, detail=detail)
        report(f"    with a number, of {count}", 100 * np.isfinite(logs).mean(), at_least=99.9, unit="%")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    report("peak memory", peak, at_most=3, unit="GB")


def token_rate(lang, count):
    """Report the time for the tables, and return that for one sentence, with the share that has a number."""
    name, sentences = f"N = {lang.grammar.N}, T = {lang.grammar.T}", own_sentences(lang, count)
    report(f"tables for prefixes, {name}", timed(lang.token_log_probs, [])[0], unit="s")
    seconds, logs = timed(lang.token_log_probs, sentences)
    detail = f"{np.isfinite(logs).sum()} of {len(logs)} tokens have a number"
    report(f"token_log_probs, {name}", 1e3 * seconds / count, unit="ms", detail=detail)
    return seconds / count


def floor(lang, windows):
    corpus = lang.sample(tokens=1e5)
    stream = np.insert(corpus.tokens.astype(np.int32), corpus.offsets[1:], lang.vocabulary_size)
    name = f"N = {lang.grammar.N}, {type(lang.trees).__name__}"
    report(
        f"tables for windows, {name}",
        timed(partial(rl.inference.window_log_probs, lang), stream[:1])[0],
        unit="s",
    )
    seconds, found = timed(partial(rl.inference.loss_floor, lang, context=256, windows=windows), stream)
    detail = f"a window; {found.value:.3f} ± {found.error:.3f} from {windows}"
    report(f"loss_floor at context 256, {name}", 1e3 * seconds / windows, unit="ms", detail=detail)


def tokens():
    lang = indexed(256, 1000)
    lang._scorer.token_log_probs(lang._read([[0, 1]]), 2, 1)
    ours, theirs = token_rate(lang, 100), numpy_seconds(256, "next_token")
    report(
        "token_log_probs, N = 256, over NumPy",
        theirs / ours,
        at_least=10,
        detail=f"against {1e3 * theirs:.0f} ms",
    )
    lang = indexed(1000, 50_000)
    token_rate(lang, 100)
    sentences = own_sentences(lang, 10)
    for name, method in ("next_token, top 10", partial(lang.next_token, top=10)), ("parse", lang.parse):
        report(f"{name}, N = 1000", 1e3 * timed(method, sentences)[0] / len(sentences), unit="ms")
    floor(lang, 20)
    floor(rl.Language(lang.grammar, trees=rl.Balanced(7)), 20)


def vast():
    lang = indexed(10_000, 50_000)
    token_rate(lang, 30)
    floor(lang, 8)
    floor(rl.Language(lang.grammar, trees=rl.Balanced(7)), 8)


def choice():
    """log_prob against the chart alone: at a language's first call, and after it."""
    for N, T, x, count, shuffled in (
        (32, 1000, 0.03, 100, False),
        (64, 1000, 0.03, 40, False),
        (128, 1000, 0.25, 10, False),
        (128, 1000, 0.08, 10, False),
        (128, 27, 0.03, 10, False),
        (128, 1000, 0.03, 10, True),
    ):
        sentences = own_sentences(language(N, T, x), count)
        if shuffled:
            sentences = np.random.default_rng(0).permuted(sentences, axis=1)
        one, other = language(N, T, x), language(N, T, x)
        jobs = (
            lambda lang=one, s=sentences: lang.log_prob(s, threads=1, progress=False),
            lambda lang=other, s=sentences: lang._scorer.log_prob(lang._read(s), 1),
        )
        first, later = (best_times(*jobs, repeats=repeats, clock=time.process_time) for repeats in (1, 2))
        name = f"log_prob over the chart, N = {N}, T = {T}, x = {x}" + ", shuffled" * shuffled
        detail = f"the first call takes {first[0]:.2f} s, against {first[1]:.2f} s"
        report(name, later[0] / later[1], at_most=1.1, detail=detail)


def elsewhere():
    for x in 0.01, 0.06:
        widths(indexed(1000, 50_000, x), 50)
    lang = indexed(1000, 50_000)
    widths(lang, 30, 128)
    widths(lang, 3, 512)
    corpus = lang.sample(tokens=20_000)
    seconds, logs = timed(lang.log_prob, corpus)
    detail = (
        f"{len(corpus)} sentences of up to {np.diff(corpus.offsets).max()} words; {np.isnan(logs).sum()} NaN"
    )
    report(
        "log_prob, a default Bernoulli corpus, N = 1000",
        1e3 * seconds / len(corpus.tokens),
        unit="ms",
        detail="a word; " + detail,
    )


def largest():
    widths(indexed(100_000, 50_000), 30)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (targets, choice, tokens, elsewhere, vast, largest)}
    for name in sys.argv[1:] or list(parts)[:-2]:
        parts[name]()
