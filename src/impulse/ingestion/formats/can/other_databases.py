"""Loading ARXML, KCD and SYM databases with cantools."""

import logging
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from impulse.errors import IngestError
from impulse.ingestion.formats.can.dbc import place_of
from impulse.ingestion.formats.can.messages import EXTENDED, CanSignal, Message
from impulse.ingestion.formats.can.sym import tidy_sym
from impulse.ingestion.formats.can.xml_databases import label_range, tidy_arxml, tidy_kcd
from impulse.ingestion.formats.extras import require
from impulse.ingestion.formats.value_tables import says_no_value

logging.getLogger("cantools").addHandler(logging.NullHandler())  # It remarks on each id that two buses share.

_MARKS = {"ARXML": rb"<(?:\w+:)?AUTOSAR\b", "KCD": rb"<(?:\w+:)?NetworkDefinition\b", "SYM": rb"\bFormatVersion *="}
_TIDIERS: dict[str, Callable[[bytes, str | None], str]] = {"ARXML": tidy_arxml, "KCD": tidy_kcd, "SYM": tidy_sym}
_MOST_CODES_OF_A_TEXT = 16


def format_of(content: bytes) -> str | None:
    """Return "ARXML", "KCD" or "SYM" for a file of that format."""
    head = content[:65_536].replace(b"\0", b"")
    if re.search(rb"(?m)^\s*(?:BO_|NS_)\s", head):  # A DBC's comments may have any words.
        return None
    return next((kind for kind, mark in _MARKS.items() if re.search(mark, head)), None)


def parse_other(kind: str, content: bytes, name: str, encoding: str | None) -> tuple[Message, ...]:
    cantools = require("cantools.database", "can")
    try:
        text = _TIDIERS[kind](content, encoding)
        database = cantools.load_string(text, kind.lower(), strict=False, sort_signals=None)
        messages = tuple(map(_message, database.messages))
    except Exception as error:  # It raises errors of many kinds.
        raise IngestError(f"The {kind} file {name} cannot be understood ({str(error)[:300]}).") from error
    if not messages:
        raise IngestError(f"The {kind} file {name} describes no CAN message.")
    return messages


def _message(message: Any) -> Message:
    if not all(one.name for one in (message, *message.signals)):
        raise ValueError(f"the message 0x{message.frame_id:X}, or one of its signals, has no name")
    # cantools lists a signal once for each value of the multiplexer that selects it.
    cases: dict[CanSignal, set[int]] = {}
    for signal in message.signals:
        cases.setdefault(_signal(signal), set()).update(signal.multiplexer_ids or ())
    return Message(
        name=message.name,
        identifier=message.frame_id | EXTENDED * message.is_extended_frame,
        size=message.length,
        signals=tuple(replace(one, cases=tuple((n, n) for n in sorted(own))) for one, own in cases.items()),
        is_j1939=False,
        is_fd=message.is_fd,
    )


def _signal(signal: Any) -> CanSignal:
    place = place_of(signal)
    labels: list[tuple[float, str]] = []
    invalid = [] if signal.raw_invalid is None else [(place.signed_alike(signal.raw_invalid),) * 2]
    for code, marked in (signal.choices or {}).items():
        text, count, is_invalid = label_range(str(marked))
        first = place.signed_alike(code)
        if count <= _MOST_CODES_OF_A_TEXT:
            labels += [(place.signed_alike(code + step), text) for step in range(count)]
        if is_invalid or (count > _MOST_CODES_OF_A_TEXT and says_no_value(text)):
            invalid.append((first, first + count - 1))
    return CanSignal(
        name=signal.name,
        place=place,
        factor=float(signal.scale),
        offset=float(signal.offset),
        unit=(signal.unit or "").strip(),
        maximum=None,
        labels=tuple(labels),
        is_switch=signal.is_multiplexer,
        switch=signal.multiplexer_signal,
        cases=(),
        invalid=tuple(invalid),
    )
