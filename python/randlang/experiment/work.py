"""What is measured at a point, and the one runner of its grammars."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import brief, count, real
from ..corpus import Corpus
from ..ensembles import BUILT_IN, Ensemble, Lognormal, require_options, resolve
from ..ensembles.base import SIZES
from ..ensembles.fields import options_of
from ..language import Language
from ..language.base import _request
from ..measure.catalogue import OBSERVABLES, QUANTITIES, What, groups, selection
from ..trees import Balanced, Bernoulli
from .axes import items
from .columns import CURVES, require_free, require_free_observable
from .grid import Point
from .users import users_turn

METHODS = {name.lower(): method for name, method in _core.Method.__members__.items()}

Observable = Callable[[Language, Corpus], Any]
# Finished tasks as columns: see bindings/sweep.cpp.
Batch = dict[str, Any]

_PACKAGE = str(Path(__file__).parents[1])


def chosen_ensemble(
    first: Any, ensemble: Any, options: Mapping[str, Any], keywords: Sequence[str]
) -> tuple[type[Ensemble], dict[str, Any], dict[str, Any]]:
    """The class, the options given for it and the fields of an instance, from the arguments of a runner.

    The `first` argument is N, or else the ensemble. `keywords` are the runner's own.
    """
    if ensemble is None and is_dataclass(first):
        first, ensemble = None, first
    kind, fields = resolve(ensemble)
    given = {name: value for name, value in {"N": first, **options}.items() if value is not None}
    require_options(kind, given, keywords)
    for one in options_of(kind):
        require_free(one.name, f"a field of {kind.__name__}", [name for name in keywords if name != "N"])
    return kind, given, fields


@dataclass(frozen=True)
class Wanted:
    """What to measure."""

    groups: frozenset[str]
    curves: frozenset[str]
    observables: Mapping[str, Observable]
    block_length: int
    distance: int

    @classmethod
    def of(
        cls,
        kind: type[Ensemble],
        what: What,
        curves: What,
        observables: Mapping[str, Observable] | None,
        block_length: int = 3,
        distance: int = 16,
    ) -> "Wanted":
        """A curve brings its group along. "all" stands for the curves of the chosen groups."""
        chosen, named = groups(what), items(curves)
        for name in named:
            if name not in ("all", *CURVES):
                raise ValueError(f"there is no curve {name!r}: choose from {', '.join(CURVES)} or all")
        kept = {n for n in CURVES if n in named or ("all" in named and QUANTITIES[n].group in chosen)}
        chosen |= {QUANTITIES[name].group for name in kept}
        observables = {} if observables is None else observables
        if not isinstance(observables, Mapping) or not all(map(callable, observables.values())):
            raise ValueError("observables must map names to functions of (language, corpus)")
        for name in observables:
            require_free_observable(name, [one.name for one in options_of(kind) if not one.instead_of])
        if not chosen and not observables:
            raise ValueError("there is nothing to measure: name at least one group of measurements")
        lengths = (
            count("block_length", block_length, least=1, bits=31),
            count("distance", distance, least=1, bits=31),
        )
        return cls(frozenset(chosen), frozenset(kept), dict(observables), *lengths)

    def label(self) -> str:
        """The `what` column. A stored row serves if its label has every word of this one."""
        reach = {"blocks": self.block_length, "information": self.distance, "correlations": self.distance}
        of_group = {name: name for name in self.groups} | {n: QUANTITIES[n].group for n in self.curves}
        words = [f"{name}:{reach[group]}" if group in reach else name for name, group in of_group.items()]
        return " ".join(sorted([*words, *self.observables]))


@dataclass(frozen=True)
class Work:
    """The replicas of one point that are still to do."""

    point: Point
    wanted: Wanted
    replicas: NDArray[np.uint64]
    strict: bool = False
    """Whether an error in a user's code stops the run, or only fails its task."""
    drawn: Mapping[int, Language] = field(default_factory=dict)
    """Languages at hand, by their seed."""

    def check(self) -> None:
        """Refuses what no replica could do."""
        point, wanted = self.point, self.wanted
        if not isinstance(point.method, str) or point.method not in METHODS:
            raise ValueError(f"method must be sampled, exact or fast, not {point.method!r}")
        lognormal = type(point.ensemble) is Lognormal
        if point.method == "fast" and (wanted.observables or not lognormal):
            raise ValueError("the fast method is for the lognormal ensemble, without observables of your own")
        if point.method == "fast":
            self.job()
        elif point.method == "exact" or lognormal:
            language = draw(point.ensemble, point.seed)
            language._dense("the exact method")
            is_global = language.measure == "global"
            if is_global and _core.max_global_symbols < language.grammar.N:
                raise ValueError(f"the global measure needs N up to {_core.max_global_symbols}")
            if is_global and point.method == "exact" and not isinstance(language.trees, Balanced):
                raise ValueError("the exact method needs balanced trees under the global measure: give depth")
        if not wanted.observables and all(point.method not in OBSERVABLES[g].methods for g in wanted.groups):
            raise ValueError(f"the {point.method} method cannot measure {', '.join(sorted(wanted.groups))}")

    def job(self) -> _core.Job:
        point, wanted = self.point, self.wanted
        tokens, sentences, branchings = (point.size if point.unit == unit else None for unit in SIZES)
        in_core = type(point.ensemble) is Lognormal and not wanted.observables and not self.drawn
        return _core.Job(
            point.ensemble.draw(point.seed)._dense("a sweep") if in_core else partial(self._try, self._draw),
            _request(sentences, tokens, point.seed, 0, False, None),
            selection(wanted.groups, branchings, wanted.block_length, wanted.distance, point.rows),
            METHODS[point.method],
            list(wanted.curves),
            self.replicas,
        )

    def peak_bytes(self) -> float:
        """A generous guess at the memory of one task."""
        point, ensemble = self.point, self.point.ensemble
        length, longest, kinds, dense = 15.0, 0.0, np.inf, 0.0
        if isinstance(ensemble, Lognormal):
            N, T, length = float(ensemble.N), float(ensemble.T or ensemble.N), ensemble.trees.mean_length
            # A sentence is drawn whole, and a Bernoulli one can be as long as the square of the mean.
            longest = length**2 if isinstance(ensemble.trees, Bernoulli) else length
            kinds = 4 * max(N, T) ** 3 if self.wanted.block_length <= 3 else kinds
            dense = 32 * (N**3 + N * T) if point.method != "sampled" or ensemble.measure == "global" else 0
        tokens = point.size * {"tokens": 1, "sentences": length, "branchings": 2}[point.unit]
        counted = min(tokens, kinds) if point.method == "sampled" else 0
        return dense + 300 * counted + 40 * max(longest, tokens if self.wanted.observables else 0)

    def _draw(self, seed: int) -> tuple[_core.Source, Any]:
        language = self.drawn[seed] if seed in self.drawn else draw(self.point.ensemble, seed)
        observe = partial(self._try, self._observe, language, seed) if self.wanted.observables else None
        return language._source, observe

    def _observe(self, language: Language, seed: int, sentences: int, threads: int) -> dict[str, float]:
        """On the corpus that was measured. The exact method has none, and gets one of the point's size."""
        point = self.point
        size: Any = {"sentences": sentences} if sentences else {point.unit: point.size}
        if "branchings" in size:
            size = {"tokens": np.ceil(point.size * language.mean_length / (language.mean_length - 1))}
        corpus = language.sample(**size, seed=seed, derivations=True, threads=threads)
        numbers = {}
        for name, observable in self.wanted.observables.items():
            with users_turn(""):
                value = observable(language, corpus)
            if isinstance(value, _core.Estimate):
                numbers[f"{name}_error"], value = value.error, value.value
            value = np.nan if value is None else float(value) if isinstance(value, np.bool_) else value
            numbers[name] = real(f"the value of {name.partition('@')[0]}", value)
        return numbers

    def _try(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The core takes text as the cause of a task's failure."""
        try:
            return function(*arguments)
        except Exception as error:
            if self.strict:
                raise
            frames = traceback.extract_tb(error.__traceback__)
            theirs = [frame for frame in frames if not frame.filename.startswith(_PACKAGE)]
            return cause_of(error) + (f" ({theirs[0].filename}, line {theirs[0].lineno})" if theirs else "")


def cause_of(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split()).encode(errors="replace").decode()


def draw(ensemble: Ensemble, seed: int) -> Language:
    if type(ensemble) in BUILT_IN.values():
        return ensemble.draw(seed)
    with users_turn(type(ensemble).__name__):
        language = ensemble.draw(seed)
    if not isinstance(language, Language):
        raise ValueError(f"{type(ensemble).__name__}.draw must return a Language, not {brief(language)}")
    return language


def run(work: Sequence[Work], threads: int, deliver: Callable[[Batch], None]) -> None:
    """Tasks run side by side, as many as fit in memory, and share the threads. 0 threads is every core."""
    at_once = _core.thread_count(threads)
    peak = max(one.peak_bytes() for one in work if len(one.replicas))
    while at_once > 1 and not _fits(at_once * peak):
        at_once //= 2
    _core.run_jobs([one.job() for one in work], deliver, threads, at_once)


def _fits(size: float) -> bool:
    try:
        _core.require_memory(size, "tasks")
    except ValueError:
        return False
    return True
