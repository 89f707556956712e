"""The derivations of a corpus in JSON Lines or Parquet, as trees in brackets."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from . import Source

# How the core spells a name in a line of words, and in a tree.
IN_LINES = dict.fromkeys(range(ord(" ") + 1), "_")
IN_TREES = IN_LINES | {ord("("): "-LRB-", ord(")"): "-RRB-"}


def read_json_trees(source: Source) -> str:
    lines = ((f"line {number}", line) for number, line in enumerate(source.lines(), 1) if line.strip())
    return _from_derivations(lines, json.loads, source.description, source.name)


def read_parquet_trees(source: Source) -> str:
    from .corpus_parquet import footer_description, open_parquet

    with open_parquet(source) as file:
        rows = (row for batch in file.iter_batches(4096, use_threads=False) for row in batch.to_pylist())
        numbered = ((f"row {number}", row) for number, row in enumerate(rows, 1))
        return _from_derivations(numbered, dict, footer_description(file, source.name), source.name)


def _from_derivations(
    rows: Iterable[tuple[str, Any]], parse: Callable[[Any], Any], about: dict[str, Any] | None, name: str
) -> str:
    symbols, words = (about["language"].get(key) if about else None for key in ("symbols", "words"))
    trees = []
    for where, stored in rows:
        try:
            if "shape" not in (row := parse(stored)):
                break
            trees.append(_bracketed(row, symbols, words).encode())  # JSON may hold half of a character.
        except (StopIteration, LookupError, TypeError, ValueError, RecursionError):
            raise ValueError(f"{name}, {where}: expected a whole sentence with its derivation") from None
    else:
        return b"\n".join(trees).decode()
    raise ValueError(f"{name} is a corpus without binary derivations: sample it with --format trees")


def _bracketed(row: dict[str, Any], symbols: list[str] | None, words: list[str] | None) -> str:
    rules, leaves = iter(row["rules"]), zip(row["hidden"], row["tokens"], strict=True)
    # For each subtree still to come, the brackets that close after its last leaf.
    parts, closing = [], [0]
    for branches in row["shape"]:
        if branches:
            parts.append(f"({_spelled(next(rules)[0], symbols)}")
            closing += [closing.pop() + 1, 0]
        else:
            symbol, word = next(leaves)
            parts.append(f"({_spelled(symbol, symbols)} {_spelled(word, words)} )" + ")" * closing.pop())
    return " ".join(parts) or "()"


def _spelled(item: int | str, names: list[str] | None) -> str:
    return str(names[item] if names and isinstance(item, int) else item).translate(IN_TREES)
