"""Count the words of texts, fit Heaps' and Zipf's laws, and find the surface temperature that they imply."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from .._tables import print_table, printable, to_json, with_error, write_csv
from ..text import Match, Text
from ..text.books import SUFFIXES
from ..text.files import find_files, short_names
from ..text.segmentation import UNITS
from . import options
from ._outputs import Outputs, add_outputs

_LAWS = {
    "heaps": ("Heaps exponent", "tokens"),
    "late_heaps": ("Heaps, last 90%", "tokens"),
    "zipf": ("Zipf exponent", "ranks"),
    "zipf_common": ("Zipf, common types", "ranks"),
    "zipf_rare": ("Zipf, rare types", "ranks"),
}
_TITLES = {name: title for name, (title, _) in _LAWS.items()} | {
    "two_zipf": "Zipf in two regimes",
    "y_paper": "y, paper's relation",
    "y_quenched": "y, quenched, T → ∞",
    "match": "y, quenched, best match",
}
_POOR_MATCH = 0.15
_PAPER_Y = "y, paper's relation: it holds only up to the unknown N; the exponent's peak is put at y = 1/4."
_LIMITS = (
    "A text does not determine x: word counts do not show the hidden rules. It is a line on the phase\n"
    "diagram, frozen at the surface if y < 1/4. Nor does it determine T; a smaller T needs a larger y."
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
    parser.add_argument("--heaps-range", type=_range, metavar="A:B", help="tokens (default: 1000 to the end)")
    parser.add_argument("--zipf-range", type=_range, metavar="A:B", help="ranks (default: 10:1000)")
    parser.add_argument("--block-length", type=options.count, default=3, metavar="K", help="(default: 3)")
    parser.add_argument("-N", type=options.count, help="hidden symbols of the match (default: fitted)")
    parser.add_argument("-T", type=options.count, help="words of the match (default: at least 1e6)")
    options.add_encoding(parser)
    options.add_seed(parser)
    options.add_json(parser)
    add_outputs(parser, "text", "table (.csv)")


def run(args: argparse.Namespace) -> None:
    files = find_files(args.files, SUFFIXES)
    outputs = Outputs(args, "text", {".csv": b"file,encoding,", ".json": b'"zipf_exponent"'}, files)
    # A reader that stops early would end the command before its files are written.
    streaming = args.json and not (args.out or args.plot)
    results = []
    for paths in [files] if args.together else files:
        results.append(_measure(paths, args))
        if streaming:
            print(to_json(results[-1][2]), flush=True)
    texts, matches, summaries = zip(*results, strict=True)

    def draw() -> Any:
        from ..plots.texts import plot_texts

        return plot_texts(texts, matches, summaries)

    if not any(text.tokens for text in texts):
        outputs.default_figure = None
    with outputs.written_after(summaries, lambda path: _write_table(path, summaries), draw):
        if not args.json:
            _print(summaries)
        elif not streaming:
            print(*map(to_json, summaries), sep="\n")


def _measure(paths: Any, args: argparse.Namespace) -> tuple[Text, Match | None, dict[str, Any]]:
    reading = {name: getattr(args, name) for name in ("unit", "encoding", "format", "column", "block_length")}
    text = Text.read(paths, **reading)
    summary = text.summary(tokens=args.heaps_range, ranks=args.zipf_range)
    if summary["y_quenched"] is None:
        summary["reasons"]["match"] = summary["reasons"]["y_quenched"]
        return text, None, summary | {"match": None}
    match = text.best_match(N=args.N, T=args.T, tokens=args.heaps_range, seed=args.seed)
    return text, match, summary | {"match": match.as_dict()}


def _write_table(path: Path, summaries: tuple[dict[str, Any], ...]) -> None:
    """A row for each file."""
    rows = [dict(_columns(summary)) for summary in summaries]
    write_csv(path, list(rows[0]), (list(row.values()) for row in rows))


def _columns(summary: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from ((name, summary[name]) for name in ("file", "encoding", "unit", "tokens", "types"))
    for law in _LAWS:
        yield from ((name, summary[name]) for name in (f"{law}_exponent", f"{law}_error"))
        yield from zip((f"{law}_from", f"{law}_to"), summary[f"{law}_range"] or (None, None), strict=True)
    for y in ("y_paper", "y_quenched"):
        yield from ((name, summary[name]) for name in (y, f"{y}_error"))
    for key in ("y", "N", "T", "misfit", "at_limit"):
        yield f"match_{key}", summary["match"] and summary["match"][key]
    yield "reasons", "; ".join(f"{name}: {reason}" for name, reason in summary["reasons"].items())


def _cells(summary: dict[str, Any], lengths: int) -> Iterator[tuple[str, str | None]]:
    yield "encoding", summary["encoding"]
    yield "read as", summary["format"]
    yield "tokens", f"{summary['tokens']:,}"
    yield "types", f"{summary['types']:,}"
    for name, (title, axis) in _LAWS.items():
        yield (
            title,
            with_error(summary[f"{name}_exponent"], error := summary[f"{name}_error"], None if error else 3),
        )
        yield f"  on {axis}", (ends := summary[f"{name}_range"]) and f"{ends[0]:,}–{ends[1]:,}"
    known = summary["block_entropies"]
    bounds = summary["observed_block_entropies"][len(known) :]
    entropies = [f"{entropy:.3f}" for entropy in known] + [f"≥ {bound:.3f}" for bound in bounds]
    for k, entropy in zip_longest(range(1, lengths + 1), entropies):
        yield f"block entropy H({k}), nats", entropy
    if lengths:
        yield "  on tokens", f"1–{summary['block_tokens']:,}" if summary["block_tokens"] else None
    for name in ("y_paper", "y_quenched"):
        above = "y ≥ 1/4" in summary["reasons"].get(name, "")
        # A relation's own error far exceeds that of the exponent, so no ± would cover y.
        yield _TITLES[name], "near or above 0.25" if above else with_error(summary[name], None, 3)
    match = summary["match"]
    yield _TITLES["match"], match and f"{match['y']:.3f}" + (" (at a limit)" if match["at_limit"] else "")
    yield "  with N, T", match and f"{match['N']}, {match['T']:.3g}"
    yield (
        "  gap to the Heaps curve",
        match and f"{match['misfit']:.1%}" + (" (poor)" if match["misfit"] > _POOR_MATCH else ""),
    )


def _print(summaries: tuple[dict[str, Any], ...]) -> None:
    lengths = max(len(summary["observed_block_entropies"]) for summary in summaries)
    columns = [list(_cells(summary, lengths)) for summary in summaries]
    names = short_names([summary["file"] for summary in summaries])
    # On a terminal, the files that do not fit side by side go on in another table.
    room = shutil.get_terminal_size().columns - 26 if sys.stdout.isatty() else sys.maxsize
    step = max(room // (max(18, *map(len, names)) + 3), 1)
    for first in range(0, len(names), step):
        lines = zip(*columns[first : first + step], strict=True)
        rows = [[cells[0][0], *(cell for _, cell in cells)] for cells in lines]
        print_table(["", *names[first : first + step]], rows)
        print()
    notes: dict[str, list[str]] = {}
    for file, summary in zip(names, summaries, strict=True):
        for reason in dict.fromkeys(summary["reasons"].values()):
            titles = [_TITLES[name] for name, given in summary["reasons"].items() if given == reason]
            notes.setdefault(f"{'; '.join(titles)}: {reason}", []).append(file)
    for note, files in notes.items():
        print(printable(f"{note}." if len(files) == len(names) else f"{note} ({', '.join(files)})."))
    if any(summary["y_paper"] for summary in summaries):
        print(_PAPER_Y)
    print(
        f"Counted by {summaries[0]['unit']} (ICU {summaries[0]['icu']})."
        " Errors include how an exponent varies along its text."
    )
    print(_LIMITS)
