"""Sample random grammars, measure them, and set the results beside the predictions."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, theory
from ._arguments import count
from ._files import StrPath, write_whole
from ._tables import to_json, write_csv
from .corpus import Corpus
from .grammar import Grammar
from .language import Language
from .measure import DEFAULT, average, replica_seed, sampled
from .measure.plan import Results, What, groups
from .theory._layers import depth_profile
from .trees import TreeLaw

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
COLUMNS = ("measured", "error", "quenched", "paper", "semi_annealed")

_SIZES = ("sentences", "tokens", "branchings")
_FIGURES = (".png", ".svg", ".pdf")
_SPECTRUM_TERMS = 200
_BYTES_PER_GRAMMAR = 20_000

Curves = dict[str, NDArray[np.float64]]


@dataclass(frozen=True)
class Simulation:
    """What `simulate` found. `simulation["energy"]` maps each of COLUMNS to a number, or to None."""

    parameters: dict[str, Any]
    phase: str
    regime: str | None
    corpus: dict[str, float]
    """The mean numbers of sentences, tokens and branchings of a grammar."""
    quantities: dict[str, dict[str, float | None]]
    notes: list[dict[str, Any]] = field(repr=False)
    """Why a prediction is missing."""
    curves: Curves = field(repr=False)
    """Means over grammars, with the rows x, y and error."""
    predicted_curves: dict[str, Curves] = field(repr=False)
    """By curve, then by method."""
    per_grammar: list[dict[str, Any]] = field(repr=False)
    examples: Corpus = field(repr=False)
    """The first sentences of the first grammar, with their derivations."""

    def __getitem__(self, name: str) -> dict[str, float | None]:
        return self.quantities[name]

    @property
    def errors(self) -> str:
        """What the errors stand for."""
        if self.parameters["grammars"] == 1:
            return "sampling error for this one grammar; other grammars, and so the ensemble, differ by more"
        return "standard errors of the mean over grammars, sampling noise included"

    @property
    def cautions(self) -> list[str]:
        """Where an error, though rightly computed, can mislead."""
        given, cautions = self.parameters, []
        if 1 < given["grammars"] < 10:
            cautions.append(f"the spread of only {given['grammars']} grammars gives a rough error")
        if given["N"] >= 1e4 and 0.25 < given["x"] < 0.75:
            cautions.append(
                "at this N and x the mean participation rests on rows too rare to be met, "
                "so the measured one tends to lie below it by more than its error"
            )
        return cautions

    def sentences(self, number: int = 5) -> list[str]:
        """The first few examples of a readable length, if there are any. Longer ones are cut."""
        lengths = np.diff(self.examples.offsets)
        chosen = np.argsort((lengths < 4) | (lengths > 16), kind="stable")[:number]
        return [" ".join(map(str, self.examples[i][:16])) + (" …" if lengths[i] > 16 else "") for i in chosen]

    def as_dict(self, *, full: bool = False) -> dict[str, Any]:
        """What `--json` prints; `full` adds the curves and each grammar's numbers."""
        summary = {
            "format": "randlang-simulation",
            "format_version": FORMAT_VERSION,
            "version": _core.version,
            "parameters": self.parameters,
            "phase": self.phase,
            "regime": self.regime,
            "corpus": self.corpus,
            "errors": self.errors,
            "cautions": self.cautions,
            **self.quantities,
            "notes": self.notes,
            "sentences": self.sentences(),
        }
        names = ("curves", "predicted_curves", "per_grammar") if full else ()
        return summary | {name: getattr(self, name) for name in names}

    def figure(self) -> "Figure":
        """Rule growth, the spectrum, Heaps' and Zipf's curves, and one derivation."""
        from .plots.simulation import simulation_figure

        return simulation_figure(self)

    def save(self, out: StrPath) -> list[Path]:
        """Write the files of `output_files(out)`, and return their paths."""
        paths = output_files(out)
        for path in paths:
            if path.suffix.lower() in _FIGURES:
                from .plots.style import save_figure

                save_figure(self.figure(), path)
            elif path.suffix.lower() == ".json":
                with write_whole(path) as file:
                    file.write(to_json(self.as_dict(full=True)).encode() + b"\n")
            else:
                rows = [[name, *values.values()] for name, values in self.quantities.items()]
                write_csv(path, ["quantity", *COLUMNS], rows)
        return paths


def output_files(out: StrPath) -> list[Path]:
    """simulation.json, .csv and .png in the folder `out`; or `out` alone, if it names such a file.

    A place that cannot be written is refused, so that a command can check it before the work.
    """
    if not os.fspath(out):
        raise ValueError("the name of the output is empty")
    path = Path(out)
    single = path.suffix.lower() in (".json", ".csv", *_FIGURES) and not path.is_dir()
    paths = [path] if single else [path / f"simulation.{kind}" for kind in ("json", "csv", "png")]
    folder = next(parent for parent in paths[0].absolute().parents if parent.exists())
    if not folder.is_dir():
        raise ValueError(f"cannot write to {path}: {folder} is not a folder")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise ValueError(f"cannot write to {path}: no permission for {folder}")
    return paths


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
    progress: Callable[[float, float], None] | None = None,
) -> Simulation:
    """Measure one corpus, of 1e5 tokens unless a size is given, from each of `grammars` random grammars.

    `what` adds groups of measurements to the default ones. Grammar i and its corpus both have the seed
    `measure.replica_seed(seed, i)`, which for the first is `seed` itself.
    """

    def language_of(replica: int) -> Language:
        grammar = Grammar.random(N, x=x, eps_d=eps_d, T=T, y=y, eps_s=eps_s, seed=replica_seed(seed, replica))
        return Language(grammar, trees=trees, root=root, measure=measure)

    first = language_of(0)
    if first.mean_length <= 1:
        raise ValueError("these trees never branch, so there is nothing to measure: make sentences longer")
    grammars = count("grammars", grammars, least=1)
    _core.require_memory(float(grammars) * _BYTES_PER_GRAMMAR, f"keeping the results of {grammars} grammars")
    sizes = {"tokens": tokens, "sentences": sentences, "branchings": branchings}
    size: dict[str, Any] = {
        name: count(name, value, least=1) for name, value in sizes.items() if value is not None
    } or {"tokens": 100_000}
    run: Callable[..., Results] = partial(sampled, **size, what=groups(what) | set(DEFAULT), threads=threads)

    results, seeds = [], [replica_seed(seed, replica) for replica in range(grammars)]
    for replica, own_seed in enumerate(seeds):
        report = progress and partial(_report, progress, replica, grammars)
        results.append(run(language_of(replica) if replica else first, seed=own_seed, progress=report))

    mean = average(results)
    prediction, predicted_curves = _predict(first, results, mean)
    described = first.parameters()
    return Simulation(
        parameters=described.pop("grammar") | described | size | {"grammars": grammars},
        phase=theory.phase(x=first.grammar.x),
        regime=prediction.get("hidden", {}).get("regime"),
        corpus={name: mean[name] for name in _SIZES},
        quantities=_compare(mean, prediction, first.grammar),
        notes=prediction.get("notes", []),
        curves={name: value for name, value in mean.items() if isinstance(value, np.ndarray)},
        predicted_curves=predicted_curves,
        per_grammar=[{"seed": own} | _numbers(one) for own, one in zip(seeds, results, strict=True)],
        examples=first.sample(tokens=3000, seed=seed, derivations=True, threads=threads),
    )


def _report(
    progress: Callable[[float, float], None], before: int, grammars: int, done: float, of: float
) -> None:
    progress(before + done / of, grammars)


def _numbers(results: Results) -> dict[str, float]:
    return {name: value for name, value in results.items() if isinstance(value, float)}


def _predict(language: Language, results: list[Results], mean: Results) -> tuple[Results, dict[str, Curves]]:
    """`theory.predict` for corpora of these lengths, and the curves that go with it."""
    if mean["branchings"] < 1:
        return {}, {}
    layers = language.grammar.parameters()
    del layers["seed"]
    setting = {"trees": language.trees, "root": language.root, **layers}
    prediction = theory.predict(
        n=mean["branchings"], measure=language.measure, largest=_SPECTRUM_TERMS, **setting
    )
    curves: dict[str, Curves] = {
        "rule_spectrum": {
            method: np.stack([np.arange(1, len(counts) + 1), counts])
            for method, counts in prediction["rule_spectrum"].items()
            if counts is not None
        },
        "rule_growth": _papers_growth(layers["N"], layers["x"], mean["branchings"]),
    }
    if prediction["distinct_rules"]["quenched"] is None:
        return prediction, curves

    # Whole sentences give each corpus its own length, and counts are not linear in it.
    growth: Callable[..., _core.QuenchedGrowth] = partial(theory.quenched_growth, **setting)
    profile = depth_profile(language.trees)
    by_rules = growth([max(1, one["branchings"]) for one in results])
    by_words = growth([max(1, profile.branchings_for(one["tokens"])) for one in results])
    prediction["distinct_rules"]["quenched"] = float(by_rules.distinct.mean())
    prediction["distinct_words"]["quenched"] = float(by_words.words.mean())
    if layers["T"]:
        prediction["distinct_word_rules"]["quenched"] = float(by_words.word_rules.mean())

    lengths = np.geomspace(1, mean["branchings"], 50)
    along = growth(lengths)
    curves["rule_growth"] = {"quenched": np.stack([lengths, along.distinct])} | curves["rule_growth"]
    curves["heaps"] = {"quenched": np.stack([along.tokens, along.words])}
    return prediction, curves


def _papers_growth(N: int, x: float, branchings: float) -> Curves:
    """NaN where a formula does not apply."""
    lengths = np.geomspace(2, max(2, branchings), 40)
    solved = [theory.or_none(theory.spectrum, N=N, x=x, n=n, warn=False) for n in lengths]
    closed = [theory.or_none(theory.paper_distinct, N=N, x=x, n=n) for n in lengths]
    return {
        "semi_annealed": np.array([lengths, [one and one.distinct for one in solved]], float),
        "paper": np.array([lengths, closed], float),
    }


def _compare(mean: Results, prediction: Results, grammar: Grammar) -> dict[str, dict[str, float | None]]:
    def finite(value: float | None) -> float | None:
        return value if value is not None and np.isfinite(value) else None

    quantities = {}
    for name, value in _numbers(mean).items():
        if name.endswith("_error") or name in _SIZES or (name == "surface_entropy" and not grammar.T):
            continue
        row = {"measured": value, "error": mean[f"{name}_error"]}
        row |= prediction.get(name, {})
        quantities[name] = {column: finite(row.get(column)) for column in COLUMNS}
    return quantities
