"""Reads a curve of code length against context from a table, as spreadsheets and scripts save it."""

import csv
import io
import re
from dataclasses import dataclass

# The first pattern that a heading matches gives its role.
_ROLES = {
    "step_error": r"step error",
    "error": r"\b(err|errors?|stderr|std|se|sem|sd|sigma|uncertainty)\b|±",
    "chars_per_token": r"^(mean |avg |average )?(chars?|characters?) (per )?tok(ens?)?$|^cpt$",
    "loss": r"\b(loss|nats?|bits?|bpc|nll|entropy|perplexity|ppl|code ?length)\b|^l( k)?$",
    "context": r"\b(context|ctx|k|length|position|window)\b",
}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'’ \u00a0\u202f]\d{3})+")


@dataclass(frozen=True)
class Table:
    """Columns by role, in order of context, and the heading of the losses in plain lower-case words."""

    columns: dict[str, list[float]]
    loss_heading: str


def read_table(text: str, name: str) -> Table:
    """The rows under the first line that names a context and a loss. Blank rows and comments are skipped."""
    line, delimiter, headings = _find_header(text, name)
    places = _places(headings, f"{name}, line {line}")
    rows: dict[float, dict[str, float]] = {}
    for number, cells in _rows(text, delimiter, name):
        if number <= line or not any(cells) or cells[0].startswith("#") or cells == headings:
            continue
        where = f"{name}, line {number}"
        if any(cells[max(i for i, heading in enumerate(headings) if heading) + 1 :]):
            raise ValueError(f"{where}: more cells than headings; a decimal comma needs quotes or semicolons")
        cells += [""] * (len(headings) - len(cells))
        row = {
            role: _number(cells[i], role, f"{where}, column {headings[i]!r}") for role, i in places.items()
        }
        if rows.setdefault(row["context"], row) is not row:
            raise ValueError(f"{where}: context {row['context']:g} comes twice; a file holds one curve")
    if not rows:
        raise ValueError(f"{name}: there is no row under the header on line {line}")
    columns = {role: [rows[context][role] for context in sorted(rows)] for role in places}
    return Table(columns, _words(headings[places["loss"]]))


def _rows(text: str, delimiter: str, name: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"{name}, line {reader.line_num}: {error}") from None


def _find_header(text: str, name: str) -> tuple[int, str, list[str]]:
    """A title may name both columns too, so the header is the last such line before the numbers."""
    header = None
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if header and re.match(r"[\s\"',;|]*[-+.]?\d", line):
            break
        for delimiter in "\t;,| ":
            cells = _rows(line.lstrip("# ").rstrip("\n"), delimiter, name)
            if cells and {"context", "loss"} <= set(map(_role, cells[0][1])):
                header = number, delimiter, cells[0][1]
                break
    if header is None:
        raise ValueError(f"{name}: no header names a context and a loss, as in context,nats_per_token")
    return header


def _words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).replace("/", " per ")
    return " ".join(re.findall(r"[^\W_]+|±", spaced.lower()))


def _role(heading: str) -> str | None:
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, _words(heading))), None)


def _places(headings: list[str], where: str) -> dict[str, int]:
    places: dict[str, int] = {}
    for i, heading in enumerate(headings):
        role = _role(heading)
        # Bits per character follow from nats per token, so a table may hold both, as ours do.
        derived = "nats per token" in map(_words, headings) and _words(heading).startswith("bits per char")
        if role and not derived and places.setdefault(role, i) != i:
            raise ValueError(
                f"{where}: both {headings[places[role]]!r} and {heading!r} could be the "
                f"{role.replace('_', ' ')}: keep one"
            )
    return places


def _number(cell: str, role: str, where: str) -> float:
    if role == "context" and _GROUPED.fullmatch(cell):
        # A context is whole, so 1,024 is a thousand and 24. But 4.000 may be four.
        if re.fullmatch(r"\d+[.,]000", cell):
            raise ValueError(f"{where}: {cell} is ambiguous: write it without a separator")
        return float(re.sub(r"\D", "", cell))
    if not _NUMBER.fullmatch(cell):
        raise ValueError(f"{where}: {cell[:40]!r} is not a number" if cell else f"{where}: the cell is empty")
    value = float(cell.replace(",", "."))
    if not 0 <= value < 1e300 or (role == "context" and not value.is_integer()):
        wanted = "a whole number of tokens" if role == "context" else "finite and not negative"
        raise ValueError(f"{where}: {cell} must be {wanted}")
    return value
