"""The time of `rl.inference.entropy`, its bias, and how often its errors cover the truth.

The truth is a run of 6e5 tokens, which parses parts four times as long as the default does.
"""

import argparse
import time

import numpy as np

import randlang as rl

SETTINGS = {
    "frozen": {"N": 8, "x": 0.03, "T": 100, "y": 0.06},
    "few words": {"N": 8, "x": 0.03, "T": 8, "y": 0.06},
    "hot": {"N": 8, "x": 0.3, "T": 27, "y": 0.3},
}


def coverage(name: str, language: rl.Language, seeds: int) -> None:
    truth = rl.inference.entropy(language, 6e5, seed=10**6, progress=False)
    print(f"{name}: entropy {truth.value:.4f} +/- {truth.error:.4f}, ambiguity {truth.ambiguity:.4f}")
    for tokens, runs in (1e4, 4 * seeds), (1e5, seeds):
        found = [rl.inference.entropy(language, tokens, seed=seed, progress=False) for seed in range(runs)]
        misses, errors = np.array([(one.value - truth.value, one.error) for one in found]).T
        scores = np.abs(misses) / np.hypot(errors, truth.error)
        print(
            f"  {tokens:7.0f} tokens, {runs:3} runs: error {errors.mean():.4f}, scatter {misses.std():.4f}, "
            f"bias {misses.mean():+.4f} +/- {np.hypot(misses.std() / runs**0.5, truth.error):.4f}; "
            f"within one error {np.mean(scores < 1):.0%}, two {np.mean(scores < 2):.0%}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--large", action="store_true", help="also time N = 10,000 with 50,000 words")
    args = parser.parse_args()
    for N, T in [(40, 1000)] + [(10_000, 50_000)] * args.large:
        language = rl.Language(rl.Grammar.random(N=N, x=0.03, T=T, y=0.06, seed=1))
        start = time.process_time()
        found = rl.inference.entropy(language, threads=1, progress=False)
        print(f"N = {N}, T = {T}: {time.process_time() - start:.1f} s, {found}", flush=True)
    for name, setting in SETTINGS.items() if args.seeds else ():
        coverage(name, rl.Language(rl.Grammar.random(**setting, seed=1)), args.seeds)


if __name__ == "__main__":
    main()
