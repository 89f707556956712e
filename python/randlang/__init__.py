"""Exact, fast sampling, inference and theory for the Random Language Model."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._core import Estimate, instruction_set
from ._core import stream_version as STREAM_VERSION
from ._core import version as __version__

__all__ = [
    "STREAM_VERSION",
    "Balanced",
    "Bernoulli",
    "Corpus",
    "DenseLanguage",
    "Estimate",
    "FixedLength",
    "Grammar",
    "Language",
    "LayeredLanguage",
    "RuleLanguage",
    "SaddlePoint",
    "Simulation",
    "Thermodynamics",
    "TreeLaw",
    "__version__",
    "corpus_overlap",
    "ensembles",
    "evaluate",
    "gaussian",
    "inference",
    "instruction_set",
    "measure",
    "noise",
    "read_corpus",
    "read_sweep",
    "reproduce",
    "simulate",
    "sweep",
    "sweeps",
    "text",
    "theory",
    "write_corpus",
    "write_nanogpt",
]

# These load on first use, so that `import randlang` and `randlang --help` do without NumPy.
_MODULES = (
    "ensembles",
    "gaussian",
    "huggingface",
    "inference",
    "measure",
    "noise",
    "sweeps",
    "text",
    "theory",
    "torch",
)
_MEMBERS = {
    "Balanced": "trees",
    "Bernoulli": "trees",
    "Corpus": "corpus",
    "DenseLanguage": "language",
    "FixedLength": "trees",
    "Grammar": "grammar",
    "Language": "language",
    "LayeredLanguage": "language",
    "RuleLanguage": "language",
    "SaddlePoint": "language.saddle_point",
    "Simulation": "experiment.simulation",
    "Thermodynamics": "language.partition",
    "TreeLaw": "trees",
    "corpus_overlap": "corpus_files.overlap",
    "evaluate": "training.evaluation",
    "read_corpus": "corpus_files",
    "read_sweep": "sweeps",
    "reproduce": "report",
    "simulate": "experiment.simulate",
    "sweep": "sweeps",
    "write_corpus": "corpus_files",
    "write_nanogpt": "corpus_files.nanogpt",
}

if TYPE_CHECKING:
    from . import ensembles, gaussian, inference, measure, noise, sweeps, text, theory
    from .corpus import Corpus
    from .corpus_files import read_corpus, write_corpus
    from .corpus_files.nanogpt import write_nanogpt
    from .corpus_files.overlap import corpus_overlap
    from .experiment.simulate import simulate
    from .experiment.simulation import Simulation
    from .grammar import Grammar
    from .language import DenseLanguage, Language, LayeredLanguage, RuleLanguage
    from .language.partition import Thermodynamics
    from .language.saddle_point import SaddlePoint
    from .report import reproduce
    from .sweeps import read_sweep, sweep
    from .training.evaluation import evaluate
    from .trees import Balanced, Bernoulli, FixedLength, TreeLaw
else:

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return import_module(f"{__name__}.{name}")
        if name in _MEMBERS:
            return globals().setdefault(name, getattr(import_module(f"{__name__}.{_MEMBERS[name]}"), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
