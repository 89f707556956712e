"""Texts in the cells of a table or the fields of JSON, and lists of words with their counts."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import Any

from . import Format, Source
from .curves import read_json_curve, read_table_curve
from .markup import without_html

# In order of preference.
_TEXT_NAMES = ("text", "content", "body", "sentence", "document", "article", "review", "utterance")
_COUNT_NAME = r"(?i)(?:(?:abs\w*|raw|word|token)[ _.]*)?(?:counts?|freq(?:uency|count)?|occurrences|n|f)"
# R writes 100000 as 1e+05.
_WHOLE = r"\d{1,18}(?:\.0)?|\d(?:\.\d+)?[eE]\+[01]\d|\d{1,3}(?:[, \u00a0\u202f']\d{3}){1,5}"
_JSON = r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"[^"\n]*"\s*(?:,\s*["\d\[{n]|\]\s*\Z|\]\s*\[)'
_TEXT_FIELD = rf'"(?:{"|".join(_TEXT_NAMES)})"\s*:\s*"'
_ONE_COLUMN = "save the column that you want as plain text"


def _text_column(names: Sequence[str], column: str | None, source: Source) -> str:
    """The one asked for, or else the one that is called like a text."""
    usual = (name for wanted in _TEXT_NAMES for name in names if name.strip().lower() == wanted)
    if (found := next(usual, None) if column is None else column) not in names:
        otherwise = ". If those are no headings, give a column's number, or --format prose to count all"
        raise ValueError(
            f"{source.name} is {source.format.title} with no column called {column or 'text'}: "
            f"choose one with --column. It has {', '.join(repr(name[:30]) for name in names[:12])}"
            + otherwise
            * (source.format.readers is _TABLE_READERS)
        )
    return str(found)


def _read_records(source: Source, column: str | None = None) -> Iterator[str]:
    for where, record in _records(source):
        if isinstance(record, dict):
            # Every record must use the field of the first.
            column = column or _text_column(list(record), None, source)
            record = record.get(column, record)
        if not isinstance(record, str | None):
            raise ValueError(
                f"{source.name}, {where}: there is no field {column or 'text'!r} that holds a string"
            )
        yield without_html(record or "", f"{source.name}, {where}") + "\n"


def _records(source: Source) -> Iterator[tuple[str, Any]]:
    """JSON Lines, or one value over the whole file."""
    by_line = re.match(r'\s*\{[ \t]*"', source.head) and not re.match(r"\s*.*[,\[{] *\n", source.head)
    for number, text in enumerate(source.lines() if by_line else [source.text()], start=1):
        try:
            value = json.loads(text.strip("\ufeff")) if text.strip() else []
        except (ValueError, RecursionError) as error:
            line = number + getattr(error, "lineno", 1) - 1
            raise ValueError(
                f"{source.name}, line {line}: damaged JSON: {getattr(error, 'msg', error)}"
            ) from None
        for place, record in enumerate(value if isinstance(value, list) else [value], start=1):
            yield f"line {number}" if by_line else f"item {place}", record


def _is_json(head: str) -> bool:
    """But for our corpora and their descriptions."""
    return bool(re.match(_JSON, head)) and not re.search(r'"tokens"\s*:\s*\[|"format_version"', head[:4000])


def _reader(lines: Iterable[str], delimiter: str, quoted: bool = True) -> Any:
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    spaced = (line.strip() if delimiter == " " else line for line in lines)
    return csv.reader(
        (line + "\n" for line in spaced), delimiter=delimiter, quoting=quoting, skipinitialspace=True
    )


def _sample(head: str, delimiter: str) -> tuple[list[list[str]], bool]:
    """Of the first rows, those of the width that nine in ten have; and whether quotes are special."""
    lines, most = head.split("\n"), 0.899
    best: tuple[list[list[str]], bool] = [], True
    usually = delimiter in ",;" or bool(re.match(rf'"[^"\n]*"{re.escape(delimiter)}"', head))
    for quoted in (usually, not usually):
        with suppress(csv.Error):
            rows = list(
                islice((row for row in _reader(lines, delimiter, quoted) if "".join(row).strip()), 200)
            )
            rows = rows[:-1] if len(head) > 60_000 else rows
            for width, times in Counter(map(len, rows)).most_common(1):
                if width > 1 and times > 1 and times / len(rows) > most:
                    best, most = ([row for row in rows if len(row) == width], quoted), times / len(rows)
    return best


def _is_tabbed(head: str) -> bool:
    rows = _sample(head, "\t")[0] if "\t" in head else []
    filled = sum(sum(bool(cell.strip()) for cell in row) > 1 for row in rows)
    return filled > len(rows) / 2 and (len(rows) > 2 or bool({*rows[0]} & {*_TEXT_NAMES}))


def _is_csv(head: str) -> bool:
    """Prose has a space after its commas."""
    cell = r'(?:"[^"\n]{1,60}"|[\w.(/-][\w .()/-]{0,40})'
    header = re.match(rf"(?a){cell}?([,;|]){cell}(?:\1{cell})*\n", head)
    return bool(header and _sample(head, header[1])[0])


def _rows(source: Source, delimiter: str, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), 1 << 30))
    reader = _reader(source.lines(), delimiter, quoted)
    try:
        yield from ((reader.line_num, row) for row in reader if "".join(row).strip())
    except csv.Error as error:
        raise ValueError(f"{source.name}, line {reader.line_num}: {error}") from None


def _read_table(source: Source, column: str | None = None) -> Iterator[str]:
    """A column that is given by its number has no heading."""
    opening = source.head.lstrip("\n").split("\n")[:10]
    commonest = max(",\t;|", key=lambda mark: sum(mark in line for line in opening))
    delimiter = "\t" if "\t" in opening[0] else commonest
    if stated := re.match(r"sep=(.)\n", source.head):
        delimiter = stated[1]
    rows = _rows(source, delimiter, _sample(source.head, delimiter)[1])
    # A title may stand above the headings.
    first, wanted = list(islice(rows, 10)) or [(1, [""])], {column} if column else {*_TEXT_NAMES}
    named = (
        i
        for i, (_, row) in enumerate(first)
        if wanted & {c.strip() if column else c.strip().lower() for c in row}
    )
    by_number = bool(column and column.isdecimal() and 0 < int(column) <= len(first[0][1]))
    # A number that is found further down is a value, and no heading.
    top = 0 if re.fullmatch(r"[-\d.]+", column or "") else next(named, 0)
    headings = [heading.strip() for heading in first[top][1]]
    place = int(column or 0) - 1 if by_number else headings.index(_text_column(headings, column, source))
    rows = chain(first[top + (not by_number) :], rows)
    for number, row in rows:
        if len(row) <= place or any(row[len(headings) :]):
            raise ValueError(
                f"{source.name}, line {number}: {len(row)} cells, where the first row has {len(headings)}"
            )
        yield without_html(row[place], source.name) + "\n"


def read_parquet_texts(source: Source, column: str | None = None) -> Iterator[str]:
    """A column of strings, or else the tokens of a corpus."""
    from .corpus_parquet import BATCH_ROWS, open_parquet, read_rows

    with open_parquet(source) as file:
        names = file.schema_arrow.names
        column = "tokens" if column is None and "tokens" in names and "text" not in names else column
        column = _text_column(names, column, source)
        batches = file.iter_batches(BATCH_ROWS, columns=[column], use_threads=False)
        if column == "tokens":
            yield from (" ".join(words) + "\n" for _, words in read_rows(source, file.schema_arrow, batches))
            return
        for text in (cell for batch in batches for cell in batch[column].to_pylist()):
            if not isinstance(text, str | None):
                raise ValueError(f"{source.name}: the column {column!r} does not hold strings")
            yield without_html(text or "", source.name) + "\n"


def _count_layout(head: str) -> tuple[str, bool, bool, int, int] | None:
    """The delimiter, whether it has quotes and headings, and the columns of words and counts."""
    for delimiter in "\t,; ":
        if (
            not re.search(r"\d", head[:300])
            or not (sample := _sample(_from_headings(head, delimiter), delimiter))[0]
        ):
            continue
        rows, quoted = sample
        titled = not any(_is_whole(cell.strip()) for cell in rows[0])
        columns = [[cell.strip() for cell in column[titled:]] for column in zip(*rows, strict=True)]
        numbers = [[_number(cell) for cell in column if _is_whole(cell)] for column in columns]
        whole = [
            i for i, found in enumerate(numbers) if len(found) >= (0.5 if titled else 0.9) * len(columns[i])
        ]
        words = [i for i, column in enumerate(columns) if i not in whole]
        if titled:
            # In a wide table, such as a sweep's, a column N is something else.
            names = [name.strip() if len(name.strip()) > 1 or len(rows[0]) <= 3 else "" for name in rows[0]]
            counts = [i for i in whole if re.fullmatch(_COUNT_NAME, names[i])]
        else:
            counts = [i for i in whole if len(words) == 1 and len(rows) >= 5 and _are_counts(numbers[i])]
        if len(counts) == 1 and words and _are_entries(columns[words[0]]):
            return delimiter, quoted, titled, words[0], counts[0]
    return None


def _from_headings(head: str, delimiter: str) -> str:
    """Without a title above the line that names the counts."""
    lines, top = head.split("\n", 10), 0
    for i, line in enumerate(lines[:10]):
        cells = [cell.strip(' "') for cell in line.split(delimiter)]
        if any(_is_whole(cell) for cell in cells):
            break
        if delimiter != " " and len(cells) > 1 and any(re.fullmatch(_COUNT_NAME, cell) for cell in cells):
            top = i
    return "\n".join(lines[top:])


def _is_whole(cell: str) -> bool:
    return bool(re.fullmatch(_WHOLE, cell)) and ("+" not in cell or float(cell).is_integer())


def _number(cell: str) -> int:
    return round(float(cell)) if "+" in cell else int(re.sub(r"\D", "", cell.removesuffix(".0")))


def _are_counts(numbers: list[int]) -> bool:
    """And neither ranks, ids, page numbers nor labels."""
    return min(numbers) > 0 and not all(before < after for before, after in pairwise(numbers))


def _are_entries(cells: list[str]) -> bool:
    lettered = sum(any(map(str.isalpha, cell)) and " " not in cell for cell in cells)
    return len(set(cells)) >= 0.8 * len(cells) and lettered >= 0.6 * len(cells)


def _read_counts(source: Source, **_: Any) -> Counter[str]:
    if not (layout := _count_layout(source.head)):
        raise ValueError(
            f"{source.name}: expected a word and its count on each line, under the headings word,count"
        )
    delimiter, quoted, titled, word, count = layout
    counts: Counter[str] = Counter()
    for number, row in _rows(source, delimiter, quoted):
        cells = [cell.strip() for cell in row]
        if titled:
            titled = len(cells) <= count or not re.fullmatch(_COUNT_NAME, cells[count])
        elif len(cells) > max(word, count) and _is_whole(cells[count]):
            is_total = cells[word].lower() in ("total", "sum") and _number(cells[count]) == counts.total() > 0
            counts[cells[word]] += 0 if is_total else _number(cells[count])
        # uniq -c counts the empty lines too.
        elif len(cells) > 1 or not cells[0].isdecimal():
            raise ValueError(f"{source.name}, line {number}: expected a word and its count")
    return counts


_TABLE_READERS = {"text": _read_table, "curve": read_table_curve}
_JSON_READERS = {"text": _read_records, "curve": read_json_curve}

# The rows of the kind "text" are users' data, which no result may replace.
FORMATS = [
    Format(
        "documents",
        "text",
        "a JSON file of texts",
        recognise=lambda head: re.match(_JSON, head) and re.search(_TEXT_FIELD, head),
        readers=_JSON_READERS,
        advice=_ONE_COLUMN,
    ),
    Format("json", "numbers", "a JSON file", (".json",), recognise=_is_json, readers=_JSON_READERS),
    Format(
        "counts",
        "text",
        "a list of words and counts",
        recognise=_count_layout,
        readers={"text": _read_counts},
        advice="it does not tell the order of the words",
    ),
    Format(
        "tsv", "text", "a table with tabs", recognise=_is_tabbed, readers=_TABLE_READERS, advice=_ONE_COLUMN
    ),
    Format(
        "csv",
        "table",
        "a CSV table",
        (".csv", ".tsv"),
        recognise=_is_csv,
        readers=_TABLE_READERS,
        advice=_ONE_COLUMN,
    ),
]
