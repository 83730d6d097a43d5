"""Where a table's files lie. A *location* is a path of this machine, or a store's URL with nothing percent-encoded."""

import re
from functools import lru_cache
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.fs
from deltalake.fs import DeltaStorageHandler

from impulse.engines.warehouse import local_path

_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")
_STORE = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+://[^/]+)/(.*)", re.DOTALL)


def location_of(table_uri: str, path: str = "") -> str:
    """Return the location of a table, or of a path in its log. A shallow clone's paths lead into another table.

    >>> location_of("s3://bucket/a%20b/t/", "p=%2525/x.parquet"), location_of("s3://bucket/t", "s3://other/%C3%BC")
    ('s3://bucket/a b/t/p=%25/x.parquet', 's3://other/ü')
    """
    if _ABSOLUTE.match(path):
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
        return pyarrow.fs.PyFileSystem(DeltaStorageHandler(store[1])).open_input_file(store[2])
    return pa.OSFile(location)
