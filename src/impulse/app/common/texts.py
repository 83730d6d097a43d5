"""Numbers and times as the app writes them."""

import math
from datetime import UTC, datetime


def number_text(value: float) -> str:
    """
    >>> number_text(1234.56789), number_text(12_345_678), number_text(12_345_678.9), number_text(float("nan"))
    ('1,234.57', '12,345,678', '12,345,679', 'NaN')
    """
    if isinstance(value, int) or 1e6 <= abs(value) < 1e12:
        return f"{round(value):,}"
    return "NaN" if math.isnan(value) else f"{value:,.6g}"


def duration_text(seconds: float) -> str:
    """
    >>> [duration_text(one) for one in (0, 0.0425, 12.34, 59.999, 754, 7384, 400_000)]
    ['0 s', '42.5 ms', '12.3 s', '1 min 00 s', '12 min 34 s', '2 h 03 min', '111 h 07 min']
    """
    if 0 < seconds < 0.9995:
        return f"{seconds * 1e3:.3g} ms"
    if seconds < 59.95:
        return f"{seconds:.3g} s"
    if round(seconds) < 3600:
        return "{} min {:02} s".format(*divmod(round(seconds), 60))
    return "{:,} h {:02} min".format(*divmod(round(seconds / 60), 60))


def moment_text(moment: datetime, milliseconds: bool = False) -> str:
    """Return the time in UTC. Say so beside it, or in its column's title.

    >>> moment_text(datetime.fromisoformat("2025-03-01 12:00:00.25+01:00"), milliseconds=True)
    '2025-03-01 11:00:00.250'
    """
    naive = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return naive.isoformat(" ", "milliseconds" if milliseconds else "seconds")
