"""Exact inference against batched NumPy, and a large sparse grammar against NLTK's chart parser.

python bench/inference.py [GRAMMAR SENTENCES] [--only PART]

GRAMMAR and SENTENCES are CommandTalk's files from the `large_grammars` package of NLTK's data.
"""

import argparse
import subprocess
import sys
import time
import warnings
from pathlib import Path

from harness import best_times, report  # isort: skip

import numpy as np

import randlang as rl

LENGTH, WORDS = 32, 100
PAST_HALVES = {32: 96, 64: 72, 128: 64}  # lengths at which the chart takes all of NumPy's operations
BATCH_SIZES = 4, 8, 16, 32, 64, 256  # at which NumPy is tried


def language(N, x, trees=None):
    return rl.Language(rl.Grammar.random(N, x=x, T=WORDS, seed=1), trees=trees)


def own_sentences(lang, count):
    fixed = rl.Language(lang.grammar, trees=rl.FixedLength(LENGTH))
    return fixed.sample(count).tokens.reshape(count, LENGTH).astype(np.int64)


def long_sentences(N, length):
    return np.random.default_rng(0).integers(WORDS, size=(max(2, 256 // N), length))


def rows(lang):
    """The normalised rules and word rules."""
    tables = lang.grammar.log_weights().reshape(lang.grammar.N, -1), lang.grammar.log_word_weights()
    M, words = (np.exp(X - X.max(1, keepdims=True)) for X in tables)
    return (M / M.sum(1, keepdims=True)).reshape((len(M),) * 3), words / words.sum(1, keepdims=True)


def gemm_rate():
    """Operations a second in NumPy's float32 matrix product."""
    a = np.ones((2048, 2048), np.float32)
    out = np.empty_like(a)
    return 2 * len(a) ** 3 / best_times(lambda: np.matmul(a, a, out=out))[0]


def operations(N, lengths):
    """N³ multiply-adds for each span of two words or more, and N² for each of its splits."""
    n = np.asarray(lengths, float)
    return 2 * (N**3 * n * (n - 1) / 2 + N**2 * (n**3 - n) / 6).sum()


def in_batches(method, sentences, size):
    return lambda: [method(sentences[i : i + size]) for i in range(0, len(sentences), size)]


def compare(name, ours, theirs, sentences, target):
    """Judges us against the baseline at its best batch size, one that fits in cache; returns our time."""
    count = len(sentences)
    sizes = [*(size for size in BATCH_SIZES if size < count), count]
    jobs = [in_batches(theirs, sentences, size) for size in sizes]
    mine, *others = best_times(in_one_thread(ours, sentences), *jobs, repeats=2)
    best, size = min(zip(others, sizes, strict=True))
    detail = f"{count / mine:.0f} sentences/s; NumPy in batches of {size}"
    report(name, best / mine, at_least=target, detail=detail)
    report(f"    against NumPy in one batch of {count}", others[-1] / mine)
    return mine


def charts():
    from baselines import Inside  # needs Numba, as the other parts do not

    peak = gemm_rate()
    report("float32 GEMM, one thread", peak / 1e9, unit="G/s")
    for N, count, targets in (32, 128, (3, 3)), (64, 64, (2, 2)), (128, 16, (2, 1.5)):
        for x in 0.02, 0.25:
            lang = language(N, x)
            sentences = own_sentences(lang, count)
            baseline = Inside(*rows(lang), np.eye(N)[0], lang.trees.p_emit)
            for name, target in zip(("log_prob", "next_token"), targets, strict=True):
                methods = getattr(lang, name), getattr(baseline, name)
                seconds = compare(f"{name}, N = {N}, x = {x}", *methods, sentences, target)
                done = operations(N, [LENGTH] * count)
                report("    NumPy's operations, as a share of GEMM", 100 * done / seconds / peak, unit="%")
        for length in sorted({64, PAST_HALVES[N]}):
            long = long_sentences(N, length)
            (seconds,) = best_times(in_one_thread(lang.log_prob, long), repeats=3)
            share = 100 * operations(N, [length] * len(long)) / seconds / peak
            way = "plain chart" if length == PAST_HALVES[N] else "NumPy's operations"
            report(f"share of GEMM, N = {N}, {length} words, {way}", share, at_least=90, unit="%")


def awkward():
    """Sizes off the vector length, and mixed lengths, against the better share of N = 32 and N = 64.

    That share gains from halves, which the long sentences of a Bernoulli corpus do not.
    """
    peak = gemm_rate()

    def share(lang, sentences, repeats=5):
        (seconds,) = best_times(lambda: lang.log_prob(sentences, threads=1), repeats=repeats)
        return operations(lang.grammar.N, [len(s) for s in sentences]) / seconds / peak

    languages = {N: language(N, 0.02) for N in (32, 40, 50, 64)}
    shares = {N: share(lang, own_sentences(lang, 64)) for N, lang in languages.items()}
    best = max(shares[32], shares[64])
    for N in 40, 50:
        report(
            f"share of GEMM kept, N = {N}", shares[N] / best, at_least=0.75, detail=f"{shares[N]:.0%} of GEMM"
        )
    for N in 32, 40:
        corpus = languages[N].sample(500, seed=1)
        mixed = share(languages[N], corpus, repeats=1)
        detail = f"{mixed:.0%} of GEMM; the longest has {np.diff(corpus.offsets).max()} words"
        report(f"share of GEMM kept, Bernoulli corpus, N = {N}", mixed / best, at_least=0.75, detail=detail)


def learning():
    """An EM pass reverses the plain chart, so it is judged by that chart's inside pass at its best rate."""
    for N, count in (32, 128), (64, 32), (128, 16):
        long = long_sentences(N, PAST_HALVES[N])
        plain_pass = in_one_thread(language(N, 0.25).log_prob, long)
        scale = operations(N, [LENGTH] * count) / operations(N, [PAST_HALVES[N]] * len(long))
        for x in 0.02, 0.25:
            lang = language(N, x)
            sentences = own_sentences(lang, count)
            jobs = [in_one_thread(method, sentences) for method in (lang.log_prob, lang.expected_counts)]
            halves, counts, plain = best_times(*jobs, plain_pass, repeats=2, clock=time.process_time)
            name = f"EM pass in plain inside passes, N = {N}, x = {x}"
            report(name, counts / (plain * scale), at_most=3.5, detail=f"{counts / halves:.1f} by halves")


def in_one_thread(method, sentences):
    return lambda: method(sentences, threads=1, progress=False)


def numpy_propagation(lang):
    """Batched, rescaled belief propagation on balanced trees in float32."""
    M, words = (table.astype(np.float32) for table in rows(lang))
    N, rules, words = len(M), np.ascontiguousarray(M.reshape(len(M), -1).T), np.ascontiguousarray(words.T)

    def log_prob(sentences):
        level, log_scale = words[sentences], 0.0
        while level.shape[1] > 1:
            pairs = np.einsum("sib,sic->sibc", level[:, ::2], level[:, 1::2])
            level = (pairs.reshape(-1, N * N) @ rules).reshape(len(sentences), -1, N)
            top = level.max(-1, keepdims=True)
            level /= top
            log_scale += np.log(top).sum((1, 2), dtype=float)
        return np.log(level[:, 0, 0]) + log_scale

    return log_prob


def balanced():
    for N, count in (16, 4096), (32, 2048), (64, 512), (128, 128):
        for x in 0.02, 0.25:
            lang = language(N, x, rl.Balanced(5))
            sentences = lang.sample(count).tokens.reshape(count, -1).astype(np.int64)
            compare(f"balanced trees, N = {N}, x = {x}", lang.log_prob, numpy_propagation(lang), sentences, 2)


def formats():
    """A grammar read from text against the same one in binary, in processor time."""
    for N, trees, count in (
        (8, None, 300),
        (40, None, 30),
        (8, rl.Balanced(5), 5000),
        (32, rl.Balanced(5), 500),
    ):
        lang = language(N, 0.05, trees)
        with warnings.catch_warnings(action="ignore"):
            rules = rl.Language.from_text(lang.to_text())
        sentences = lang.sample(count).tokens.reshape(count, -1) if trees else own_sentences(lang, count)
        words = sentences.astype(str).tolist()
        for name in "log_prob", "next_token", "expected_counts", "parse":
            jobs = [in_one_thread(getattr(one, name), words) for one in (lang, rules)]
            binary, text = best_times(*jobs, repeats=3, clock=time.process_time)
            label = f".pcfg over .rlg, {name}, N = {N}, {'balanced' if trees else 'Bernoulli'}"
            report(label, text / binary, at_most=1.5)


MEMORY = """
import re, sys, numpy as np, randlang as rl
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
lang = rl.Language(rl.Grammar.random(16, x=0.25))
sentences = np.ones((int(sys.argv[1]), 8), np.uint16)
before = peak()
lang.log_prob(sentences, threads=1)
print(peak() - before - 16 * len(sentences) / 2**20)
"""


def scaling():
    lang = language(32, 0.25)
    sentences = own_sentences(lang, 1024)
    for method in lang.log_prob, lang.next_token, lang.expected_counts:
        one, two = best_times(
            in_one_thread(method, sentences), lambda m=method: m(sentences, threads=2), repeats=3
        )
        report(f"two threads, {method.__name__}", one / two, at_least=1.8)
    batch, singly = best_times(
        in_one_thread(lang.log_prob, sentences), in_batches(lang.log_prob, sentences, 1), repeats=2
    )
    report("one sentence a call, in batched time", singly / batch)
    for count in 10**5, 10**6:
        megabytes = float(subprocess.check_output([sys.executable, "-c", MEMORY, str(count)]))
        report(f"memory beside offsets and results, {count} sentences", megabytes, unit="MB")


def sparse(grammar, sentence_file):
    import nltk

    lines = [
        line.split(":", 1) for line in sentence_file.read_text("latin-1").splitlines() if line[:1].isdigit()
    ]
    sentences = [text.split() for _, text in lines]
    with warnings.catch_warnings(action="ignore"):
        lang = rl.Language.read(grammar)
        parsed = lang.log_prob(sentences) > -np.inf
        agreed = np.sum(parsed == [int(count) > 0 for count, _ in lines])
    report("sentences that parse exactly when the file says so", agreed, at_least=len(lines), unit="")
    # NLTK is slow, and refuses words that the grammar lacks.
    some = [words for words in sentences if set(words) <= set(lang.word_names)][::8]
    cfg = nltk.CFG.fromstring(grammar.read_text("latin-1"))
    (ours,) = best_times(in_one_thread(lang.log_prob, some))
    for parser in nltk.ChartParser(cfg), nltk.LeftCornerChartParser(cfg):
        start = time.perf_counter()
        for words in some:
            parser.chart_parse(words)
        ratio, name = (time.perf_counter() - start) / ours, type(parser).__name__
        report(
            f"log_prob against NLTK's {name}",
            ratio,
            at_least=100,
            detail=f"{len(some) / ours:.0f} sentences/s",
        )


def main():
    parts = {part.__name__: part for part in (charts, awkward, learning, balanced, formats, scaling)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("grammar", nargs="?", type=Path)
    parser.add_argument("sentences", nargs="?", type=Path)
    parser.add_argument("--only", choices=[*parts, "sparse"])
    given = parser.parse_args()
    if given.grammar:
        sentences = given.sentences or given.grammar.with_name(f"{given.grammar.stem}_sentences.txt")
        parts["sparse"] = lambda: sparse(given.grammar, sentences)
    elif given.only == "sparse":
        parser.error("the sparse part needs GRAMMAR")
    for name, part in parts.items():
        if given.only in (None, name):
            part()


if __name__ == "__main__":
    main()
