"""Print the best parse of each sentence of a file, in brackets and in the grammar's own rules.

A sentence that has no parse gets (), and any word that the grammar lacks is named. A grammar for parsing
takes any word, and shows its treebank's labels. With --evaluate, compare the parses with the trees of FILE.
"""

import argparse
import sys
import warnings

from .._tables import print_table, printable, to_json
from . import sentences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sentences.add_arguments(parser)
    parser.add_argument(
        "--evaluate",
        action="store_true",
        help="FILE is a file or folder of gold trees: print PARSEVAL's scores",
    )


def run(args: argparse.Namespace) -> None:
    if args.evaluate:
        return _evaluate(args)
    given, failed = sentences.Input(args), 0
    for batch in given.batches("parsing"):
        with given.working_on(batch) as words:
            parses = given.language.parse(words, threads=args.threads, progress=given.progress)
        found = parses.brackets(), parses.log_prob.tolist(), parses.proven.tolist()
        for line, tree, log_prob, proven in zip(batch, *found, strict=True):
            unknown = [] if tree else given.unknown(line)
            failed += not tree
            if not proven:
                warnings.warn(
                    f"{args.file}, line {line.number}: the parse is not proven to be the best", stacklevel=1
                )
            if args.json:
                row = {"line": line.number, "tree": tree, "log_prob": log_prob, "unknown": unknown}
                print(to_json(row | given.classes(line) | ({} if proven else {"proven": False})))
            else:
                print(printable(tree or "()"))
    if failed:
        sys.stdout.flush()
        print(f"sentences with no parse: {failed}", file=sys.stderr)


def _evaluate(args: argparse.Namespace) -> None:
    from ..text import Treebank

    language = sentences.Input(args).language
    gold = Treebank.read(args.file, encoding=args.encoding)
    words = gold.sentences()
    scores = gold.evaluate(language.parse(words, threads=args.threads))
    if args.json:
        return print(to_json(scores))
    kinds = {"labelled": "", "unlabelled": "unlabelled_"}
    names = ("precision", "recall", "f1")
    rows = [(kind, *(f"{scores[prefix + name]:.2f}" for name in names)) for kind, prefix in kinds.items()]
    print_table(["brackets", "precision", "recall", "F1"], rows, title=gold.name)
    share = scores["unparsed"] / scores["sentences"]
    print(f"sentences: {scores['sentences']}")
    print(f"with no parse, and counted against recall: {scores['unparsed']} ({share:.1%})")
    if lacking := sum(any(language._word_or_class(word) is None for word in one) for one in words):
        print(f"  of those, with a word that the grammar lacks: {lacking}")
        print("  Make the grammar with treebank --for-parsing, or fit it to text that has these words.")
    if scores["unparsed"] < scores["sentences"] and not scores["shares_labels"]:
        return print("The grammar's symbols are not the treebank's labels, so read the unlabelled row.")
    print(f"exact matches: {scores['exact_match']:.2f}%\nright tags: {scores['tagging_accuracy']:.2f}%")
