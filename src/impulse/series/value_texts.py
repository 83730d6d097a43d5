"""The texts of a signal's values, such as 2 = "FAULT".

## Which texts a signal has

| Signal | Texts | As a number |
|---|---|---|
| A column or a channel of text | Its own. Each holds until the next, but not through a dropout | An error |
| A channel with a value table | The table's, but for codes that are no value. Others go by their digits | Its code |
| The result of `classify` | Its labels | The number of the bin, from 0 |

`where`, `stable`, `shift`, `fill_gaps`, `sparse`, `readings` and `resample` with "hold" keep the texts. Arithmetic,
interpolation, means, filters and your own functions drop them. `poi_channel(..., dtype="string")` gives a text
channel's single readings.

- Codes that share a text are one state, with no change between them. `(x + 0).changes()` goes by the codes.
- `==` and `!=` are both unknown in a gap, at NaN, and in a container whose channel has no texts.
- A channel ends at its last reading. In a column that is filled in only when it changes, the last text holds to the
  last row.
- A text that the channel has in no container of silver is an error, which names the closest ones. One in a value table
  counts even if it was never logged. To watch a text column for a state that has not come up yet, set
  `unknown_texts: "allow"` in `solver_config`.

In your own tables, give `channel_metrics` the text column `value_texts`, with JSON such as
`{"0": "Off", "1": "Run", "2..5": "FAULT"}`. A range includes both ends, and the first entry that has a value counts.
"""

import json
import math
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from impulse.errors import DataError, DefinitionError, suggest
from impulse.kernels._jit import Floats, Indices

MAX_STATES = 1000  # In one container: of a text channel, and of a signal whose states are counted.
_FEW_NUMBERS = 16


class TextRow(NamedTuple):
    """The values from `low` to `high`, both included, have this text, or have none."""

    low: float
    high: float
    text: str | None


class ValueTexts:
    """A table of texts, in which the first row that has a value counts. Values that share a text are one *state*.

    A table `is_complete` if no other container can have further texts, so that asking for one is a mistake.

    >>> table = ValueTexts([TextRow(0, 0, "Off"), TextRow(2, 5, "Fault")])
    >>> table.to_json(), table.labels(np.array([0, 1, 4, np.nan])).tolist()
    ('{"0": "Off", "2..5": "Fault"}', ['Off', '1', 'Fault', None])
    """

    def __init__(self, rows: Iterable[TextRow] = (), is_complete: bool = False) -> None:
        self.rows, self.is_complete = tuple(row for row in rows if row.low <= row.high), is_complete

    @staticmethod
    def numbered(texts: Iterable[str], first: int = 0, is_complete: bool = False) -> "ValueTexts":
        return ValueTexts((TextRow(at, at, text) for at, text in enumerate(texts, first)), is_complete)

    def to_json(self) -> str:
        """Return it as silver stores it."""
        entries: dict[str, str | None] = {}
        for low, high, text in self.rows:
            entries.setdefault(number_text(low) + (f"..{number_text(high)}" if low < high else ""), text)
        return json.dumps(entries, ensure_ascii=False)

    @cached_property
    def names(self) -> dict[str, int]:
        """The distinct texts, each with its place among them."""
        return {text: at for at, text in enumerate(dict.fromkeys(row[2] for row in self.rows if row[2] is not None))}

    def places(self, values: Floats) -> Indices:
        """Return the place of each value's text among `names`, or -1."""
        bounds, places = self._ranges
        return places[np.searchsorted(bounds, values, "right")]

    def matching(self, values: Floats, text: str) -> Floats:
        """Return 1 for the values that have the text and 0 for the others. Without any text, nothing is known."""
        if self.is_complete and text not in self.names:
            raise DefinitionError(f"The signal has no state {text!r}. {suggest(text, self.names)}")
        known = ~np.isnan(values) & bool(self.names)
        return np.where(known, self.places(values) == self.names.get(text, -2), np.nan)

    def states(self, values: Floats) -> Floats:
        """Put in place of each value the least one that has the same text."""
        if len(self.names) == len(self.rows) and all(row.low == row.high for row in self.rows):
            return values
        bounds, places = self._ranges
        least = np.full(len(self.names) + 1, np.inf)
        np.minimum.at(least, places[1:], bounds)
        found = self.places(values)
        return np.where(found < 0, values, least[found])

    def labels(self, values: Floats) -> NDArray[Any]:
        """Return each value's text, or else its digits. NaN gives None."""
        distinct, which = np.unique(values, return_inverse=True)
        names = list(self.names)
        pairs = zip(self.places(distinct).tolist(), distinct.tolist(), strict=True)
        labels = [names[at] if at >= 0 else None if math.isnan(one) else f"{one + 0:.15g}" for at, one in pairs]
        return np.array(labels, object)[which]

    def shown(self, values: Floats, always: bool = False) -> tuple[Floats, list[str]] | None:
        """Return the values as places among their labels, or None for a measurement that has some special codes."""
        if not always and len(self.names) < 2:
            return None
        states = self.states(values)
        distinct = np.unique(states[~np.isnan(states)])
        if np.count_nonzero(self.places(distinct) < 0) > _FEW_NUMBERS:
            return None
        return np.where(np.isnan(states), np.nan, np.searchsorted(distinct, states)), self.labels(distinct).tolist()

    @cached_property
    def _ranges(self) -> tuple[Floats, Indices]:
        """The values at which the text may change, and the places before, between and after those."""
        lows, highs = (np.array([row[side] for row in self.rows], np.float64) for side in (0, 1))
        stops = np.nextafter(highs, np.inf)
        bounds = np.unique(np.concatenate([lows, stops]))
        places = np.full(len(bounds) + 1, -1, np.int64)
        spans = zip(self.rows, np.searchsorted(bounds, lows), np.searchsorted(bounds, stops), strict=True)
        for row, first, stop in reversed(list(spans)):
            places[first + 1 : stop + 1] = -1 if row.text is None else self.names[row.text]
        return bounds, places


class AskedTexts(ValueTexts):
    """Stands in for a channel's table before there is data, and notes the texts that are asked of it."""

    def __init__(self) -> None:
        super().__init__()
        self.asked: dict[str, None] = {}

    def matching(self, values: Floats, text: str) -> Floats:
        self.asked[text] = None
        return super().matching(values, text)


NO_TEXTS = ValueTexts()


@lru_cache(maxsize=1024)
def texts_from_json(stored: str) -> ValueTexts:
    """Read what `to_json` wrote. Most containers of a fleet have the same tables."""
    try:
        return ValueTexts(_row(key, text) for key, text in json.loads(stored).items())
    except (ValueError, AttributeError, RecursionError):
        raise DataError(
            f'{stored[:80]!r} is no table of texts. Write value_texts as JSON, as in {{"0": "Off", "2..5": "Fault"}}.'
        ) from None


def _row(key: str, text: object) -> TextRow:
    low, _, high = key.partition("..")
    if not isinstance(text, str | None):
        raise ValueError(text)
    return TextRow(float(low), float(high or low), text)


def number_text(number: float) -> str:
    """Return the shortest digits that give the number back.

    >>> number_text(3.0), number_text(0.25), number_text(-math.inf)
    ('3', '0.25', '-inf')
    """
    return repr(float(number) + 0).removesuffix(".0")
