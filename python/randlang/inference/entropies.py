"""The entropy of a language, and how ambiguous it is."""

from dataclasses import dataclass

from .. import _core
from .._arguments import count, seed_value, thread_count
from .._progress import ProgressOption, metered
from ..language import Language, require_language


@dataclass(frozen=True)
class Entropy:
    """In nats a token, where the end of a sentence is a token too. Two errors cover 19 cases in 20."""

    value: float
    """The entropy of the words: the least loss that any model can have."""
    error: float
    ambiguity: float
    """The entropy of the derivation given the words."""
    ambiguity_error: float
    derivation: float
    """The entropy of the derivation, which is the sum of the other two."""
    derivation_error: float
    """0 where it is exact."""


def entropy(
    language: Language,
    tokens: float = 1e5,
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Entropy:
    """The entropy of a language that can be sampled and scored, and its ambiguity.

    About `tokens` words are parsed. Long sentences are parsed in parts, so their cost stays bounded.
    """
    require_language(language)
    request = count("tokens", tokens, least=1), seed_value(seed), thread_count(threads)
    found = metered("parsing", progress, _core.language_entropy, language._source, *request)
    return Entropy(*(number for one in found for number in (one.value, one.error)))
