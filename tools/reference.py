"""Prints docs/reference.md, from the command's options and the package's signatures and docstrings."""

import argparse
import inspect
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import randlang
from randlang.cli import COMMANDS

INTRODUCTION = """# Reference

Every command and public Python name, in a line each. `--help`, `help()` and the topic pages say more.
`randlang.torch` is under [training](training.md), and `randlang.huggingface` under [trainers](trainers.md).
The C++ reference is the headers in `include/randlang`. `make format` writes this page.

Python options are keyword-only, and bad arguments raise `ValueError`. A count may be written `1e6`.
Commands print data on standard output and progress on standard error. Bad input gets one line and status 2.
"""


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def command(name: str) -> Iterator[str]:
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"randlang.cli.{name}").add_arguments(parser)
    yield f"\n### randlang {name}\n\n{COMMANDS[name].capitalize()}.\n\n| option | meaning |\n|---|---|"
    for action in parser._actions:
        names = ", ".join(action.option_strings) or action.metavar or action.dest
        choices = f"; one of {', '.join(action.choices)}" if action.choices else ""
        yield f"| `{names}` | {cell((action.help or '') % vars(action) + choices)} |"


def call(function: Any) -> str:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return ""
    kept = [
        p.replace(annotation=p.empty)
        for p in signature.parameters.values()
        if p.name != "self" and p.name[0] != "_"
    ]
    return str(inspect.Signature(kept))


def entry(name: str, value: Any) -> str:
    summary = (inspect.getdoc(value) or "").split("\n\n")[0]
    return f"| `{cell(name + call(value))}` | {cell(summary)} |"


def members(owner: Any, names: list[str], prefix: str = "") -> Iterator[str]:
    """Functions, classes, and the methods and properties that the package defines on those classes."""
    for name in names:
        value = getattr(owner, name)
        origin = getattr(value, "fget", None) or getattr(value, "func", value)
        if not callable(origin) or not (getattr(origin, "__module__", None) or "").startswith("randlang"):
            continue
        yield entry(prefix + name, value)
        if inspect.isclass(value):
            yield from members(value, [member for member in dir(value) if member[0] != "_"], f"{name}.")


def page() -> Iterator[str]:
    yield f"{INTRODUCTION}\n## Commands"
    for name in COMMANDS:
        yield from command(name)
    yield "\n## Python"
    exported = [getattr(randlang, name) for name in randlang.__all__]
    for module in randlang, *filter(inspect.ismodule, exported):
        yield f"\n### {module.__name__}\n\n| name | meaning |\n|---|---|"
        yield from members(module, sorted(module.__all__))


if __name__ == "__main__":
    print("\n".join(page()))
