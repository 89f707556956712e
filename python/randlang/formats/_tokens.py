"""Arrays of tokens as lists of words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray


def spelled(tokens: NDArray[Any], offsets: NDArray[Any], names: Sequence[str]) -> Iterator[list[str]]:
    """The sentences between the offsets. Tokens are places in `names` or, without any, not negative."""
    if not names and (most := int(tokens.max(initial=0))) < len(tokens):
        names = list(map(str, range(most + 1)))
    words = np.array(names, object)[tokens].tolist() if names else list(map(str, tokens.tolist()))
    return (words[start:stop] for start, stop in pairwise(offsets.tolist()))
