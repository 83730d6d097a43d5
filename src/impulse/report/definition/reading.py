"""From a report file to entities. Nothing that the file names is imported or executed."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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
from impulse.query.planning.bindings import Input, chain
from impulse.query.planning.typos import UnknownChannelError
from impulse.query.silver.conditions import equalities
from impulse.report.definition.content import FILE_FORMAT, ReportContent, settings_of
from impulse.report.definition.document import Document, Mistakes, ReportFileError
from impulse.report.definition.editing import same
from impulse.report.definition.layout import KeyPath
from impulse.report.definition.signals import bare_names, in_order_of_use, tokens_of
from impulse.report.definition.values import PLAIN, ValueReader
from impulse.report.short_form import GivenTwiceError, configure

HOMES: dict[type, str] = {
    Event: "events",
    CalculatedChannel: "calculated_channels",
    Aggregation: "pages.aggregations",
}
TOP_KEYS = (
    *("format", "name", "source", "sink", "warehouse", "where"),
    *("config", "signals", "events", "calculated_channels", "pages"),
)
_FORMS = {"source": "catalog.schema", "sink": "catalog.schema.prefix"}
_PAGE_KEYS = ("page_number", "title", "header", "footer", "aggregations")


class ReportFile:
    """A file as it was read. `config` is its table of that name, and `content` all of it.

    A mistake is an error. If `tolerant`, it is among `mistakes` instead, and `content` lacks the part that has it.
    With `db_settings`, any other `measurement_db_config` is a mistake, and reaches no DB.
    """

    def __init__(
        self, document: Document, tolerant: bool = False, db_settings: Mapping[str, Any] | None = None
    ) -> None:
        self._db_settings = db_settings
        self.document, self.mistakes, data = document, Mistakes(), document.data
        self._check_format()
        self.entities: dict[KeyPath, Entity] = {}  # By their place.
        self.config: dict[str, Any] = {}
        self._signals: dict[str, TimeSeriesExpression] = {}
        self._events: dict[str, Event] = {}
        self._names: dict[tuple[type, str], Entity] = {}
        self.values = ValueReader(document, self._signals, self._events)
        head = self._head()
        self._read_signals()
        for event in self._entities(data, (), Event):
            self._events[event.name] = event
        self.content = ReportContent(
            *head,
            self._filters(),
            {name: self._signals[name] for name in (data["signals"] if self._signals else ()) if name in self._signals},
            list(self._events.values()),
            list(self._entities(data, (), CalculatedChannel)),
            [self._page(table, path) for path, table in self._tables(data, (), "pages")],
        )
        if not tolerant:
            self.mistakes.raise_any()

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
        """Say where the file names a channel that silver lacks."""
        if first := next(self.places_of(error.selector, str(error)), None):
            error.args = (str(first),)

    def places_of(self, selector: Input | None, reason: str) -> Iterator[ReportFileError]:
        """Give a mistake for each formula that names a channel which silver lacks. It may be a signal, mistyped."""
        keywords = equalities(chain(selector)[0].condition) if selector is not None else []
        name = next((pair[1] for pair in keywords if pair), None)
        for path, text in self.values.formulas.items() if name else ():
            bare = [one for one in bare_names(text) if one.text == name and name not in self._signals]
            if found := bare or [one for one in tokens_of(text) if one.value == name]:
                hint = f"There is no signal {name!r}. {suggest(str(name), self._signals)} "
                said = hint + reason if bare and self._signals else reason
                yield self.document.error_in(said, path, found[0].start, found[0].end)

    def _check_format(self) -> None:
        version = self.document.typed(self.document.data.get("format", 1), int, ("format",), "format = 1")
        if not 1 <= version <= FILE_FORMAT:
            advice = "Upgrade Impulse." if version > FILE_FORMAT else "The first is 1."
            reason = f"The file has format {version}, and this release reads up to {FILE_FORMAT}. {advice}"
            raise self.document.error(reason, ("format",))

    def _head(self) -> tuple[str, str | None, str | None, str | None, dict[str, Any]]:
        """Return the name, the source, the sink, the warehouse and the settings."""
        document, data, noting = self.document, self.document.data, self.mistakes.noting
        with noting():
            if "aggregations" in data:
                reason = "Write [[pages.aggregations]], below a [[pages]]."
                raise document.error(reason, ("aggregations",), at_key=True)
            document.check_keys(data, TOP_KEYS, (), "A report file")
        texts, settings = {}, {}
        for key in ("name", "source", "sink", "warehouse"):
            with noting():
                texts[key] = self._text(key)
        if "source" in texts and "sink" in texts:
            with noting():
                table = document.typed(data.get("config", {}), dict, ("config",))
                self.config = self.values.read(table, PLAIN, ("config",))
                self._check_db_settings()
                settings = self._settings(texts["source"], texts["sink"])
        return texts.get("name") or "", texts.get("source"), texts.get("sink"), texts.get("warehouse"), settings

    def _text(self, key: str) -> str | None:
        data = self.document.data
        text = self.document.typed(data[key], str, (key,)) if key in data else None
        if key == "name" and not text:
            reason = 'The report needs a name above its first table, as in name = "cruising".'
            raise self.document.error(reason, (key,))
        with self.document.blaming((key,), Exception):  # Python refuses some paths and URLs in ways of its own.
            if text is not None and key in _FORMS:
                split_name(text, _FORMS[key])
            return warehouse_root(text, self.document.folder) if text and key == "warehouse" else text

    def _check_db_settings(self) -> None:
        keys, engine = ("config", "query_engine", "measurement_db_config"), self.config.get("query_engine")
        given = engine.get(keys[-1]) if isinstance(engine, dict) else None
        if self._db_settings is not None and not any(same(given, one) for one in (None, {}, self._db_settings)):
            reason = (
                "measurement_db_config can name any folder or host, so it is not taken from here. Remove it, or use "
                "`impulse run`. For a DB of your own, start the app on this file, with --import."
            )
            raise self.document.error(reason, keys, at_key=True)

    def _settings(self, source: str | None, sink: str | None) -> dict[str, Any]:
        if source is None and "source" not in self.config:
            reason = 'The report needs a source above its first table, as in source = "a.silver".'
            raise self.document.error(reason, (), missing=["source"])
        try:
            return settings_of(*configure(source, sink, self.config))
        except ValidationError as error:
            Mistakes(map(self._setting_mistake, error.errors())).raise_any()
            raise
        except ImpulseError as error:
            keys = error.keys if isinstance(error, GivenTwiceError) else ()
            raise self.document.error(str(error), ("config", *keys), at_key=True) from None

    def _setting_mistake(self, fault: Any) -> ReportFileError:
        path, reason = ("config", *fault["loc"]), fault["msg"].removeprefix("Value error, ")
        unknown = re.findall(r"^Unknown key '([^']*)'", reason)
        return self.document.error(f"{'.'.join(map(str, path))}: {reason}", (*path, *unknown), at_key=bool(unknown))

    def _filters(self) -> list[Any]:
        where, filters = self.document.data.get("where", []), []
        texts = {("where", at): text for at, text in enumerate(where)} if type(where) is list else {("where",): where}
        for path, text in texts.items():
            with self.mistakes.noting():
                filters.append(self.values.formula(text, path, parse_filter))
        return filters

    def _read_signals(self) -> None:
        table, formulas = {}, {}
        with self.mistakes.noting():
            table = self.document.typed(self.document.data.get("signals", {}), dict, ("signals",), "[signals]")
        for name, text in table.items():
            with self._noting_as("signals", name):
                self.document.typed(text, str, ("signals", name), '"engine_speed * 2"')
                if not is_name(name):
                    reason = f"A formula could not name the signal {name!r}. Use a word of letters, digits and '_'."
                    raise self.document.error(reason, ("signals", name), at_key=True)
                formulas[name] = text
        for name in self._in_order(formulas):
            with self._noting_as("signals", name):
                self._signals[name] = self.values.formula(
                    formulas[name], ("signals", name), lambda text: parse(text, self._signals)
                )

    def _in_order(self, formulas: dict[str, str]) -> list[str]:
        """Take out one signal of each circle, as the one with the mistake."""
        while True:
            try:
                return in_order_of_use(formulas)
            except CycleError as error:
                circle = error.args[1][::-1]
            token = next(one for one in bare_names(formulas.pop(circle[0])) if one.text == circle[1])
            reason = (
                f"Signals use each other in a circle: {' → '.join(circle)}. For the channel of that name, write "
                f'channel("{circle[1]}").'
            )
            with self._noting_as("signals", circle[0]):
                raise self.document.error_in(reason, ("signals", circle[0]), token.start, token.end)

    @contextmanager
    def _noting_as(self, home: str, name: object) -> Iterator[None]:
        """Note a mistake, and that what uses this name cannot be read."""
        before = len(self.mistakes)
        with self.mistakes.noting():
            yield
        if len(self.mistakes) > before:
            self.values.faulty.add((home, str(name)))

    def _tables(self, owner: Mapping[str, Any], path: KeyPath, home: str) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
        path, found = (*path, key := home.rpartition(".")[2]), []
        with self.mistakes.noting():
            if not isinstance(tables := owner.get(key, []), list):
                raise self.document.error(f"Start each of the {key} with [[{home}]], in double brackets.", path)
            for at, table in enumerate(tables):
                with self.mistakes.noting():
                    found.append(((*path, at), self.document.typed(table, dict, (*path, at))))
        return iter(found)

    def _entities(self, owner: Mapping[str, Any], path: KeyPath, base: type) -> Iterator[Any]:
        for at, table in self._tables(owner, path, HOMES[base]):
            with self._noting_as(HOMES[base], table.get("name")):
                self.entities[at] = self._entity(table, at, base)
            if at in self.entities:
                yield self.entities[at]

    def _entity(self, table: Mapping[str, Any], path: KeyPath, base: type) -> Any:
        arguments = {key: raw for key, raw in table.items() if key != "kind"}
        entity = self.values.make(self._kind(table, path, base), arguments, path)
        other = self._names.setdefault((base, entity.name.casefold()), entity)
        if other is not entity and not entity.name_is_label:
            raise self.document.error(f"There is {other} already. Names must differ, case ignored.", (*path, "name"))
        if base is Event:
            with self.document.blaming(path):
                entity.require_fit(self._events.values())
        return entity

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
        for other, home in HOMES.items():
            if name in kinds_of(other):
                raise self.document.error(f"A {name} belongs under [[{home}]].", at)
        raise self.document.error(
            f"There is no kind {name!r}. {suggest(name, known)} For a kind of your own, import its module first, or "
            "give the command --import FILE.py.",
            at,
        )

    def _page(self, table: Mapping[str, Any], path: KeyPath) -> Page:
        page, typed = Page(int(path[-1]) + 1), self.document.typed
        with self.mistakes.noting():
            self.document.check_keys(table, _PAGE_KEYS, path, "A page")
        with self.mistakes.noting():
            page.set_page_number(typed(table.get("page_number", page.page_number), int, (*path, "page_number")))
        with self.mistakes.noting():
            page.title = typed(table["title"], str, (*path, "title")) if "title" in table else None
            for key in {"header", "footer"} & table.keys():
                setattr(page, key, self.values.read(table[key], PLAIN, (*path, key)))
        for aggregation in self._entities(table, path, Aggregation):
            page.add_aggregation(aggregation)
        return page


def warehouse_root(text: str, folder: Path) -> str:
    """A relative path starts at the file's folder, so that the file means the same from anywhere."""
    is_relative = local_path(text) and not text.startswith(("file:", "~"))
    return Warehouse.at(folder / text if is_relative else text).root
