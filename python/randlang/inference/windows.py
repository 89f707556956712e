"""The loss floor for a model that is trained on windows of a stream of tokens, as nanoGPT is."""

import os
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from .. import _core
from .._arguments import count, symbols, thread_count
from .._files import StrPath
from ..language import Language, require_language
from ..language.results import Reals
from .token_files import open_tokens

DEFAULT_WINDOWS = 1000
# Between two reports of progress, each thread gets about this many tokens, and at least a few windows.
_TOKENS_A_STEP, _WINDOWS_A_STEP = 4096, 8


def window_log_probs(language: Language, windows: ArrayLike, *, threads: int | None = None) -> Reals:
    """log P(token | the tokens before it in its row), for rows cut at random from a stream of sentences.

    Token `language.vocabulary_size` ends a sentence, as in a .bin file. The result is shaped like `windows`.
    """
    require_language(language)
    tokens = symbols("tokens", windows, language.vocabulary_size + 1).view(np.int32)
    if tokens.ndim not in (1, 2):
        raise ValueError(f"windows must be one row of tokens or a 2-D array, not of shape {tokens.shape}")
    logs = language._window_scorer.log_probs(tokens, tokens.shape[-1], thread_count(threads))
    return logs.reshape(tokens.shape)


def loss_floor(
    language: Language,
    tokens: StrPath | ArrayLike,
    *,
    context: int,
    windows: float = DEFAULT_WINDOWS,
    threads: int | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> _core.Estimate:
    """The least mean loss, in nats a token, that a model can have on windows of `context` targets.

    `tokens` is a .bin file or a flat array of its contents. It is cut into windows, of which at most
    `windows`, evenly spaced, are scored. The standard error is that of the floor on endless text.
    """
    require_language(language)
    context = count("context", context, least=1)
    stream = open_tokens(language, tokens) if isinstance(tokens, str | os.PathLike) else np.asarray(tokens)
    if stream.ndim != 1 or len(stream) <= context:
        raise ValueError(f"tokens must be a flat list of more than context = {context}, not {stream.shape}")
    rows = sliding_window_view(stream, context + 1)[::context]
    wanted = min(count("windows", windows, least=1), len(rows))
    rows = rows[:: len(rows) // wanted][:wanted]
    step = _core.thread_count(thread_count(threads)) * max(_TOKENS_A_STEP // context, _WINDOWS_A_STEP)
    losses = np.empty(wanted)
    for first in range(0, wanted, step):
        logs = window_log_probs(language, rows[first : first + step], threads=threads)
        losses[first : first + step] = -logs[:, 1:].mean(axis=1)
        if progress:
            progress(min(first + step, wanted), wanted)
    return _core.mean_window_loss(losses)
