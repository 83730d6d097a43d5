"""Logs that arrive as copies, as in the app: looked at first, and stored afterwards."""

import filecmp
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from impulse.errors import DefinitionError, IngestError, suggest
from impulse.ingestion.api import ingest
from impulse.ingestion.archives import Packed, Unpacker
from impulse.ingestion.file_names import is_can_database, is_clutter, is_companion, name_parts, plain_name
from impulse.ingestion.formats import is_own_format
from impulse.ingestion.options import FLAGS, flag_of
from impulse.ingestion.preview import preview_source
from impulse.ingestion.settings import Settings
from impulse.ingestion.sources import LogSource
from impulse.ingestion.summary import FileResult, IngestSummary
from impulse.progress import progress

MAX_FILES = 10_000
MAX_NAME = 1_000
SEPARATOR = ";"  # Between the values of an option that repeats. A comma may be a decimal mark.
# Whoever sends files may not name other files of this machine.
UPLOAD_OPTIONS = {name: flag for name, flag in FLAGS.items() if not flag.names_files}


class _Recipe(NamedTuple):
    options: tuple[tuple[str, str], ...]
    databases: tuple[Path, ...]


@dataclass(frozen=True)
class Inspection:
    """What `impulse inspect --json` gives for a file, or why it is refused."""

    found: dict[str, Any] | None
    error: str | None
    needs_database: bool = False

    @property
    def remarks(self) -> list[str]:
        """Its refusal, or else its warnings and notes."""
        return [*self.found["warnings"], *self.found["notes"]] if self.found else [str(self.error)]


@dataclass(eq=False)
class Upload:
    """A received file. `name` may have folders. Its own `options` win over those for all files."""

    name: str
    file: Path
    size: int
    options: dict[str, str] = field(default_factory=dict)
    _refusal: str | None = None
    _inspected: tuple[_Recipe, Inspection] | None = None
    _ingested: tuple[_Recipe, FileResult] | None = None

    @property
    def key(self) -> str:
        """Tells it from others of the same name."""
        return self.file.parent.name

    @property
    def _source(self) -> LogSource:
        return LogSource(Path(self.name), copy=self.file)


class Uploads:
    """Copies of logs and CAN databases, kept below `folder` until they are ingested.

    A container's `file_path` is then `upload:NAME`, so the rules for ingesting again hold wherever the copy lay. If it
    takes the place of a container of that name, the stored path stays. A file with a stored name, other content and no
    date is refused, since nothing says that it is from another folder. Options are text, as on the command line.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.logs: list[Upload] = []
        self.databases: list[Upload] = []
        self.options: dict[str, str] = {}

    def new_file(self, name: str) -> Path:
        """Return where to write a file that arrives. It is below `folder`, whatever the name."""
        if len(self.logs) + len(self.databases) >= MAX_FILES:
            raise IngestError(f"{MAX_FILES:,} files can wait at a time. Add more with `impulse ingest`.")
        return Path(tempfile.mkdtemp(prefix="", dir=self.folder), plain_name(_parts(name)[-1]))

    def add(self, name: str, file: Path) -> Upload | None:
        """Take a file that was written to `new_file(name)`. One that an ingest of a folder passes over gives None.

        A file that is there already is taken once. A CAN database takes the place of one with its name. An archive
        is unpacked like a folder, and its last file is returned.
        """
        members = Unpacker(is_own_format, is_clutter).logs_in(file, Path(*_parts(name)))
        if not members or any(map(is_companion, _parts(name))):
            return self._add(name, file)
        try:
            if len(self.logs) + len(self.databases) + len(members) > MAX_FILES:
                raise IngestError(f"{MAX_FILES:,} files can wait at a time. Add {name} with `impulse ingest`.")
            added = [self._add_member(member) for member in members]
        finally:
            file.unlink()
        return next(filter(None, reversed(added)), None)

    def _add_member(self, member: Packed) -> Upload | None:
        file = self.new_file(name := member.unpacked.as_posix())
        try:
            with member.open() as stream, file.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        except IngestError as error:
            file.write_bytes(b"")  # What came before the damage must not pass for a short recording.
            if upload := self._add(member.path.as_posix(), file):
                upload._refusal = str(error)
            return upload
        return self._add(name, file)

    def _add(self, name: str, file: Path) -> Upload | None:
        *folders, last = parts = _parts(name)
        upload, is_database = Upload("/".join(parts), file, file.stat().st_size), is_can_database(last)
        if any(map(is_companion, [*folders, last.rpartition(".")[0] if is_database else last])):
            self.discard(upload)
            return None
        own = self.databases if is_database else self.logs
        for old in [one for one in own if one.name == upload.name]:
            if filecmp.cmp(old.file, file, shallow=False):
                self.discard(upload)
                old._ingested = None
                return old
            if is_database:
                self.discard(old)
        own.append(upload)
        return upload

    def discard(self, upload: Upload) -> None:
        """Forget a file and delete its copy. What is stored stays."""
        for own in (self.logs, self.databases):
            with suppress(ValueError):
                own.remove(upload)
        upload.file.unlink(missing_ok=True)

    def set_options(self, options: Mapping[str, str], only: Sequence[Upload] | None = None) -> None:
        """Change options for all files, or for some. An empty text unsets one. A mistake changes nothing."""
        for name in options.keys() - UPLOAD_OPTIONS.keys():
            raise DefinitionError(f"Uploads have no option {name!r}. {suggest(name, UPLOAD_OPTIONS)}")
        Settings.of(**_keywords({name: text for name, text in options.items() if text}))
        owners: Sequence[Upload | Uploads] = [self] if only is None else only
        for owner in owners:
            owner.options = {name: text for name, text in {**owner.options, **options}.items() if text}

    def inspection(self, upload: Upload) -> Inspection | None:
        """Return how it is read with the options and databases as they are now, or None until `inspect` has seen it."""
        known = upload._inspected
        return known[1] if known and known[0] == self._recipe(upload, known[1].needs_database) else None

    def result(self, upload: Upload) -> FileResult | None:
        """Return what `ingest` made of it, unless its options have changed since."""
        known, seen = upload._ingested, self.inspection(upload)
        return known[1] if known and seen and known[0] == self._recipe(upload, seen.needs_database) else None

    def ready(self) -> list[Upload]:
        """Return the logs that can be read and have not been ingested."""
        return [one for one in self.logs if (seen := self.inspection(one)) and seen.found and not self.result(one)]

    def inspect(self) -> None:
        """Read each log that has no `inspection`, and store nothing."""
        waiting = [one for one in list(self.logs) if not self.inspection(one)]
        with progress("Reading", len(waiting)) as advance:
            for upload in waiting:
                self._inspect(upload, lambda: advance(0))
                advance(1)

    def ingest(
        self,
        logs: Sequence[Upload],
        into: str,
        *,
        warehouse: str | os.PathLike[str] | None = None,
        tags: Mapping[str, object] | None = None,
        replace: bool = False,
        keep_both: bool = False,
    ) -> IngestSummary:
        """Store inspected logs as `impulse.ingest` does, each with its options. Refusals are in the summary."""
        alike, results, joined = defaultdict(list), list[FileResult](), list[FileResult]()
        for upload in logs:
            if not (seen := self.inspection(upload)):
                raise DefinitionError(f"{upload.name} has not been inspected with these options. Call inspect() first.")
            alike[self._recipe(upload, seen.needs_database)].append(upload)
        for recipe, group in alike.items():
            how = {"replace": replace, "keep_both": keep_both, **_keywords(dict(recipe.options), recipe.databases)}
            summary = ingest([one._source for one in group], into, warehouse=warehouse, tags=tags, strict=False, **how)
            for upload, result in zip(group, summary.files, strict=True):
                upload._ingested = recipe, result
            into, results, joined = summary.schema, results + summary.files, joined + summary.joined
        return IngestSummary(into, results, joined)

    def _recipe(self, upload: Upload, needs_database: bool) -> _Recipe:
        databases = tuple(one.file for one in self.databases) if needs_database else ()
        return _Recipe(tuple(sorted((self.options | upload.options).items())), databases)

    def _inspect(self, upload: Upload, step: Callable[[], None]) -> None:
        """Only a log that asks for databases gets them. Any other would want them again each time that it grows."""
        recipe = self._recipe(upload, needs_database=True)
        seen = _inspection(upload, plain := recipe._replace(databases=()), step)
        if any(flag_of("dbc") in remark for remark in seen.remarks):
            seen = _inspection(upload, recipe, step) if recipe.databases else seen
            upload._inspected = recipe, replace(seen, needs_database=True)
        else:
            upload._inspected = plain, seen


def options_named(message: str) -> list[str]:
    """Return the options that a message names, among those that uploads can have.

    >>> options_named("Name its column with --time-column, or give --sample-rate in Hz, --dbc or --names-row.")
    ['time_column', 'sample_rate', 'names_row']
    """
    names = (flag.replace("-", "_") for flag in re.findall(r"--([a-z][a-z-]*)", message))
    return list(dict.fromkeys(name for name in names if name in UPLOAD_OPTIONS))


def _inspection(upload: Upload, recipe: _Recipe, step: Callable[[], None]) -> Inspection:
    if upload._refusal:
        return Inspection(None, upload._refusal)
    try:
        settings = Settings.of(**_keywords(dict(recipe.options), recipe.databases))
        return Inspection(preview_source(upload._source, settings, step), None)
    except (IngestError, DefinitionError) as error:
        return Inspection(None, str(error))


def _keywords(options: Mapping[str, str], databases: Sequence[Path] = ()) -> dict[str, Any]:
    given = {name: text.split(SEPARATOR) if FLAGS[name].repeats else text for name, text in options.items()}
    return {**given, "dbc": list(databases)}


def _parts(name: str) -> list[str]:
    parts = name_parts(name)
    if not parts or len(name) > MAX_NAME or "\0" in name:
        raise IngestError(f"A file needs a name of up to {MAX_NAME:,} characters, not {name[:80]!r}.")
    return parts
