"""How the commands show a number."""

import math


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
