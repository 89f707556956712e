"""The papers' figures and claims, simulated again and carried to large N."""

from .build import Report, reproduce
from .verdicts import RULE, TOLERANCE, verdict

__all__ = ["RULE", "TOLERANCE", "Report", "reproduce", "verdict"]
