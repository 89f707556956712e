"""One look for every figure, and one way to save it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from .._files import StrPath, write_whole

# The Okabe–Ito colours, which stay distinct for colour-blind readers.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
FORMATS = ("png", "svg", "pdf")

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.markersize": 3.5,
    "lines.linewidth": 1.3,
    "pdf.fonttype": 42,
    "savefig.dpi": 160,
    "svg.hashsalt": "randlang",
}


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """A figure, sized in inches. Draw on it inside the block, where the style holds."""
    with matplotlib.rc_context(_STYLE):
        yield Figure(figsize=(width, height), layout="constrained")


def figure_format(path: StrPath) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise ValueError(f"{path}: a figure's name must end in .png, .svg or .pdf")
    return kind


def save_figure(figure: Figure, path: StrPath) -> None:
    kind = figure_format(path)
    with matplotlib.rc_context(_STYLE), write_whole(path) as file:
        figure.savefig(file, format=kind)


def literal(text: str) -> str:
    """A user's text as a label that matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")
