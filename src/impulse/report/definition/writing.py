"""From a report to its file. Where the file that it came from still says the same, that spelling stays."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from impulse.entities.entity import Entity, RunContext
from impulse.entities.page import Page
from impulse.errors import DefinitionError, ImpulseError, StorageError
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import is_name, parse, parse_filter, write
from impulse.report.definition.content import FILE_FORMAT, ReportContent
from impulse.report.definition.document import Document, ReportFileError, encoded_like
from impulse.report.definition.editing import Entry, edit, same
from impulse.report.definition.layout import KeyPath
from impulse.report.definition.reading import ReportFile, warehouse_root
from impulse.report.definition.signals import others
from impulse.report.definition.values import PLAIN, ValueReader, ValueWriter
from impulse.report.replacing import write_whole

_Tables = dict[KeyPath, dict[str, Any]]


def save(content: ReportContent, path: Path, loaded: ReportFile | None) -> ReportFile:
    if path.suffix.lower() != ".toml":
        raise DefinitionError(f"A report file's name ends in .toml, and {path} does not. For Python, use to_script().")
    old = loaded and loaded.document
    if old and path.resolve() == old.target and path.is_file() and path.read_bytes() != old.stored:
        raise StorageError(f"{path} has been changed since it was loaded. Load it again, or save under another name.")
    file = as_file(content, path, loaded)
    write_whole(path, file.document.stored)
    return file


def as_file(content: ReportContent, path: Path, loaded: ReportFile | None) -> ReportFile:
    """Return the file that the report would have, having checked that it reads back as the same report."""
    old = loaded.document if loaded else Document(path, b"")
    data = _Writer(content, old, loaded.content.settings if loaded else {}).data(path.absolute().parent)
    try:
        file = ReportFile(Document(path, encoded_like(old.stored, edit(old.text, data))))
    except ReportFileError as error:
        raise DefinitionError(f"The report cannot be written down. {error.reason}") from None
    if not same(file.content.settings, content.settings):
        raise DefinitionError("The report cannot be written down, because its config would read back as another.")
    for entity, twin in zip(content.entities(), file.content.entities(), strict=True):
        if changed := _differences(entity, twin):
            raise DefinitionError(f"{entity!r} cannot be written down: it would read back with another {changed[0]}.")
    return file


class _Writer:
    def __init__(self, content: ReportContent, old: Document, old_settings: Mapping[str, Any]) -> None:
        self.content, self.old, self.old_settings = content, old, old_settings
        for name, signal in content.signals.items():
            if not (isinstance(name, str) and is_name(name) and isinstance(signal, TimeSeriesExpression)):
                raise DefinitionError(f"signals[{name!r}] needs a name that a formula can use, and an expression.")
        self.reader = ValueReader(old, content.signals, {event.name: event for event in content.events})
        self.plain = ValueWriter({})

    def data(self, folder: Path) -> dict[str, Any]:
        content, old = self.content, self.old.data
        with _naming("The config"):
            config = self._merged(old.get("config", {}), self.old_settings, content.settings)
        data = {
            "format": old.get("format") if old else FILE_FORMAT,
            "name": content.name,
            "source": content.source,
            "sink": content.sink,
            "warehouse": self._warehouse(folder),
            "where": self._where(),
            "config": config,
            "signals": {name: self._signal(name) for name in content.signals},
            "events": self._entities({("events",): content.events}, _tables(old, (), "events"))[0],
            "calculated_channels": self._entities(
                {("calculated_channels",): content.calculated_channels}, _tables(old, (), "calculated_channels")
            )[0],
            "pages": self._pages(),
        }
        return _without_empty(data, old)

    def _warehouse(self, folder: Path) -> str | None:
        root, old = self.content.warehouse, self.old.data.get("warehouse")
        if old and warehouse_root(old, folder) == root:
            return str(old)
        return f"./{Path(root).relative_to(folder).as_posix()}" if root and Path(root).is_relative_to(folder) else root

    def _merged(self, raw: Any, before: Any, now: Any) -> Any:
        """Make in `raw` the changes that lead from `before` to `now`. It may also have keys at their default."""
        before = {} if before is ... and isinstance(raw, dict) else before
        if same(before, now):
            return raw
        if not all(isinstance(one, dict) for one in (raw, before, now)):
            return self.plain.write(now)
        stays = {key: one for key, one in raw.items() if key in now or key not in before}
        changed = [key for key in now if key not in before or not same(before[key], now[key])]
        return stays | {key: self._merged(raw.get(key), before.get(key, ...), now[key]) for key in changed}

    def _where(self) -> str | list[str]:
        old = self.old.data.get("where")
        spelt = {write(parse_filter(text)): text for text in ([old] if isinstance(old, str) else old or [])}
        with _naming("A filter of report.query"):
            texts = [spelt.get(text := self.plain.formula(condition), text) for condition in self.content.where]
        return texts[0] if len(texts) == 1 and not isinstance(old, list) else texts

    def _signal(self, name: str) -> str:
        signals = self.content.signals
        writer, old = ValueWriter(others(signals, name)), self.old.data.get("signals", {}).get(name)
        with _naming(f"The signal {name!r}"):
            text = writer.formula(signals[name])
        with suppress(ImpulseError):
            if old and write(parse(old, signals), writer.signals) == text:
                return str(old)
        return text

    def _pages(self) -> list[Entry]:
        old, pages = _tables(self.old.data, (), "pages"), self.content.pages
        origins = _page_origins(pages, old)
        inner = {path: one for at, page in old.items() for path, one in _tables(page, at, "aggregations").items()}
        homes = {(*origins.get(at, (at,)), "aggregations"): page.aggregations for at, page in enumerate(pages)}
        entries = []
        for at, (page, aggregations) in enumerate(zip(pages, self._entities(homes, inner), strict=True)):
            raw = old.get(origins.get(at, ()), {})
            number = page.page_number if page.page_number != at + 1 or "page_number" in raw else None
            table = {"page_number": number, "title": page.title, "header": page.header, "footer": page.footer}
            with _naming(f"The header or footer of page {page.page_number}"):
                table = {key: self.plain.write(value) for key, value in table.items() if value is not None}
            entries.append(_entry(table | _without_empty({"aggregations": aggregations}, raw), raw, origins.get(at)))
        return entries

    def _entities(self, homes: Mapping[KeyPath, Sequence[Entity]], old: _Tables) -> list[list[Entry]]:
        """Return the tables for each list of entities. One that has moved or has a new name keeps its comments."""
        by_name = {str(raw.get("name")): path for path, raw in reversed(old.items())}
        names = {entity.name for entities in homes.values() for entity in entities}
        lists: list[list[Entry]] = []
        for home, entities in homes.items():
            lists.append([])
            for at, entity in enumerate(entities):
                origin = by_name.pop(entity.name, None)
                if origin is None and (there := old.get((*home, at))) and there.get("name") not in names:
                    table = self._entity(entity, there, (*home, at))
                    kept = sum(same(raw, table.get(key)) for key, raw in there.items())
                    origin = (*home, at) if kept * 2 > len(there) else None
                raw = old.get(origin or (), {})
                lists[-1].append(_entry(self._entity(entity, raw, origin or ()), raw, origin))
        return lists

    def _entity(self, entity: Entity, old: Mapping[str, Any], origin: KeyPath) -> dict[str, Any]:
        kind, arguments = type(entity), entity.arguments()
        if "kind" in arguments:
            raise DefinitionError(f"{entity!r} cannot be written down. Give its parameter `kind` another name.")
        parameters = kind.constructor_parameters()
        for value in arguments.values():
            if isinstance(value, Entity) and value.name not in self.reader.events:
                raise DefinitionError(f"{entity!r} uses {value!r}, which the report lacks. Call add_event() with it.")
        for writer in (ValueWriter(self.content.signals), ValueWriter(self.content.signals, exact=True)):
            table = {}
            for key, value in arguments.items():
                with _naming(f"{key} of {entity!r}"):
                    table[key] = writer.write(value, parameters.get(key, PLAIN))
            with suppress(Exception):  # A user's constructor may fail in any way on a list in place of an array.
                if not _differences(entity, self.reader.make(kind, table, ())):
                    break
        for key in old.keys() & {*parameters, *arguments}:
            parameter = parameters.get(key, PLAIN)
            with suppress(ImpulseError):
                meant = writer.write(self.reader.read(old[key], parameter, (*origin, key)), parameter)
                if same(meant, table[key] if key in table else writer.write(parameter.default, parameter)):
                    table[key] = old[key]
        if str(old.get("kind", "CalculatedChannel" if old else "")).casefold() == kind.__name__.casefold():
            return {key: old[key] for key in old.keys() & {"kind"}} | table
        return {"kind": kind.__name__} | table


@contextmanager
def _naming(subject: str) -> Iterator[None]:
    try:
        yield
    except DefinitionError as error:
        raise DefinitionError(f"{subject} cannot be written down. {error}") from None


def _tables(owner: Mapping[str, Any], path: KeyPath, key: str) -> _Tables:
    return {(*path, key, at): table for at, table in enumerate(owner.get(key, []))}


def _entry(table: Mapping[str, Any], old: Mapping[str, Any], origin: KeyPath | None) -> Entry:
    entry = Entry({key: table[key] for key in {**old, **table} if key in table})
    entry.origin = origin
    return entry


def _without_empty(table: Mapping[str, Any], old: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value or (key in old and old[key] == value)}


def _page_origins(pages: Sequence[Page], old: _Tables) -> dict[int, KeyPath]:
    """Pair pages with the old ones that they are most like: by title, by aggregations, and last by number."""
    pairs = []
    for at, page in enumerate(pages):
        names = {one.name for one in page.aggregations}
        for position, (path, raw) in enumerate(old.items(), 1):
            shared = sum(one.get("name") in names for one in raw.get("aggregations", []))
            likeness = raw.get("title", 0) == page.title, shared, raw.get("page_number", position) == page.page_number
            pairs += [(likeness, at, path)] if any(likeness) else []
    origins: dict[int, KeyPath] = {}
    for _, at, path in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if path not in origins.values():
            origins.setdefault(at, path)
    return origins


def _differences(entity: Entity, twin: Entity) -> list[str]:
    ours, theirs = (
        {**one.hashes(RunContext()), "desc": one.description, "attributes": getattr(one, "attributes", None)}
        for one in (entity, twin)
    )
    return [part for part in ours | theirs if ours.get(part) != theirs.get(part)]
