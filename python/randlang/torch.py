"""Endless batches of fresh sentences for PyTorch, with the truth that a model is trying to learn."""

import os
from collections.abc import Iterator
from itertools import count as count_from
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import count, seed_value
from ._device import device_name
from ._extras import needs_extra
from .corpus import Corpus
from .language import Language, require_language
from .language.sentences import Ids

with needs_extra("torch"):
    import torch
    from torch.utils.data import DataLoader, IterableDataset, get_worker_info

__all__ = ["IGNORE", "SentenceDataset"]

IGNORE = -100
"""Pads targets and labels. PyTorch's cross-entropy skips it by default."""

Batch = dict[str, Any]


class SentenceDataset(IterableDataset):  # type: ignore[misc]
    """The sentences of `language.sample(seed=seed, first=first)` in batches, dealt to the ranks in turn.

    Which sentences a rank gets, and in which order, does not depend on its DataLoader's workers.
    A batch is a dict of tensors with a row for each sentence. With T = `language.vocabulary_size`:

    - `inputs`: T, which marks the start, and then the words; padded with T.
    - `targets`: the words, and then T, which marks the end; padded with IGNORE.
    - `lengths`: the number of words. `index`: the number of the sentence.
    - `resume`, an int: the `first` of a dataset that carries on once every rank has finished this step.

    Rows are as long as the longest sentence needs, but at most `context`: later tokens are left out.
    `labels` adds `hidden`, the symbol that emitted each target, and `root`, as in `Corpus.roots`.
    `log_probs` adds the true log probability of each target, and `next_token` the true law over T + 1
    targets; both are padded with 0.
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
        labels: bool = False,
        log_probs: bool = False,
        next_token: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        device: Any = "cpu",
        threads: int | None = None,
    ) -> None:
        require_language(language)
        if (rank is None) != (world_size is None):
            raise ValueError("give both rank and world_size, or neither")
        self.language, self.seed, self.first = language, seed_value(seed), count("first", first)
        self.batch_size = count("batch_size", batch_size, least=1)
        self.context = None if context is None else count("context", context, least=1)
        self.labels, self.log_probs, self.next_token = bool(labels), bool(log_probs), bool(next_token)
        self.device, self.threads = device_name(device), threads
        self._given = (
            None if rank is None else (count("rank", rank), count("world_size", world_size, least=1))
        )
        self._inherited: tuple[int, int] | None = None
        if self._given and self._given[0] >= self._given[1]:
            raise ValueError(f"rank must be below world_size = {world_size}, not {rank}")
        # What cannot be done is refused here and not in a worker, and forked workers inherit the tables.
        language.sample(0, threads=threads)
        if log_probs or next_token or self.device != "cpu":
            language.token_log_probs([], device=device, threads=threads)

    def loader(self, **options: Any) -> Any:
        """A DataLoader that passes the batches on as they are. `options` are its own, such as num_workers."""
        return DataLoader(self, batch_size=None, **options)

    def __iter__(self) -> Iterator[Batch]:
        """Each new iterator starts at `first`."""
        worker = get_worker_info()
        return map(self.batch, count_from(worker.id, worker.num_workers) if worker else count_from())

    def batch(self, step: int) -> Batch:
        """This rank's batch number `step`."""
        rank, world_size = self._place()
        start = self.first + count("step", step) * world_size * self.batch_size
        first = start + rank * self.batch_size
        threads = 1 if self.threads is None and get_worker_info() else self.threads
        corpus = self.language.sample(
            self.batch_size, seed=self.seed, first=first, derivations=self.labels, threads=threads
        )
        arrays = self._arrays(corpus) | {"index": first + np.arange(self.batch_size)}
        batch: Batch = {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}
        if self.log_probs or self.next_token:
            batch |= self._truth(corpus, batch["targets"], threads)
        return batch | {"resume": start + world_size * self.batch_size}

    def _arrays(self, corpus: Corpus) -> dict[str, NDArray[Any]]:
        mark, lengths = self.language.vocabulary_size, np.diff(corpus.offsets)
        width = min(int(lengths.max()) + 1, self.context or np.iinfo(np.int64).max)
        _core.require_memory(
            48.0 * len(corpus) * width, f"a batch of {width} positions (context= limits them)"
        )
        places = np.arange(width)
        is_word = places < lengths[:, None]
        taken = (corpus.offsets[:-1, None] + places)[is_word]

        def spread(values: NDArray[Any], padding: int) -> NDArray[np.int64]:
            rows = np.full(is_word.shape, padding, np.int64)
            rows[is_word] = values[taken]
            return rows

        words = spread(corpus.tokens, mark)
        arrays: dict[str, NDArray[Any]] = {
            "inputs": np.insert(words[:, :-1], 0, mark, axis=1),
            "targets": np.where(places <= lengths[:, None], words, IGNORE),
            "lengths": lengths,
        }
        if self.labels:
            arrays |= {"hidden": spread(corpus.hidden, IGNORE), "root": corpus.roots.astype(np.int64)}
        return arrays

    def _truth(self, corpus: Corpus, targets: Any, threads: int | None) -> Batch:
        """What follows a prefix does not depend on later words, so long sentences cost only their context."""
        width, is_target = targets.shape[1], targets != IGNORE
        prefixes = [sentence[:width] for sentence in corpus]
        call = self.language.next_token if self.next_token else self.language.token_log_probs
        found = call(Ids(prefixes), device=self.device, keep_on_device=self.device != "cpu", threads=threads)
        rows = torch.from_dlpack(
            np.concatenate(found, dtype=np.float32) if isinstance(found, list) else found
        )
        wanted = np.concatenate([np.arange(len(prefix) + 1) < width for prefix in prefixes])
        if self.device == "cpu":
            _core.require_memory(
                4.0 * targets.numel() * rows[0].numel(), "a batch of next-token distributions"
            )
        truth = torch.zeros(targets.shape + rows.shape[1:], dtype=torch.float32, device=targets.device)
        truth[is_target] = rows[torch.from_numpy(wanted)].float()
        if not self.next_token:
            return {"log_probs": truth}
        if not self.log_probs:
            return {"next_token": truth}
        taken = truth.gather(2, targets.clamp(min=0)[..., None])[..., 0]
        return {"next_token": truth, "log_probs": torch.where(is_target, taken, 1).log()}

    def _place(self) -> tuple[int, int]:
        return self._given or _process_group() or self._inherited or _launcher() or (0, 1)

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker has no process group, so it is told its parent's place.
        return self.__dict__ | {"_inherited": _process_group() or self._inherited}


def _process_group() -> tuple[int, int] | None:
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    return None


def _launcher() -> tuple[int, int] | None:
    """The place that torchrun gives a process, which holds even before the group is set up."""
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return None
