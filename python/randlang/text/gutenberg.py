"""Project Gutenberg's headers and footers."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

# No footer, with its licence, has more characters than the first, and no header more than the second.
_REACH, _HEADER = 1 << 16, 20_000
# A header without the old small print is shorter.
_SHORT_HEADER = 5_000
_MARK = r"\*\*\*\s?{}\sOF\sTH(?:E|IS)\s(?:COPYRIGHTED\s)?PROJECT\sGUTENBERG[^*]{{0,400}}"
# By a word near the start of each. One pattern for all would be ten times slower to find.
_MARKERS = (
    ("GUTENBERG", re.compile(rf"{_MARK.format('START')}(?P<start>\*+)|{_MARK.format('END')}\**")),
    ("PRINT!", re.compile(r"\*END[* ]THE SMALL PRINT!.{0,90}?(?P<start>\*END\*)")),
    (
        "Gutenberg",
        re.compile(
            r"End(?:\sof\s(?:[Tt]he\s|this\s)?Project\sGutenberg[^*]{0,400}(?=\*\*\*\s?END\sOF)"
            r"|(?<![^\r\n]End) of (?:[Tt]he |this )?Project Gutenberg(?:['’]s)? E-?(?:[Tt]ext|[Bb]ook)"
            r"[^\r\n]{0,200})"
        ),
    ),
)
_FIRST_LINE = re.compile(
    r"\**The\sProject\sGutenberg\s(?i:e-?(?:book|text))|(?<![^\r\n\ufeff*])Project\sGutenberg(?:['’]s|\s[Ee]-?[BbTt])"
    r"|This\se[Bb]ook\sis\sfor\sthe\suse\sof\sanyone|Copyright\slaws\sare\schanging"
)
_LINE_END = r"(?>\r\n?|\n)"
_CREDIT = re.compile(
    r"\s{0,200}(?:Produced|(?:This\s)?(?i:e-?(?:text|book)|file)\s(?:was\s)?(?:produced|prepared|created))\s(?:by|from)\s"
    rf"(?:(?s:.){{0,500}}?(?={_LINE_END}[ \t]*{_LINE_END})|[^\r\n]{{0,200}})"
)
_LICENCE_END = re.compile(r"to\s+hear\s+about\s+new\s+eBooks\.|\*\*\* END: FULL LICENSE \*\*\*")
_MORE_LICENCE = re.compile(
    r"(?:.{0,2500}?(?:Project\sGutenberg|gutenberg\.(?:org|net))[^\r\n]{0,200})*+(?:\s*Licen[cs]e\b[^\r\n]{0,200})*+",
    re.DOTALL | re.IGNORECASE,
)


def without_gutenberg(pieces: Iterable[str]) -> Iterator[str]:
    """A stream of text without headers and footers. It may hold several books, and other texts."""
    held = ""
    for piece in chain(pieces, [None]):
        held += piece or ""
        # Every decision needs to see _REACH characters ahead, or the end, and a header behind.
        while len(held) > (0 if piece is None else 2 * _REACH):
            marker = _next_marker(held, 0, len(held))
            if marker and (piece is None or marker.start() < len(held) - _REACH):
                first, last = _header(marker) if marker.lastgroup else _footer(marker)
                yield held[:first] + "\n"
            else:
                last = len(held) if piece is None else len(held) - _REACH - _HEADER - 1
                yield held[:last]
            held = held[last:]


def _next_marker(text: str, first: int, last: int) -> re.Match[str] | None:
    found = (
        pattern.search(text, max(place - 100, first), last)
        for word, pattern in _MARKERS
        if (word.istitle() or "*" in text) and (place := text.find(word, first, last)) >= 0
    )
    return min(filter(None, found), key=re.Match.start, default=None)


def _header(marker: re.Match[str]) -> tuple[int, int]:
    """From the line that names the book to the credit after the marker."""
    reach = _HEADER if "SMALL PRINT" in marker[0] else _SHORT_HEADER
    title = _FIRST_LINE.search(marker.string, max(marker.start() - reach, 0), marker.start())
    credit = _CREDIT.match(marker.string, marker.end())
    return (title or marker).start(), (credit or marker).end()


def _footer(marker: re.Match[str]) -> tuple[int, int]:
    """To the end of the licence or, if that is missing, for as long as the text speaks of it."""
    text, limit = marker.string, marker.start() + _REACH
    following: re.Match[str] | None = marker
    while following and not following.lastgroup:
        following = _next_marker(text, following.end(), limit)
    if following:
        limit = max(_header(following)[0], marker.end())
    ends = list(_LICENCE_END.finditer(text, marker.end(), limit))
    return marker.start(), (
        ends[-1] if ends else _MORE_LICENCE.match(text, marker.end(), limit) or marker
    ).end()
