"""Options that several commands share, so that each has one name, meaning and default."""

import argparse
from decimal import Decimal, InvalidOperation
from typing import Any

from ..grammar import Grammar
from ..language import Language
from ..language.base import MEASURES
from ..trees import Balanced, Bernoulli, FixedLength, TreeLaw


def count(text: str) -> int:
    """A whole number, which may be written as 1e6."""
    try:
        number = Decimal(text)
        if number.is_finite() and number.adjusted() < 400 and number == number.to_integral_value():
            return int(number)
    except InvalidOperation:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")


def root(text: str) -> Any:
    if text == "uniform":
        return text
    return [float(part) for part in text.split(",")] if "," in text else count(text)


def add_ensemble(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("random grammar")
    group.add_argument("-N", type=count, help="hidden symbols")
    group.add_argument("-x", type=float, help="temperature, eps_d log N; the transition is at 0.125")
    group.add_argument("--eps-d", type=float, metavar="EPS", help="instead of -x")
    group.add_argument("-T", type=count, help="words (default: the words are the hidden symbols)")
    group.add_argument("-y", type=float, help="surface temperature, eps_s log T")
    group.add_argument("--eps-s", type=float, metavar="EPS", help="instead of -y (default: 0.01)")


def add_trees(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("trees")
    law = group.add_mutually_exclusive_group()
    law.add_argument("--mean-length", type=float, metavar="L", help="Bernoulli trees (default: 15)")
    law.add_argument("--p-emit", type=float, metavar="P", help="Bernoulli trees, by the chance of a leaf")
    law.add_argument("--depth", type=count, metavar="D", help="balanced trees of 2^D words")
    law.add_argument("--length", type=count, metavar="L", help="trees of L words, uniform over shapes")
    group.add_argument("--root", type=root, help="a symbol, 'uniform', or P0,P1,... (default: 0)")
    group.add_argument("--measure", choices=MEASURES, help="how derivations are weighed (default: local)")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=count, default=0, help="random seed (default: 0)")


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=count, metavar="K", help="threads (default: every core)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", help="the encoding of the input, such as cp1252 (default: detected)")


def ensemble(args: argparse.Namespace) -> dict[str, Any]:
    """The options of `add_ensemble`, as keywords of `Grammar.random`."""
    if args.N is None:
        raise ValueError("give -N, the number of hidden symbols")
    return {name: getattr(args, name) for name in ("N", "x", "eps_d", "T", "y", "eps_s")}


def trees(args: argparse.Namespace) -> TreeLaw:
    if args.depth is not None:
        return Balanced(args.depth)
    if args.length is not None:
        return FixedLength(args.length)
    return Bernoulli(mean_length=args.mean_length, p_emit=args.p_emit)


def language_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options of `add_trees`, as keywords of `Language`."""
    return {"trees": trees(args), "root": args.root or 0, "measure": args.measure or "local"}


def random_language(args: argparse.Namespace, seed: int) -> Language:
    return Language(Grammar.random(**ensemble(args), seed=seed), **language_options(args))
