"""The `randlang` command. A subcommand is a module here with `add_arguments(parser)` and `run(args)`."""

import argparse
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from .. import __version__
from .._files import STOP_SIGNALS

COMMANDS = {
    "simulate": "sample random grammars, measure them and compare with theory",
    "sample": "write a corpus",
    "theory": "print the predictions for N, x and a corpus length",
    "sweep": "average measurements over many grammars on a grid",
    "plot": "plot the results of a sweep",
    "collapse": "fit a critical point and exponents to a sweep",
    "reproduce": "redo the papers' figures and test their claims",
    "score": "give the exact probability of each sentence of a file",
    "parse": "give the best parse of each sentence of a file",
    "entropy": "give the entropy and the ambiguity of a language",
    "fit": "learn a grammar from text",
    "evaluate": "hold a trained model against the true language",
    "overlap": "count the sentences that two corpora share",
    "text": "measure books and place them on the phase diagram",
    "treebank": "measure a treebank and estimate its temperatures",
    "context": "fit code length against context length",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="randlang", description="Simulate, solve and test the Random Language Model.")
    parser.add_argument("--version", action="version", version=f"randlang {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, allow_abbrev=False)
        # Only the chosen command is imported, so that start-up stays short.
        if argv and argv[0] == name:
            module = import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser.parse_args(argv or ["--help"])


def _start_up() -> argparse.Namespace:
    """Imports leave no garbage, and looking for it, then and at exit, would take much of a short command."""
    # Each of NumPy's idle threads would spin for some 25 ms after it loads.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    gc.disable()
    try:
        return _parse_arguments(sys.argv[1:])
    finally:
        gc.freeze()
        gc.enable()


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. The status is 2 for bad input, and otherwise what the command returns, or 0."""
    if argv is None:
        # They then clean up as Ctrl-C does. One that nohup ignores stays ignored.
        for stop in STOP_SIGNALS:
            if signal.getsignal(stop) == signal.SIG_DFL:
                signal.signal(stop, lambda number, _: sys.exit(128 + number))
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # Tables hold signs that a locale may lack.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            args = _start_up() if argv is None else _parse_arguments(argv)
            status = args.run(args)
        sys.stdout.flush()
        return int(status or 0)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader has what it wanted. Python would flush stdout again on exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("out of memory")
    except (ValueError, ModuleNotFoundError) as error:
        return _fail(str(error))


def _fail(cause: str) -> int:
    _say("error", cause)
    return 2


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say("warning", str(message))


def _say(kind: str, text: str) -> None:
    from .._tables import printable

    print(f"randlang: {kind}: {printable(text)}", file=sys.stderr)
