"""What there is to ingest: files, folders and frames."""

import glob
import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date, time
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import polars as pl
import pyarrow as pa

from impulse.errors import DefinitionError, IngestError, OperandError
from impulse.ingestion.archives import Packed, Unpacker
from impulse.ingestion.content import Content
from impulse.ingestion.file_names import is_companion, plain_name
from impulse.ingestion.name_dates import date_and_time
from impulse.ingestion.options import ReadOptions
from impulse.ingestion.reader import SMALL_BYTES, LogFile


@dataclass(frozen=True, eq=False)
class LogSource:
    """A file, or a frame and the name that it goes by. Of an upload, `path` is its name and `copy` has its bytes."""

    path: Path
    frame: pl.DataFrame | None = None
    frame_name: str | None = None
    copy: Path | None = None
    packed: Packed | None = None

    @property
    def unpacked(self) -> Path:
        """Its path, with the archives on the way as the folders and files that they stand for."""
        return self.packed.unpacked if self.packed else self.path

    @cached_property
    def name(self) -> str:
        return _storable(self.frame_name or self.unpacked.name)

    @property
    def location(self) -> str | None:
        """What "the same path" compares. An upload's copy lies elsewhere each time, so only its name counts."""
        if self.copy:
            return f"upload:{_storable(self.path.as_posix())}"
        return _storable(str(self.path)) if self.frame is None or self.frame_name else None

    @property
    def is_small(self) -> bool:
        """Whether it is all Python's work, which threads only slow down."""
        with suppress(OSError):
            return not self.packed and self.frame is None and (self.copy or self.path).stat().st_size <= SMALL_BYTES
        return False

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self.packed:
            return self.packed.open()
        if not stat.S_ISREG((file := self.copy or self.path).stat().st_mode):
            raise IngestError("It is not a file that can be read.")
        return file.open("rb")

    def content(self) -> Content:
        if self.frame is not None:
            return Content.of_frame(self.frame)
        with self.open() as stream:
            return Content.of_stream(stream)

    def logs(self, unpacker: Unpacker) -> list["LogSource"]:
        """Return the logs in it if it is an archive, and else itself."""
        members = (
            unpacker.logs_in(self.copy or self.path, self.path) if self.frame is None and not self.packed else None
        )
        return [replace(self, path=one.path, packed=one) for one in members] if members else [self]

    @contextmanager
    def log_file(self, options: ReadOptions, date_in_name: str | None) -> Iterator[LogFile]:
        """Hand it over as a file on the disk. `date_in_name` is as `name_date` returns it."""
        file = LogFile(self.copy or self.path, options)
        if options.start and options.start.startswith(date_in_name or ""):
            date_in_name, file.dated_by = options.start, "--start"
        day, _, clock = (date_in_name or "").partition("T")
        file.name_date = date.fromisoformat(day) if day else None
        file.name_time = time.fromisoformat(clock) if clock else None
        with ExitStack() as stack:
            if self.packed:
                file.path = Path(
                    stack.enter_context(tempfile.TemporaryDirectory(prefix="impulse-")), plain_name(self.name)
                )
                with self.open() as stream, file.path.open("wb") as copy:
                    shutil.copyfileobj(stream, copy, 1 << 20)
            yield file


def name_date(name: str) -> str | None:
    """Return the date in a name, and the time if it has one, as ISO text.

    >>> name_date("pump 20250314_091530.csv"), name_date("2025-03-14.csv")
    ('2025-03-14T09:15:30', '2025-03-14')
    """
    return "T".join(part.isoformat() for part in date_and_time(name) if part) or None


def find_sources(inputs: Any, unpacker: Unpacker, leave_out: Collection[Path] = ()) -> list[LogSource]:
    """Return the sources in the order given, each folder's files sorted. `leave_out` has paths to pass over."""
    if isinstance(inputs, Mapping):
        return [LogSource(Path(str(name)), _as_frame(frame), str(name)) for name, frame in inputs.items()]
    if isinstance(inputs, str | os.PathLike) or _is_frame(inputs) or not isinstance(inputs, Iterable):
        inputs = [inputs]
    sources: list[LogSource] = []
    left_out = {path.resolve() for path in leave_out}
    for item in inputs:
        if isinstance(item, LogSource):
            sources += item.logs(unpacker)
        elif isinstance(item, str | os.PathLike):
            paths = (path for path in _files(Path(item).expanduser(), left_out) if path not in left_out)
            sources += [log for path in paths for log in logs_at(path, unpacker)]
        else:
            sources.append(LogSource(Path("frame"), _as_frame(item)))
    if not sources:
        raise DefinitionError("There are no files to ingest there.")
    return sources


def logs_at(path: Path, unpacker: Unpacker) -> list[LogSource]:
    """A path may go on into an archive, as into a folder."""
    if os.path.isfile(path) or not (archive := next(filter(os.path.isfile, path.parents), None)):  # noqa: PTH113
        return LogSource(path).logs(unpacker) if os.access(path, os.R_OK) else [LogSource(path)]
    return [log for log in LogSource(archive).logs(unpacker) if log.path.is_relative_to(path)] or [LogSource(path)]


def _files(path: Path, seen: set[Path]) -> Iterator[Path]:
    # Windows shells leave wildcards to the program.
    matches = [] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    for match in map(Path, matches or [str(path)]):
        match = match.parent.resolve() / match.name
        yield from _walk(match.resolve(), set(seen)) if match.is_dir() else [match]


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
