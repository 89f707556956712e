"""How parameters and quantities are written on a figure. A name that is not ours stays plain text."""

import math
from numbers import Real
from typing import Any

from .._core import freezing_x
from ..measure.catalogue import QUANTITIES, quantity
from .style import literal, scientific

# The words and the symbol for a parameter, or for what a curve runs along.
_PARAMETERS = {
    "N": ("hidden symbols", "N"),
    "x": ("temperature", "x"),
    "eps_d": ("temperature", r"\tilde\epsilon_d"),
    "T": ("words", "T"),
    "y": ("surface temperature", "y"),
    "eps_s": ("surface temperature", r"\tilde\epsilon_s"),
    "mean_length": ("mean sentence length", r"\langle\ell\rangle"),
    "min_length": ("shortest sentence", r"\ell_\mathrm{min}"),
    "max_length": ("longest sentence", r"\ell_\mathrm{max}"),
    "tokens": ("corpus length", r"\ell"),
    "sentences": ("sentences", "m"),
    "branchings": ("branchings", "n"),
    "Na": ("scale", "Na"),
    "uses": ("uses", "k"),
    "rank": ("rank", "r"),
    "block": ("block length", "k"),
    "distance": ("distance", "d"),
    "symbol": ("hidden symbol", "a"),
}


def _name(name: str) -> tuple[str, str]:
    return _PARAMETERS.get(name) or (quantity(name).words, quantity(name).symbol)


def is_named(name: str) -> bool:
    return name in _PARAMETERS or name in QUANTITIES


def symbol(name: str) -> str:
    words, sign = _name(name)
    return f"${sign}$" if sign else literal(words)


def axis_label(name: str) -> str:
    words, sign = _name(name)
    return literal(words) + (f" ${sign}$" if sign else "")


def number(value: float) -> str:
    """A parameter's value: 40, 0.003, 10⁶, and 1/8 for the transition."""
    if value == freezing_x:
        return f"1/{1 / value:g}"
    plain = 1e-3 <= abs(value) < 1e4 or value == 0 or not math.isfinite(value)
    return f"{value:.4g}" if plain else scientific(value)


def setting_label(name: str, value: Any) -> str:
    if value is None or value != value:
        return f"no {symbol(name)}"
    if name in ("trees", "measure"):
        return literal(f"{value} {name}".replace("bernoulli", "Bernoulli"))
    if name == "ensemble":
        return literal(value)
    if name in ("tokens", "sentences", "branchings"):
        return f"{number(value)} {name}"
    numeric = isinstance(value, Real) and not isinstance(value, bool)
    return f"{symbol(name)} = {number(value) if numeric else literal(str(value))}"


def file_label(name: str) -> str:
    return literal(name if len(name) <= 40 else "…" + name[-39:])
