"""Print the entropy of a language, which is the least loss that any model can have, and its ambiguity.

The ambiguity is the entropy of the derivation given the words. All are in nats a token, ends counted.
"""

import argparse
from dataclasses import asdict

from .._tables import to_json
from ..inference import entropy
from . import _ensembles, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grammar", nargs="?", metavar="GRAMMAR", help="a grammar file, instead of -N and -x")
    options.add_ensemble(parser)
    options.add_trees(parser)
    _ensembles.add_choice(parser)
    options.add_seed(parser)
    parser.add_argument(
        "--grammar-seed",
        type=options.count,
        metavar="SEED",
        help="that of a random grammar (default: --seed)",
    )
    parser.add_argument("--start", metavar="SYMBOL", help="the start symbol of a grammar file")
    options.add_encoding(parser)
    parser.add_argument(
        "--tokens", type=options.count, default=100_000, metavar="L", help="words to parse (default: 1e5)"
    )
    options.add_threads(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    found = entropy(_ensembles.language(args), args.tokens, seed=args.seed, threads=args.threads)
    if args.json:
        print(to_json(asdict(found)))
        return
    for name, value, error in (
        ("entropy", found.value, found.error),
        ("ambiguity", found.ambiguity, found.ambiguity_error),
        ("entropy of the derivation", found.derivation, found.derivation_error),
    ):
        print(f"{name}: {value:.5f}" + (f" +/- {error:.2g}" if error else "") + " nats per token")
