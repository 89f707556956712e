"""Calls to users' code, and the files that it reads.

A fingerprint cannot see a path that is put together as the code runs. So Python's audit hook notes what is
opened, a folder keeps each such file's first hash, and a file that differs from it changes the fingerprint.
"""

import hashlib
import os
import re
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from .._fingerprint import fingerprint, remember

READ: defaultdict[str, set[str]] = defaultdict(set)
"""The files that were read in this process, by the name of the ensemble, or by "" for observables."""

_NO_INPUT = re.compile(r"^/(proc|sys|dev)/|/(site|dist)-packages/|\.pyc?$")
_written: set[str] = set()
_caller = threading.local()
_turn = threading.RLock()


@contextmanager
def users_turn(owner: str) -> Iterator[None]:
    """Users' code runs one call at a time, so that it may seed a global generator or fill a cache."""
    with _turn:
        _listen()
        outer, _caller.owner = getattr(_caller, "owner", None), owner
        try:
            yield
        finally:
            _caller.owner = outer


@cache
def _listen() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and getattr(_caller, "owner", None) is not None:
            path, _, flags = arguments
            if not isinstance(path, int):
                writing = flags & (os.O_WRONLY | os.O_CREAT)
                (_written if writing else READ[_caller.owner]).add(os.fsdecode(path))

    sys.addaudithook(note)


def files_read(owner: str) -> set[str]:
    """Without libraries' own files, and what the code wrote itself."""
    return {path for path in READ[owner] - _written if not _NO_INPUT.search(path)}


class UsersCode:
    """A user's class or function during one sweep. `inputs` is the folder's record, which `note` extends."""

    def __init__(self, value: Any, name: str, owner: str, inputs: dict[str, dict[str, str]]) -> None:
        self._value, self._owner, self._alone = value, owner, fingerprint(value, name)
        self._first = first = inputs.setdefault(self._alone, {})
        changed = [(path, now) for path in sorted(first) if (now := _digest(path)) != first[path]]
        self.code = fingerprint(ascii((self._alone, changed)).encode(), name) if changed else self._alone

    def note(self, besides: Iterable[str]) -> None:
        """Records the files that it has newly read. Those that a field names belong to their points alone."""
        known = set(map(os.path.abspath, besides))
        for path in files_read(self._owner) - self._first.keys():
            if os.path.abspath(path) not in known and (digest := _digest(path)):
                self._first[path] = digest

    def finish(self) -> None:
        remember(self._value, self._alone)


def _digest(path: str) -> str | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
