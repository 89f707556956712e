"""`score --bounds`."""

import argparse
import sys

import numpy as np

from .. import _core
from .._tables import to_json
from . import sentences


def print_bounds(args: argparse.Namespace) -> None:
    if args.surprisal or args.context is not None or args.device != "cpu":
        raise ValueError("--bounds goes with none of --surprisal, --context and --device")
    given, least, most = sentences.Input(args), _core.Totals(), _core.Totals()
    for batch in given.batches("scoring"):
        with given.working_on(batch) as words:
            lower, upper = given.language.log_prob_bounds(
                words, threads=args.threads, progress=given.progress
            )
        if not (most.sentences or args.json or args.summary):
            print("line\twords\tlower\tupper")
        lengths = np.array([len(line.words) for line in batch])
        least.add(lengths, lower)
        most.add(lengths, upper)
        for line, low, high in zip(batch, lower.tolist(), upper.tolist(), strict=True):
            unknown = given.unknown(line) if high == -np.inf else []
            if args.summary:
                continue
            row = {"line": line.number, "words": len(line.words), "lower": low, "upper": high}
            print(to_json(row | {"unknown": unknown}) if args.json else "\t".join(map(str, row.values())))
    sys.stdout.flush()
    summary = {name: getattr(most, name) for name in ("sentences", "impossible", "words")}
    # A sentence that may be impossible leaves the total with no lower bound.
    summary |= {
        "lower": least.log_prob if least.impossible == most.impossible else -np.inf,
        "upper": most.log_prob,
    }
    text = (
        "sentences: {sentences}\n"
        + "impossible, and left out below: {impossible}\n" * bool(most.impossible)
        + "words: {words}\nlog probability: from {lower:.10g} to {upper:.10g}"
    ).format(**summary)
    print(
        to_json(summary) if args.json and args.summary else text,
        file=sys.stdout if args.summary else sys.stderr,
    )
