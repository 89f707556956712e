"""What every ensemble is."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._arguments import brief, real
from ..language import Language
from ..theory.table import METHODS
from .fields import options_of

SIZES = ("tokens", "sentences", "branchings")

Size = float | Mapping[str, Any] | None
# By curve and then by method, the rows x and y.
Lines = dict[str, dict[str, NDArray[np.float64]]]


class Forecast(NamedTuple):
    """What theory expects of a simulation."""

    values: dict[str, dict[str, Any]]
    notes: list[dict[str, Any]]
    regime: str | None


class Ensemble:
    """A law over languages: a frozen dataclass with `draw`, and with `predict` if it has a theory.

    Its fields are the command's options, the axes of a sweep and the stored columns.
    """

    def draw(self, seed: int) -> Language:
        """The language of this seed. It must depend on nothing but the fields and the seed."""
        raise NotImplementedError

    def predict(self, quantity: str, method: str = "quenched", size: Size = None) -> Any:
        """The mean of a quantity by one of METHODS: a number, a curve's rows x and y, or None.

        `size` gives the corpus, as {"branchings": n}, {"sentences": m} or {"tokens": t}; a number is tokens.
        """
        return None

    @property
    def phase(self) -> str | None:
        """Its place in a phase diagram, if it has one."""
        return None

    @property
    def branch(self) -> object:
        """Closed forms join up between ensembles of the same branch."""
        return None

    def __init_subclass__(cls) -> None:
        # A class that draws other languages than its parent does not inherit the parent's theory.
        for name in ("predict", "phase", "branch", "_forecast", "_lines") if "draw" in vars(cls) else ():
            if name not in vars(cls):
                setattr(cls, name, vars(Ensemble)[name])
        if "predict" in vars(cls) and "_forecast" not in vars(cls):
            cls._forecast, cls._lines = Ensemble._forecast, Ensemble._lines  # type: ignore[method-assign]

    def __str__(self) -> str:
        given = (f"{name} = {brief(value)}" for name, value in self._columns().items() if value is not None)
        return ", ".join([type(self).__name__, *given])

    def _columns(self) -> dict[str, Any]:
        """Its part of a row of results."""
        return {one.name: getattr(self, one.name) for one in options_of(type(self)) if not one.instead_of}

    @classmethod
    def _from_columns(cls, columns: dict[str, Any]) -> Self:
        return cls(
            **{one.name: one.checked(columns[one.name]) for one in options_of(cls) if one.name in columns}
        )

    def _parameters(self) -> dict[str, Any]:
        """A description in JSON's types."""
        plain = bool | int | float | str | None
        given = {name: one if isinstance(one, plain) else brief(one) for name, one in self._columns().items()}
        return {"ensemble": type(self).__name__, **given}

    def _forecast(self, quantities: Iterable[str], sizes: Mapping[str, Any]) -> Forecast:
        """`sizes` has a list for each unit, with an entry for each grammar."""
        size = {unit: float(np.mean(lengths)) for unit, lengths in sizes.items()}
        values = {
            name: {method: self.predict(name, method, size) for method in METHODS} for name in quantities
        }
        return Forecast(values, [], None)

    def _lines(self, size: Mapping[str, float]) -> Lines:
        """The predictions in a simulation's figure."""
        return {
            curve: {
                method: np.asarray(line, float)
                for method in METHODS
                if (line := self.predict(curve, method, size)) is not None
            }
            for curve in ("rule_growth", "rule_spectrum", "heaps")
        }

    def _set(self, **values: Any) -> None:
        """For `__post_init__`, which puts the fields of a frozen dataclass in their one form."""
        vars(self).update(values)


def read_request(quantity: str, method: str, size: Size) -> dict[str, float]:
    """Checks the arguments of `predict`, and returns the size by unit."""
    if not isinstance(quantity, str):
        raise ValueError(f"quantity must be a name, such as hidden_entropy, not {brief(quantity)}")
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {brief(method)}")
    given = size if isinstance(size, Mapping) else {"tokens": size}
    if not given.keys() <= set(SIZES):
        raise ValueError(f"size counts {', '.join(SIZES)}, not {brief(list(given))}")
    sizes = {unit: real(unit, length) for unit, length in given.items() if length is not None}
    if not all(0 <= length < np.inf for length in sizes.values()):
        raise ValueError(f"size must be finite and not negative, not {brief(size)}")
    return sizes
