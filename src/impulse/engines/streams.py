"""Between lazy Polars frames and streams of batches."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, Full, Queue

import polars as pl
import pyarrow as pa
from polars.io.plugins import register_io_source

POLL_SECONDS = 0.1  # Under Polars' signal handler, a wait without a timeout does not notice Ctrl-C.


def lazy_batches(schema: pa.Schema, batches: Callable[[list[str] | None], Iterable[pa.Table]]) -> pl.LazyFrame:
    """Return a frame that streams `batches(columns)` whenever it is collected."""

    def source(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        for batch in batches(columns or None):
            frame = pl.DataFrame(batch)[:limit]
            limit = None if limit is None else limit - len(frame)
            frame = frame if predicate is None else frame.filter(predicate)
            yield frame.select(columns) if columns else frame
            if limit == 0:
                return

    return register_io_source(source, schema=pl.DataFrame(schema.empty_table()).schema)


def batches_of(frame: pl.LazyFrame, rows: int | None = None) -> Generator[pl.DataFrame, None, None]:
    """Stream a frame; close the result. `collect_batches` will not do: after a panic it ends as if all were well."""
    queue: Queue[pl.DataFrame | None] = Queue(2)
    abandoned = threading.Event()

    def put(batch: pl.DataFrame | None) -> bool:
        while not abandoned.is_set():
            with suppress(Full):
                queue.put(batch, timeout=POLL_SECONDS)
                break
        return abandoned.is_set()

    with ThreadPoolExecutor(1) as pool:
        query = pool.submit(frame.sink_batches, put, chunk_size=rows, lazy=False)
        query.add_done_callback(lambda _: None if queue.full() else queue.put_nowait(None))  # Wakes the loop.
        try:
            while not (query.done() and queue.empty()):
                with suppress(Empty):
                    if (batch := queue.get(timeout=POLL_SECONDS)) is not None:
                        yield batch
            query.result()
        finally:
            abandoned.set()
