"""What the commands on real language share: their figure, and how they show a number."""

import argparse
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


def with_error(value: float | None, error: float | None, digits: int = 3) -> str | None:
    if value is None or value != value:
        return None
    digits = 0 if abs(value) >= 1000 else digits
    return f"{value:,.{digits}f}" + ("" if error is None or error != error else f" ± {error:,.{digits}f}")


def refuse_overwriting(output: str | None, inputs: Iterable[str | None]) -> None:
    if output and os.path.isfile(output):
        for path in inputs:
            if path and os.path.isfile(path) and os.path.samefile(path, output):
                raise ValueError(f"{output} is an input: give the output another name")
