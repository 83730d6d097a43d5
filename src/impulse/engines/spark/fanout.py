"""The two queries that evaluate containers on the executors. Each gives rows of `Evaluation.schema`."""

from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from impulse.engines.delta.direct import DirectTask
from impulse.engines.protocol import Job, SampleSource
from impulse.engines.spark import frames, one_column, sql, stages
from impulse.engines.spark.session import no_pandas_warning
from impulse.engines.spark.shipping import StageSender, dumps

_IDS = ["container_id", "channel_id"]
_FEW_TASKS = 256
_TASKS_PER_PARTITION = 16
_JOBS_PER_CALL = 256
_LISTED_IDS = 2_000
_BROADCAST_ROWS = 2_000_000


@no_pandas_warning()
def direct(spark: SparkSession, sender: StageSender, tasks: Sequence[DirectTask], run: stages.Evaluation) -> DataFrame:
    """Executors read the files by themselves, and nothing is shuffled but the list of them."""
    rows = frames.from_arrow(spark, pa.table({"task": pa.array(map(dumps, tasks), pa.binary())}))
    if len(tasks) > _FEW_TASKS:  # Spark would make one partition per core, and a retry would redo all of it.
        rows = rows.repartition(max(_FEW_TASKS, len(tasks) // _TASKS_PER_PARTITION))
    return rows.mapInArrow(sender.send(partial(stages.run_direct, run)), frames.struct_type(run.schema))


@no_pandas_warning()
def general(
    spark: SparkSession,
    sender: StageSender,
    jobs: Sequence[Job],
    sources: Mapping[str, SampleSource],
    run: stages.Evaluation,
    max_containers: int | None,
) -> DataFrame:
    """Spark reads the frames, and a shuffle brings each container's rows to its job."""
    pickled = [range(len(jobs)), [None] * len(jobs), list(map(dumps, jobs))]
    chunks = frames.from_arrow(spark, pa.table(pickled, schema=stages.CHUNKS))
    schemas = {name: _polars_schema(source.frame) for name, source in sources.items()}
    for name, source in sources.items():
        if len(keys := _keys(jobs, name, schemas[name])):
            columns = _polars_schema(rows := _wanted(spark, source.frame, keys))
            pack = sender.send(partial(stages.pack, name, columns, keys.select("job", "channel_id")))
            chunks = chunks.union(one_column.folded(rows, columns).mapInArrow(pack, chunks.schema))
    stage = partial(stages.run_chunks, run, schemas, min(max_containers or _JOBS_PER_CALL, _JOBS_PER_CALL))
    by_job = chunks.repartition("job").sortWithinPartitions("job")
    return by_job.mapInArrow(sender.send(stage), frames.struct_type(run.schema))


def _polars_schema(frame: DataFrame) -> pl.Schema:
    return pl.DataFrame(frames.arrow_schema(frame).empty_table()).schema


def _keys(jobs: Sequence[Job], source: str, schema: pl.Schema) -> pl.DataFrame:
    """Return a row for each channel that a job reads."""
    rows = [(at, job.container_id, one) for at, job in enumerate(jobs) for one in set(job.channels.get(source, ()))]
    keys = pl.DataFrame(rows, ["job", *_IDS], orient="row")
    # An id that is too large for the source's type has no rows there.
    return keys.cast({name: schema[name] for name in _IDS}, strict=False).drop_nulls()


def _wanted(spark: SparkSession, frame: DataFrame, keys: pl.DataFrame) -> DataFrame:
    """Return the rows that have one of the keys, with its position in place of both ids."""
    for column in _IDS:  # The join alone would do, but only conditions let Spark skip files and row groups.
        ids = keys[column].unique().to_list()
        few = len(ids) <= _LISTED_IDS
        frame = frame.where(sql.one_of(column, ids) if few else F.col(column).between(min(ids), max(ids)))
        if keys.schema[column] == pl.Int64 and keys[column].is_between(-(2**31), 2**31 - 1).all():
            # Spark joins quicker if both ids fit one long.
            frame, keys = frame.withColumn(column, F.col(column).try_cast("int")), keys.cast({column: pl.Int32})
    positions = pl.int_range(pl.len(), dtype=pl.Int32).alias(one_column.KEY)
    side = frames.from_arrow(spark, keys.select(*_IDS, positions).to_arrow())
    return frame.join(side.hint("broadcast") if len(keys) <= _BROADCAST_ROWS else side, _IDS).drop(*_IDS)
