"""A sweep's options in a TOML file."""

import difflib
import inspect
import tomllib
from pathlib import Path
from typing import Any

from .._files import StrPath, read_text
from .run import sweep

OPTIONS = [name for name in inspect.signature(sweep).parameters if name not in ("trees", "progress")]


def read_config(path: StrPath) -> dict[str, Any]:
    """The keywords of `sweep` that a file gives. A relative `out` starts at the file's own folder."""
    try:
        document = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path}: {error}") from None
    options: dict[str, Any] = {}
    # Tables such as [grid] only group keys for the reader.
    for heading, content in document.items():
        for key, value in (content if isinstance(content, dict) else {heading: content}).items():
            name = key.replace("-", "_")
            if name not in OPTIONS:
                close = difflib.get_close_matches(name.upper() if len(name) == 1 else name, OPTIONS, 1)
                hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(OPTIONS)}"
                raise ValueError(f"{path}: there is no option {key!r}: {hint}")
            if name in options:
                raise ValueError(f"{path}: {name} is given twice")
            if isinstance(value, dict) or (name in ("out", "scheduler") and not isinstance(value, str)):
                raise ValueError(f"{path}: {name} cannot be {value!r}")
            options[name] = value
    if "out" in options:
        options["out"] = Path(path).parent / Path(options["out"]).expanduser()
    return options
