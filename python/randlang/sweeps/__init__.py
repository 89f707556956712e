"""Averages over many grammars on a grid, kept in a folder that a later run resumes or extends."""

from .averages import average_curves, averages
from .config import read_config
from .plotting import plot
from .run import sweep
from .store import read_sweep, write_table

__all__ = ["average_curves", "averages", "plot", "read_config", "read_sweep", "sweep", "write_table"]
