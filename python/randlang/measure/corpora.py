"""What is counted in corpora."""

from typing import Any, TypeVar

from .. import _core
from .._arguments import count, seed_value, thread_count
from .._progress import ProgressOption, progress_line
from ..corpus import Corpus, numbered_alike
from ..language import Language
from ..language.base import _request
from .catalogue import DEFAULT, Results, What, selection

Kind = TypeVar("Kind")


def checked(name: str, value: Any, kind: type[Kind]) -> Kind:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def sampled(
    language: Language,
    *,
    tokens: float | None = None,
    sentences: float | None = None,
    branchings: float | None = None,
    what: What = DEFAULT,
    seed: int = 0,
    block_length: int = 3,
    distance: int = 16,
    rows: float | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Results:
    """Measure the corpus of `language.sample` as it is drawn. Errors are for this one grammar.

    With `branchings`, rules are counted among exactly that many, the first in pre-order. At most about
    `rows` heads are normalised (default: 4096, or a hundredth of the words); where there are more, entropies
    come from a random sample of the rules used, and their errors say so.
    """
    source = checked("language", language, Language)._source
    request = _request(sentences, tokens, seed, 0, True, threads)
    chosen = selection(what, branchings, block_length, distance, rows)
    with progress_line("measuring", progress) as report:
        return _core.measure_source(source, request, chosen, report)


def counted(
    corpus: Corpus,
    *,
    what: What = DEFAULT,
    branchings: float | None = None,
    block_length: int = 3,
    distance: int = 16,
    threads: int | None = None,
) -> Results:
    """Measure a corpus by its counts alone. Without derivations only its words are measured."""
    chosen = selection(what, branchings, block_length, distance)
    return _core.measure_corpus(checked("corpus", corpus, Corpus)._core, chosen, thread_count(threads))


def overlap(first: Corpus, second: Corpus) -> Results:
    """Q2, q0 and q1 from two independent corpora with derivations, free of the bias of sampling noise."""
    names = [checked("each corpus", corpus, Corpus).symbol_names or () for corpus in (first, second)]
    if not numbered_alike(*names):
        raise ValueError("the corpora have different hidden symbols, so their rules cannot be compared")
    return _core.overlap(first._core, second._core)


def block_entropy(corpus: Corpus, k: int, *, hidden: bool = False) -> float:
    """H_s(k) of the words, or H_d(k) of the hidden symbols in pre-order. Refuses a corpus too small for k."""
    core = checked("corpus", corpus, Corpus)._core
    return _core.block_entropy(core, count("k", k, least=1, bits=31), bool(hidden))


def poisson(language: Language, *, branchings: float, seed: int = 0, threads: int | None = None) -> Results:
    """The Poisson formulas for p and p_k of one grammar at any N, estimated from much longer corpora."""
    source = checked("language", language, Language)._source
    n = count("branchings", branchings, least=1)
    return _core.poisson_rules(source, n, seed_value(seed), thread_count(threads))
