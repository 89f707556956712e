"""Rescaled axes, for finite-size collapse."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any

from numpy import log

from .. import theory
from ..measure.catalogue import quantity
from .labels import axis_label, number, symbol

_FACTOR = re.compile(r"([*/])(log)?\(?([^\W\d]\w*)\)?(?:\^\(?(-?\d*\.?\d+(?:/[1-9]\d*)?)\)?)?")
_MOST_POWER = 10
_COLLAPSE = {"tokens": "1/N", "branchings": "1/N", "eps_d": "logN", "eps_s": "logT"}


def collapsing(name: str) -> str:
    """The scale that makes a parameter or a quantity of order 1, as N grows at fixed x and n/N."""
    return _COLLAPSE.get(name) or quantity(name).collapse


@dataclass(frozen=True)
class Scaling:
    """(value − shift) times a product of powers, each of a parameter or of its logarithm."""

    factors: tuple[tuple[bool, str, float], ...] = ()
    shift: float = 0

    @classmethod
    def read(cls, text: str | None, shift: float = 0) -> "Scaling":
        """From text such as "1/N/a" or "logN^0.5"."""
        product = re.sub(r"\s", "", text or "1").replace("**", "^")
        product = product[1:] if product.startswith("1") else f"*{product}"
        try:
            if _FACTOR.sub("", product):
                raise ValueError
            factors = tuple(
                (bool(logged), name, float(Fraction(power or 1)) * (1 if sign == "*" else -1))
                for sign, logged, name, power in _FACTOR.findall(product)
            )
        except ValueError:
            raise ValueError(
                f"cannot read the scale {text!r}: write powers of the parameters, of their logs or of a, "
                "as in 1/N/a or logN^0.5"
            ) from None
        if any(abs(power) > _MOST_POWER for *_, power in factors):
            raise ValueError(f"the powers in the scale {text!r} must be from -{_MOST_POWER} to {_MOST_POWER}")
        return cls(factors, shift)

    def factor(self, row: Mapping[Any, Any]) -> float:
        product = 1.0
        for logged, name, power in self.factors:
            cutoff = name == "a" and name not in row
            for needed in ("N", "x") if cutoff else (name,):
                if not isinstance(row.get(needed), Real):
                    raise ValueError(f"the scale needs the number {needed}, which this sweep does not have")
            base = theory.cutoff(N=row["N"], x=row["x"], asymptotic=True).a if cutoff else row[name]
            product *= (log(base) if logged else float(base)) ** power
        return product

    def label(self, name: str) -> str:
        if not self.factors and not self.shift:
            return axis_label(name)
        text = symbol(name)
        if self.shift:
            text = f"{text} {'−' if self.shift > 0 else '+'} {number(abs(self.shift))}"
            text = f"({text})" if self.factors else text
        for logged, base, power in self.factors:
            term = "log " * logged + symbol(base)
            if abs(power) != 1:
                term = (f"({term})" if logged else term) + f"$^{{{abs(power):.3g}}}$"
            text += f" / {term}" if power < 0 else f" {term}"
        return text.replace("$$^", "^")
