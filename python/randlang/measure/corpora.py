"""What is counted in corpora."""

from .. import _core
from .._arguments import count, seed_value, thread_count
from .._progress import Progress
from ..corpus import Corpus
from ..language import Language
from ..language.base import _request
from .plan import DEFAULT, Results, What, checked, checked_progress, make_plan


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
    progress: Progress | None = None,
) -> Results:
    """Measure the corpus of `language.sample` as it is drawn. Errors are for this one grammar.

    With `branchings`, rules are counted among exactly that many, the first in pre-order. At most about
    `rows` heads are normalised (default: 4096, or a hundredth of the words); where there are more, entropies
    come from a random sample of the rules used, and their errors say so.
    """
    return _core.measure_source(
        checked("language", language, Language)._source,
        _request(sentences, tokens, seed, 0, True, threads),
        make_plan(what, branchings, block_length, distance, rows),
        checked_progress(progress),
    )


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
    plan = make_plan(what, branchings, block_length, distance)
    return _core.measure_corpus(checked("corpus", corpus, Corpus)._core, plan, thread_count(threads))


def overlap(first: Corpus, second: Corpus) -> Results:
    """Q2, q0 and q1 from two independent corpora with derivations, free of the bias of sampling noise."""
    return _core.overlap(checked("first", first, Corpus)._core, checked("second", second, Corpus)._core)


def block_entropy(corpus: Corpus, k: int, *, hidden: bool = False) -> float:
    """H_s(k) of the words, or H_d(k) of the hidden symbols in pre-order. Refuses a corpus too small for k."""
    core = checked("corpus", corpus, Corpus)._core
    return _core.block_entropy(core, count("k", k, least=1, bits=31), bool(hidden))


def poisson(language: Language, *, branchings: float, seed: int = 0, threads: int | None = None) -> Results:
    """The Poisson formulas for p and p_k of one grammar at any N, estimated from much longer corpora."""
    source = checked("language", language, Language)._source
    n = count("branchings", branchings, least=1)
    return _core.poisson_rules(source, n, seed_value(seed), thread_count(threads))
