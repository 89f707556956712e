"""Real language: books, treebanks, and the code length of language models against context."""

from .books import Match, PowerLaw, Text
from .context import ContextCurve, ContextFits, LawFit
from .segmentation import icu_version, tokenize
from .sources import language_curve, model_curve, read_curve
from .treebanks import Temperature, Treebank

__all__ = [
    "ContextCurve",
    "ContextFits",
    "LawFit",
    "Match",
    "PowerLaw",
    "Temperature",
    "Text",
    "Treebank",
    "icu_version",
    "language_curve",
    "model_curve",
    "read_curve",
    "tokenize",
]
