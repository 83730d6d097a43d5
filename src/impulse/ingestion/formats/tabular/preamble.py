"""What the lines above a table's names say about its start, its step and its units."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from functools import cached_property

import polars as pl

from impulse.ingestion.formats.tabular.dates import (
    CLOCK,
    DATE,
    MONTH,
    WEEKDAY,
    ZONE,
    parse_dates,
    parse_stamps,
    year_before_clock,
    zone_offset,
)
from impulse.ingestion.normalize.names import words
from impulse.ingestion.reader import LogFile
from impulse.time_units import FILE_UNITS, FILE_WORDS

# A line tells the start if its label is made of these words alone: "Start time", but not "Best lap time".
_START_WORDS = re.compile(
    r"(?:start|begin|writ|record|captur|measur|log|session|trigger|creat|acqui|mess|aufnahme|aufzeichn|erstell)[a-z]*"
    r"|date(?:time)?|time(?:stamp)?|datum|(?:uhr)?zeit|file|test|run|data|first|sample|local|utc|of|at|on|and|the|am|der"
    rf"|{MONTH}|{WEEKDAY}"
)
_OTHER_EVENT = re.compile(
    r"export|print|saved|modif|generat|download|convert|updat|calibr|buil[dt]|firmware|version|expir|report|stop"
    r"|\bende?\b|end_?time|finish",
    re.IGNORECASE,
)
_DATE = re.compile(rf"(?<![\d.])(?:{DATE})(?!\d|\.\d)", re.IGNORECASE)
_CLOCK = re.compile(rf"(?<![\d:+-])(?P<clock>{CLOCK})(?![\d:])\s*(?P<zone>{ZONE})?", re.IGNORECASE)
_TIME_ZONE = re.compile(rf"\W*(?:time[ _]?zone|zeitzone|utc[ _]offset)[\s:=]+([+-]?\d{{1,3}}|{ZONE})", re.IGNORECASE)
_PACKED_DATE = re.compile(r"(?<![\d.])((?:19|20)\d\d)([01]\d)([0-3]\d)(?=[ T_]\d\d?:)")
_SAMPLING = r"(?:sampl(?:e|ing)|scan|log(?:ging)?|data)[ _]?"
_STEP = re.compile(
    rf"\W*(?:delta[ _]?[xt]|dt|increment|(?:time|x)[ _]?(?:step|increment)"
    rf"|(?:{_SAMPLING})?interval|{_SAMPLING}(?:period|time))\b",
    re.IGNORECASE,
)
_RATE = re.compile(rf"\W*(?:{_SAMPLING}(?:rate|freq(?:uency)?)|rate|fs|abtastrate)\b", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(?:e[+-]?\d+)?", re.IGNORECASE)
# A lone "d" is more likely part of a label such as "A/D" than a step of days.
_SECONDS = {word: FILE_UNITS[unit] / 1e9 for word, unit in FILE_WORDS.items() if word != "d"}
_HERTZ = {"khz": 1e3, "ks": 1e3, "ksa": 1e3, "mhz": 1e6, "msa": 1e6}


@dataclass(frozen=True)
class Preamble:
    """Rows of a label and values. A row with several values has one for each column."""

    rows: Sequence[Sequence[str]] = ()

    def unit(self, column: int) -> str | None:
        for row in reversed(self.rows):
            if re.fullmatch(r"(?i)(y_|vertical )?units?(_label)?:?", row[0]) and 0 < column < len(row):
                return row[column]
        return None

    def day(self, file: LogFile) -> date | None:
        """Return the day on which the recording started."""
        for lines in (self._start_lines, self._lines):
            # A date in a title may be anything's, so one in the file's name is better.
            if (match := _DATE.search("\n".join(lines))) and (lines is self._start_lines or not file.date_in_name()):
                return parse_dates([match[0]], file)[match[0]]
        return None

    def start(self, file: LogFile) -> datetime | None:
        """Return the start, if its time of day is given. The day may come from the file's name."""
        for line in self._start_lines:
            if (match := _CLOCK.search(_DATE.sub(" ", line))) and (match["third"] or not match["fraction"]):
                clock = parse_stamps(pl.Series([match["clock"]]), file, minutes_first=False)[0]
                if isinstance(clock, time) and (day := self.day(file) or file.date_in_name()):
                    offset = zone_offset(match["zone"]) if match["zone"] else self.zone_offset
                    return datetime.combine(day, clock, None if offset is None else timezone(timedelta(seconds=offset)))
        return None

    @cached_property
    def zone_offset(self) -> int | None:
        """The seconds east of UTC, if a line gives nothing but the zone."""
        matches = (_TIME_ZONE.fullmatch(" ".join(row).strip()) for row in self.rows)
        return next((_seconds_east(match[1]) for match in matches if match), None)

    def step(self, column: int) -> float | None:
        """Return the seconds between a column's readings."""
        for number, units in self._numbers(_STEP, column):
            if number > 0:
                return number * next((_SECONDS[word] for word in units if word in _SECONDS), 1)
        for number, units in self._numbers(_RATE, column):
            if number > 0:
                return 1 / (number * next((_HERTZ[word] for word in units if word in _HERTZ), 1))
        return None

    def offset(self, column: int) -> float:
        """Return the seconds from the start to a column's first reading."""
        rows = [row for row in self.rows if row[0] == "X0" or (row[0] == "Start" and _NUMBER.fullmatch(row[-1]))]
        return next((number for number, _ in Preamble(rows)._numbers(re.compile("X0|Start"), column)), 0.0)

    def _numbers(self, label: re.Pattern[str], column: int) -> Iterator[tuple[float, list[str]]]:
        for row in reversed(self.rows):
            if match := label.match(row[0]):
                own = row[column] if 0 < column < len(row) and _NUMBER.fullmatch(row[column]) else ""
                rest = " ".join([row[0][match.end() :], *row[1:]])
                if ":" not in rest.strip(" :").partition(": ")[2] and (number := _NUMBER.search(own or rest)):
                    yield float(number[0].replace(",", ".")), re.findall(r"[^\W\d]+", rest.lower())

    @cached_property
    def _lines(self) -> list[str]:
        """The nearest to the table first, each up to where it turns to something else, as in "Start: 1, End: 2"."""
        lines = (_PACKED_DATE.sub(r"\1-\2-\3", " ".join(row)[:500]) for row in reversed(self.rows))
        return [_OTHER_EVENT.split(year_before_clock(line))[0] for line in lines]

    @cached_property
    def _start_lines(self) -> list[str]:
        labels = {line: words(re.split(r"\d", line, maxsplit=1)[0]).split() for line in self._lines}
        lines = [line for line, label in labels.items() if all(map(_START_WORDS.fullmatch, label))]
        return sorted(lines, key=lambda line: "start" not in line.lower())


def _seconds_east(zone: str) -> int | None:
    """A bare number is hours, or minutes if it is whole quarters of an hour. Unsigned hours may be a menu's item."""
    if re.fullmatch(r"[+-]?\d{2,3}", zone) and int(zone) % 15 == 0:
        return int(zone) * 60
    return None if zone.isdecimal() else zone_offset(zone)
