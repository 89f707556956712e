"""Sweeps: the time outside the core, two workers against one, growth with the tasks, and NumPy with Numba."""

# isort: off
from harness import best_times, report
# isort: on

import itertools
import tempfile
import time
from functools import partial
from pathlib import Path

import numba
import numpy as np

import randlang as rl
from baselines import U, _mix, alias_table

SMALL = {"N": [10, 20], "x": "0.001:4:50", "tokens": 1000}
PAPER = {"N": [10, 20, 40], "x": np.geomspace(0.001, 4, 10)}
P_EMIT = 15 / 29


@numba.njit
def numba_growth(table, branchings, marks, seed):
    """The distinct rules at each mark, and the uses of each rule, over Bernoulli trees in pre-order."""
    N, K = table.shape
    flat, uses = table.reshape(-1), np.zeros(N * K, np.int32)
    lefts, rights = (np.arange(K) // N).astype(np.int32), (np.arange(K) % N).astype(np.int32)
    stack, growth = np.empty(branchings + 2, np.int32), np.empty(len(marks))
    step, low, half, state = U(0x9E3779B97F4A7C15), U(0xFFFFFFFF), U(32), _mix(U(seed))
    leaf = U(P_EMIT * 2.0**32)
    top = distinct = done = 0
    for i in range(len(marks)):
        while done < marks[i]:
            state += step
            coins = _mix(state)
            # Only the symbols that branch are stacked, and a root that does not branch adds nothing.
            head = stack[top - 1] if top else 0
            top -= top > 0
            state += step
            bits = _mix(state)
            k = ((bits >> half) * U(K)) >> half
            entry = flat[U(head) * U(K) + k]
            k = k if (bits & low) < (entry & low) else entry >> half
            rule = U(head) * U(K) + k
            distinct += uses[rule] == 0
            uses[rule] += 1
            stack[top] = rights[k]
            top += (coins & low) >= leaf
            stack[top] = lefts[k]
            top += (coins >> half) >= leaf
            done += 1
        growth[i] = distinct
    return growth, uses


def by_hand(branchings, grammars, out):
    """The mean entropy and distinct rules at each point; every grammar's results go to one file."""
    marks = np.unique(
        np.geomspace(1, branchings, 10 * int(np.log10(branchings)) + 1).round().astype(np.int64)
    )
    rng, rows = np.random.default_rng(0), []
    for N, replica in itertools.product(PAPER["N"], range(grammars)):
        # As in a sweep, one set of normals serves every temperature.
        Z = rng.standard_normal((N, N * N))
        Z -= Z.max(1, keepdims=True)
        for x in PAPER["x"]:
            X = Z * np.sqrt(np.log(N) / (2 * x))
            M = np.exp(np.maximum(X, -700))
            sums = M.sum(1, keepdims=True)
            growth, uses = numba_growth(alias_table(M / sums), branchings, marks, rng.integers(2**62))
            uses = uses.reshape(N, -1)
            entropy = (uses.sum(1) @ np.log(sums[:, 0]) - np.vdot(uses, X)) / (2 * branchings)
            rows.append([N, x, replica, entropy, *growth])
    rows.sort()
    np.save(out, rows)
    return np.array(rows)[:, [3, -1]].reshape(-1, grammars, 2)


def own_costs(fresh, scratch):
    fresh(**SMALL, grammars=1)
    for name, grid in {
        "100 points of 100 grammars": SMALL | {"grammars": 100},
        "the same, keeping rule growth": SMALL | {"grammars": 100, "curves": "rule_growth"},
    }.items():
        shares = []
        for _ in range(2):
            start = time.perf_counter()
            inside = fresh(**grid, workers=1).attrs["task_seconds"]
            shares.append(1 - inside / (time.perf_counter() - start))
        report(
            f"outside the core: {name}",
            100 * min(shares),
            at_most=10,
            unit="%",
            detail=f"{100 * inside:.0f} µs a task",
        )

    jobs = [partial(fresh, **SMALL, grammars=n, workers=k) for n, k in ((100, 1), (100, 2), (10, 1))]
    one, two, tenth = best_times(*jobs, repeats=3)
    report("two workers against one, 10⁴ tasks", one / two, at_least=1.8, detail=f"{one:.2f} s, {two:.2f} s")
    report("time to run 10⁴ tasks over 10³", one / tenth, at_most=10, detail=f"{one:.2f} s, {tenth:.2f} s")

    resumes = [partial(rl.sweep, **SMALL, grammars=n, out=scratch / f"done{n}") for n in (1000, 100)]
    reads = [partial(rl.read_sweep, resume.keywords["out"]) for resume in resumes]
    for verb, jobs in (("resume", resumes), ("read", reads)):
        large, small = best_times(*jobs, repeats=3)
        report(
            f"time to {verb} 10⁵ tasks over 10⁴",
            large / small,
            at_most=10,
            detail=f"{large:.3f} s, {small:.3f} s",
        )


def against_numba(fresh, scratch):
    for branchings, grammars in ((850, 60), (10_000, 60), (100_000, 20)):
        grid = PAPER | {
            "branchings": branchings,
            "grammars": grammars,
            "what": "entropy",
            "curves": "rule_growth",
        }
        ours = [partial(fresh, **grid, workers=1, method=method) for method in (None, "sampled")]
        theirs = partial(by_hand, branchings, grammars, scratch / "by_hand.npy")
        a, b = ours[0]()[["hidden_entropy", "distinct_rules"]].to_numpy().reshape(-1, grammars, 2), theirs()
        error = np.sqrt((a.var(1, ddof=1) + b.var(1, ddof=1)) / grammars)
        assert np.all(np.abs(a.mean(1) - b.mean(1)) <= 6 * error), "the two sweeps disagree"
        *times, slow = best_times(*ours, theirs, repeats=2)
        for method, time_taken, target in zip(("default", "sampled"), times, (2, None), strict=True):
            name = f"N = 10 to 40, n = {branchings}, {method}, against Numba"
            report(name, slow / time_taken, at_least=target, detail=f"{time_taken:.2f} s, {slow:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folders = (Path(name) / str(i) for i in itertools.count())
        for part in (own_costs, against_numba):
            part(lambda **options: rl.sweep(**options, out=next(folders)), Path(name))
