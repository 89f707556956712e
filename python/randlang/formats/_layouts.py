"""Grammars laid out otherwise than NLTK's: weights in a column of their own, and words without quotes."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal

from .. import _core

ARROW = r"(?:-->|->|→|::=)"
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,9})?"
_WEIGHT, _HEAD = rf"(?P<weight>{_NUMBER})", rf"(?P<head>\S+?)\s*{ARROW}"
# Johnson's "0.5 S --> NP VP". The weight may be missing, or followed by a prior, which is not used.
WEIGHT_AND_ARROW = re.compile(rf"(?:{_WEIGHT}\s+(?:{_NUMBER}\s+)?)?{_HEAD}(?P<body>.*)")
# JHU's and BitPar's "0.5 S NP VP".
WEIGHT_FIRST = re.compile(rf"{_WEIGHT}\s+(?!{_NUMBER}\s|{ARROW})(?P<head>\S+)(?P<body>.*)")
# "S -> NP VP 0.5", also with "; 0.5", ": 0.5", "# 0.5" or "(0.5)".
WEIGHT_LAST = re.compile(rf"{_HEAD}(?P<body>.*?)\s(?P<mark>[#;:(])?\s?{_WEIGHT}\)?")
TABBED = re.compile(rf"(?P<head>\S+)\t(?P<body>.*)\t{_WEIGHT}")

_QUOTED = re.compile(r"""'[^']*'(?!\S)|"[^"]*"(?!\S)|\S+""")
_EMPTY_SIGNS = {"epsilon", "eps", "<eps>", "<epsilon>", "ϵ", "λ"}

Line = tuple[int, str]
Rule = tuple[str, list[tuple[str, bool]], float]


def rule_lines(text: str) -> Iterator[Line]:
    """Numbered lines, without the blank ones and the comments."""
    for number, found in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text), 1):
        line = found[1].replace("\ufeff", "").strip()
        if line and (line[0] != "#" or re.match(rf"#(\s+{ARROW}\s|\t\S+\t)", line)):
            yield number, line


def has_weights_last(text: str, name: str) -> bool:
    """NLTK's syntax allows such lines too, but would take the weights for symbols or comments."""
    found = []
    for _, line in rule_lines(text):
        if not (rule := WEIGHT_LAST.fullmatch(line)) or re.search(r"\s\||\[[^]]*\d\s*\]", rule["body"]):
            return False
        found.append(rule)
    if not all(rule["weight"].isdecimal() for rule in found):
        return True
    if not all(rule["mark"] for rule in found):
        raise ValueError(
            f"{name}: every rule ends in a whole number: write [3] for a weight, or '3' for a word"
        )
    return any(rule["mark"] != "#" for rule in found)


def layout_of(text: str) -> re.Pattern[str] | None:
    """For a text that is not in NLTK's syntax."""
    lines = [line for _, line in rule_lines(text)]
    if any((rule := WEIGHT_AND_ARROW.fullmatch(line)) and rule["weight"] for line in lines):
        return WEIGHT_AND_ARROW
    for layout in (WEIGHT_FIRST, TABBED) if lines else ():
        if (rule := layout.fullmatch(lines[0])) and rule["body"] and not re.search(ARROW, lines[0]):
            return layout
    return None


def read_layout(text: str, name: str, layout: re.Pattern[str]) -> _core.RuleList:
    rows = []
    for number, line in rule_lines(text):
        if not (rule := layout.fullmatch(line)):
            raise ValueError(f"{name}, line {number}: {line[:40]} is not laid out like the other rules")
        if (weight := rule["weight"] or "1").startswith("-"):
            raise ValueError(f"{name}, line {number}: the weight {weight} is negative; is it a log?")
        rows.append((number, rule["head"], rule["body"], _log(weight)))
    heads = {head for _, head, _, _ in rows}
    if "#" not in heads:
        rows = [(n, head, re.sub(r"\s#(\s.*|\w.*)?$", "", body), log) for n, head, body, log in rows]
    others = [item for _, _, body, _ in rows for item in _QUOTED.findall(body) if item not in heads]
    quoted = 2 * sum(map(_is_quoted, others)) > len(others)
    rules: list[Rule] = []
    for number, head, body, log in rows:
        items = [item for item in (_QUOTED.findall(body) if quoted else body.split()) if item != "ε"]
        if "|" in items and len(items) > 1:
            raise ValueError(f"{name}, line {number}: in this layout each alternative needs its own line")
        rules.append((head, _unquoted(items, heads) if quoted else [(item, False) for item in items], log))
    # In these layouts the lexicon often comes first.
    start = next((root for root in ("ROOT", "TOP", "START") if root in heads), rules[0][0])
    return _core.build_rules(rules if quoted else _with_bare_words(rules), start, ())


def _is_quoted(item: str) -> bool:
    return len(item) > 1 and item[0] == item[-1] in "'\""


def _unquoted(items: list[str], heads: set[str]) -> list[tuple[str, bool]]:
    kinds = [(item, item not in heads and _is_quoted(item)) for item in items]
    return [(item[1:-1], True) if word else (item, False) for item, word in kinds if not word or item[2:]]


def _log(weight: str) -> float:
    return math.log(value) if 1e-300 < (value := float(weight)) < 1e300 else float(Decimal(weight).ln())


def settle_undefined(listed: _core.RuleList, text: str, name: str) -> _core.RuleList:
    """In NLTK's syntax, undefined symbols are words if nothing is in quotes. Other notation is refused."""
    rules = listed.named_rules()
    heads = {head for head, _, _ in rules}
    items = dict.fromkeys(item for _, body, _ in rules for item in body)
    bare = not any(is_word for _, is_word in items)
    letters = bare and all(len(head) == 1 and head.isupper() for head in heads)
    for item in (item for item, is_word in items if not is_word and item not in heads):
        if slip := _slip(item, heads, bare, letters):
            lines = (number for number, line in rule_lines(text) if item in re.split(r"[\s|>]+", line))
            place = "".join(f", line {number}" for number in [*lines][:1])
            raise ValueError(f"{name}{place}: {item[:40]} {slip}; a word spelled so needs quotes")
    return _core.build_rules(_with_bare_words(rules), listed.start, ()) if bare else listed


def _with_bare_words(rules: list[Rule]) -> list[Rule]:
    heads = {head for head, _, _ in rules}
    is_bnf = all(head[0] == "<" for head in heads)

    def is_word(item: str, head: str, size: int) -> bool:
        # Treebanks have rules such as TO -> TO, which would say nothing if both were the symbol.
        return (item == head and size == 1) or not (item in heads or (is_bnf and re.fullmatch("<.+>", item)))

    return [(a, [(item, is_word(item, a, len(body))) for item, _ in body], log) for a, body, log in rules]


def _slip(item: str, heads: set[str], bare: bool, letters: bool) -> str | None:
    inner = item.strip("(){}*+?,;")
    if re.fullmatch(_NUMBER, inner.replace(",", ".")) and not item.isdecimal():
        return "looks like a weight, which is written as in [0.5]"
    if inner in heads or not (inner or bare or item == ","):
        return "looks like EBNF, whose groups, options and repeats must be spelled out as rules"
    if bare and item.lower() in _EMPTY_SIGNS:
        return "looks like an empty rule, which is written as ε or as nothing"
    if letters and heads.intersection(item) and not (item.istitle() and len(item) > 3):
        return "looks like several items, which need spaces between them"
    return None
