"""The report that one tab has open: its draft, the chosen item, and what is known to be wrong with it."""

import asyncio
from collections import deque
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, TypeAlias

from impulse import DraftCheck, DraftItem, DraftMistake, ReportDraft, ReportFolder, Watch
from impulse.app.common import Screen

Keys: TypeAlias = tuple[str | int, ...]
Handler: TypeAlias = Callable[[], object]

_PAUSE_SECONDS = 0.25  # After a keystroke, before the draft is checked.
_MOST_UNDONE = 100


def item_id(keys: Keys) -> str:
    return "/".join(map(str, keys)) or "settings"


class ReportSession:
    """Views add their handlers to the lists. They are called with nothing."""

    def __init__(self, screen: Screen) -> None:
        self.screen, self.folder = screen, ReportFolder(screen.tab.setup.folder)
        self.draft = ReportDraft("")
        self.file: str | None = None  # From the folder.
        self.item: Keys = ()
        self.items: list[DraftItem] = []
        self.mistakes: list[DraftMistake] = []  # The latest that are known.
        self.check: DraftCheck | None = None  # None while it is under way.
        self.warnings: list[str] = []
        self.on_text: list[Handler] = []
        self.on_item: list[Handler] = []  # Another item is chosen, or the same has changed other than by its form.
        self.on_read: list[Handler] = []  # `mistakes` has those of the text as it is now.
        self.on_mistakes: list[Handler] = []
        self.on_flush: list[Handler] = []  # What is typed but not yet taken is needed now.
        self.undone: deque[tuple[str, Keys]] = deque(maxlen=_MOST_UNDONE)
        self.redone: deque[tuple[str, Keys]] = deque(maxlen=_MOST_UNDONE)
        self._typing_in: object = None
        self._checks, self._is_checking = 0, False

    @property
    def options(self) -> dict[str, Any]:
        """Those of every draft: a file has no say in where the app reads and writes."""
        return {"warehouse": self.screen.tab.warehouse, "db_settings": self.screen.tab.setup.db_settings}

    @property
    def among(self) -> tuple[Any, ...] | None:
        """The recordings that are chosen in Fleet, if the report is about those."""
        return self.screen.tab.choice if self.draft.source == self.screen.tab.schema else None

    def snapshot(self) -> ReportDraft:
        return copy(self.draft)

    # Files

    async def open(self, file: str | None) -> None:
        """Show a file, or the report that has none yet, with the edits that this tab has made to it."""
        path = None if file is None else self.folder.locate(file)
        name = self.folder.name_of(path) if path else None
        if kept := self.screen.drafts.get(_key(name)):
            stored = None if kept["stored"] is None else kept["stored"].encode("latin-1")
            draft = ReportDraft(kept["text"], path, stored, **self.options)
        elif path:
            draft = await self.screen.compute(ReportDraft.open, path, **self.options)
        else:
            draft = await self.blank()
        self.take(draft, name)

    async def blank(self) -> ReportDraft:
        tab = self.screen.tab
        return await self.screen.compute(ReportDraft.new, tab.schema, time_unit=tab.setup.time_unit, **self.options)

    def take(self, draft: ReportDraft, file: str | None) -> None:
        self.draft, self.file = draft, file
        self.undone.clear()
        self.redone.clear()
        self.screen.drafts.set("file", file)
        self.screen.address.set(file=file)
        self.items = draft.items()
        self._changed(self.keys_of(self.screen.address.get("item")), by_form=False, keeps_typed=True)

    def forget(self, file: str | None) -> None:
        self.screen.drafts.set(_key(file), None)

    def has_edits(self, file: str | None) -> bool:
        return self.screen.drafts.get(_key(file)) is not None

    def keep(self) -> None:
        stored = self.draft.stored
        kept = {"text": self.draft.text, "stored": None if stored is None else stored.decode("latin-1")}
        is_blank = self.file is None and not (self.undone or self.items or self.has_edits(None))
        self.screen.drafts.set(_key(self.file), None if self.draft.is_saved or is_blank else kept)
        _call(self.on_text)

    # Items

    def keys_of(self, wanted: str | None) -> Keys:
        return next((one.keys for one in self.items if item_id(one.keys) == wanted), ())

    def find(self, keys: Keys) -> DraftItem | None:
        return next((one for one in self.items if one.keys == keys), None)

    def select(self, keys: Keys) -> None:
        self.flush()
        if keys != self.item:
            self._set_item(keys)
            self.screen.drafts.set("typed", None)
            _call(self.on_item)

    def flush(self) -> None:
        _call(self.on_flush)

    def _set_item(self, keys: Keys) -> None:
        self.item = keys if self.find(keys) else ()
        self.screen.address.set(item=item_id(self.item) if self.item else None)

    # Edits

    def edit(self, change: Callable[[ReportDraft], Keys | None], typing_in: object = None) -> None:
        """Change the draft, and choose the item that `change` returns. Keystrokes in one field are undone together."""
        before = self.draft.text, self.item
        keys = change(self.draft)
        if self.draft.text != before[0]:
            if typing_in is None or typing_in is not self._typing_in:
                self.undone.append(before)
            self.redone.clear()
            self._changed(self.item if keys is None else keys, by_form=typing_in is not None)
            self._typing_in = typing_in

    def set_text(self, text: str, item: Keys | None = None) -> None:
        def assign(draft: ReportDraft) -> Keys | None:
            draft.text = text
            return item

        self.edit(assign)

    def undo(self) -> None:
        self._step(self.undone, self.redone)

    def redo(self) -> None:
        self._step(self.redone, self.undone)

    def _step(self, source: deque[tuple[str, Keys]], target: deque[tuple[str, Keys]]) -> None:
        if source:
            target.append((self.draft.text, self.item))
            self.draft.text, keys = source.pop()
            self._changed(keys, by_form=False)

    def _changed(self, keys: Keys, by_form: bool, keeps_typed: bool = False) -> None:
        self.items, self._typing_in = self.draft.items(), None
        self._set_item(keys)
        if not by_form:
            self.mistakes = []  # Their places have moved.
            if not keeps_typed:
                self.screen.drafts.set("typed", None)
        self.recheck(_PAUSE_SECONDS if by_form else 0)
        self.keep()
        if not by_form:
            _call(self.on_item)

    # Mistakes

    def recheck(self, pause: float = 0) -> None:
        self.check, self._checks = None, self._checks + 1
        self.screen.spawn(partial(self._check_later, self._checks, pause))

    async def _check_later(self, turn: int, pause: float) -> None:
        await asyncio.sleep(pause)
        if turn != self._checks:
            return
        mistakes = await self.screen.run_watched(self.snapshot().mistakes, Watch(), [])
        if turn == self._checks:
            self.mistakes = mistakes if self.check is None else self.mistakes  # A check knows more.
            _call([*self.on_mistakes, *self.on_read])
            await self._check_on_silver()

    async def _check_on_silver(self) -> None:
        """One at a time, since that takes a while on a large fleet."""
        while self.check is None and not self._is_checking:
            turn, self._is_checking, warned = self._checks, True, list[str]()
            try:
                check = await self.screen.run_watched(self.snapshot().check, Watch(), warned)
            finally:
                self._is_checking = False
            if turn == self._checks:
                self.check, self.mistakes, self.warnings = check, list(check.mistakes), warned
                _call(self.on_mistakes)


def _key(file: str | None) -> str:
    return f"draft/{file or ''}"


def _call(handlers: list[Handler]) -> None:
    for handler in handlers:
        handler()
