"""Compressed files, which are read as whatever they hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import PurePosixPath
from typing import IO, Any

from . import Format, Source


def _standard(module: str, source: Source) -> Any:
    return import_module(module).open(source.file)


def _arrow(codec: str, source: Source) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(source.file, codec)


@contextmanager
def _only_member(source: Source) -> Iterator[IO[bytes]]:
    import zipfile

    try:
        archive = zipfile.ZipFile(source.seekable())
        # macOS adds hidden files of its own.
        names = [n for n in archive.namelist() if n[-1:] != "/" and not PurePosixPath(n).name.startswith(".")]
        if len(names) != 1:
            raise ValueError(f"{source.name} is a zip archive of {len(names)} files: unzip it first")
        member = archive.open(names[0])
    except (zipfile.BadZipFile, RuntimeError, OSError) as error:
        raise ValueError(f"{source.name} is a zip archive that cannot be opened: {error}") from None
    source.suffix = PurePosixPath(names[0]).suffix.lower()
    with archive, member:
        yield member


def _packed(name: str, suffixes: str, magic: bytes, unpack: Any) -> Format:
    return Format(
        name, "archive", f"a {name} file", tuple(suffixes.split()), magic, readers={"bytes": unpack}
    )


FORMATS = [
    _packed("gzip", ".gz", rb"\x1f\x8b", partial(_standard, "gzip")),
    _packed("bzip2", ".bz2", rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", partial(_standard, "bz2")),
    _packed("xz", ".xz .lzma", rb"\xfd7zXZ\x00|\x5d\x00\x00..\xff{8}", partial(_standard, "lzma")),
    _packed("zstd", ".zst", rb"\x28\xb5\x2f\xfd", partial(_arrow, "zstd")),
    _packed("lz4", ".lz4", rb"\x04\x22\x4d\x18", partial(_arrow, "lz4")),
    # Books and office documents are zip files too, with these first members.
    _packed(
        "zip",
        ".zip",
        rb"PK\x05\x06|PK\x03\x04(?!.{26}(mimetype|\[Content_Types\]\.xml|_rels/|docProps/|word/|xl/|ppt/))",
        _only_member,
    ),
]
