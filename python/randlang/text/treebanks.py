"""Treebanks: their rule statistics, their temperatures and the grammar that they induce."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

from .. import _core, formats, measure
from .._arguments import count, seed_value, thread_count
from .._progress import ProgressOption, progress_line
from ..corpus import Corpus
from ..formats import brackets
from ..language import Language
from ..language.results import Parses
from ..language.sentences import listed
from ..language.word_classes import classes_of
from ._reasons import Reasons
from .files import Paths, describe, find_files
from .parseval import evaluate
from .segmentation import require_string

SUFFIXES = brackets.FORMATS[0].suffixes


@dataclass(frozen=True)
class Temperature:
    """x or y, with its 90% interval from `low` to `high`.

    `value` is None if the counts are as cold or as warm as the model can give; then `low` is 0 or `high` is
    infinite. `size` is the N or T assumed. `index` is the Poisson–Dirichlet index of greatest likelihood,
    and `uncalibrated` the temperature that it gives by itself.
    """

    value: float | None
    low: float
    high: float
    size: int
    index: float
    uncalibrated: float


class Treebank:
    """Trees in Penn Treebank brackets. Make one with `read` or `from_string`."""

    def __init__(self, core: _core.Treebank, name: str, encoding: str | None) -> None:
        if not core.trees:
            raise ValueError(f"{name}: there is no tree")
        self._core, self.name, self.encoding = core, name, encoding

    @classmethod
    def read(
        cls,
        paths: Paths,
        *,
        strip_tags: bool = False,
        encoding: str | None = None,
        progress: ProgressOption = None,
    ) -> Self:
        """A file, a folder or several, as one treebank. With `strip_tags`, NP-SBJ-1 is read as NP."""
        files = find_files(paths, SUFFIXES)
        encodings: dict[str, None] = {}

        def texts() -> Iterator[tuple[str, str, bool]]:
            for done, file in enumerate(files):
                report(done, len(files))
                with formats.open_as(file, "trees", default="brackets", encoding=encoding) as source:
                    yield brackets.in_penn_dialect(source.read(), file)
                encodings[source.encoding] = None

        with progress_line("reading", progress) as report:
            core = _core.Treebank.read(texts(), bool(strip_tags))
        return cls(core, describe(files), ", ".join(encodings))

    @classmethod
    def from_string(cls, text: str, *, strip_tags: bool = False, name: str = "trees") -> Self:
        """Like `read`, for trees in memory."""
        require_string(text)
        return cls(
            _core.Treebank.read([brackets.in_penn_dialect(text.encode().decode(), name)], bool(strip_tags)),
            name,
            None,
        )

    def __len__(self) -> int:
        return self._core.trees

    @property
    def leaves(self) -> int:
        """The number of words in all the trees."""
        return self._core.leaves

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The word types, as they are written. The tokens of `corpus` index them."""
        return tuple(self._core.words())

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The distinct labels, before binarisation."""
        return tuple(self._core.labels())

    @cached_property
    def distinct_rules(self) -> int:
        """Before binarisation, word rules included."""
        return self._core.distinct_rules()

    @cached_property
    def _binary(self) -> tuple[Corpus, tuple[str, ...]]:
        corpus, symbols = self._core.binarised()
        return Corpus(corpus, tuple(symbols), self.words), tuple(symbols)

    @property
    def corpus(self) -> Corpus:
        """The binarised trees, with the names of their words and symbols."""
        return self._binary[0]

    @property
    def symbols(self) -> tuple[str, ...]:
        """The names of the hidden symbols of `corpus`."""
        return self._binary[1]

    def sentences(self) -> list[list[str]]:
        """The words of each tree."""
        return listed(self.corpus)

    def trees(self) -> list[str]:
        """Each tree on one line, as it was read: without empty elements, and not binarised."""
        return _core.bracketed_trees(self._core)

    def language(self, *, for_parsing: bool = False) -> Language:
        """The grammar of the trees as they are written, each rule weighted by its count.

        `for_parsing` gives one that parses new sentences: it is smoothed and markovised, its symbols know
        their parents, and classes stand for the words that it lacks.
        """
        if not for_parsing:
            return Language._from_source(self._core.language())
        is_known = set(self.words).__contains__
        classes = [classes_of(word, is_known) for word in self.words]
        return Language._from_source(_core.parsing_language(self._core, classes))

    def evaluate(self, parses: Parses | Iterable[str | None]) -> dict[str, Any]:
        """PARSEVAL's scores, from 0 to 100, for parses of `sentences()`, by evalb's usual conventions.

        `parses` is what `Language.parse` returns, or trees in brackets with None or "()" for no parse.
        """
        return evaluate(self.trees(), parses)

    def measurements(self, *, threads: int | None = None) -> dict[str, Any]:
        """Rule growth, spectra, entropies and Q2 of the binarised trees, from `randlang.measure.counted`."""
        return measure.counted(self.corpus, what=("rules", "words", "entropy", "overlap"), threads=threads)

    def estimate_x(self, *, N: int | None = None, seed: int = 0, threads: int | None = None) -> Temperature:
        """The likeliest x. N defaults to the number of symbols after binarisation; `seed` has no effect."""
        return self._estimate(False, None if N is None else count("N", N), seed, threads)

    def estimate_y(self, *, T: int | None = None, seed: int = 0, threads: int | None = None) -> Temperature:
        """The likeliest y. T defaults to the vocabulary implied by how often two symbols share a word."""
        return self._estimate(True, None if T is None else count("T", T), seed, threads)

    def _estimate(self, surface: bool, size: int | None, seed: int, threads: int | None) -> Temperature:
        seed_value(seed)
        t = _core.estimate_temperature(self.corpus._core, surface, size, thread_count(threads))
        return Temperature(t.value, t.low, t.high, t.size, t.index, t.uncalibrated)

    def summary(
        self, *, N: int | None = None, T: int | None = None, seed: int = 0, threads: int | None = None
    ) -> dict[str, Any]:
        """Every figure by name. A temperature that the trees cannot give is None, and "reasons" says why."""
        for name, size, least in (("N", N, len(self.symbols)), ("T", T, len(self.words))):
            if size is not None:
                count(name, size, least=least, bits=30)
        options: dict[str, Any] = {"seed": seed_value(seed), "threads": threads}
        binarised = self.measurements(threads=threads)
        reasons = Reasons()
        x = reasons.attempt("x", lambda: self.estimate_x(N=N, **options))
        y = reasons.attempt("y", lambda: self.estimate_y(T=T, **options))
        return {
            "file": self.name,
            "encoding": self.encoding,
            "trees": len(self),
            "leaves": self.leaves,
            "word_types": len(self.words),
            "labels": len(self.labels),
            "distinct_rules": self.distinct_rules,
            "empty_elements": self._core.dropped[0],
            "skipped": self._core.dropped[1],
            "binarised": {"symbols": len(self.symbols), **binarised},
            "x": x and asdict(x),
            "y": y and asdict(y),
            "reasons": dict(reasons),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (
            self.name,
            self.encoding,
            self.labels,
            self.words,
            self._core.nodes,
            self._core.dropped,
        )

    def __repr__(self) -> str:
        return f"<Treebank {self.name!r} of {len(self)} trees and {self.leaves} leaves>"


def _restored(name: str, encoding: str | None, *members: Any) -> Treebank:
    return Treebank(_core.Treebank.from_arrays(*members), name, encoding)
