"""Loading a DBC file with cantools, however loosely it is written.

cantools refuses a whole file for one odd name, identifier, comment or attribute, and community files have many. So it
is given only the statements that decoding needs, with numbers in place of the names and identifiers. Multiplexing is
kept from it too: it lists each value of a range, and loses cases where a message mixes the two notations.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from impulse.errors import IngestError
from impulse.ingestion.formats.bit_fields import BitField
from impulse.ingestion.formats.can.messages import EXTENDED, CanSignal, Message
from impulse.ingestion.formats.extras import require
from impulse.ingestion.normalize.encoding import decode

_TEXT = r'(?:\\"|[^"\n])*'
# A comment may have any lines in it. Another statement goes on in a line that begins with a number or a text.
_STATEMENT = re.compile(
    r'(?:^|(?<=;))[ \t]*(?:CM_[ \t][^"\n]*"(?s:.*?)"[ \t]*(?:;|$)'
    rf'|(?P<keyword>[A-Z_]+)[ \t]+(?P<body>(?:"{_TEXT}"|[^;\n]|\n\s*(?=[-\d"]))+))|//.*',
    re.MULTILINE,
)
_MESSAGE = re.compile(r"(\d+)\s+([^\s:]+)\s*:\s*(\d+)\b.*", re.DOTALL)
_SIGNAL = re.compile(r'(\S+?)(?:\s+(?:m(\d+))?([Mm])?)?\s*:\s*(\d[^"\n]*)"(.*?)"[^"]*(?://.*)?')
_ABOUT_SIGNAL = re.compile(r"(\d+)\s+([^\s:]+)[\s:]*(.*)", re.DOTALL)
_CASES = re.compile(r"(\S+)((?:[\s,]+\d+\s*-\s*\d+)+)\s*")
_LABEL = re.compile(rf'(-?0x[\da-fA-F]+|-?\d+)(?:\.0*)?\s*"({_TEXT})"')
_ATTRIBUTE = re.compile(
    r'(BO_\s+|SG_\s+)?"(ProtocolType|VFrameFormat|System(?:Message|Signal)LongSymbol)"\s*'
    r"(?:BO_\s+(\d+)\s|SG_\s+(\d+)\s+(\S+))?(.+)",
    re.DOTALL,
)
# For files that use these without defining them. Under its own name, cantools is strict about VFrameFormat.
_DEFINITIONS = ("ProtocolType", "FrameFormat", "SystemMessageLongSymbol", "SystemSignalLongSymbol")
_USUAL_FORMATS = {"3": "J1939PG", "14": "StandardCAN_FD", "15": "ExtendedCAN_FD"}


@dataclass
class _SignalNotes:
    """What cantools is not told of a signal. `case` is the number after its `m`."""

    alias: str
    name: str
    is_switch: bool
    case: int | None
    switch: str | None = None
    ranges: list[tuple[int, int]] = field(default_factory=list)


@dataclass
class _MessageNotes:
    alias: int
    name: str
    identifier: int
    signals: list[_SignalNotes] = field(default_factory=list)


def parse_dbc(content: bytes, name: str, encoding: str | None) -> tuple[Message, ...]:
    try:
        text = re.sub(r"\r\n?", "\n", decode(content, encoding)).replace("\ufeff", "").replace("\xa0", " ")
    except IngestError as error:
        raise IngestError(f"The DBC file {name} cannot be read. {error}") from error

    def bad(statement: re.Match[str]) -> IngestError:
        line = text.count("\n", 0, statement.start()) + 1
        return IngestError(f"Line {line} of the DBC file {name} cannot be understood: {statement[0].strip()[:80]!r}.")

    tidier, lines, sources = _Tidier(), [f'BA_DEF_ "{key}" STRING;' for key in _DEFINITIONS], {}
    # The other statements refer to messages and signals, so these come first.
    for statement in sorted(_STATEMENT.finditer(text), key=lambda found: found["keyword"] not in ("BO_", "SG_")):
        try:
            lines.append(tidier.tidy(statement["keyword"], statement["body"]).replace("\n", " "))
        except ValueError:
            raise bad(statement) from None
        sources[len(lines)] = statement
    database = require("cantools.database", "mdf").Database(strict=False, sort_signals=None)
    try:
        database.add_dbc_string("\n".join(lines))
    except Exception as error:  # It raises errors of many kinds, and those of syntax have a line.
        if source := sources.get(getattr(error, "line", 0)):
            raise bad(source) from error
        raise IngestError(f"The DBC file {name} cannot be understood ({error}).") from error
    if not database.messages:
        raise IngestError(f"{name} describes no CAN message. Is it a DBC, ARXML, KCD or SYM file?")
    protocol = _attribute(database, "ProtocolType")
    messages = (_message(*pair, protocol) for pair in zip(database.messages, tidier.messages, strict=True))
    return tuple(message for message in messages if message.name != "VECTOR__INDEPENDENT_SIG_MSG")  # It is never sent.


class _Tidier:
    """Rewrites statements for cantools, and notes what it leaves out of them."""

    def __init__(self) -> None:
        self.messages: list[_MessageNotes] = []
        self._by_identifier: dict[int, _MessageNotes] = {}

    def tidy(self, keyword: str | None, body: str) -> str:
        """Return "" for a statement that cantools does not need. Raises ValueError if a needed one is malformed."""
        if keyword == "BO_":
            return self._message(*_parts(_MESSAGE, body))
        if keyword == "SG_":
            return self._signal(*_parts(_SIGNAL, body))
        if keyword in ("VAL_", "SIG_VALTYPE_", "SG_MUL_VAL_") and (found := _ABOUT_SIGNAL.fullmatch(body)):
            return self._about_signal(keyword, *found.groups())
        if keyword in ("BA_", "BA_DEF_", "BA_DEF_DEF_") and (found := _ATTRIBUTE.fullmatch(body)):
            return self._attribute(keyword, *found.groups(""))
        return ""

    def _message(self, number: str, name: str, size: str) -> str:
        message = _MessageNotes(EXTENDED | len(self.messages), name, _identifier(number))
        self.messages.append(message)
        self._by_identifier[message.identifier] = message
        return f"BO_ {message.alias} m{message.alias}: {int(size)} X"

    def _signal(self, name: str, case: str, switch: str, layout: str, unit: str) -> str:
        if not self.messages:
            raise ValueError(name)
        signals = self.messages[-1].signals
        signals.append(_SignalNotes(f"s{len(signals)}", name, bool(switch), int(case) if case else None))
        layout = re.sub(r"(?<!\d)\.", "0.", layout)
        # cantools refuses a signal of no bits. One of too many loads, and is named as not decodable.
        layout = re.sub(r"\|\s*0+\s*@", "|65@", layout)
        return f"SG_ {signals[-1].alias} : {layout} {_quoted(unit)} X"

    def _about_signal(self, keyword: str, number: str, name: str, rest: str) -> str:
        message = self._by_identifier.get(_identifier(number))
        if message is None:
            return ""
        signals = [signal for signal in message.signals if signal.name == name]
        if keyword == "VAL_":
            pairs = _LABEL.findall(rest)
            labels = " ".join(f"{int(code, 16 if 'x' in code else 10)} {_quoted(text)}" for code, text in pairs)
            return " ".join(f"VAL_ {message.alias} {signal.alias} {labels};" for signal in signals)
        if not signals:
            raise ValueError(name)  # With a misspelt name, the signal that is meant would be decoded wrongly.
        if keyword == "SIG_VALTYPE_":
            return " ".join(f"SIG_VALTYPE_ {message.alias} {signal.alias} : {rest};" for signal in signals)
        signals[0].switch, ranges = _parts(_CASES, rest)
        signals[0].ranges += [(int(low), int(high)) for low, high in re.findall(r"(\d+)\s*-\s*(\d+)", ranges)]
        return ""

    def _attribute(
        self, keyword: str, scope: str, key: str, of_message: str, of_signal: str, name: str, value: str
    ) -> str:
        start = f'{keyword} {scope}"{key.removeprefix("V")}"'
        if not (of_message or of_signal):
            return f"{start} {value};"
        if (message := self._by_identifier.get(_identifier(of_message or of_signal))) is None:
            return ""
        if of_message:
            return f"{start} BO_ {message.alias} {value};"
        return " ".join(f"{start} SG_ {message.alias} {s.alias} {value};" for s in message.signals if s.name == name)


def _parts(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    if (found := pattern.fullmatch(text)) is None:
        raise ValueError(text)
    return found.groups("")


def _quoted(text: str) -> str:
    """The blank keeps a last backslash from escaping the quote."""
    return '"' + re.sub(r'\\?"', r'\\"', text) + ' "'


def _identifier(text: str) -> int:
    """Many files do not mark a 29-bit identifier, but above 11 bits it can be nothing else."""
    return int(text) & 0x1FFFFFFF | EXTENDED if int(text) > 0x7FF else int(text)


def _attribute(owner: Any, key: str) -> str:
    """Return an attribute of a database or a message, or its default, with the name of an enumerated value."""
    definition, own = owner.dbc.attribute_definitions[key], (owner.dbc.attributes or {}).get(key)
    value = str(own.value if own else definition.default_value)
    names = {str(number): choice for number, choice in enumerate(definition.choices or ())} or _USUAL_FORMATS
    return str(names.get(value, value)).upper()


def _message(message: Any, notes: _MessageNotes, protocol: str) -> Message:
    protocol += _attribute(message, "FrameFormat")
    pairs = list(zip(message.signals, notes.signals, strict=True))
    # cantools has replaced the alias of whatever has a long name.
    names = {note.name: note.name if signal.name == note.alias else signal.name for signal, note in pairs}
    main = [note.name for note in notes.signals if note.is_switch and note.case is None]
    signals = []
    for signal, note in pairs:
        cases = note.ranges or ([] if note.case is None else [(note.case, note.case)])
        switch = note.switch or (main[0] if cases and len(main) == 1 else "")
        place = place_of(signal)
        signals.append(
            CanSignal(
                name=names[note.name],
                place=place,
                factor=float(signal.scale),
                offset=float(signal.offset),
                unit=(signal.unit or "").strip(),
                maximum=float(signal.maximum) if signal.minimum != signal.maximum else None,
                labels=tuple(
                    (place.signed_alike(code), str(text).strip()) for code, text in (signal.choices or {}).items()
                ),
                is_switch=note.is_switch,
                switch=names.get(switch),
                cases=tuple(cases),
            )
        )
    return Message(
        name=notes.name if message.name == f"m{notes.alias}" else message.name,
        identifier=notes.identifier,
        size=message.length,
        signals=tuple(signals),
        is_j1939=bool(notes.identifier & EXTENDED) and "J1939" in protocol,
        is_fd="_FD" in protocol,
    )


def place_of(signal: Any) -> BitField:
    big_endian = signal.byte_order == "big_endian"
    # A big-endian signal is given by its highest bit, and a little-endian one by its lowest.
    shift = (signal.start + 1 - signal.length if big_endian else signal.start) % 8
    return BitField(
        signal.start // 8,
        shift,
        signal.length,
        big_endian,
        "f" if signal.is_float else "i" if signal.is_signed else "u",
    )
