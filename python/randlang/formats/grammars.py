"""Grammars, as text and in binary."""

from . import Format

FORMATS = [
    Format("rlg", "grammar", "a binary grammar (.rlg)", (".rlg",), rb"\x89RLG"),
    Format("pcfg", "grammar", "a grammar", (".pcfg", ".cfg")),
]
