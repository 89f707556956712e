"""What `randlang text` prints: a column for each text, and then what the numbers do and do not say."""

import shutil
import sys
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from .._core import freezing_y
from .._tables import print_table, printable, with_error
from ..text.files import short_names
from ..text.matches import WORST_FIT

Summary = dict[str, Any]
Cells = Iterator[tuple[str, str | None]]

LAWS = {
    "heaps": ("Heaps exponent", "tokens"),
    "late_heaps": ("Heaps, last 90%", "tokens"),
    "zipf": ("Zipf exponent", "ranks"),
    "zipf_common": ("Zipf, common types", "ranks"),
    "zipf_rare": ("Zipf, rare types", "ranks"),
}
_TITLES = {name: title for name, (title, _) in LAWS.items()} | {
    "two_zipf": "Zipf in two regimes",
    "y": "y",
    "information": "information",
    "shuffled_heaps": "Heaps exponent, shuffled",
}
_DISTANCES = (1, 4, 16)
_LIMITS = (
    "Word counts are the same in any order, so y cannot tell a text from its shuffle, and is no evidence of\n"
    "a grammar. A text does not determine x."
)


def print_texts(summaries: list[Summary], *, N: int | None, T: int | None) -> None:
    """N and T are those that the user gave."""
    lengths = max(len(summary["observed_block_entropies"]) for summary in summaries)
    columns = [[*_compared(summary), ("", ""), *_whole(summary, lengths)] for summary in summaries]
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
        for note in _notes(summary):
            notes.setdefault(note, []).append(file)
    for note, files in notes.items():
        print(printable(f"{note}." if len(files) == len(names) else f"{note} ({', '.join(files)})."))
    if any(summary["match"] for summary in summaries):
        sizes = (f"{name} = {size:,}" if size else f"any {name}" for name, size in (("N", N), ("T", T)))
        print(f"The range holds every y that fits the word counts, with {', '.join(sizes)} and any x.")
        print(_LIMITS)
    print(
        f"Counted by {summaries[0]['unit']} (ICU {summaries[0]['icu']})."
        " Errors include how an exponent varies along its text."
    )


def _compared(summary: Summary) -> Cells:
    y, low, high, match = (summary[key] for key in ("y", "y_low", "y_high", "match"))
    if y:
        headline = f"{y:#.2g} ({_end(low)}–{_end(high)})"
    else:
        headline = f"above {_end(low)}" if low else f"below {_end(high)}" if high else "any"
    side = "no" if low and low > freezing_y else "yes" if high and high < freezing_y else "cannot tell"
    if match and summary["y_misfit"] > WORST_FIT:
        headline, side = "none fits", "cannot tell"
    yield "y (range)", match and headline
    yield "  shuffled", match and "the same"
    yield "  frozen, y < 1/4", match and side
    yield "  on tokens", f"{summary['compared_tokens']:,}"
    yield "  with types", f"{summary['compared_types']:,}"
    yield "match: N, T", match and f"{match['N']:,}, {match['T']:.1e}"
    yield "  x, root", match and f"{match['x']:g}, {match['root']}"
    yield "Heaps exponent", _exponent(summary, "compared_heaps")
    yield "  shuffled", _exponent(summary, "shuffled_heaps")
    for distance in _DISTANCES:
        titles = {"": f"information {distance} apart, nats", "shuffled_": "  shuffled", "match_": "  match"}
        for key, title in titles.items():
            distances, values, _ = summary[f"{key}information"] or ((), (), ())
            yield title, with_error(dict(zip(distances, values, strict=True)).get(distance), None, 3)
    yield "  noise", summary["information"] and f"{summary['information'][2][0]:.4f}"


def _end(y: float) -> str:
    """An end of the range, with enough digits to show its side of the freezing point."""
    return next((shown for digits in range(2, 6) if float(shown := f"{y:#.{digits}g}") != freezing_y), str(y))


def _whole(summary: Summary, lengths: int) -> Cells:
    yield "whole text: tokens", f"{summary['tokens']:,}"
    yield "types", f"{summary['types']:,}"
    yield "encoding", summary["encoding"]
    yield "read as", summary["format"]
    for name, (title, axis) in LAWS.items():
        yield title, _exponent(summary, name)
        yield f"  on {axis}", (ends := summary[f"{name}_range"]) and f"{ends[0]:,}–{ends[1]:,}"
    known = summary["block_entropies"]
    bounds = summary["observed_block_entropies"][len(known) :]
    entropies = [f"{entropy:.3f}" for entropy in known] + [f"≥ {bound:.3f}" for bound in bounds]
    for k, entropy in zip_longest(range(1, lengths + 1), entropies):
        yield f"block entropy H({k}), nats", entropy
    if lengths:
        yield "  on tokens", f"1–{summary['block_tokens']:,}" if summary["block_tokens"] else None


def _exponent(summary: Summary, law: str) -> str | None:
    return with_error(summary[f"{law}_exponent"], error := summary[f"{law}_error"], None if error else 3)


def _notes(summary: Summary) -> Iterator[str]:
    reasons = {name: reason for name, reason in summary["reasons"].items() if name in _TITLES}
    for reason in dict.fromkeys(reasons.values()):
        yield f"{'; '.join(_TITLES[name] for name, given in reasons.items() if given == reason)}: {reason}"
    if (summary["y_misfit"] or 0) > WORST_FIT:
        yield "No random language has such word counts, and the match is only the nearest"
    if (seen := summary["heaps_sees_order"]) is not None:
        yield f"The Heaps exponent {'can' if seen else 'cannot'} tell the text from its shuffle"
    if (seen := summary["information_sees_order"]) is not None:
        yield (
            "Mutual information finds word order that the shuffle lacks"
            if seen
            else "Mutual information finds no word order: to it, the text is as good as shuffled"
        )
