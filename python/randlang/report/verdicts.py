"""The one rule by which every claim is judged."""

import math
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from .._core import Estimate
from ..plots.labels import number

TOLERANCE = 0.1
_ERRORS = 2
RULE = (
    f"A claim holds if the measured value, give or take {_ERRORS} standard errors, lies wholly within "
    f"{TOLERANCE:.0%} of the predicted one. It differs if that interval lies wholly outside, and is "
    "otherwise undecided. A slope is judged on each stretch of its range: it holds in part if it holds on "
    "some and differs on others. A crossing whose verdict depends on how we scale the curves is undecided. "
    "A claim that two numbers are distinct holds if their ratio differs from 1."
)
VERDICTS = ("holds", "in part", "differs", "undecided")

Claim = dict[str, Any]
"""A row of claims.csv."""


def verdict(predicted: float, measured: float, error: float) -> str:
    """By RULE, for one number: "holds", "differs" or "undecided"."""
    excess = abs(measured - predicted) - TOLERANCE * abs(predicted)
    if excess + _ERRORS * error <= 0:
        return "holds"
    return "differs" if excess - _ERRORS * error > 0 else "undecided"


def claim(text: str, predicted: float, found: Estimate, setting: str, figure: str) -> Claim:
    numbers = {"predicted": predicted, "measured": found.value, "error": found.error}
    said = verdict(predicted, found.value, found.error)
    return {"claim": text, **numbers, "verdict": said, "setting": setting, "figure": figure, "where": ""}


def reached(row: Claim) -> Claim:
    """A claim whose setting the paper does not give, and we picked to meet it, says so beside its verdict."""
    return row | {"where": "only in that it is reached, at an x that we chose" * (row["verdict"] == "holds")}


def predicted_text(predicted: float) -> str:
    """A claim that two numbers are distinct predicts NaN for their ratio."""
    return "not 1" if math.isnan(predicted) else f"{predicted:.4g}"


def verdict_along(
    variable: str, stretches: Iterable[tuple[float, float, float, Estimate]]
) -> tuple[str, str]:
    """The verdict on a slope, and where it holds. A stretch is two ends, a prediction and a measurement."""
    spans: dict[str, list[str]] = {}
    for said, group in groupby(stretches, lambda one: verdict(one[2], one[3].value, one[3].error)):
        run = list(group)
        first, last = (number(float(f"{end:.2g}")) for end in (run[0][0], run[-1][1]))
        spans.setdefault(said, []).append(f"from {first} to {last}")
    if len(spans) == 1 and "undecided" not in spans:
        return next(iter(spans)), ""
    where = "; ".join(
        f"{said} for {variable} {' and '.join(spans[said])}"
        for said in ("holds", "undecided")
        if said in spans
    )
    if spans.keys() >= {"holds", "differs"}:
        return "in part", where
    return "undecided", where + "; differs elsewhere" * ("differs" in spans)
