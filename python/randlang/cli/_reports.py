"""What the commands that report share: their figure, and how they show a number."""

import argparse
import math
import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from .._tables import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def add_plot(parser: argparse.ArgumentParser, default: str) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--plot", type=_figure_name, metavar="FILE", help=f"the figure (default: {default}; none with --json)"
    )
    group.add_argument("--no-plot", action="store_true", help="draw no figure")
    parser.set_defaults(default_plot=default)


def _figure_name(path: str) -> str:
    from ..plots.style import figure_format

    try:
        figure_format(path)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return path


def write_figure(args: argparse.Namespace, draw: Callable[[], "Figure"]) -> None:
    if path := args.plot or (not args.no_plot and not args.json and args.default_plot):
        from ..plots.style import save_figure

        save_figure(draw(), path)
        print(f"wrote {printable(path)}", file=sys.stderr)


def with_error(value: float | None, error: float | None, places: int | None = None) -> str | None:
    """The error to two digits and the value to the same place, unless `places` fixes it. NaN gives None."""
    if value is None or math.isnan(value):
        return None
    if not error or not math.isfinite(error):
        return f"{value:.5g}" if places is None else f"{value:.{places}f}"
    if places is None:
        places = max(0, 1 - math.floor(math.log10(float(f"{error:.2g}"))))
    if places > 6 or abs(value) >= 1e9:
        return f"{value:.4g} ± {error:.2g}"
    return f"{value:.{places}f} ± {error:.{places}f}"


def refuse_overwriting(output: str | None, inputs: Iterable[str | None]) -> None:
    if output and os.path.isfile(output):
        for path in inputs:
            if path and os.path.isfile(path) and os.path.samefile(path, output):
                raise ValueError(f"{output} is an input: give the output another name")
