"""Real language: books, treebanks, and the code length of language models against context."""

from .books import PowerLaw, Text
from .comparison import Comparison, compare
from .context import ContextCurve, ContextFits, LawFit, language_curve, read_curve
from .matches import Match, Placement
from .models import model_curve
from .segmentation import icu_version, tokenize
from .treebanks import Temperature, Treebank

__all__ = [
    "Comparison",
    "ContextCurve",
    "ContextFits",
    "LawFit",
    "Match",
    "Placement",
    "PowerLaw",
    "Temperature",
    "Text",
    "Treebank",
    "compare",
    "icu_version",
    "language_curve",
    "model_curve",
    "read_curve",
    "tokenize",
]
