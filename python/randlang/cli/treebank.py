"""Measure bracketed trees, estimate their temperatures x and y, and write the grammar that they induce."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._tables import print_table, to_json, with_error
from ..text import Treebank
from ..text.files import find_files
from ..text.treebanks import SUFFIXES
from . import options
from ._outputs import Outputs, add_outputs

_COUNTS = {
    "trees": "trees",
    "leaves": "leaves",
    "word_types": "word types",
    "labels": "labels",
    "distinct_rules": "distinct rules",
    "empty_elements": "empty elements dropped",
    "skipped": "trees without words skipped",
}
_BINARY_COUNTS = {
    "symbols": "symbols",
    "branchings": "branchings",
    "distinct_rules": "distinct branching rules",
    "distinct_word_rules": "distinct word rules",
}
_ESTIMATES = {
    "hidden_entropy": "hidden entropy, nats per child",
    "surface_entropy": "surface entropy, nats per word",
    "Q2": "Q₂",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="trees: a file, a folder, or - for stdin")
    parser.add_argument("--strip-tags", action="store_true", help="read NP-SBJ-1 as NP")
    parser.add_argument(
        "--for-parsing", action="store_true", help="with -o, write a grammar that parses new sentences"
    )
    parser.add_argument("-N", type=options.count, help="hidden symbols (default: those seen)")
    parser.add_argument("-T", type=options.count, help="words, seen or not (default: estimated)")
    options.add_encoding(parser)
    options.add_seed(parser)
    options.add_threads(parser)
    options.add_json(parser)
    add_outputs(parser, "treebank", "induced grammar (.pcfg)")


def run(args: argparse.Namespace) -> None:
    files = find_files(args.files, SUFFIXES)
    outputs = Outputs(args, "treebank", {".pcfg": b"# randlang grammar", ".json": b'"word_types"'}, files)
    if args.for_parsing and ".pcfg" not in outputs.suffixes:
        raise ValueError("--for-parsing needs a file for the grammar, as in -o grammar.pcfg")
    bank = Treebank.read(files, strip_tags=args.strip_tags, encoding=args.encoding)
    summary = bank.summary(N=args.N, T=args.T, seed=args.seed, threads=args.threads)

    def draw() -> Any:
        from ..plots.treebanks import plot_treebank

        return plot_treebank(summary)

    def write(path: Path) -> None:
        bank.language(for_parsing=args.for_parsing).write(path)

    with outputs.written_after([summary], write, draw):
        if args.json:
            print(to_json(summary))
        else:
            print_table(["measure", "value"], _rows(summary), title=bank.name)
            for name, reason in summary["reasons"].items():
                print(f"No {name}: {reason}.")


def _rows(summary: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    yield "encoding", summary["encoding"]
    yield from ((title, f"{summary[name]:,}") for name, title in _COUNTS.items())
    yield "after binarisation:", ""
    counted = summary["binarised"]
    yield from ((f"  {title}", f"{counted[name]:,.0f}") for name, title in _BINARY_COUNTS.items())
    # Their errors hold for independent sentences, which those of a document are not.
    for name, title in _ESTIMATES.items():
        yield f"  {title}", with_error(counted.get(name), None) or "too few repeats"
    for name, size in (("x", "N"), ("y", "T")):
        found = summary[name]
        yield (
            f"{name}" + (f", for {size} = {found['size']:,}" if found else ""),
            found and _temperature(found),
        )


def _temperature(found: dict[str, Any]) -> str:
    low, high = found["low"], found["high"]
    interval = (
        f"above {low:.3g}"
        if high == float("inf")
        else f"below {high:.3g}"
        if low == 0
        else f"{low:.3g} to {high:.3g}"
    )
    return f"{found['value']:.3g} (90%: {interval})" if found["value"] else interval
