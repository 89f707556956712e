"""Print the entropy of a language, which is the least loss that any model can have, and its ambiguity.

The ambiguity is the entropy of the derivation given the words. All are in nats a token, ends counted.
"""

import argparse
from dataclasses import asdict

from .._tables import to_json
from ..inference import entropy
from . import _ensembles, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _ensembles.add_language(parser)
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
