"""What there is to ingest: files, folders and frames."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xxhash

from impulse.errors import DefinitionError, IngestError, OperandError

# What lies beside logs without being one.
_COMPANIONS = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx|.*\.(dbc|tdms_index)", re.IGNORECASE)
_DATES = (
    re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.])(\d\d)\2(\d\d)(?!\d)"),
    re.compile(r"(?<!\d)((?:19|20)\d\d)()(\d\d)(\d\d)(?=\d{6}(?!\d)|\d{4}(?!\d)|\D|$)"),
)


@dataclass(frozen=True, eq=False)
class Source:
    """A file, or a frame and the name that it goes by."""

    path: Path
    frame: pl.DataFrame | None = None
    named: bool = True

    @property
    def name(self) -> str:
        return _storable(self.path.name)

    @property
    def location(self) -> str | None:
        """What "the same path" compares."""
        return _storable(str(self.path)) if self.named else None

    def date_in_name(self) -> date | None:
        for match in (match for pattern in _DATES for match in pattern.finditer(self.path.name)):
            with suppress(ValueError):
                return date(int(match[1]), int(match[3]), int(match[4]))
        return None

    def size_and_hash(self) -> tuple[int, str]:
        if self.frame is not None:
            return int(self.frame.estimated_size()), _frame_hash(self.frame)
        size = self.path.stat().st_size
        if not self.path.is_file():
            raise IngestError("It is not a file that can be read.")
        return size, file_hash(self.path, size)


def file_hash(path: Path, size: int = sys.maxsize) -> str:
    """Return the hash of a file's first `size` bytes."""
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while size and (block := file.read(min(size, 1 << 20))):
            digest.update(block)
            size -= len(block)
    return digest.hexdigest()


def _frame_hash(frame: pl.DataFrame) -> str:
    """Polars' own hashes and file formats change between its versions."""
    digest = xxhash.xxh3_128()
    for column in frame:
        digest.update(column.name.encode() + column.is_null().to_numpy().tobytes())
        if column.dtype.is_numeric() or column.dtype.is_temporal():
            wide = pl.Float64 if column.dtype.is_float() or column.dtype.is_decimal() else pl.Int64
            digest.update(np.ascontiguousarray(column.drop_nulls().cast(wide, wrap_numerical=True).to_numpy()).data)
        else:
            digest.update(repr(column.to_list()).encode())
    return digest.hexdigest()


def find_sources(inputs: Any, leave_out: Path | None = None) -> list[Source]:
    """Return the sources in the order given, each folder's files sorted. `leave_out` is a folder to pass over."""
    if isinstance(inputs, Mapping):
        return [Source(Path(name), _as_frame(frame)) for name, frame in inputs.items()]
    if isinstance(inputs, str | os.PathLike) or _is_frame(inputs) or not isinstance(inputs, Iterable):
        inputs = [inputs]
    sources: list[Source] = []
    for item in inputs:
        if isinstance(item, str | os.PathLike):
            sources += [Source(path) for path in _files(Path(item).expanduser(), leave_out)]
        else:
            sources.append(Source(Path("frame"), _as_frame(item), named=False))
    if not sources:
        raise DefinitionError("There are no files to ingest there.")
    return sources


def _files(path: Path, leave_out: Path | None) -> Iterator[Path]:
    # Windows shells leave wildcards to the program.
    matches = [] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    for match in map(Path, matches or [str(path)]):
        match = match.parent.resolve() / match.name
        yield from _walk(match.resolve(), {leave_out.resolve()} if leave_out else set()) if match.is_dir() else [match]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if _COMPANIONS.fullmatch(path.name):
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
    if isinstance(item, pl.LazyFrame):
        return item.collect()
    if hasattr(item, "reset_index"):
        is_time = item.index.name is not None or item.index.dtype.kind in "mMf"
        item = item.reset_index(names=item.index.name or "time") if is_time else item
        return pl.from_pandas(item.rename(columns=str))
    return pl.DataFrame(item)


def _storable(text: str) -> str:
    """A file's name may hold bytes that are not text."""
    return os.fsencode(text).decode(errors="replace")
