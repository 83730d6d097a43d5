"""The engine for a Spark session. It uses only the DataFrame API and SQL, so it also works through Spark Connect."""

import re
import shutil
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from impulse.engines import delta
from impulse.engines.delta import log as delta_log
from impulse.engines.delta.direct import DirectTask, NotDirectError, plan_direct
from impulse.engines.embedded.engine import EmbeddedEngine
from impulse.engines.failures import storage_errors
from impulse.engines.protocol import Changes, Evaluator, Job, SampleSource, Scope, Snapshot, Staging, T
from impulse.engines.spark import fanout, frames, history, local
from impulse.engines.spark.failures import plain_errors, refuse_skipping
from impulse.engines.spark.logs import TableLogs
from impulse.engines.spark.shipping import StageSender
from impulse.engines.spark.stages import Evaluation, OutOfReachError
from impulse.engines.spark.tables import SparkTable, needs_mapping, tables_in
from impulse.engines.warehouse import Warehouse, local_path, split_name
from impulse.errors import StorageError, TableNotFoundError

_WORKERS = 16  # The DataFrame API does not tell a cluster's size. This only decides how finely a small fleet is cut.


class SparkEngine:
    """See `Engine`. Names are looked up in the session's catalog, unless there is a warehouse or they are paths."""

    def __init__(
        self,
        spark: SparkSession,
        warehouse: Warehouse | None = None,
        by_path: bool = False,
        direct_reads: bool | None = None,
    ) -> None:
        refuse_skipping(spark)
        self._spark = spark
        self._warehouse = None if by_path else warehouse
        self._in_catalog = not (warehouse or by_path)
        self._driver = EmbeddedEngine(self._warehouse)
        self._logs = TableLogs(direct_reads, name_missing=self._warehouse is not None)
        self._out_of_reach: str | None = None  # Set once an executor fails to open a file by itself.

    def _table(self, name: str) -> SparkTable:
        if self._in_catalog:
            form = ".".join(["catalog", "schema", "table"][-1 - name.count(".") :])
            return SparkTable(self._spark, name, parts=tuple(split_name(name, form)))
        location = self._warehouse.locate(name) if self._warehouse else name
        folder = local_path(location)
        if folder is None or not (self._warehouse or folder.parent.is_dir()):  # Perhaps on the cluster's file system.
            return SparkTable(self._spark, name, location=location)
        if local.is_shared(self._spark, Path(self._warehouse.root) if self._warehouse else folder.parent):
            return SparkTable(self._spark, name, location=f"file:{folder}", folder=folder)
        return SparkTable(self._spark, name, location=location)

    def pin(self, table: str) -> Snapshot | None:
        log = self._logs.nearby(found := self._table(table))
        return found.pin() if log is None else delta.snapshot(log)

    def scan(self, table: str, at: int | None = None) -> DataFrame:
        log = self._logs.nearby(found := self._table(table), at)
        if log is None:
            return found.read(at)
        files = local.read_files(found, log)
        return local.without_cut_bounds(found.read(at), found, log) if files is None else files

    def changes(self, table: str, since: Snapshot, until: Snapshot, column: str | None) -> Changes:
        if since == until:
            return Changes()
        found = self._table(table)
        with suppress(NotDirectError, StorageError), storage_errors(f"read the log of {table}"):
            return delta_log.changes(self._logs.anywhere(found, until.version), since, until, column)
        return history.changes(found, since, until, column)

    def from_arrow(self, rows: pa.Table) -> DataFrame:
        return frames.from_arrow(self._spark, rows)

    def to_arrow(self, frame: DataFrame) -> pa.Table:
        return frames.to_arrow(frame)

    def schema(self, frame: DataFrame) -> pa.Schema:
        return frames.arrow_schema(frame)

    def result(self, frame: DataFrame) -> DataFrame:
        return frame

    def why_general(
        self, jobs: Sequence[Job], sources: Mapping[str, SampleSource], max_containers: int | None = None
    ) -> str | None:
        try:
            self._plan_direct(jobs, sources, max_containers)
        except NotDirectError as reason:
            return str(reason)
        return None

    def map_containers(
        self,
        jobs: Sequence[Job],
        sources: Mapping[str, SampleSource],
        fn: Evaluator,
        outputs: Mapping[str, pa.Schema],
        *,
        max_containers: int | None = None,
        staging: Staging | None = None,
    ) -> dict[str, DataFrame]:
        if not jobs or not outputs:
            return {name: self.from_arrow(schema.empty_table()) for name, schema in outputs.items()}
        run = Evaluation(fn, {name: frames.for_spark(schema.empty_table()).schema for name, schema in outputs.items()})
        sender, kept = StageSender(), None
        try:
            with suppress(NotDirectError):
                tasks = self._plan_direct(jobs, sources, max_containers)
                kept = self._keep(fanout.direct(self._spark, sender, tasks, run), sender, staging)
        except OutOfReachError as error:
            self._out_of_reach = f"an executor could not open a file by itself ({error})"
        if kept is None:
            query = fanout.general(self._spark, sender, jobs, sources, run, max_containers)
            kept = self._keep(query, sender, staging)
        return {
            name: kept.select(F.inline(column).alias(*schema.names))
            for column, (name, schema) in zip(run.schema.names, outputs.items(), strict=True)
        }

    def _plan_direct(
        self, jobs: Sequence[Job], sources: Mapping[str, SampleSource], max_containers: int | None
    ) -> list[DirectTask]:
        if self._out_of_reach:
            raise NotDirectError(self._out_of_reach)
        try:
            return plan_direct(
                jobs, sources, lambda name, at: self._logs.anywhere(self._table(name), at), _WORKERS, max_containers
            )
        except StorageError as error:
            raise NotDirectError(f"only Spark can read the files ({error})") from None

    def _keep(self, query: DataFrame, sender: StageSender, staging: Staging | None) -> DataFrame:
        """Run the query now, and only now. In each case, the rows of a failed attempt at a task are discarded."""
        name = staging and f"{staging.schema}.{_staging_prefix(staging)}{uuid.uuid4().hex[:12]}"
        with plain_errors("evaluate the containers"), sender.errors():
            # Spark cannot delete a path, so a staging table in an object store would stay for good.
            if not name or not (self._in_catalog or self.folder(name)):
                return frames.computed(query)
            self._table(name).write(query, "append")
        return self.scan(name)

    def replace(self, table: str, rows: DataFrame | pa.Table, scope: Scope | None) -> None:
        found, at_hand = self._table(table), frames.on_driver(rows)
        # Users name columns only in the small tables that describe containers. Mapping them would lock delta-rs out.
        if (at_hand is not None or needs_mapping(rows)) and self._driver_can_write(found):
            return self._driver.replace(table, self.to_arrow(rows) if at_hand is None else at_hand, scope)
        with plain_errors(f"write {table}"):
            found.replace(rows if isinstance(rows, DataFrame) else self.from_arrow(rows), scope)

    def _driver_can_write(self, table: SparkTable) -> bool:
        try:
            log = self._logs.nearby(table) if table.folder else None
        except TableNotFoundError:
            return True
        return log is not None and local.is_simple(log)

    def side_by_side(self, writes: Sequence[Callable[[], T]]) -> list[T]:
        """One after another: a job group, and with it cancelling, belongs to the caller's thread."""
        return [write() for write in writes]

    def compact(self, table: str) -> None:
        log = self._logs.nearby(found := self._table(table))
        with plain_errors(f"compact {table}"), storage_errors(f"compact {table}"):
            if found.is_fragmented() if log is None else delta.is_fragmented(log):
                self._spark.sql(f"OPTIMIZE {found.sql}").collect()
            elif log is not None and found.folder and local.is_simple(log):
                delta.vacuum(log)

    def drop_staging(self, staging: Staging) -> None:
        # With the whole name, since another owner's may begin like this one's.
        ours = re.compile(re.escape(_staging_prefix(staging)) + "[0-9a-f]{12}", re.IGNORECASE)
        sibling = self._table(f"{staging.schema}.{_staging_prefix(staging)}")
        for name in filter(ours.fullmatch, tables_in(self._spark, sibling.parts[:-1])):
            self._spark.sql(f"DROP TABLE IF EXISTS {self._table(f'{staging.schema}.{name}').sql}")
        for folder in sibling.folder.parent.glob(f"{sibling.folder.name}*") if sibling.folder else ():
            if ours.fullmatch(folder.name):
                with storage_errors(f"remove {folder}"):
                    shutil.rmtree(folder)

    def folder(self, table: str) -> Path | None:
        return self._table(table).folder


def _staging_prefix(staging: Staging) -> str:
    return f"__impulse_temp_{staging.owner}_"
