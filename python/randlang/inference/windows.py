"""The loss floor for a model that is trained on windows of a stream of tokens, as nanoGPT is."""

import os
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import count, symbols, thread_count
from .._files import StrPath
from .._progress import ProgressOption, metered, progress_line
from ..language import Language, require_language
from ..language.results import Reals
from ..language.unproven import as_bounds, warn_of_unproven_tokens
from .token_files import read_stream

DEFAULT_WINDOWS = 1000
_HEAD = 1 << 16
# Between two reports of progress, each thread gets about this many tokens, and at least a few windows.
_TOKENS_A_STEP, _WINDOWS_A_STEP = 4096, 8
_PIECE = 1 << 20


def window_log_probs(
    language: Language, windows: ArrayLike, *, threads: int | None = None, progress: ProgressOption = None
) -> Reals:
    """log P(token | the tokens before it in its row), for rows cut at random from a stream of sentences.

    Token `language.vocabulary_size` ends a sentence, as in a .bin file. The result is shaped like `windows`.
    On a large grammar, a value is proven only to 0.01 nats, or to `token_precision` if that is more,
    or else is NaN with a warning: see `window_log_prob_bounds`.
    """
    logs = _scores(language, windows, threads, progress)[0]
    warn_of_unproven_tokens(logs, "tokens", language.token_precision, "window_log_prob_bounds")
    return logs


def window_log_prob_bounds(
    language: Language, windows: ArrayLike, *, threads: int | None = None, progress: ProgressOption = None
) -> tuple[Reals, Reals]:
    """(lower, upper): true bounds on `window_log_probs`, which are never NaN."""
    return as_bounds(*_scores(language, windows, threads, progress)[1:])


def _scores(
    language: Language, windows: ArrayLike, threads: int | None, progress: ProgressOption
) -> list[Reals]:
    require_language(language)
    tokens = _tokens(language, windows)
    if tokens.ndim not in (1, 2):
        raise ValueError(f"windows must be one row of tokens or a 2-D array, not of shape {tokens.shape}")
    call = language._sentence_scorer.window_log_probs
    scores = metered(
        "scoring", progress, call, tokens, tokens.shape[-1], thread_count(threads), language._route
    )
    return [one.reshape(tokens.shape) for one in scores]


def _tokens(language: Language, windows: ArrayLike) -> NDArray[np.int32]:
    return symbols("tokens", windows, language.vocabulary_size + 1).view(np.int32)


def loss_floor(
    language: Language,
    tokens: StrPath | ArrayLike,
    *,
    context: int,
    windows: float = DEFAULT_WINDOWS,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> _core.Estimate:
    """The least mean loss, in nats a token, that a model can have on windows of `context` targets.

    `tokens` is a corpus file, or a flat array like the contents of a .bin. It is cut into windows, of which
    at most `windows`, evenly spaced, are scored. The standard error is that of the floor on endless text.
    On a large grammar it includes the width of the bounds.
    """
    require_language(language)
    context = count("context", context, least=1)
    if isinstance(tokens, str | os.PathLike):
        stream, renumber = read_stream(language, tokens)
    else:
        stream, renumber = np.asarray(tokens), np.asarray
        if stream.ndim == 1 and len(stream) > 2 * context and not _holds(stream, language.vocabulary_size):
            raise ValueError(f"the tokens mark no ends of sentences: none is {language.vocabulary_size}")
    if stream.ndim != 1:
        raise ValueError(f"tokens must be a flat list, not of shape {stream.shape}")
    if len(stream) <= context:
        raise ValueError(f"a window needs more than context = {context} tokens, but there are {len(stream)}")
    rows = sliding_window_view(stream, context + 1)
    cuts = (len(stream) - 1) // context
    wanted = min(count("windows", windows, least=1), cuts)
    chosen = context * np.linspace(0, cuts, wanted, endpoint=False).astype(np.int64)
    # If all sentences are multiples of one length, even steps may meet them at the same place each time.
    period = np.gcd.reduce(np.diff(np.flatnonzero(renumber(stream[:_HEAD]) == language.vocabulary_size)))
    chosen = np.minimum(
        chosen + np.random.default_rng(0).integers(max(period, 1), size=wanted), len(rows) - 1
    )
    step = _core.thread_count(thread_count(threads)) * max(_TOKENS_A_STEP // context, _WINDOWS_A_STEP)
    losses, widths = np.empty(wanted), np.zeros(wanted)
    score = language._sentence_scorer.window_totals
    # The first window builds the tables, which can take minutes.
    opening = _tokens(language, [language.vocabulary_size])
    shown = False if callable(progress) else progress
    metered("preparing", shown, score, opening, 1, thread_count(threads), language._route)
    with progress_line("scoring", progress) as report:
        for first in range(0, wanted, step):
            part = slice(first, first + step)
            some = _tokens(language, renumber(rows[chosen[part]]))
            logs, lower, upper = metered(
                "scoring", None, score, some, context + 1, thread_count(threads), language._route
            )
            losses[part] = -logs / context
            np.subtract(upper, lower, out=widths[part], where=upper > lower)
            report(min(first + step, wanted), wanted)
    return _core.mean_window_loss(losses, context, language.vocabulary_size, widths / context)


def _holds(stream: NDArray[Any], token: int) -> bool:
    """Stops at the first, since the stream may be a huge file mapped into memory."""
    return any(token in stream[first : first + _PIECE] for first in range(0, len(stream), _PIECE))
