"""The jobs of interfaces.py."""

import os
from itertools import islice
from tempfile import mkdtemp

import numpy as np

import randlang as rl
from interface_cases import Hierarchy, Sweep

TENSORS = [(3, 0.3, 5, 0, 1), (53, 0.004, 777, 0, 1), (115, 7, 777, 0, 1)]
CORPORA = [(7, 0.3, 11, 0, 1), (53, 0.004, 777, 0, 3e5), (53, 7, 777, 0, 3e6)]
HUGE = [(77_777, 0.15, 1e9, 0, 1), (777, 0.15, 1e9, 0, 3e4), (777_777, 0.15, 1e9, 0, 3e5)]
LONG = [(53, 0.07, 777, 101, 1), (53, 0.07, 777, 101, 3e4), (53, 0.07, 777, 3_000_001, 10)]
GLOBAL = [(7, 0.3, 11, 0, 1), (23, 0.004, 777, 0, 1e4), (53, 7, 777, 0, 1e5)]
COUNTS = [(7, 0.3, 11, 0, 10), (53, 0.004, 777, 0, 3e4), (5_003, 0.7, 5e4, 0, 3e5)]
CHARTS = [(7, 0.3, 11, 5, 1), (23, 0.004, 777, 21, 300), (37, 7, 777, 301, 1)]
SUMS = [(7, 0.3, 11, 0, 1), (23, 0.004, 777, 0, 30), (53, 7, 777, 0, 300)]
THEORY = [(7, 0.3, 11, 0, 3), (53, 0.004, 777, 0, 3e3), (7e8, 7, 1e9, 0, 1e10)]
BOOKS = [(53, 0.07, 5e4, 21, 100), (503, 0.07, 5e4, 21, 1e4), (503, 0.07, 5e4, 21, 1e5)]
RULES = [(3, 0.3, 5, 0, 1), (23, 0.07, 777, 0, 1), (53, 0.07, 777, 0, 1)]
LAYERS = [Hierarchy, (5, 2, 2, 2, 1), (23, 7, 3, 4, 3e4), (61, 11, 2, 11, 2e3)]
BELIEFS = [Hierarchy, (5, 2, 2, 2, 1), (23, 7, 3, 4, 100), (61, 11, 2, 9, 3)]
WINDOWS = [(7, 0.3, 11, 0, 1), (23, 0.004, 777, 0, 30), (23, 7, 777, 0, 100)]
BANKS = [(7, 0.03, 53, 9, 100), (53, 0.004, 5e3, 21, 1e3), (53, 0.004, 5e3, 21, 1e4)]
FROZEN = [(211, 0.03, 777, 7, 1), (211, 0.03, 777, 21, 30), (1_511, 0.02, 5e4, 21, 30)]
SWEEPS = [Sweep, (7, 6), (23, 30), (70, 100)]


def sampling(c):
    return c.language.sample(c.count, threads=1)


def writer(format):
    return (
        lambda c: rl.write_corpus(c.language, os.devnull, format=format, sentences=c.count, threads=1),
        lambda c: f"sample {c.options} --sentences {c.count} --format {format} --threads 1",
    )


def reading(suffix):
    return f"read_corpus, {suffix}", None, BOOKS[:2], lambda c: rl.read_corpus(c.file(suffix)), None


def measuring(what, sizes):
    def job(c):
        return rl.measure.sampled(c.language, sentences=c.count, what=what, threads=1)

    return f"measure {what}", None, sizes, job, None


def marked_up(suffix):
    return f"Text.read, {suffix}", None, BOOKS[:2], lambda c: rl.text.Text.read(c.book(suffix)), None


def scoring(command):
    return lambda c: f"{command} {c.file('rlg')} {c.file('txt')} --threads 1"


def packed(c, **options):
    data = rl.torch.PackedDataset(c.language, batch_size=c.count, context=47, threads=1, **options)
    return list(islice(data, 2))


def evaluation(c):
    classes = c.language.vocabulary_size + 1
    return rl.evaluate(
        c.language,
        lambda x: x.new_zeros(*x.shape, classes).float(),
        context=47,
        rows=c.count + 1,
        samples=c.count,
        threads=1,
    )


# name, job of bench_core, sizes (of a Case, unless a class comes first), the Python call, the command
JOBS = [
    ("log_weights", "log_weights", TENSORS, lambda c: c.grammar.log_weights(threads=1), None),
    ("log_weight", None, HUGE, lambda c: c.grammar.log_weight(0, 1, np.arange(c.count) % c.N), None),
    ("sample", "sample", CORPORA + HUGE + LONG, sampling, None),
    (
        "sample, derivations",
        None,
        COUNTS,
        lambda c: c.language.sample(c.count, derivations=True, threads=1),
        None,
    ),
    (
        "sample, global",
        "sample_global",
        GLOBAL,
        lambda c: c.weighed.sample(c.count, threads=1),
        lambda c: f"sample {c.options} --sentences {c.count} --measure global --threads 1",
    ),
    ("write text", "write_text", CORPORA, *writer("text")),
    ("write bin", "write_bin", CORPORA, *writer("bin")),
    ("write jsonl", None, COUNTS, *writer("jsonl")),
    ("write trees", None, COUNTS, *writer("trees")),
    ("write parquet", None, COUNTS, *writer("parquet")),
    ("write arrow", None, COUNTS, *writer("arrow")),
    *map(reading, ("txt", "jsonl", "trees", "parquet", "arrow", "bin")),
    (
        "measure, simulate",
        "measure",
        COUNTS,
        lambda c: rl.measure.sampled(c.language, sentences=c.count, threads=1),
        lambda c: f"simulate {c.options} --sentences {c.count} --grammars 1 --threads 1",
    ),
    ("measure.exact", None, TENSORS, lambda c: rl.measure.exact(c.language, threads=1), None),
    ("measure.counted", None, COUNTS, lambda c: rl.measure.counted(c.corpus, threads=1), None),
    ("thermodynamics", None, GLOBAL, lambda c: c.weighed.thermodynamics(c.corpus, threads=1), None),
    (
        "log_partition",
        "log_partition",
        SUMS,
        lambda c: c.weighed.log_partition(sentences=c.count, tokens=15 * c.count, threads=1),
        None,
    ),
    (
        "saddle_point",
        "saddle_point",
        SUMS,
        lambda c: c.weighed.saddle_point(sentences=c.count, tokens=15 * c.count),
        None,
    ),
    ("theory.row_average", "row_average", THEORY, lambda c: rl.theory.row_average(N=c.N, x=c.x), None),
    ("theory.spectrum", "spectrum", THEORY, lambda c: rl.theory.spectrum(N=c.N, x=c.x, n=15 * c.count), None),
    (
        "theory.predict, theory",
        None,
        THEORY,
        lambda c: rl.theory.predict(N=c.N, x=c.x, T=c.T, y=c.x, n=15 * c.count),
        lambda c: f"theory {c.options} -n {15 * c.count}",
    ),
    (
        "log_prob, score",
        "log_prob",
        CHARTS,
        lambda c: c.scorer.log_prob(c.corpus, threads=1),
        scoring("score"),
    ),
    ("next_token", "next_token", CHARTS, lambda c: c.scorer.next_token(c.corpus, threads=1), None),
    ("parse", "parse", CHARTS, lambda c: c.scorer.parse(c.corpus, threads=1), scoring("parse")),
    (
        "expected_counts",
        "expected_counts",
        CHARTS,
        lambda c: c.scorer.expected_counts(c.corpus, threads=1),
        None,
    ),
    (
        "fit, 3 passes",
        None,
        CHARTS,
        lambda c: c.scorer.fit(c.corpus, iterations=3, threads=1),
        scoring("fit --iterations 3 -o fitted.rlg"),
    ),
    ("sample_parses", None, CHARTS, lambda c: c.scorer.sample_parses(c.corpus, threads=1), None),
    ("posterior", None, CHARTS, lambda c: c.scorer.posterior(c.corpus[0]), None),
    (
        "best_loss",
        None,
        CHARTS,
        lambda c: rl.inference.best_loss(c.scorer, context=c.length, sentences=c.count, threads=1),
        None,
    ),
    (
        "Language.read",
        None,
        RULES,
        lambda c: rl.Language.read(c.file("pcfg")),
        lambda c: f"sample {c.file('pcfg')}",
    ),
    (
        "Text.read, text",
        None,
        BOOKS,
        lambda c: rl.text.Text.read(c.file("txt")),
        lambda c: f"text {c.file('txt')} --json",
    ),
    (
        "Treebank.read, treebank",
        None,
        BOOKS,
        lambda c: rl.text.Treebank.read(c.file("trees")),
        lambda c: f"treebank {c.file('trees')} --json --threads 1",
    ),
    (
        "context",
        None,
        SUMS[:2],
        lambda c: rl.text.language_curve(c.scorer, threads=1),
        lambda c: f"context {c.options} --json --threads 1",
    ),
    ("layered sample", "layered_sample", LAYERS, sampling, writer("bin")[1]),
    (
        "layered levels",
        "layered_levels",
        LAYERS,
        lambda c: c.language.sample(c.count, derivations=True, threads=1).levels(),
        None,
    ),
    ("layered ancestors", None, LAYERS[:3], lambda c: c.corpus.ancestors(), None),
    ("layered redraw", None, LAYERS, lambda c: c.corpus.redraw(1, 0), None),
    (
        "layered distinct",
        "layered_distinct",
        LAYERS,
        lambda c: c.language.sample(c.count, distinct=True, threads=1),
        lambda c: writer("bin")[1](c) + " --distinct",
    ),
    (
        "layered log_prob, score",
        "layered_log_prob",
        BELIEFS,
        lambda c: c.scorer.log_prob(c.corpus, threads=1),
        scoring("score"),
    ),
    ("layered marginals", None, BELIEFS, lambda c: c.scorer.marginals(c.noisy, threads=1), None),
    ("layered posterior", None, BELIEFS, lambda c: c.scorer.posterior(c.corpus[0]), None),
    ("layered expected_counts", None, BELIEFS, lambda c: c.scorer.expected_counts(c.corpus, threads=1), None),
    ("layered plateaus", None, BELIEFS, lambda c: c.scorer.plateaus(threads=1), None),
    ("ancestors", None, COUNTS[:2], lambda c: c.corpus.ancestors(8), None),
    ("distinct", None, COUNTS, lambda c: c.language.sample(c.count, distinct=True, threads=1), None),
    ("marginals", None, CHARTS, lambda c: c.language.marginals(c.noisy, threads=1), None),
    ("sample_posterior", None, CHARTS, lambda c: c.language.sample_posterior(c.noisy, threads=1), None),
    ("limited sample", None, CORPORA[:2], lambda c: c.limited.sample(c.count, threads=1), None),
    ("limited next_token", None, CHARTS, lambda c: c.limited.next_token(c.corpus, threads=1), None),
    (
        "entropy",
        "entropy",
        SUMS,
        lambda c: rl.inference.entropy(c.language, 1000 + 15 * c.count, threads=1),
        lambda c: f"entropy {c.options} --tokens {1000 + 15 * c.count} --threads 1",
    ),
    *(measuring(what, COUNTS) for what in ("learning", "information", "heat")),
    *(measuring(what, COUNTS[:2]) for what in ("correlations", "stationary", "mixing")),
    ("complete", None, CHARTS[:2], lambda c: c.scorer.complete(c.corpus, threads=1), None),
    ("log_prob_bounds", None, FROZEN, lambda c: c.scorer.log_prob_bounds(c.corpus, threads=1), None),
    ("theory.replica", None, TENSORS[::2], lambda c: rl.theory.replica(N=c.N, x=c.x, rho=0.07), None),
    (
        "overlap",
        None,
        BOOKS,
        lambda c: rl.corpus_overlap(c.file("txt"), c.file("bin")),
        lambda c: f"overlap {c.file('txt')} {c.file('bin')}",
    ),
    ("torch, packed", None, [*SUMS[:2], COUNTS[1]], packed, None),
    ("torch, packed with log_probs", None, WINDOWS, lambda c: packed(c, log_probs=True), None),
    ("torch, evaluate", None, WINDOWS, evaluation, None),
    (
        "parse with a treebank",
        None,
        BANKS,
        lambda c: c.parser.parse(c.language.sample(10, seed=1).lines(), threads=1),
        None,
    ),
    ("grammar for parsing", None, BANKS, lambda c: c.bank.language(for_parsing=True), None),
    ("parseval", None, BANKS, lambda c: c.bank.evaluate(c.bank.trees()), None),
    ("rule list, sample", None, BANKS, lambda c: c.parser.sample(c.count, threads=1), None),
    (
        "rule list, derivations",
        None,
        BANKS,
        lambda c: c.parser.sample(c.count, derivations=True, threads=1),
        None,
    ),
    *map(marked_up, ("html", "md", "csv", "json")),
    *(measuring(what, COUNTS[:2]) for what in ("overlap", "symbols", "blocks")),
    measuring("ambiguity", CHARTS[:2]),
    ("top tokens", None, CHARTS, lambda c: c.scorer.next_token(c.corpus, top=3, threads=1), None),
    (
        "surprisals",
        None,
        CHARTS,
        lambda c: c.scorer.surprisals(c.corpus, threads=1),
        scoring("score --surprisal"),
    ),
    ("fill_masks", None, CHARTS, lambda c: c.scorer.fill_masks(c.masked, threads=1), None),
    ("infill", None, CHARTS, lambda c: c.scorer.infill(c.masked, threads=1), None),
    (
        "loss_floor",
        None,
        [(7, 0.3, 11, 0, 30), *WINDOWS[1:]],
        lambda c: rl.inference.loss_floor(c.language, c.file("bin"), context=47, threads=1),
        lambda c: f"score {c.file('rlg')} {c.file('bin')} --context 47 --threads 1",
    ),
    ("noise", None, BANKS[:2], lambda c: rl.noise.UniformDiffusion(c.T, 0.7).corrupt(c.corpus.tokens), None),
    (
        "sweep",
        None,
        SWEEPS,
        lambda c: rl.sweep(**c.grid, out=mkdtemp(dir="."), workers=1, progress=False),
        None,
    ),
    ("read_sweep, averages", None, SWEEPS, lambda c: rl.sweeps.averages(rl.read_sweep(c.folder)), None),
    ("plot", None, SWEEPS, lambda c: rl.sweeps.plot(c.folder, out="plot.png"), lambda c: f"plot {c.folder}"),
    ("fit_collapse", None, SWEEPS, lambda c: rl.sweeps.fit_collapse(c.folder, "hidden_entropy"), None),
]
