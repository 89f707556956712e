"""`Language`, put together from one module for each group of methods."""

from .inference import Inference
from .partition import Partition
from .storage import Storage


class Language(Inference, Partition, Storage):
    """A distribution over sentences: a grammar with a tree law, a root and a measure, or a list of rules."""


def require_language(language: object) -> None:
    if not isinstance(language, Language):
        raise ValueError(f"language must be a Language, not {type(language).__name__}")
