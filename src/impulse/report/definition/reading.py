"""From a report file to entities. Nothing that the file names is imported or executed."""

import re
from collections.abc import Iterator, Mapping
from graphlib import CycleError
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from impulse.engines.failures import storage_errors
from impulse.engines.warehouse import Warehouse, local_path, split_name
from impulse.entities.aggregations import Aggregation
from impulse.entities.calculated import CalculatedChannel
from impulse.entities.entity import Entity
from impulse.entities.events import Event
from impulse.entities.kinds import kinds_of
from impulse.entities.page import Page
from impulse.errors import DefinitionError, ImpulseError, suggest
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import is_name, parse, parse_filter
from impulse.expr.formula.tokens import Tokens
from impulse.query.planning.bindings import chain
from impulse.query.planning.typos import UnknownChannelError
from impulse.query.silver.conditions import equalities
from impulse.report.definition.content import FILE_FORMAT, ReportContent, settings_of
from impulse.report.definition.document import Document
from impulse.report.definition.layout import KeyPath
from impulse.report.definition.signals import bare_names, in_order_of_use
from impulse.report.definition.values import PLAIN, ValueReader
from impulse.report.short_form import GivenTwiceError, configure

_HOMES: dict[type, str] = {
    Event: "events",
    CalculatedChannel: "calculated_channels",
    Aggregation: "pages.aggregations",
}
_KEYS = ("format", "name", "source", "sink", "warehouse", "where", "config", "signals", "events", "calculated_channels")
_PAGE_KEYS = ("page_number", "title", "header", "footer", "aggregations")


class ReportFile:
    """A file as it was read. `config` is its table of that name, and `content` all of it."""

    def __init__(self, document: Document) -> None:
        self.document, data = document, document.data
        self._check_format()
        if "aggregations" in data:
            raise document.error("Write [[pages.aggregations]], below a [[pages]].", ("aggregations",), at_key=True)
        document.check_keys(data, (*_KEYS, "pages"), (), "A report file")
        name, source, sink, warehouse = map(self._text, ("name", "source", "sink", "warehouse"))
        if not name:
            raise document.error('The report needs a name above its first table, as in name = "cruising".', ("name",))
        self._signals: dict[str, TimeSeriesExpression] = {}
        self._events: dict[str, Event] = {}
        self._names: dict[tuple[type, str], Entity] = {}
        self.values = ValueReader(document, self._signals, self._events)
        self.config = self.values.read(document.typed(data.get("config", {}), dict, ("config",)), PLAIN, ("config",))
        settings = self._settings(source, sink)
        with document.blaming(("warehouse",)):
            warehouse = warehouse and warehouse_root(warehouse, document.folder)
        self._read_signals()
        for event in self._entities(data, (), Event):
            self._events[event.name] = event
        self.content = ReportContent(
            name,
            source,
            sink,
            warehouse,
            settings,
            self._filters(),
            {name: self._signals[name] for name in data.get("signals", {})},
            list(self._events.values()),
            list(self._entities(data, (), CalculatedChannel)),
            [self._page(table, path) for path, table in self._tables(data, (), "pages")],
        )

    @classmethod
    def read(cls, path: Path) -> "ReportFile":
        if not path.is_file():
            near = [one.name for one in path.parent.glob("*.toml")]
            raise DefinitionError(f"There is no file {path}. {suggest(path.name, near) if near else ''}".strip())
        if path.suffix.lower() in (".py", ".json"):
            raise DefinitionError(f"{path} is no report file. Those are TOML, as `impulse init -o report.toml` writes.")
        with storage_errors(f"read {path}"):
            return cls(Document(path, path.read_bytes()))

    def add_position(self, error: UnknownChannelError) -> None:
        """Say where the file names a channel that silver lacks. It may be a signal's name, mistyped."""
        keywords = equalities(chain(error.selector)[0].condition) if error.selector is not None else []
        name = next((pair[1] for pair in keywords if pair), None)
        for path, text in self.values.formulas.items():
            bare = [one for one in bare_names(text) if one.text == name and name not in self._signals]
            if found := bare or [one for one in Tokens(text).all if name and one.value == name]:
                reason = str(error)
                if bare and self._signals:
                    reason = f"There is no signal {name!r}. {suggest(str(name), self._signals)} {reason}"
                offset = self.document.layout.offset_in_string(path, found[0].start)
                error.args = (str(self.document.error_at(reason, offset)),)
                return

    def _check_format(self) -> None:
        version = self.document.typed(self.document.data.get("format", 1), int, ("format",), "format = 1")
        if not 1 <= version <= FILE_FORMAT:
            advice = "Upgrade Impulse." if version > FILE_FORMAT else "The first is 1."
            reason = f"The file has format {version}, and this release reads up to {FILE_FORMAT}. {advice}"
            raise self.document.error(reason, ("format",))

    def _text(self, key: str) -> str | None:
        data = self.document.data
        return self.document.typed(data[key], str, (key,)) if key in data else None

    def _settings(self, source: str | None, sink: str | None) -> dict[str, Any]:
        if source is None and "source" not in self.config:
            raise self.document.error('The report needs a source above its first table, as in source = "a.silver".', ())
        for key, name, form in (("source", source, "catalog.schema"), ("sink", sink, "catalog.schema.prefix")):
            if name is not None:
                with self.document.blaming((key,)):
                    split_name(name, form)
        try:
            return settings_of(*configure(source, sink, self.config))
        except ValidationError as error:
            fault = error.errors()[0]
            path, reason = ("config", *fault["loc"]), fault["msg"].removeprefix("Value error, ")
            unknown = re.findall(r"^Unknown key '([^']*)'", reason)
            reason = f"{'.'.join(map(str, path))}: {reason}"
            raise self.document.error(reason, (*path, *unknown), at_key=bool(unknown)) from None
        except ImpulseError as error:
            keys = error.keys if isinstance(error, GivenTwiceError) else ()
            raise self.document.error(str(error), ("config", *keys), at_key=True) from None

    def _filters(self) -> list[Any]:
        if isinstance(where := self.document.data.get("where", []), list):
            return [self.values.formula(text, ("where", at), parse_filter) for at, text in enumerate(where)]
        return [self.values.formula(where, ("where",), parse_filter)]

    def _read_signals(self) -> None:
        formulas = self.document.typed(self.document.data.get("signals", {}), dict, ("signals",), "[signals]")
        for name, text in formulas.items():
            self.document.typed(text, str, ("signals", name), '"engine_speed * 2"')
            if not is_name(name):
                reason = f"A formula could not name the signal {name!r}. Use a word of letters, digits and '_'."
                raise self.document.error(reason, ("signals", name), at_key=True)
        try:
            order = in_order_of_use(formulas)
        except CycleError as error:
            circle = error.args[1][::-1]
            token = next(one for one in bare_names(formulas[circle[0]]) if one.text == circle[1])
            reason = (
                f"Signals use each other in a circle: {' → '.join(circle)}. For the channel of that name, write "
                f'channel("{circle[1]}").'
            )
            offset = self.document.layout.offset_in_string(("signals", circle[0]), token.start)
            raise self.document.error_at(reason, offset) from None
        for name in order:
            self._signals[name] = self.values.formula(
                formulas[name], ("signals", name), lambda text: parse(text, self._signals)
            )

    def _tables(self, owner: Mapping[str, Any], path: KeyPath, home: str) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
        path = (*path, key := home.rpartition(".")[2])
        if not isinstance(tables := owner.get(key, []), list):
            raise self.document.error(f"Start each of the {key} with [[{home}]], in double brackets.", path)
        for at, table in enumerate(tables):
            yield (*path, at), self.document.typed(table, dict, (*path, at))

    def _entities(self, owner: Mapping[str, Any], path: KeyPath, base: type) -> Iterator[Any]:
        for at, table in self._tables(owner, path, _HOMES[base]):
            arguments = {key: raw for key, raw in table.items() if key != "kind"}
            entity = self.values.make(self._kind(table, at, base), arguments, at)
            other = self._names.setdefault((base, entity.name.casefold()), entity)
            if other is not entity and not entity.name_is_label:
                raise self.document.error(f"There is {other} already. Names must differ, case ignored.", (*at, "name"))
            yield entity

    def _kind(self, table: Mapping[str, Any], path: KeyPath, base: type) -> type:
        known: dict[str, type] = kinds_of(base)
        at = (*path, "kind")
        if "kind" not in table:
            if base is CalculatedChannel:
                return base
            if near := [key for key in table if key.lower() == "kind"]:
                raise self.document.error("Write kind in small letters.", (*path, near[0]), at_key=True)
            raise self.document.error(f"This table needs a kind. {suggest('?', known)}", path)
        name = self.document.typed(table["kind"], str, at)
        if kind := known.get(name) or {key.casefold(): one for key, one in known.items()}.get(name.casefold()):
            return kind
        for other, home in _HOMES.items():
            if name in kinds_of(other):
                raise self.document.error(f"A {name} belongs under [[{home}]].", at)
        raise self.document.error(
            f"There is no kind {name!r}. {suggest(name, known)} For a kind of your own, import its module first, or "
            "give the command --import FILE.py.",
            at,
        )

    def _page(self, table: Mapping[str, Any], path: KeyPath) -> Page:
        self.document.check_keys(table, _PAGE_KEYS, path, "A page")
        number = self.document.typed(table.get("page_number", int(path[-1]) + 1), int, (*path, "page_number"))
        page = Page(number, self.document.typed(table["title"], str, (*path, "title")) if "title" in table else None)
        for key in {"header", "footer"} & table.keys():
            setattr(page, key, self.values.read(table[key], PLAIN, (*path, key)))
        for aggregation in self._entities(table, path, Aggregation):
            page.add_aggregation(aggregation)
        return page


def warehouse_root(text: str, folder: Path) -> str:
    """A relative path starts at the file's folder, so that the file means the same from anywhere."""
    is_relative = local_path(text) and not text.startswith(("file:", "~"))
    return Warehouse.at(folder / text if is_relative else text).root
