"""A curve of code length against context, as spreadsheets, scripts and evaluation tools save it.

A "curve" reader takes the option `column`, the heading of the loss, and returns a `Table`.
"""

import csv
import io
import json
import re
from dataclasses import dataclass
from typing import Any

from . import Source

_NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}([.,'’ \u00a0\u202f]\d{3})+"
_ABBREVIATED = r"(\d+(?:\.\d+)?) ?([kKM])"

Rows = list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Table:
    """Columns by role, in order of context, and the heading of the losses."""

    columns: dict[str, list[float]]
    loss_heading: str


def read_table_curve(source: Source, column: str | None = None) -> Table:
    return parse_table(source.text(), source.name, column)


def parse_table(text: str, name: str, column: str | None = None) -> Table:
    """The rows under the line that names a context and a loss. Blank rows and comments are skipped."""
    line, delimiter, headings = _find_header(text, name, column)
    rows: Rows = []
    for number, cells in _rows(text, delimiter, name):
        if number <= line or not "".join(cells).strip("-:") or cells[0].startswith("#") or cells == headings:
            continue
        where = f"{name}, line {number}"
        if any(cells[max(i for i, heading in enumerate(headings) if heading) + 1 :]):
            raise ValueError(f"{where}: more cells than headings; a decimal comma needs quotes or semicolons")
        rows.append((where, cells + [""] * (len(headings) - len(cells))))
    return _table(headings, rows, f"{name}, line {line}", column)


def read_json_curve(source: Source, column: str | None = None) -> Table:
    """An object of columns, as `context --json` prints; or an object for each context."""
    text = source.text().rstrip()
    try:
        records: Any = json.loads("[" + re.sub(r"\}(?=[ \t]*[\r\n]\s*\{)", "},", text) + "]")
        records = records[0] if isinstance(records[0], list) else records
        if len(records) == 1:
            lists = {key: values for key, values in records[0].items() if _are_numbers(values)}
            records = [
                dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)
            ] or records
        headings = list(records[0])
        rows = [
            (f"{source.name}, item {i}", [str(record.get(key, "")) for key in headings])
            for i, record in enumerate(records, start=1)
        ]
    except json.JSONDecodeError as error:
        raise ValueError(f"{source.name}, line {error.lineno}: damaged JSON: {error.msg}") from None
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise ValueError(
            f"{source.name}: expected JSON with a list for each column, or an object for each row"
        ) from None
    return _table(headings, rows, source.name, column)


def _are_numbers(values: Any) -> bool:
    return isinstance(values, list) and bool(values) and not isinstance(values[0], dict | list)


def _table(headings: list[str], rows: Rows, header: str, column: str | None) -> Table:
    places = _places(headings, header, column)
    if not rows:
        raise ValueError(f"{header}: there is no row under the header")
    contexts = [cells[places["context"]] for _, cells in rows]
    points: dict[float, dict[str, float]] = {}
    for where, cells in rows:
        point = {}
        for role, i in places.items():
            place = f"{where}, column {headings[i]!r}"
            point[role] = (
                _context(cells[i], contexts, place) if role == "context" else _number(cells[i], place)
            )
        if points.setdefault(point["context"], point) is not point:
            raise ValueError(f"{where}: context {point['context']:g} comes twice; a file holds one curve")
    columns = {role: [points[context][role] for context in sorted(points)] for role in places}
    return Table(columns, headings[places["loss"]])


def _rows(text: str, delimiter: str, name: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"{name}, line {reader.line_num}: {error}") from None


def _find_header(text: str, name: str, column: str | None) -> tuple[int, str, list[str]]:
    """A title may name both columns too, so the header is the last such line before the numbers."""
    from ._headings import role

    header = None
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if header and re.match(r"[\s\"',;|]*[-+.]?\d", line):
            break
        # Spaces part the cells only where nothing else does.
        for delimiter in "\t;,|" + ("" if re.search("[\t;,|]", line) else " "):
            for _, cells in _rows(line.lstrip("# ").rstrip("\n"), delimiter, name):
                if "context" in (roles := set(map(role, cells))) and ("loss" in roles or column in cells):
                    header = number, delimiter, cells
            if header and header[0] == number:
                break
    if header is None:
        raise ValueError(
            f"{name}: no header names a context in tokens and a loss, as in context,nats_per_token"
        )
    return header


def _places(headings: list[str], where: str, column: str | None) -> dict[str, int]:
    from ._headings import is_error_of, role, unit, words

    found: dict[str | None, list[int]] = {"context": [], "loss": []}
    for i, heading in enumerate(headings):
        found.setdefault("loss" if heading == column else role(heading), []).append(i)
    losses = found["loss"]
    if column is not None:
        found["loss"] = [i for i in losses if headings[i] == column]
    elif [unit(headings[i]) for i in losses] == ["nats-per-token", "bits-per-character"]:
        found["loss"] = losses[:1]  # Ours hold both, and the second follows from the first.

    def belongs(error: int) -> bool:
        """An error is that of the loss that it names or, if it names nothing, of the loss before it."""
        named = [i for i in losses if is_error_of(headings[error], headings[i])]
        before = [i for i in losses if i < error][-1:] or losses[:1]
        return found["loss"][0] in (named or (before if words(headings[error]) == "±" else []))

    places = {}
    for name in ("context", "loss", "error", "step_error", "chars_per_token"):
        choices = [i for i in found.get(name, []) if name != "error" or belongs(i)]
        if len(choices) > 1:
            both = f"both {headings[choices[0]]!r} and {headings[choices[1]]!r}"
            advice = "choose one with --column" if name == "loss" else "keep one"
            raise ValueError(f"{where}: {both} could be the {name.replace('_', ' ')}: {advice}")
        if choices:
            places[name] = choices[0]
        elif name in ("context", "loss"):
            wanted = repr(column) if name == "loss" and column else name
            raise ValueError(
                f"{where}: no column is called {wanted}; there are {', '.join(map(repr, headings[:12]))}"
            )
    return places


def _context(cell: str, contexts: list[str], where: str) -> float:
    if short := re.fullmatch(_ABBREVIATED, cell):
        return float(round(float(short[1]) * _thousand(contexts, where) ** (2 if short[2] == "M" else 1)))
    if re.fullmatch(_GROUPED, cell):
        # A context is whole, so 1,024 is a thousand and 24. But 4.000 may be four.
        if re.fullmatch(r"\d+[.,]000", cell):
            raise ValueError(f"{where}: {cell} is ambiguous: write it without a separator")
        return float(re.sub(r"\D", "", cell))
    if not (value := _number(cell, where)).is_integer():
        raise ValueError(f"{where}: {cell} must be a whole number of tokens")
    return value


def _thousand(contexts: list[str], where: str) -> int:
    """What k stands for: 1024 beside a 512 or in 4k, 8k, 16k; 1000 beside a 500 or in 2k, 5k, 10k."""
    plain = [int(cell) for cell in contexts if cell.isdecimal() and len(cell) < 16 and int(cell) >= 32]
    short = [float(match[1]) for cell in contexts if (match := re.fullmatch(_ABBREVIATED, cell))]
    if plain:
        binary, decimal = all(k % 32 == 0 for k in plain), all(k % 50 == 0 for k in plain)
    else:
        binary = max(short) >= 4 and all(k.as_integer_ratio()[0].bit_count() == 1 for k in short)
        decimal = any(k % 5 == 0 for k in short) and not any(k % 32 == 0 for k in short)
    if binary == decimal:
        raise ValueError(f"{where}: k could be 1000 or 1024: write the contexts out")
    return 1024 if binary else 1000


def _number(cell: str, where: str) -> float:
    if not re.fullmatch(_NUMBER, cell):
        raise ValueError(f"{where}: {cell[:40]!r} is not a number" if cell else f"{where}: the cell is empty")
    if not 0 <= (value := float(cell.replace(",", "."))) < 1e300:
        raise ValueError(f"{where}: {cell} must be finite and not negative")
    return value
