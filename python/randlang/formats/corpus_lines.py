"""Corpora of a sentence a line: as words, as JSON or as bracketed trees."""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO

from .. import _core
from ..corpus import numbered_alike
from . import Format, Source
from .derivations import IN_LINES, IN_TREES, read_json_trees

if TYPE_CHECKING:
    from ..corpus import Corpus
    from ..language import Language

# Far more than any chart can hold.
_LONGEST_LINE = 1 << 25
_TOKENS_FIELD = re.compile(r'\s*\{[^\n]*"tokens"\s*:\s*\[')
_OWN_LEAF = re.compile(r" ([^ ()]+)")
_TREE_PART = re.compile(r"\(\s*([^\s()]*)|(\))|([^\s()]+)", re.ASCII)


def _numbered_lines(source: Source) -> Iterator[tuple[int, str]]:
    return enumerate(source.lines(longest=math.inf if source.description else _LONGEST_LINE), start=1)


def _read_words(source: Source) -> Iterator[tuple[int, list[str]]]:
    for number, line in _numbered_lines(source):
        if source.description:  # Our own words may hold any space but the plain one.
            yield number, list(filter(None, line.split(" ")))
        else:
            yield number, line.replace("\ufeff", " ").split()


def _read_json(source: Source) -> Iterator[tuple[int, list[str]]]:
    for number, line in _numbered_lines(source):
        if not line.strip():
            continue
        try:
            tokens = json.loads(line.removeprefix("\ufeff"))["tokens"]
        except (ValueError, RecursionError, KeyError, TypeError):
            tokens = None
        if not isinstance(tokens, list) or not set(map(type, tokens)) <= {str, int}:
            raise ValueError(
                f'{source.name}, line {number}: expected a whole object like {{"tokens": [...]}}'
            )
        yield number, list(map(str, tokens))


def _read_leaves(source: Source) -> Iterator[tuple[int, list[str]]]:
    labels: list[str] = []
    words: list[str] = []
    first = 0
    for number, line in _numbered_lines(source):
        if source.description and not labels and line.count("(") == line.count(")"):
            yield number, _OWN_LEAF.findall(line)  # We write a tree a line.
            continue
        for label, closing, word in _TREE_PART.findall(line):
            if not (closing or word):
                first = first if labels else number
                labels.append(label)
            elif not labels:
                raise ValueError(f"{source.name}, line {number}: {closing or word!r} is outside any tree")
            elif word:
                words.append(word)
            else:
                labels.pop()
                if not labels:
                    yield first, words
                    words = []
    if labels:
        raise ValueError(f"{source.name}, line {first}: this tree is never closed")


@contextmanager
def _write(
    style: _core.TextFormat, language: "Language", file: BinaryIO, about: dict[str, Any]
) -> Iterator[Callable[["Corpus"], None]]:
    if about["derivations"] and style == _core.TextFormat.WORDS:
        raise ValueError("text cannot hold derivations: choose trees, jsonl or parquet")
    about["derivations"] |= style == _core.TextFormat.TREES
    if style != _core.TextFormat.JSON:
        require_distinct(language.word_names or (), IN_TREES if style == _core.TextFormat.TREES else IN_LINES)
    # Like a random grammar's, the words of a layered ensemble are numbers in JSON, and not strings.
    layered = getattr(language._source, "layered", None)
    numbers = layered and style == _core.TextFormat.JSON and numbered_alike(language.word_names or (), ())
    yield lambda part: part._core.write_text(
        style, part._names[0], () if numbers else part._names[1], file.write
    )


def require_distinct(names: tuple[str, ...], spelling: dict[int, str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(name.translate(spelling), name)) != name:
            raise ValueError(f"the words {other!r} and {name!r} would be written alike: choose jsonl")


FORMATS = [
    Format(
        "text",
        "corpus",
        "a corpus of a sentence a line",
        (".txt",),
        readers={"corpus": _read_words},
        write=partial(_write, _core.TextFormat.WORDS),
    ),
    Format(
        "jsonl",
        "corpus",
        "a corpus in JSON Lines",
        (".jsonl", ".ndjson"),
        recognise=_TOKENS_FIELD.match,
        readers={"corpus": _read_json, "trees": read_json_trees},
        write=partial(_write, _core.TextFormat.JSON),
    ),
    Format(
        "trees",
        "trees",
        "a file of bracketed trees",
        (".trees", ".mrg", ".ptb"),
        readers={"corpus": _read_leaves, "trees": Source.text},
        write=partial(_write, _core.TextFormat.TREES),
    ),
]
