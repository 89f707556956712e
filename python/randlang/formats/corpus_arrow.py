"""Corpora as Arrow streams, which Hugging Face's `datasets` maps into memory without converting them."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, BinaryIO

from . import Format, Source
from ._description import changed
from .corpus_parquet import BATCH_ROWS, as_table, naming_damage, read_rows, schema_of

if TYPE_CHECKING:
    from ..corpus import Corpus
    from ..language import Language

_END = b"\xff\xff\xff\xff\0\0\0\0"


def _read(source: Source) -> Iterator[tuple[int, list[str]]]:
    import pyarrow as pa

    with naming_damage(source):
        data = (
            pa.memory_map(source.name).read_buffer() if source.on_disk else pa.py_buffer(source.file.read())
        )
        if source.description and source.description.get("crc32") not in (None, zlib.crc32(data)):
            raise changed(source.name, "its checksum is wrong")
        if source.start.startswith(b"ARROW1"):  # Feather: a stream with an index after it.
            table = pa.ipc.open_file(data).read_all()
        elif data[-len(_END) :].to_pybytes() == _END:
            table = pa.ipc.open_stream(data).read_all()
        else:
            raise OSError("it lacks the mark of its end")
        table.validate(full=True)
        yield from read_rows(source, table.schema, table.to_batches(BATCH_ROWS))


@contextmanager
def _write(
    language: "Language", file: BinaryIO, about: dict[str, Any]
) -> Iterator[Callable[["Corpus"], None]]:
    import pyarrow as pa

    def write(data: bytes) -> None:
        about["crc32"] = zlib.crc32(data, about["crc32"])
        file.write(data)

    about.pop("crc32", None)  # The stream cannot hold its own.
    schema = schema_of(language, about)
    about["crc32"] = 0
    writer = pa.ipc.new_stream(SimpleNamespace(write=write, closed=False, close=file.flush), schema)
    yield lambda part: writer.write_table(as_table(part))
    writer.close()  # Only a run that finishes marks the end.


FORMATS = [
    Format(
        "arrow",
        "corpus",
        "an Arrow table",
        (".arrow",),
        rb"\xff{4}...\x00|ARROW1\x00",
        readers={"corpus": _read},
        write=_write,
    )
]
