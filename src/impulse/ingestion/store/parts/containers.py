"""Makes each container that consists of parts anew, whenever those have changed. It may be repeated after a kill."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import xxhash

from impulse.errors import warn
from impulse.ingestion.normalize.parts import JoinedRecording
from impulse.ingestion.reader import LogFile
from impulse.ingestion.settings import stored_max_gap
from impulse.ingestion.store.batch import NewContainer, PendingContainers, container_row
from impulse.ingestion.store.parts.joining import joined_channels
from impulse.ingestion.store.parts.pieces import Pieces
from impulse.ingestion.store.silver import Change, SilverWriter
from impulse.ingestion.store.stored_files import Grouping, StoredFile, stored_parts, stored_tags
from impulse.ingestion.store.writer import ContainerWriter
from impulse.ingestion.summary import FileResult, Status
from impulse.ingestion.tables import CONTAINERS, PARTS
from impulse.progress import progress


def joined_containers(silver: SilverWriter) -> dict[Grouping, tuple[int, dict[str, Any]]]:
    """Return the id and the `read_options` of each container that consists of parts."""
    if not silver.has(PARTS):
        return {}
    rows = silver.rows(CONTAINERS).filter(pl.col("file_hash").is_null()).drop_nulls("read_options")
    options = {id_: json.loads(text) for id_, text in rows.select("container_id", "read_options").iter_rows()}
    return {Grouping(*own["group"]): (id_, own) for id_, own in options.items() if "group" in own}


def join_parts(silver: SilverWriter) -> list[FileResult]:
    """Return a result for each container that was made anew."""
    groups: dict[Grouping, list[StoredFile]] = defaultdict(list)
    for part in stored_parts(silver):
        assert part.grouping
        groups[part.grouping].append(part)
    joined = joined_containers(silver)
    stale = [one for one in sorted(groups) if one not in joined or joined[one][1]["parts"] != _digest(groups[one])]
    results = _Joiner(silver, joined).join_all({one: groups[one] for one in stale}) if stale else []
    if emptied := [id_ for grouping, (id_, _) in joined.items() if grouping not in groups]:
        silver.commit(Change(emptied))
    return results


class _Joiner:
    def __init__(self, silver: SilverWriter, joined: Mapping[Grouping, tuple[int, dict[str, Any]]]) -> None:
        self._silver, self._joined, self._last_id = silver, joined, silver.last_id()
        self._pieces, self._tags = Pieces(silver), stored_tags(silver)
        self._whole = set(silver.rows(CONTAINERS).drop_nulls("file_hash")["container_id"])

    def join_all(self, groups: Mapping[Grouping, Sequence[StoredFile]]) -> list[FileResult]:
        batch = PendingContainers(self._silver)
        try:
            with progress("Joining parts", len(groups)) as advance:
                results = []
                for grouping, parts in groups.items():
                    results.append(self._join(grouping, parts, batch))
                    advance(1)
            batch.commit()
        finally:
            batch.abandon()
        return results

    def _join(self, grouping: Grouping, parts: Sequence[StoredFile], batch: PendingContainers) -> FileResult:
        # A container that has become a part stays until its place is taken, so that no report misses it.
        taken = sorted(self._whole.intersection(part.options.get("was_container") for part in parts))
        own, before = self._joined.get(grouping, (None, {}))
        if not (cleared := [own, *taken] if own else taken):
            self._last_id += 1
        id_, file = cleared[0] if cleared else self._last_id, LogFile(Path(grouping.value))
        gap = min(filter(None, (stored_max_gap(part.options) for part in parts)), default=None)
        recording = JoinedRecording(file, joined_channels(parts, self._pieces, file), gap)
        writer = ContainerWriter(self._silver, lambda: id_)
        try:
            for channel_id, rows in recording.rows():
                writer.add(channel_id, rows)
            files = writer.finish()
        except BaseException:
            writer.abandon()
            raise
        shared = _shared_tags(parts)
        options = {"group": grouping, "parts": _digest(parts), "tags": shared}
        row = container_row(id_, grouping.value, recording, options)
        row |= {"file_size": sum(part.content.size for part in parts), "file_path": None, "file_hash": None}
        tags = _with_edits(shared, before.get("tags", {}), self._tags[own] if own else {})
        in_headers = {key for part in parts for key in part.options.get("header_tags", ())}
        found = {key: tags.pop(key) for key in in_headers & tags.keys() if key.lower() != grouping.tag}
        batch.add(NewContainer(id_, cleared, files, None, row, recording.channels, tags, dict(sorted(found.items()))))
        for warning in file.warnings:
            warn(f"Container {id_} ({grouping.value}): {warning}")
        status: Status = "replaced" if cleared else "added"
        return FileResult(
            file.path, status, id_, **recording.counts(), notes=file.notes, name=grouping.value, parts=len(parts)
        )


def _digest(parts: Sequence[StoredFile]) -> str:
    facts = ([part.name, part.content.hash, part.start, part.stop, part.options, part.tags] for part in parts)
    return xxhash.xxh3_128_hexdigest("\n".join(sorted(json.dumps(one, sort_keys=True) for one in facts)).encode())


def _shared_tags(parts: Sequence[StoredFile]) -> dict[str, str]:
    """Return the tags on which the parts that have them agree."""
    values = defaultdict(set)
    for key, value in (tag for part in parts for tag in part.tags.items()):
        values[key].add(value)
    return {key: min(values[key]) for key in sorted(values) if len(values[key]) == 1}


def _with_edits(shared: dict[str, str], earlier: dict[str, str], stored: dict[str, str]) -> dict[str, str]:
    """What `impulse tag` has set or taken away stays so."""
    was, now = ({key.lower(): value for key, value in tags.items()} for tags in (earlier, stored))
    kept = {key: value for key, value in shared.items() if was.get(key.lower()) == now.get(key.lower())}
    return kept | {key: value for key, value in stored.items() if was.get(key.lower()) != value}
