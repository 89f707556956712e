"""Tables for terminals, spreadsheets and programs. Users' text stays text in each."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._files import StrPath

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]], *, title: str | None = None) -> None:
    """The first column is set left and the others right. None shows as a dash. No cell is cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        return Text(
            "–" if value is None else printable(f"{value:.5g}" if isinstance(value, float) else str(value))
        )

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for i, header in enumerate(headers):
        table.add_column(cell(header), justify="right" if i else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    console = Console()
    if not console.is_terminal:
        console.width = 10_000
    with console.capture() as captured:
        console.print(table)
    if title:
        print(printable(title))
    print(captured.get(), end="")


def inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def write_csv(path: StrPath, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """UTF-8, with every cell `inert`. None is empty."""
    from ._outputs import write_output

    with write_output(path, ".csv") as file:
        text = io.TextIOWrapper(file, encoding="utf-8", errors="backslashreplace", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(inert, headers))
        writer.writerows([one if type(one) is float else inert(one) for one in row] for row in rows)
        text.detach()


def to_json(value: Any, *, indent: int | None = None) -> str:
    """Strict JSON: arrays become lists, and NaN and the infinities become null."""
    return json.dumps(_plain(value), indent=indent, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def decimal_places(error: float | None) -> int | None:
    """How many show two digits of `error`; None if it is missing, or too small to write out."""
    if not error or not math.isfinite(error):
        return None
    places = max(0, 1 - math.floor(math.log10(float(f"{error:.2g}"))))
    return places if places <= 6 else None


def with_error(value: float | None, error: float | None, places: int | None = None) -> str | None:
    """The error to two digits and the value to the same place, unless `places` fixes it. NaN gives None."""
    if value is None or math.isnan(value):
        return None
    places = decimal_places(error) if places is None else places
    fixed = places is not None and abs(value) < 1e9
    if not error or not math.isfinite(error):
        return f"{value:z.{places}f}" if fixed else f"{value:.5g}"
    if fixed:
        return f"{value:z.{places}f} ± {error:.{places}f}"
    digits = 2 + math.floor(math.log10(min(max(abs(value) / error, 1), 1e6)))
    return f"{value:.{digits}g} ± {error:.2g}"
