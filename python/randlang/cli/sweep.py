"""Measure many grammars at every point of a grid. A rerun does only what is missing.

An axis takes a list (10,20,40), a range spaced evenly in the logarithm (0.001:1:13 is 13 values), a linear
range (0.1:0.15:6:linear), or several of these joined by commas.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._outputs import check_output
from .._tables import print_table, printable, to_json
from ..ensembles import resolve
from ..ensembles.base import SIZES
from ..ensembles.fields import options_of
from ..measure.catalogue import DEFAULT, GROUPS, quantity
from . import _experiment, options

if TYPE_CHECKING:
    import pandas as pd

_AXES = {
    "--tokens": "words from each grammar (default: 1e5)",
    "--sentences": "instead of --tokens",
    "--branchings": "count rules among exactly this many",
    "--seed": "random seed (default: 0)",
}
_SHOWN = ("hidden_entropy", "energy", "participation", "distinct_rules", "distinct_words", "Q2", "binder")
_MOST_LINES = 200


def add_workers(parser: argparse.ArgumentParser) -> None:
    where = parser.add_argument_group("workers").add_mutually_exclusive_group()
    where.add_argument("--workers", "--threads", type=options.count, metavar="K", help="default: every core")
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tcp://HOST:8786")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", metavar="FILE.toml", help="options; the command line overrides them"
    )
    parser.add_argument("-o", "--out", metavar="DIR", help="the folder of results")
    _experiment.add_arguments(parser, lists=True)
    axes = parser.add_argument_group("other axes of the grid")
    for flag, text in _AXES.items():
        axes.add_argument(flag, action="append", metavar="LIST", help=text)
    group = parser.add_argument_group("measurements")
    group.add_argument("--grammars", type=options.count, help="how many at each point (default: 20)")
    group.add_argument(
        "--what", metavar="A,B", help=f"of {', '.join(GROUPS)}, all (default: {','.join(DEFAULT)})"
    )
    group.add_argument("--curves", metavar="A,B", help="also keep curves, such as rule_growth,zipf, or all")
    group.add_argument(
        "--method",
        choices=("sampled", "exact", "fast"),
        help="exact: without sampling (default: fast where it covers the grid, else sampled)",
    )
    group.add_argument(
        "--block-length", type=options.count, metavar="K", help="the longest block (default: 3)"
    )
    group.add_argument(
        "--distance", type=options.count, metavar="D", help="the furthest word pair (default: 16)"
    )
    group.add_argument("--rows", type=options.count, help="the most heads to normalise for an entropy")
    add_workers(parser)
    parser.add_argument(
        "--csv", metavar="FILE", help="export a row for each grammar; without a grid, all of DIR"
    )
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from ..experiment.average import averages
    from ..experiment.store import read_sweep, write_table
    from ..experiment.sweep import sweep

    given = _options(args)
    if "out" not in given:
        raise ValueError("give --out, the folder of results")
    if args.csv is not None:
        check_output(args.csv, ".csv", inputs=[args.file])
    if args.file is None and given.keys() == {"out"}:
        frame = read_sweep(given["out"])
    else:
        frame = sweep(**given)
        ran, reused, failed = (frame.attrs[name] for name in ("ran", "reused", "failed"))
        counts = f"{ran} tasks ran, {reused} were already done, {failed} failed"
        print(printable(f"{counts}; the results are in {given['out']}"), file=sys.stderr)
    if args.csv:
        write_table(frame, args.csv)
    if args.json:
        print(to_json([] if frame.empty else averages(frame).to_dict("records")))
    elif not frame.empty and frame["point"].nunique() <= _MOST_LINES:
        _print_means(averages(frame))
    return 1 if frame.attrs.get("failed") else 0


def _options(args: argparse.Namespace) -> dict[str, Any]:
    from ..experiment.config import OPTIONS, read_config

    if args.file is not None and args.file[:1].isdigit() and not Path(args.file).exists():
        raise ValueError(f"there is no file {args.file}: a list takes commas and no spaces, as in -N 10,40")
    typed = {name: value for name in OPTIONS if (value := getattr(args, name)) is not None}
    typed |= _experiment.given(args)
    typed = {name: ",".join(value) if isinstance(value, list) else value for name, value in typed.items()}
    saved = {} if args.file is None else read_config(args.file, ensemble=typed.get("ensemble"))
    # An option on the command line replaces the file's other ways to give the same thing.
    fields = options_of(resolve((saved | typed).get("ensemble"))[0])
    same = {field.name: field.instead_of for field in fields if field.instead_of}
    same |= dict.fromkeys(SIZES, "tokens") | {"scheduler": "workers"}
    replaced = {same.get(name, name) for name in typed}
    return {name: value for name, value in saved.items() if same.get(name, name) not in replaced} | typed


def _print_means(means: "pd.DataFrame") -> None:
    from ..experiment.columns import foremost, measurements, parameters, varied

    first = [name for name in parameters(means) if name != "ensemble_hash"][:2]
    axes = list(dict.fromkeys([*first, *varied(means), "grammars"]))
    measured = [name for name in measurements(means) if not name.startswith("sampled_")]
    own = [name for name in measured if not quantity(name).group]
    ends = "", "_error", "_low", "_median", "_high"
    usual = [name for name in _SHOWN if name in means]
    # What was asked for beyond the default groups comes first among the others.
    asked = [name for name in measured if quantity(name).shown and quantity(name).group not in DEFAULT]
    groups = {quantity(name).group for name in usual}
    others = foremost([name for name in asked if quantity(name).group not in groups], 2 if usual else 4)
    shown = usual + others + own or foremost(measured)
    rows = [
        [None if row[name] != row[name] else row[name] for name in axes]
        + [_experiment.shown(*(row.get(name + end) for end in ends)) for name in shown]
        for row in means.to_dict("records")
    ]
    print_table([*axes, *shown], rows)
