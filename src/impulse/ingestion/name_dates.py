"""The date, and the time of day after it, that a file's name gives."""

import re
from contextlib import suppress
from datetime import UTC, date, time

_DATES = (
    re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.])(\d\d)\2(\d\d)(?!\d)"),
    re.compile(r"(?<!\d)((?:19|20)\d\d)()(\d\d)(\d\d)(?=\d{6}(?!\d)|\d{4}(?!\d)|\D|$)"),
)
# Four digits alone may be a run's number, so they need a "T" or an "h" to be a time.
_CLOCKS = (
    re.compile(r"(?i)(?:[-_ ]*|T| at )(?P<h>\d\d)(?P<mark>[-_.: ]?)(?P<m>\d\d)(?P=mark)(?P<s>\d\d)(?![\da-y])"),
    re.compile(r"(?i)[-_ T]+(?P<h>\d\d?)[h:](?P<m>\d\d)(?:m(?:in)?(?:(?P<s>\d\d)s?)?)?(?![\da-y])"),
    re.compile(r"(?i)T(?P<h>\d\d)[-_.]?(?P<m>\d\d)(?P<s>)(?![\da-y])"),
)
_ZONE = re.compile(r"(?i)z(?![a-z])|[-_ ]utc(?![a-z\d+-])")
_HALF_DAY = re.compile(r"(?i)[-_\s]([ap])m(?![a-z])")


def date_and_time(name: str) -> tuple[date | None, time | None]:
    """Return the first date in the name that begins with its year, and the time of day that follows it.

    >>> [str(part) for part in date_and_time("pump 2025-03-14 09-15-30.csv")]
    ['2025-03-14', '09:15:30']
    >>> [str(part) for part in date_and_time("20250314_0012.csv")]
    ['2025-03-14', 'None']
    """
    for match in (match for pattern in _DATES for match in pattern.finditer(name)):
        with suppress(ValueError):
            return date(int(match[1]), int(match[3]), int(match[4])), _time_at_start(name[match.end() :])
    return None, None


def _time_at_start(text: str) -> time | None:
    for match in filter(None, (pattern.match(text) for pattern in _CLOCKS)):
        hour = int(match["h"])
        if half := _HALF_DAY.match(text, match.end()):
            hour = hour % 12 + 12 * (half[1].lower() == "p")
        with suppress(ValueError):
            return time(
                hour, int(match["m"]), int(match["s"] or 0), tzinfo=UTC if _ZONE.match(text, match.end()) else None
            )
    return None
