"""The result of a simulation, and its files."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._files import StrPath, require_writable, write_whole
from .._tables import to_json, write_csv
from ..corpus import Corpus
from ..theory.counts import CROWDED
from .predictions import Curves, Setting, predicted_curves

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
COLUMNS = ("measured", "error", "quenched", "paper", "semi_annealed")

_FIGURES = (".png", ".svg", ".pdf")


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
    per_grammar: list[dict[str, Any]] = field(repr=False)
    examples: Corpus = field(repr=False)
    """The first sentences of the first grammar, with their derivations."""
    setting: Setting = field(repr=False)

    def __getitem__(self, name: str) -> dict[str, float | None]:
        return self.quantities[name]

    @cached_property
    def predicted_curves(self) -> dict[str, Curves]:
        """By curve, then by method. "hidden_entropy" runs over x."""
        return predicted_curves(self.setting)

    @property
    def crowded(self) -> set[str]:
        """The quantities whose semi-annealed value is beyond its range: it uses over a tenth of all rules."""
        return {name for note in self.notes if note["text"] == CROWDED for name in note["quantities"]}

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
        if given["N"] >= 1e3 and 0.25 < given["x"] < 0.75:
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
        """The entropy against x, rule growth, the spectrum, Heaps' and Zipf's curves, and one derivation."""
        from ..plots.simulation import simulation_figure

        return simulation_figure(self)

    def save(self, out: StrPath) -> list[Path]:
        """Write the files of `output_files(out)`, and return their paths."""
        paths = output_files(out)
        for path in paths:
            if path.suffix.lower() in _FIGURES:
                from ..plots.style import save_figure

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
    for file in paths:
        require_writable(file)
    return paths
