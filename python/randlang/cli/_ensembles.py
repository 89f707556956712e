"""The fields of the built-in ensembles, as options. Ensembles that share a field's name share its option."""

import argparse
from collections.abc import Iterable
from typing import Any

from ..ensembles import BUILT_IN, Ensemble, Lognormal, build, resolve
from ..ensembles.fields import options_of
from ..language import Language
from . import options

_OWNERS = {field.name: kind for kind in reversed(BUILT_IN.values()) for field in options_of(kind)}
OTHERS = [kind for kind in BUILT_IN.values() if kind is not Lognormal]


def add_fields(
    parser: argparse.ArgumentParser, kinds: Iterable[type[Ensemble]], *, lists: bool = False
) -> None:
    """With `lists`, each field is an axis."""
    for kind in kinds:
        fields = [field for field in options_of(kind) if field.help and _OWNERS[field.name] is kind]
        shared = [field.flag for field in options_of(kind) if _OWNERS[field.name] is not kind]
        title = "the lognormal ensemble" if kind is Lognormal else f"with --ensemble {kind.__name__}"
        group = parser.add_argument_group(title + (f" (also {', '.join(shared)})" if shared else ""))
        for field in fields if lists else ():
            group.add_argument(field.flag, action="append", metavar="LIST", help=field.help)
        options.add_fields(group, () if lists else fields)


def add_language(parser: argparse.ArgumentParser) -> None:
    """What `language` reads: a grammar file, or an ensemble and a seed."""
    parser.add_argument("grammar", nargs="?", metavar="GRAMMAR", help="a grammar file, instead of -N and -x")
    options.add_ensemble(parser)
    options.add_trees(parser)
    options.add_seed(parser)
    parser.add_argument(
        "--grammar-seed",
        type=options.count,
        metavar="SEED",
        help="fix the grammar, so that --seed changes only the sentences (default: --seed)",
    )
    options.add_start(parser)
    options.add_encoding(parser)
    parser.add_argument("--ensemble", metavar="NAME", help=f"{', '.join(BUILT_IN)} (default: Lognormal)")
    add_fields(parser, OTHERS)


def typed(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _OWNERS if (value := getattr(args, name, None)) is not None}


def chosen(args: argparse.Namespace) -> Ensemble:
    """The ensemble of the options of `add_language`."""
    if args.ensemble is None and typed(args) == options.lognormal_options(args):
        return options.lognormal(args)
    return build(resolve(args.ensemble)[0], typed(args), {})


def language(args: argparse.Namespace) -> Language:
    """That of the file GRAMMAR, or one drawn from the chosen ensemble."""
    if args.grammar is None:
        if args.start is not None:
            raise ValueError("--start is for a grammar file; a random grammar takes --root")
        return chosen(args).draw((args.seed or 0) if args.grammar_seed is None else args.grammar_seed)
    if typed(args) or (args.ensemble, args.grammar_seed) != (None, None):
        raise ValueError(
            "a grammar file brings its own weights and trees: give it or their options, not both"
        )
    return Language.read(args.grammar, start=args.start, encoding=args.encoding)
