"""Streams a corpus to a file or a pipe. docs/sampling.md gives the formats."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np

from . import _core
from ._files import StrPath, write_whole
from ._tables import to_json
from ._threads import thread_pool
from .corpus import Corpus
from .language import Language, require_language

FORMAT_VERSION = 1
FORMATS = {
    "text": (".txt",),
    "jsonl": (".jsonl", ".ndjson"),
    "trees": (".trees", ".mrg", ".ptb"),
    "parquet": (".parquet",),
    "bin": (".bin",),
}
_TEXT_FORMATS = {
    "text": _core.TextFormat.WORDS,
    "jsonl": _core.TextFormat.JSON,
    "trees": _core.TextFormat.TREES,
}


def write_corpus(
    language: Language,
    path: StrPath,
    *,
    format: str | None = None,
    sentences: float | None = None,
    tokens: float | None = None,
    seed: int = 0,
    first: int = 0,
    derivations: bool = False,
    end_token: bool = True,
    threads: int | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> dict[str, Any]:
    """Write the corpus of `language.sample` in bounded memory, and return its description.

    `path` "-" is standard output. `format` is text, jsonl, trees, parquet or bin; by default the file's
    suffix decides. Parquet holds the description, and any other file gets it beside itself, as PATH.json.
    In bin, `end_token` puts the number `language.vocabulary_size` after each sentence.
    """
    require_language(language)
    format = _choose_format(path, format, derivations)
    derivations = bool(derivations) or format == "trees"
    parts = language.stream(
        sentences, tokens=tokens, seed=seed, first=first, derivations=derivations, threads=threads
    )
    about = _describe(language, format, int(seed), int(first), derivations, bool(end_token))
    with ExitStack() as stack:
        piped = os.fspath(path) == "-"
        on_disk = not piped and (Path(path).is_file() or not Path(path).exists())
        # Opened first, so that it takes its name last.
        beside = None
        if on_disk and format != "parquet":
            beside = stack.enter_context(write_whole(f"{os.fspath(path)}.json"))
        file = sys.stdout.buffer if piped else stack.enter_context(write_whole(path))
        if format in ("parquet", "bin") and file.isatty():
            raise ValueError(f"{format} is not for a terminal: give a file, or pipe it")
        write = stack.enter_context(_writer(language, file, about))
        # The next part is sampled while this one is written.
        sampler = stack.enter_context(thread_pool(1))
        following = sampler.submit(next, parts, None)
        while (part := following.result()) is not None:
            following = sampler.submit(next, parts, None)
            write(part)
            if on_disk and hasattr(os, "posix_fadvise"):
                # Starts the disk on this part now, and keeps a huge corpus from filling the page cache.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            about["sentences"] += len(part)
            about["tokens"] += len(part.tokens)
            if progress:
                progress(about["tokens" if tokens else "sentences"], tokens or sentences or 0)
        if beside:
            beside.write(f"{to_json(about, indent=2)}\n".encode())
    return about


def _choose_format(path: StrPath, format: str | None, derivations: bool) -> str:
    suffix = Path(path).suffix.lower()
    if suffix in (".gz", ".zst", ".xz", ".bz2", ".zip"):
        raise ValueError(f"{path}: to compress a corpus, pipe it through a compressor or write Parquet")
    if format is None:
        format = next(
            (name for name, suffixes in FORMATS.items() if suffix in suffixes), None if suffix else "text"
        )
    if format is None:
        raise ValueError(f"{path}: its suffix names no format, so give one of {', '.join(FORMATS)}")
    if format not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    if derivations and format in ("text", "bin"):
        raise ValueError(f"{format} cannot hold derivations: choose trees, jsonl or parquet")
    return format


def _describe(
    language: Language, format: str, seed: int, first: int, derivations: bool, end_token: bool
) -> dict[str, Any]:
    about = {
        "format": format,
        "format_version": FORMAT_VERSION,
        "randlang_version": _core.version,
        "stream_version": _core.stream_version,
        "language": language.parameters(),
        "seed": seed,
        "first": first,
        "sentences": 0,
        "tokens": 0,
        "derivations": derivations,
        "vocabulary_size": language.vocabulary_size,
    }
    if language.word_names or language.grammar.seed is None:
        about["language_sha256"] = hashlib.sha256(language.__getstate__()).hexdigest()
    if format == "bin":
        about["dtype"] = f"uint{8 * _core.token_bytes(language.vocabulary_size, end_token)}"
        about["end_token"] = language.vocabulary_size if end_token else None
    return about


@contextmanager
def _writer(language: Language, file: BinaryIO, about: dict[str, Any]) -> Iterator[Callable[[Corpus], None]]:
    if about["format"] == "bin":
        yield lambda part: part._core.write_binary(about["end_token"] is not None, file.write)
    elif about["format"] in _TEXT_FORMATS:
        yield lambda part: part._core.write_text(_TEXT_FORMATS[about["format"]], *part._names, file.write)
    else:
        import pyarrow.parquet as pq

        # The counts are not known yet; they go in the footer.
        known = {key: value for key, value in about.items() if key not in ("sentences", "tokens")}
        schema = _table(language.sample(0, derivations=about["derivations"])).schema
        gate = SimpleNamespace(write=file.write, closed=False, close=file.flush)
        with pq.ParquetWriter(gate, schema.with_metadata({"randlang": to_json(known)})) as writer:
            try:
                yield lambda part: writer.write_table(_table(part))
            except BaseException:
                gate.write = len  # Without its footer, what went down a pipe cannot pass for whole.
                raise
            writer.add_key_value_metadata({"randlang": to_json(about)})


def _table(part: Corpus) -> Any:
    import pyarrow as pa

    columns = {"tokens": pa.LargeListArray.from_arrays(part.offsets, part.tokens)}
    if part._core.derivations:
        trees = np.concatenate([[0], np.cumsum(np.diff(part.offsets) > 0)])
        rules = pa.FixedSizeListArray.from_arrays(part.rules.ravel(), 3)
        columns["shape"] = pa.LargeListArray.from_arrays(2 * part.offsets - trees, part.shapes)
        columns["rules"] = pa.LargeListArray.from_arrays(part.offsets - trees, rules)
        columns["hidden"] = pa.LargeListArray.from_arrays(part.offsets, part.hidden)
    return pa.table(columns)
