"""Measure one corpus from each of many random grammars."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core, theory
from .._arguments import count, thread_count
from .._progress import Progress
from .._threads import thread_pool
from ..grammar import Grammar
from ..language import Language
from ..measure import DEFAULT, average, replica_seed, sampled
from ..measure.catalogue import is_quantity
from ..measure.plan import Results, What, checked_progress, groups
from ..trees import TreeLaw
from .predictions import Setting, predicted_numbers
from .result import COLUMNS, Simulation

_SIZES = ("sentences", "tokens", "branchings")
_BYTES_PER_GRAMMAR = 20_000

# Up to these sizes a grammar takes little memory and cannot keep many threads busy, so each gets one.
_SHORT_CORPUS = 2**18
_SMALL_TENSOR = 64


def simulate(
    N: float,
    *,
    x: float | None = None,
    eps_d: float | None = None,
    T: float | None = None,
    y: float | None = None,
    eps_s: float | None = None,
    trees: TreeLaw | None = None,
    root: ArrayLike = 0,
    measure: str = "local",
    tokens: float | None = None,
    sentences: float | None = None,
    branchings: float | None = None,
    grammars: int = 20,
    what: What = (),
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Measure one corpus, of 1e5 tokens unless a size is given, from each of `grammars` random grammars.

    `what` adds groups of measurements to the default ones. Grammar i and its corpus both have the seed
    `measure.replica_seed(seed, i)`, which for the first is `seed` itself.
    """

    def language_of(own_seed: int) -> Language:
        grammar = Grammar.random(N, x=x, eps_d=eps_d, T=T, y=y, eps_s=eps_s, seed=own_seed)
        return Language(grammar, trees=trees, root=root, measure=measure)

    first = language_of(seed)
    if first.mean_length <= 1:
        raise ValueError("these trees never branch, so there is nothing to measure: make sentences longer")
    grammars = count("grammars", grammars, least=1)
    _core.require_memory(float(grammars) * _BYTES_PER_GRAMMAR, f"keeping the results of {grammars} grammars")
    sizes = {"tokens": tokens, "sentences": sentences, "branchings": branchings}
    size: dict[str, Any] = {
        name: count(name, value, least=1) for name, value in sizes.items() if value is not None
    } or {"tokens": 100_000}
    what = groups(what) | set(DEFAULT)

    def measure_one(own_seed: int, **options: Any) -> Results:
        language = first if own_seed == seed else language_of(own_seed)
        return sampled(language, **size, what=what, seed=own_seed, **options)

    seeds = [replica_seed(seed, replica) for replica in range(grammars)]
    workers = _core.thread_count(thread_count(threads))
    each = _side_by_side if _is_small(first, size) and 1 < workers <= grammars else _in_turn
    results = each(measure_one, seeds, workers, checked_progress(progress) or (lambda *_: None))

    mean, described = average(results), first.parameters()
    ensemble = described.pop("grammar")
    layers = {name: ensemble[name] for name in ("N", "x", "T", "y")}
    setting = Setting(
        **layers, trees=first.trees, root=first.root, measure=measure, branchings=mean["branchings"]
    )
    prediction = predicted_numbers(setting, results)
    return Simulation(
        parameters=ensemble | described | size | {"grammars": grammars},
        phase=theory.phase(x=setting.x),
        regime=prediction.get("hidden", {}).get("regime"),
        corpus={name: mean[name] for name in _SIZES},
        quantities=_compare(mean, prediction, first.grammar),
        notes=prediction.get("notes", []),
        curves={name: value for name, value in mean.items() if isinstance(value, np.ndarray)},
        per_grammar=[{"seed": own} | _numbers(one) for own, one in zip(seeds, results, strict=True)],
        examples=first.sample(tokens=3000, seed=seed, derivations=True, threads=threads),
        setting=setting,
    )


def _is_small(language: Language, size: dict[str, int]) -> bool:
    length, grammar = language.mean_length, language.grammar
    words = {"tokens": 1, "sentences": length, "branchings": length / (length - 1)}
    # A sentence is drawn whole, and a Bernoulli one can be as long as the square of the mean.
    longest = max(length**2, *(words[name] * value for name, value in size.items()))
    written_out = language.measure == "global" and max(grammar.N, (grammar.T or 0) ** 0.5) > _SMALL_TENSOR
    return longest <= _SHORT_CORPUS and not written_out


def _side_by_side(
    measure_one: Callable[..., Results], seeds: list[int], workers: int, progress: Progress
) -> list[Results]:
    results = []
    with thread_pool(workers) as pool:
        for result in pool.map(partial(measure_one, threads=1), seeds):
            results.append(result)
            progress(len(results), len(seeds))
    return results


def _in_turn(
    measure_one: Callable[..., Results], seeds: list[int], workers: int, progress: Progress
) -> list[Results]:
    def report(before: int, done: float, of: float) -> None:
        progress(before + done / of, len(seeds))

    return [measure_one(seed, threads=workers, progress=partial(report, i)) for i, seed in enumerate(seeds)]


def _numbers(results: Results) -> dict[str, float]:
    return {name: value for name, value in results.items() if isinstance(value, float)}


def _compare(mean: Results, prediction: Results, grammar: Grammar) -> dict[str, dict[str, float | None]]:
    def finite(value: float | None) -> float | None:
        return value if value is not None and np.isfinite(value) else None

    quantities = {}
    for name, value in _numbers(mean).items():
        if not is_quantity(name) or name in _SIZES or (name == "surface_entropy" and not grammar.T):
            continue
        row = {"measured": value, "error": mean[f"{name}_error"]}
        row |= prediction.get(name, {})
        quantities[name] = {column: finite(row.get(column)) for column in COLUMNS}
    return quantities
