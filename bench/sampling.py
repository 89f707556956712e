"""Sampling under the local measure against NumPy and Numba, on one thread unless it says otherwise."""

import subprocess
import sys

from harness import best_times, report

# isort: split
import numpy as np

import baselines
import bernoulli_baseline
import randlang as rl

TEMPERATURES = (0.02, 0.25, 1)
DEPTH = 5
rng = np.random.default_rng(0)


def balanced(N, x):
    return rl.Language(rl.Grammar.random(N, x=x), trees=rl.Balanced(DEPTH), root="uniform")


def numba_table(N, x):
    return baselines.alias_table(baselines.random_rules(N, x, rng).reshape(N, -1))


def compare(name, ours, theirs, target, tokens, their_tokens=None, repeats=5):
    mine, other = best_times(ours, theirs, repeats=repeats)
    mine, other = tokens / mine / 1e6, (their_tokens or tokens) / other / 1e6
    report(name, mine / other, at_least=target, detail=f"{mine:.4g} against {other:.4g} M tokens/s")


def balanced_trees(N, x, trees=312_500):
    language, table = balanced(N, x), numba_table(N, x)
    compare(
        f"balanced, N = {N}, x = {x}: Numba",
        lambda: language.sample(trees, threads=1),
        lambda: baselines.numba_sample(table, trees, DEPTH, 1),
        2,
        trees << DEPTH,
    )


def bernoulli_trees(N, x, T=1000, sentences=600_000):
    language = rl.Language(rl.Grammar.random(N, x=x, T=T, y=x), root="uniform")
    O = np.exp(language.grammar.log_word_weights())
    arguments = (
        numba_table(N, x),
        baselines.alias_table(O / O.sum(1, keepdims=True)),
        language.trees.p_emit,
        sentences,
        1,
    )
    rivals = bernoulli_baseline.depth_first, bernoulli_baseline.shapes_first
    best = min(rivals, key=lambda rival: best_times(lambda: rival(*arguments), repeats=2))
    tokens, their_tokens = len(language.sample(sentences).tokens), len(best(*arguments)[0])
    compare(
        f"Bernoulli, N = {N}, T = {T}, x = {x}: best Numba",
        lambda: language.sample(sentences, threads=1),
        lambda: best(*arguments),
        2,
        tokens,
        their_tokens,
    )


def first_million(x, N=256, trees=31_250):
    compare(
        f"first 1e6 tokens, N = {N}, x = {x}: Numba",
        lambda: balanced(N, x).sample(trees, threads=1),
        lambda: baselines.numba_sample(numba_table(N, x), trees, DEPTH, 1),
        5,
        1e6,
        repeats=2,
    )


def huge(N, x, tokens, small, target, trees=31_250):
    table = baselines.cumulative_table(baselines.random_rules(small, x, rng))
    compare(
        f"first {tokens:.0e} tokens, N = {N:.0e}, x = {x}: NumPy at N = {small}",
        lambda: balanced(N, x).sample(tokens=tokens, threads=1),
        lambda: baselines.numpy_sample(table, small, trees, DEPTH, rng),
        target,
        tokens,
        trees << DEPTH,
        repeats=2,
    )


def two_threads(name, language, tokens):
    one, two = best_times(*(lambda k=k: language.sample(tokens=tokens, threads=k) for k in (1, 2)), repeats=7)
    report(f"two threads against one, {name}", one / two, at_least=1.8)


def streaming_memory(N):
    script = (
        "import sys; from randlang.cli import main; main(sys.argv[1:]);"
        "print(next(line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')))"
    )
    options = f"sample -N {N} -x 0.25 -T 1000 --tokens 1e8 -o /dev/null".split()
    kilobytes = int(
        subprocess.run([sys.executable, "-c", script, *options], capture_output=True, check=True).stdout
    )
    report(f"peak memory streaming 1e8 tokens, N = {N:g}", kilobytes / 1000, at_most=1000, unit="MB")


if __name__ == "__main__":
    print(f"instruction set: {rl.instruction_set()}")
    for x in TEMPERATURES:
        for N in 32, 64, 256:
            balanced_trees(N, x)
        for N in 32, 64:
            bernoulli_trees(N, x)
        first_million(x)
        huge(1e6, x, 1e7, 64, 2)
        huge(1e9, x, 1e6, 256, 1)
        two_threads(f"balanced, N = 64, x = {x}", balanced(64, x), 5e7)
        two_threads(f"Bernoulli, N = 40, x = {x}", rl.Language(rl.Grammar.random(40, x=x, T=1000)), 3e7)
        two_threads(f"balanced, N = 1e6, x = {x}", balanced(1e6, x), 2e6)
    for N in 40, 1e4, 1e9:
        streaming_memory(N)
