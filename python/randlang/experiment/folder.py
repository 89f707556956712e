"""A sweep's folder. Results are immutable Parquet files with unique names, each renamed into place whole.

So there is no lock and no index: a kill or a full disk loses only unwritten results, and sweeps that share a
folder at worst repeat a task. A file's name ends in the CRC-32 of all its bytes, since Parquet's own
checksums leave out the footer, and with it the names of the columns.
"""

import json
import re
import secrets
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .. import _core
from .._files import StrPath, write_whole
from .columns import KEY

FORMAT_VERSION = 1
_METADATA = b"randlang.sweep"
_STALE_SECONDS = 86_400


class Folder:
    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.ours: dict[str, str] = {}
        """The fingerprint of each observable of this run, and under "class NAME" that of its ensemble."""
        self.inputs: dict[str, dict[str, str]] = {}
        """By the fingerprint of users' code, the hash that each file had when that code first read it."""
        self._results = self.path / "results"
        self._stored: dict[str, str] = {}
        self._schemas: list[pa.Schema] = []

    @property
    def latest(self) -> dict[str, str]:
        """By name, the fingerprint of the code that had it last, as of the latest `read`."""
        return self._stored | self.ours

    def prepare(self) -> None:
        """Refuses a folder that cannot be written, before any work, and clears what old kills left."""
        self._results.mkdir(parents=True, exist_ok=True)
        probe = self._results / f".{secrets.token_hex(8)}.partial"
        probe.touch()
        probe.unlink()
        for path in self._results.glob(".*.partial"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _STALE_SECONDS:
                    path.unlink()

    def write(self, tables: Iterable[pa.Table], prefix: str = "") -> None:
        now = datetime.now(UTC)
        about = {"format_version": FORMAT_VERSION, "version": _core.version, "written": now.isoformat()}
        metadata = json.dumps(about | {"fingerprints": self.ours, "inputs": self.inputs})
        table = _join(tables).replace_schema_metadata({_METADATA: metadata})
        # Measured numbers never repeat, so that a dictionary of them would only cost time.
        names = table.column_names
        repeating = [*names[: names.index("replica")], "what", "stream_version", "version"]
        repeating += [f"{name}.list.element" for name in names if "." in name]
        encoded = pa.BufferOutputStream()
        pq.write_table(
            table, encoded, use_dictionary=repeating, write_statistics=False, write_page_checksum=True
        )
        data = encoded.getvalue()
        name = f"{prefix}{now:%Y%m%dT%H%M%S}-{secrets.token_hex(6)}-crc{zlib.crc32(data):08x}.parquet"
        with write_whole(self._results / name) as file:
            file.write(data)

    def write_header(self, *, changed: bool) -> None:
        """After a `read`, adds a file without rows if one is needed.

        Other tools take the columns from the first file, so it has them all and its name sorts first. It also
        records a return to earlier code, whose results were all there.
        """
        if not self._schemas:
            return
        header = _join(schema.empty_table() for schema in dict.fromkeys(self._schemas))
        if (changed and header.schema != self._schemas[0]) or self.latest != self._stored:
            self.write([header], prefix=f"0-{10**19 - time.time_ns()}-")

    def read(self, keep: Callable[[str], bool]) -> pa.Table | None:
        """The stored rows, repeats included, with the columns whose names pass `keep`."""
        paths = sorted(path for path in self._results.glob("*.parquet") if not path.name.startswith("."))
        files = [_read_file(path, keep) for path in paths]
        self._schemas = [schema for _, schema, _ in files]
        for about in sorted((about for *_, about in files), key=lambda about: about.get("written", "")):
            self._stored |= about.get("fingerprints", {})
            for code, hashes in about.get("inputs", {}).items():
                for name, digest in hashes.items():
                    if self.inputs.setdefault(code, {}).setdefault(name, digest) != digest:
                        raise ValueError(f"{self.path} joins sweeps that read different {name}: part them")
        return _join(table for table, *_ in files) if files else None


def _read_file(path: Path, keep: Callable[[str], bool]) -> tuple[pa.Table, pa.Schema, dict[str, Any]]:
    data, checksum = path.read_bytes(), re.search(r"-crc([0-9a-f]{8})", path.name)
    table = None
    try:
        with pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True) as file:
            schema = file.schema_arrow
            about = json.loads((schema.metadata or {}).get(_METADATA, "{}"))
            unchanged = not checksum or int(checksum[1], 16) == zlib.crc32(data)
            if unchanged and {*KEY, "what", "stream_version"} <= {*schema.names}:
                table = file.read([name for name in schema.names if keep(name)], use_threads=False)
                table.validate(full=not checksum)
    except (pa.ArrowException, OSError, ValueError):
        table, about = None, {"format_version": FORMAT_VERSION}
    version = about.get("format_version")
    if version is None:
        raise ValueError(f"{path} is not the result of a sweep: move it out of that folder")
    if version != FORMAT_VERSION:
        raise ValueError(f"{path} has format {version}, and this release reads format {FORMAT_VERSION}")
    if table is None:
        raise ValueError(f"{path} is damaged: delete it, and the sweep will redo its tasks")
    return table, schema.remove_metadata(), about


def _join(parts: Iterable[pa.Table]) -> pa.Table:
    """A column that is text for one ensemble and a number for another becomes text."""
    tables = list(parts)
    with suppress(pa.ArrowTypeError, pa.ArrowInvalid):
        return pa.concat_tables(tables, promote_options="permissive")
    fields = {(field.name, field.type) for table in tables for field in table.schema}
    numbers = {name for name, kind in fields if kind in (pa.int64(), pa.float64())}
    text = {name for name, kind in fields if kind == pa.string() or (kind == pa.bool_() and name in numbers)}
    as_text = [[(one.name, pa.string()) if one.name in text else one for one in t.schema] for t in tables]
    tables = [table.cast(pa.schema(schema)) for table, schema in zip(tables, as_text, strict=True)]
    return pa.concat_tables(tables, promote_options="permissive")
