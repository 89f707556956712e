"""The word statistics of a text, and the surface temperature that they imply."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, seed_value
from .._files import open_text
from .._tables import printable
from ..grammar import Grammar
from ..language import Language
from ._reasons import Reasons
from .files import Paths, describe, find_files, without_gutenberg
from .segmentation import check_unit, icu_version, require_string, segment

SUFFIXES = (".txt",)
# The number of distinct blocks grows with the text, so they are counted among this many tokens alone.
BLOCK_TOKENS = 400_000
SAMPLE_TOKENS = 1_000_000
_PIECE = 1 << 20

Range = tuple[int, int]


@dataclass(frozen=True)
class PowerLaw:
    """types = amplitude × tokens^exponent, or count = amplitude × rank^−exponent, fitted over `range`."""

    exponent: float
    error: float
    amplitude: float
    range: Range

    @classmethod
    def _from_core(cls, law: _core.PowerLaw) -> Self:
        return cls(law.exponent.value, law.exponent.error, law.amplitude, law.range)


@dataclass(frozen=True)
class Match:
    """The random language whose Heaps curve is closest to a text's.

    `misfit` is the root mean square gap in log types, and `at_limit` tells that y or N ended on a bound.
    """

    N: int
    T: int
    y: float
    misfit: float
    at_limit: bool
    language: Language = field(repr=False)
    _count: Callable[[], "Text"] = field(repr=False)

    def sample(self) -> "Text":
        """A corpus of the language, as long as the text but at most a million tokens, counted like it."""
        return self._count()

    def as_dict(self) -> dict[str, Any]:
        """The parameters of the grammar, with `misfit` and `at_limit`."""
        return self.language.grammar.parameters() | {"misfit": self.misfit, "at_limit": self.at_limit}


class Text:
    """What has been counted on a text. Make one with `read` or `from_string`. Curves are rows x and y.

    A fit for which the text is too short raises ValueError with the reason.
    """

    def __init__(
        self, core: _core.CountedText, name: str, unit: str, encoding: str | None, length: int
    ) -> None:
        self._core, self._block_length = core, length
        self.name, self.unit, self.encoding = name, unit, encoding

    @classmethod
    def read(
        cls,
        paths: Paths,
        *,
        unit: str = "words",
        encoding: str | None = None,
        block_length: int = 3,
        progress: Callable[[float, float], None] | None = None,
    ) -> Self:
        """A file, a folder or several, as one text. "-" is standard input, and any file may be gzipped.

        `unit` is "words", "characters" or "tokens". Memory follows the vocabulary.
        """
        files = find_files(paths, SUFFIXES)
        size = sum(os.path.getsize(file) for file in files if file != "-")
        encodings: dict[str, None] = {}

        def pieces() -> Iterator[bytes]:
            done = 0
            for file in files:
                with open_text(file, encoding=encoding) as stream:
                    for piece in without_gutenberg(stream):
                        data = piece.encode(errors="replace")
                        yield data
                        done += len(data)
                        if progress and done < size:
                            progress(done, size)
                encodings[stream.encoding] = None
                yield b"\n"

        name = describe(files)
        core = _count(pieces(), name, unit, block_length)
        return cls(core, name, unit, ", ".join(encodings), block_length)

    @classmethod
    def from_string(
        cls, text: str, *, unit: str = "words", block_length: int = 3, name: str = "text"
    ) -> Self:
        """Like `read`, for a text in memory."""
        require_string(text)
        pieces = without_gutenberg(text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
        core = _count((piece.encode(errors="replace") for piece in pieces), name, unit, block_length)
        return cls(core, name, unit, None, block_length)

    @property
    def tokens(self) -> int:
        """The length of the text."""
        return self._core.tokens

    @property
    def types(self) -> int:
        """The number of distinct tokens."""
        return self._core.types

    @cached_property
    def counts(self) -> NDArray[np.uint64]:
        """The count of each type, in falling order."""
        counts = self._core.ranked_counts()
        counts.flags.writeable = False
        return counts

    def most_common(self, n: int | None = None) -> list[tuple[str, int]]:
        """The n commonest types, or all, with their counts. Empty for a sample, whose words have no names."""
        words = self._core.commonest(self.types if n is None else count("n", n))
        return list(zip(words, self.counts[: len(words)].tolist(), strict=True))

    def heaps(self) -> NDArray[np.float64]:
        """Types against tokens, at ten points to a decade."""
        return self._core.heaps()

    def local_exponents(self) -> NDArray[np.float64]:
        """Rows: tokens, the Heaps exponent from half to twice as many, and its error."""
        return self._core.local_exponents().reshape(3, -1)

    def zipf(self) -> NDArray[np.float64]:
        """Count against rank, at ten points to a decade."""
        return self._core.zipf()

    def spectrum(self, *, binned: bool = False) -> NDArray[np.float64]:
        """The number of types that occur exactly k times, against k; `binned` averages over bins in log k."""
        return self._core.spectrum(bool(binned))

    def block_entropies(self, *, observed: bool = False) -> NDArray[np.float64]:
        """Nats per token against block length, in the first 400,000 tokens, while these are enough.

        With `observed`, the entropy of the frequencies seen, at every length. That is a lower bound.
        """
        return self._core.block_entropies(bool(observed))

    def fit_heaps(self, *, tokens: Range | None = None) -> PowerLaw:
        """On 50 log-spaced points; by default from token 1000 to the end."""
        return PowerLaw._from_core(self._core.fit_heaps(_range("tokens", tokens)))

    def fit_zipf(self, *, ranks: Range | None = None) -> PowerLaw:
        """By default on ranks 10 to 1000, or on every rank if there are fewer than 30 types."""
        return PowerLaw._from_core(self._core.fit_zipf(_range("ranks", ranks)))

    def fit_two_zipf(self) -> list[PowerLaw]:
        """The laws of common and of rare types, which meet at a fitted rank."""
        return [PowerLaw._from_core(law) for law in self._core.fit_two_zipf()]

    def paper_y(self, *, tokens: Range | None = None) -> _core.Estimate:
        """y from the Heaps exponent by the paper's relation, which peaks at 0.538 for y = 1/4."""
        return _core.paper_y(self._core.fit_heaps(_range("tokens", tokens)).exponent)

    def quenched_y(self, *, tokens: Range | None = None) -> _core.Estimate:
        """y from the Heaps exponent b by the quenched relation for an endless vocabulary, b = √(4y)."""
        return _core.quenched_y(self._core.fit_heaps(_range("tokens", tokens)).exponent)

    def best_match(
        self, *, N: int | None = None, T: int | None = None, tokens: Range | None = None, seed: int = 0
    ) -> Match:
        """Fits y, and N unless it is given. T is assumed: a million, or 20 times the types if more."""
        sizes = [None if size is None else count(name, size, least=2) for name, size in (("N", N), ("T", T))]
        core = self._core.best_match(
            self.fit_heaps(tokens=tokens).range, sizes[0], sizes[1], seed_value(seed)
        )
        best = core.ensemble
        language = Language(
            Grammar.random(best.N, x=best.x, T=best.T, y=best.y, seed=best.seed), root="uniform"
        )

        def sample() -> Text:
            counted = core.count(min(self.tokens, SAMPLE_TOKENS), self._block_length, BLOCK_TOKENS)
            return Text(counted, "random language", "tokens", None, self._block_length)

        return Match(best.N, best.T, best.y, core.misfit, core.at_limit, language, sample)

    def summary(self, *, tokens: Range | None = None, ranks: Range | None = None) -> dict[str, Any]:
        """Every figure by name. What the text cannot give is None, and "reasons" says why."""
        tokens, ranks = _range("tokens", tokens), _range("ranks", ranks)
        reasons = Reasons()
        late = (max(self.tokens // 10, 1000), max(self.tokens, 1001))
        laws = {
            "heaps": reasons.attempt("heaps", lambda: self.fit_heaps(tokens=tokens)),
            "late_heaps": reasons.attempt("late_heaps", lambda: self.fit_heaps(tokens=late)),
            "zipf": reasons.attempt("zipf", lambda: self.fit_zipf(ranks=ranks)),
        }
        laws["zipf_common"], laws["zipf_rare"] = reasons.attempt("two_zipf", self.fit_two_zipf) or (
            None,
            None,
        )
        summary: dict[str, Any] = {"file": self.name, "encoding": self.encoding, "unit": self.unit}
        summary |= {"icu": icu_version(), "tokens": self.tokens, "types": self.types}
        for name, law in laws.items():
            values = asdict(law) if law else {}
            summary |= {
                f"{name}_{key}": values.get(key) for key in ("exponent", "error", "amplitude", "range")
            }
        for name, relation in (("y_paper", self.paper_y), ("y_quenched", self.quenched_y)):
            y = reasons.attempt(name, partial(relation, tokens=tokens))
            summary |= {name: y.value if y else None, f"{name}_error": y.error if y else None}
        summary["block_tokens"] = self._core.block_tokens
        summary["block_entropies"] = self.block_entropies()[1].tolist()
        summary["observed_block_entropies"] = self.block_entropies(observed=True)[1].tolist()
        for curve in ("heaps", "local_exponents", "zipf", "spectrum"):
            summary[curve] = getattr(self, curve)().tolist()
        return summary | {
            "reasons": dict(reasons) if self.tokens else dict.fromkeys(reasons, "the text is empty")
        }

    def __repr__(self) -> str:
        return f"<Text {self.name!r} of {self.tokens} tokens and {self.types} types>"


def _count(pieces: Iterable[bytes], name: str, unit: str, block_length: int) -> _core.CountedText:
    length = count("block_length", block_length, least=1, bits=31)
    return _core.count_text(
        pieces, printable(str(name)), check_unit(unit), partial(segment, unit=unit), length, BLOCK_TOKENS
    )


def _range(name: str, ends: Any) -> Range | None:
    if ends is None:
        return None
    if np.shape(ends) != (2,) or not count(name, ends[0], least=1) < count(name, ends[1]):
        raise ValueError(f"{name} must be a range (first, last) that rises from 1 or more, not {ends!r}")
    return int(ends[0]), int(ends[1])
