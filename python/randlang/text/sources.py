"""The three sources of a curve: a table, a language model on a text, and a language."""

import os
import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, thread_count
from .._files import StrPath, open_text, read_text
from ..language import Language, require_language
from .context import ContextCurve
from .files import without_gutenberg
from .masking import default_contexts, score_language
from .models import DEFAULT_MODEL, PASSAGE, score_model, torch_threads
from .spreadsheet import read_table

# The characters in a token of the data that the paper fits.
PAPER_CHARS_PER_TOKEN = 4.79
DEFAULT_TOKENS = 20 * PASSAGE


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
    tokens: float = DEFAULT_TOKENS,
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
    wanted = _contexts(contexts)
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
    source = {"file": stream.name, "encoding": stream.encoding, "model": os.fspath(model)}
    return _mean_curve(marks, losses, characters / losses[0].size, source)


def language_curve(
    language: Language,
    *,
    contexts: Iterable[int] | None = None,
    tokens: float = DEFAULT_TOKENS,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> ContextCurve:
    """A language's exact loss, given the last K words and the place in the sentence.

    Every context is scored on the same `tokens` tokens: in each of that many sampled sentences, the word or
    the end that follows the longest context. Earlier words are summed over. By default K goes up to 31.
    """
    require_language(language)
    marks = _contexts(contexts) or default_contexts(language)
    losses = score_language(language, marks, count("tokens", tokens, least=2), seed, threads, progress)
    return _mean_curve(marks, losses, None, {"language": language.parameters(), "seed": seed})


def _contexts(contexts: Iterable[int] | None) -> list[int] | None:
    if contexts is not None and (not isinstance(contexts, Iterable) or not (contexts := list(contexts))):
        raise ValueError("contexts must be a list of lengths")
    return contexts and sorted({count("a context", k, least=1, bits=30) for k in contexts})


def _mean_curve(
    contexts: list[int], losses: NDArray[np.float64], chars_per_token: float | None, source: dict[str, Any]
) -> ContextCurve:
    curve = _core.ContextCurve.mean(contexts, losses, losses.shape[1])
    return ContextCurve(
        curve.context,
        curve.loss,
        error=curve.error,
        step_error=curve.step_error,
        chars_per_token=chars_per_token,
        source=source | {"tokens": losses[0].size},
    )
