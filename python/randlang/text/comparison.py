"""A text beside its own shuffle and beside the random language that matches its word counts."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, seed_value
from ._reasons import Reasons
from .books import PowerLaw, Text
from .matches import BLOCK_TOKENS, WORST_FIT, Match, Placement, known_sizes

Information = NDArray[np.float64]


@dataclass(frozen=True)
class Comparison:
    """`text` is the part that was compared. What it cannot give is None, and `reasons` says why.

    The Heaps laws and the information are of its first 400,000 tokens. A shuffle has the same placement.
    """

    text: Text
    placement: Placement | None
    match: Match | None
    heaps: PowerLaw | None
    shuffled_heaps: PowerLaw | None
    information: Information | None = field(repr=False)
    shuffled_information: Information | None = field(repr=False)
    match_information: Information | None = field(repr=False)
    reasons: dict[str, str] = field(repr=False)

    @property
    def heaps_sees_order(self) -> bool | None:
        """Whether the Heaps exponent lies more than three of the shuffle's errors from the shuffle's."""
        if not self.heaps or not self.shuffled_heaps or math.isnan(self.shuffled_heaps.error):
            return None
        return abs(self.heaps.exponent - self.shuffled_heaps.exponent) > 3 * self.shuffled_heaps.error

    @property
    def information_sees_order(self) -> bool | None:
        """Whether the information exceeds three times its noise at any distance."""
        return None if self.information is None else bool(any(self.information[1] > 3 * self.information[2]))

    def as_dict(self) -> dict[str, Any]:
        """The keys that `randlang text --json` adds to a summary.

        An open end of the range is None, and so are both ends if no language fits.
        """
        found: dict[str, Any] = {"compared_tokens": self.text.tokens, "compared_types": self.text.types}
        fitting = self.placement if self.placement and self.placement.misfit <= WORST_FIT else None
        for key, name in (("y", "y"), ("y_low", "low"), ("y_high", "high")):
            value = getattr(fitting, name, None)
            found[key] = None if value in (0, math.inf) else value
        found["y_misfit"] = self.placement and self.placement.misfit
        for key, law in (("compared_heaps", self.heaps), ("shuffled_heaps", self.shuffled_heaps)):
            found[f"{key}_exponent"] = law and law.exponent
            found[f"{key}_error"] = law.error if law and math.isfinite(law.error) else None
        for key in ("information", "shuffled_information", "match_information"):
            found[key] = None if (curve := getattr(self, key)) is None else curve.tolist()
        found |= {key: getattr(self, key) for key in ("heaps_sees_order", "information_sees_order")}
        return found | {"match": self.match and self.match.as_dict(), "reasons": self.reasons}


def common_length(texts: Sequence[Text]) -> int | None:
    """That of the shortest text that can be placed, but at most 400,000; None unless there are two such."""
    lengths = [text.tokens for text in texts if text.has_order and text.tokens >= _core.fewest_placed_tokens]
    return min(*lengths, BLOCK_TOKENS) if len(lengths) > 1 else None


def compare(
    texts: Sequence[Text],
    *,
    tokens: int | None = None,
    N: int | None = None,
    T: int | None = None,
    seed: int = 0,
) -> list[Comparison]:
    """Each text by its first `tokens`, by default as many as the shortest has, with its shuffle and match.

    A shorter text is taken whole, and so is a list of counts. An N or T that is given is taken as known.
    """
    if not isinstance(texts, Collection) or not all(isinstance(text, Text) for text in texts):
        raise ValueError("give a list of texts, such as [Text.read(path)]")
    known_sizes(N, T)
    length = common_length(texts) if tokens is None else count("tokens", tokens, least=1)
    parts = (text.first(length) if length and text.has_order else text for text in texts)
    return [_compare(part, N, T, seed_value(seed)) for part in parts]


def _compare(text: Text, N: int | None, T: int | None, seed: int) -> Comparison:
    reasons = Reasons()
    placement = reasons.attempt("y", lambda: text.place(N=N, T=T))
    match = placement.match(seed=seed) if placement else None
    information = reasons.attempt("information", text.information)
    heaps = shuffled_heaps = shuffled_information = match_information = None
    if information is not None:
        shuffled = text.shuffled(seed=seed)
        shuffled_information = shuffled.information()
        match_information = match.sample().information() if match else None
        heaps = reasons.attempt("shuffled_heaps", text.first(BLOCK_TOKENS).fit_heaps)
        shuffled_heaps = shuffled.fit_heaps() if heaps else None
    return Comparison(
        text,
        placement,
        match,
        heaps,
        shuffled_heaps,
        information,
        shuffled_information,
        match_information,
        dict(reasons) if text.tokens else dict.fromkeys(reasons, "the text is empty"),
    )
