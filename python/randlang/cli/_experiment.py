"""The options that `simulate` and `sweep` share: the ensemble, its fields and users' observables."""

import argparse
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .._tables import with_error
from ..ensembles import BUILT_IN, require_options, resolve
from . import _ensembles


def add_arguments(parser: argparse.ArgumentParser, *, lists: bool) -> None:
    """With `lists`, each field is an axis."""
    _ensembles.add_fields(parser, BUILT_IN.values(), lists=lists)
    group = parser.add_argument_group("other ensembles and observables")
    group.add_argument(
        "--ensemble",
        metavar="NAME",
        help=f"{', '.join(BUILT_IN)} or your own FILE.py:CLASS (default: Lognormal)",
    )
    group.add_argument("--set", action="append", metavar="FIELD=VALUE", help="a field of your own ensemble")
    group.add_argument(
        "--observable", action="append", metavar="FILE.py:FUNCTION", help="also measure f(language, corpus)"
    )


def given(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `simulate` or `sweep` that these options stand for. Values of --set stay text."""
    typed = _ensembles.typed(args)
    fields: dict[str, str] = {}
    for text in args.set or ():
        name, equals, value = text.partition("=")
        if not equals or (name := name.strip().replace("-", "_")) in typed:
            raise ValueError(f"--set takes FIELD=VALUE, once for each field, not {text!r}")
        typed[name] = fields[name] = value
    modules: dict[Path, ModuleType] = {}
    if args.ensemble is not None:
        typed["ensemble"] = _load(args.ensemble, modules) if ".py" in args.ensemble else args.ensemble
    require_options(resolve(typed.get("ensemble"))[0], fields)
    for text in args.observable or ():
        if (name := text.rpartition(":")[2]) in typed.setdefault("observables", {}):
            raise ValueError(f"two observables are called {name}")
        typed["observables"][name] = _load(text, modules)
    return typed


def shown(mean: float | None, error: float | None, *quartiles: float | None) -> str | None:
    """A mean with its error, or the quartiles that stand for it."""
    low, median, high = quartiles
    if median is None or median != median:
        return with_error(mean, error)
    return f"median {median:.3g} ({low:.3g} to {high:.3g})"


def _load(text: str, modules: dict[Path, ModuleType]) -> Any:
    """Runs the file as Python would import it, with its folder on the path."""
    file, _, name = text.rpartition(":")
    if not file.endswith(".py"):
        raise ValueError(f"write FILE.py:NAME, not {text!r}")
    path = Path(file).resolve()
    if path not in modules:
        module = modules[path] = ModuleType(f"_user_{len(modules)}")
        module.__file__, sys.modules[module.__name__] = str(path), module
        sys.path.append(str(path.parent))
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    if not hasattr(modules[path], name):
        raise ValueError(f"{file} defines no {name}")
    return getattr(modules[path], name)
