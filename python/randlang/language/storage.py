"""Reading and writing languages."""

from .base import LanguageBase


class Storage(LanguageBase):
    pass
