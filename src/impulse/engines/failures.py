"""Failures of storage as one-line messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import deltalake.exceptions
import polars as pl
import pyarrow as pa

from impulse.errors import ImpulseError, StorageError

_STORAGE_FAILURES = (
    OSError,
    deltalake.exceptions.DeltaError,
    pa.ArrowException,
    pl.exceptions.ComputeError,
    pl.exceptions.PanicException,  # On some damaged files.
)


@contextmanager
def storage_errors(what: str) -> Iterator[None]:
    """Turn a failure of the disk, the store or a data file into a `StorageError`. `what` is like "read x"."""
    try:
        yield
    except ImpulseError:
        raise
    except _STORAGE_FAILURES as error:
        # The first paragraph has the cause; the rest is a query plan or a backtrace.
        cause = " ".join(re.sub(r"\x1b\[[\d;]*m", "", str(error)).split("\n\n")[0].split())
        raise StorageError(f"Cannot {what}: {cause}") from error
