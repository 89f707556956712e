"""Count the words of texts, fit Heaps' and Zipf's laws, and find the surface temperature that they imply."""

import argparse
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from .._tables import print_table, printable, to_json
from ..text import Match, Text
from ..text.books import SUFFIXES
from ..text.files import find_files, short_names
from ..text.segmentation import UNITS
from . import options
from ._reports import add_plot, with_error, write_figure
from .progress import progress_line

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
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a text, a folder, a gzip file, or - for stdin"
    )
    parser.add_argument("--unit", choices=UNITS, default="words", help="what a token is (default: words)")
    parser.add_argument("--together", action="store_true", help="read all the files as one text")
    parser.add_argument("--heaps-range", type=_range, metavar="A:B", help="tokens (default: 1000 to the end)")
    parser.add_argument("--zipf-range", type=_range, metavar="A:B", help="ranks (default: 10:1000)")
    parser.add_argument("--block-length", type=options.count, default=3, metavar="K", help="(default: 3)")
    parser.add_argument("-N", type=options.count, help="hidden symbols of the match (default: fitted)")
    parser.add_argument("-T", type=options.count, help="words of the match (default: at least 1e6)")
    options.add_encoding(parser)
    options.add_seed(parser)
    options.add_json(parser)
    add_plot(parser, "randlang-text.png")


def run(args: argparse.Namespace) -> None:
    files = find_files(args.files, SUFFIXES)
    results = []
    for paths in [files] if args.together else files:
        results.append(_measure(paths, args))
        if args.json:
            print(to_json(results[-1][2]), flush=True)
    texts, matches, summaries = zip(*results, strict=True)
    if not args.json:
        _print(summaries)

    def draw() -> Any:
        from ..plots.texts import plot_texts

        return plot_texts(texts, matches, summaries)

    if any(text.tokens for text in texts):
        write_figure(args, draw)


def _measure(paths: Any, args: argparse.Namespace) -> tuple[Text, Match | None, dict[str, Any]]:
    with progress_line("reading") as progress:
        text = Text.read(
            paths, unit=args.unit, encoding=args.encoding, block_length=args.block_length, progress=progress
        )
    summary = text.summary(tokens=args.heaps_range, ranks=args.zipf_range)
    if summary["y_quenched"] is None:
        summary["reasons"]["match"] = summary["reasons"]["y_quenched"]
        return text, None, summary | {"match": None}
    match = text.best_match(N=args.N, T=args.T, tokens=args.heaps_range, seed=args.seed)
    return text, match, summary | {"match": match.as_dict()}


def _cells(summary: dict[str, Any], lengths: int) -> Iterator[tuple[str, str | None]]:
    yield "encoding", summary["encoding"]
    yield "tokens", f"{summary['tokens']:,}"
    yield "types", f"{summary['types']:,}"
    for name, (title, axis) in _LAWS.items():
        yield title, with_error(summary[f"{name}_exponent"], summary[f"{name}_error"])
        yield f"  on {axis}", (ends := summary[f"{name}_range"]) and f"{ends[0]:,}–{ends[1]:,}"
    known = summary["block_entropies"]
    bounds = summary["observed_block_entropies"][len(known) :]
    entropies = [f"{entropy:.3f}" for entropy in known] + [f"≥ {bound:.3f}" for bound in bounds]
    for k, entropy in zip_longest(range(1, lengths + 1), entropies):
        yield f"block entropy H({k}), nats", entropy
    if lengths:
        yield "  on tokens", f"1–{summary['block_tokens']:,}" if summary["tokens"] else None
    for name in ("y_paper", "y_quenched"):
        above = "y ≥ 1/4" in summary["reasons"].get(name, "")
        yield _TITLES[name], "≥ 0.25" if above else with_error(summary[name], summary[f"{name}_error"])
    match = summary["match"]
    yield _TITLES["match"], match and f"{match['y']:.3f}" + (" (at a limit)" if match["at_limit"] else "")
    yield "  with N, T", match and f"{match['N']}, {match['T']:.3g}"
    yield "  gap to the Heaps curve", match and f"{match['misfit']:.1%}"


def _print(summaries: tuple[dict[str, Any], ...]) -> None:
    lengths = max(len(summary["observed_block_entropies"]) for summary in summaries)
    columns = [list(_cells(summary, lengths)) for summary in summaries]
    rows = [[cells[0][0], *(cell for _, cell in cells)] for cells in zip(*columns, strict=True)]
    names = short_names([summary["file"] for summary in summaries])
    print_table(["", *names], rows)
    print()
    notes: dict[str, list[str]] = {}
    for file, summary in zip(names, summaries, strict=True):
        for reason in dict.fromkeys(summary["reasons"].values()):
            titles = [_TITLES[name] for name, given in summary["reasons"].items() if given == reason]
            notes.setdefault(f"{'; '.join(titles)}: {reason}", []).append(file)
    for note, files in notes.items():
        print(printable(f"{note}." if len(files) == len(names) else f"{note} ({', '.join(files)})."))
    print(f"Counted by {summaries[0]['unit']} (ICU {summaries[0]['icu']}). Errors are standard errors.")
    print(_LIMITS)
