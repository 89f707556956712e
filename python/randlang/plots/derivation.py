"""A panel for one derivation tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.axes import Axes

from ..corpus import Corpus
from .style import COLOURS, literal

# A head, and a body of names, each with whether it is a word.
_Rule = tuple[str, Sequence[tuple[str, bool]]]


@dataclass
class _Node:
    name: str
    is_word: bool
    depth: int
    children: list["_Node"] = field(default_factory=list)
    place: float = 0


def plot_derivation(
    axes: Axes,
    corpus: Corpus,
    index: int = 0,
    *,
    symbol_names: Sequence[str] | None = None,
    word_names: Sequence[str] | None = None,
    most: int = 16,
) -> None:
    """Sentence `index` of a corpus with derivations. Once it is `most` words wide, subtrees stay closed.

    The names are the corpus's own, unless others are given by number.
    """
    if not len(corpus[index]):
        raise ValueError(f"sentence {index} is empty, so it has no tree")
    nodes = _top_of_tree(_rules(corpus, index % len(corpus)), most)
    words = [node for node in nodes if node.is_word]
    for place, word in enumerate(words):
        word.place = place
    renamed = _renaming(corpus.symbol_names, symbol_names), _renaming(corpus.word_names, word_names)
    for node in reversed(nodes):
        node.name = literal(renamed[node.is_word].get(node.name, node.name))
        if node.children:
            node.place = (node.children[0].place + node.children[-1].place) / 2

    size = np.clip(460 / (len(words) * (max(len(node.name) for node in nodes) + 1.5)), 4, 8)
    text = {"ha": "center", "va": "center", "fontsize": float(size)}
    box = {"boxstyle": "round,pad=0.22", "facecolor": "#E3F0F8", "edgecolor": COLOURS[0], "linewidth": 0.7}
    floor = max(word.depth for word in words)
    for node in nodes:
        for child in node.children:
            across = [node.place, child.place]
            if child.is_word:
                down = [node.depth, min(child.depth, floor - 0.35), floor - 0.35]
                axes.plot([*across, child.place], down, color="0.7", linewidth=0.7, linestyle=":")
            else:
                axes.plot(across, [node.depth, child.depth], color="0.35", linewidth=0.9)
        if node.is_word:
            axes.text(node.place, floor, node.name, text, color=COLOURS[1], fontweight="bold")
        else:
            axes.text(node.place, node.depth, node.name, text, bbox=box)
    axes.set(title="One derivation: hidden symbols above, words below")
    axes.set(xlim=(-0.6, len(words) - 0.4), ylim=(floor + 0.4, -0.6))
    axes.set_axis_off()


def _renaming(own: Sequence[str] | None, given: Sequence[str] | None) -> dict[str, str]:
    return {own[i] if own and i < len(own) else str(i): name for i, name in enumerate(given or own or ())}


def _rules(corpus: Corpus, index: int) -> Iterator[_Rule]:
    """Those of one sentence, in pre-order."""
    if (core := corpus._core).rule_list:
        listed = core.rule_list.named_rules()
        yield from (listed[step][:2] for step in core.steps[slice(*core.step_offsets[index : index + 2])])
        return

    def name(number: int, names: Sequence[str] | None) -> str:
        return names[number] if names else str(number)

    symbols, words, start = corpus.symbol_names, corpus.word_names, int(corpus.offsets[index])
    first = start - np.count_nonzero(np.diff(corpus.offsets[: index + 1]))
    branchings, leaves = iter(corpus.rules[first:]), zip(corpus.hidden[start:], corpus[index], strict=False)
    for branches in corpus.shapes[start + first :]:
        head, *body = next(branchings) if branches else next(leaves)
        yield name(head, symbols), [(name(one, symbols if branches else words), not branches) for one in body]


def _top_of_tree(rules: Iterator[_Rule], most: int) -> list[_Node]:
    """The nodes to draw, in pre-order. A closed subtree ends in an ellipsis."""
    nodes: list[_Node] = []
    waiting, room = [_Node("", False, 0)], most - 1
    while waiting:
        nodes.append(node := waiting.pop())
        if node.is_word:
            continue
        if room >= 0:
            node.name, body = next(rules)
            # A long chain of unary rules ends the drawing too.
            room -= max(len(body) - 1, 0) if node.depth < 2 * most else most
        shown = [("…", True)] if room < 0 else body or [("ε", True)]
        node.children = [_Node(name, is_word, node.depth + 1) for name, is_word in shown]
        waiting += reversed(node.children)
    return nodes
