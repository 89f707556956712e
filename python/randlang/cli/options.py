"""Options that several commands share, so that each has one name, meaning and default."""

import argparse
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import Any

from ..ensembles import Lognormal
from ..ensembles.fields import Option, options_of
from ..language import Language
from ..trees import TreeLaw

_FIELDS = options_of(Lognormal)
LOGNORMAL = tuple(field.name for field in _FIELDS)
_TREE_LAWS = _FIELDS[LOGNORMAL.index("trees") + 1 : LOGNORMAL.index("root")]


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


def add_fields(group: Any, fields: Iterable[Option]) -> None:
    """An option for each field of an ensemble that has a line of help. One that is not typed is None."""
    for field in fields:
        kind = root if field.name == "root" else {int: count, float: float}.get(field.kind, str)
        if field.help:
            group.add_argument(field.flag, type=kind, help=field.help)


def add_ensemble(parser: argparse.ArgumentParser) -> None:
    add_fields(parser.add_argument_group("random grammar"), _FIELDS[: LOGNORMAL.index("trees")])


def add_trees(parser: argparse.ArgumentParser) -> None:
    add_fields(parser.add_argument_group("trees"), _FIELDS[LOGNORMAL.index("trees") :])


def add_tree_laws(group: Any) -> None:
    """The options of `add_trees` that choose the shapes."""
    add_fields(group, _TREE_LAWS)


def tree_law(args: argparse.Namespace) -> TreeLaw | None:
    """The law of the options of `add_tree_laws`, if any was typed."""
    typed = {field.name: value for field in _TREE_LAWS if (value := getattr(args, field.name)) is not None}
    return Lognormal(2, x=1, **typed).trees if typed else None


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=count, default=0, help="random seed (default: 0)")


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=count, metavar="K", help="threads (default: every core)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_start(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--start", metavar="SYMBOL", help="the start symbol of GRAMMAR (default: its own)")


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", help="the encoding of the input, such as cp1252 (default: detected)")


def lognormal_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those options of `add_ensemble` and `add_trees` that were typed."""
    return {name: value for name in LOGNORMAL if (value := getattr(args, name, None)) is not None}


def lognormal(args: argparse.Namespace) -> Lognormal:
    if args.N is None:
        raise ValueError("give -N, the number of hidden symbols")
    return Lognormal(**lognormal_options(args))


def random_language(args: argparse.Namespace, seed: int) -> Language:
    return lognormal(args).draw(seed)
