"""Print the exact probability of each sentence of a file, as a natural logarithm.

A sentence with a word that the grammar lacks gets -inf, and the word is named. Totals go to standard error.
With --context, print the least loss that a model can have on windows of a .bin corpus.
"""

import argparse
import sys
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from .._progress import progress_line
from .._tables import to_json
from ..inference.token_files import is_token_file
from ..inference.windows import DEFAULT_WINDOWS, loss_floor
from . import options, sentences


@dataclass
class Totals:
    """`words` and `log_prob` leave out the impossible sentences."""

    sentences: int = 0
    impossible: int = 0
    words: int = 0
    log_prob: float = 0.0

    def add(self, words: int, log_prob: float) -> None:
        self.sentences += 1
        if log_prob == -np.inf:
            self.impossible += 1
        else:
            self.words += words
            self.log_prob += log_prob

    def summary(self) -> dict[str, Any]:
        ends = self.sentences - self.impossible
        return asdict(self) | {
            "bits": abs(self.log_prob) / np.log(2),
            "loss": self._loss(self.words + ends),
            "perplexity_per_word": self._perplexity(self.words),
            "perplexity_with_ends": self._perplexity(self.words + ends),
        }

    def _loss(self, tokens: int) -> float:
        return abs(self.log_prob) / tokens if tokens else np.nan

    def _perplexity(self, tokens: int) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self._loss(tokens)))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sentences.add_arguments(parser)
    parser.add_argument("--summary", action="store_true", help="print the totals alone, to standard output")
    group = parser.add_argument_group("the loss floor of a .bin corpus")
    group.add_argument("--context", type=options.count, metavar="K", help="the model's block size, in tokens")
    group.add_argument(
        "--windows", type=options.count, metavar="M", help=f"score at most M (default: {DEFAULT_WINDOWS})"
    )


def run(args: argparse.Namespace) -> None:
    if args.context is None and args.windows is not None:
        raise ValueError("--windows goes with --context")
    (_score_sentences if args.context is None else _score_windows)(args)


def _score_windows(args: argparse.Namespace) -> None:
    if not is_token_file(args.file):
        raise ValueError("--context needs a .bin corpus, such as `randlang sample -o valid.bin` writes")
    language = sentences.Input(args).language
    windows = DEFAULT_WINDOWS if args.windows is None else args.windows
    with progress_line("scoring") as progress:
        floor = loss_floor(
            language,
            args.file,
            context=args.context,
            windows=windows,
            threads=args.threads,
            progress=progress,
        )
    if args.json:
        print(to_json({"context": args.context, "loss": floor.value, "error": floor.error}))
    elif floor.value == np.inf:
        raise ValueError(f"{args.file} holds tokens that are impossible in this language")
    else:
        print(f"loss floor at context {args.context}: {floor.value:.5f} +/- {floor.error:.2g} nats per token")


def _score_sentences(args: argparse.Namespace) -> None:
    given, totals = sentences.Input(args), Totals()
    for batch in given.batches("scoring"):
        with given.working_on(batch) as words:
            log_probs = given.language.log_prob(words, threads=args.threads).tolist()
        if not (totals.sentences or args.json or args.summary):
            print("line\twords\tlog_prob")
        for line, log_prob in zip(batch, log_probs, strict=True):
            totals.add(len(line.words), log_prob)
            unknown = given.unknown(line) if log_prob == -np.inf else []
            if args.summary:
                continue
            if args.json:
                row = {"line": line.number, "sentence": " ".join(line.words), "words": len(line.words)}
                print(to_json(row | {"log_prob": log_prob, "unknown": unknown}))
            else:
                print(f"{line.number}\t{len(line.words)}\t{log_prob + 0.0:.10g}")
    sys.stdout.flush()
    summary = totals.summary()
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
    return "\n".join(lines).format(**summary)
