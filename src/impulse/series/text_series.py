"""The signal of a text channel."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from impulse.errors import OperandError
from impulse.series.point_series import PointsInTimeSeries
from impulse.series.samples import SampleSeries
from impulse.series.valued import Valued

# The methods that move states about, or look at the times alone. All others need `values`, and so are refused.
_FOR_ANY_STATES = (
    *("duration", "fill_gaps", "nan_ratio", "rate", "readings", "resample", "runs", "sparse", "stable", "where"),
    *("_closed", "_known"),
)


class TextSeries(SampleSeries):
    """Texts that each hold for a time. They are kept as codes, which mean nothing, so `values` is an error."""

    _channel: str  # For messages.

    @property
    def values(self) -> Any:  # type: ignore[override]
        raise self._no_numbers()

    def get_data(self) -> list[Any]:
        labels = self._labels().tolist()
        return [list(row) for row in zip(self.tstarts.tolist(), self.tends.tolist(), labels, strict=True)]

    def changes(self, from_: Any = None, to: Any = None) -> Any:
        if not all(isinstance(state, str | None) for state in (from_, to)):
            raise self._no_numbers()
        return self._coded().changes(from_, to)

    def serialize(self) -> bytes:
        return self._coded()._serialized(self._channel)

    def _coded(self) -> SampleSeries:
        coded = SampleSeries.__new__(SampleSeries)
        vars(coded).update(vars(self))
        return coded

    def _labels(self) -> Any:
        return self._named_values().labels(self._coded().values)

    def _shown_states(self) -> Any:
        return self._named_values().shown(self._coded().values, always=True)

    def _type_name(self) -> str:
        return "SampleSeries of text"

    def _operate(self, name: str, other: Any, reflected: bool) -> Any:
        if name in ("eq", "ne") and isinstance(other, str):
            return self._coded()._operate(name, other, reflected)
        if name not in ("eq", "ne") or not isinstance(other, SampleSeries):
            raise self._no_numbers()
        equal = self._places(self._coded(), -1) == self._places(other._coded(), -2)
        return equal if name == "eq" else ~equal

    def _places(self, signal: SampleSeries, otherwise: int) -> SampleSeries:
        """Number a signal's texts by their places among this one's, since two channels differ in their codes."""
        if signal._texts is None or not signal._texts.names:
            if signal._origin.lacking:
                return signal
            raise self._no_numbers()
        own = self._named_values().names
        places = np.array([*(own.get(text, otherwise) for text in signal._texts.names), otherwise])
        return signal._with_values(
            np.where(np.isnan(signal.values), np.nan, places[signal._texts.places(signal.values)])
        )

    def _no_numbers(self) -> OperandError:
        example = json.dumps(next(iter(self._named_values().names), "on")[:40], ensure_ascii=False)
        return OperandError(
            f"{self._channel} holds text, not numbers. Compare it with a text, as in == {example}, or use "
            "runs(), changes(), StateDuration or Transitions. If it has numbers in other containers, add "
            'value_type="double" to the selector to take only those.'
        )


def as_text(coded: Valued, channel: str) -> Any:
    """Return the texts for which the values of a series stand."""
    if isinstance(coded, PointsInTimeSeries):
        known = coded._take(~np.isnan(coded.values))
        return known._with_values(coded._named_values().labels(known.values))
    text = TextSeries.__new__(TextSeries)
    vars(text).update(vars(coded), _origin=coded._origin, _channel=channel)
    return text


def _on_codes(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(self: TextSeries, *args: Any, **kwargs: Any) -> Any:
        result = method(self._coded(), *args, **kwargs)
        if isinstance(result, Valued) and result._texts is None:  # An option made it compute with the codes.
            raise self._no_numbers()
        return as_text(result, self._channel) if isinstance(result, Valued) else result

    return call


for _name in _FOR_ANY_STATES:
    setattr(TextSeries, _name, _on_codes(getattr(SampleSeries, _name)))
SampleSeries._as_text = as_text
