"""Ways to observe a sentence: each corrupts tokens, and turns what was seen into likelihoods.

Tokens are a corpus, a list of sentences, or an array of ids of any shape. Likelihoods add an axis for the
words. Sentences whose lengths differ give a list of arrays. One seed follows one path as the noise grows.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import count, detached, real, reals, seed_value, symbols
from .corpus import Corpus
from .language.evidence import LogLikelihoods

__all__ = ["Epsilon", "GaussianDiffusion", "LogLikelihoods", "Masking", "UniformDiffusion"]

Shaper = Callable[[NDArray[Any]], Any]


@dataclass(frozen=True)
class _Process:
    words: int
    _: KW_ONLY
    dtype: DTypeLike = np.float64

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", count("words", self.words, least=1, bits=31))
        if self.dtype not in (np.float32, np.float64, "float32", "float64", float):
            raise ValueError(f"dtype must be NumPy's float32 or float64, not {self.dtype}")
        for name in vars(self).keys() - {"words", "dtype"}:
            if not 0 <= (value := real(name, getattr(self, name))) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {value}")
            object.__setattr__(self, name, value)

    def _ids(self, tokens: Any) -> tuple[NDArray[np.uint32], Shaper]:
        flat, shaped = _joined(tokens)
        return symbols("tokens", flat, self.words), shaped

    def _replaced(self, tokens: Any, share: float, words: int, seed: int) -> Any:
        ids, shaped = self._ids(tokens)
        return shaped(_core.replace_tokens(ids, share, words, seed_value(seed)).reshape(ids.shape))

    def _peaked(self, tokens: Any, spread: float) -> Any:
        """1 − spread on each token, and `spread` shared among all the words."""
        ids, shaped = self._ids(tokens)
        dtype: np.dtype[Any] = np.dtype(self.dtype)
        if 0 < spread / self.words < np.finfo(dtype).tiny:
            raise ValueError(f"a noise of {spread} is too small for {dtype}")
        _core.require_memory(float(ids.size * self.words * dtype.itemsize), "the array of likelihoods")
        rows = np.full((*ids.shape, self.words), spread / self.words, dtype)
        np.put_along_axis(rows, ids[..., None], 1 - spread + spread / self.words, -1)
        return shaped(rows)


@dataclass(frozen=True)
class Masking(_Process):
    """Each token is hidden, as MASK, with probability `share`."""

    share: float = 0.0

    def corrupt(self, tokens: Corpus | ArrayLike, *, seed: int = 0) -> Any:
        """The tokens, some of them masked."""
        return self._replaced(tokens, self.share, 0, seed)

    def likelihoods(self, seen: Corpus | ArrayLike) -> Any:
        """1 for every word where a token is None or MASK, and otherwise for that token alone."""
        flat, shaped = _joined(seen)
        seen = np.ma.asarray(flat)
        ids = seen.data
        if ids.dtype == object:
            ids = np.array(np.where(np.equal(ids, np.array(None)), _core.MASK, ids).tolist())
        if ids.dtype.kind in "SU":
            raise ValueError("seen must hold the ids of words, None or MASK, and not strings")
        masked = np.ma.getmaskarray(seen) | (ids == _core.MASK)
        rows = self._peaked(np.where(masked, 0, ids), 0)
        rows[masked] = 1
        return shaped(rows)


@dataclass(frozen=True)
class Epsilon(_Process):
    """The ε-process of Sclocchi, Favero and Wyart (arXiv 2402.16991): true tokens, believed only in part."""

    eps: float

    def likelihoods(self, tokens: Corpus | ArrayLike) -> Any:
        """1 − eps + eps / words on the true token, and eps / words on the others."""
        return self._peaked(tokens, self.eps)


@dataclass(frozen=True)
class UniformDiffusion(_Process):
    """Each token is kept with probability `alpha_bar`, and otherwise drawn again from all the words."""

    alpha_bar: float

    def corrupt(self, tokens: Corpus | ArrayLike, *, seed: int = 0) -> Any:
        """The noisy tokens."""
        return self._replaced(tokens, 1 - self.alpha_bar, self.words, seed)

    def likelihoods(self, seen: Corpus | ArrayLike) -> Any:
        """P(the token seen | each word)."""
        return self._peaked(seen, 1 - self.alpha_bar)


@dataclass(frozen=True)
class GaussianDiffusion(_Process):
    """Each token becomes the vector √alpha_bar · one-hot + √(1 − alpha_bar) · standard normal noise."""

    alpha_bar: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha_bar == 1:
            raise ValueError("alpha_bar must be below 1: without noise, use Masking")

    def corrupt(self, tokens: Corpus | ArrayLike, *, seed: int = 0) -> Any:
        """The noisy vectors, with an axis for the words."""
        ids, shaped = self._ids(tokens)
        _core.require_memory(12.0 * ids.size * self.words, "the array of noisy vectors")
        noisy = _core.blur_tokens(ids, self.alpha_bar, self.words, seed_value(seed))
        return shaped(noisy.reshape(*ids.shape, self.words).astype(self.dtype, copy=False))

    def likelihoods(self, seen: ArrayLike) -> LogLikelihoods:
        """softmax(seen · √alpha_bar / (1 − alpha_bar)), kept as logarithms, which weak noise needs."""
        flat, shaped = _joined(seen)
        vectors = reals("seen", flat)
        if vectors.shape[-1:] != (self.words,):
            raise ValueError(f"seen must have a last axis of {self.words} words, not shape {vectors.shape}")
        logs = _core.blurred_log_likelihoods(vectors, self.alpha_bar, self.words).reshape(vectors.shape)
        return LogLikelihoods(shaped(logs.astype(self.dtype, copy=False)))


def _joined(given: Any) -> tuple[Any, Shaper]:
    """One array, and what gives a result its form. Sentences whose lengths differ are laid end to end."""
    given = detached(given)
    if isinstance(given, Corpus):
        lengths, flat = np.diff(given.offsets), given.tokens
        if len(np.unique(lengths)) < 2:
            return flat.reshape(len(lengths), lengths.max(initial=0)), np.asarray
    elif isinstance(given, list | tuple) and all(np.iterable(one) for one in given):
        if len(np.unique(lengths := np.array(list(map(len, given))))) < 2:
            return given, np.asarray
        # A masked array lists None.
        flat = np.concatenate([one.tolist() if hasattr(one, "filled") else one for one in given])
    else:
        return given, np.asarray
    return flat, lambda result: np.split(result, np.cumsum(lengths)[:-1])
