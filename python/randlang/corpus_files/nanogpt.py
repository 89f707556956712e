"""The folder of data that nanoGPT trains on."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .._arguments import count
from .._files import StrPath, write_whole
from .._outputs import MARK, check_output, output_folder
from .._progress import ProgressOption
from ..formats._description import DESCRIPTION_MARK
from ..language import Language, require_language
from .neighbours import description_of
from .vocabularies import nanogpt_meta
from .writing import MOST_NANOGPT_TOKENS, write_corpus

GRAMMAR_NAME = "language.rlg"
_MOST_HELD_OUT = {"tokens": 10**6, "sentences": 10**5}


def write_nanogpt(
    language: Language,
    folder: StrPath,
    *,
    sentences: float | None = None,
    tokens: float | None = None,
    val: float | None = None,
    seed: int | None = None,
    first: int = 0,
    distinct: bool = False,
    disjoint: bool = False,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> dict[str, Any]:
    """Write nanoGPT's train.bin, val.bin and meta.pkl, and language.rlg; return train.bin's description.

    `val` is the size of val.bin, in the same unit: by default a tenth of train.bin, up to 10⁶ tokens or 10⁵
    sentences. The other options are those of `write_corpus`.
    """
    require_language(language)
    if language.vocabulary_size >= MOST_NANOGPT_TOKENS:
        raise ValueError(
            f"nanoGPT reads 16-bit tokens, which hold {MOST_NANOGPT_TOKENS - 1:,} words and the end token, "
            f"and this language has {language.vocabulary_size:,} words"
        )
    if (sentences is None) == (tokens is None):
        raise ValueError("give either sentences or tokens")
    unit, size = ("tokens", tokens) if sentences is None else ("sentences", sentences)
    tenth = min(-(-count(unit, size, least=1) // 10), _MOST_HELD_OUT[unit])
    held_out = tenth if val is None else count("val", val, least=1)
    train, valid, meta, grammar = (
        Path(output_folder(folder), name) for name in ("train.bin", "val.bin", "meta.pkl", GRAMMAR_NAME)
    )
    for path in train, valid:
        if not description_of(path):
            check_output(path, ".bin", mark=DESCRIPTION_MARK)
    check_output(meta, ".pkl", mark=MARK)
    check_output(grammar, ".rlg")
    with ExitStack() as finish:
        for path, content in (meta, nanogpt_meta(language)), (grammar, language.to_bytes()):
            file = finish.enter_context(write_whole(path))
            file.write(content)
            file.flush()
        return write_corpus(
            language,
            train,
            sentences=sentences,
            tokens=tokens,
            splits={valid: held_out},
            seed=seed,
            first=first,
            distinct=distinct,
            disjoint=disjoint,
            threads=threads,
            progress=progress,
        )
