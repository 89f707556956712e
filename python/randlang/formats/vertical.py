"""Annotated texts of a word a line: CoNLL-U, the other CoNLL files, vertical files and Negra's export."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from . import Format, Source

Sentences = Iterator[tuple[int, list[str]]]

_STRUCTURE = r"(?:</?[A-Za-z][^\t]*>|<[?!].*|#[^\t]*[a-z][^\t]*|-DOCSTART-.*|)$"
_NUMBER = r"[-+]?[\d.,]*\d"
_ENTITY = r"O|[BIESLU]-[\w-]+"
_HEADINGS = ("word", "token", "form")
_CONSTITUENTS = "randlang treebank needs constituency trees in brackets"


def _read_conllu(source: Source) -> Sentences:
    """The words as they stand in the text: "du", and not the "de" and "le" that it is split into."""
    words: list[str] = []
    first = covered = 0
    for number, line in enumerate(source.lines(), start=1):
        cells = line.lstrip("\ufeff").split("\t" if "\t" in line else None) or [""]
        if not line.strip() or cells[0].startswith("#"):
            if words and not line.strip():
                yield first, words
                words = []
            continue
        if not (place := re.fullmatch(r"(\d+)(?:-(\d+)|(\.\d+))?", cells[0])) or len(cells) < 6:
            raise ValueError(f"{source.name}, line {number}: expected the columns of CoNLL-U")
        if not place[3] and (not words or int(place[1]) > covered):
            first, covered = first if words else number, int(place[2] or 0)
            words.append(cells[1])
    if words:
        yield first, words


def _layout(head: str) -> tuple[str | None, int] | None:
    """The separator and the column of the words, if the lines are a running text with its annotation."""
    lines = [line.strip() for line in head[:8000].split("\n")[:-1] or [head]]
    if head.startswith("#begin document"):
        return None, 3
    if re.match(r'"[^"\s]+"\t"', head):  # A table, as R saves it.
        return None
    separator = "\t" if "\t" in "".join(lines) else None
    rows = [line.split(separator) for line in lines if not re.match(_STRUCTURE, line)]
    has_sentences, width = len(rows) < len(lines), len(rows[0]) if rows else 0
    if len(rows) < 2 or width < 2 or sum(len(row) != width for row in rows) > 0.05 * len(rows):
        return None
    rows = [row for row in rows if len(row) == width]
    columns = list(zip(*(rows[1:] if rows[0][0].lower() in _HEADINGS else rows), strict=True))
    numbers = [sum(bool(re.fullmatch(_NUMBER, cell)) for cell in c) >= 0.9 * len(c[1:] or c) for c in columns]
    place = 1 if numbers[0] else 0
    words, others = columns[place], columns[place + 1 :]
    if numbers[place] or not others or sum(" " in word for word in words) > 0.05 * len(words):
        return None
    # Counts stand beside words that do not come again.
    if any(numbers) and (not has_sentences or len(set(words)) == len(words) > 50):
        return None
    if separator:
        # A column of sentences makes it a table of texts.
        return (
            None if any(sum(" " in cell for cell in c) > len(c) / 2 for c in others) else (separator, place)
        )
    entities = any(all(re.fullmatch(_ENTITY, cell) for cell in c) and len(set(c)) > 1 for c in others)
    tags = len(set(others[0])) >= 5 and "".join(others[0]).isupper() and not "".join(words).isupper()
    return (None, place) if entities or tags else None


def _read_vertical(source: Source, column: str | None = None) -> Sentences:
    from html import unescape

    separator, place = _layout(source.head) or ("\t" if "\t" in source.head else None, 0)
    if column is not None:
        if not (column.isdecimal() and int(column)):
            raise ValueError(f"{source.name} has no headings: give the column by its number, from 1")
        place = int(column) - 1
    words: list[str] = []
    first, is_structure = 0, re.compile(_STRUCTURE).match
    for number, line in enumerate(map(str.strip, source.lines()), start=1):
        if is_structure(line):
            if words and line in ("", "</s>"):
                yield first, words
                words = []
        elif len(cells := line.split(separator)) <= place:
            raise ValueError(f"{source.name}, line {number}: there is no column {place + 1}")
        elif number > 1 or cells[0].lower() not in _HEADINGS:
            first = first if words else number
            words.append(unescape(cells[place]) if cells[place].endswith(";") else cells[place])
    if words:
        yield first, words


def _read_export(source: Source) -> Sentences:
    first, words = 0, list[str]()
    for number, cells in enumerate(map(str.split, source.lines()), start=1):
        if cells[:1] == ["#BOS"]:
            first, words = number, []
        elif cells[:1] == ["#EOS"]:
            yield first, words
            first = 0
        elif first and cells and not re.fullmatch(r"#\d{3,}|%%.*", cells[0]):
            words.append(cells[0])
    if first:
        raise ValueError(f"{source.name}, line {first}: this sentence has no #EOS")


def as_text(sentences: Sentences) -> Iterator[str]:
    return (" ".join(words) + "\n" for _, words in sentences)


def _readers(read: Callable[[Source], Sentences]) -> dict[str, Any]:
    return {"corpus": read, "text": lambda source, **_: as_text(read(source))}


FORMATS = [
    Format(
        "export",
        "text",
        "a treebank in Negra's export format",
        (".export",),
        recognise=partial(re.match, r"(?:\s|%%.*)*+#(?:BOS \d|FORMAT \d|BOT [A-Z])"),
        readers=_readers(_read_export),
        advice="its branches may cross; convert it to brackets, as with treetools or discodop treetransforms",
    ),
    Format(
        "conllu",
        "text",
        "a dependency treebank in CoNLL-U or CoNLL-X",
        (".conllu",),
        recognise=partial(
            re.match,
            r"(?:\s|#.*)*+1(?:-\d+)?(?:(?:\t[^\t\n]+){5}\t[\d_]+(?:\t[^\t\n]+){3}"
            r"| +(?:\S+ +){5}[\d_]+ +[a-z:]+ +_ +\S+)\n",
        ),
        readers=_readers(_read_conllu),
        advice=_CONSTITUENTS,
    ),
    Format(
        "vertical",
        "text",
        "a CoNLL or vertical file of a word a line",
        (".conll", ".vrt", ".vert"),
        recognise=_layout,
        readers={
            "corpus": _read_vertical,
            "text": lambda source, column=None: as_text(_read_vertical(source, column)),
        },
        advice=_CONSTITUENTS,
    ),
]
