"""The result of a simulation, and its files."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._files import StrPath
from .._outputs import MARK, output_paths, write_output
from .._tables import to_json, write_csv
from ..corpus import Corpus
from ..ensembles.base import Ensemble, Lines
from ..theory.counts import CROWDED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
COLUMNS = ("measured", "error", "quenched", "paper", "semi_annealed")
# In place of a mean that rests on rare grammars.
QUARTILES = ("low", "median", "high")


@dataclass(frozen=True)
class Simulation:
    """What `simulate` found. `simulation["energy"]` has "measured", "error" and the predictions, or None."""

    parameters: dict[str, Any]
    phase: str | None
    regime: str | None
    corpus: dict[str, float]
    """The mean numbers of sentences, tokens and branchings of a grammar."""
    quantities: dict[str, dict[str, float | None]]
    notes: list[dict[str, Any]] = field(repr=False)
    """Why a prediction is missing."""
    curves: dict[str, NDArray[np.float64]] = field(repr=False)
    """Means over grammars, with the rows x, y and error."""
    per_grammar: list[dict[str, Any]] = field(repr=False)
    examples: Corpus = field(repr=False)
    """The first sentences of the first grammar, with their derivations."""
    ensemble: Ensemble = field(repr=False)

    def __getitem__(self, name: str) -> dict[str, float | None]:
        return self.quantities[name]

    @cached_property
    def predicted_curves(self) -> Lines:
        """By curve, then by method. "hidden_entropy" runs over x."""
        return self.ensemble._lines(self.corpus)

    @property
    def crowded(self) -> set[str]:
        """The quantities whose semi-annealed value is beyond its range: it uses over a tenth of all rules."""
        return {name for note in self.notes if note["text"] == CROWDED for name in note["quantities"]}

    @property
    def errors(self) -> str:
        """What the errors stand for."""
        if self.parameters["grammars"] == 1:
            return "sampling error for this one grammar; other grammars, and so the ensemble, differ by more"
        return "errors of the mean over grammars, sampling noise included; two of them cover 95%"

    def sentences(self, number: int = 5) -> list[str]:
        """The first few examples of a readable length, if there are any. Longer ones are cut."""
        lengths = np.diff(self.examples.offsets)
        chosen = np.argsort((lengths < 4) | (lengths > 16), kind="stable")[:number]
        names = self.examples.word_names
        words = ([names[word] if names else str(word) for word in self.examples[i][:16]] for i in chosen)
        return [" ".join(shown) + " …" * int(lengths[i] > 16) for i, shown in zip(chosen, words, strict=True)]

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
            "cautions": [],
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
        """Write simulation.json, .csv and .png in the folder `out`, or the one file that it names."""
        paths = output_files(out)
        for path, suffix in paths.items():
            if suffix == ".png":
                from ..plots.style import save_figure

                save_figure(self.figure(), path)
            elif suffix == ".json":
                with write_output(path, suffix) as file:
                    file.write(to_json(self.as_dict(full=True)).encode() + b"\n")
            else:
                rows = [[name, *map(row.get, COLUMNS + QUARTILES)] for name, row in self.quantities.items()]
                write_csv(path, ["quantity", *COLUMNS, *QUARTILES], rows)
        return list(paths)


def output_files(out: StrPath) -> dict[Path, str]:
    """The checked files of `Simulation.save`, so that a command can refuse them before the work."""
    marks = {".json": b'"randlang-simulation"', ".csv": b"quantity,measured,", ".png": MARK}
    return output_paths(out, "simulation", marks)
