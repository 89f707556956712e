"""The padding in batches for PyTorch, and how fast one thread makes them. It needs the torch extra."""

import time
from itertools import islice

from harness import report  # isort: skip

import torch

import randlang as rl
from randlang.torch import IGNORE, PackedDataset, SentenceDataset


def measure(name, data, batches):
    start, targets, places = time.process_time(), 0, 0
    for batch in islice(data, batches):
        targets += int((batch["targets"] != IGNORE).sum())
        places += batch["targets"].numel()
    rate = targets / (time.process_time() - start)
    report(f"padding, {name}", 100 * (1 - targets / places), unit="%", detail=f"{rate:.3g} targets/s")


def main():
    torch.set_num_threads(1)
    language = rl.Language(rl.Grammar.random(40, x=0.03, T=1000, y=0.05, seed=1))
    for context in None, 1024, 128:
        measure(f"sentences, context {context}", SentenceDataset(language, context=context, threads=1), 500)
    for context in 1024, 128:
        measure(f"packed, context {context}", PackedDataset(language, context=context, threads=1), 200)
    dealt = PackedDataset(language, context=1024, rank=0, world_size=64, threads=1)
    measure("packed, context 1024, one rank of 64", dealt, 10)
    measure(
        "packed, context 64, true loss", PackedDataset(language, context=64, log_probs=True, threads=1), 3
    )


if __name__ == "__main__":
    main()
