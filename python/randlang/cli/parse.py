"""Print the best parse of each sentence of a file, in brackets and in the grammar's own rules.

A sentence that has no parse gets (), and any word that the grammar lacks is named.
"""

import argparse
import sys

from .._tables import printable, to_json
from . import sentences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sentences.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    given, failed = sentences.Input(args), 0
    for batch in given.batches("parsing"):
        with given.working_on(batch) as words:
            parses = given.language.parse(words, threads=args.threads, progress=given.progress)
        for line, tree, log_prob in zip(batch, parses.brackets(), parses.log_prob.tolist(), strict=True):
            unknown = [] if tree else given.unknown(line)
            failed += not tree
            if args.json:
                print(to_json({"line": line.number, "tree": tree, "log_prob": log_prob, "unknown": unknown}))
            else:
                print(printable(tree or "()"))
    if failed:
        sys.stdout.flush()
        print(f"sentences with no parse: {failed}", file=sys.stderr)
