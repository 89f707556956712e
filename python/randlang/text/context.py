"""Code length against context length: the curve, and the laws that are fitted to it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import real, reals
from .._files import StrPath
from .._tables import write_csv

LOSS_UNITS = {name.lower().replace("_", "-"): unit for name, unit in _core.LossUnit.__members__.items()}


@dataclass(frozen=True)
class LawFit:
    """One law on one range of contexts. Call it with contexts; it gives NaN where it does not exist."""

    law: str
    parameters: dict[str, _core.Estimate]
    range: tuple[float, float]
    points: int
    rms: float
    reduced_chi2: float | None
    aic: float
    at_limit: bool
    _fit: _core.ContextFit = field(repr=False)

    def __call__(self, context: ArrayLike) -> Any:
        contexts = reals("context", context)
        return self._fit.at(contexts).reshape(contexts.shape)[()]

    def as_dict(self) -> dict[str, Any]:
        """The fields, for JSON."""
        parameters = {name: {"value": p.value, "error": p.error} for name, p in self.parameters.items()}
        return {name: value for name, value in vars(self).items() if name != "_fit"} | {
            "parameters": parameters
        }


@dataclass(frozen=True)
class ContextFits:
    """`laws` has all three where the paper's exists, and `whole` the other two everywhere. Best first."""

    laws: dict[str, LawFit]
    whole: dict[str, LawFit]

    @property
    def best(self) -> str:
        """The name of the first of `laws`."""
        return next(iter(self.laws))

    def as_dict(self) -> dict[str, Any]:
        """`best` and both groups of fits, for JSON."""
        groups = {name: [fit.as_dict() for fit in fits.values()] for name, fits in vars(self).items()}
        return {"best": self.best, **groups}


class ContextCurve:
    """Code length in nats per token at increasing context lengths, in tokens."""

    def __init__(
        self,
        context: ArrayLike,
        loss: ArrayLike,
        *,
        error: ArrayLike | None = None,
        step_error: ArrayLike | None = None,
        chars_per_token: ArrayLike | None = None,
        unit: str = "nats-per-token",
        source: dict[str, Any] | None = None,
    ) -> None:
        """`loss` and its errors are given in `unit`. `step_error` is the error of loss[k] − loss[k + 1]."""
        if not isinstance(unit, str) or unit not in LOSS_UNITS:
            raise ValueError(f"unit must be one of {', '.join(LOSS_UNITS)}, not {unit!r}")
        given = {"context": context, "loss": loss, "error": error, "step_error": step_error}
        columns = [_column(name, values) for name, values in given.items()]
        self.chars_per_token: NDArray[np.float64] | None = None
        if chars_per_token is not None:
            chars = reals("chars_per_token", chars_per_token)
            if chars.shape not in ((), (len(columns[0]),)) or not np.all((chars > 0) & np.isfinite(chars)):
                raise ValueError("chars_per_token must be one positive number, or one for each context")
            self.chars_per_token = np.broadcast_to(chars, len(columns[0]))
        curve = _core.ContextCurve(*columns)
        self._core = curve.in_nats(LOSS_UNITS[unit], _column("chars_per_token", self.chars_per_token))
        self.source = source or {}

    @property
    def context(self) -> NDArray[np.float64]:
        """The context lengths."""
        return self._core.context

    @property
    def nats_per_token(self) -> NDArray[np.float64]:
        """The code length at each context."""
        return self._core.loss

    @property
    def error(self) -> NDArray[np.float64] | None:
        """In nats per token."""
        return self._core.error if self._core.error.size else None

    @property
    def step_error(self) -> NDArray[np.float64] | None:
        """The error of the step to the next context, in nats per token."""
        return self._core.step_error if self._core.step_error.size else None

    @property
    def bits_per_character(self) -> NDArray[np.float64] | None:
        """None if the length of a token is unknown."""
        return self.in_bits_per_character(self.nats_per_token)

    def in_bits_per_character(self, nats: NDArray[np.float64] | None) -> NDArray[np.float64] | None:
        """Converts one value for each context, such as `error`."""
        if nats is None or self.chars_per_token is None:
            return None
        return _core.in_bits_per_character(_column("nats", nats), self.chars_per_token.tolist())

    def fit(self, *, min_context: float | None = None) -> ContextFits:
        """With `min_context`, every law is fitted to exactly the contexts from there on."""
        first = 0 if min_context is None else max(real("min_context", min_context), 1)
        groups = (
            {
                fit.law: LawFit(
                    fit.law,
                    dict(fit.parameters),
                    fit.range,
                    fit.points,
                    fit.rms,
                    fit.reduced_chi2,
                    fit.aic,
                    fit.at_limit,
                    fit,
                )
                for fit in fits
            }
            for fits in self._core.fit(first)
        )
        return ContextFits(*groups)

    def columns(self) -> dict[str, NDArray[np.float64]]:
        """The columns that are known, by name."""
        names = ("context", "nats_per_token", "error", "step_error", "chars_per_token", "bits_per_character")
        return {name: column for name in names if (column := getattr(self, name)) is not None}

    def write(self, path: StrPath) -> None:
        """A CSV file that `read_curve` reads back."""
        columns = self.columns() | {"context": [f"{k:.17g}" for k in self.context]}
        write_csv(path, list(columns), zip(*(np.asarray(c).tolist() for c in columns.values()), strict=True))

    def __len__(self) -> int:
        return len(self.context)

    def __repr__(self) -> str:
        return f"<ContextCurve of {len(self)} contexts, from {self.context[0]:g} to {self.context[-1]:g}>"


def _column(name: str, values: ArrayLike | None) -> list[float]:
    if values is not None and np.ndim(values) != 1:
        raise ValueError(f"{name} must be a list of numbers")
    return [] if values is None else list(reals(name, values))
