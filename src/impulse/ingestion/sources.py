"""What there is to ingest: files, folders and frames."""

import glob
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, time
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from impulse.errors import DefinitionError, IngestError, OperandError
from impulse.ingestion.content import Content
from impulse.ingestion.name_dates import date_and_time
from impulse.ingestion.options import ReadOptions
from impulse.ingestion.reader import LogFile

_COMPANIONS = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx|.*\.(tdms_index|toml)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class LogSource:
    """A file, or a frame and the name that it goes by. Of an upload, `path` is its name and `copy` has its bytes."""

    path: Path
    frame: pl.DataFrame | None = None
    frame_name: str | None = None
    copy: Path | None = None

    @property
    def file(self) -> Path:
        return self.copy or self.path

    @property
    def name(self) -> str:
        return _storable(self.frame_name or self.path.name)

    @property
    def location(self) -> str | None:
        """What "the same path" compares. An upload's copy lies elsewhere each time, so only its name counts."""
        if self.copy:
            return f"upload:{_storable(self.path.as_posix())}"
        return _storable(str(self.path)) if self.frame is None or self.frame_name else None

    def content(self) -> Content:
        if self.frame is not None:
            return Content.of_frame(self.frame)
        if not stat.S_ISREG(self.file.stat().st_mode):
            raise IngestError("It is not a file that can be read.")
        return Content.of_file(self.file)

    def log_file(self, options: ReadOptions, date_in_name: str | None) -> LogFile:
        """`date_in_name` is as `name_date` returns it."""
        day, _, clock = (date_in_name or "").partition("T")
        return LogFile(
            self.file,
            options,
            name_date=date.fromisoformat(day) if day else None,
            name_time=time.fromisoformat(clock) if clock else None,
        )


def name_date(name: str) -> str | None:
    """Return the date in a name, and the time if it has one, as ISO text.

    >>> name_date("pump 20250314_091530.csv"), name_date("2025-03-14.csv")
    ('2025-03-14T09:15:30', '2025-03-14')
    """
    return "T".join(part.isoformat() for part in date_and_time(name) if part) or None


def find_sources(inputs: Any, leave_out: Path | None = None) -> list[LogSource]:
    """Return the sources in the order given, each folder's files sorted. `leave_out` is a folder to pass over."""
    if isinstance(inputs, Mapping):
        return [LogSource(Path(str(name)), _as_frame(frame), str(name)) for name, frame in inputs.items()]
    if isinstance(inputs, str | os.PathLike) or _is_frame(inputs) or not isinstance(inputs, Iterable):
        inputs = [inputs]
    sources: list[LogSource] = []
    for item in inputs:
        if isinstance(item, LogSource):
            sources.append(item)
        elif isinstance(item, str | os.PathLike):
            sources += [LogSource(path) for path in _files(Path(item).expanduser(), leave_out)]
        else:
            sources.append(LogSource(Path("frame"), _as_frame(item)))
    if not sources:
        raise DefinitionError("There are no files to ingest there.")
    return sources


def is_companion(name: str) -> bool:
    """Tell whether a file or folder of that name lies beside logs without being one."""
    return _COMPANIONS.fullmatch(name) is not None or is_can_database(name)


def is_can_database(name: str) -> bool:
    return name.lower().endswith((".dbc", ".arxml", ".kcd", ".sym"))


def _files(path: Path, leave_out: Path | None) -> Iterator[Path]:
    # Windows shells leave wildcards to the program.
    matches = [] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    for match in map(Path, matches or [str(path)]):
        match = match.parent.resolve() / match.name
        yield from _walk(match.resolve(), {leave_out.resolve()} if leave_out else set()) if match.is_dir() else [match]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if is_companion(path.name):
            continue
        if not path.is_dir() or not os.access(path, os.R_OK | os.X_OK):
            yield path  # A folder that cannot be listed fails like a file, and stops nothing else.
        elif path.resolve() not in seen and not (path / "_delta_log").is_dir():
            yield from _walk(path, seen)


def _is_frame(item: object) -> bool:
    return isinstance(item, pl.LazyFrame) or hasattr(item, "__arrow_c_stream__")


def _as_frame(item: Any) -> pl.DataFrame:
    if not _is_frame(item):
        raise OperandError(f"Expected a path, or a Polars, pandas or Arrow frame, not {type(item).__name__}.")
    if isinstance(item, pl.LazyFrame | pl.DataFrame | pl.Series):
        return item.collect() if isinstance(item, pl.LazyFrame) else pl.DataFrame(item)
    if hasattr(item, "reset_index"):
        is_time = item.index.name is not None or item.index.dtype.kind in "mMf"
        item = item.reset_index(names=item.index.name or "time") if is_time else item
        item = pa.Table.from_pandas(item.rename(columns=str), preserve_index=False)
    table = pa.table(item)
    return pl.DataFrame(table.cast(pa.schema(map(_in_utc, table.schema))))


def _in_utc(column: pa.Field) -> pa.Field:
    """Polars knows no zone such as "+05:30"."""
    has_zone = pa.types.is_timestamp(column.type) and column.type.tz
    return column.with_type(pa.timestamp(column.type.unit, "UTC")) if has_zone else column


def _storable(text: str) -> str:
    """A file's name may hold bytes that are not text."""
    return os.fsencode(text).decode(errors="replace")
