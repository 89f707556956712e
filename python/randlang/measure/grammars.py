"""What is computed from a grammar, without sampling."""

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, thread_count
from ..corpus import Corpus
from ..grammar import Grammar
from ..language import Language
from .catalogue import DEFAULT, Results, What, selection
from .corpora import checked


def exact(
    language: Language,
    *,
    tokens: float | None = None,
    branchings: float | None = None,
    what: What = DEFAULT,
    distance: int = 16,
    forest: Corpus | None = None,
    threads: int | None = None,
) -> Results:
    """The values that `sampled` tends to, where the grammar fits in memory.

    Given `tokens` or `branchings`, counts of rules and words follow the Poisson formulas. Given a `forest`,
    the mean is over that corpus's trees and not over the tree law; the global measure needs one unless its
    trees are balanced.
    """
    chosen = selection(what, branchings, distance=distance)
    size = None if tokens is None else count("tokens", tokens, least=1)
    return _shares(language, forest, threads).measure(chosen, size, thread_count(threads))


def usage(
    language: Language, *, forest: Corpus | None = None, threads: int | None = None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each rule's share of the branchings, (N, N, N), and each word rule's share of the words, (N, T)."""
    core = _shares(language, forest, threads)
    N = language.grammar.N
    return core.rules.reshape(N, N, N), core.word_rules.reshape(N, -1)


def order_tensor(
    source: Language | Corpus, *, forest: Corpus | None = None, threads: int | None = None
) -> NDArray[np.float64]:
    """Q_abc, of shape (N, N, N): exact for a language, or as counted in a corpus with derivations."""
    if isinstance(source, Corpus):
        return _core.order_tensor(source._core)
    return _shares(source, forest, threads).order_tensor()


def sparsity(grammar: Grammar) -> Results:
    """The means of X² and Y². A random layer of over 2²² weights is estimated from a sample of them."""
    return _core.sparsities(checked("grammar", grammar, Grammar)._core)


def _shares(language: Language, forest: Corpus | None, threads: int | None) -> _core.RuleShares:
    core = checked("language", language, Language)._dense("an exact measurement")
    if forest is None:
        return _core.RuleShares(core, thread_count(threads))
    return _core.RuleShares(core, checked("forest", forest, Corpus)._core, thread_count(threads))
