"""Plot the means of a sweep, with their errors over grammars and the predictions."""

import argparse
import sys

from .._tables import printable


def _condition(text: str) -> tuple[str, str]:
    name, _, values = text.partition("=")
    if not values.strip():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUES")
    return name.strip(), values


def add_where(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--where",
        type=_condition,
        action="append",
        default=[],
        metavar="N=10,40",
        help="keep only these points",
    )


def where_of(args: argparse.Namespace) -> dict[str, str]:
    return {name: ",".join(values for key, values in args.where if key == name) for name, _ in args.where}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the folder of a sweep")
    parser.add_argument(
        "--what",
        metavar="A,B",
        help="columns or stored curves (default: entropy, energy, participation, rules, and your own)",
    )
    parser.add_argument(
        "--against", metavar="NAME", help="a parameter (default: the one with the most values)"
    )
    add_where(parser)
    parser.add_argument(
        "--theory",
        default="quenched,paper",
        metavar="A,B",
        help="of quenched, frozen-limit, semi-annealed and paper, or all or none (default: quenched,paper)",
    )
    parser.add_argument(
        "--log", choices=("x", "y", "xy", "none"), help="logarithmic axes (default: as suits)"
    )
    parser.add_argument(
        "-o", "--out", metavar="PATH", help="a .png, .svg or .pdf file, or a folder (default: DIR/plot.png)"
    )
    group = parser.add_argument_group(
        "finite-size collapse", "`randlang collapse` fits the shift and the powers."
    )
    group.add_argument("--collapse", action="store_true", help="divide out the leading dependence on N")
    group.add_argument("--scale-x", metavar="POWERS", help="multiply the abscissa by, say, logN^0.5 or 1/N/a")
    group.add_argument("--scale-y", metavar="POWERS", help="multiply the ordinate likewise")
    group.add_argument(
        "--shift-x", type=float, default=0, metavar="X", help="first subtract this, such as 0.125"
    )


def run(args: argparse.Namespace) -> None:
    from ..sweeps.plotting import figure_path, plot

    out = figure_path(f"{args.folder}/" if args.out is None else args.out)
    names = ("against", "theory", "log", "collapse", "scale_x", "scale_y", "shift_x")
    plot(
        args.folder, args.what, where=where_of(args), out=out, **{name: getattr(args, name) for name in names}
    )
    print(f"wrote {printable(str(out))}", file=sys.stderr)
