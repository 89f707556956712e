"""PARSEVAL: how well parses agree with gold trees."""

from collections.abc import Iterable, Sequence
from typing import Any

from .. import _core
from ..language.results import Parses

_SHORT = 40


def evaluate(gold: Sequence[str], parses: Parses | Iterable[str | None]) -> dict[str, Any]:
    """See `Treebank.evaluate`."""
    given: Any = parses.brackets() if isinstance(parses, Parses) else parses
    trees: list[Any] = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [0]
    if not all(tree is None or isinstance(tree, str) for tree in trees):
        raise ValueError("parses must be what parse returns, or a list of trees in brackets and of None")
    found = [tree if tree and tree.strip("() \t\r\n") else "" for tree in trees]
    truth, guess = _without_tags(gold, "gold"), _without_tags(found, "parses")
    counts = _core.parseval(truth, guess, list(map(bool, found)))
    short = [one for one in counts if one.words <= _SHORT]
    exact = sum(
        bool(tree) and one.gold == one.proposed == one.labelled
        for one, tree in zip(counts, found, strict=True)
    )
    return {
        "sentences": len(counts),
        "unparsed": found.count(""),
        **_scores(counts, "labelled"),
        **{f"unlabelled_{name}": value for name, value in _scores(counts, "unlabelled").items()},
        "f1_up_to_40_words": _scores(short, "labelled")["f1"] if short else None,
        "exact_match": _percent(exact, len(counts)),
        "tagging_accuracy": _percent(_sum(counts, "right_tags"), _sum(counts, "tagged")),
        "gold_brackets": _sum(counts, "gold"),
        "parse_brackets": _sum(counts, "proposed"),
        "matched_brackets": _sum(counts, "labelled"),
        "shares_labels": bool(set(truth.labels()) & set(guess.labels()) - {"ROOT", "TOP"}),
    }


def _without_tags(trees: Sequence[str], name: str) -> _core.Treebank:
    return _core.Treebank.read([("\n".join(trees).encode().decode(), name, False)], True)


def _scores(counts: list[_core.BracketCounts], kind: str) -> dict[str, float]:
    matched, gold, proposed = (_sum(counts, name) for name in (kind, "gold", "proposed"))
    return {
        "precision": _percent(matched, proposed),
        "recall": _percent(matched, gold),
        "f1": _percent(2 * matched, gold + proposed),
    }


def _sum(counts: list[_core.BracketCounts], name: str) -> int:
    return sum(getattr(one, name) for one in counts)


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
