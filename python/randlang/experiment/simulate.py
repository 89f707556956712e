"""One point of an experiment, held in memory and set beside its predictions."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._arguments import count, seed_value, thread_count
from .._progress import Progress, ProgressOption, progress_line
from ..ensembles import build
from ..ensembles.base import SIZES
from ..measure import average
from ..measure.catalogue import DEFAULT, QUANTITIES, Results, What, groups, is_quantity, quantity
from .grid import DEFAULT_TOKENS, Point
from .simulation import COLUMNS, QUARTILES, Simulation
from .work import Batch, Observable, Wanted, Work, chosen_ensemble, draw, run

_BYTES_PER_GRAMMAR = 20_000


def simulate(
    N: Any = None,
    *,
    ensemble: Any = None,
    tokens: float | None = None,
    sentences: float | None = None,
    branchings: float | None = None,
    grammars: int = 20,
    what: What = (),
    observables: Mapping[str, Observable] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: ProgressOption = None,
    **fields: Any,
) -> Simulation:
    """Measure one corpus, of 1e5 tokens unless a size is given, from each of `grammars` random grammars.

    The other keywords are the fields of the `ensemble`, by default `ensembles.Lognormal`: N, x, T, ...
    `what` adds groups of measurements to the default ones, and `observables` maps names to functions of
    (language, corpus). Grammar i and its corpus both have the seed `measure.replica_seed(seed, i)`, which for
    the first is `seed` itself.
    """
    kind, given, others = chosen_ensemble(
        N, ensemble, fields, list(inspect.signature(simulate).parameters)[:-1]
    )
    ensemble, seed = build(kind, given, others), seed_value(seed)
    wanted = Wanted.of(kind, groups(what) | set(DEFAULT), "all", observables)
    grammars = count("grammars", grammars, least=1)
    _core.require_memory(float(grammars) * _BYTES_PER_GRAMMAR, f"keeping the results of {grammars} grammars")
    lengths = zip(SIZES, (tokens, sentences, branchings), strict=True)
    sizes = [(unit, count(unit, size, least=1)) for unit, size in lengths if size is not None]
    if len(sizes) > 1:
        raise ValueError("give one of tokens, sentences and branchings")
    point = Point(ensemble, *(sizes[0] if sizes else ("tokens", DEFAULT_TOKENS)), seed)
    first = draw(ensemble, seed)
    if first.mean_length <= 1:
        raise ValueError("these trees never branch, so there is nothing to measure: make sentences longer")

    work = Work(point, wanted, np.arange(grammars, dtype=np.uint64), strict=True, drawn={seed: first})
    with progress_line("simulating", progress) as report:
        seeds, results = _measure(work, thread_count(threads), report)

    mean = average(results)
    sampled = {unit: [one[unit] for one in results] for unit in SIZES if unit in results[0]}
    names = _compared(mean)
    forecast = ensemble._forecast(names, sampled)
    return Simulation(
        parameters=ensemble._parameters() | {"seed": seed, point.unit: point.size, "grammars": grammars},
        phase=ensemble.phase,
        regime=forecast.regime,
        corpus={unit: float(np.mean(lengths)) for unit, lengths in sampled.items()},
        quantities={name: _row(name, mean, forecast.values[name]) for name in names},
        notes=forecast.notes,
        curves={name: value for name, value in mean.items() if isinstance(value, np.ndarray)},
        per_grammar=[{"seed": own} | _numbers(one) for own, one in zip(seeds, results, strict=True)],
        examples=first.sample(tokens=3000, seed=seed, derivations=True, threads=threads),
        ensemble=ensemble,
    )


def _measure(work: Work, threads: int, progress: Progress) -> tuple[list[int], list[Results]]:
    """The seeds, and the results as `measure.sampled` gives them, in the order of the replicas."""
    found: dict[int, tuple[int, Results]] = {}

    def keep(batch: Batch) -> None:
        for *_, cause in batch["failures"]:
            raise ValueError(cause)
        numbers = {name: column.tolist() for name, column in batch["numbers"].items()}
        for i, replica in enumerate(batch["replicas"].tolist()):
            results = {name: column[i] for name, column in numbers.items()}
            for name, (ends, x, y) in batch["curves"].items():
                results[name] = np.array([x[ends[i] : ends[i + 1]], y[ends[i] : ends[i + 1]]])
            found[replica] = int(batch["seeds"][i]), results
        if len(batch["replicas"]) or batch["running"]:
            progress(len(found) + batch["running"], len(work.replicas))

    progress(0, len(work.replicas))
    run([work], threads, keep)
    # A name that some grammars lack counts as missing in them, whichever batch they came in.
    blank = {
        name: np.empty((2, 0)) if isinstance(value, np.ndarray) else np.nan
        for _, results in found.values()
        for name, value in results.items()
    }
    return [found[i][0] for i in sorted(found)], [blank | found[i][1] for i in sorted(found)]


def _numbers(results: Results) -> dict[str, float]:
    return {name: value for name, value in results.items() if isinstance(value, float)}


def _compared(mean: Results) -> list[str]:
    """The quantities in the order of the catalogue, and then the user's."""
    order = {name: place for place, name in enumerate(QUANTITIES)}
    hidden = {*SIZES, *([] if "distinct_word_rules" in mean else ["surface_entropy"])}
    names = [name for name in _numbers(mean) if is_quantity(name) and name not in hidden]
    return sorted(names, key=lambda name: order.get(name, len(order) + (not quantity(name).group)))


def _row(name: str, mean: Results, predictions: Mapping[str, Any]) -> dict[str, float | None]:
    row = dict.fromkeys(COLUMNS) | {key: value for key, value in predictions.items() if key in COLUMNS}
    row |= {"measured": mean[name], "error": mean[f"{name}_error"]}
    row |= {key: mean[f"{name}_{key}"] for key in QUARTILES if f"{name}_{key}" in mean}
    return {
        key: None if value is None or not np.isfinite(value) else float(value) for key, value in row.items()
    }
