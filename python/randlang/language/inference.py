"""Probabilities, posteriors and parses."""

from .base import LanguageBase


class Inference(LanguageBase):
    pass
