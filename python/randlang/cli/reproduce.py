"""Redo the papers' figures, test their claims and go on to N = 1e9, in one HTML report."""

import argparse
import sys
import textwrap

from .._tables import print_table, printable, to_json, with_error
from . import options
from .sweep import add_workers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--out", metavar="DIR", required=True, help="the folder of the report")
    parser.add_argument(
        "--quick", action="store_true", help="fewer grammars: about a minute, with larger errors"
    )
    parser.add_argument(
        "--curve", metavar="FILE.csv", help="a model's code length, as `randlang context -o` writes"
    )
    add_workers(parser)
    options.add_seed(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from ..report import RULE, reproduce
    from ..report.verdicts import predicted_text

    given = {name: getattr(args, name) for name in ("quick", "curve", "seed", "workers", "scheduler")}
    report = reproduce(args.out, **given)
    claims = report.claims.to_dict("records")
    if args.json:
        print(to_json(claims))
    else:
        rows = [
            [
                one["claim"],
                predicted_text(one["predicted"]),
                with_error(one["measured"], one["error"]),
                one["verdict"],
            ]
            for one in claims
        ]
        print_table(["claim", "predicted", "measured", "verdict"], rows)
        print("", *(f"{one['claim']}: {one['where']}" for one in claims if one["where"]), sep="\n")
        print("\n" + textwrap.fill(RULE, 80))
    sys.stdout.flush()
    print(f"wrote {printable(str(report.path))}", file=sys.stderr)
