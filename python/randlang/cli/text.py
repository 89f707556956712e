"""Find the range of y that the word counts of texts allow, and set each text beside its shuffle."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._progress import progress_line
from .._tables import to_json, write_csv
from ..text import Text, compare
from ..text.books import SUFFIXES
from ..text.comparison import common_length
from ..text.files import find_files
from ..text.segmentation import UNITS
from . import options
from ._outputs import Outputs, add_outputs
from ._text_table import LAWS, print_texts

_COMPARED = (
    *("y", "y_low", "y_high", "y_misfit", "compared_tokens", "compared_types"),
    *("compared_heaps_exponent", "compared_heaps_error", "shuffled_heaps_exponent", "shuffled_heaps_error"),
    *("heaps_sees_order", "information_sees_order"),
)


def _range(text: str) -> tuple[int, int]:
    ends = [options.count(end) for end in text.split(":")]
    if len(ends) != 2 or not 1 <= ends[0] < ends[1]:
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as 10:1000")
    return ends[0], ends[1]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a text, a folder, or - for stdin")
    parser.add_argument("--unit", choices=UNITS, default="words", help="what a token is (default: words)")
    parser.add_argument(
        "--format", help="such as prose, html, tei or counts (default: what each file shows itself to be)"
    )
    parser.add_argument("--column", help="the heading, or the number from 1, of the texts in a table")
    parser.add_argument("--together", action="store_true", help="read all the files as one text")
    parser.add_argument(
        "--tokens", type=options.count, help="the length at which texts are compared (default: the shortest)"
    )
    parser.add_argument("--heaps-range", type=_range, metavar="A:B", help="tokens (default: 1000 to the end)")
    parser.add_argument("--zipf-range", type=_range, metavar="A:B", help="ranks (default: 10:1000)")
    parser.add_argument("--block-length", type=options.count, default=3, metavar="K", help="(default: 3)")
    parser.add_argument("-N", type=options.count, help="hidden symbols, if you know them (default: any)")
    parser.add_argument("-T", type=options.count, help="possible words, if you know them (default: any)")
    options.add_encoding(parser)
    options.add_seed(parser)
    options.add_json(parser)
    add_outputs(parser, "text", "table (.csv)")


def run(args: argparse.Namespace) -> None:
    files = find_files(args.files, SUFFIXES)
    outputs = Outputs(args, "text", {".csv": b"file,encoding,", ".json": b'"zipf_exponent"'}, files)
    # A reader that stops early would end the command before its files are written.
    streaming = args.json and not (args.out or args.plot)
    reading = {name: getattr(args, name) for name in ("unit", "encoding", "format", "column", "block_length")}
    texts = [Text.read(paths, **reading) for paths in ([files] if args.together else files)]
    length = common_length(texts) if args.tokens is None else args.tokens
    comparisons, summaries = [], []
    with progress_line("comparing", False if streaming else None) as report:
        for text in texts:
            comparisons += compare([text], tokens=length, N=args.N, T=args.T, seed=args.seed)
            whole, compared = text.summary(tokens=args.heaps_range, ranks=args.zipf_range), comparisons[-1]
            summaries.append(whole | compared.as_dict() | {"reasons": compared.reasons | whole["reasons"]})
            if streaming:
                print(to_json(summaries[-1]), flush=True)
            report(len(summaries), len(texts))

    def draw() -> Any:
        from ..plots.texts import plot_texts

        return plot_texts(texts, summaries=summaries, comparisons=comparisons)

    if not any(text.tokens for text in texts):
        outputs.default_figure = None
    with outputs.written_after(summaries, lambda path: _write_table(path, summaries), draw):
        if not args.json:
            print_texts(summaries, N=args.N, T=args.T)
        elif not streaming:
            print(*map(to_json, summaries), sep="\n")


def _write_table(path: Path, summaries: list[dict[str, Any]]) -> None:
    """A row for each file."""
    rows = [dict(_columns(summary)) for summary in summaries]
    write_csv(path, list(rows[0]), (list(row.values()) for row in rows))


def _columns(summary: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from ((name, summary[name]) for name in ("file", "encoding", "unit", "tokens", "types"))
    for law in LAWS:
        yield from ((name, summary[name]) for name in (f"{law}_exponent", f"{law}_error"))
        yield from zip((f"{law}_from", f"{law}_to"), summary[f"{law}_range"] or (None, None), strict=True)
    for y in ("y_paper", "y_quenched"):
        yield from ((name, summary[name]) for name in (y, f"{y}_error"))
    for key in ("y", "N", "T", "misfit", "at_limit"):
        yield f"match_{key}", summary["match"] and summary["match"][key]
    yield from ((name, summary[name]) for name in _COMPARED)
    for name in ("information", "shuffled_information", "match_information"):
        yield f"{name}_1", summary[name] and summary[name][1][0]
    yield "reasons", "; ".join(f"{name}: {reason}" for name, reason in summary["reasons"].items())
