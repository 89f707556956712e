"""The method that each point of a sweep takes when the user names none."""

import warnings

import numpy as np
import pyarrow as pa

from .grid import Point
from .work import Wanted, Work


def with_default_methods(
    points: list[Point], wanted: Wanted, grammars: int, stored: pa.Table | None
) -> list[Point]:
    """Makes sampled points of the lognormal ensemble fast, where that redoes nothing that is `stored`."""
    begun = set() if stored is None else set(stored["point"].unique().to_pylist())
    methods = set() if stored is None else set(stored["method"].unique().to_pylist())

    def is_begun(point: Point) -> bool:
        return bool(begun) and point.columns({})["point"] in begun

    twins = [point._replace(method="fast") for point in points]
    if "fast" not in methods:
        # A lone grammar needs the error that only sampling gives it.
        fits = grammars > 1 and "sampled" not in methods and not any(_refusal(one, wanted) for one in twins)
        return twins if fits else points

    chosen, redone = [], []
    for sampled, fast in zip(points, twins, strict=True):
        refusal = _refusal(fast, wanted)
        if refusal and is_begun(fast) and not is_begun(sampled):
            redone.append(refusal)
        suits = is_begun(fast) or (grammars > 1 and not is_begun(sampled))
        chosen.append(fast if suits and not refusal else sampled)
    if redone:
        warnings.warn(
            f"{len(redone)} stored points are measured anew by the sampled method, since {redone[0]}. "
            "The folder keeps both: where method=sampled picks the new ones",
            stacklevel=3,
        )
    return chosen


def _refusal(point: Point, wanted: Wanted) -> str:
    try:
        Work(point, wanted, np.empty(0, np.uint64)).check()
    except ValueError as error:
        return str(error)
    return ""
