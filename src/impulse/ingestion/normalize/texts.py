"""A text channel as numbers and a value table."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.ingestion.normalize.values import invalid_readings
from impulse.ingestion.reader import Channel, LogFile
from impulse.series.value_texts import MAX_STATES, ValueTexts


def numbered_texts(channel: Channel, file: LogFile) -> tuple[NDArray[np.float64], ValueTexts] | None:
    """Return a code for each reading, NaN for an invalid one, and the table. None if there are too many texts."""
    texts = pl.Series(np.asarray(channel.values).tolist(), dtype=pl.String)
    for unread in (channel.absent, invalid_readings(channel, file)):
        texts = texts if unread is None else texts.set(pl.Series(unread), None)
    distinct = texts.drop_nulls().unique()
    if len(distinct) > MAX_STATES:
        return None
    distinct = distinct.sort()
    return texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Float64).to_numpy(), ValueTexts.numbered(distinct)
