"""`randlang text` on 100 MB against regex with a Counter and a set, and reading a treebank against NLTK.

python bench/text.py              speed and memory
python bench/text.py --coverage   how well x and y are recovered from sampled treebanks (about a minute)
python bench/text.py --errors [BOOK...]   how often ±2 errors cover, for exponents and for context curves
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import best_times, report

# isort: split
import numpy as np

import randlang as rl
from randlang.cli import main
from randlang.text import Treebank

BASELINE = r"""
import sys, regex
from collections import Counter
word, counts, seen, growth = regex.compile(r"\w+(?:['’]\w+)*"), Counter(), set(), []
with open(sys.argv[1], encoding="utf-8") as file:
    while lines := file.readlines(1 << 16):
        words = word.findall("".join(lines).casefold())
        counts.update(words)
        seen.update(words)
        growth.append(len(seen))
"""
COMMAND = "import sys; from randlang.cli import main; assert main(['text', sys.argv[1]]) == 0"
PEAK = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def write_prose(path, megabytes, types):
    """Words by Zipf's law in two regimes, with capitals, punctuation and line ends."""
    rng = np.random.default_rng(0)
    ranks = np.arange(1, types + 1)
    letters = "".join(rng.choice(list("etaoinshrdlu" * 4 + "cmfwypvbgké"), 16 * types))
    lengths = np.minimum(rng.poisson(0.55 * np.log(ranks + 2)) + 2, 16)
    words = np.array([letters[16 * i : 16 * i + n] for i, n in enumerate(lengths.tolist())], object)
    forms = np.stack([words, np.frompyfunc(str.capitalize, 1, 1)(words)])
    law = np.cumsum(1 / (ranks * (1 + ranks / 8000) ** 0.7))
    gaps = np.array([" "] * 77 + ["\n"] * 8 + [", "] * 7 + [". "] * 5 + ["; ", ",” ", " “"], object)
    with open(path, "w", encoding="utf-8") as file:
        while file.tell() < megabytes * 1e6:
            parts = np.empty((200_000, 2), object)
            parts[:, 0] = forms[
                (rng.random(200_000) < 0.1).astype(int), law.searchsorted(rng.random(200_000) * law[-1])
            ]
            parts[:, 1] = gaps[rng.integers(100, size=200_000)]
            file.write("".join(parts.ravel().tolist()))


def process(code, path):
    """Seconds and peak megabytes of a new interpreter."""
    start = time.perf_counter()
    command = [sys.executable, "-c", code + PEAK, path]
    out = subprocess.run(command, check=True, capture_output=True, cwd=path.parent).stdout
    return time.perf_counter() - start, int(out.split()[-1]) / 1e3


def books(folder):
    path = folder / "prose.txt"
    write_prose(path, 100, 500_000)
    (ours, peak), (theirs, their_peak) = process(COMMAND, path), process(BASELINE, path)
    detail = f"{ours:.2f} s and {peak:.0f} MB, against {theirs:.2f} s and {their_peak:.0f} MB"
    report("text on 100 MB, with its figure, against regex", theirs / ours, at_least=2, detail=detail)
    with open(path, "rb") as file:
        part = file.read(20_000_000).rpartition(b"\n")[0] + b"\n"
    peaks = []
    for copies in (1, 10):
        path.write_bytes(part * copies)
        peaks.append(process(COMMAND, path)[1])
    detail = f"{peaks[1]:.0f} MB against {peaks[0]:.0f} MB"
    report("memory for 10 times the text, same vocabulary", peaks[1] / peaks[0], at_most=1.2, detail=detail)


def sample_trees(path, *options):
    main(["sample", *map(str, options), "--format", "trees", "-o", str(path)])


def treebanks(folder):
    from nltk import Tree

    sample_trees(
        folder / "flat.mrg", "-N", 100, "-x", 0.05, "-T", 50_000, "-y", 0.1, "--depth", 4, "--tokens", 1e5
    )
    flat = (folder / "flat.mrg").read_text().splitlines()
    (folder / "indented.mrg").write_text("\n\n".join(Tree.fromstring(line).pformat() for line in flat))
    for name, gap in (("flat", "\n"), ("indented", "\n\n")):
        path = folder / f"{name}.mrg"
        ours, theirs = best_times(
            lambda path=path: Treebank.read(path),
            lambda path=path, gap=gap: [
                Tree.fromstring(tree) for tree in path.read_text().strip().split(gap)
            ],
            repeats=3,
        )
        detail = f"{1e3 * ours:.1f} ms for {path.stat().st_size / 1e6:.1f} MB"
        report(
            f"reading {name} trees, against NLTK's Tree.fromstring", theirs / ours, at_least=20, detail=detail
        )


def coverage(folder):
    print("    N      T  treebanks        truth  median/truth  high/low  covered")
    for N, T, repeats in ((40, 1000, 60), (300, 5000, 25)):
        for i, (x, y) in enumerate(((0.005, 0.02), (0.02, 0.1), (0.06, 0.25), (0.11, 0.6))):
            found, path = [], folder / "t.mrg"
            for seed in range(i * repeats, (i + 1) * repeats):
                sample_trees(path, "-N", N, "-x", x, "-T", T, "-y", y, "--tokens", 107 * N, "--seed", seed)
                bank = Treebank.read(path)
                found.append((bank.estimate_x(threads=1), bank.estimate_y(threads=1)))
            for name, truth, estimates in zip("xy", (x, y), zip(*found, strict=True), strict=True):
                ratio = np.median([(t.value or 0) / truth for t in estimates])
                width = np.median([t.high / t.low if t.low else np.inf for t in estimates])
                covers = np.mean([t.low < truth < t.high for t in estimates])
                setting = f"{N:5} {T:6} {repeats:10}    {name} = {truth:<5}"
                print(setting, f"{ratio:13.2f} {width:9.3f} {covers:8.0%}")


def covered(values, errors, truth):
    """Among the values that are given an error."""
    values, errors = np.asarray(values), np.asarray(errors)
    hits = (abs(values - truth) < 2 * errors)[np.isfinite(errors)]
    return f"{hits.mean():4.0%} of {hits.size:3}" if hits.size else "no errors  "


def exponent_errors(name, pieces):
    """Each piece is a text of its own, and the truth is the mean of the other pieces."""
    texts = [rl.text.Text.from_string(" ".join(piece), unit="tokens") for piece in pieces]
    summaries, cells = [text.summary() for text in texts], []
    for law in ("heaps", "late_heaps", "zipf", "zipf_common", "zipf_rare"):
        values, errors = (
            np.array([s[f"{law}_{key}"] for s in summaries], float) for key in ("exponent", "error")
        )
        cells.append(f"{law} {covered(values, errors, (values.sum() - values) / (len(values) - 1))}")
    print(f"{name[:22]:22} {texts[0].tokens:7}", *cells, sep="  ", flush=True)


def errors(books):
    from randlang.formats import read_text
    from randlang.text.gutenberg import without_gutenberg

    rng = np.random.default_rng(0)
    for size in (3000, 30_000):
        exponent_errors("independent words", rng.zipf(1.5, (100, size)).astype(str).tolist())
    for book in books:
        words = rl.text.tokenize("".join(without_gutenberg([read_text(book)])))
        for size in (5000, 25_000):
            exponent_errors(Path(book).name, [words[i : i + size] for i in range(0, len(words) - size, size)])
    for x in (0.005, 0.03, 0.3):
        language = rl.Language(rl.Grammar.random(N=6, x=x), trees=rl.Balanced(3))
        truth = rl.text.language_curve(language, tokens=100_000, seed=1000).nats_per_token
        curves = [rl.text.language_curve(language, tokens=300, seed=seed) for seed in range(100)]
        print(
            f"loss at x = {x}:", covered([c.nats_per_token for c in curves], [c.error for c in curves], truth)
        )
    K = 2.0 ** np.arange(4, 14)
    paper = [4 + rl.theory.code_length(max(k, 128), Na=2) + max(np.log(128 / k), 0) for k in K]
    for law, loss, truth in (("paper", paper, [4, 2]), ("power", 2 + 3 * K**-0.4, [2, 3, 0.4])):
        for noise, given in ((0.002, True), (0.02, True), (0.02, False)):
            error = np.full(len(K), noise) if given else None
            fits = [rl.text.ContextCurve(K, rng.normal(loss, noise), error=error).fit() for _ in range(200)]
            found = [(f.laws if law == "paper" else f.whole)[law].parameters.values() for f in fits]
            values, spreads = np.transpose([[(p.value, p.error) for p in fit] for fit in found])
            print(
                f"{law}, noise {noise}, {'given' if given else 'unknown'}:",
                *map(covered, values, spreads, truth),
            )


if __name__ == "__main__":
    if "--errors" in sys.argv:
        sys.exit(errors(sys.argv[2:]))
    with tempfile.TemporaryDirectory() as temporary:
        for job in [coverage] if "--coverage" in sys.argv else [treebanks, books]:
            job(Path(temporary))
