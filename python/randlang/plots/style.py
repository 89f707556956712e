"""One look for every figure, and one way to save it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import Formatter, LogLocator, NullLocator

from .._files import StrPath
from .._outputs import MARK, write_output
from .._tables import printable

# The Okabe–Ito colours, which stay distinct for colour-blind readers.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
GUIDE = "0.25"
FORMATS = ("png", "svg", "pdf")

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.columnspacing": 1.2,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "lines.markersize": 3.5,
    "lines.linewidth": 1.3,
    "pdf.fonttype": 42,
    "savefig.dpi": 160,
    "svg.hashsalt": "randlang",
    "text.usetex": False,
}
# The ticks of each decade, on an axis whose ends have up to this ratio.
_ROUND = (4, (1, 1.5, 2, 3, 4, 6, 8)), (40, (1, 2, 5)), (400, (1, 3)), (float("inf"), (1,))
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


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


def save_figure(figure: Figure, path: StrPath, *, draft: bool = False) -> None:
    """A `draft` PDF has Type 3 fonts, which take a third of the time and which journals refuse."""
    kind = figure_format(path)
    style: dict[Any, Any] = _STYLE | ({"pdf.fonttype": 3} if draft else {})
    with matplotlib.rc_context(style), write_output(path, f".{kind}") as file:
        figure.savefig(
            file, format=kind, metadata={"Software" if kind == "png" else "Creator": MARK.decode()}
        )


def literal(text: str) -> str:
    """A user's text as a label that matplotlib will not read as mathematics."""
    return printable(text).replace("$", r"\$")


def scientific(value: float) -> str:
    """Plain text, such as 2×10⁵."""
    digits, power = f"{value:.3e}".split("e")
    return f"{float(digits):g}×10{str(int(power)).translate(_RAISED)}".removeprefix("1×")


class _LogTicks(LogLocator):
    """Decades, and round numbers between them where there are few."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        span = max(vmin, vmax) / min(vmin, vmax)
        self.set_params(subs=next(subs for most, subs in _ROUND if span <= most))
        return super().tick_values(vmin, vmax)


class _LogLabels(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        low, high = sorted(self.axis.get_view_interval()) if self.axis else (x, x)
        return f"{x:g}" if low >= 1e-4 and high < 2e4 else scientific(x)


def use_log_scale(axes: Axes, letter: str) -> None:
    """Without minor ticks and typeset exponents, which cost as much as all the rest of a figure."""
    axes.set(**{f"{letter}scale": "log"})
    axis = axes.xaxis if letter == "x" else axes.yaxis
    axis.set(major_locator=_LogTicks(numticks=8), major_formatter=_LogLabels(), minor_locator=NullLocator())
