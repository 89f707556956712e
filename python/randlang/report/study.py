"""The sweeps behind the report. Their results stay in its folder, so an interrupted report resumes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._core import Estimate, freezing_x, freezing_y, slope
from ..experiment.columns import KEY
from ..measure.catalogue import quantity
from ..sweeps import average_curves, averages, read_sweep, sweep
from ..trees import Balanced, Bernoulli, FixedLength

PAPER_N = [10, 20, 40]
FROZEN_X = [0.001, 0.002, 0.003, 0.006, 0.01, 0.015, 0.02, 0.025, 0.03, 0.045, 0.06, 0.09, freezing_x]
WARM_X = [0.18, 0.25, 0.35, 0.5, 1, 2, 4]
TREE_X = [0.001, 0.003, 0.01, 0.06, 0.25, 1]
SURFACE_Y = [0.003, 0.02, 0.08, freezing_y, 1]
LARGE_N = [10, 100, 1000, 10**6, 10**9]
EXACT_N = [1e20, 1e100]
LARGE_X = [
    0.01,
    0.015,
    0.02,
    0.03,
    0.045,
    0.06,
    0.08,
    0.1,
    0.11,
    freezing_x,
    0.14,
    0.16,
    0.2,
    0.25,
    0.35,
    0.5,
    1,
]
PAPER_BRANCHINGS, TREE_BRANCHINGS, USES_PER_SYMBOL = 850, 20, 20
# Growth exponents are slopes between these corpus lengths: in all, and for each head.
SLOPE_WINDOW, HEAD_WINDOW = (1000, 10_000), (100, 1000)


def _grids(quick: bool) -> Iterator[tuple[str, float, dict[str, Any]]]:
    """The name of each sweep, its rough share of the run in percent, and its options."""

    def size(short: Any, full: Any) -> Any:
        return short if quick else full

    paper: dict[str, Any] = {"N": PAPER_N, "x": FROZEN_X + WARM_X, "method": "fast"}
    growth = {"what": "rules", "curves": "rule_growth"}
    yield (
        "growth",
        4,
        paper | growth | {"what": "entropy,energy", "branchings": size(1e4, 1e5), "grammars": size(60, 400)},
    )
    yield (
        "long",
        1,
        paper | growth | {"N": 40, "x": [freezing_x, 0.25], "branchings": 1e5, "grammars": size(30, 400)},
    )
    yield "short", 1, paper | {"what": "rules", "branchings": PAPER_BRANCHINGS, "grammars": size(100, 400)}
    for N in (10, 100, 1000, 10_000):
        corpus = {"N": N, "branchings": USES_PER_SYMBOL * N, "grammars": size(8, 40)}
        yield "proportional", 0.5, corpus | {"x": [0.003, 0.01, 0.03, 0.06], "what": "rules"}
    laws = [Bernoulli(mean_length=17), FixedLength(TREE_BRANCHINGS + 1)]
    trees = {"N": 40, "x": TREE_X, "trees": laws, "sentences": 1, "grammars": size(150, 6000)}
    yield "trees", 15, trees | {"what": "rules", "curves": "rule_spectrum"}
    words = {
        "N": 40,
        "x": freezing_x,
        "T": 10_000,
        "y": SURFACE_Y,
        "tokens": size(1e5, 1e6),
        "grammars": size(8, 20),
    }
    yield "words", 3, words | {"what": "rules", "curves": "heaps,word_rule_growth"}
    order = {"N": PAPER_N, "x": "0.002:4:12", "T": 27, "tokens": size(3e4, 2e5), "grammars": size(8, 60)}
    yield "order", 12, order | {"what": "entropy,blocks,overlap", "block_length": 2}

    large: dict[str, Any] = {"x": LARGE_X, "root": "uniform"}
    rows = large | {"what": "entropy,energy", "branchings": size(600, 4000)}
    yield "rows", 1, rows | {"N": LARGE_N[:2], "method": "fast", "grammars": size(30, 400)}
    yield "rows", 25, rows | {"N": LARGE_N[2:], "grammars": size(6, 40)}
    head = growth | {"x": LARGE_X, "trees": Balanced(1), "branchings": HEAD_WINDOW[1]}
    yield "head", 1, head | {"N": LARGE_N[:2], "method": "fast", "grammars": size(30, 1000)}
    yield "head", 3, head | {"N": LARGE_N[2:], "grammars": size(16, 300)}
    for N in size([100], [100, 1000]):
        corpus = {"N": N, "branchings": HEAD_WINDOW[1] * N, "grammars": size(3, 8)}
        yield "corpus", 3, large | growth | corpus

    symbols = large | {"x": LARGE_X[::2], "what": "symbols"}
    yield "binder", 1, symbols | {"N": 10, "method": "exact", "grammars": size(300, 4000)}
    yield "binder", 6, symbols | {"N": 100, "method": "exact", "grammars": size(8, 200)}
    yield "binder", 6, symbols | {"N": 1000, "branchings": size(2e5, 1e6), "grammars": size(4, 40)}
    if not quick:
        yield "binder", 20, symbols | {"N": 10**6, "x": LARGE_X[:13:2], "branchings": 1e7, "grammars": 4}


def pick(frame: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows that have these values."""
    return frame[np.all([frame[name].to_numpy() == value for name, value in values.items()], axis=0)]


@dataclass(frozen=True)
class Study:
    quick: bool
    seed: int
    threads: int | None
    rows: dict[str, pd.DataFrame]
    """By sweep, a row for each grammar."""
    means: dict[str, pd.DataFrame]
    curves: dict[tuple[str, str], pd.DataFrame]
    """By sweep and curve, a row for each point of each grammar's curve."""

    @classmethod
    def run(
        cls,
        folder: Path,
        quick: bool,
        seed: int,
        progress: Callable[[float], object],
        workers: int | None,
        scheduler: Any,
    ) -> "Study":
        """Progress goes from 0 to 1."""
        where = {"workers": workers, "scheduler": scheduler}
        grids = list(_grids(quick))
        marks = np.cumsum([0] + [share for _, share, _ in grids]) / sum(share for _, share, _ in grids)
        parts: dict[str, list[pd.DataFrame]] = {}
        for i, (name, _, options) in enumerate(grids):

            def report(done: float, total: float, i: int = i) -> None:
                progress(marks[i] + (marks[i + 1] - marks[i]) * done / total)

            frame = sweep(**options, **where, seed=seed, out=folder / name, progress=report)
            if frame.attrs["failed"]:
                raise ValueError(
                    f"the report needs every task, and some failed: see {folder / name}/failures.csv"
                )
            parts.setdefault(name, []).append(frame)
        rows = {name: pd.concat(frames, ignore_index=True) for name, frames in parts.items()}
        # The folder may hold more than this run asked for.
        curves = {
            (name, curve): read_sweep(folder / name, curve=curve).merge(rows[name][KEY])
            for name, wanted in {name: options.get("curves") for name, _, options in grids}.items()
            for curve in (wanted.split(",") if wanted else ())
        }
        return cls(
            quick, seed, workers, rows, {name: averages(frame) for name, frame in rows.items()}, curves
        )

    def values(self, name: str, column: str, **point: Any) -> Any:
        """One number from each grammar of a point, in the order of the replicas."""
        return pick(self.rows[name], **point)[column].to_numpy(float)

    def mean(self, name: str, column: str, **point: Any) -> Estimate:
        """NaN where the average gives no mean, so that no claim can rest on it."""
        row = pick(self.means[name], **point).iloc[0]
        return Estimate(row[column], row[f"{column}_error"])

    def curve_values(self, name: str, curve: str, at: Any, **point: Any) -> list[Any]:
        """At each place of a curve, a value from each grammar."""
        rows = pick(self.curves[name, curve], **point)
        return [pick(rows, at=one)["value"].to_numpy(float) for one in at]

    def exponent(self, name: str, window: Any, curve: str = "rule_growth", **point: Any) -> Estimate:
        return slope(window, self.curve_values(name, curve, window, **point))

    def mean_curve(self, name: str, curve: str, **point: Any) -> pd.DataFrame:
        return average_curves(pick(self.curves[name, curve], **point), pad=quantity(curve).padded)

    def grammars(self, name: str, **point: Any) -> int:
        means = self.means[name]
        return int((pick(means, **point) if point else means)["grammars"].min())
