"""Sample random grammars, measure them, and set the results beside the predictions."""

from .result import Simulation, output_files
from .run import simulate

__all__ = ["Simulation", "output_files", "simulate"]
