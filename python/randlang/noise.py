"""Ways to observe a sentence: each corrupts tokens, and turns what was seen into likelihoods.

Tokens are a corpus whose sentences have one length, or an array of ids of any shape. Likelihoods add an axis
for the words. One seed follows one path as the noise grows.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import count, real, reals, seed_value, symbols
from .corpus import Corpus
from .language.evidence import LogLikelihoods

__all__ = ["Epsilon", "GaussianDiffusion", "LogLikelihoods", "Masking", "UniformDiffusion"]


@dataclass(frozen=True)
class _Process:
    words: int
    _: KW_ONLY
    dtype: DTypeLike = np.float64

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", count("words", self.words, least=1, bits=31))
        if self.dtype not in (np.float32, np.float64, "float32", "float64", float):
            raise ValueError(f"dtype must be float32 or float64, not {self.dtype}")
        for name in vars(self).keys() - {"words", "dtype"}:
            if not 0 <= (value := real(name, getattr(self, name))) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {value}")
            object.__setattr__(self, name, value)

    def _ids(self, tokens: Any) -> NDArray[np.uint32]:
        return symbols("tokens", _stacked(tokens), self.words)

    def _peaked(self, ids: NDArray[Any], spread: float) -> NDArray[Any]:
        """1 − spread on each token, and `spread` shared among all the words."""
        dtype: np.dtype[Any] = np.dtype(self.dtype)
        if 0 < spread / self.words < np.finfo(dtype).tiny:
            raise ValueError(f"a noise of {spread} is too small for {dtype}")
        _core.require_memory(float(ids.size * self.words * dtype.itemsize), "the array of likelihoods")
        rows = np.full((*ids.shape, self.words), spread / self.words, dtype)
        np.put_along_axis(rows, ids[..., None], 1 - spread + spread / self.words, -1)
        return rows


@dataclass(frozen=True)
class Masking(_Process):
    """Each token is hidden, as MASK, with probability `share`."""

    share: float = 0.0

    def corrupt(self, tokens: Corpus | ArrayLike, *, seed: int = 0) -> NDArray[np.int32]:
        """The tokens, some of them masked."""
        ids = self._ids(tokens)
        return _core.replace_tokens(ids, self.share, 0, seed_value(seed)).reshape(ids.shape)

    def likelihoods(self, seen: Corpus | ArrayLike) -> NDArray[Any]:
        """1 for every word where a token is None or MASK, and otherwise for that token alone."""
        seen = np.ma.asarray(_stacked(seen))
        ids = seen.data
        if ids.dtype == object:
            ids = np.array(np.where(np.equal(ids, np.array(None)), _core.MASK, ids).tolist())
        masked = np.ma.getmaskarray(seen) | (ids == _core.MASK)
        rows = self._peaked(self._ids(np.where(masked, 0, ids)), 0)
        rows[masked] = 1
        return rows


@dataclass(frozen=True)
class Epsilon(_Process):
    """The ε-process of Sclocchi, Favero and Wyart (arXiv 2402.16991): true tokens, believed only in part."""

    eps: float

    def likelihoods(self, tokens: Corpus | ArrayLike) -> NDArray[Any]:
        """1 − eps + eps / words on the true token, and eps / words on the others."""
        return self._peaked(self._ids(tokens), self.eps)


@dataclass(frozen=True)
class UniformDiffusion(_Process):
    """Each token is kept with probability `alpha_bar`, and otherwise drawn again from all the words."""

    alpha_bar: float

    def corrupt(self, tokens: Corpus | ArrayLike, *, seed: int = 0) -> NDArray[np.int32]:
        """The noisy tokens."""
        ids = self._ids(tokens)
        return _core.replace_tokens(ids, 1 - self.alpha_bar, self.words, seed_value(seed)).reshape(ids.shape)

    def likelihoods(self, seen: Corpus | ArrayLike) -> NDArray[Any]:
        """P(the token seen | each word)."""
        return self._peaked(self._ids(seen), 1 - self.alpha_bar)


@dataclass(frozen=True)
class GaussianDiffusion(_Process):
    """Each token becomes the vector √alpha_bar · one-hot + √(1 − alpha_bar) · standard normal noise."""

    alpha_bar: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha_bar == 1:
            raise ValueError("alpha_bar must be below 1: without noise, use Masking")

    def corrupt(self, tokens: Corpus | ArrayLike, *, seed: int = 0) -> NDArray[Any]:
        """The noisy vectors, with an axis for the words."""
        ids = self._ids(tokens)
        _core.require_memory(12.0 * ids.size * self.words, "the array of noisy vectors")
        noisy = _core.blur_tokens(ids, self.alpha_bar, self.words, seed_value(seed))
        return noisy.reshape(*ids.shape, self.words).astype(self.dtype, copy=False)

    def likelihoods(self, seen: ArrayLike) -> LogLikelihoods:
        """softmax(seen · √alpha_bar / (1 − alpha_bar)), kept as logarithms, which weak noise needs."""
        vectors = reals("seen", seen)
        if vectors.shape[-1:] != (self.words,) or not np.isfinite(vectors).all():
            raise ValueError(f"seen must be finite, with a last axis of {self.words} words")
        logs = (vectors - vectors.max(-1, keepdims=True)) * (self.alpha_bar**0.5 / (1 - self.alpha_bar))
        logs -= np.log(np.exp(logs).sum(-1, keepdims=True))
        return LogLikelihoods(logs.astype(self.dtype, copy=False))


def _stacked(tokens: Any) -> Any:
    if not isinstance(tokens, Corpus):
        return tokens
    lengths = np.diff(tokens.offsets)
    if len(lengths) and np.ptp(lengths):
        raise ValueError("the sentences of this corpus differ in length: give them one at a time")
    return tokens.tokens.reshape(len(lengths), lengths[0] if len(lengths) else 0)
