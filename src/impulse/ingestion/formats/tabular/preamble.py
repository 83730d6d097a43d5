"""What the lines above a table's names say about its start, its step and its units."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from functools import cached_property

import polars as pl

from impulse.ingestion.formats.tabular.dates import CLOCK, DATE, ZONE, parse_dates, parse_stamps, zone_offset
from impulse.ingestion.reader import LogFile

_START = re.compile(r"start|begin|record|captur|measur|\blog|session|trigger|messung|aufnahme", re.IGNORECASE)
_WHEN = re.compile(r"date|time|datum|zeit|creat|erstellt", re.IGNORECASE)
_NOT_START = re.compile(
    r"export|print|saved|modif|generat|download|convert|updat|calibr|build|built|firmware|version|expir|report|stop"
    r"|\bende?\b|end_?time|finish|duration|dauer|interval|period|zone|offset|\blap\b|beacon",
    re.IGNORECASE,
)
_UNIX_STYLE = re.compile(r"([a-z]{3}) +(\d\d?) (\d\d:\d\d:\d\d(?:\.\d+)?(?: [ap]m)?(?: [a-z]{3,4})?) (\d{4})", re.I)
_DATE = re.compile(rf"(?<![\d.])(?:{DATE})(?!\d|\.\d)", re.IGNORECASE)
_CLOCK = re.compile(rf"(?<![\d:+-])(?P<clock>{CLOCK})(?![\d:])\s*(?P<zone>{ZONE})?", re.IGNORECASE)
_SAMPLING = r"(?:sampl(?:e|ing)|scan|log(?:ging)?|data)[ _]?"
_STEP = re.compile(
    rf"\W*(?:delta[ _]?[xt]|dt|(?:time|x)[ _]?(?:step|increment)|(?:{_SAMPLING})?interval|{_SAMPLING}(?:period|time))\b",
    re.IGNORECASE,
)
_RATE = re.compile(rf"\W*(?:{_SAMPLING}(?:rate|freq(?:uency)?)|rate|fs|abtastrate)\b", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(?:e[+-]?\d+)?", re.IGNORECASE)
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "msec": 1e-3, "min": 60.0, "h": 3600.0}
_HERTZ = {"khz": 1e3, "ks": 1e3, "ksa": 1e3, "mhz": 1e6, "msa": 1e6}


@dataclass(frozen=True)
class Preamble:
    """Rows of a label and values. A row with several values has one for each column."""

    rows: Sequence[Sequence[str]] = ()

    def unit(self, column: int) -> str | None:
        for row in reversed(self.rows):
            if re.fullmatch(r"(?i)(y_)?units?(_label)?:?", row[0]) and 0 < column < len(row):
                return row[column]
        return None

    def day(self, file: LogFile) -> date | None:
        """Return the day on which the recording started."""
        for line in self._start_lines:
            if match := _DATE.search(line):
                return parse_dates([match[0]], file)[match[0]]
        return None

    def start(self, file: LogFile) -> datetime | None:
        """Return the start, if its time of day is given. The day may come from the file's name."""
        for line in self._start_lines:
            if match := _CLOCK.search(_DATE.sub(" ", line)):
                clock = parse_stamps(pl.Series([match["clock"]]), LogFile(file.path), minutes_first=False)[0]
                if isinstance(clock, time) and (day := self.day(file) or file.date_in_name()):
                    zone = timezone(timedelta(seconds=zone_offset(match["zone"]))) if match["zone"] else None
                    return datetime.combine(day, clock, zone)
        return None

    def step(self, column: int) -> float | None:
        """Return the seconds between a column's readings."""
        for number, words in self._numbers(_STEP, column):
            if number > 0:
                return number * next((_SECONDS[word] for word in words if word in _SECONDS), 1)
        for number, words in self._numbers(_RATE, column):
            if number > 0:
                return 1 / (number * next((_HERTZ[word] for word in words if word in _HERTZ), 1))
        return None

    def offset(self, column: int) -> float:
        """Return the seconds from the start to a column's first reading."""
        return next((number for number, _ in self._numbers(re.compile("X0$"), column)), 0.0)

    def _numbers(self, label: re.Pattern[str], column: int) -> Iterator[tuple[float, list[str]]]:
        for row in reversed(self.rows):
            if match := label.match(row[0]):
                own = row[column] if 0 < column < len(row) and _NUMBER.fullmatch(row[column]) else ""
                rest = " ".join([row[0][match.end() :], *row[1:]])
                if ":" not in rest.strip(" :").partition(": ")[2] and (number := _NUMBER.search(own or rest)):
                    yield float(number[0].replace(",", ".")), re.findall(r"[^\W\d]+", rest.lower())

    @cached_property
    def _start_lines(self) -> list[str]:
        """The lines that may tell the start: those that say so first, then those nearest to the table."""
        ranked = []
        for row in reversed(self.rows):
            line = _UNIX_STYLE.sub(r"\1 \2, \4 \3", " ".join(row))
            # One line may hold both, as in "Start: ... End: ...".
            line = line[: other.start()] if (other := _NOT_START.search(line)) else line
            label = re.split(r"\d", line, maxsplit=1)[0]
            if _START.search(label) or _WHEN.search(label) or not re.search(r"[^\W\d]{4}", label):
                ranked.append((not _START.search(label), line))
        return [line for _, line in sorted(ranked, key=lambda entry: entry[0])]
