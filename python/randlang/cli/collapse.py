"""Fit WHAT = L^power f((t - critical) L^(1/nu)) to a sweep over a size L and a parameter t, and plot it."""

import argparse
import sys

from .._tables import print_table, printable, to_json, with_error
from . import options
from .plot import add_where, where_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the folder of a sweep")
    parser.add_argument("--what", required=True, metavar="NAME", help="a measurement, such as participation")
    parser.add_argument("--against", metavar="NAME", help="t (default: the parameter with the most values)")
    parser.add_argument(
        "--size", metavar="NAME", help="L: a parameter or its log (default: logN in the lognormal ensemble)"
    )
    add_where(parser)
    parser.add_argument(
        "--within", type=float, nargs=2, metavar=("LOW", "HIGH"), help="the range of t to use"
    )
    for name in ("critical", "nu", "power"):
        parser.add_argument(f"--{name}", type=float, metavar="X", help="hold it at this value")
    parser.add_argument(
        "-o",
        "--out",
        metavar="PATH",
        help="a .png, .svg or .pdf file, or a folder (default: DIR/collapse.png)",
    )
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from ..sweeps.collapse import PARAMETERS, fit_collapse
    from ..sweeps.plotting import figure_path

    out = figure_path(f"{args.folder}/" if args.out is None else args.out, "collapse")
    given = {name: getattr(args, name) for name in ("against", "size", "within", *PARAMETERS)}
    fit = fit_collapse(args.folder, args.what, where=where_of(args), **given)
    if args.json:
        print(to_json(fit.as_dict()))
    else:
        rows = []
        for name in PARAMETERS:
            found = getattr(fit, name)
            note = "held" if found.error == 0 else "not fixed" if name in fit.unfixed else ""
            rows.append([name, with_error(found.value, found.error), note])
        form = f"{fit.what} = L^power f(({fit.against} − critical) L^(1/nu)), with L = {fit.size}"
        print_table(["parameter", "value", ""], rows, title=form)
        print(fit.finding)
    sys.stdout.flush()
    fit.plot(out)
    print(f"wrote {printable(str(out))}", file=sys.stderr)
