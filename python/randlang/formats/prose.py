"""Plain prose, text with light markup, and the kinds of text file that are known only to be refused.

A "text" reader takes a `Source` and the option `column`. It yields the text in pieces, or returns a `Counter`
of entries if the file does not tell their order.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from . import Format, Source

_TIMES = r"(?:\d+:)?\d\d:\d\d[,.]\d+ +--> "
_TAGGED = (r"(\S+)/[\w$.,:;`'()*+#-]{1,16}", r"(\S+)[_|](?:[A-Z][A-Z\d$+-]{0,9}|[^\w\s]{1,2})")


def _read_subtitles(source: Source, **_: Any) -> Iterator[str]:
    from html import unescape

    # Automatic captions time each word, and repeat each line as it scrolls.
    scrolls, in_cue, last = "</c>" in source.head, False, ""
    for line in source.lines():
        if re.match(_TIMES, line):
            in_cue = True
        elif not (line if scrolls else line.strip()):
            in_cue = False
        elif in_cue and (words := unescape(re.sub(r"<[^<>]*>|\{\\[^{}]*\}", "", line)).strip()):
            if not scrolls or words != last:
                yield words + "\n"
            last = words


def _tagging(head: str) -> re.Pattern[str] | None:
    tokens = head[:4000].split()
    for pattern in map(re.compile, _TAGGED):
        if len(tokens) >= 4 and sum(bool(pattern.fullmatch(token)) for token in tokens) >= 0.9 * len(tokens):
            return pattern
    return None


def _read_tagged(source: Source, **_: Any) -> Iterator[str]:
    pattern = _tagging(source.head) or re.compile(_TAGGED[0])
    for line in source.lines():
        yield " ".join((pattern.fullmatch(token) or (token, token))[1] for token in line.split()) + "\n"


def as_written(source: Source) -> Iterator[tuple[int, list[str]]]:
    """A grammar's words may hold their tags, or be markers."""
    return enumerate(map(str.split, source.lines()), start=1)


def _is_wikitext(head: str) -> bool:
    links = re.findall(r"\[\[\w[^\[\]\n]*\]\]|\{\{\w[^{}\n|]*[|\n]", head)
    return len(links) >= max(3, len(head) / 500) and any(mark in head for mark in ("'''", "\n==", "<ref"))


def _refused(name: str, title: str, suffixes: str, start: str, advice: str) -> Format:
    return Format(
        name, "document", title, tuple(suffixes.split()), recognise=partial(re.match, start), advice=advice
    )


_PANDOC = "convert it first, as with pandoc -t plain"

FORMATS = [
    Format("prose", "text", "plain text", readers={"text": lambda source, **_: source.pieces()}),
    Format(
        "subtitles",
        "text",
        "a file of subtitles",
        (".srt", ".vtt"),
        recognise=partial(re.match, rf"WEBVTT\b|\s*\d+ *\n{_TIMES}"),
        readers={"text": _read_subtitles},
    ),
    Format(
        "tagged",
        "text",
        "a text of words with tags, such as swim/VB",
        recognise=_tagging,
        readers={"text": _read_tagged, "corpus": as_written},
    ),
    _refused(
        "latex",
        "a LaTeX document",
        ".tex",
        r"(?:\s|%.*)*+\\(?:documentclass|input|usepackage|begin|chapter|(?:sub)?section)\*?[\[{]",
        _PANDOC,
    ),
    Format("wikitext", "document", "a page in MediaWiki markup", recognise=_is_wikitext, advice=_PANDOC),
    _refused(
        "ass",
        "a file of SubStation subtitles",
        ".ass .ssa",
        r"\s*\[Script Info\]",
        "convert it to .srt first",
    ),
    _refused("warc", "a web archive (WARC)", ".warc .wet", r"WARC/\d", "extract its texts first"),
    _refused(
        "mail",
        "a mailbox or an e-mail",
        ".mbox .eml",
        r"From \S+ +\w{3} \w{3} +\d+ \d\d:|(?:[\w-]+:.*\n(?:[ \t].*\n)*)+?(?i:Message-ID|MIME-Version): ",
        "extract the bodies of the messages first",
    ),
    _refused(
        "chat",
        "a CHAT transcript",
        ".cha",
        r"(?:@.*\n){0,5}@Begin\n",
        "extract the utterances first, as with CLAN's flo",
    ),
    _refused(
        "praat", "a Praat TextGrid", ".textgrid", r'File type = "ooTextFile', "export one tier as text first"
    ),
    _refused(
        "toolbox",
        "a Toolbox or FLEx database",
        "",
        r"\s*\\(?:_sh|id|ref|lx) .*\n+\\",
        "export one field first",
    ),
    _refused(
        "arpa",
        "an n-gram model (ARPA)",
        ".arpa",
        r"\s*\\data\\\nngram ",
        "give the text that it was made from",
    ),
    _refused(
        "vectors",
        "a file of word vectors",
        ".vec",
        r"(?:\d+ \d+\n)?\S+(?: -?\d\.\d+(?:e-\d+)?){10}",
        "give the text that they were made from",
    ),
]
