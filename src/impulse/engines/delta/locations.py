"""Where a table's files lie. A *location* is a path of this machine, or a store's URL with nothing percent-encoded."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from impulse.engines.warehouse import URL, local_path

_STORE = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+://[^/]+)/(.*)", re.DOTALL)


def location_of(table_uri: str, path: str = "") -> str:
    """Return the location of a table, or of a path in its log. A shallow clone's paths lead into another table.

    >>> location_of("s3://bucket/a%20b/t/", "p=%2525/x.parquet"), location_of("s3://bucket/t", "s3://other/%C3%BC")
    ('s3://bucket/a b/t/p=%25/x.parquet', 's3://other/ü')
    """
    if URL.match(path):
        return _decoded(path)
    if path.startswith("/"):
        return _decoded((store[1] if (store := _STORE.match(table_uri)) else "file:") + path)
    return f"{_root(table_uri)}/{unquote(path)}" if path else _root(table_uri)


def _decoded(url: str) -> str:
    return str(local_path(url) or unquote(url))


@lru_cache(maxsize=64)
def _root(table_uri: str) -> str:
    return _decoded(table_uri).rstrip("/")


def open_file(location: str) -> pa.NativeFile:
    """Open a file for reading, with the credentials that delta-rs finds. Raises `FileNotFoundError`."""
    if store := _STORE.match(location):
        return file_system(store[1]).open_input_file(store[2])
    return pa.OSFile(location)


# Most runs need neither of these two, whose libraries take 13 MiB.


def file_system(url: str) -> Any:
    """Return a store, with paths relative to that URL."""
    import pyarrow.fs
    from deltalake.fs import DeltaStorageHandler

    return pyarrow.fs.PyFileSystem(DeltaStorageHandler(url))


@contextmanager
def open_parquet(location: str) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with open_file(location) as source:
        yield pq.ParquetFile(source)
