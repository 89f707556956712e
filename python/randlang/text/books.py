"""The word statistics of a text, and the surface temperature that they imply."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, seed_value
from .._progress import ProgressOption, progress_line
from .._tables import printable
from ._reasons import Reasons
from .files import Paths, describe, find_files, open_prose, prose_in
from .gutenberg import without_gutenberg
from .matches import BLOCK_TOKENS, Match, Placement, known_sizes
from .segmentation import check_unit, icu_version, require_string, segment

SUFFIXES = (".txt",)
_PIECE = 1 << 20
_LONGEST_BLOCK = 64

Range = tuple[int, int]


@dataclass(frozen=True)
class PowerLaw:
    """types = amplitude × tokens^exponent, or count = amplitude × rank^−exponent, fitted over `range`.

    `error` is NaN if the text does not show how the exponent varies along it.
    """

    exponent: float
    error: float
    amplitude: float
    range: Range

    @classmethod
    def _from_core(cls, law: _core.PowerLaw) -> Self:
        return cls(law.exponent.value, law.exponent.error, law.amplitude, law.range)


class Text:
    """What has been counted on a text. Make one with `read` or `from_string`. Curves are rows x and y.

    A fit for which the text is too short raises ValueError with the reason.
    """

    def __init__(self, core: _core.WordCounts, words: bytes, name: str, unit: str, length: int) -> None:
        """`words` has a line for each type."""
        self._core, self._words, self._block_length = core, words, length
        self.name, self.unit = name, unit
        self.encoding: str | None = None
        self.format: str | None = None
        self._heaps_laws: dict[Range | None, _core.PowerLaw] = {}

    @classmethod
    def read(
        cls,
        paths: Paths,
        *,
        unit: str = "words",
        encoding: str | None = None,
        format: str | None = None,
        column: str | int | None = None,
        block_length: int = 3,
        progress: ProgressOption = None,
    ) -> Self:
        """A file, a folder or several, as one text. "-" is standard input, and any file may be compressed.

        `unit` is "words", "characters" or "tokens". Each file is read as what it is, unless `format` names
        another. `column` is the heading, or the number from 1, of the texts in a table.
        """
        files, length = find_files(paths, SUFFIXES), _block_length(block_length)
        sizes = [0 if file == "-" else os.path.getsize(file) for file in files]
        kinds: dict[tuple[str, str], None] = {}
        listed: Counter[str] = Counter()

        def pieces() -> Iterator[bytes]:
            done, total = 0, sum(sizes)
            for file, size in zip(files, sizes, strict=True):
                with open_prose(file, encoding, format) as source:
                    if isinstance(content := prose_in(source, column), Counter):
                        listed.update(content)
                    else:
                        for piece in content:
                            yield piece.encode(errors="replace")
                            report(done + size * (source.fraction() or 0), total)
                kinds[source.encoding, source.format.name] = None
                done += size
                yield b"\n"

        name = describe(files)
        with progress_line("reading", progress) as report:
            core, words = _count(pieces(), name, unit)
        if listed and core.tokens:
            raise ValueError(
                f"{name}: a list of counts has no order, and cannot be read together with a text"
            )
        text = cls(*(_count_list(listed, unit) if listed else (core, words)), name, unit, length)
        text.encoding, text.format = (", ".join(dict.fromkeys(names)) for names in zip(*kinds, strict=True))
        return text

    @classmethod
    def from_string(
        cls, text: str, *, unit: str = "words", block_length: int = 3, name: str = "text"
    ) -> Self:
        """Like `read`, for plain text in memory."""
        require_string(text)
        length = _block_length(block_length)
        pieces = without_gutenberg(text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
        return cls(
            *_count((piece.encode(errors="replace") for piece in pieces), name, unit), name, unit, length
        )

    @property
    def tokens(self) -> int:
        """The length of the text."""
        return self._core.tokens

    @property
    def types(self) -> int:
        """The number of distinct tokens."""
        return len(self._core.counts)

    @property
    def has_order(self) -> bool:
        """False for a list of counts."""
        return len(self._core.firsts) == self.types

    def first(self, tokens: int) -> Self:
        """The text cut to this length, which can be up to 400,000. A shorter text stays whole."""
        if count("tokens", tokens) >= self.tokens:
            return self
        if self.has_order and tokens > BLOCK_TOKENS:
            raise ValueError(f"{self.name}: a text can be cut to at most {BLOCK_TOKENS:,} tokens")
        return self._made_of(self._core.opening[: int(tokens)], self.name)

    def shuffled(self, *, seed: int = 0) -> Self:
        """The first 400,000 tokens in a random order."""
        return self._made_of(self._core.shuffled(seed_value(seed)), f"{self.name}, shuffled")

    def _made_of(self, types: NDArray[np.uint32], name: str) -> Self:
        if not self.has_order:
            raise ValueError("a list of counts does not tell the order of the words")
        core, names = _core.WordCounts.of(types), self._words.split(b"\n", BLOCK_TOKENS)
        words = b"\n".join(names[i] for i in types[core.firsts].tolist()) if self._words else b""
        text = type(self)(core, words, name, self.unit, self._block_length)
        text.encoding, text.format = self.encoding, self.format
        return text

    @cached_property
    def counts(self) -> NDArray[np.uint64]:
        """The count of each type, in falling order."""
        counts = np.sort(self._core.counts)[::-1].copy()
        counts.flags.writeable = False
        return counts

    def most_common(self, n: int | None = None) -> list[tuple[str, int]]:
        """The n commonest types, or all, with their counts. Empty for a sample, whose words have no names."""
        ranked, words = self._core.by_rank()[: n if n is None else count("n", n)], self._words.split(b"\n")
        names = [words[i].decode() for i in ranked.tolist()] if self._words else []
        return list(zip(names, self.counts[: len(names)].tolist(), strict=True))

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
        return self._block_entropies[bool(observed)].copy()

    @cached_property
    def _block_entropies(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return self._core.block_entropies(self._block_length)

    def fit_heaps(self, *, tokens: Range | None = None) -> PowerLaw:
        """On 50 log-spaced points; by default from token 1000 to the end."""
        return PowerLaw._from_core(self._heaps_law(tokens))

    def _heaps_law(self, tokens: Range | None) -> _core.PowerLaw:
        if (ends := _range("tokens", tokens)) not in self._heaps_laws:
            self._heaps_laws[ends] = self._core.fit_heaps(ends)
        return self._heaps_laws[ends]

    def fit_zipf(self, *, ranks: Range | None = None) -> PowerLaw:
        """By default on ranks 10 to 1000, or on every rank if there are fewer than 30 types."""
        return PowerLaw._from_core(self._core.fit_zipf(_range("ranks", ranks)))

    def fit_two_zipf(self) -> list[PowerLaw]:
        """The laws of common and of rare types, which meet at a fitted rank."""
        return [PowerLaw._from_core(law) for law in self._core.fit_two_zipf()]

    def place(self, *, N: int | None = None, T: int | None = None) -> Placement:
        """y, and the range that the word counts leave open. An N or T that is given is taken as known."""
        return Placement._from_core(self._core.place(*known_sizes(N, T)), self)

    def information(self) -> NDArray[np.float64]:
        """Rows: the distance of two tokens, their mutual information in nats, and its noise if there is none.

        Of the first 400,000 tokens. Only the 100 commonest types are told apart, or √tokens / 3 if fewer.
        """
        return self._core.information()

    def paper_y(self, *, tokens: Range | None = None) -> _core.Estimate:
        """y from the Heaps exponent by the paper's relation, which peaks at 0.538 for y = 1/4."""
        return _core.paper_y(self._heaps_law(tokens).exponent)

    def quenched_y(self, *, tokens: Range | None = None) -> _core.Estimate:
        """y from the Heaps exponent b by the quenched relation for an endless vocabulary, b = √(4y)."""
        return _core.quenched_y(self._heaps_law(tokens).exponent)

    def best_match(
        self, *, N: int | None = None, T: int | None = None, tokens: Range | None = None, seed: int = 0
    ) -> Match:
        """Fits y and N to the Heaps curve alone. T is assumed: a million, or 20 times the types if more."""
        core = self._core.best_match(
            self.fit_heaps(tokens=tokens).range, *known_sizes(N, T), seed_value(seed)
        )
        return Match._from_core(core, self)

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
        summary: dict[str, Any] = {"file": self.name, "encoding": self.encoding, "format": self.format}
        summary |= {"unit": self.unit, "icu": icu_version(), "tokens": self.tokens, "types": self.types}
        for name, law in laws.items():
            values = asdict(law) | {"error": _known(law.error)} if law else {}
            summary |= {
                f"{name}_{key}": values.get(key) for key in ("exponent", "error", "amplitude", "range")
            }
        for name, relation in (("y_paper", self.paper_y), ("y_quenched", self.quenched_y)):
            y = reasons.attempt(name, partial(relation, tokens=tokens))
            summary |= {name: y.value if y else None, f"{name}_error": _known(y.error) if y else None}
        summary["block_tokens"] = len(self._core.opening)
        summary["block_entropies"] = self.block_entropies()[1].tolist()
        summary["observed_block_entropies"] = self.block_entropies(observed=True)[1].tolist()
        for curve in ("heaps", "local_exponents", "zipf", "spectrum"):
            summary[curve] = getattr(self, curve)().tolist()
        return summary | {
            "reasons": dict(reasons) if self.tokens else dict.fromkeys(reasons, "the text is empty")
        }

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {
            "_heaps_laws": {},
            "_core": (self._core.counts, self._core.firsts, self._core.opening),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _core=_core.WordCounts.from_arrays(*state["_core"]))

    def __repr__(self) -> str:
        return f"<Text {self.name!r} of {self.tokens} tokens and {self.types} types>"


def _count(pieces: Iterable[bytes], name: str, unit: str) -> tuple[_core.WordCounts, bytes]:
    return _core.count_text(
        pieces, printable(str(name)), check_unit(unit), partial(segment, unit=unit), BLOCK_TOKENS
    )


def _count_list(entries: Counter[str], unit: str) -> tuple[_core.WordCounts, bytes]:
    """Entries are cut into tokens like any text, so "The" and "the" become one."""
    lines = segment("\n".join(entry.replace("\n", " ") for entry in entries).encode(), unit).split(b"\n")
    counts: Counter[bytes] = Counter()
    for line, times in zip(lines, entries.values(), strict=True):
        for word in line.split() if times else ():
            counts[word] += times
    count("the sum of the counts", counts.total(), bits=61)
    arrays = np.array(list(counts.values()), np.uint64), np.empty(0, np.uint64), np.empty(0, np.uint32)
    return _core.WordCounts.from_arrays(*arrays), b"\n".join(counts)


def _block_length(length: int) -> int:
    if count("block_length", length, least=1) > _LONGEST_BLOCK:
        raise ValueError(f"block_length must be from 1 to {_LONGEST_BLOCK}, not {length}")
    return int(length)


def _known(error: float) -> float | None:
    return None if math.isnan(error) else error


def _range(name: str, ends: Any) -> Range | None:
    if ends is None:
        return None
    if np.shape(ends) != (2,) or not count(name, ends[0], least=1) < count(name, ends[1]):
        raise ValueError(f"{name} must be a range (first, last) that rises from 1 or more, not {ends!r}")
    return int(ends[0]), int(ends[1])
