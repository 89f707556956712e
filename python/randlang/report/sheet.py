"""A figure of the report, with its caption and every number drawn on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .._core import Estimate, slope
from ..measure import average_columns
from ..plots.panel import METHODS, Series, Sheet, new_sheet
from ..theory import or_none

QUENCHED, SOLVED = (METHODS[method]["label"] for method in ("quenched", "semi_annealed"))
PRINTED, AMENDED = "paper, as printed", Series("as we amend it", "0.65")


@dataclass
class Exhibit:
    title: str
    caption: str
    """Plain text, in which H_d stands for a subscript."""
    figure: Figure
    data: pd.DataFrame


@contextmanager
def lettered(columns: int, rows: int = 1, *, height: float = 3.3) -> Iterator[Sheet]:
    with new_sheet(columns * rows, 9.6, height * rows, columns=columns) as sheet:
        for letter, panel in zip(ascii_lowercase, sheet.panels, strict=False):
            panel.axes.set_title(f"({letter})", loc="left", fontweight="bold")
        yield sheet


def exhibit(sheet: Sheet, title: str, caption: str) -> Exhibit:
    def column(value: Any) -> Any:
        return (
            value.replace("$", "").replace("\\", "") if isinstance(value, str) else np.asarray(value, float)
        )

    tables = [
        pd.DataFrame({"panel": letter} | {key: column(value) for key, value in drawn.items()})
        for letter, panel in zip(ascii_lowercase, sheet.panels, strict=False)
        for drawn in panel.drawn
    ]
    return Exhibit(title, caption, sheet.figure, pd.concat(tables, ignore_index=True).dropna(subset="y"))


def exact_slope(x: Any, y: Any, of_logs: bool = True) -> float:
    """Of a prediction or of its log, against log x."""
    return slope(x, [[one] for one in y], of_logs).value


def curve_of(function: Any, values: Any, name: str, **fixed: Any) -> Any:
    """A prediction at each of the `values` of its argument `name`, with NaN where it does not apply."""
    return np.array([or_none(function, **{name: value}, **fixed) for value in values], float)


def mean_of(values: Any) -> Estimate:
    """The average of a number from each grammar."""
    mean = average_columns({"value": values})
    return Estimate(mean["value"], mean["value_error"])


def means_and_errors(samples: Any) -> Any:
    """Two arrays, from a row of values for each point."""
    return np.transpose([(one.value, one.error) for one in map(mean_of, samples)])
