"""The JSON layout of Allen-Zhu and Li's grammars, such as cfg3f.json of facebookresearch/PhysicsLM4."""

import json
import re
from typing import Any

from .. import _core
from .._arguments import count
from .._tables import printable
from ..language import LayeredLanguage
from . import Format, Source
from .grammars import started

_BYTES_PER_CHARACTER = 200.0
_NODES = r'"all"\s*:\s*\[\s*\[\s*\{[^{]*"children"'
_UNREAD = {"content_depth": "chooses its words by a hidden content", "ptb": "stands for a treebank's grammar"}


def _read(source: Source, start: str | None = None) -> _core.RuleLanguage:
    text = source.text()
    _core.require_memory(_BYTES_PER_CHARACTER * len(text), f"the grammar in {source.name}")
    try:
        language = _language(json.loads(text))._source
    except json.JSONDecodeError as error:
        raise ValueError(f"{source.name}, line {error.lineno}: damaged JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{source.name}: {printable(str(error))}") from None
    return language if start is None else started(language.rule_list, source.name, start)


def _language(config: Any) -> LayeredLanguage:
    """Words and symbols are named by their public numbers, which start at 1."""
    nodes, numbers = _rows(config, "all"), _rows(config, "idx")
    for key, what in _UNREAD.items():
        if config.get(key) is not None:
            raise ValueError(f'its "{key}" {what}, which is not read')
    if len(nodes) < 2 or list(map(len, nodes)) != list(map(len, numbers)):
        raise ValueError('"all" and "idx" must list the same symbols, at two or more depths')
    numbers = [[count('each entry of "idx"', number) for number in row] for row in numbers]
    layers = [
        [_rows(node, "children", f" in all[{t}][{a}]") for a, node in enumerate(row)]
        for t, row in enumerate(nodes[:-1])
    ]
    words, weights = numbers[-1], None
    if config.get("multi_vocab") is None:
        numbers = numbers[:-1]
    else:
        # Each terminal stands for a bag of words, whose k-th has the weight k under "NU1".
        bags, size = _rows(config, "content_map"), count('"vocab_size"', config.get("vocab_size"))
        if len(bags) != len(words):
            raise ValueError('"content_map" needs a bag of words for each terminal')
        _core.require_memory(200.0 * size, "its vocabulary")
        if not all(1 <= count('a word of "content_map"', word) <= size for bag in bags for word in bag):
            raise ValueError(f'"content_map" must hold words from 1 to {size}')
        rising = "NU1" in str(config["multi_vocab"])
        weights = [[[1] * len(rules) for rules in layer] for layer in layers]
        weights.append([[k + 1 if rising else 1 for k in range(len(bag))] for bag in bags])
        layers.append([[[word - 1] for word in bag] for bag in bags])
        words = list(range(1, size + 1))
    return LayeredLanguage.from_layers(
        layers,
        weights=weights,
        root=[a == 0 for a in range(len(nodes[0]))],
        symbol_names=[str(number) for row in numbers for number in row],
        word_names=list(map(str, words)),
    )


def _rows(record: Any, key: str, where: str = "") -> list[list[Any]]:
    rows = record.get(key) if isinstance(record, dict) else None
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        raise ValueError(f'a grammar in Allen-Zhu and Li\'s layout needs a list of lists "{key}"{where}')
    return rows


def _is_lano(head: str) -> bool:
    """By the generator's settings or by the nodes, since either may fill the head."""
    settings = '"num_sym"' in head and '"deg_min"' in head
    return head.lstrip().startswith("{") and bool(settings or re.search(_NODES, head))


FORMATS = [
    Format(
        "lano",
        "grammar",
        "a grammar of Allen-Zhu and Li (JSON)",
        recognise=_is_lano,
        readers={"grammar": _read},
    )
]
