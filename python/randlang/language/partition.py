"""Partition functions and the saddle point."""

from .base import LanguageBase


class Partition(LanguageBase):
    pass
