"""A report while it is being built."""

import os
from collections.abc import Collection, Mapping
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from impulse.draft import arranging, forms, references
from impulse.draft.bins import suggested_bins
from impulse.draft.checking import DraftCheck, DraftMistake, blocking, check_on_silver, mistakes_of
from impulse.draft.files import OverwriteError, opened_bytes, require_size, stored_bytes
from impulse.draft.forms import FormField
from impulse.draft.kinds import entity_kinds
from impulse.draft.outline import DraftItem, items_of, owner_of, signals_in, unused_name
from impulse.draft.preview import DraftPreview, preview
from impulse.draft.settings import settings_fields
from impulse.draft.spelling import value_text
from impulse.draft.starter import starter
from impulse.draft.text import changed, value_at, with_value
from impulse.draft.trial import FEW, Trial
from impulse.engines.protocol import Id
from impulse.engines.warehouse import Warehouse, local_path
from impulse.errors import DefinitionError
from impulse.explore.versions import table_versions
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import parse
from impulse.gold.results import stored_results
from impulse.gold.tables import MEASUREMENTS
from impulse.html.hosted import HostedPage
from impulse.report.definition import ReportFile, ReportFileError
from impulse.report.definition.document import Document, encoded_like, plain_text
from impulse.report.definition.editing import same
from impulse.report.definition.layout import KeyPath
from impulse.report.definition.reading import warehouse_root
from impulse.report.last_results import results_of
from impulse.report.replacing import write_whole
from impulse.report.report import Report


class ReportDraft:
    """The text of a report file, which may be incomplete or wrong, and the edits that forms make to it.

    Edits keep its comments. Items and values are named by the keys that lead to them, as in `("events", 0, "expr")`.
    `copy.copy(draft)` is cheap, and gives another thread a draft that stays as it is.

    `path` is its file, and `stored` what that held when it was opened or saved. `warehouse` wins over the file's, as in
    `Report.load`. A `measurement_db_config` can name any place, so it is a mistake unless it equals `db_settings`.

    >>> draft = ReportDraft('name = "r"\\nsource = "fleet.silver"\\n[signals]\\nfast = "speed > 100"  # km/h\\n')
    >>> event = draft.add(("events",), "BasicEvent", expr="fast.debounse('2s')")
    >>> [(one.keys, one.span) for one in draft.mistakes()]
    [(('events', 0, 'expr'), (5, 13))]
    >>> _ = draft.rename(("signals", "fast"), "quick")
    >>> draft.get((*event, "expr")), draft.text.splitlines()[3]
    ("quick.debounse('2s')", 'quick = "speed > 100"  # km/h')
    """

    def __init__(
        self,
        text: str,
        path: str | os.PathLike[str] | None = None,
        stored: bytes | None = None,
        *,
        warehouse: str | os.PathLike[str] | None = None,
        db_settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.path, self.stored = None if path is None else Path(path).resolve(), stored
        self._warehouse, self._db_settings = warehouse and Warehouse.at(warehouse).root, db_settings
        self.text = text

    @classmethod
    def open(cls, path: str | os.PathLike[str], **options: Any) -> Self:
        """Read a report file, whatever mistakes it has. The options are those of the constructor."""
        stored = opened_bytes(file := Path(path).expanduser())
        return cls(plain_text(file, stored), file, stored, **options)

    @classmethod
    def new(cls, schema: str, *, time_unit: str | None = None, **options: Any) -> Self:
        """Begin a report on `catalog.schema`. It has only settings: a sink that is free, and the tags as dimensions.

        `time_unit` is for silver that does not say it. The other options are those of the constructor.
        """
        root = Warehouse.at(options.get("warehouse")).root
        named = None if root == Warehouse.at().root else root
        draft = cls(starter(schema, named, Path("report.toml"), filled=False), **options)
        gold, _, prefix = str(draft.sink).rpartition(".")
        taken = [table.removesuffix(f"_{MEASUREMENTS}") for table in table_versions(gold, root)]
        draft.set(("sink",), f"{gold}.{unused_name(prefix, taken, '_')}")
        if time_unit:
            draft.set(("config", "query_engine", "solver_config", "channel_time_unit"), time_unit)
        return draft

    @property
    def text(self) -> str:
        """The report file. It can be assigned any text, but only valid TOML has items and takes edits."""
        return self._read.text

    @text.setter
    def text(self, text: str) -> None:
        require_size(len(text))
        self._read = _DraftText(text, self.path or Path("report.toml"), self._db_settings)

    @property
    def is_toml(self) -> bool:
        """Whether its text is valid TOML."""
        return isinstance(self._read.document, Document)

    @property
    def is_saved(self) -> bool:
        """Whether it is what its file held when that was opened or saved."""
        return self.path is not None and self.stored is not None and self.text == plain_text(self.path, self.stored)

    @property
    def warehouse(self) -> str:
        """The folder or URL of the tables that it reads and writes."""
        return self._warehouse or self.named_warehouse or Warehouse.at().root

    @property
    def named_warehouse(self) -> str | None:
        """The warehouse that its text names, if any."""
        if not (isinstance(named := self.get(("warehouse",)), str) and named):
            return None
        try:
            root = warehouse_root(named, self._read.path.absolute().parent)
        except (ValueError, RuntimeError):  # It is among the mistakes.
            return None
        return os.path.normpath(root) if local_path(root) else root

    @property
    def source(self) -> str | None:
        """Its `catalog.schema`, as far as its text says that."""
        table = str(self.get(("config", "source", "container_metrics_table")) or "").rpartition(".")[0]
        return str(self.get(("source",)) or table).replace("`", "") or None

    @property
    def sink(self) -> str | None:
        """Its `catalog.schema.prefix`, as far as its text says that."""
        parts = [self.get(("config", "unity_sink", key)) for key in ("catalog", "schema", "table_prefix")]
        return str(self.get(("sink",)) or ".".join(map(str, filter(None, parts)))).replace("`", "") or None

    def items(self) -> list[DraftItem]:
        """Return its signals, events, pages each with its aggregations, calculated channels and filters."""
        return list(items_of(self._read.data))

    def get(self, keys: KeyPath) -> Any:
        """Return a value as TOML has it, or None. Do not change it in place."""
        return value_at(self._read.data, keys)

    def set(self, keys: KeyPath, value: Any) -> None:
        """Set a value, however wrong. None removes its key."""
        if not same(value, self.get(keys)):
            self.text = with_value(self._editable(), keys, value)

    def add(self, home: KeyPath, kind: str | None = None, /, **values: Any) -> KeyPath:
        """Add an item at the end of a list, such as `("pages", 0, "aggregations")`, and return its keys.

        An entity takes its `kind`, and gets a name that no other has.
        """
        return self._arranged(arranging.add(self._editable(), home, kind, values))

    def add_starter(self) -> None:
        """Add what `impulse init` makes of the source's channels: signals, events and a page. It must have none yet."""
        if any(one.home != "where" for one in self.items()):
            raise DefinitionError("Only an empty report can be filled from the channels.")
        head, whole = (starter(str(self.source), self.warehouse, Path("report.toml"), one) for one in (False, True))
        self.text = changed(self._editable(), lambda _: None).rstrip("\n") + "\n" + whole.removeprefix(head)

    def add_event(self, formula: str) -> KeyPath:
        """Add the kind of event that fits a condition. Its bare names are channels, whatever signals the draft has."""
        signals, text = self.signals(), self._editable()
        hiding = [name for name in signals_in(self._read.data) if not _is_channel(signals.get(name), name)]
        expr = references.with_names(formula, {name: references.as_channel(name) for name in hiding})
        for kind in [*(one.name for one in entity_kinds("events") if one.topic != "Your own"), "BasicEvent"]:
            self.text = text
            keys = self.add(("events",), kind, name="Event", expr=expr)
            if not any(one.item == keys for one in self.mistakes()):
                break
        return keys

    def duplicate(self, item: KeyPath) -> KeyPath:
        """Put a copy with a new name after an item, and return its keys."""
        return self._arranged(arranging.duplicate(self._editable(), item))

    def move(self, item: KeyPath, to: KeyPath) -> KeyPath:
        """Give an item the place of another of its sort, or on another page, and return its keys."""
        return self._arranged(arranging.move(self._editable(), item, to))

    def rename(self, item: KeyPath, name: str) -> KeyPath:
        """Rename a signal or an entity wherever it is used, and return its keys. A name in use raises `ValueError`."""
        return self._arranged(arranging.rename(self._editable(), item, name.strip()))

    def delete(self, item: KeyPath) -> None:
        """Remove an item. Its `users` keep its name, so an event is then missing, and a signal is a channel."""
        self.text = arranging.delete(self._editable(), item)

    def users(self, item: KeyPath) -> list[DraftItem]:
        """Return the items that name a signal or an event."""
        data = self._read.data
        owners = {owner_of(data, place) for place in references.places_naming(data, item)}
        return [one for one in self.items() if one.keys in owners and one.keys != item]

    def fields(self, item: KeyPath) -> list[FormField]:
        """Return the form of an item, or for `()`, that of the settings."""
        return forms.item_fields(self._read.data, item) if item else settings_fields(self._read.data)

    def typed(self, field: FormField) -> Any:
        """Return what a field shows."""
        return forms.typed_in(field, self._read.data)

    def fill(self, field: FormField, typed: Any) -> KeyPath:
        """Take what was typed into a field, and return the keys of its item.

        A wrong value is kept, as a mistake. Only a name that cannot be told from another raises `ValueError`.
        """
        item = owner_of(self._read.data, field.keys)
        if field.control == "name":
            return self.rename(item, typed)
        for keys, value in forms.values_for(field, typed, self._read.data).items():
            self.set(keys, value)
        return item

    def signals(self) -> Mapping[str, TimeSeriesExpression]:
        """Return those of its signals that have no mistake."""
        return file.content.signals if isinstance(file := self._read.file, ReportFile) else {}

    def mistakes(self) -> list[DraftMistake]:
        """Return all that its text alone shows."""
        file = self._read.file
        return mistakes_of(file.mistakes if isinstance(file, ReportFile) else [file, *file.others], self._read.data)

    def check(self) -> DraftCheck:
        """Also find what silver's metadata shows, such as a mistyped channel, and plan a run. Reads no samples."""
        file = self._read.file
        return check_on_silver(file, self.warehouse) if isinstance(file, ReportFile) else DraftCheck(self.mistakes())

    def recordings(self) -> pl.DataFrame:
        """Return the rows of container_metrics that pass its filters."""
        return Trial(self._sound(), self.warehouse, []).matches.population

    def suggest_bins(self, field: FormField, among: Collection[Id] | None = None) -> str:
        """Return round bins for a field of bins, as they would be typed.

        Those of a plain channel cover its range in all recordings. A formula is computed on five of `among`, and its
        rarest values are left out if they would stretch the range fourfold.
        """
        source = forms.bins_source(self.fields(owner_of(self._read.data, field.keys)), field)
        if source is None or not self.typed(source):
            raise DefinitionError(f"Fill in {source.label if source else 'the signal'} first.")
        file = self._sound(source.keys)
        signal = parse(self.typed(source), file.content.signals)
        trial = Trial(file, self.warehouse, [signal])
        return value_text(suggested_bins(trial, signal, among, field.parameter.of_ranges), field.parameter)

    def preview(self, item: KeyPath, among: Collection[Id] | None = None, count: int = FEW) -> DraftPreview:
        """Compute a signal, an entity or a page on `count` recordings, and write nothing.

        They are spread evenly over those of `among`, or of all, that pass the filters and have the most of its
        channels. A mistake in another item does not matter unless this one uses it.
        """
        is_page = item[:-1] == ("pages",)
        return preview(self._sound(None if is_page else item), self.warehouse, item, among, count)

    def report(self) -> Report:
        """Return it as a report, or raise `ReportFileError`. A `Watch` follows and stops that report's `run`."""
        return Report._of(self._read.strict_file(), None, None, self.warehouse)

    def results(self, ran: Report | None = None) -> HostedPage:
        """Return the page of its sink as that is now, or of a report that has run without one."""
        if not (ran or self.sink):
            raise DefinitionError("This report has no sink, so nothing is stored. Run it to see its page.")
        file = self._read.file
        entities = list(file.entities.values()) if isinstance(file, ReportFile) else []
        return HostedPage(results_of(ran) if ran else stored_results(str(self.sink), self.warehouse), entities)

    def to_script(self) -> str:
        """Return a Python script that makes the same report, or raise `ReportFileError`."""
        return self.report().to_script()

    def has_changed_on_disk(self) -> bool:
        """Tell whether its file is gone or no longer holds what was opened or saved."""
        return self.path is not None and stored_bytes(self.path) != self.stored

    def save(self, path: str | os.PathLike[str] | None = None, *, overwrite: bool = False) -> None:
        """Write its text, with any mistakes, to its file or to another one, which is then its file.

        Unless `overwrite`, it raises `OverwriteError` rather than replace what it has not read.
        """
        target = self.path if path is None else Path(path).expanduser().resolve()
        if target is None or target.suffix.lower() != ".toml":
            raise DefinitionError("Name a file that ends in .toml. For Python, use to_script().")
        if target.exists() and not overwrite and (target != self.path or self.has_changed_on_disk()):
            reason = "has been changed since it was opened" if target == self.path else "exists already"
            raise OverwriteError(f"{target.name} {reason}.")
        saved, root = copy(self), self.named_warehouse
        saved.path, saved.text = target, self.text
        if root and (root != saved.named_warehouse or self.path is None):  # A relative path starts at the file.
            is_below = Path(root).is_relative_to(target.parent)
            saved.set(("warehouse",), f"./{Path(root).relative_to(target.parent).as_posix()}" if is_below else root)
        write_whole(target, stored := encoded_like(self.stored or b"", saved.text))
        self.path, self.stored, self._read = target, stored, saved._read

    def _editable(self) -> str:
        if isinstance(error := self._read.document, ReportFileError):
            raise error
        return self.text

    def _arranged(self, arranged: arranging.Arranged) -> KeyPath:
        self.text, keys = arranged
        return keys

    def _sound(self, keys: KeyPath | None = None) -> ReportFile:
        """Return the file, unless its settings, its filters or the value at `keys` have a mistake."""
        mistakes, file = self.mistakes(), self._read.file
        if found := blocking(mistakes) + [one for one in mistakes if keys and one.keys[: len(keys)] == keys]:
            raise DefinitionError(found[0].message)
        assert isinstance(file, ReportFile)
        return file


class _DraftText:
    """One state of the text, with what is read from it when first asked."""

    def __init__(self, text: str, path: Path, db_settings: Mapping[str, Any] | None) -> None:
        self.text, self.path = plain_text(path, text.encode(errors="replace")), path
        self._db_settings = db_settings or {}

    @cached_property
    def document(self) -> Document | ReportFileError:
        try:
            return Document(self.path, self.text.encode())
        except ReportFileError as error:
            return error

    @property
    def data(self) -> dict[str, Any]:
        return self.document.data if isinstance(self.document, Document) else {}

    @property
    def file(self) -> ReportFile | ReportFileError:
        if "_file" not in vars(self):  # Before Python 3.12, cached_property has one lock for all instances.
            self._file = self._read(tolerant=True)
        return self._file

    def strict_file(self) -> ReportFile:
        if isinstance(file := self._read(tolerant=False), ReportFileError):
            raise file
        return file

    def _read(self, tolerant: bool) -> ReportFile | ReportFileError:
        if isinstance(self.document, ReportFileError):
            return self.document
        try:
            return ReportFile(self.document, tolerant, self._db_settings)
        except ReportFileError as error:
            return error


def _is_channel(signal: TimeSeriesExpression | None, name: str) -> bool:
    return signal is not None and signal.digest == parse(name).digest
