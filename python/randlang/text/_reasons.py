"""A summary holds None for what its input cannot give, and the reason."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


class Reasons(dict[str, str]):
    def attempt(self, name: str, work: Callable[[], Result]) -> Result | None:
        """The result of `work`; or None, with the reason for its refusal kept under `name`."""
        try:
            return work()
        except ValueError as refusal:
            self[name] = str(refusal)
            return None
