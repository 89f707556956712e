"""Corpora in Parquet: a row a sentence, with the description inside."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from .._tables import to_json
from . import Format, Source
from ._description import parse_description, word_names
from .derivations import read_parquet_trees
from .text_tables import read_parquet_texts

if TYPE_CHECKING:
    from ..corpus import Corpus
    from ..language import Language


def as_table(part: "Corpus") -> Any:
    import pyarrow as pa

    columns = {"tokens": pa.LargeListArray.from_arrays(part.offsets, part.tokens)}
    if part.binary:
        trees = np.concatenate([[0], np.cumsum(np.diff(part.offsets) > 0)])
        rules = pa.FixedSizeListArray.from_arrays(part.rules.ravel(), 3)
        columns["shape"] = pa.LargeListArray.from_arrays(2 * part.offsets - trees, part.shapes)
        columns["rules"] = pa.LargeListArray.from_arrays(part.offsets - trees, rules)
    if part._core.derivations:
        columns["hidden"] = pa.LargeListArray.from_arrays(part.offsets, part.hidden)
    if part.steps is not None:
        columns["derivation"] = pa.LargeListArray.from_arrays(part.step_offsets, part.steps)
    return pa.table(columns)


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
    spell = dict(enumerate(names)).__getitem__ if names else str
    rows = (row for batch in batches for row in batch["tokens"].to_pylist())
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, list) or not set(map(type, row)) <= {str, int}:
            raise ValueError(f"{source.name}, row {number}: tokens must be a list of words or of numbers")
        yield number, list(map(spell, row))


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
        batches = file.iter_batches(4096, columns=["tokens"], use_threads=False)
        yield from read_rows(source, file.schema_arrow, batches)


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
        readers={"corpus": _read, "trees": read_parquet_trees, "text": read_parquet_texts},
        write=_write,
    )
]
