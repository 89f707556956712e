"""Print the exact probability of each sentence of a file, as a natural logarithm.

A sentence with a word that the grammar lacks gets -inf, and the word is named; but a grammar for parsing
scores the word's class. Totals go to standard error.
With --context, print the least loss that a model can have on windows of a corpus.
"""

import argparse
import math
import sys
import warnings
from typing import Any

import numpy as np

from .. import _core
from .._tables import to_json
from ..inference.windows import DEFAULT_WINDOWS, loss_floor
from . import options, sentences
from ._bounds import print_bounds
from ._surprisals import print_surprisals


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sentences.add_arguments(parser)
    sentences.add_device(parser)
    parser.add_argument("--summary", action="store_true", help="print the totals alone, to standard output")
    parser.add_argument(
        "--surprisal", action="store_true", help="print a row for each word, with its surprisal"
    )
    parser.add_argument(
        "--bounds",
        action="store_true",
        help="print a lower and an upper bound, which a large grammar always has",
    )
    group = parser.add_argument_group("the loss floor of a corpus")
    group.add_argument("--context", type=options.count, metavar="K", help="the model's block size, in tokens")
    group.add_argument(
        "--windows", type=options.count, metavar="M", help=f"score at most M (default: {DEFAULT_WINDOWS})"
    )


def run(args: argparse.Namespace) -> None:
    if args.context is None and args.windows is not None:
        raise ValueError("--windows goes with --context")
    if args.context is not None and args.device != "cpu":
        raise ValueError("windows are scored on the processor alone: leave out --device")
    if args.bounds:
        return print_bounds(args)
    if args.surprisal:
        return print_surprisals(args)
    (_score_sentences if args.context is None else _score_windows)(args)


def _score_windows(args: argparse.Namespace) -> None:
    language = sentences.Input(args).language
    windows = DEFAULT_WINDOWS if args.windows is None else args.windows
    floor = loss_floor(language, args.file, context=args.context, windows=windows, threads=args.threads)
    if args.json:
        print(to_json({"context": args.context, "loss": floor.value, "error": floor.error}))
    elif floor.value == np.inf:
        raise ValueError(f"{args.file} holds tokens that are impossible in this language")
    else:
        print(f"loss floor at context {args.context}: {floor.value:.5f} +/- {floor.error:.2g} nats per token")


def _score_sentences(args: argparse.Namespace) -> None:
    given, totals, unproven = sentences.Input(args), _core.Totals(), []
    for batch in given.batches("scoring"):
        with given.working_on(batch) as words:
            log_probs = given.language.log_prob(
                words, device=args.device, threads=args.threads, progress=given.progress
            )
        if not (totals.sentences or args.json or args.summary):
            print("line\twords\tlog_prob" + "\twords_in_classes" * given.language.for_parsing)
        totals.add(np.array([len(line.words) for line in batch]), log_probs)
        for line, log_prob in zip(batch, log_probs.tolist(), strict=True):
            unknown = given.unknown(line) if log_prob == -np.inf else []
            before, classes = given.words_in_classes, given.classes(line)
            if math.isnan(log_prob):
                unproven.append(line.number)
            if args.summary:
                continue
            if args.json:
                row = {"line": line.number, "sentence": " ".join(line.words), "words": len(line.words)}
                doubt = {"proven": False} if math.isnan(log_prob) else {}
                print(to_json(row | {"log_prob": log_prob, "unknown": unknown} | classes | doubt))
            else:
                more = f"\t{given.words_in_classes - before}" if classes else ""
                print(f"{line.number}\t{len(line.words)}\t{log_prob + 0.0:.10g}{more}")
    sys.stdout.flush()
    if unproven:
        warnings.warn(
            f"{args.file}, from line {unproven[0]}: {len(unproven)} of {totals.sentences} sentences get NaN, "
            "since their probabilities cannot be proven at this size; --bounds gives bounds on them",
            stacklevel=1,
        )
    summary = {
        name: getattr(totals, name) for name in ("sentences", "impossible", "words", "log_prob", "bits")
    }
    summary |= {
        "loss": totals.loss(ends=True),
        "perplexity_per_word": totals.perplexity(ends=False),
        "perplexity_with_ends": totals.perplexity(ends=True),
    }
    if given.language.for_parsing:
        summary["words_in_classes"] = given.words_in_classes
    text = to_json(summary) if args.json and args.summary else _describe(summary)
    print(text, file=sys.stdout if args.summary else sys.stderr)


def _describe(summary: dict[str, Any]) -> str:
    lines = ["sentences: {sentences}"]
    if summary["impossible"]:
        lines.append("impossible, and left out below: {impossible}")
    if summary["words"]:
        lines += [
            "words: {words}",
            "log probability: {log_prob:.10g} ({bits:.10g} bits)",
            "loss per token, ends counted: {loss:.5f} nats",
            "perplexity per word, ends not counted: {perplexity_per_word:.5g}",
            "perplexity per token, ends counted: {perplexity_with_ends:.5g}",
        ]
    if summary.get("words_in_classes"):
        lines.append(sentences.IN_CLASSES + ": {words_in_classes}")
    return "\n".join(lines).format(**summary)
