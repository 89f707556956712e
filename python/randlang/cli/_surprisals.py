"""`score --surprisal`."""

import argparse
import csv
import sys

from .._tables import inert, printable, to_json
from . import sentences

_END = "</s>"


def print_surprisals(args: argparse.Namespace) -> None:
    if args.summary or args.context is not None:
        raise ValueError("--surprisal goes with neither --summary nor --context")
    given, in_classes = sentences.Input(args), 0
    table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    for index, batch in enumerate(given.batches("scoring")):
        with given.working_on(batch) as words:
            found = given.language.surprisals(
                words, device=args.device, threads=args.threads, progress=given.progress
            )
        columns = ("line", *list(found)[1:])
        if not (index or args.json):
            table.writerow(columns)
        for line in batch:
            given.unknown(line)
        for sentence, position, word, nats, bits, name, *error in zip(*found.values(), strict=True):
            place = batch[sentence].number, position
            in_classes += name is not None
            if args.json:
                print(to_json(dict(zip(columns, (*place, word, nats, bits, name, *error), strict=True))))
            else:
                shown = _END if word is None else inert(printable(word))
                table.writerow(
                    (*place, shown, f"{nats:.7g}", f"{bits:.7g}", name, *(f"{one:.3g}" for one in error))
                )
    if in_classes:
        sys.stdout.flush()
        print(f"{sentences.IN_CLASSES}: {in_classes}", file=sys.stderr)
