"""What a token is."""

import re
import unicodedata
from collections.abc import Iterable

from .. import _core

UNITS = {
    "words": _core.TextUnit.WORDS,
    "characters": _core.TextUnit.CHARACTERS,
    "tokens": _core.TextUnit.TOKENS,
}

_APOSTROPHES = "’‘ʼ＇"
# The mark of italics, the soft hyphen, direction marks, the word joiner and the byte-order mark.
_INVISIBLE = "_\u00ad\u200e\u200f\u2060\ufeff"
# Line ends are kept, since they tell the scanner which run a token came from.
_KEPT = re.compile(r"[\w\n]")
_TOKEN = re.compile(r"\S+|\n")


def icu_version() -> str:
    """The release of ICU that segments words. Counts for Chinese, Japanese and Thai depend on it."""
    import icu4py

    return str(icu4py.icu_version)


def check_unit(unit: str) -> _core.TextUnit:
    if not isinstance(unit, str) or unit not in UNITS:
        raise ValueError(f'unit must be "words", "characters" or "tokens", not {unit!r}')
    return UNITS[unit]


def require_string(text: object) -> None:
    if not isinstance(text, str):
        raise ValueError(f"text must be a string, not {type(text).__name__}")


def normalise(text: str) -> str:
    """NFC, case folded, with one kind of apostrophe and no underscores or invisible marks."""
    for mark in _APOSTROPHES:
        text = text.replace(mark, "'")
    for mark in _INVISIBLE:
        text = text.replace(mark, "")
    return unicodedata.normalize("NFC", unicodedata.normalize("NFC", text).casefold())


def segment(runs: bytes, unit: str) -> bytes:
    """The scanner's segmenter: for each line of `runs`, a line of tokens parted by spaces."""
    from icu4py.breakers import CharacterBreaker, WordBreaker

    text = runs.decode()
    if unit == "tokens":
        tokens: Iterable[str] = _TOKEN.findall(text)
    else:
        breaker = WordBreaker if unit == "words" else CharacterBreaker
        tokens = filter(_KEPT.search, breaker(normalise(text), ""))
    return " ".join(tokens).encode()


def tokenize(text: str, *, unit: str = "words") -> list[str]:
    """The tokens of a string, as `Text` counts them."""
    require_string(text)
    check_unit(unit)
    return segment(text.encode(errors="replace"), unit).decode().split()
