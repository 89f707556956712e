"""Grammars: the weights of the rules a → b c and a → B."""

import os
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import DEFAULT_EPS_S, count, reals, seed_value, symbols, temperature, thread_count
from ._files import StrPath

BINARY_SUFFIX = ".rlg"


class Grammar:
    """Log weights X[a, b, c] and Y[a, B]. Make one with `random` or `from_log_weights`; it never changes."""

    def __init__(self, core: _core.Grammar) -> None:
        self._core = core

    @classmethod
    def random(
        cls,
        N: float,
        *,
        x: float | None = None,
        eps_d: float | None = None,
        T: float | None = None,
        y: float | None = None,
        eps_s: float | None = None,
        seed: int = 0,
    ) -> Self:
        """A grammar of the Random Language Model, for N and T up to 1e9. No weight is stored.

        X is normal with variance 1/(2 eps_d), and x = eps_d log N; likewise Y, with y = eps_s log T.
        Without T the words are the hidden symbols. With T but no y, eps_s is the papers' 0.01.
        A seed gives the same standard normals at every temperature, on every machine.
        """
        N = count("N", N, least=2)
        x = temperature(N, x=x, eps_d=eps_d)
        if T is None:
            if y is not None or eps_s is not None:
                raise ValueError("y and eps_s need T, the number of words")
            T, y = 0, 0.0
        else:
            T = count("T", T, least=2)
            y = temperature(T, y=y, eps_s=DEFAULT_EPS_S if y is None and eps_s is None else eps_s)
        return cls(_core.Grammar.random(_core.Ensemble(N, x, T, y, seed_value(seed))))

    @classmethod
    def from_log_weights(cls, X: ArrayLike, Y: ArrayLike | None = None) -> Self:
        """A grammar from X, of shape (N, N, N), and Y, of shape (N, T). -inf marks a missing rule."""
        X = reals("X", X)
        if X.ndim != 3 or len(set(X.shape)) != 1:
            raise ValueError(f"X must have shape (N, N, N), not {X.shape}")
        words = np.empty(0) if Y is None else reals("Y", Y)
        if Y is not None and (words.ndim != 2 or len(words) != len(X) or not words.size):
            raise ValueError(f"Y must have shape ({len(X)}, T), not {words.shape}")
        return cls(_core.Grammar.from_log_weights(len(X), X, words))

    @property
    def N(self) -> int:
        """The number of hidden symbols."""
        return self._core.symbols

    @property
    def T(self) -> int | None:
        """The number of words; None if the words are the hidden symbols."""
        return self._core.words if self._core.word_rules else None

    @property
    def x(self) -> float | None:
        """None, like `y` and `seed`, for a grammar made from arrays."""
        return ensemble.x if (ensemble := self._core.ensemble) else None

    @property
    def y(self) -> float | None:
        """The surface temperature; None without a word layer."""
        return ensemble.y if (ensemble := self._core.ensemble) and ensemble.T else None

    @property
    def seed(self) -> int | None:
        """The seed that, with N and T, names a random grammar."""
        return ensemble.seed if (ensemble := self._core.ensemble) else None

    def log_weight(self, a: ArrayLike, b: ArrayLike, c: ArrayLike) -> Any:
        """X[a, b, c] at any N: a float, or an array if the symbols are arrays, which broadcast."""
        return _look_up(self._core.rules, ("a", a, self.N), ("b", b, self.N), ("c", c, self.N))

    def log_word_weight(self, a: ArrayLike, word: ArrayLike) -> Any:
        """Y[a, word] at any N and T; arrays broadcast."""
        return _look_up(self._word_rules(), ("a", a, self.N), ("word", word, self._core.words), ("", 0, 1))

    def log_weights(self, *, threads: int | None = None) -> NDArray[np.float64]:
        """X, of shape (N, N, N), where it fits in memory."""
        return self._core.log_weights(thread_count(threads))

    def log_word_weights(self, *, threads: int | None = None) -> NDArray[np.float64]:
        """Y, of shape (N, T). Without T it is (N, N): 0 on the diagonal and -inf elsewhere."""
        return self._core.log_word_weights(thread_count(threads))

    def row_summary(self, a: int, *, words: bool = False) -> _core.RowSummary:
        """The normaliser, mean log weight, participation and entropy of the rules, or word rules, of a."""
        return (self._word_rules() if words else self._core.rules).summary(count("a", a, bits=32))

    def parameters(self) -> dict[str, Any]:
        """N, x, T, y and seed. For a random grammar, `Grammar.random(**parameters)` makes it again."""
        return {"N": self.N, "x": self.x, "T": self.T, "y": self.y, "seed": self.seed}

    def save(self, path: StrPath) -> None:
        """Write the binary format (.rlg). A random grammar is stored as its parameters and seed."""
        write_stored(path, _core.to_bytes(self._core), BINARY_SUFFIX)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """The grammar that `save` wrote, or the grammar of a saved language."""
        stored = read_stored(path)
        if isinstance(stored, _core.RuleLanguage):
            raise ValueError(f"{os.fspath(path)} holds a list of rules: open it with Language.read")
        return cls(stored.grammar if isinstance(stored, _core.Language) else stored)

    def __getstate__(self) -> bytes:
        return _core.to_bytes(self._core)

    def __setstate__(self, data: bytes) -> None:
        self._core = cast(_core.Grammar, _core.from_bytes(data))

    def _word_rules(self) -> _core.Rows:
        if self._core.word_rules is None:
            raise ValueError("this grammar has no word rules: its words are the hidden symbols")
        return self._core.word_rules

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value}" for name, value in self.parameters().items() if value is not None)
        return f"<Grammar from arrays, {given}>" if self.seed is None else f"Grammar.random({given})"


# The table of formats is imported on first use, so that `import randlang` stays quick.
def read_stored(
    path: StrPath, *, start: str | None = None, encoding: str | None = None
) -> _core.Grammar | _core.Language | _core.RuleLanguage:
    from .formats import open_as

    with open_as(path, "grammar", default="pcfg", encoding=encoding) as source:
        return cast(_core.Language, source.read(start=start))


def write_stored(path: StrPath, data: bytes, suffix: str) -> None:
    from ._outputs import write_output

    with write_output(path, suffix) as file:
        file.write(data)


def _look_up(rows: _core.Rows, *axes: tuple[str, ArrayLike, int]) -> Any:
    arrays = np.broadcast_arrays(*(symbols(*axis) for axis in axes))
    _core.require_memory(20.0 * arrays[0].size, "the array of weights")
    return rows.log_weights(*(array.ravel() for array in arrays)).reshape(arrays[0].shape)[()]
