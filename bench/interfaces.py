"""Every job through C++, Python and the command, on one thread and at three sizes that nothing was tuned to.

It prints a Markdown table. Arguments choose jobs by name. RANDLANG_ISA=avx2 times that path.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import cached_property
from pathlib import Path

from harness import best_times, report

# isort: split
import numpy as np

import randlang as rl

CORE = Path(__file__).parents[1] / "build/dev/bench/bench_core"
COMMAND = Path(sys.executable).with_name("randlang")


class Case:
    """A random language with y = x, and `count` of its sentences. Length 0 means Bernoulli trees."""

    def __init__(self, N, x, T, length, count):
        self.size = self.N, self.x, self.T, self.length, self.count = int(N), x, int(T), length, int(count)
        self.grammar = rl.Grammar.random(N, x=x, T=T, y=x)
        self.trees = rl.FixedLength(length) if length else rl.Bernoulli()
        self.language = rl.Language(self.grammar, trees=self.trees)
        self.scorer = rl.Language(self.grammar)
        self.options = f"-N {N:g} -x {x} -T {T:g} -y {x}" + f" --length {length}" * bool(length)

    def __str__(self):
        return f"N={self.N:g} x={self.x:g} T={self.T:g}, {self.count:g} × {self.length or 'mean 15'}"

    @cached_property
    def weighed(self):
        return rl.Language(self.grammar, trees=self.trees, measure="global")

    @cached_property
    def corpus(self):
        return self.language.sample(self.count, derivations=True)

    def file(self, name):
        path = Path(f"case{hash(self.size)}.{name}")
        if not path.exists() and name == "rlg":
            self.scorer.save(path)
        elif not path.exists() and name == "pcfg":
            self.scorer.write(path)
        elif not path.exists():
            rl.write_corpus(self.language, path, sentences=self.count)
        return path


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


def sampling(c):
    return c.language.sample(c.count, threads=1)


def writer(format):
    return (
        lambda c: rl.write_corpus(c.language, os.devnull, format=format, sentences=c.count, threads=1),
        lambda c: f"sample {c.options} --sentences {c.count} --format {format} --threads 1",
    )


def scoring(command):
    return lambda c: f"{command} {c.file('rlg')} {c.file('txt')} --threads 1"


# name, job of bench_core, sizes, the Python call, the command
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
]


def seconds(job):
    """The best of the runs that fit in half a second."""
    end, times = time.perf_counter() + 0.5, []
    while time.perf_counter() < end:
        times += best_times(job, repeats=1)
    return min(times)


def run(*command):
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def shown(time):
    if time is None:
        return ""
    scale, unit = (1, "s") if time >= 1 else (1e3, "ms") if time >= 1e-3 else (1e6, "µs")
    return f"{float(f'{time * scale:.2g}'):g} {unit}"


def row(name, core, case, python, command):
    times = [None, seconds(lambda: python(case)), None]
    if core:
        times[0] = float(subprocess.check_output([CORE, core, *map(str, case.size)]))
    if command:
        words = command(case).split()
        times[2] = seconds(lambda: run(COMMAND, *words))
    print(f"| {name} | {case} | {' | '.join(map(shown, times))} |", flush=True)


def start_up():
    numpy, package, usage = best_times(
        lambda: run(sys.executable, "-c", "import numpy"),
        lambda: run(sys.executable, "-c", "import randlang"),
        lambda: run(COMMAND, "--help"),
        repeats=10,
    )
    report("import randlang against import numpy", package / numpy, at_most=2, detail=shown(package))
    report("randlang --help against import numpy", usage / numpy, at_most=2, detail=shown(usage))


def writing(format, case):
    """Against the slower of sampling alone and of a plain, synced write of as many bytes."""
    path = Path("corpus")
    rl.write_corpus(case.language, path, format=format, sentences=case.count)
    block, blocks = os.urandom(1 << 20), path.stat().st_size >> 20

    def disk():
        with open("plain", "wb") as file:
            file.writelines(block for _ in range(blocks))
            os.fsync(file.fileno())

    ours, *floors = best_times(
        lambda: rl.write_corpus(case.language, path, format=format, sentences=case.count),
        lambda: sum(1 for _ in case.language.stream(case.count)),
        disk,
        repeats=3,
    )
    detail = f"{blocks} MiB: {shown(ours)}; sampling {shown(floors[0])}, disk {shown(floors[1])}"
    report(
        f"writing {format} at N = {case.N:g} against its floor",
        max(floors) / ours,
        at_least=0.5,
        detail=detail,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    wanted = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print(f"{rl.instruction_set()}\n\n| job | input | C++ | Python | command |\n|---|---|--:|--:|--:|")
        for name, core, sizes, python, command in JOBS:
            if not wanted or any(word in name for word in wanted):
                for size in sizes:
                    row(name, core, Case(*size), python, command)
        if not wanted or "floors" in wanted:
            start_up()
            for format in "text", "bin":
                writing(format, Case(53, 0.07, 777, 0, 5e6))
                writing(format, Case(777_777, 0.07, 1e9, 0, 3e5))
        os.chdir("/")
