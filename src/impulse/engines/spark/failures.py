"""Spark's failures of storage, as the errors that the embedded engine raises."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from impulse.errors import DefinitionError, ImpulseError, StorageError

_OF_STORAGE = re.compile(
    r"(?:\[(?:FAILED_READ_FILE|CANNOT_READ_FILE|TASK_WRITE_FAILED|PATH_NOT_FOUND|DELTA_CANNOT_CREATE|DELTA_FILE_NOT)"
    r"[\w.]*\]|java\.io\.(?:IO|FileNotFound)Exception:) (.+)"
)


@contextmanager
def plain_errors(what: str) -> Iterator[None]:
    """`what` is like "read x". Only an error's text is the same with and without Spark Connect."""
    try:
        yield
    except ImpulseError:
        raise
    except Exception as error:
        if not (causes := _OF_STORAGE.findall(str(error))):
            raise
        first_and_last = dict.fromkeys([causes[0], causes[-1]])
        raise StorageError(f"Cannot {what}: {' '.join(first_and_last)}") from error


def refuse_skipping(spark: SparkSession) -> None:
    """Delta's reader has no option that overrules these settings."""
    for setting in ("spark.sql.files.ignoreMissingFiles", "spark.sql.files.ignoreCorruptFiles"):
        if _is_on(spark, setting):
            raise DefinitionError(
                f"With {setting}, Spark skips files that it cannot read, and results would lack their rows. "
                f'Call spark.conf.set("{setting}", "false") first.'
            )


def _is_on(spark: SparkSession, setting: str) -> bool:
    try:
        return str(spark.conf.get(setting, "false")).strip().lower() == "true"
    except PySparkException:  # Serverless compute lets no one read these settings, or change them.
        return False
