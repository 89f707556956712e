"""The sweeps behind the report. Their results stay in its folder, so an interrupted report resumes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._core import Estimate, freezing_x, freezing_y, slope
from ..corpus import Corpus
from ..experiment.columns import KEY
from ..language import Language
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
CRITICAL_X = [0.1, 0.11, freezing_x, 0.14, 0.16]
LARGE_X = [0.01, 0.015, 0.02, 0.03, 0.045, 0.06, 0.08, *CRITICAL_X, 0.2, 0.25, 0.35, 0.5, 1]
GLOBAL_X = [0.001, 0.003, 0.01, 0.02, 0.03, 0.045, 0.06, freezing_x, 0.25, 0.5, 1]
GROWING_X = [0.001, 0.02, 0.06, freezing_x]
ZIPF_Y = [0.02, 0.08, freezing_y]
AMBIGUOUS_X = [0.001, 0.004, 0.015, 0.05, freezing_x, 0.25, 0.5, 2]
AMBIGUOUS_Y = [0.002, 0.01, 0.04, 0.1, freezing_y, 0.5, 2]
AMBIGUOUS_LENGTH = 12
PAPER_BRANCHINGS, TREE_BRANCHINGS, USES_PER_SYMBOL = 850, 20, 20
# Growth exponents are slopes between these corpus lengths: in all, and for each head.
SLOPE_WINDOW, HEAD_WINDOW = (1000, 10_000), (100, 1000)

Grid = tuple[str, float, dict[str, Any]]
"""The name of a sweep, its rough cost in seconds of one core, and its options."""


def _tree_entropy(language: Language, corpus: Corpus) -> float:
    """H_d, exact on the trees of a corpus. One pass is enough, since the error comes from many grammars."""
    totals = language.thermodynamics(corpus, threads=1)
    return float(totals.hidden_entropy / (2 * (totals.tokens - totals.sentences)))


def main_grids(quick: bool) -> Iterator[Grid]:

    def size(short: Any, full: Any) -> Any:
        return short if quick else full

    paper: dict[str, Any] = {"N": PAPER_N, "x": FROZEN_X + WARM_X, "method": "fast"}
    growth: dict[str, Any] = {"what": "rules", "curves": "rule_growth"}
    more = {"what": "entropy,energy", "branchings": size(1e4, 1e5), "grammars": size(60, 400)}
    yield "growth", size(2, 120), paper | growth | more
    more = {"N": 40, "x": [freezing_x, 0.25], "branchings": 1e5, "grammars": size(30, 400)}
    yield "long", size(0.4, 5), paper | growth | more
    more = {"what": "rules", "branchings": PAPER_BRANCHINGS, "grammars": size(60, 400)}
    yield "short", size(1, 7), paper | more
    for N in (10, 100, 1000, 10_000):
        corpus = {"N": N, "branchings": USES_PER_SYMBOL * N, "grammars": size(6, 40)}
        yield "proportional", size(0.5, 4), corpus | {"x": [0.003, 0.01, 0.03, 0.06], "what": "rules"}
    trees = {"N": 40, "x": TREE_X, "what": "rules", "curves": "rule_spectrum"}
    more = {"trees": Bernoulli(mean_length=17), "sentences": 1, "grammars": size(100, 3000)}
    yield "trees", size(1, 30), trees | more
    more = {"trees": FixedLength(TREE_BRANCHINGS + 1), "branchings": TREE_BRANCHINGS, "method": "fast"}
    yield "trees", size(2, 27), trees | more | {"grammars": size(200, 3000)}
    words = {"N": 40, "x": freezing_x, "what": "words", "tokens": size(1e5, 1e6), "grammars": size(8, 20)}
    more = {"T": 10_000, "y": SURFACE_Y, "curves": "heaps,word_rule_growth,zipf"}
    yield "words", size(1, 25), words | more
    yield "zipf", size(1, 15), words | {"T": 10**9, "y": ZIPF_Y, "curves": "zipf", "tokens": size(3e5, 1e6)}
    order = {"N": PAPER_N, "x": "0.002:4:12", "T": 27, "tokens": size(3e4, 2e5), "grammars": size(8, 60)}
    yield "order", size(1, 50), order | {"what": "entropy,blocks,overlap", "block_length": 2}

    more = {"N": PAPER_N, "x": GLOBAL_X, "branchings": PAPER_BRANCHINGS, "grammars": size(10, 100)}
    more |= {"what": "rules,energy", "observables": {"tree_entropy": _tree_entropy}}
    yield "global", size(5, 50), more | {"measure": "global"}
    more = {"N": 40, "x": GROWING_X, "branchings": SLOPE_WINDOW[1], "grammars": size(10, 100)}
    yield "global-growth", size(1, 12), growth | more | {"measure": "global"}

    sentences = {"trees": FixedLength(AMBIGUOUS_LENGTH), "sentences": size(20, 50), "grammars": size(10, 30)}
    sentences |= {"x": AMBIGUOUS_X, "T": 1000, "root": "uniform", "what": "ambiguity"}
    yield "ambiguity", size(3, 20), sentences | {"N": 20, "y": AMBIGUOUS_Y}
    yield "ambiguity", size(2, 12), sentences | {"N": [10, 40], "y": AMBIGUOUS_Y[0]}

    large: dict[str, Any] = {"x": LARGE_X, "root": "uniform"}
    rows = large | {"what": "entropy,energy", "branchings": size(2000, 4000), "method": "fast"}
    yield "rows", size(0.2, 2), rows | {"N": 10, "grammars": size(60, 400)}
    yield "rows", size(2, 22), rows | {"N": 100, "grammars": size(8, 100)}
    # Each branching meets a new row. Short trees keep one sentence from outweighing the others.
    more = {"what": "entropy,energy,heat", "trees": Balanced(3), "branchings": size(280, 2000)}
    yield "rows", size(7, 230), large | more | {"N": LARGE_N[2:], "grammars": size(8, 40)}
    head = growth | {"x": LARGE_X, "trees": Balanced(1), "branchings": HEAD_WINDOW[1]}
    yield "head", size(0.1, 1), head | {"N": 10, "method": "fast", "grammars": size(100, 1000)}
    yield "head", size(2, 33), head | {"N": 100, "method": "fast", "grammars": size(10, 150)}
    yield "head", size(2, 65), head | {"N": LARGE_N[2:], "grammars": size(10, 300)}
    corpus = large | growth | {"grammars": size(3, 8)}
    yield "corpus", size(1, 3), corpus | {"N": 100, "branchings": 100 * HEAD_WINDOW[1], "method": "fast"}
    if not quick:
        yield "corpus", 40, corpus | {"N": 1000, "branchings": 1000 * HEAD_WINDOW[1]}

    symbols = large | {"x": [*LARGE_X[::2], 0.5, 2, 4], "what": "symbols,information", "method": "exact"}
    yield "symbols", size(0.2, 3), symbols | {"N": 10, "grammars": size(300, 4000)}
    yield "symbols", size(0.5, 5), symbols | {"N": 40, "grammars": size(20, 200)}
    if not quick:
        yield "symbols", 15, symbols | {"N": 100, "grammars": 40}
    counted = large | {"x": LARGE_X[:-1:2], "what": "symbols"}
    yield "symbols", size(1, 50), counted | {"N": 1000, "branchings": size(2e5, 1e6), "grammars": size(4, 40)}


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
        grids: list[Grid],
        quick: bool,
        seed: int,
        progress: Callable[[float], object],
        workers: int | None,
        scheduler: Any,
    ) -> "Study":
        """Progress goes from 0 to 1."""
        usual: dict[str, Any] = {"method": "sampled", "workers": workers, "scheduler": scheduler}
        marks = np.cumsum([0] + [cost for _, cost, _ in grids]) / sum(cost for _, cost, _ in grids)
        parts: dict[str, list[pd.DataFrame]] = {}
        for i, (name, _, options) in enumerate(grids):

            def report(done: float, total: float, i: int = i) -> None:
                progress(marks[i] + (marks[i + 1] - marks[i]) * done / total)

            frame = sweep(**usual | options, seed=seed, out=folder / name, progress=report)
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
