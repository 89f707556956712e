"""Runs the sweeps, draws the figures and writes the report."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .._arguments import seed_value
from .._files import StrPath
from .._outputs import MARK, check_output, output_folder, write_output
from .._progress import ProgressOption, progress_line
from ..plots.style import save_figure
from ..sweeps import write_table
from ..text import ContextCurve, read_curve
from . import count_figures as counts
from . import entropy_figures as entropies
from . import large_figures as large
from . import learner_figures as learner
from . import model_figures as model
from . import trends
from .ambiguity_figure import ambiguity
from .claims import claims_table
from .fit_figure import scaling_fit
from .global_figure import global_measure
from .page import TITLE, page
from .replica_figure import replica
from .sheet import Exhibit
from .study import Grid, Study, main_grids
from .surface_figure import surface
from .threshold_figure import thresholds

_SCALING = "The scaling limit (arXiv 2606.28105)"
_SECTIONS: dict[str, dict[str, Callable[[Study], Exhibit]]] = {
    _SCALING: {
        "derivation": model.derivation,
        "phases": model.phase_diagram,
        "thresholds": thresholds,
        "spectra": counts.spectra,
        "growth": counts.growth,
        "size": counts.size,
        "collapse": counts.collapse,
        "thermodynamics": entropies.thermodynamics,
        "heaps": counts.heaps,
        "surface": surface,
        "slopes": trends.local_slopes,
        "global": global_measure,
        "code-length": entropies.code_length,
        "learning": learner.learning,
    },
    "The emergence of order (arXiv 1902.07516)": {
        "weights": model.weights,
        "order": entropies.order,
        "replica": replica,
    },
    "Past the papers": {
        "large-n": large.large_n,
        "sharpening": large.sharpening,
        "scaling-fit": scaling_fit,
        "binder": large.binder,
        "ambiguity": ambiguity,
    },
}
_HEADINGS = {"derivation": b"head,left,right", "model": b",nats_per_token"}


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
    progress: ProgressOption = None,
) -> Report:
    """Write index.html, claims.csv, figures/ and sweeps/ to the folder `out`. A rerun reuses the sweeps.

    `curve` is a language model's code length against context, or a CSV file of it, to fit as well.
    `workers` and `scheduler` are those of `sweep`.
    """
    if not isinstance(out, str | os.PathLike) or not os.fspath(out):
        raise ValueError(f"out must name a folder, not {out!r}")
    inputs = [curve] if isinstance(curve, str | os.PathLike) else []
    curve = read_curve(inputs[0]) if inputs else curve
    if curve is not None and not isinstance(curve, ContextCurve):
        raise ValueError(f"curve must be a ContextCurve or the name of a CSV file, not {curve!r}")
    figures = [(title, name, draw) for title, section in _SECTIONS.items() for name, draw in section.items()]
    figures += (
        [(_SCALING, "model", lambda _: entropies.model_code_length(curve))] if curve is not None else []
    )
    folder, share = output_folder(out), 0.45 if quick else 0.9
    _check(folder, [name for _, name, _ in figures], inputs)

    with progress_line("reproducing", progress) as report:
        setting = folder / "sweeps", _grids(bool(quick)), bool(quick), seed_value(seed)
        study = Study.run(*setting, lambda done: report(share * done, 1), workers, scheduler)
        claims = claims_table(study)
        # An older page would not match the files written next.
        (folder / "index.html").unlink(missing_ok=True)
        write_table(claims, folder / "claims.csv")
        sections: dict[str, dict[str, Exhibit]] = {title: {} for title in _SECTIONS}
        for done, (title, name, draw) in enumerate(figures, 1):
            sections[title][name] = _saved(draw(study), folder / "figures" / name, study.quick)
            report(share + (1 - share) * done / len(figures), 1)
    with write_output(folder / "index.html", ".html") as file:
        file.write(page(study, claims, sections, folder).encode(errors="replace"))
    return Report(folder / "index.html", claims)


def _grids(quick: bool) -> list[Grid]:
    return [*main_grids(quick), *learner.grids(quick)]


def _check(folder: Path, figures: list[str], inputs: list[Any]) -> None:
    marks = {"index.html": f"<title>{TITLE}".encode(), "claims.csv": b"claim,predicted,measured,"}
    for name in figures:
        marks |= {f"figures/{name}.png": MARK, f"figures/{name}.pdf": MARK}
        marks[f"figures/{name}.csv"] = _HEADINGS.get(name, b"panel,series,kind,")
    for name, mark in marks.items():
        check_output(folder / name, Path(name).suffix, inputs=inputs, mark=mark)


def _saved(exhibit: Exhibit, stem: Path, draft: bool) -> Exhibit:
    save_figure(exhibit.figure, stem.with_suffix(".png"))
    exhibit.figure.set_layout_engine(None)  # The layout is found, and is the slow part.
    save_figure(exhibit.figure, stem.with_suffix(".pdf"), draft=draft)
    write_table(exhibit.data, stem.with_suffix(".csv"))
    return exhibit
