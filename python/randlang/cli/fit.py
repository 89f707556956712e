"""Learn a grammar from a file of sentences, by EM (inside-outside).

Given GRAMMAR, it learns new weights for its rules. Given -N, it starts from random weights on every rule.
"""

import argparse
import sys
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, TextIO

from .. import inference
from .._files import write_whole
from .._outputs import MARK, output_paths
from .._progress import progress_line
from .._tables import to_json
from ..corpus_files import Line, sentences_of
from ..grammar import BINARY_SUFFIX
from ..language import Language
from . import options, sentences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sentences.add_arguments(parser, needs_grammar=False)
    sentences.add_device(parser)
    parser.add_argument(
        "-o", "--out", metavar="FILE", help="for the grammar; .rlg is binary (default: stdout)"
    )
    parser.add_argument(
        "--iterations", type=options.count, default=100, metavar="K", help="at most (default: 100)"
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=1e-6,
        metavar="NATS",
        help="stop at this gain a word (default: 1e-6)",
    )
    parser.add_argument(
        "--held-out", metavar="FILE", help="keep the update that scores best on these sentences"
    )
    group = parser.add_argument_group("without GRAMMAR")
    group.add_argument(
        "--restarts", type=options.count, default=1, metavar="K", help="keep the best of K runs (default: 1)"
    )
    group.add_argument("-N", type=options.count, help="hidden symbols")
    group.add_argument(
        "-T", type=options.count, help="the words are numbers below T (default: they are names)"
    )
    options.add_tree_laws(parser.add_argument_group("its trees (default: Bernoulli, of FILE's mean length)"))
    options.add_seed(parser)


def run(args: argparse.Namespace) -> None:
    if (args.grammar is None) == (args.N is None):
        raise ValueError("give either a GRAMMAR to start from, or -N, the number of hidden symbols")
    if args.grammar is not None and (args.T, options.tree_law(args)) != (None, None):
        raise ValueError("-T and the options for trees go with -N; a GRAMMAR brings its own words and trees")
    if args.grammar is None and args.start is not None:
        raise ValueError("--start goes with a GRAMMAR")
    if args.grammar is not None and args.restarts != 1:
        raise ValueError("--restarts goes with -N; from a GRAMMAR, every run would be the same")
    if args.held_out == "-" and "-" in (args.file, args.grammar):
        raise ValueError("only one file can be standard input")
    path = None
    if args.out not in (None, "-"):
        [path] = output_paths(
            args.out, "fitted", {".pcfg": MARK}, inputs=[args.file, args.grammar, args.held_out]
        )
    binary = path is not None and path.suffix.lower() == BINARY_SUFFIX
    settings = {name: getattr(args, name) for name in ("iterations", "tolerance", "device", "threads")}
    fit = _from_grammar(args, binary, settings) if args.grammar else _from_scratch(args, settings)
    data = fit.language.to_bytes() if binary else b"# %b\n%b" % (MARK, fit.language.to_text().encode())
    with write_whole(path) if path else nullcontext(sys.stdout.buffer) as file:
        file.write(data)
    _report(fit, args, sys.stdout if path else sys.stderr)


def _held_out(args: argparse.Namespace, language: Language | None) -> list[list[str]] | None:
    if args.held_out is None:
        return None
    lines = sentences_of(args.held_out, language, args.encoding)
    return [line.words for line in lines if line.words or language]


def _lines(args: argparse.Namespace, language: Language | None) -> Iterator[Line]:
    with progress_line("reading") as report:
        yield from sentences_of(args.file, language, args.encoding, report)


def _from_grammar(
    args: argparse.Namespace, binary: bool, settings: dict[str, Any]
) -> inference.Fit[Language]:
    given = sentences.Input(args)
    if not binary:
        given.language.to_text()  # A language that has no text form is refused before the run.

    def checked_sentences() -> Iterator[list[str]]:
        for line in _lines(args, given.language):
            given.unknown(line)
            given.classes(line)
            yield line.words

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", sentences.UNKNOWN_WORDS)
        fit = given.language.fit(checked_sentences(), held_out=_held_out(args, given.language), **settings)
    if given.words_in_classes:
        print(f"{sentences.IN_CLASSES}: {given.words_in_classes}", file=sys.stderr)
    return fit


def _from_scratch(args: argparse.Namespace, settings: dict[str, Any]) -> inference.Fit[Language]:
    lines = (line.words for line in _lines(args, None) if line.words)
    trees = options.tree_law(args)
    settings = settings | {"restarts": args.restarts, "held_out": _held_out(args, None)}
    return inference.fit(lines, N=args.N, T=args.T, trees=trees, seed=args.seed, **settings)


def _report(fit: inference.Fit[Language], args: argparse.Namespace, out: TextIO) -> None:
    if args.json:
        names = ["log_likelihood", "converged", "skipped"]
        names += ["held_out", "held_out_masked", "update"] * (fit.held_out is not None)
        names += ["seed", "restarts"] * (args.restarts > 1)
        print(to_json({name: getattr(fit, name) for name in names}), file=out)
    else:
        curves = [fit.log_likelihood] + ([] if fit.held_out is None else [fit.held_out])
        print("update\tlog_likelihood" + "\theld_out" * (len(curves) - 1), file=out)
        for update, values in enumerate(zip(*curves, strict=True)):
            print(update, *(f"{value:.10g}" for value in values), sep="\t", file=out)
        out.flush()
        if fit.restarts is not None and args.restarts > 1:
            reached = f"from {fit.restarts.min():.10g} to {fit.restarts.max():.10g}"
            print(f"kept seed {fit.seed}; the {args.restarts} runs reached {reached}", file=sys.stderr)
        if fit.held_out is not None:
            print(f"kept update {fit.update}, the best on the held-out text", file=sys.stderr)
        if fit.held_out_masked:
            print(
                f"held-out words that FILE lacks, scored as any word: {fit.held_out_masked}", file=sys.stderr
            )
    if not fit.converged:
        warnings.warn(
            f"EM had not converged after {args.iterations} updates; raise --iterations", stacklevel=1
        )
