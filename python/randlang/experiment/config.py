"""A sweep's options in a TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from .._files import StrPath
from ..ensembles import require_options, resolve
from ..formats import read_text
from .sweep import KEYWORDS

# A file holds no code and no Python objects.
OPTIONS = [name for name in KEYWORDS if name not in ("N", "observables", "progress")]


def read_config(path: StrPath, *, ensemble: Any = None) -> dict[str, Any]:
    """The keywords of `sweep` that a file gives. A relative `out` starts at the file's own folder.

    The axes are those of `ensemble`, or else of the built-in one that the file names.
    """
    text = read_text(path)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None
    options: dict[str, Any] = {}
    # Tables such as [grid] only group keys for the reader.
    for heading, content in document.items():
        for key, value in (content if isinstance(content, dict) else {heading: content}).items():
            name = key.replace("-", "_")
            if name in options:
                raise ValueError(f"{path}: {name} is given twice")
            if isinstance(value, dict) or (
                name in ("out", "scheduler", "ensemble") and not isinstance(value, str)
            ):
                raise ValueError(f"{path}: {name} cannot be {value!r}")
            options[name] = value
    options |= {} if ensemble is None else {"ensemble": ensemble}
    try:
        axes = {name: value for name, value in options.items() if name not in OPTIONS}
        require_options(resolve(options.get("ensemble"))[0], axes, OPTIONS)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if "out" in options:
        options["out"] = Path(path).parent / Path(options["out"]).expanduser()
    return options
