"""Which containers have the channels behind a sum. Scaling needs that to tell a true zero from no data."""

import math
from collections.abc import Iterable

from impulse.series import SampleSeries
from impulse.series.base import Series
from impulse.series.valued import lacks_values

MEASURED_TABLES = {"visual_id": "measured_fact", "event_id": "event_measured_fact"}  # By the entity's id column.


def are_measured(values: Iterable[object]) -> bool:
    """Tell whether none of these evaluated expressions lacks a channel or is unknown throughout."""
    return not any(map(_is_lacking, values))


def _is_lacking(value: object) -> bool:
    if isinstance(value, SampleSeries) and len(value) and lacks_values(value.values):
        return True  # A filter, say, has left only NaN.
    return value._origin.lacking if isinstance(value, Series) else isinstance(value, float) and math.isnan(value)
