"""Trees in brackets, in their dialects, and as `parse --json` writes them.

A "trees" reader returns the trees as text in brackets, each on the line where the file has it.
"""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from .. import _core
from . import Format, Source

_LABEL = r"[^\s()]+"
_BETWEEN_TREES = r"(?:\s|\ufeff|<[^<>\n]*>(?=[ \t]*\()|[#%*<;/].*)*+"
_TO_PENN = "convert it to Penn Treebank brackets"
# These would be misread, or refused for a bracket.
_FOREIGN = {
    r"(?:ID=.*\n)?\(<[TL] ": f"a CCGbank derivation (AUTO): {_TO_PENN}",
    rf"\(\w+ / {_LABEL}\s+:\w": "a graph in PENMAN notation, such as AMR, and holds no constituency tree",
    r"\( Root \((?:span|leaf) \d": f"an RST discourse tree: {_TO_PENN}",
    rf"(?:\({_LABEL}\s+)+\d+={_LABEL}\)[\s)]*(?:\({_LABEL}\s+)+\d+=": (
        f"in discbracket format, whose branches may cross: {_TO_PENN}, as with discodop treetransforms"
    ),
    r"(?:\\Tree\s*)?\[\.?[A-Z][\w'-]*\s*\[\.?[A-Z]": "a tree in square brackets: replace them by round ones",
    r"\d+\.\s*\[\d+\] \w+\(\w+:": f"in the format of the Sinica treebank: {_TO_PENN}",
}
_BRACKET_WORDS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def in_penn_dialect(text: str, name: str) -> tuple[str, str, bool]:
    """What the core reads: the text, its name, and whether it is of the Penn historical kind."""
    from .._tables import printable

    # Trees copied from a web page are spaced with no-break spaces. Elsewhere they lie inside words.
    if "\u00a0" in text and re.search(rf"\u00a0\s*\(|\({_LABEL}\u00a0", text):
        text = text.replace("\u00a0", " ")
    head = _from_first_tree(text[: 1 << 16].replace("\r", "\n"))
    if what := _foreign(head):
        raise ValueError(f"{name} is {what}")
    historical, start = _is_historical(head), head[:1000]
    if _has_words_in_brackets(start):
        text, historical = (
            re.sub(r"\(([^()\r\n]+)\)", lambda word: " " + "_".join(word[1].split()), text),
            True,
        )
    elif re.match(r"\(\s*\(", start) and _has_lemmas(start):
        text = re.sub(rf"\(({_LABEL} +{_LABEL}) +{_LABEL}\)", r"(\1)", text)
    return text, printable(str(name)), historical


def _from_first_tree(head: str) -> str:
    return re.sub(r"\A" + _BETWEEN_TREES, "", head)


def _foreign(start: str) -> str | None:
    return next((what for pattern, what in _FOREIGN.items() if re.match(pattern, start)), None)


def _is_historical(head: str) -> bool:
    """Its traces stand bare. A user's grammar may have a symbol ID, but its trees have labelled roots."""
    if "-NONE-" in head:
        return False
    if re.match(r"\(\s*\(", head) and any(f"({label} " in head for label in ("ID", "CODE", "METADATA")):
        return True
    return bool(
        re.search(r"\*(?:T|ICH|pro|PRO|con|exp|arb|0)\*", head) or re.search(r"\(ID \S+,\S*\d\)", head)
    )


def _has_words_in_brackets(start: str) -> bool:
    """As in (NN (word)). The empty nodes of a parse look alike, but are few, and mostly have sisters."""
    if not re.search(rf"\({_LABEL}\)", start):
        return False
    inner = re.findall(r"\(([^()]+)\)", start)
    bare = {words for words in inner if len(words.split()) == 1}
    if len(bare) <= max(len({*inner} - bare), 1) or re.search(
        rf"\({_LABEL}\s+{_LABEL}\s+\(|\)\s+[^\s()]", start
    ):
        return False
    return len(re.findall(rf"\({_LABEL}\s*\([^()]+\)\s*\)", start)) >= 0.8 * len(inner)


def _has_lemmas(start: str) -> bool:
    """As in AnCora's (tag word lemma)."""
    sizes = [len(words.split()) for words in re.findall(r"\(([^()]+)\)", start)]
    return sizes.count(3) > max(0.8 * len(sizes), 1)


def _is_brackets(head: str) -> bool:
    """Prose that opens with a parenthesis has words outside it; a formula has spaces inside its brackets."""
    start = _from_first_tree(head)[:2000]
    if _foreign(start):
        return True
    if not re.match(rf"(?:\(\s*\)|\(\(\)\)|\s)*(?:\(\s*)?\({_LABEL}\s", start):
        return False
    depth = trees = nested = 0
    for (part,) in map(re.Match.groups, re.finditer(r"(?m)(^[#%*<;/].*|\\[()]|[()]|[^\s()\\]+)", start)):
        if depth <= 0 and part[0] not in "(#%*<;/":
            return False
        depth += (part == "(") - (part == ")")
        trees, nested = trees + (part == ")" and not depth), nested or depth > 1
        if depth > 2 or trees > 2:
            return True
    return bool(nested)


def _sentences(text: str, name: str) -> Iterator[tuple[int, list[str]]]:
    import numpy as np

    source = in_penn_dialect(text.replace("\r\n", "\n").replace("\r", "\n"), name)
    bank = _core.Treebank.read([source], False)
    lines = (
        np.flatnonzero(np.frombuffer(source[0].encode(), np.uint8) == ord("\n")).searchsorted(bank.starts) + 1
    )
    corpus, words = bank.binarised()[0], np.array(bank.words(), object)
    sentences = np.split(words[corpus.tokens], corpus.offsets[1:])
    return zip(lines.tolist(), map(list, sentences), strict=False)


def _read_parses(source: Source) -> str:
    trees = []
    for number, line in enumerate(source.lines(), start=1):
        try:
            tree = (json.loads(line)["tree"] or "()") if line.strip() else ""
            trees.append(re.sub(b"[\r\n]", b" ", str.encode(tree)))  # JSON may hold half of a character.
        except (ValueError, RecursionError, KeyError, TypeError):
            raise ValueError(f'{source.name}, line {number}: expected a whole object with a "tree"') from None
    return b"\n".join(trees).decode()


def _readers(read: Any) -> dict[str, Any]:
    def sentences(source: Source) -> Iterator[tuple[int, list[str]]]:
        return _sentences(read(source), source.name)

    def text(source: Source, **_: Any) -> Iterator[str]:
        return (" ".join(map(_BRACKET_WORDS.get, words, words)) + "\n" for _, words in sentences(source))

    return {"trees": read, "corpus": sentences, "text": text}


FORMATS = [
    Format(
        "brackets",
        "trees",
        "a file of bracketed trees",
        (".mrg", ".ptb", ".psd", ".penn", ".parse", ".tree", ".trees"),
        recognise=_is_brackets,
        readers=_readers(Source.text),
    ),
    Format(
        "parses",
        "trees",
        "a file of parses in JSON Lines",
        recognise=partial(re.match, r'\s*\{[^\n]{0,200}"tree":\s*(?:"\s*\(|null|"")'),
        readers=_readers(_read_parses),
    ),
]
