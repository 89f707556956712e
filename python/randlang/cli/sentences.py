"""What `score`, `parse` and `fit` share: a grammar file, and a file of one sentence a line."""

import argparse
import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

import numpy as np

from .._files import open_text
from .._progress import Progress, progress_line
from .._tables import printable
from ..inference.token_files import is_token_file, read_token_sentences
from ..language import Language
from . import options

# The warning that `Language` gives. `Input.unknown` gives one with a line number in its place.
UNKNOWN_WORDS = ".*words that the grammar lacks"
_BATCH_LINES = 2048
_MOST_WARNINGS = 100


class Line(NamedTuple):
    number: int
    words: list[str]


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
        help="one sentence a line, with spaces between words; - for stdin; or a .bin corpus",
    )
    parser.add_argument("--start", metavar="SYMBOL", help="the start symbol (default: the grammar's)")
    options.add_encoding(parser)
    parser.add_argument(
        "--grammar-encoding", metavar="ENCODING", help="that of GRAMMAR; --encoding is for FILE"
    )
    options.add_threads(parser)
    options.add_json(parser)


def read_lines(path: str, encoding: str | None, progress: Progress | None = None) -> Iterator[Line]:
    """Every line, blank ones too. Lines end with LF, CRLF or CR."""
    size = os.path.getsize(path) if os.path.isfile(path) and not path.endswith(".gz") else 0
    done = 0
    for number, text in enumerate(_split_lines(path, encoding), start=1):
        yield Line(number, text.replace("\ufeff", " ").split())
        done += len(text.encode()) + 1
        if progress and size and number % _BATCH_LINES == 0:
            progress(done, size)


def _split_lines(path: str, encoding: str | None) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    rest = ""
    with open_text(path, encoding=encoding) as stream:
        for piece in stream:
            *lines, rest = (rest + newlines.decode(piece)).split("\n")
            yield from lines
    if last := rest + newlines.decode("", final=True):
        yield last


class Input:
    """The language and the sentences of a command."""

    def __init__(self, args: argparse.Namespace) -> None:
        if args.grammar == args.file == "-":
            raise ValueError("GRAMMAR and FILE cannot both be standard input")
        self.language = Language.read(args.grammar, start=args.start, encoding=args.grammar_encoding)
        self._path, self._encoding = args.file, args.encoding
        self._phrases = _phrases(self.language.word_names or ())
        self._named: set[str] = set()
        self._warnings = 0

    def batches(self, label: str) -> Iterator[list[Line]]:
        with progress_line(label) as progress:
            lines = (self._token_lines if is_token_file(self._path) else self._text_lines)(progress)
            while batch := list(islice(lines, _BATCH_LINES)):
                yield batch

    def _text_lines(self, progress: Progress) -> Iterator[Line]:
        """A blank line is the empty sentence if the language has one, and is otherwise skipped."""
        keeps_blank = self.language.word_names is not None and self.language.log_prob([[]])[0] > -np.inf
        for number, words in read_lines(self._path, self._encoding, progress):
            if self._phrases:
                words = self._phrases.sub(lambda found: found[0].replace(" ", "_"), " ".join(words)).split()
            if words or keeps_blank:
                yield Line(number, words)

    def _token_lines(self, progress: Progress) -> Iterator[Line]:
        names, size, done = self.language.word_names, os.path.getsize(self._path), 0
        for number, tokens in enumerate(read_token_sentences(self.language, self._path), start=1):
            yield Line(number, list(map(names.__getitem__ if names else str, tokens.tolist())))
            done += tokens.nbytes + tokens.itemsize
            progress(done, size)

    @contextmanager
    def working_on(self, batch: list[Line]) -> Iterator[list[list[str]]]:
        """Gives the sentences. Errors get their place in the file; unknown words are left to `unknown`."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", UNKNOWN_WORDS)
            try:
                yield [line.words for line in batch]
            except ValueError as error:
                raise ValueError(
                    f"{self._path}, lines {batch[0].number} to {batch[-1].number}: {error}"
                ) from None

    def unknown(self, line: Line) -> list[str]:
        """The words of a line that the grammar lacks. A warning names each the first time."""
        words = [word for word in dict.fromkeys(line.words) if self.language._look_up(word) is None]
        new = [word for word in words if word not in self._named]
        if new and self._warnings <= _MOST_WARNINGS:
            self._named.update(new)
            self._warnings += 1
            lacks = (
                ", ".join(map(repr, new))
                if self._warnings <= _MOST_WARNINGS
                else "more words; --json names all"
            )
            warnings.warn(
                printable(f"{self._path}, line {line.number}: the grammar lacks {lacks}"), stacklevel=1
            )
        return words


def _phrases(names: tuple[str, ...]) -> re.Pattern[str] | None:
    """Finds the words that hold spaces and cannot be read as several words, the longest first."""
    known = set(names)
    phrases = [
        " ".join(parts) for parts in map(str.split, names) if len(parts) > 1 and not known >= set(parts)
    ]
    choices = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    return re.compile(rf"(?<!\S)(?:{choices})(?!\S)") if phrases else None
