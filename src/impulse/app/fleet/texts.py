"""What the cells and labels of Fleet say."""

import math
from collections.abc import Sequence

import polars as pl

from impulse.app.common import TableColumn, number_text

_MOST_TEXTS = 50
_NAME, _GROUP = pl.col("channel_name"), pl.col("group")
# In the channels of one recording, the group is shown only where it tells two apart.
NAME_WITH_GROUP = pl.when(_NAME.is_duplicated()).then(pl.format("{} ({})", _NAME, _GROUP)).fill_null(_NAME)


def size_text(size: int) -> str:
    """
    >>> size_text(0), size_text(999), size_text(12_345), size_text(999_999), size_text(2_500_000_000)
    ('0 B', '999 B', '12.3 kB', '1 MB', '2.5 GB')
    """
    rounded = float(f"{size:.3g}")
    power = min(int(math.log10(max(rounded, 1)) // 3), 3)
    return f"{rounded / 1000**power:g} {('B', 'kB', 'MB', 'GB')[power]}"


def count_text(count: int) -> str:
    """A column of faults is easier to scan without its zeros."""
    return f"{count:,}" if count else ""


def texts_text(texts: Sequence[str]) -> str:
    return ", ".join(texts[:_MOST_TEXTS]) + f" and {len(texts) - _MOST_TEXTS:,} more" * (len(texts) > _MOST_TEXTS)


def range_columns(width: int) -> list[TableColumn]:
    return [TableColumn(key, key.capitalize(), number_text, width, True) for key in ("min", "max")]
