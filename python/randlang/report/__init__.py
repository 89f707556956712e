"""The papers' figures and claims, simulated again and carried to large N."""

from .build import Report, reproduce
from .claims import TOLERANCE, verdict

__all__ = ["TOLERANCE", "Report", "reproduce", "verdict"]
