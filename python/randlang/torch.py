"""Endless batches of sentences for PyTorch, with the truth that a model is trying to learn."""

import os
from collections.abc import Iterator
from itertools import count as count_from
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import count
from ._device import device_name
from ._extras import needs_extra
from .corpus import Corpus
from .inference import window_log_probs
from .language import Language
from .language.sentences import Ids
from .training.rows import IGNORE, with_ends
from .training.streams import Arrays, Draw, Place, SentenceStream

with needs_extra("torch"):
    import torch
    from torch.utils.data import DataLoader, IterableDataset, get_worker_info

__all__ = ["IGNORE", "PackedDataset", "SentenceDataset"]

Batch = dict[str, Any]


class _Batches(IterableDataset):  # type: ignore[misc]
    """Numbered batches, dealt to the ranks in turn, and then to each rank's workers."""

    def __init__(
        self,
        stream: SentenceStream,
        batch_size: int,
        rank: int | None,
        world_size: int | None,
        threads: int | None,
    ) -> None:
        if (rank is None) != (world_size is None):
            raise ValueError("give both rank and world_size, or neither")
        self._stream, self.threads = stream, threads
        self.batch_size = count("batch_size", batch_size, least=1)
        self._given = (
            None if rank is None else (count("rank", rank), count("world_size", world_size, least=1))
        )
        self._inherited: tuple[int, int] | None = None
        if self._given and self._given[0] >= self._given[1]:
            raise ValueError(f"rank must be below world_size = {world_size}, not {rank}")
        self.language.sample(0, threads=threads)

    @property
    def language(self) -> Language:
        return self._stream.language

    @property
    def seed(self) -> int:
        return self._stream.seed

    def loader(self, **options: Any) -> Any:
        """A DataLoader that passes the batches on as they are. `options` are its own, such as num_workers."""
        return DataLoader(self, batch_size=None, **options)

    def __iter__(self) -> Iterator[Batch]:
        """Each new iterator starts at `first`."""
        worker = get_worker_info()
        return map(self.batch, count_from(worker.id, worker.num_workers) if worker else count_from())

    def batch(self, step: int) -> Batch:
        """This rank's batch number `step`."""
        threads = 1 if self.threads is None and get_worker_info() else self.threads
        rank, world_size = self._given or _process_group() or self._inherited or _launcher() or (0, 1)
        return self._batch(count("step", step), rank, world_size, threads)

    def _batch(self, step: int, rank: int, world_size: int, threads: int | None) -> Batch:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker has no process group, so it is told its parent's place.
        return self.__dict__ | {"_inherited": _process_group() or self._inherited}


class SentenceDataset(_Batches):
    """The sentences of `language.sample(seed=seed, first=first)` in batches, dealt to the ranks in turn.

    Which sentences a rank gets, and in which order, does not depend on its DataLoader's workers.
    A batch is a dict of tensors with a row for each sentence. With T = `language.vocabulary_size`:

    - `inputs`: T, which marks the start, and then the words; padded with T.
    - `targets`: the words, and then T, which marks the end; padded with IGNORE.
    - `lengths`: the number of words. `index`: the number of the sentence.
    - `resume`, an int: the `first` of a dataset that carries on once every rank has finished this step.

    Rows are as long as the longest sentence needs, but at most `context`: later tokens are left out.
    `corpus` is a finite training set, which comes in endless epochs that `seed` shuffles.
    `labels` adds `hidden`, the symbol that emitted each target, `root`, and a layered grammar's `levels`.
    `ancestors`, a number of depths, adds each target's `ancestors` and `boundaries`.
    `log_probs` adds the true log probability of each target, and `next_token` the true law over T + 1
    targets; both are padded with 0. `top` adds that law's likeliest, as `top_tokens` and `top_probabilities`.
    With `device="cuda"` the truth is worked out on the GPU, and batches lie there; use no workers then.
    `rank` and `world_size` default to those of torch.distributed.
    """

    def __init__(
        self,
        language: Language,
        *,
        batch_size: int = 32,
        context: int | None = None,
        seed: int = 0,
        first: int = 0,
        corpus: Corpus | None = None,
        labels: bool = False,
        ancestors: int | None = None,
        log_probs: bool = False,
        next_token: bool = False,
        top: int | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        device: Any = "cpu",
        threads: int | None = None,
    ) -> None:
        stream = SentenceStream(language, seed, corpus, labels=labels, ancestors=ancestors)
        super().__init__(stream, batch_size, rank, world_size, threads)
        self.first, self.device = count("first", first), device_name(device)
        self.context = None if context is None else count("context", context, least=1)
        self.log_probs, self.next_token = bool(log_probs), bool(next_token)
        self.top = None if top is None else count("top", top, least=1)
        if log_probs or next_token or top or self.device != "cpu":
            language.token_log_probs([], device=device, threads=threads)

    def _batch(self, step: int, rank: int, world_size: int, threads: int | None) -> Batch:
        start = self.first + step * world_size * self.batch_size
        draw = self._stream.draw(start + rank * self.batch_size, self.batch_size, threads)
        batch: Batch = {name: _tensor(array, self.device) for name, array in self._arrays(draw).items()}
        if draw.levels:
            batch["levels"] = [_tensor(level, self.device) for level in draw.levels]
        if self.log_probs or self.next_token or self.top:
            batch |= self._truth(draw, batch["targets"], threads)
        return batch | {"resume": start + world_size * self.batch_size}

    def _arrays(self, draw: Draw) -> Arrays:
        mark, lengths = self.language.vocabulary_size, np.diff(draw.offsets)
        width = min(int(lengths.max()) + 1, self.context or np.iinfo(np.int64).max)
        _core.require_memory(
            48.0 * len(lengths) * width, f"a batch of {width} positions (context= limits them)"
        )
        places = np.arange(width)
        is_word = places < lengths[:, None]
        taken = (draw.offsets[:-1, None] + places)[is_word]

        def spread(values: NDArray[Any], padding: int) -> NDArray[np.int64]:
            rows = np.full(is_word.shape + values.shape[1:], padding, np.int64)
            rows[is_word] = values[taken]
            return rows

        words = spread(draw.tokens, mark)
        return {
            "inputs": np.insert(words[:, :-1], 0, mark, axis=1),
            "targets": np.where(places <= lengths[:, None], words, IGNORE),
            "lengths": lengths,
            "index": draw.index,
            **{name: spread(values, IGNORE) for name, values in draw.of_tokens.items()},
            **draw.of_sentences,
        }

    def _truth(self, draw: Draw, targets: Any, threads: int | None) -> Batch:
        """What follows a prefix does not depend on later words, so long sentences cost only their context."""
        width, is_target, language = targets.shape[1], targets != IGNORE, self.language
        sentences = [draw.tokens[start:end][:width] for start, end in pairwise(draw.offsets)]
        prefixes = Ids([words[: width - 1] for words in sentences])
        options: dict[str, Any] = {"device": self.device, "threads": threads}
        on_device = self.device != "cpu"

        def spread(found: Any, dtype: Any = torch.float32, padding: int = 0) -> Any:
            rows = torch.from_dlpack(np.concatenate(found) if isinstance(found, list) else found)
            padded = torch.full(targets.shape + rows.shape[1:], padding, dtype=dtype, device=targets.device)
            padded[is_target] = rows.to(padded)
            return padded

        truth: Batch = {}
        if self.top:
            tokens, probabilities = language.next_token(prefixes, top=self.top, **options)
            truth["top_tokens"] = spread(tokens, torch.int64, language.vocabulary_size)
            truth["top_probabilities"] = spread(probabilities)
        if self.next_token:
            if not on_device:
                size = targets.numel() * (language.vocabulary_size + 1)
                _core.require_memory(4.0 * size, "a batch of next-token laws (top= keeps their likeliest)")
            truth["next_token"] = spread(language.next_token(prefixes, keep_on_device=on_device, **options))
        if self.log_probs:
            truth["log_probs"] = spread(language.token_log_probs(Ids(sentences), context=width, **options))
        return truth


class PackedDataset(_Batches):
    """Batches without padding: consecutive windows of the sentences laid end to end, each followed by T.

    Every token of the stream is a target once. A batch is a dict of tensors with a row for each window:

    - `inputs` and `targets`: up to `context` tokens, and the tokens that follow each.
    - `index` and `positions`: the number of each target's sentence, and the target's place in it.
    - `resume`, a pair: the `first` of a dataset that carries on once every rank has finished this step.

    `log_probs` adds the true log probability of each target, given only the inputs of its row so far.
    `labels` adds `hidden`. The other options are those of `SentenceDataset`.
    """

    def __init__(
        self,
        language: Language,
        *,
        context: int,
        batch_size: int = 32,
        seed: int = 0,
        first: int | tuple[int, int] = 0,
        corpus: Corpus | None = None,
        labels: bool = False,
        ancestors: int | None = None,
        log_probs: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        threads: int | None = None,
    ) -> None:
        stream = SentenceStream(language, seed, corpus, labels=labels, ancestors=ancestors)
        super().__init__(stream, batch_size, rank, world_size, threads)
        self.first, self.log_probs = Place.of(first), bool(log_probs)
        self.width = stream.window_width(count("context", context, least=1))
        self._reached = self.first, 0, self.first
        if log_probs:
            window_log_probs(language, np.empty((0, 1), np.int32), threads=threads)

    def _batch(self, step: int, rank: int, world_size: int, threads: int | None) -> Batch:
        size = self.batch_size * self.width
        place = self._place_after((step * world_size + rank) * size, threads)
        windows, draw = self._stream.windows(place, self.batch_size, self.width, threads)
        sizes = np.diff(draw.offsets) + 1
        streams = {name: with_ends(values, draw.offsets, IGNORE) for name, values in draw.of_tokens.items()}
        streams["index"] = np.repeat(draw.index, sizes)
        streams["positions"] = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        arrays = {"inputs": windows[:, :-1].copy(), "targets": windows[:, 1:]}
        for name, values in streams.items():
            arrays[name] = values[place.offset :][:size].reshape(-1, self.width, *values.shape[1:])
        batch: Batch = {name: _tensor(array) for name, array in arrays.items()}
        if self.log_probs:
            logs = window_log_probs(self.language, windows, threads=threads)
            batch["log_probs"] = torch.from_numpy(logs[:, 1:].astype(np.float32))
        return batch | {"resume": list(self._place_after((step + 1) * world_size * size, threads))}

    def _place_after(self, tokens: int, threads: int | None) -> Place:
        """Only sampling finds it, so the walk goes on from where the last one stopped."""
        first = Place.of(self.first)
        origin, passed, place = self._reached
        if origin != first or passed > tokens:
            passed, place = 0, first
        self._reached = first, tokens, self._stream.after(place, tokens - passed, threads)
        return self._reached[2]


def _tensor(array: NDArray[Any], device: str = "cpu") -> Any:
    return torch.from_numpy(np.require(array, np.int64, ("C", "W"))).to(device)


def _process_group() -> tuple[int, int] | None:
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    return None


def _launcher() -> tuple[int, int] | None:
    """The place that torchrun gives a process, which holds even before the group is set up."""
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return None
