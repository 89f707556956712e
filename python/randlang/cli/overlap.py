"""Count the whole sentences that two corpora have in common, such as a training set and a test set."""

import argparse
from dataclasses import asdict

from .._tables import print_table, to_json
from ..corpus_files.overlap import corpus_overlap
from ..language import Language
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="FIRST", help="a corpus in any format; - for stdin")
    parser.add_argument("second", metavar="SECOND", help="another; words are matched by name")
    parser.add_argument("--grammar", metavar="FILE", help="for a .bin that has lost its description")
    options.add_encoding(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    if [args.first, args.second, args.grammar].count("-") > 1:
        raise ValueError("only one file can be standard input")
    language = None if args.grammar is None else Language.read(args.grammar)
    found = corpus_overlap(args.first, args.second, language=language, encoding=args.encoding)
    if args.json:
        return print(to_json(asdict(found)))
    rows = [
        ["sentences", *(f"{number:,}" for number in found.sentences)],
        ["different ones", *map(_share, found.distinct, found.sentences)],
        ["sentences that the other has", *map(_share, found.shared_sentences, found.sentences)],
        ["words", *(f"{number:,}" for number in found.tokens)],
        ["words in shared sentences", *map(_share, found.shared_tokens, found.tokens)],
    ]
    print_table(["", args.first, args.second], rows)
    if found.shared:
        print(f"Different sentences in both: {found.shared:,}. The longest has length {found.longest}.")
    else:
        print("No sentence is in both.")


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({100 * part / whole:.3g}%)" if whole else "0"
