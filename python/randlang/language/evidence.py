"""Inference from uncertain words: marginals, posterior samples, infilling and completion."""

import warnings
from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _core
from .._arguments import count, detached, seed_value, thread_count
from .._progress import ProgressOption, metered
from ..corpus import Corpus
from .inference import Inference, as_batch
from .results import Posterior, Reals

_NAMED_IMPOSSIBLE = 5


class LogLikelihoods:
    """Likelihoods given by their logarithms, which cannot underflow. As an array, it is their exponential."""

    def __init__(self, logs: ArrayLike) -> None:
        self.logs: Any = logs

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(np.exp(detached(self.logs)), dtype)


class Marginals(list[Any]):
    """An array (batch, nodes, symbols) for each depth: the root first, and the words last.

    Where trees vary it has only those two. An impossible observation has zeros throughout.
    """

    log_evidence: Any
    """For each observation, log Σ P(sentence) Π likelihood(word); -inf means impossible, and nothing else."""
    spans: Any = None
    """If asked for, a `Posterior` for each observation."""


class Evidence(Inference):
    """`likelihoods` has P(what was seen | word) for each position and word, on any scale.

    It is an array (batch, length, T), a list of arrays (length, T), or `LogLikelihoods` around either.
    `randlang.noise` makes the usual ones. Samples come with their derivations, `samples` for each
    observation in turn, and an impossible observation is refused.
    """

    def marginals(
        self,
        likelihoods: Any,
        *,
        spans: bool = False,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Marginals:
        """The posterior of every node, in the precision of the likelihoods, and the log evidence.

        One array (length, T) gives results without the batch's axis. `spans` adds the law of the symbol
        over every span, for trees that vary.
        """
        given = _read_likelihoods(likelihoods, self.vocabulary_size)
        levels, log_evidence, listed = metered(
            "denoising",
            progress,
            _core.marginals,
            self._scorer,
            *given[:3],
            bool(spans),
            thread_count(threads),
        )
        _warn_of_impossible(log_evidence)
        found = Marginals(self._own_depths(levels[:-1]))
        lengths = np.diff(given.offsets).tolist() if spans else []
        posteriors = [Posterior(length, *one) for length, one in zip(lengths, listed, strict=True)]
        if given.shape is not None and len(given.shape) == 2:
            found = Marginals(level[0] for level in found)
            found.append(levels[-1])
            found.log_evidence, found.spans = float(log_evidence[0]), posteriors[0] if spans else None
            return found
        words = levels[-1]
        found.append(words.reshape(given.shape) if given.shape else np.split(words, given.offsets[1:])[:-1])
        found.log_evidence, found.spans = log_evidence, posteriors if spans else None
        return found

    def sample_posterior(
        self,
        likelihoods: Any,
        *,
        samples: int = 1,
        seed: int = 0,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Corpus:
        """Clean sentences, drawn from the posterior of each observation."""
        given = _read_likelihoods(likelihoods, self.vocabulary_size)
        draws = _draws(samples, seed, threads)
        return self._corpus(
            metered("denoising", progress, _core.sample_posterior, self._scorer, *given[:3], draws)
        )

    def infill(
        self,
        sentences: Any,
        *,
        samples: int = 1,
        seed: int = 0,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Corpus:
        """The sentences with all their words that are None or MASK drawn together, given the others."""
        read, draws = self._read(as_batch(sentences), masks=True), _draws(samples, seed, threads)
        return self._corpus(metered("filling", progress, _core.infill, self._scorer, read, draws))

    def complete(
        self,
        prompts: Any,
        *,
        samples: int = 1,
        seed: int = 0,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Corpus:
        """Whole sentences, of any length, drawn given that they begin with the prompts. Masks are allowed."""
        read, draws = self._read(as_batch(prompts), masks=True), _draws(samples, seed, threads)
        return self._corpus(metered("completing", progress, _core.complete, self._scorer, read, draws))

    def valid_nodes(
        self, sentences: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Reals:
        """(sentences, L): the share of the nodes at each depth whose words some symbol there derives.

        Column 0 is the root: 1 for a sentence of the language. A missing word, None or MASK is invalid.
        It needs a layered grammar. Where trees vary, the other columns hold the greatest share of the words
        that lie in such pieces, without overlap.
        """
        read = self._read(as_batch(sentences), masks=True)
        shares = metered("parsing", progress, _core.valid_nodes, self._scorer, read, thread_count(threads))
        return shares.reshape(-1, self._layers().depth)

    def plateaus(
        self,
        *,
        sentences: float = 10_000,
        seed: int = 0,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> list[_core.Estimate]:
        """Entry l, from 0 to L, is the entropy of the last word given the s^l − 1 before it, in nats.

        It is summed exactly, with error 0, where that is quick, and otherwise averaged over `sentences`.
        It needs a layered grammar with a fixed tree.
        """
        draws = _core.Draws(count("sentences", sentences, least=2), seed_value(seed), thread_count(threads))
        return metered("scoring", progress, _core.plateaus, self._scorer, draws)

    def _layers(self) -> Any:
        return getattr(self._source, "layered", None)

    def _own_depths(self, levels: list[Any]) -> list[Any]:
        """The levels above the words, without what the core's general form adds."""
        source = self._source
        if (layers := self._layers()) and not layers.fixed:
            return [np.ascontiguousarray(levels[0][..., : layers.sizes[0]])]
        if isinstance(source, _core.Language) and isinstance(source.trees, _core.Balanced):
            return levels if source.grammar.word_rules else levels[:-1]
        return levels


class _Likelihoods(NamedTuple):
    values: NDArray[Any]
    offsets: NDArray[np.int64]
    logs: bool
    shape: tuple[int, ...] | None
    """None for a list of arrays whose lengths differ."""


def _read_likelihoods(likelihoods: Any, words: int) -> _Likelihoods:
    if logs := isinstance(likelihoods, LogLikelihoods):
        likelihoods = likelihoods.logs
    if isinstance(likelihoods, (list, tuple)) and len(set(map(_length, likelihoods))) != 1:
        parts = [_rows(part, words, (2,)) for part in likelihoods]
        offsets = np.cumsum([0, *map(len, parts)], dtype=np.int64)
        return _Likelihoods(np.concatenate(parts or [np.empty((0, words))]), offsets, logs, None)
    values = _rows(likelihoods, words, (2, 3))
    offsets = np.arange(len(values) + 1 if values.ndim == 3 else 2, dtype=np.int64) * values.shape[-2]
    return _Likelihoods(values, offsets, logs, values.shape)


def _length(part: Any) -> int:
    return len(part) if isinstance(part, Sized) else -1


def _rows(given: Any, words: int, dimensions: tuple[int, ...]) -> NDArray[Any]:
    if isinstance(given, LogLikelihoods) or (
        isinstance(given, (list, tuple)) and any(isinstance(part, LogLikelihoods) for part in given)
    ):
        raise ValueError(
            "put LogLikelihoods around the whole list: LogLikelihoods([one.logs for one in ...])"
        )
    array = np.asarray(detached(given))
    if array.dtype.kind not in "biuf":
        raise ValueError(f"likelihoods must hold real numbers, not {array.dtype}")
    if array.ndim not in dimensions or array.shape[-1] != words:
        raise ValueError(
            f"likelihoods must have shape (batch, length, {words}), not {array.shape}; "
            "randlang.noise makes them from tokens"
        )
    dtype = np.dtype(np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64)
    if array.dtype != dtype or not array.flags.c_contiguous:
        _core.require_memory(float(array.size * dtype.itemsize), "the array of likelihoods")
    return np.require(array, dtype, ("C", "A"))


def _draws(samples: int, seed: int, threads: int | None) -> _core.Draws:
    return _core.Draws(count("samples", samples, least=1), seed_value(seed), thread_count(threads))


def _warn_of_impossible(log_evidence: Reals) -> None:
    impossible = np.flatnonzero(log_evidence == -np.inf)
    if len(impossible):
        named = ", ".join(map(str, impossible[:_NAMED_IMPOSSIBLE])) + ", …" * (
            len(impossible) > _NAMED_IMPOSSIBLE
        )
        warnings.warn(
            f"{len(impossible)} of {len(log_evidence)} observations are impossible (index {named}): "
            "their marginals are 0, and their log_evidence is -inf",
            stacklevel=3,
        )
