"""Corpora on disk: writing them, and reading any of them back."""

from .reading import Line, read_corpus, sentences_in, sentences_of
from .writing import corpus_formats, write_corpus

__all__ = ["Line", "corpus_formats", "read_corpus", "sentences_in", "sentences_of", "write_corpus"]
