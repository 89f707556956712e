"""What the benchmarks share. Import it first: it keeps NumPy's BLAS to one thread and its best kernel.

Under RANDLANG_ISA=avx2 it holds the baselines to AVX2 too.
"""

import os
import time

os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"
if os.environ.get("RANDLANG_ISA") == "avx2":
    os.environ.update(
        OPENBLAS_CORETYPE="Haswell",
        NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR",
        NUMBA_CPU_NAME="znver2",
        NUMBA_CPU_FEATURES="",
    )


def _touch_blas_buffer():
    """OpenBLAS's kernel takes up to three times as long until the pages of its buffer are mapped."""
    import numpy as np

    for rows, columns in (1024, 1024), (64, 32768):
        np.ones((rows, 512), np.float32) @ np.ones((512, columns), np.float32)


_touch_blas_buffer()


def best_times(*jobs, repeats=5, clock=time.perf_counter):
    """The shortest time of each job, in seconds. The jobs take turns, so that noise falls on all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for i, job in enumerate(jobs):
            start = clock()
            job()
            best[i] = min(best[i], clock() - start)
    return best


def report(name, value, *, at_least=None, at_most=None, unit="×", detail=""):
    """Print one figure beside its target."""
    verdict = ""
    if at_least is not None:
        verdict = f"≥ {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    elif at_most is not None:
        verdict = f"≤ {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    print(f"{name:58} {value:8.2f} {unit:3} {verdict:14} {detail}", flush=True)
