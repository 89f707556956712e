"""The true losses of rows of tokens."""

from functools import partial

import numpy as np

from .._progress import Progress, ProgressOption, progress_line
from ..inference.windows import window_log_prob_bounds, window_log_probs
from ..language import DenseLanguage, Language
from ..language.results import Reals
from ..language.sentences import Ids
from .alignment import Rows
from .rows import IGNORE

_MOST_CHEAP_SYMBOLS = 128


def is_large(language: Language) -> bool:
    """Whether only likely tokens are cheap to score, and not whole laws or a model's mistakes."""
    return isinstance(language, DenseLanguage) and language.grammar.N > _MOST_CHEAP_SYMBOLS


def true_losses(
    language: Language, rows: Rows, packed: bool, threads: int | None, progress: ProgressOption
) -> tuple[Reals, Reals]:
    """Each target's loss, and by how much it may be off on a large grammar. Both are padded with NaN."""
    end, targets, large = language.vocabulary_size, rows[:, 1:], is_large(language)
    is_target = targets != IGNORE
    bounds = np.full((2, *targets.shape), np.nan)
    if packed:
        # After padding nothing is kept, and an end costs least.
        filled = np.where(rows == IGNORE, end, rows)
        if large:
            found = np.array(window_log_prob_bounds(language, filled, threads=threads, progress=progress))
        else:
            found = window_log_probs(language, filled, threads=threads, progress=progress)[None]
        bounds[:] = np.where(is_target, found[:, :, 1:], np.nan)
    else:
        # A row that is cut off has its own context, so that no end is scored after it.
        contexts = np.where((targets == end).any(axis=1), targets.shape[1], is_target.sum(axis=1))
        call = language.token_log_prob_bounds if large else language.token_log_probs
        with progress_line("scoring", progress) as report:
            for context in np.unique(contexts[contexts > 0]).tolist():
                chosen = is_target & (contexts == context)[:, None]
                words = Ids([row[(row != IGNORE) & (row != end)] for row in targets[contexts == context]])
                before, size = is_target[contexts < context].sum(), chosen.sum()
                part = partial(_report_part, report, before, size, is_target.sum())
                bounds[:, chosen] = call(words, context=context, threads=threads, progress=part)
    lower, upper = bounds
    with np.errstate(invalid="ignore"):
        doubt = np.where(lower == upper, 0, (upper - lower) / 2)
    return -np.where(np.isinf(doubt), upper, upper - doubt), doubt


def _report_part(report: Progress, before: int, size: int, total: int, done: float, work: float) -> None:
    report(before + (size * done / work if work else 0), total)
