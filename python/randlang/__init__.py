"""Exact, fast sampling, inference and theory for the Random Language Model."""

from importlib import import_module
from typing import Any

from ._core import Estimate, instruction_set
from ._core import stream_version as STREAM_VERSION
from ._core import version as __version__
from .corpus import Corpus
from .grammar import Grammar
from .language import Language
from .trees import Balanced, Bernoulli, FixedLength

__all__ = [
    "STREAM_VERSION",
    "Balanced",
    "Bernoulli",
    "Corpus",
    "Estimate",
    "FixedLength",
    "Grammar",
    "Language",
    "__version__",
    "instruction_set",
]

# Loaded on first use, so that `import randlang` stays quick.
_MODULES = ("gaussian", "inference", "measure", "sweeps", "text", "theory", "torch")
_FUNCTIONS = {
    "write_corpus": "corpus_files",
    "simulate": "simulation",
    "sweep": "sweeps",
    "read_sweep": "sweeps",
    "reproduce": "report",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _FUNCTIONS:
        return getattr(import_module(f"{__name__}.{_FUNCTIONS[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
