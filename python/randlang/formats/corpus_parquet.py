"""Corpora in Parquet: a row a sentence, with the description inside."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._tables import to_json
from . import Format, Source
from ._description import parse_description, word_names
from ._tokens import spelled
from .derivations import read_parquet_trees

if TYPE_CHECKING:
    from ..corpus import Corpus
    from ..language import Language

BATCH_ROWS = 1 << 14


def as_table(part: "Corpus") -> Any:
    import pyarrow as pa

    def lists(offsets: Any, values: Any) -> Any:
        return pa.LargeListArray.from_arrays(_to_arrow(offsets), values)

    columns = {"tokens": lists(part.offsets, _to_arrow(part.tokens))}
    if part.binary:
        trees = np.concatenate([[0], np.cumsum(np.diff(part.offsets) > 0)])
        rules = pa.FixedSizeListArray.from_arrays(_to_arrow(part.rules.ravel()), 3)
        columns["shape"] = lists(2 * part.offsets - trees, _to_arrow(part.shapes))
        columns["rules"] = lists(part.offsets - trees, rules)
    if part._core.derivations:
        columns["hidden"] = lists(part.offsets, _to_arrow(part.hidden))
    if part.steps is not None:
        columns["derivation"] = lists(part.step_offsets, _to_arrow(part.steps))
    return pa.Table.from_arrays(list(columns.values()), list(columns))


# pyarrow's own conversions import pandas, which doubles the time of a small command.
def _to_arrow(numbers: NDArray[Any]) -> Any:
    import pyarrow as pa

    return pa.Array.from_buffers(
        pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)]
    )


def _to_numpy(integers: Any) -> NDArray[Any]:
    dtype = np.dtype(str(integers.type))
    return np.frombuffer(integers.buffers()[1] or b"", dtype, len(integers), integers.offset * dtype.itemsize)


def schema_of(language: "Language", about: dict[str, Any]) -> Any:
    """With the description but for its counts, which are not known yet."""
    known = {key: value for key, value in about.items() if key not in ("sentences", "tokens")}
    empty = language.sample(0, derivations=about["derivations"])
    return as_table(empty).schema.with_metadata({"randlang": to_json(known)})


def read_rows(source: Source, schema: Any, batches: Iterable[Any]) -> Iterator[tuple[int, list[str]]]:
    """The column of tokens, as names."""
    if "tokens" not in schema.names:
        raise ValueError(
            f"{source.name} is {source.format.title} without a column called tokens: it has "
            + ", ".join(schema.names[:10])
        )
    stored = (schema.metadata or {}).get(b"randlang")
    names = word_names(parse_description(stored, source.name, counted=False)) if stored else []
    spell, done = dict(enumerate(names)).__getitem__ if names else str, 0
    for column in (batch["tokens"] for batch in batches):
        if ids := _sound_ids(column, len(names) or np.inf):
            yield from enumerate(spelled(*ids, names), start=done + 1)
        else:
            for number, row in enumerate(column.to_pylist(), start=done + 1):
                if not isinstance(row, list) or not set(map(type, row)) <= {str, int}:
                    raise ValueError(
                        f"{source.name}, row {number}: tokens must be a list of words or of numbers"
                    )
                yield number, list(map(spell, row))
        done += len(column)


def _sound_ids(column: Any, words: float) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """The tokens and offsets of lists of integers, if none is missing or out of range."""
    import pyarrow as pa

    if not isinstance(column, pa.ListArray | pa.LargeListArray) or not pa.types.is_integer(
        column.type.value_type
    ):
        return None
    if not len(column) or column.null_count:
        return None
    offsets = _to_numpy(column.offsets)
    if (values := column.values[offsets[0] : offsets[-1]]).null_count:
        return None
    tokens = _to_numpy(values)
    sound = tokens.min(initial=0) >= 0 and tokens.max(initial=0) < words
    return (tokens, offsets - offsets[0]) if sound else None


@contextmanager
def naming_damage(source: Source) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
        raise ValueError(
            f"{source.name} is {source.format.title} that is cut short or damaged: {error}"
        ) from None


@contextmanager
def open_parquet(source: Source) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with naming_damage(source):
        yield pq.ParquetFile(source.seekable(), page_checksum_verification=True)


def footer_description(file: Any, name: str) -> dict[str, Any] | None:
    """Of a `ParquetFile`. A copy that another program wrote has only the schema's, without the counts."""
    final, early = ((part.metadata or {}).get(b"randlang") for part in (file.metadata, file.schema_arrow))
    if not final or final == early or "tokens" not in file.schema_arrow.names:
        return None
    about = parse_description(final, name)
    if not early or about | parse_description(early, name, counted=False) != about:
        raise ValueError(f"{name} is damaged: its two descriptions differ")
    return about


def _read(source: Source) -> Iterator[tuple[int, list[str]]]:
    with open_parquet(source) as file:
        source.description = footer_description(file, source.name)
        batches = file.iter_batches(BATCH_ROWS, columns=["tokens"], use_threads=False)
        yield from read_rows(source, file.schema_arrow, batches)


def _read_texts(source: Source, column: str | None = None) -> Iterator[str]:
    from .text_tables import read_parquet_texts

    return read_parquet_texts(source, column)


@contextmanager
def _write(
    language: "Language", file: BinaryIO, about: dict[str, Any]
) -> Iterator[Callable[["Corpus"], None]]:
    import pyarrow.parquet as pq

    gate = SimpleNamespace(write=file.write, closed=False, close=file.flush)
    with pq.ParquetWriter(gate, schema_of(language, about), write_page_checksum=True) as writer:
        try:
            yield lambda part: writer.write_table(as_table(part))
        except BaseException:
            gate.write = len  # Without its footer, what went down a pipe cannot pass for whole.
            raise
        writer.add_key_value_metadata({"randlang": to_json(about)})


FORMATS = [
    Format(
        "parquet",
        "corpus",
        "a Parquet table",
        (".parquet",),
        rb"PAR1\x15",
        readers={"corpus": _read, "trees": read_parquet_trees, "text": _read_texts},
        write=_write,
    )
]
