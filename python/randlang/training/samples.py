"""How grammatical a model's own sentences are."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import Estimate
from .._progress import ProgressOption
from ..corpus import Corpus
from ..language import Language, LayeredLanguage
from ..language.sentences import Ids
from .alignment import Rows, integers
from .losses import means_of
from .rows import IGNORE, require_own
from .truth import true_losses

Words = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Samples:
    """A model's own sentences against the grammar."""

    sentences: int
    cut_off: int
    """Those that have no end. They are judged as far as they go."""
    grammatical: Estimate
    """The share that are sentences of the language or, if cut off, can begin one."""
    levels: list[Estimate] | None
    """For a layered language, the mean of `valid_nodes` at each depth, the root first."""
    loss: Estimate
    """The true loss of the grammatical ones, in nats a token. A faithful sampler's is the floor."""
    corpus: Corpus
    """The finished ones that hold only words, for `corpus_overlap`."""


def check_samples(
    language: Language, generated: Any, threads: int | None, progress: ProgressOption
) -> Samples:
    """`generated` is a `Corpus`, or rows of tokens as `generate` returns them."""
    end = language.vocabulary_size
    rows = _sentences_by_row(language, generated)
    if not any(rows):
        raise ValueError("the samples hold no sentence")
    sentences = [words for row in rows for words, _ in row]
    finished = np.array([ended for row in rows for _, ended in row])
    row_numbers = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    only_words = np.array([(words >= 0).all() for words in sentences])

    losses, doubt = true_losses(
        language, _as_rows(sentences, finished, only_words, end), False, threads, progress
    )
    grammatical = only_words & ~np.isinf(losses).any(axis=1)
    loss = means_of(losses[grammatical], _core.Scatter.SENTENCES, end, doubt[grammatical])

    def share(values: NDArray[Any], among: Any = slice(None)) -> Estimate:
        return _core.mean_share(
            values.astype(float), np.searchsorted(row_numbers[among], np.arange(len(rows) + 1))
        )

    levels = None
    if isinstance(language, LayeredLanguage):
        whole = np.flatnonzero(finished | [len(words) >= language.widths[-1] for words in sentences])
        if len(whole):
            nodes = language.valid_nodes(Ids([sentences[i] for i in whole]), threads=threads)
            levels = [share(column, whole) for column in nodes.T]
    kept = [sentences[i] for i in np.flatnonzero(finished & only_words)]
    corpus = Corpus.from_arrays(
        np.concatenate([sentences[0][:0], *kept]),
        np.cumsum([0, *map(len, kept)]),
        vocabulary_size=end,
        word_names=language.word_names,
    )
    mean = Estimate(loss.value, loss.error)
    return Samples(len(sentences), int((~finished).sum()), share(grammatical), levels, mean, corpus)


def _sentences_by_row(language: Language, generated: Any) -> list[list[tuple[Words, bool]]]:
    if isinstance(generated, Corpus):
        return [[(words.astype(np.int64), True)] for words in require_own(language, generated)]
    generated = getattr(generated, "sequences", generated)
    given = list(generated) if np.iterable(generated) and not isinstance(generated, str | bytes) else [None]
    if any(isinstance(row, str) or not np.iterable(row) for row in given):
        raise ValueError("samples must be a Corpus, or rows of integer tokens such as generate returns")
    end = language.vocabulary_size
    length = language.widths[-1] if getattr(language, "fixed_tree", False) else None
    rows = (integers("samples", row, 1) for row in given)
    # A diffusion model gives the words of a fixed tree alone, with neither start nor end.
    return [
        [(row, True)] if len(row) == length and 0 <= row.min() <= row.max() < end else _split(row, end)
        for row in rows
    ]


def _split(row: Words, end: int) -> list[tuple[Words, bool]]:
    """A row's sentences, and whether each has its end. A token inside one that is no word becomes MASK."""
    is_word = (row >= 0) & (row < end)
    words, ends = np.flatnonzero(is_word), np.flatnonzero(row == end)
    if not len(words):  # The start and then the end is an empty sentence.
        return [(row[:0], True)] if len(ends) > 1 else []
    # Padding lies outside the last start before the words, and the first end after them.
    before, after = ends[ends < words[0]], ends[ends > words[-1]]
    start, stop = before[-1] + 1 if len(before) else words[0], after[0] if len(after) else words[-1] + 1
    inside = np.where(is_word | (row == end), row, _core.MASK)[start:stop]
    *ended, last = np.split(inside, np.flatnonzero(inside == end) + 1)
    return [*((one[:-1], True) for one in ended), (last, bool(len(after)))]


def _as_rows(sentences: list[Words], finished: NDArray[np.bool_], kept: NDArray[np.bool_], end: int) -> Rows:
    """One that is not kept has no targets."""
    width = max(map(len, sentences)) + 2
    _core.require_memory(64.0 * len(sentences) * width, "the table of samples")
    rows = np.full((len(sentences), width), IGNORE)
    rows[:, 0] = end
    for i in np.flatnonzero(kept):
        rows[i, 1 : len(sentences[i]) + 2] = np.append(sentences[i], end if finished[i] else IGNORE)
    return rows
