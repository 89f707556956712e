"""Turns a trainer's targets or labels into rows, and refuses those that are shifted the wrong way."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arguments import detached
from .rows import IGNORE

Rows = NDArray[np.int64]


def rectangular(name: str, values: Any) -> NDArray[Any]:
    try:
        return np.asarray(detached(values))
    except ValueError:
        raise ValueError(f"the rows of the {name} differ in length: pad them on the right") from None


def integers(name: str, values: Any, dimensions: int) -> NDArray[np.int64]:
    array = rectangular(name, values)
    if array.ndim != dimensions or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be rows of integer tokens, not {array.dtype} of shape {array.shape}")
    return array.astype(np.int64)


def rows_of(end: int, targets: Any, labels: Any, inputs: Any, packed: bool) -> Rows:
    """Each row's first input and then its targets, padded with IGNORE."""
    if (targets is None) == (labels is None):
        raise ValueError(
            "with logits, give either targets (the token after each input) or labels (unshifted, as Hugging "
            "Face takes them)"
        )
    name = "labels" if targets is None else "targets"
    given = _tokens(name, targets if labels is None else labels, end)
    if labels is not None:
        if inputs is not None:
            raise ValueError("inputs go with targets: labels are the inputs themselves")
        rows = _from_labels(given, end, packed)
    elif inputs is not None:
        rows = _from_inputs(_tokens("inputs", inputs, end), given)
    elif packed:
        raise ValueError(
            "packed targets need their inputs, since the truth depends on each row's first token"
        )
    else:
        rows = np.insert(given, 0, end, axis=1)
    starts = np.isin(given[:, 0], IGNORE if packed else (IGNORE, end))
    if targets is not None and starts.all() and _has_words(given, end).any():
        raise ValueError(
            "these targets begin with the start token or with padding, so they are not shifted: "
            "give them as labels"
        )
    if not packed:
        rows = _as_sentences(name, rows, end)
    if (gaps := np.argwhere((rows[:, :-1] == IGNORE) & (rows[:, 1:] != IGNORE))).size:
        raise ValueError(f"row {gaps[0, 0]} of the {name} goes on after padding: pad on the right only")
    if (rows[:, 1:] == IGNORE).all():
        raise ValueError(f"the {name} hold no token to predict")
    return rows


def _tokens(name: str, values: Any, end: int) -> Rows:
    """Any negative number pads, and so does the tokenizer's padding token."""
    array = integers(name, values, 2)
    if not array.size:
        raise ValueError(f"the {name} hold no token to predict")
    if array.max() > end + 1:
        raise ValueError(f"the {name} hold {array.max()}, but this language's tokens go from 0 to {end}")
    return np.where((array < 0) | (array > end), IGNORE, array)


def _from_labels(labels: Rows, end: int, packed: bool) -> Rows:
    if packed and (labels[:, 0] == IGNORE).any():
        raise ValueError("the truth of a window depends on its first token: give the input_ids as labels")
    if not packed:
        if _has_words(labels[:, :1], end).any():
            raise ValueError(
                "these labels do not begin with the start token. If they are shifted already, give them as "
                "targets; if they are windows of a stream, say that they are packed"
            )
        labels[:, 0] = end
    return labels


def _from_inputs(inputs: Rows, targets: Rows) -> Rows:
    if inputs.shape != targets.shape:
        raise ValueError(f"the inputs have shape {inputs.shape}, and the targets {targets.shape}")
    if ((inputs[:, 1:] != targets[:, :-1]) & (targets[:, 1:] != IGNORE) & (targets[:, :-1] != IGNORE)).any():
        raise ValueError("the targets are not the inputs moved on by one token")
    return np.hstack([inputs[:, :1], targets])


def _as_sentences(name: str, rows: Rows, end: int) -> Rows:
    """Whatever follows a row's end is padding, even if it is more ends."""
    is_end = rows[:, 1:] == end
    after = np.cumsum(is_end, axis=1) > is_end
    several = _has_words(np.where(after, rows[:, 1:], IGNORE), end) | (rows[:, 0] != end)
    if several.any():
        raise ValueError(
            f"row {several.argmax()} of the {name} is not one sentence from its start: if the rows are "
            "windows of a stream, say that they are packed, and otherwise pad on the right only"
        )
    rows[:, 1:][after] = IGNORE
    return rows


def _has_words(rows: Rows, end: int) -> NDArray[np.bool_]:
    return np.asarray(((rows != IGNORE) & (rows != end)).any(axis=1))
