"""What a warehouse holds, and whether it has changed, from the names of its files alone."""

import os
import re
from collections.abc import Callable
from posixpath import basename

import pyarrow.fs
from deltalake.fs import DeltaStorageHandler

from impulse.engines.failures import storage_errors
from impulse.engines.warehouse import Warehouse, is_part, local_path, split_name
from impulse.query.silver.tables import REQUIRED_TABLES

_COMMIT = re.compile(r"\d{20}\.json")
_NOT_DATA = re.compile(r"__impulse_temp_.*|.*_lock")


def schemas(warehouse: str | os.PathLike[str] | None = None) -> list[str]:
    """Return the names of the warehouse's silver schemas, sorted, as `impulse.open` takes them."""
    files = _lister(warehouse)
    found = [
        f"{catalog}.{schema}"
        for catalog in _folders(files(""))
        for schema in _folders(files(catalog))
        if {*REQUIRED_TABLES} <= {*_folders(files(f"{catalog}/{schema}"))}
    ]
    return sorted(found)


def table_versions(schema: str, warehouse: str | os.PathLike[str] | None = None) -> dict[str, tuple[int, int]]:
    """Return for each table of `catalog.schema` its version, and when that was written, in nanoseconds after 1970.

    The result is another after any ingest, edit of tags or run, also if a table was made anew. No table is opened, so
    it is cheap to ask often. A schema that does not exist has no tables.
    """
    files, folder, versions = _lister(warehouse), "/".join(split_name(schema, "catalog.schema")), {}
    for table in _folders(files(folder)):
        commits = [one for one in files(f"{folder}/{table}/_delta_log") if _COMMIT.fullmatch(one.base_name)]
        if commits and not _NOT_DATA.fullmatch(table):
            last = max(commits, key=lambda one: one.base_name)
            versions[table] = int(last.base_name.removesuffix(".json")), last.mtime_ns
    return versions


def _lister(warehouse: str | os.PathLike[str] | None) -> Callable[[str], list[pyarrow.fs.FileInfo]]:
    root = Warehouse.at(warehouse).root
    with storage_errors(f"list {root}"):
        if local_path(root):
            store = pyarrow.fs.SubTreeFileSystem(root, pyarrow.fs.LocalFileSystem())
        else:
            store = pyarrow.fs.PyFileSystem(DeltaStorageHandler(root))

    def files(folder: str) -> list[pyarrow.fs.FileInfo]:
        try:
            return list(store.get_file_info(pyarrow.fs.FileSelector(folder, allow_not_found=True)))
        except PermissionError:  # Such as lost+found.
            return []

    return files


def _folders(files: list[pyarrow.fs.FileInfo]) -> list[str]:
    names = (basename(one.path.rstrip("/")) for one in files if not one.is_file)
    return sorted(filter(is_part, names))
