"""Traces that are text.

python-can skips some lines in silence, takes others for more than they are, and stops at the first that it cannot
parse. So each format tidies its lines first, and every line that it hands over must come back as a frame.
"""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import IO, Any, ClassVar

from impulse.errors import IngestError
from impulse.ingestion.formats.extras import require
from impulse.ingestion.formats.text.lines import limited_lines, open_text
from impulse.ingestion.formats.traces.frames import Trace
from impulse.ingestion.normalize.encoding import undecodable

CUT_SHORT = "It is cut short; the incomplete last line is left out."
HEX_BYTE = r"[0-9A-Fa-f]{2}\b"

_SNIFFED_BYTES = 4096


class TextFormat(ABC):
    """One trace of some format, while it is read. `reader` names python-can's class, and `mark` finds the format."""

    reader: ClassVar[str]
    mark: ClassVar[re.Pattern[bytes]]
    clue: ClassVar[bytes]  # In lower case. What has the mark has this too, and it is far quicker to look for.

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.time: float | None = None  # Of the last line that was tidied, where python-can would get it wrong.

    @classmethod
    def sniff(cls, head: bytes) -> bool:
        plain = head[:_SNIFFED_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # Unicode of any width.
        return cls.clue in plain.lower() and cls.mark.search(plain.replace(b"\r", b"\n")) is not None

    @classmethod
    def read(cls, trace: Trace) -> Iterator[Any]:
        with open_text(trace.file.path, trace.file.options.encoding) as stream:
            form = cls(trace)
            yield from _Feed(form, stream).messages()
            form.finish()

    @abstractmethod
    def tidy(self, line: str) -> str | None:
        """Return a frame's line as python-can reads it right, or None for another. Raises ValueError if it is damaged.

        The line has its line end, unless the file stops there.
        """

    def header(self) -> list[str]:
        """Return the lines that python-can needs before the frame that was tidied last."""
        return []

    def finish(self) -> None:  # noqa: B027
        """Say what the end of the file shows."""

    def seconds_to(self, moment: datetime) -> float:
        """Return the time from the trace's start, which the first moment sets."""
        self.trace.start = self.trace.start or moment
        return (moment.replace(tzinfo=None) - self.trace.start.replace(tzinfo=None)).total_seconds()

    def check_order(self, time: float) -> None:
        """Refuse a trace within the file that begins at `time`, before the one above it ends."""
        if self.time is not None and time < self.time - 1:
            raise IngestError("It holds several traces that overlap or are out of order. Split it at their headers.")


class _Feed(io.TextIOBase):
    """What python-can takes for the file. It asks for a line only when it is done with the one before."""

    def __init__(self, form: TextFormat, stream: IO[str]) -> None:
        self._form, self._file = form, form.trace.file
        self._frames = self._tidied(stream)
        self._lines: Iterator[str] = iter(())
        self._is_answered = False
        self._damaged, self._first_damaged = 0, ""

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return self._lines

    def __next__(self) -> str:  # type: ignore[override]
        return next(self._lines)

    def messages(self) -> Iterator[Any]:
        form, reader = self._form, getattr(require("can", "can"), self._form.reader)
        for first in self._frames:  # Once, and again after each line that stops python-can.
            self._lines = chain(form.header(), [first], self._frames)
            try:
                for message in reader(self):
                    self._is_answered = True
                    message.timestamp = message.timestamp if form.time is None else form.time
                    yield message
            except IngestError:
                raise
            except (ValueError, LookupError):
                continue
        if self._damaged:
            lines = "1 line is" if self._damaged == 1 else f"{self._damaged:,} lines are"
            self._file.warn(f"{lines} not understood and left out, starting with {self._first_damaged}.")

    def _tidied(self, stream: IO[str]) -> Iterator[str]:
        try:
            for number, raw in enumerate(limited_lines(stream), 1):
                line = raw.lstrip("\ufeff\0").rstrip("\0\x1a")
                try:
                    tidied = self._form.tidy(line) if line.strip() else None
                except IngestError:
                    raise
                except (ValueError, LookupError, OverflowError):
                    self._leave_out(number, line)
                    continue
                if tidied is not None:
                    self._is_answered = False
                    yield tidied
                    if not self._is_answered:
                        self._leave_out(number, line)
        except UnicodeDecodeError as error:
            raise undecodable(error) from None

    def _leave_out(self, number: int, line: str) -> None:
        if not line.endswith("\n"):
            return self._file.warn(CUT_SHORT)
        self._damaged += 1
        self._first_damaged = self._first_damaged or f"line {number}: {' '.join(line.split())[:80]!r}"


def parts(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    """Return the groups of a pattern that the text must begin with."""
    if (found := pattern.match(text)) is None:
        raise ValueError(text)
    return found.groups("")
