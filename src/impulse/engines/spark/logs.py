"""Opening the logs of Spark's tables with delta-rs. That takes milliseconds, where Spark runs jobs."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from deltalake import DeltaTable

from impulse.engines import delta
from impulse.engines.delta.direct import NotDirectError
from impulse.engines.spark import local
from impulse.engines.spark.catalog import location_in_catalog
from impulse.engines.spark.tables import SparkTable
from impulse.engines.warehouse import path_in_url
from impulse.errors import DefinitionError, StorageError, TableNotFoundError


class TableLogs:
    """`allowed` is the setting `direct_reads`."""

    def __init__(self, allowed: bool | None, name_missing: bool) -> None:
        self._allowed, self._name_missing = allowed, name_missing
        self._latest: dict[str, DeltaTable] = {}  # By name. A run pins a table, and then reads that version.
        self._unreachable: dict[str, str] = {}  # By location. A store without credentials is slow to refuse.

    def nearby(self, table: SparkTable, at: int | None = None) -> DeltaTable | None:
        """Open a table in a folder that this process shares with Spark, if it can. Raises `TableNotFoundError`."""
        if known := self._pinned(table, at):
            return known
        self._latest.pop(table.name, None)
        with suppress(NotDirectError, StorageError):
            if folder := self._place(table, only_local=True)[1]:
                log = self._open(table, str(folder), at)
                if at is None:
                    self._latest[table.name] = log
                return log
        return None

    def anywhere(self, table: SparkTable, at: int | None) -> DeltaTable:
        """Open a table wherever it is, or raise `NotDirectError`."""
        if known := self._pinned(table, at):
            return known
        location, folder = self._place(table)
        if location in self._unreachable:
            raise NotDirectError(self._unreachable[location])
        try:
            if folder:
                return self._open(table, str(folder), at)
            log = delta.open_table(location)
            if table.pin() != delta.snapshot(log):
                raise NotDirectError(f"{location} is not the same here as for Spark")
            return log if at in (None, log.version()) else delta.open_table(location, at)
        except (StorageError, TableNotFoundError, DefinitionError) as error:
            reason = f"only Spark can open {table.name} ({error})"
            if not folder:
                self._unreachable[location] = reason
            raise NotDirectError(reason) from None

    def _pinned(self, table: SparkTable, at: int | None) -> DeltaTable | None:
        known = self._latest.get(table.name)
        return known if known and known.version() == at else None

    def _place(self, table: SparkTable, only_local: bool = False) -> tuple[str, Path | None]:
        """Return its location, and its folder if this process sees the same files there as Spark."""
        if not table.parts:
            return table.location, table.folder
        location = location_in_catalog(table, self._allowed, only_local)
        if not location.startswith("file:"):
            return location, None
        folder = Path(path_in_url(quote(location, safe="/:")))
        return str(folder), folder if folder.is_dir() and local.is_shared(table.spark, folder.parent) else None

    def _open(self, table: SparkTable, location: str, at: int | None) -> DeltaTable:
        try:
            return delta.open_table(location, at)
        except TableNotFoundError as error:
            if table.parts:  # The catalog has it, so Spark has the last word.
                raise StorageError(str(error)) from None
            raise TableNotFoundError(
                f"Cannot read {table.name}. {error}" if self._name_missing else str(error)
            ) from None
