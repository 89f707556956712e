"""Averages over many grammars on a grid, kept in a folder that a later run resumes or extends."""

from ..experiment.average import average_curves, averages
from ..experiment.config import read_config
from ..experiment.store import read_sweep, write_table
from ..experiment.sweep import sweep
from .collapse import Collapse, fit_collapse
from .plotting import plot

__all__ = [
    "Collapse",
    "average_curves",
    "averages",
    "fit_collapse",
    "plot",
    "read_config",
    "read_sweep",
    "sweep",
    "write_table",
]
