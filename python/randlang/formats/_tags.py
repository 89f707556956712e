"""The text of a document in HTML or XML."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html.parser import HTMLParser


@dataclass(frozen=True)
class Tags:
    """Patterns for the names of elements, in lower case."""

    inline: str
    """Those that may stand inside a word. Any other ends a line."""
    hidden: str
    """Those whose content is not part of the text. "a>b" is a b whose start follows that of an unclosed a."""
    shown: str = ""
    """If given, text counts only directly after the start of one of these."""


HTML = Tags(
    "a|abbr|b|bd[io]|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|nobr|q|r[bpt]|ruby|s|small|span|strong|sub|tt|u|var|wbr",
    "title|script|style|noscript|template|svg|annotation|r[pt]",
)
TEI = Tags(
    "abbr|add|am|app|c|choice|corr|damage|del|emph|emphasis|ex|expan|foreign|g|hi|lem|m|orig|rdg|reg|seg|sic|strong"
    "|subst|supplied|unclear|(pers|place|org)?name",
    "teiheader|standoff|facsimile|fw|figdesc|desc|fs|choice>(sic|abbr|orig)|subst>del|app>rdg|description|binary",
)
WORD = Tags("(?!w:(p|tab|br|cr)$).*", "mc:fallback|w:movefrom", "w:t")
OPENDOCUMENT = Tags(
    "text:(span|a|bookmark.*|soft-page-break)", "office:annotation|text:(note-citation|tracked-changes)"
)


def text_of(pieces: Iterable[str], tags: Tags, name: str) -> Iterator[str]:
    parser = _Parser(tags)
    try:
        for piece in pieces:
            parser.feed(piece)
            yield parser.take(keep=1)
        if parser.cdata_elem is None:
            parser.close()
    except AssertionError as error:
        raise ValueError(f"{name}, line {parser.getpos()[0]}: damaged markup: {error}") from None
    if parser.hiding:
        raise ValueError(f"{name}, line {parser.hidden_from}: <{parser.hiding[0]}> is never closed")
    yield parser.take(keep=0) + "\n"


class _Parser(HTMLParser):
    """HTML's parser serves XML too: it knows the named entities, and expands no others."""

    RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]

    def __init__(self, tags: Tags) -> None:
        super().__init__()
        self._inline, self._hidden = re.compile(tags.inline).fullmatch, re.compile(tags.hidden).fullmatch
        self._only, self._last, self._group = tags.shown, "", ""
        self._parts: list[str] = []
        self._joining = False
        self.hiding: list[str] = []
        self.hidden_from = 0

    def take(self, *, keep: int) -> str:
        """The text so far, but for the last parts, which a later tag may change."""
        cut = max(len(self._parts) - keep, 0)
        text, self._parts = "".join(self._parts[:cut]), self._parts[cut:]
        return re.sub(r"\n\s*\n", "\n\n", text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._last = tag
        if self.hiding:
            # The end tags of ruby are optional.
            self.hiding += [tag] if tag == self.hiding[0] and tag not in ("rt", "rp") else []
        elif self._hidden(tag) or self._hidden(f"{self._group}>{tag}"):
            self.hiding, self.hidden_from = [tag], self.getpos()[0]
        elif ("break", "no") in attrs:
            self._parts[-1:], self._joining = [part.rstrip().rstrip("-") for part in self._parts[-1:]], True
        else:
            self._group = tag if tag in ("choice", "subst", "app") else self._group
            self._end_line(tag)

    def handle_endtag(self, tag: str) -> None:
        self._last = ""
        if not self.hiding:
            self._group = "" if tag == self._group else self._group
            self._end_line(tag)
        elif tag in (self.hiding[0], "ruby"):
            self.hiding.pop()

    def handle_data(self, data: str) -> None:
        if not self.hiding and self._only in ("", self._last):
            self._parts.append(data.lstrip() if self._joining else data)
            self._joining = self._joining and not self._parts[-1]

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def _end_line(self, tag: str) -> None:
        if not self._joining and not self._inline(tag):
            self._parts.append("\n")
