"""A language as Hugging Face's `Trainer` takes it: a tokenizer, a model's options, and datasets."""

from collections.abc import Iterator
from itertools import count as count_from
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import count
from ._extras import needs_extra
from .corpus_files.vocabularies import TOKENIZER_OPTIONS, tokenizer_json
from .language import Language, require_language
from .training.rows import IGNORE, CorpusRows
from .training.streams import Place, SentenceStream

with needs_extra("huggingface"):
    import torch
    from torch.utils.data import Dataset, IterableDataset, get_worker_info

__all__ = ["config_options", "dataset", "tokenizer"]

Example = dict[str, Any]
_ROWS_AT_ONCE = 256


def tokenizer(language: Language) -> Any:
    """Word i is token i. With T words, token T starts and ends a sentence, and T + 1 pads."""
    require_language(language)
    with needs_extra("huggingface"):
        from tokenizers import Tokenizer
        from transformers import PreTrainedTokenizerFast

    inner = Tokenizer.from_str(tokenizer_json(language))
    return PreTrainedTokenizerFast(tokenizer_object=inner, **TOKENIZER_OPTIONS)


def config_options(language: Language) -> dict[str, int]:
    """What a model's config must know of the tokens, as in `GPT2Config(**config_options(language))`."""
    require_language(language)
    end = language.vocabulary_size
    return {"vocab_size": end + 2, "bos_token_id": end, "eos_token_id": end, "pad_token_id": end + 1}


def dataset(
    language: Language,
    corpus: Any = None,
    *,
    context: int,
    packed: bool = True,
    seed: int | None = None,
    first: int | None = None,
) -> Any:
    """Rows of `input_ids`, `attention_mask` and `labels`, which the model shifts itself.

    A row has up to `context` tokens: a window of the stream of sentences or, if not `packed`, one sentence.
    With a `Corpus` or a file the dataset has a length. Otherwise it is the endless sentences of
    `language.sample(seed=seed, first=first)`. It knows nothing of ranks, since Accelerate deals it out.
    """
    require_language(language)
    targets = count("context", context, least=2) - 1
    if corpus is None:
        return _Endless(
            SentenceStream(language, seed or 0), count("first", first or 0), targets, bool(packed)
        )
    if seed is not None or first is not None:
        raise ValueError("seed and first choose fresh sentences: give them or a corpus, not both")
    return _Finite(CorpusRows(language, corpus, targets, bool(packed)), language.vocabulary_size + 1)


class _Finite(Dataset):  # type: ignore[misc]
    def __init__(self, rows: CorpusRows, pad: int) -> None:
        self._rows, self._pad = rows, pad

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Example:
        return _example(self._rows[index], self._pad)


class _Endless(IterableDataset):  # type: ignore[misc]
    def __init__(self, stream: SentenceStream, first: int, targets: int, packed: bool) -> None:
        self._stream, self._first, self._packed = stream, first, packed
        self._width = stream.window_width(targets) if packed else targets

    def __iter__(self) -> Iterator[Example]:
        worker, pad = get_worker_info(), self._stream.language.vocabulary_size + 1
        rows = self._windows() if self._packed else self._sentences()
        own = islice(rows, worker.id, None, worker.num_workers) if worker else rows
        return (_example(row, pad) for row in own)

    def _windows(self) -> Iterator[NDArray[np.int64]]:
        place = Place(self._first)
        while True:
            yield from self._stream.windows(place, _ROWS_AT_ONCE, self._width, 1)[0]
            place = self._stream.after(place, _ROWS_AT_ONCE * self._width, 1)

    def _sentences(self) -> Iterator[NDArray[np.int64]]:
        language = self._stream.language
        for first in count_from(self._first, _ROWS_AT_ONCE):
            corpus = language.sample(_ROWS_AT_ONCE, seed=self._stream.seed, first=first, threads=1)
            yield from map(CorpusRows(language, corpus, self._width, False).__getitem__, range(len(corpus)))


def _example(row: NDArray[np.int64], pad: int) -> Example:
    """The first token is no target, and some versions of `Trainer` would count it as one."""
    real = row != IGNORE
    arrays = {
        "input_ids": np.where(real, row, pad),
        "attention_mask": real.astype(np.int64),
        "labels": np.append(IGNORE, row[1:]),
    }
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
