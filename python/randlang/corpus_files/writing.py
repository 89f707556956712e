"""Streams a corpus to a file or a pipe. docs/sampling.md gives the formats."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from .. import _core, formats
from .._arguments import count, seed_value
from .._files import StrPath, holds, write_whole
from .._outputs import MARK, check_output
from .._progress import ProgressOption, progress_line
from .._tables import to_json
from .._threads import thread_pool
from ..corpus import Corpus
from ..formats._description import DESCRIPTION_MARK, FORMAT_VERSION, description_path, language_identity
from ..language import Language, require_language
from .neighbours import check_neighbours
from .vocabularies import nanogpt_meta, tokenizer_files

MOST_NANOGPT_TOKENS = 1 << 16
_NANOGPT_NAMES = ("train.bin", "val.bin")


def write_corpus(
    language: Language,
    path: StrPath,
    *,
    format: str | None = None,
    sentences: float | None = None,
    tokens: float | None = None,
    splits: Mapping[Any, float] | None = None,
    seed: int | None = None,
    first: int = 0,
    distinct: bool = False,
    disjoint: bool = False,
    derivations: bool = False,
    end_token: bool = True,
    allow_uint32: bool = False,
    save_grammar: StrPath | None = None,
    save_tokenizer: StrPath | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> dict[str, Any]:
    """Write the corpus of `language.sample` in bounded memory, and return its description.

    `path` "-" is standard output. `format` is text, jsonl, trees, parquet, arrow or bin; by default the
    suffix decides. Parquet holds the description, and any other file gets it beside itself, as PATH.json.
    `splits` gives further files and their sizes, as {"val.bin": 1e4}: each takes the next sentences.
    `seed` defaults to 0, unless that would repeat the sentences of a corpus in the same folder.
    With `distinct` no sentence occurs twice in all the files; `disjoint` lets the main file repeat.
    In bin, `end_token` puts the number `language.vocabulary_size` after each sentence. nanoGPT would misread
    32-bit tokens, so train.bin and val.bin get them only with `allow_uint32`.
    `save_tokenizer` is a folder for the tokenizer that Hugging Face's `AutoTokenizer` loads.
    """
    require_language(language)
    if not isinstance(splits, Mapping | None):
        raise ValueError('splits must give each file its size, as {"val.bin": 1e4}')
    if (sentences is None) == (tokens is None):
        raise ValueError("give either sentences or tokens")
    unit, size = ("tokens", tokens) if sentences is None else ("sentences", sentences)
    paths = [path, *(splits or ())]
    if splits and "-" in paths:
        raise ValueError("splits need a file each, and cannot go to standard output")
    if disjoint and not splits:
        raise ValueError("disjoint is for the splits: give one, such as --split test.bin=1e4")
    sizes = [count(unit, size) for size in (size, *(splits or {}).values())]
    about = _describe(language, seed_value(0 if seed is None else seed), count("first", first))
    about["derivations"] = bool(derivations)
    about["end_token"] = language.vocabulary_size if end_token else None
    unrepeated = about | ({"distinct": True} if distinct or disjoint else {})
    files = [
        _File(language, name, format, unrepeated if i or distinct else about) for i, name in enumerate(paths)
    ]
    beside = tokenizer_files(language, save_tokenizer) if save_tokenizer else {}
    for file in files:
        beside |= _for_nanogpt(language, file, bool(allow_uint32))
    names = [name for file in files for name in file.names]
    _require_different([*names, *beside] + [save_grammar] * bool(save_grammar))
    if save_grammar:
        check_output(save_grammar, ".rlg")
        if files[0].on_disk:
            beside[Path(save_grammar)] = language.to_bytes()
    on_disk = [file.path for file in files if file.on_disk]
    certain = 1 if sentences is None and any(sizes) else sum(sizes)
    check_neighbours(on_disk, unrepeated | {"sentences": certain}, seeded=seed is not None)

    # The files take their names together, once all are complete.
    with progress_line("sampling", progress) as report, ExitStack() as finish:
        for name, content in beside.items():
            small = finish.enter_context(write_whole(name))
            small.write(content)
            small.flush()
        for i, file in enumerate(files):
            file.about["first"] = about["first"] + about["sentences"]
            request: dict[str, Any] = {name: file.about[name] for name in ("seed", "first", "derivations")}
            request[unit] = sizes[i]
            parts = language.stream(**request, distinct="distinct" in file.about, threads=threads)
            if save_grammar and not i and not file.on_disk:
                language.save(save_grammar)  # The reader of a pipe may need it at once, or leave early.
            with file.writer(finish) as write, thread_pool(1) as sampler:
                # The next part is sampled while this one is written.
                following = sampler.submit(next, parts, None)
                while (part := following.result()) is not None:
                    following = sampler.submit(next, parts, None)
                    write(part)
                    report(sum(sizes[:i]) + min(file.about[unit], sizes[i]), sum(sizes))
            about["sentences"] += file.about["sentences"]
        check_neighbours(on_disk, unrepeated | about, seeded=seed is not None, warn=True)
    return files[0].about


class _File:
    """One corpus to be written. Whatever can be refused about it is refused when this is made."""

    def __init__(self, language: Language, path: StrPath, format: str | None, about: dict[str, Any]) -> None:
        self.path, self._format = os.fspath(path), _choose_format(path, format)
        self.about: dict[str, Any] = {"format": self._format.name} | about
        if self._format.name != "bin":
            del self.about["end_token"]
        self.on_disk = self.path != "-" and (os.path.isfile(path) or not os.path.exists(path))
        self.names = [self.path]
        if self.path != "-":
            check_output(path, self._format.suffixes[0], any_name=format is not None)
        if self.on_disk and self._format.name != "parquet":
            self.names.append(description_path(path))
            check_output(self.names[1], ".json", mark=DESCRIPTION_MARK)
        assert self._format.write
        self._write = partial(self._format.write, language)
        with self._write(io.BytesIO(), self.about):  # The format checks the request, and completes `about`.
            pass

    @contextmanager
    def writer(self, finish: ExitStack) -> Iterator[Callable[[Corpus], None]]:
        """Gives the function that adds a part. `finish` names the file, and then its description."""
        beside = [finish.enter_context(write_whole(name)) for name in self.names[1:]]
        file = sys.stdout.buffer if self.path == "-" else finish.enter_context(write_whole(self.path))
        if self._format.magic is not None and file.isatty():
            raise ValueError(f"{self._format.name} is not for a terminal: give a file, or pipe it")

        def add(part: Corpus) -> None:
            write(part)
            if self.on_disk and hasattr(os, "posix_fadvise"):
                # Starts the disk on this part now, and keeps a huge corpus from filling the page cache.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            self.about["sentences"] += len(part)
            self.about["tokens"] += len(part.tokens)

        with self._write(file, self.about) as write:
            yield add
        # A full disk must fail before any file takes its name.
        file.flush()
        for description in beside:
            self.about["bytes"] = file.tell()
            description.write(f"{to_json(self.about, indent=2)}\n".encode())
            description.flush()


def _for_nanogpt(language: Language, file: _File, allow_uint32: bool) -> dict[Path, bytes]:
    """Refuses what nanoGPT would misread, and keeps a meta.pkl of ours in step with its train.bin."""
    path = Path(file.path)
    if path.name not in _NANOGPT_NAMES:
        return {}
    if file.about.get("dtype") == "uint32" and not allow_uint32:
        raise ValueError(
            f"{path} would have 32-bit tokens, for {language.vocabulary_size:,} words, and nanoGPT reads a "
            "file of that name as 16-bit: give it another name, or --allow-uint32 for another trainer"
        )
    meta = path.with_name("meta.pkl")
    if path.name != "train.bin" or not meta.is_file() or not holds(meta, MARK):
        return {}
    return {meta: nanogpt_meta(language)}


def corpus_formats() -> dict[str, formats.Format]:
    """Those that `write_corpus` writes."""
    return {format.name: format for format in formats.listed(formats.CORPUS_MODULES)}


def _choose_format(path: StrPath, name: str | None) -> formats.Format:
    known, suffix = corpus_formats(), Path(path).suffix.lower()
    if suffix and suffix in formats.suffixes("bytes"):
        raise ValueError(f"{path}: to compress a corpus, pipe it through a compressor or write Parquet")
    if name is None:
        name = next((name for name in known if suffix in known[name].suffixes), None if suffix else "text")
    if name is None:
        raise ValueError(f"{path}: its suffix names no format, so give one of {', '.join(known)}")
    if not isinstance(name, str) or name not in known:
        raise ValueError(f"format must be one of {', '.join(known)}, not {name!r}")
    return known[name]


def _require_different(names: list[Any]) -> None:
    places = list(map(os.path.realpath, names))
    for name, place in zip(names, places, strict=True):
        if places.count(place) > 1 and (os.path.isfile(name) or not os.path.exists(name)):
            raise ValueError(f"{name} would be written twice: the outputs need different files")


def _describe(language: Language, seed: int, first: int) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "randlang_version": _core.version,
        "stream_version": _core.stream_version,
        **language_identity(language),
        "seed": seed,
        "first": first,
        "sentences": 0,
        "tokens": 0,
        "vocabulary_size": language.vocabulary_size,
    }
