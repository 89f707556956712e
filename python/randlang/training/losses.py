"""A model's loss beside the true one, position by position."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import reals, thread_count
from .._progress import ProgressOption, progress_line
from ..language import Language
from ..language.results import Reals
from ..language.sentences import Ids
from .alignment import Rows
from .rows import IGNORE
from .truth import is_large, true_losses

# Up to this many words, KL is summed over the whole law of each next token.
MOST_WORDS_FOR_LAWS = 4096
_LOGITS_AT_ONCE, _TOKENS_AT_ONCE = 1 << 22, 1 << 13
_CLEAR = 5  # standard errors
_ROUNDED_SUM = 2**-7  # bfloat16 keeps 8 bits


@dataclass(frozen=True, eq=False)
class ByPosition:
    """A mean over all targets, and over those at each position. Two errors cover it on endless text."""

    value: float
    error: float
    values: Reals
    errors: Reals

    def __repr__(self) -> str:
        return f"ByPosition(value={self.value:.6g}, error={self.error:.2g}, {len(self.values)} positions)"


def compare(
    language: Language,
    rows: Rows,
    logits_of: Callable[[slice], Any],
    packed: bool,
    run_here: bool,
    threads: int | None,
    progress: ProgressOption,
) -> dict[str, Any]:
    """The fields of an `Evaluation`. `run_here` says that the logits are certainly those of these rows."""
    end, targets = language.vocabulary_size, np.ascontiguousarray(rows[:, 1:])
    width, with_laws = targets.shape[1], not packed and end <= MOST_WORDS_FOR_LAWS and not is_large(language)
    own, previous, following, floor, kl = np.full((5, *targets.shape), np.nan)
    step = max(1, min(_LOGITS_AT_ONCE // (end + 1), _TOKENS_AT_ONCE) // width)
    doubt = None
    if not with_laws:
        floor, doubt = true_losses(language, rows, packed, threads, progress)
    with progress_line("evaluating", progress) as report:
        for first in range(0, len(rows), step):
            part = slice(first, first + step)
            logits = reals("logits", logits_of(part))
            _refuse_probabilities(logits, targets[part] != IGNORE)
            losses = _core.model_losses(logits, logits.shape[2], targets[part], width, thread_count(threads))
            own[part], previous[part], following[part] = (one.reshape(-1, width) for one in losses)
            if with_laws:
                floor[part], kl[part] = _against_laws(language, targets[part], logits, threads)
            report(min(first + step, len(rows)), len(rows))
    _require_possible(floor)

    sampled = _core.Scatter.WINDOWS if packed else _core.Scatter.SENTENCES
    excess = means_of(own - floor, sampled, end, doubt)
    gap = means_of(kl, _core.Scatter.AVERAGED, end) if with_laws else excess
    found = {"loss": means_of(own, sampled, end), "floor": means_of(floor, sampled, end, doubt), "kl": gap}
    # Ends are left out, since they are at other places than the words, and so have another loss in any case.
    is_word = (targets != IGNORE) & (targets != end)
    if _fits_better(own, following, is_word & np.roll(is_word, -1, axis=1), gap.value):
        _warn(
            "the logits predict the token after each target better than the target: the model was trained on "
            "labels that were shifted twice" + ", or these targets were never shifted" * (not run_here)
        )
    elif not run_here and _fits_better(own, previous, is_word & np.roll(is_word, 1, axis=1), gap.value):
        _warn(
            "the logits predict the token before each target better than the target: the targets were "
            "shifted twice, unless the model only copies its input, as an untrained one may"
        )
    if excess.value < -_CLEAR * excess.error:
        _warn("the loss is below the floor: the model has seen these sentences, or it sees its targets")
    return found | {"count": (targets != IGNORE).sum(axis=0)}


def _refuse_probabilities(logits: Reals, is_target: NDArray[np.bool_]) -> None:
    """Read as logits, they would give a plausible loss, and a wrong one."""
    if not is_target.any() or logits[np.unravel_index(is_target.argmax(), is_target.shape)].min() < 0:
        return
    rows = logits[is_target]
    if rows.min() >= 0 and np.allclose(rows.sum(axis=1), 1, rtol=0, atol=_ROUNDED_SUM):
        raise ValueError("these logits are probabilities: leave out the softmax, or give their logarithms")


def _against_laws(
    language: Language, targets: Rows, logits: Reals, threads: int | None
) -> tuple[Reals, Reals]:
    """The true losses, and KL."""
    is_target, columns = targets != IGNORE, logits.shape[2]
    words = Ids([row[row != IGNORE][:-1] for row in targets if row[0] != IGNORE])
    floor, kl = np.full((2, *targets.shape), np.nan)
    if not words.sentences:
        return floor, kl
    laws = np.concatenate(language.next_token(words, log=True, threads=threads, progress=False))
    laws = np.pad(laws, ((0, 0), (0, columns - laws.shape[1])), constant_values=-np.inf)
    floor[is_target] = -laws[np.arange(len(laws)), targets[is_target]]
    kl[is_target] = _core.kl_divergence(laws, logits[is_target], columns, thread_count(threads))
    return floor, kl


def _require_possible(floor: Reals) -> None:
    if (places := np.argwhere(np.isinf(floor))).size:
        raise ValueError(
            f"the target at row {places[0, 0]}, position {places[0, 1]} is impossible in this language: "
            "the rows are of another language, or have lost their first token"
        )


def means_of(values: Reals, scatter: _core.Scatter, words: int, doubt: Reals | None = None) -> ByPosition:
    """`doubt` bounds how far each value may be off, and goes into the errors."""
    means = _core.position_means(values, values.shape[1], scatter, words)
    error, errors = means.all.error, np.array(means.error)
    if doubt is not None:
        bound = means_of(doubt, _core.Scatter.AVERAGED, words)
        error, errors = error + bound.value, errors + bound.values
    return ByPosition(means.all.value + 0.0, error, np.array(means.value), errors)


def _fits_better(own: Reals, other: Reals, where: Any, gap: float) -> bool:
    with np.errstate(invalid="ignore"):
        gain = means_of(np.where(where, own - other, np.nan), _core.Scatter.AVERAGED, 0)
    return gain.value > max(_CLEAR * gain.error, gap / 10, 1e-3)


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=4)
