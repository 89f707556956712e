"""Write a corpus of any size, from a random grammar or from a grammar file."""

import argparse
from pathlib import Path

from .._progress import progress_line
from ..corpus_files import FORMATS, write_corpus
from ..language import Language
from . import options

DEFAULT_SENTENCES = 10
_RANDOM_OPTIONS = ("N", "x", "eps_d", "T", "y", "eps_s", "grammar_seed")
_TREE_OPTIONS = ("mean_length", "p_emit", "depth", "length", "root", "measure")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grammar", nargs="?", metavar="GRAMMAR", help="a grammar file, instead of -N and -x")
    options.add_ensemble(parser)
    options.add_trees(parser)
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--sentences", type=options.count, metavar="M", help=f"how many (default: {DEFAULT_SENTENCES})"
    )
    size.add_argument(
        "--tokens", type=options.count, metavar="L", help="whole sentences up to at least L words"
    )
    parser.add_argument("--first", type=options.count, default=0, metavar="I", help="start at sentence I")
    options.add_seed(parser)
    parser.add_argument(
        "--grammar-seed",
        type=options.count,
        metavar="SEED",
        help="fix the grammar, so that --seed changes only the sentences (default: --seed)",
    )
    parser.add_argument("--start", metavar="SYMBOL", help="the start symbol of a grammar file")
    options.add_encoding(parser)
    options.add_threads(parser)
    output = parser.add_argument_group("output")
    output.add_argument("-o", "--out", default="-", metavar="FILE", help="default: standard output")
    output.add_argument("--format", choices=FORMATS, help="default: by the file's suffix, or text")
    output.add_argument("--derivations", action="store_true", help="add them to jsonl or parquet")
    output.add_argument("--no-end-token", action="store_true", help="in bin, mark no ends of sentences")
    output.add_argument(
        "--save-grammar", metavar="FILE.rlg", help="also store the language, for score and parse"
    )


def run(args: argparse.Namespace) -> None:
    language = _language(args)
    named = [
        Path(name).resolve()
        for name in (args.grammar, args.out, args.save_grammar)
        if name not in (None, "-")
    ]
    if len(set(named)) < len(named):
        raise ValueError("the grammar and the corpus need different files")
    with progress_line("sampling") as progress:
        write_corpus(
            language,
            args.out,
            format=args.format,
            sentences=DEFAULT_SENTENCES if args.tokens is None and args.sentences is None else args.sentences,
            tokens=args.tokens,
            seed=args.seed,
            first=args.first,
            derivations=args.derivations,
            end_token=not args.no_end_token,
            threads=args.threads,
            progress=progress,
        )
    if args.save_grammar:
        language.save(args.save_grammar)


def _language(args: argparse.Namespace) -> Language:
    if args.grammar is None:
        if args.start is not None:
            raise ValueError("--start is for a grammar file; a random grammar takes --root")
        return options.random_language(args, args.seed if args.grammar_seed is None else args.grammar_seed)
    if any(getattr(args, name) is not None for name in (*_RANDOM_OPTIONS, *_TREE_OPTIONS)):
        raise ValueError(
            "a grammar file brings its own weights and trees: give it or their options, not both"
        )
    return Language.read(args.grammar, start=args.start, encoding=args.encoding)
