"""What `score`, `parse` and `fit` share: a grammar file, and a file of sentences."""

import argparse
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from .._arguments import thread_count
from .._progress import Progress, ProgressOption, progress_line
from ..corpus_files import Line, sentences_of
from ..language import Language
from ..language.unproven import UNPROVEN_PARSES, UNPROVEN_SENTENCES
from . import options

# The warning that `Language` gives. `Input.unknown` gives one with a line number in its place.
UNKNOWN_WORDS = ".*words that the grammar lacks"
IN_CLASSES = "unknown words, each with the probability of its whole class"
_BATCH_LINES = 2048
# Work is weighed this far ahead, since a few long sentences can hold most of it. The rest goes by its size.
_WORDS_AHEAD = 500_000
_MOST_WARNINGS = 100


def add_arguments(parser: argparse.ArgumentParser, *, needs_grammar: bool = True) -> None:
    parser.add_argument(
        "grammar",
        metavar="GRAMMAR",
        nargs=None if needs_grammar else "?",
        help="rules in NLTK's text format, or a .rlg file",
    )
    parser.add_argument(
        "file",
        metavar="FILE",
        help="one sentence a line, with spaces between words; - for stdin; or any corpus that sample writes",
    )
    options.add_start(parser)
    options.add_encoding(parser)
    parser.add_argument(
        "--grammar-encoding", metavar="ENCODING", help="that of GRAMMAR; --encoding is for FILE"
    )
    options.add_threads(parser)
    options.add_json(parser)


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", default="cpu", help="cpu, cuda, or cuda:K for GPU number K (default: cpu)"
    )


class Input:
    """The language and the sentences of a command."""

    progress: ProgressOption = None
    """For the call that works on the latest batch."""
    words_in_classes = 0
    """In the lines that `classes` has seen."""

    def __init__(self, args: argparse.Namespace) -> None:
        if args.grammar == args.file == "-":
            raise ValueError("GRAMMAR and FILE cannot both be standard input")
        self.language = Language.read(args.grammar, start=args.start, encoding=args.grammar_encoding)
        self._on_card = getattr(args, "device", "cpu") != "cpu"
        if self._on_card:
            self.language._scorer_for(False, args.device)  # A missing GPU is no fault of any line.
        self._path, self._encoding, self._threads = args.file, args.encoding, thread_count(args.threads)
        self._share_read = 0.0
        self._named: set[str] = set()
        self._warnings = 0

    def batches(self, label: str) -> Iterator[list[Line]]:
        lines = sentences_of(self._path, self.language, self._encoding, self._note_reading)
        done = 0.0
        with progress_line(label) as report:
            while ahead := self._read_ahead(lines):
                works = [self._work(batch) for batch in ahead]
                total = (done + sum(works)) / self._share_read if self._share_read else math.inf
                for batch, work in zip(ahead, works, strict=True):
                    self.progress = partial(_report_part, report, done, work, total)
                    yield batch
                    done += work

    def _note_reading(self, done: float, total: float) -> None:
        self._share_read = done / total if total else 0

    def _read_ahead(self, lines: Iterator[Line]) -> list[list[Line]]:
        batches, words = [], 0
        while words < _WORDS_AHEAD:
            if not (batch := list(islice(lines, _BATCH_LINES))):
                self._share_read = 1
                break
            batches.append(batch)
            words += sum(len(line.words) + 1 for line in batch)
        return batches

    def _work(self, batch: list[Line]) -> float:
        scorer = self.language._scorer if self._on_card else self.language._sentence_scorer
        return scorer.work(np.cumsum([0] + [len(line.words) for line in batch]), self._threads)

    @contextmanager
    def working_on(self, batch: list[Line]) -> Iterator[list[list[str]]]:
        """Gives the sentences. Errors get their place in the file; the caller warns of single lines."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", UNKNOWN_WORDS)
            warnings.filterwarnings("ignore", f".*({UNPROVEN_PARSES}|{UNPROVEN_SENTENCES})")
            try:
                yield [line.words for line in batch]
            except ValueError as error:
                raise ValueError(
                    f"{self._path}, lines {batch[0].number} to {batch[-1].number}: {error}"
                ) from None

    def classes(self, line: Line) -> dict[str, Any]:
        """Under a grammar for parsing, the JSON field that names the class of each unknown word."""
        if not self.language.for_parsing:
            return {}
        found = {word: name for word in line.words if (name := self.language.word_class(word))}
        self.words_in_classes += sum(word in found for word in line.words)
        return {"word_classes": found}

    def unknown(self, line: Line) -> list[str]:
        """The words of a line that have no entry and no class. A warning names each the first time."""
        words = [word for word in dict.fromkeys(line.words) if self.language._word_or_class(word) is None]
        new = [word for word in words if word not in self._named]
        if new and self._warnings <= _MOST_WARNINGS:
            self._named.update(new)
            self._warnings += 1
            lacks = (
                ", ".join(map(repr, new))
                if self._warnings <= _MOST_WARNINGS
                else "more words; --json names all"
            )
            warnings.warn(f"{self._path}, line {line.number}: the grammar lacks {lacks}", stacklevel=1)
        return words


def _report_part(report: Progress, before: float, size: float, total: float, done: float, of: float) -> None:
    report(before + size * done / of, total)
