"""Write a corpus of any size, from a random grammar or from a grammar file."""

import argparse
import sys
from pathlib import Path
from typing import Any

from .._outputs import check_output, is_folder, require_no_input
from .._tables import printable
from ..corpus_files import corpus_formats, write_corpus
from ..corpus_files.nanogpt import GRAMMAR_NAME, write_nanogpt
from ..corpus_files.neighbours import description_of
from ..formats._description import DESCRIPTION_MARK
from . import _ensembles, options

DEFAULT_SENTENCES = 10
_FILE_OPTIONS = (
    "out",
    "split",
    "format",
    "derivations",
    "no_end_token",
    "allow_uint32",
    "save_grammar",
    "save_tokenizer",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _ensembles.add_language(parser)
    parser.set_defaults(seed=None)
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--sentences", type=options.count, metavar="M", help=f"how many (default: {DEFAULT_SENTENCES})"
    )
    size.add_argument(
        "--tokens", type=options.count, metavar="L", help="whole sentences up to at least L words"
    )
    parser.add_argument("--first", type=options.count, default=0, metavar="I", help="start at sentence I")
    parser.add_argument("--distinct", action="store_true", help="no sentence twice, in all the files")
    parser.add_argument(
        "--disjoint",
        action="store_true",
        help="the main file keeps its repeats, and the splits have only sentences that it lacks, once each",
    )
    options.add_threads(parser)
    output = parser.add_argument_group("output")
    output.add_argument(
        "-o", "--out", default="-", metavar="PATH", help="a file or a folder (default: stdout)"
    )
    output.add_argument(
        "--split",
        action="append",
        type=_split,
        default=[],
        metavar="FILE=SIZE",
        help="a further file, such as val.bin=1e4, with the sentences that come next; may be repeated",
    )
    output.add_argument("--format", choices=corpus_formats(), help="default: by the file's suffix, or text")
    output.add_argument("--derivations", action="store_true", help="add them to jsonl or parquet")
    output.add_argument("--no-end-token", action="store_true", help="in bin, mark no ends of sentences")
    output.add_argument(
        "--save-grammar", metavar="FILE.rlg", help="also store the language, for score and parse"
    )
    trainers = parser.add_argument_group("trainers")
    trainers.add_argument(
        "--nanogpt", metavar="DIR", help="write train.bin, val.bin, meta.pkl and language.rlg, in place of -o"
    )
    trainers.add_argument(
        "--val",
        type=options.count,
        metavar="SIZE",
        help="the size of that val.bin (default: a tenth, up to 1e6 tokens or 1e5 sentences)",
    )
    trainers.add_argument("--save-tokenizer", metavar="DIR", help="also store a Hugging Face tokenizer")
    trainers.add_argument(
        "--allow-uint32",
        action="store_true",
        help="let train.bin and val.bin have 32-bit tokens, which nanoGPT would misread",
    )


def _split(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not a file and its size, such as val.bin=1e4")
    return name, options.count(size)


def run(args: argparse.Namespace) -> None:
    if args.nanogpt is not None:
        return _for_nanogpt(args)
    if args.val is not None:
        raise ValueError("--val goes with --nanogpt: for another held-out file, give --split FILE=SIZE")
    splits = dict(args.split)
    if len(splits) < len(args.split):
        raise ValueError("each --split needs a file of its own")
    out, in_folder = args.out, args.out != "-" and is_folder(args.out)
    if in_folder:
        suffix = corpus_formats()[args.format or "text"].suffixes[0]
        out = Path(out, f"corpus{suffix}")
        if not description_of(out):
            check_output(out, suffix, mark=DESCRIPTION_MARK)
    for name in (out, *splits, args.save_grammar):
        if name not in (None, "-"):
            require_no_input(name, [args.grammar])
    write_corpus(
        _ensembles.language(args),
        out,
        format=args.format,
        splits=splits,
        derivations=args.derivations,
        end_token=not args.no_end_token,
        allow_uint32=args.allow_uint32,
        save_grammar=args.save_grammar,
        save_tokenizer=args.save_tokenizer,
        **_request(args),
    )
    if in_folder:
        print(f"wrote {printable(str(out))}", file=sys.stderr)


def _for_nanogpt(args: argparse.Namespace) -> None:
    if stray := [name for name in _FILE_OPTIONS if getattr(args, name) not in (None, False, [], "-")]:
        raise ValueError(f"--nanogpt chooses its own files: leave out --{stray[0].replace('_', '-')}")
    if args.tokens is None and args.sentences is None:
        raise ValueError("give the size of train.bin, such as --tokens 1e6")
    if args.start is not None:  # Otherwise a saved language is written again as it was.
        require_no_input(Path(args.nanogpt, GRAMMAR_NAME), [args.grammar])
    write_nanogpt(_ensembles.language(args), args.nanogpt, val=args.val, **_request(args))
    print(
        f"wrote train.bin, val.bin, meta.pkl and {GRAMMAR_NAME} in {printable(args.nanogpt)}", file=sys.stderr
    )


def _request(args: argparse.Namespace) -> dict[str, Any]:
    sentences = DEFAULT_SENTENCES if args.tokens is None and args.sentences is None else args.sentences
    names = ("tokens", "seed", "first", "distinct", "disjoint", "threads")
    return {"sentences": sentences} | {name: getattr(args, name) for name in names}
