"""What runs on the executors: reading or regrouping samples, and evaluating them. It needs no session."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl
import pyarrow as pa

from impulse.engines.crossed import CrossedRows
from impulse.engines.delta.direct import DirectTask
from impulse.engines.protocol import Evaluator, Job, Part
from impulse.engines.spark.one_column import KEY, unfolded
from impulse.engines.spark.shipping import loads
from impulse.engines.tasks import TASK_ROWS
from impulse.errors import StorageError

# What is shuffled: many rows of one job and source as Arrow bytes or, with no source, the pickled job itself.
CHUNKS = pa.schema({"job": pa.int32(), "source": pa.string(), "content": pa.binary()})

_CHUNK_ROWS = TASK_ROWS // 4
_LIST_ROWS = 512


class OutOfReachError(StorageError):
    """An executor cannot open a file by itself, though Spark may be able to."""


@dataclass(frozen=True)
class Evaluation:
    """Calls the evaluator and gives all its outputs one row type, so that a single pass can be kept.

    That type has a column per output. A row fills one of them with a list of the output's rows. Names are
    positions, because Delta and Parquet refuse many that a selection may have.
    """

    fn: Evaluator
    outputs: Mapping[str, pa.Schema]

    @property
    def schema(self) -> pa.Schema:
        structs = (pa.struct((f"c{at}", kind) for at, kind in enumerate(one.types)) for one in self.outputs.values())
        return pa.schema((f"output{at}", pa.list_(struct)) for at, struct in enumerate(structs))

    def __call__(self, parts: Iterable[Part]) -> Iterator[pa.RecordBatch]:
        schema = self.schema
        fields = dict(zip(self.outputs, schema, strict=True))
        for name, made in (pair for pair in self.fn(parts) if pair[1].num_rows):
            columns, field = self.outputs[name], fields[name]
            table = made.frame().to_arrow() if isinstance(made, CrossedRows) else made
            for batch in table.select(columns.names).cast(columns).combine_chunks().to_batches(128 * _LIST_ROWS):
                structs = pa.StructArray.from_arrays(batch.columns, fields=list(field.type.value_type))
                offsets = np.r_[0 : len(batch) : _LIST_ROWS, len(batch)].astype(np.int32)
                lists = pa.ListArray.from_arrays(offsets, structs)
                filled = [lists if other.name == field.name else pa.nulls(len(lists), other.type) for other in schema]
                yield pa.record_batch(filled, schema=schema)


def run_direct(evaluate: Evaluation, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Read and evaluate pickled `DirectTask`s."""
    return evaluate(_read(loads(cell.as_py())) for batch in list(batches) for cell in batch["task"])


def _read(task: DirectTask) -> Part:
    try:
        return task.jobs, task.read()
    except Exception as error:
        raise OutOfReachError(str(error)) from None


def pack(
    source: str, columns: pl.Schema, keys: pl.DataFrame, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Turn samples into chunks, which Spark shuffles far faster than single rows. `KEY` is a row of `keys`."""
    for keyed in (unfolded(rows, columns) for rows in _gathered(batches)):
        rows = keys[keyed[KEY]].hstack(keyed.drop(KEY))
        parts = rows.partition_by("job", as_dict=True, include_key=False)
        contents = [part.write_ipc_stream(None).getvalue() for part in parts.values()]
        yield pa.record_batch([[job for (job,) in parts], [source] * len(parts), contents], schema=CHUNKS)


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    waiting, count = [], 0
    for batch in batches:
        waiting.append(batch)
        if (count := count + len(batch)) >= _CHUNK_ROWS:
            yield pa.Table.from_batches(waiting)
            waiting, count = [], 0
    if count:
        yield pa.Table.from_batches(waiting)


def run_chunks(
    evaluate: Evaluation, sources: Mapping[str, pl.Schema], most: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Evaluate chunks that are sorted by job, up to `most` small containers at a time."""
    return evaluate(_parts(sources, most, batches))


def _parts(sources: Mapping[str, pl.Schema], most: int, batches: Iterator[pa.RecordBatch]) -> Iterator[Part]:
    chunks = (chunk for batch in batches for chunk in zip(*batch.to_pydict().values(), strict=True))
    jobs: list[Job] = []
    parts: dict[str, list[pl.DataFrame]] = defaultdict(list)
    count = 0

    def waiting() -> Part:
        rows = {name: pl.concat(parts.pop(name, []) or [one.to_frame()])[one.names()] for name, one in sources.items()}
        return jobs, rows

    for _, of_job in groupby(chunks, key=lambda chunk: chunk[0]):
        contents = [(source, content) for _, source, content in of_job]
        jobs.append(next(loads(content) for source, content in contents if source is None))
        for source, content in contents:
            if source is not None:
                container = pl.lit(jobs[-1].container_id, sources[source]["container_id"]).alias("container_id")
                parts[source].append(pl.read_ipc_stream(content).with_columns(container))
                count += len(parts[source][-1])
        if count >= _CHUNK_ROWS or len(jobs) >= most:
            yield waiting()
            jobs, count = [], 0
    if jobs:
        yield waiting()
