"""Inference on a CUDA card against PyTorch on the same card, and the time for a million default tokens.

python bench/gpu.py [charts] [corpus]
"""

import sys
from functools import partial

from harness import best_times, report  # isort: skip

import numpy as np
import torch

import randlang as rl
from inference import language, operations, rows
from torch_baseline import Inside, replayed

CELLS = {32: 2**23, 64: 2**22, 128: 2**20, 256: 2**19}  # in one call
PROMISE = 1e-4


def gemm_rate(dtype):
    a = torch.randn(8192, 8192, device="cuda").to(dtype)
    torch.backends.cuda.matmul.allow_tf32 = False
    return 2 * len(a) ** 3 / best_times(lambda: (a @ a, torch.cuda.synchronize()))[0]


def sampled(lang, length, count):
    fixed = rl.Language(lang.grammar, trees=rl.FixedLength(length))
    return fixed.sample(count).tokens.reshape(count, length).astype(np.int64)


def baselines(lang):
    """PyTorch in each arithmetic, and whether that keeps the promise on short sentences."""
    tables = *rows(lang), np.eye(lang.grammar.N)[0], lang.trees.p_emit
    short = sampled(lang, 4, 256)
    truth = lang.log_prob(short)
    for arithmetic in "float32", "split", "tf32":
        inside = Inside(*tables, arithmetic)
        found = inside.log_prob(torch.as_tensor(short, device="cuda")).cpu().numpy()
        yield inside, abs(found - truth).max() / 4 <= PROMISE


def charts():
    single, half = gemm_rate(torch.float32), gemm_rate(torch.bfloat16)
    report("float32 GEMM", single / 1e12, unit="T/s", detail=torch.cuda.get_device_name())
    report("bfloat16 GEMM", half / 1e12, unit="T/s", detail="a product of ours is three of these")
    for N, cells in CELLS.items():
        lang = language(N, 0.03)
        others = list(baselines(lang))
        for length in 32, 128:
            count = 2 * cells // length**2
            sentences = sampled(lang, length, count)
            for name, options in ("log_prob", {}), ("next_token", {"keep_on_device": True}):
                [ours] = best_times(partial(getattr(lang, name), sentences, device="cuda", **options))
                times = [
                    (
                        best_times(replayed(getattr(inside, name), sentences, size), repeats=2)[0],
                        exact,
                        inside.arithmetic,
                        size,
                    )
                    for inside, exact in others
                    for size in (count, count // 8)
                ]
                best, _, arithmetic, size = min(one for one in times if one[1])
                rate = operations(N, [length] * count) / ours
                shares = f"{rate / single:.0%} of float32 GEMM, {3 * rate / half:.0%} of bfloat16"
                rival = f"PyTorch in {arithmetic} by {size}; {min(times)[0] / ours:.2f}× at any precision"
                detail = f"{count / ours:,.0f} sentences/s, {shares}; {rival}"
                report(f"{name}, N = {N}, {length} words", best / ours, at_least=2, detail=detail)


def corpus():
    lang = rl.Language(rl.Grammar.random(40, x=0.03, T=1000, seed=1))
    text = lang.sample(tokens=1e6)
    lengths = np.diff(text.offsets)
    detail = f"{operations(40, lengths):.1e} operations; the longest has {lengths.max()} words"
    for name, options in ("log_prob", {}), ("next_token", {"keep_on_device": True}):
        job = partial(getattr(lang, name), text, device="cuda", progress=False, **options)
        report(f"{name}, 1e6 default tokens, N = 40", best_times(job, repeats=1)[0], unit="s", detail=detail)
    short = sampled(lang, 32, 4096)
    jobs = (partial(call, short, device="cuda") for call in (lang.log_prob, lang.expected_counts))
    scoring, counting = best_times(*jobs)
    report("expected counts over log_prob, N = 40, 32 words", counting / scoring)


if __name__ == "__main__":
    for part in charts, corpus:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
