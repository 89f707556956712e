"""Runs the sweeps, draws the figures and writes the report."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .._arguments import seed_value
from .._files import StrPath, write_whole
from ..plots.style import save_figure
from ..sweeps import write_table
from ..text import ContextCurve, read_curve
from . import count_figures as counts
from . import entropy_figures as entropies
from . import large_figures as large
from . import model_figures as model
from .claims import claims_table
from .page import page
from .sheet import Exhibit
from .study import Study

_SCALING = "The scaling limit (arXiv 2606.28105)"
_SECTIONS: dict[str, list[Callable[[Study], Exhibit]]] = {
    _SCALING: [
        *(model.derivation, model.phase_diagram, counts.spectra, counts.growth, counts.size, counts.collapse),
        *(entropies.thermodynamics, counts.heaps, entropies.code_length),
    ],
    "The emergence of order (arXiv 1902.07516)": [model.weights, entropies.order],
    "Past the papers": [large.large_n, large.sharpening, large.binder],
}


@dataclass(frozen=True)
class Report:
    path: Path
    """index.html."""
    claims: pd.DataFrame = field(repr=False)


def reproduce(
    out: StrPath,
    *,
    quick: bool = False,
    curve: ContextCurve | StrPath | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Callable[[float, float], None] | None = None,
) -> Report:
    """Write index.html, claims.csv, figures/ and sweeps/ to the folder `out`. A rerun reuses the sweeps.

    `curve` is a language model's code length against context, or a CSV file of it, to fit as well.
    `workers` and `scheduler` are those of `sweep`.
    """
    if not isinstance(out, str | os.PathLike) or not os.fspath(out):
        raise ValueError(f"out must name a folder, not {out!r}")
    if isinstance(curve, str | os.PathLike):
        curve = read_curve(curve)
    if curve is not None and not isinstance(curve, ContextCurve):
        raise ValueError(f"curve must be a ContextCurve or the name of a CSV file, not {curve!r}")
    folder, report = Path(out), progress or (lambda done, total: None)
    share = 0.4 if quick else 0.85
    study = Study.run(
        folder / "sweeps",
        bool(quick),
        seed_value(seed),
        lambda done: report(share * done, 1),
        workers,
        scheduler,
    )
    claims = claims_table(study)
    # An older page would not match the files written next.
    (folder / "index.html").unlink(missing_ok=True)
    write_table(claims, folder / "claims.csv")

    sections: dict[str, list[Exhibit]] = {title: [] for title in _SECTIONS}
    figures = [(title, draw) for title, section in _SECTIONS.items() for draw in section]
    for done, (title, draw) in enumerate(figures, 1):
        sections[title].append(_saved(draw(study), folder))
        report(share + (1 - share) * done / len(figures), 1)
    if curve is not None:
        sections[_SCALING].append(_saved(entropies.model_code_length(curve), folder))
    with write_whole(folder / "index.html") as file:
        file.write(page(study, claims, sections, folder).encode(errors="replace"))
    return Report(folder / "index.html", claims)


def _saved(exhibit: Exhibit, folder: Path) -> Exhibit:
    stem = folder / "figures" / exhibit.name
    save_figure(exhibit.figure, stem.with_suffix(".png"))
    exhibit.figure.set_layout_engine("none")  # The layout is found, and is the slow part.
    save_figure(exhibit.figure, stem.with_suffix(".pdf"))
    write_table(exhibit.data, stem.with_suffix(".csv"))
    return exhibit
