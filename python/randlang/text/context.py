"""Code length against context length: the curve, its laws, and the curves of files and languages."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core, formats
from .._arguments import count, real, reals, seed_value, thread_count
from .._files import StrPath
from .._progress import ProgressOption, progress_line
from .._tables import write_csv
from ..formats import _headings
from ..language import Language, require_language
from ..trees import Bernoulli

LOSS_UNITS = {name.lower().replace("_", "-"): unit for name, unit in _core.LossUnit.__members__.items()}
# The characters in a token of the data that the paper fits.
PAPER_CHARS_PER_TOKEN = 4.79
DEFAULT_TOKENS = 2700
_LONGEST_DEFAULT = 31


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
        fields = {name: value for name, value in vars(self).items() if name != "_fit"}
        return fields | {"parameters": parameters}


def _law_fit(fit: _core.ContextFit) -> LawFit:
    quality = fit.rms, fit.reduced_chi2, fit.aic, fit.at_limit
    return LawFit(fit.law, dict(fit.parameters), fit.range, fit.points, *quality, fit)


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

    @classmethod
    def _from_core(
        cls, curve: _core.ContextCurve, source: dict[str, Any], chars_per_token: float | None = None
    ) -> "ContextCurve":
        errors: dict[str, Any] = {"error": curve.error, "step_error": curve.step_error}
        return cls(curve.context, curve.loss, **errors, chars_per_token=chars_per_token, source=source)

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
        return ContextFits(*({fit.law: _law_fit(fit) for fit in fits} for fits in self._core.fit(first)))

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


def read_curve(
    path: StrPath,
    *,
    column: str | None = None,
    unit: str | None = None,
    chars_per_token: float | None = None,
    encoding: str | None = None,
) -> ContextCurve:
    """A curve from a CSV or JSON file.

    `column` is the heading of the loss. That heading gives its unit, unless `unit` does.
    """
    with formats.open_as(path, "curve", default="csv", encoding=encoding) as source:
        table, name = source.read(column=column), source.name
    columns: dict[str, Any] = dict(table.columns)
    if chars_per_token is not None:
        columns["chars_per_token"] = chars_per_token
    unit = unit or _unit_of(table.loss_heading, name)
    if str(unit).endswith("character") and "chars_per_token" not in columns:
        columns["chars_per_token"] = PAPER_CHARS_PER_TOKEN
        warnings.warn(
            f"{name} does not give the characters per token: taking the paper's {PAPER_CHARS_PER_TOKEN}",
            stacklevel=2,
        )
    try:
        return ContextCurve(**columns, unit=unit, source={"file": name, "unit": unit})
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _unit_of(heading: str, name: str) -> str:
    if unit := _headings.unit(heading):
        return unit
    if _headings.words(heading) == "bits":
        warnings.warn(
            f"{name}: reading 'bits' as bits per character; if it is not, give the unit", stacklevel=3
        )
        return "bits-per-character"
    raise ValueError(
        f"{name}: the heading {heading!r} does not tell a unit: give --unit, one of {', '.join(LOSS_UNITS)}. "
        "For a loss per byte or word, say per character, with their number in a token as --chars-per-token"
    )


def language_curve(
    language: Language,
    *,
    contexts: Iterable[int] | None = None,
    tokens: float = DEFAULT_TOKENS,
    seed: int = 0,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> ContextCurve:
    """A language's exact loss, given the last K words and the place in the sentence.

    Every context is scored on the same `tokens` tokens: in each of that many sampled sentences, the word or
    the end that follows the longest context. Earlier words are summed over. By default K goes up to 31.
    """
    require_language(language)
    marks = checked_contexts(contexts) or _default_contexts(language)
    tokens = count("tokens", tokens, least=2)
    with progress_line("scoring", progress) as report:
        curve = _core.language_curve(
            language._source, language._scorer, marks, tokens, seed_value(seed), thread_count(threads), report
        )
    return ContextCurve._from_core(curve, {"language": language.parameters(), "seed": seed, "tokens": tokens})


def _default_contexts(language: Language) -> list[int]:
    longest = _LONGEST_DEFAULT
    if isinstance(trees := getattr(language, "trees", None), Bernoulli):
        longest = max(min(longest, (trees.max_length or longest + 1) - 1), 1)
    else:
        longest = max(min(longest, round(min(language.mean_length, 1e9)) - 1), 1)
    return sorted({*(1 << k for k in range(longest.bit_length())), longest})


def checked_contexts(contexts: Iterable[int] | None) -> list[int] | None:
    if contexts is not None and (not isinstance(contexts, Iterable) or not (contexts := list(contexts))):
        raise ValueError("contexts must be a list of lengths")
    return contexts and sorted({count("a context", k, least=1, bits=30) for k in contexts})


def _column(name: str, values: ArrayLike | None) -> list[float]:
    if values is not None and np.ndim(values) != 1:
        raise ValueError(f"{name} must be a list of numbers")
    return [] if values is None else list(reals(name, values))
