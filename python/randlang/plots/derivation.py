"""A panel for one derivation tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.axes import Axes

from ..corpus import Corpus
from .style import COLOURS, literal


@dataclass
class _Node:
    symbol: int
    depth: int
    children: list["_Node"] = field(default_factory=list)
    word: int | None = None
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
    """Sentence `index` of a corpus with derivations. After `most` − 1 branchings, subtrees stay closed."""
    nodes = _top_of_tree(corpus, index, most)
    leaves = [node for node in nodes if not node.children]
    for place, leaf in enumerate(leaves):
        leaf.place = place
    for node in reversed(nodes):
        if node.children:
            node.place = (node.children[0].place + node.children[1].place) / 2

    def name(number: int, names: Sequence[str] | None) -> str:
        return literal(names[number]) if names else str(number)

    words = ["…" if leaf.word is None else name(leaf.word, word_names) for leaf in leaves]
    longest = max(map(len, words + [name(node.symbol, symbol_names) for node in nodes]))
    text = {
        "ha": "center",
        "va": "center",
        "fontsize": float(np.clip(460 / (len(leaves) * (longest + 1.5)), 4, 8)),
    }
    box = {"boxstyle": "round,pad=0.22", "facecolor": "#E3F0F8", "edgecolor": COLOURS[0], "linewidth": 0.7}
    floor = max(leaf.depth for leaf in leaves) + 1
    for node in nodes:
        for child in node.children:
            axes.plot([node.place, child.place], [node.depth, child.depth], color="0.35", linewidth=0.9)
        axes.text(node.place, node.depth, name(node.symbol, symbol_names), text, bbox=box)
    for leaf, word in zip(leaves, words, strict=True):
        axes.plot([leaf.place] * 2, [leaf.depth, floor - 0.35], color="0.7", linewidth=0.7, linestyle=":")
        axes.text(leaf.place, floor, word, text, color=COLOURS[1], fontweight="bold")
    axes.set(title="One derivation: hidden symbols above, words below")
    axes.set(xlim=(-0.6, len(leaves) - 0.4), ylim=(floor + 0.4, -0.6))
    axes.set_axis_off()


def _top_of_tree(corpus: Corpus, index: int, most: int) -> list[_Node]:
    """The nodes to draw, in pre-order."""
    words = corpus[index]
    if not len(words):
        raise ValueError(f"sentence {index} is empty, so it has no tree")
    index %= len(corpus)
    start = int(corpus.offsets[index])
    first_rule = start - np.count_nonzero(np.diff(corpus.offsets[: index + 1]))
    shapes, rules, leaves = (
        iter(corpus.shapes[start + first_rule :]),
        iter(corpus.rules[first_rule:]),
        iter(words),
    )

    root = corpus.rules[first_rule, 0] if len(words) > 1 else corpus.hidden[start]
    nodes, waiting, room = [], [_Node(int(root), 0)], most - 1
    while waiting:
        nodes.append(node := waiting.pop())
        if room < 0:
            continue
        if not next(shapes):
            node.word = int(next(leaves))
        elif (room := room - 1) >= 0:
            node.children = [_Node(int(symbol), node.depth + 1) for symbol in next(rules)[1:]]
            waiting += reversed(node.children)
    return nodes
