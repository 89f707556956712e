"""Real language: books, treebanks, and the code length of language models against context."""

from .books import Match, PowerLaw, Text
from .context import ContextCurve, ContextFits, LawFit, language_curve, read_curve
from .models import model_curve
from .segmentation import icu_version, tokenize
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
