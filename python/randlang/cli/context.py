"""Code length against context length, fitted by the paper's law, a logarithm and a power law.

The curve comes from a language model on a text, from a CSV file, or from a grammar or a random language (-N).
"""

import argparse
import os
from typing import Any

from .. import formats
from .._tables import print_table, to_json, with_error
from ..language import Language
from ..text import ContextCurve, ContextFits, LawFit, language_curve, model_curve, read_curve
from ..text._reasons import Reasons
from ..text.context import DEFAULT_TOKENS, LOSS_UNITS
from ..text.models import DEFAULT_MODEL
from . import options
from ._outputs import Outputs, add_outputs

_FORMULAS = """
paper:      constant − ½ log α(K/Na)
logarithm:  constant − slope log K
power:      limit + amplitude K^−exponent"""
_FIT_HEADINGS = ("law", "parameters, in nats per token", "rms", "χ²/dof", "ΔAIC")
# The options that each source takes.
_OPTIONS = {
    "a text": ("model", "contexts", "tokens", "exact", "device", "encoding", "format", "column"),
    "a CSV file": ("column", "unit", "chars_per_token", "encoding"),
    "a grammar": ("contexts", "tokens", "encoding"),
    "a random language": (*options.LOGNORMAL, "contexts", "tokens"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="a text, a grammar, or a curve if it ends in .csv, .tsv or .json",
    )
    model = parser.add_argument_group("a language model on a text")
    model.add_argument("--model", help=f"a Hugging Face name or a folder (default: {DEFAULT_MODEL})")
    model.add_argument("--exact", action="store_true", default=None, help="one pass for each token: slow")
    model.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    model.add_argument("--format", help="of the text, as for randlang text")
    table = parser.add_argument_group("a measured curve")
    table.add_argument("--csv", metavar="FILE", help="a curve, whatever the file is called; - for stdin")
    table.add_argument("--column", help="the heading of the loss, or of the texts for a model")
    table.add_argument("--unit", choices=LOSS_UNITS, help="of the loss (default: from its heading)")
    table.add_argument("--chars-per-token", type=float, metavar="C", help="(default: a column of the file)")
    options.add_ensemble(parser)
    options.add_trees(parser)
    scored = parser.add_argument_group("what a model or a random language is scored on")
    scored.add_argument("--contexts", type=_counts, metavar="K,K,...", help="(default: powers of 2)")
    scored.add_argument("--tokens", type=options.count, help=f"tokens to score (default: {DEFAULT_TOKENS})")
    parser.add_argument("--min-context", type=float, metavar="K", help="fit every law from this context on")
    options.add_encoding(parser)
    options.add_seed(parser)
    options.add_threads(parser)
    options.add_json(parser)
    add_outputs(parser, "context", "curve (.csv)")


def _counts(text: str) -> list[int]:
    return [options.count(part) for part in text.split(",")]


def run(args: argparse.Namespace) -> None:
    marks = {".csv": b"context,nats_per_token", ".json": b'"nats_per_token"'}
    outputs = Outputs(args, "context", marks, [args.file, args.csv])
    curve = _curve(args)
    reasons = Reasons()
    fits = reasons.attempt("fit", lambda: curve.fit(min_context=args.min_context))
    fitted = fits.as_dict() if fits else {"best": None}
    record = {**curve.source, "rows": len(curve), **curve.columns(), **fitted, "reasons": reasons}

    def draw() -> Any:
        from ..plots.context import plot_context

        return plot_context(curve, fits)

    with outputs.written_after([record], curve.write, draw):
        if args.json:
            print(to_json(record))
        else:
            _print_curve(curve)
            _print_fits(fits) if fits else print(f"\nNo fit: {reasons['fit']}.")


def _curve(args: argparse.Namespace) -> ContextCurve:
    if sum(source is not None for source in (args.file, args.csv, args.N)) != 1:
        raise ValueError("give one source: a text, a CSV file, or -N and -x for a random language")
    path = args.csv or args.file
    source = "a random language" if path is None else "a CSV file" if args.csv else _kind(path, args)
    given = {
        name: value
        for names in _OPTIONS.values()
        for name in names
        if (value := getattr(args, name, None)) is not None
    }
    if stray := [name for name in given if name not in _OPTIONS[source]]:
        raise ValueError(f"the option {stray[0].replace('_', '-')} does not apply to {source}")
    if source == "a CSV file":
        return read_curve(path, **given)
    if source == "a text":
        return model_curve(path, **given, threads=args.threads)
    lang = Language.read(path, encoding=args.encoding) if path else options.random_language(args, args.seed)
    scored = {name: given[name] for name in ("contexts", "tokens") if name in given}
    return language_curve(lang, **scored, seed=args.seed, threads=args.threads)


def _kind(path: str, args: argparse.Namespace) -> str:
    suffix = os.path.splitext(formats.without_compression(path))[1].lower()
    if args.model is not None:
        return "a text"
    if suffix in formats.suffixes("curve"):
        return "a CSV file"
    found = None
    if os.path.isfile(path):  # A pipe can be read only once.
        with formats.open_any(path, encoding=args.encoding) as source:
            found = formats.identify(source)
    possible = [found] if found else [format for format in formats.table() if suffix in format.suffixes]
    return "a grammar" if any(format.kind == "grammar" for format in possible) else "a text"


def _print_curve(curve: ContextCurve) -> None:
    units = {"nats per token": (curve.nats_per_token, curve.error)}
    if (bits := curve.bits_per_character) is not None:
        units["bits per character"] = (bits, curve.in_bits_per_character(curve.error))
    rows = [
        [f"{context:.0f}", *(with_error(v[k], None if e is None else e[k], 4) for v, e in units.values())]
        for k, context in enumerate(curve.context)
    ]
    print_table(["context", *units], rows)


def _print_fits(fits: ContextFits) -> None:
    def row(fit: LawFit) -> list[Any]:
        values = ", ".join(f"{name} {p.value:.4g} ± {p.error:.2g}" for name, p in fit.parameters.items())
        return [
            fit.law,
            values.replace(" ± nan", "") + (" (at a limit)" if fit.at_limit else ""),
            f"{fit.rms:.2g}",
            None if fit.reduced_chi2 is None else f"{fit.reduced_chi2:.2g}",
            f"{fit.aic:.3g}",
        ]

    for title, group in (("Where the paper's law exists", fits.laws), ("Every context", fits.whole)):
        best, second, *_ = group.values()
        title = f"\n{title}: K from {best.range[0]:.0f} to {best.range[1]:.0f}, {best.points} points"
        print_table(_FIT_HEADINGS, map(row, group.values()), title=title)
        close = f", but not clearly: {second.law} is within 2 in AIC" if second.aic < 2 - 1e-6 else ""
        poor = " Its residuals are well above the errors." if (best.reduced_chi2 or 0) > 3 else ""
        print(f"Best fit: {best.law}{close}.{poor}")
    print(_FORMULAS)
