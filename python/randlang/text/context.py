"""Code length against context length: three sources of a curve, and the laws that are fitted to it."""

import os
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import count, real, reals, thread_count
from .._files import StrPath, open_text, read_text
from .._tables import write_csv
from ..language import Language
from ..trees import Balanced
from .files import without_gutenberg
from .models import DEFAULT_MODEL, PASSAGE, score_model, torch_threads
from .spreadsheet import read_table

# The characters in a token of the data that the paper fits.
PAPER_CHARS_PER_TOKEN = 4.79
_FEWEST_SENTENCES = 20
LOSS_UNITS = {name.lower().replace("_", "-"): unit for name, unit in _core.LossUnit.__members__.items()}


@dataclass(frozen=True)
class LawFit:
    """One law on one range of contexts. Call it with contexts; it gives NaN where it does not exist."""

    law: str
    parameters: dict[str, _core.Estimate]
    range: tuple[float, float]
    points: int
    rms: float
    aic: float
    at_limit: bool
    _fit: _core.ContextFit = field(repr=False)

    def __call__(self, context: ArrayLike) -> Any:
        contexts = reals("context", context)
        return self._fit.at(contexts).reshape(contexts.shape)[()]

    def as_dict(self) -> dict[str, Any]:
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
        return next(iter(self.laws))

    def as_dict(self) -> dict[str, Any]:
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
        return self._core.context

    @property
    def nats_per_token(self) -> NDArray[np.float64]:
        return self._core.loss

    @property
    def error(self) -> NDArray[np.float64] | None:
        """In nats per token."""
        return self._core.error if self._core.error.size else None

    @property
    def step_error(self) -> NDArray[np.float64] | None:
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
                    fit.law, dict(fit.parameters), fit.range, fit.points, fit.rms, fit.aic, fit.at_limit, fit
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


def read_curve(
    path: StrPath,
    *,
    unit: str | None = None,
    chars_per_token: float | None = None,
    encoding: str | None = None,
) -> ContextCurve:
    """A curve from a CSV file. The heading of the loss gives its unit, unless `unit` does."""
    name = os.fspath(path)
    table = read_table(read_text(path, encoding=encoding), name)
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
    if re.search(r"\b(perplexity|ppl)\b", heading):
        return "perplexity"
    if re.search(r"\bbytes?\b", heading):
        raise ValueError(
            f"{name}: a loss per byte needs its unit given, as per character, with bytes per token"
        )
    bits = re.search(r"\b(bits?|bpc)\b", heading)
    if re.search(r"\b(chars?|characters?|bpc)\b", heading):
        return (
            "nats-per-character"
            if "nat" in heading or (not bits and "loss" in heading)
            else "bits-per-character"
        )
    if not bits:
        return "nats-per-token"
    if re.search(r"\b(tok|tokens?|words?)\b", heading):
        return "bits-per-token"
    warnings.warn(
        f"{name}: reading {heading!r} as bits per character; if it is not, give the unit", stacklevel=3
    )
    return "bits-per-character"


def model_curve(
    path: StrPath,
    *,
    model: StrPath = DEFAULT_MODEL,
    contexts: Iterable[int] | None = None,
    tokens: float = 2700,
    exact: bool = False,
    device: str | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> ContextCurve:
    """A causal language model's curve on a text file. `model` is a Hugging Face name or a folder.

    Every context is scored on the same `tokens` tokens, in passages spread over the text. Unless `exact` is
    set, neighbouring tokens share a pass, and their contexts are K on average and within 27% of it.
    """
    wanted = None if contexts is None else sorted({count("a context", k, least=1, bits=30) for k in contexts})
    tokens = count("tokens", tokens, least=1)
    with open_text(path, encoding=encoding) as stream:
        text = "".join(without_gutenberg(stream)).replace("\r\n", "\n").replace("\r", "\n").strip()
    # No model is fetched for a text that no tokenizer could make long enough.
    if len(text.encode()) < 2 * PASSAGE:
        raise ValueError(f"{stream.name}: the text is too short: it has {len(text)} characters")
    with torch_threads(thread_count(threads)):
        marks, losses, characters = score_model(
            text, model, contexts=wanted, tokens=tokens, exact=exact, device=device, progress=progress
        )
    curve = _core.ContextCurve.mean(marks, losses, losses.shape[1])
    scored = losses[0].size
    source = {"file": stream.name, "encoding": stream.encoding, "model": os.fspath(model), "tokens": scored}
    return ContextCurve(
        curve.context,
        curve.loss,
        error=curve.error,
        step_error=curve.step_error,
        chars_per_token=characters / scored,
        source=source,
    )


def language_curve(
    language: Language,
    *,
    context: int = 64,
    sentences: float = 2000,
    seed: int = 0,
    threads: int | None = None,
) -> ContextCurve:
    """A language's exact loss for the token that follows the first K words of a sampled sentence."""
    from ..inference import best_loss

    curve = best_loss(language, context=context, sentences=sentences, seed=seed, threads=threads)
    # The end of a balanced tree is certain, and is no point of the curve.
    last = (
        2**language.trees.depth
        if isinstance(language._source, _core.Language) and isinstance(language.trees, Balanced)
        else np.inf
    )
    kept = (curve.context > 0) & (curve.context < last) & (curve.count >= _FEWEST_SENTENCES)
    if not kept.any():
        raise ValueError(f"no context was reached by {_FEWEST_SENTENCES} sentences: ask for more sentences")
    source = {"language": language.parameters(), "sentences": sentences, "seed": seed}
    return ContextCurve(curve.context[kept], curve.loss[kept], error=curve.error[kept], source=source)
