"""How the commands show a number."""

import math


def with_error(value: float | None, error: float | None, places: int | None = None) -> str | None:
    """The error to two digits and the value to the same place, unless `places` fixes it. NaN gives None."""
    if value is None or math.isnan(value):
        return None
    if not error or not math.isfinite(error):
        return f"{value:.5g}" if places is None else f"{value:z.{places}f}"
    if places is None:
        places = max(0, 1 - math.floor(math.log10(float(f"{error:.2g}"))))
    if places > 6 or abs(value) >= 1e9:
        return f"{value:.4g} ± {error:.2g}"
    return f"{value:z.{places}f} ± {error:.{places}f}"
