"""The two queries that evaluate containers on the executors. Each gives rows of `Evaluation.schema`."""

from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from impulse.engines.direct import DirectTask
from impulse.engines.protocol import Job, Source
from impulse.engines.spark import frames, sql, stages
from impulse.engines.spark.session import no_pandas_warning
from impulse.engines.spark.shipping import Courier, dumps
from impulse.engines.tasks import channels_of

_FEW_TASKS = 256
_TASKS_PER_PARTITION = 16
_JOBS_PER_CALL = 256
_LISTED_IDS = 2_000
_BROADCAST_ROWS = 2_000_000


@no_pandas_warning()
def direct(spark: SparkSession, courier: Courier, tasks: Sequence[DirectTask], run: stages.Evaluation) -> DataFrame:
    """Executors read the files by themselves, and nothing is shuffled but the list of them."""
    rows = frames.from_arrow(spark, pa.table({"task": pa.array(map(dumps, tasks), pa.binary())}))
    if len(tasks) > _FEW_TASKS:  # Spark would make one partition per core, and a retry would redo all of it.
        rows = rows.repartition(max(_FEW_TASKS, len(tasks) // _TASKS_PER_PARTITION))
    return rows.mapInArrow(courier.send(partial(stages.run_direct, run)), frames.struct_type(run.schema))


@no_pandas_warning()
def general(
    spark: SparkSession,
    courier: Courier,
    jobs: Sequence[Job],
    sources: Mapping[str, Source],
    run: stages.Evaluation,
    max_containers: int | None,
) -> DataFrame:
    """Spark reads the frames, and a shuffle brings each container's rows to its job."""
    pickled = [range(len(jobs)), [None] * len(jobs), list(map(dumps, jobs))]
    parcels = frames.from_arrow(spark, pa.table(pickled, schema=stages.PARCELS))
    for name, source in sources.items():
        if channels_of(jobs, name):
            pack = courier.send(partial(stages.pack, name))
            parcels = parcels.union(_wanted(spark, source.frame, jobs, name).mapInArrow(pack, parcels.schema))
    schemas = {name: _polars_schema(source.frame) for name, source in sources.items()}
    stage = partial(stages.run_parcels, run, schemas, min(max_containers or _JOBS_PER_CALL, _JOBS_PER_CALL))
    by_job = parcels.repartition("job").sortWithinPartitions("job")
    return by_job.mapInArrow(courier.send(stage), frames.struct_type(run.schema))


def _polars_schema(frame: DataFrame) -> pl.Schema:
    return pl.DataFrame(frames.arrow_schema(frame).empty_table()).schema


def _wanted(spark: SparkSession, frame: DataFrame, jobs: Sequence[Job], source: str) -> DataFrame:
    """Return the rows that the jobs read, with the job's position in place of `container_id`."""
    readers = [(at, job) for at, job in enumerate(jobs) if job.channels.get(source)]
    containers, channels = [job.container_id for _, job in readers], channels_of(jobs, source)
    # The join alone would do, but only conditions let Spark skip files and row groups.
    for column, ids in (("container_id", containers), ("channel_id", channels)):
        few = len(ids) <= _LISTED_IDS
        frame = frame.where(sql.one_of(column, ids) if few else F.col(column).between(min(ids), max(ids)))
    keys = pl.DataFrame({"job": [at for at, _ in readers], "container_id": containers})
    own_channels = [list(set(job.channels[source])) for _, job in readers]
    if len(channels) > _LISTED_IDS or any(len(own) < len(channels) for own in own_channels):
        keys = keys.with_columns(channel_id=pl.Series(own_channels)).explode("channel_id")
    side = frames.from_arrow(spark, keys.cast({"job": pl.Int32}).to_arrow())
    joined = frame.join(side.hint("broadcast") if len(keys) <= _BROADCAST_ROWS else side, keys.columns[1:])
    return joined.select("job", *(column for column in frame.columns if column != "container_id"))
