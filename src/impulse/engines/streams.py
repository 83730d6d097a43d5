"""Between lazy Polars frames and streams of batches."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, Full, Queue
from typing import TypeAlias

import polars as pl
from polars.io.plugins import register_io_source

Narrowing: TypeAlias = Callable[[pl.LazyFrame], pl.LazyFrame]

POLL_SECONDS = 0.1  # Under Polars' signal handler, a wait without a timeout does not notice Ctrl-C.


def lazy_batches(
    schema: Mapping[str, pl.DataType], batches: Callable[[Narrowing, pl.Expr | None], Iterable[pl.DataFrame]]
) -> pl.LazyFrame:
    """Return a frame that streams `batches(narrow, condition)` whenever it is collected.

    Each batch must have gone through `narrow`, which picks rows and columns. Only rows that meet `condition` pass it.
    """

    def source(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        def narrow(rows: pl.LazyFrame) -> pl.LazyFrame:
            rows = rows if predicate is None else rows.filter(predicate)
            return rows.select(pl.selectors.by_name(columns)) if columns else rows

        if limit is None:
            yield from batches(narrow, predicate)
            return
        seen = 0
        for batch in batches(lambda rows: rows.head(limit), None):  # The limit counts rows before the predicate.
            yield narrow(batch.lazy().head(limit - seen)).collect()
            if (seen := seen + len(batch)) >= limit:
                return

    return register_io_source(source, schema=dict(schema), is_pure=True)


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
