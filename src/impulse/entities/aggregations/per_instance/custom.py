"""Statistics that users write themselves."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from impulse.entities.events import Instances
from impulse.errors import DefinitionError, OperandError, suggest
from impulse.expr.calls import user_failure
from impulse.fingerprint.declared import Vouched
from impulse.kernels._jit import Floats
from impulse.series.ticks import Tick


@dataclass
class PerChannelStatistic:
    """A statistic of your own for a `StatsAggregator`, computed for each of its inputs.

    `func(series, t_start, t_end, **params)` is called per input and instance. The series is a copy, cut to the
    instance, and may be empty. It returns a list with a number for each of the `aggregation_labels`; NaN is stored as
    null. Labels are unique within the aggregator, and none may be "min", "max", "mean", "median", "start" or "end".

    On many instances, the built-in statistics are much faster than a call of Python for each. `version` vouches for a
    function that is not known to be pure, as in `udf`.
    """

    func: Callable[..., Any]
    aggregation_labels: Sequence[str]
    params: dict[str, Any] | None = field(default_factory=dict)
    version: object = None


@dataclass
class CrossChannelStatistic:
    """A statistic of your own for a `StatsAggregator`, computed from several of its inputs.

    `func(list_of_series, t_start, t_end, **params)` is called per instance. The series are not aligned. `inputs` picks
    and orders them by channel name; None passes all. The rows' `channel_name` is the one given here, or else each row's
    label. The other rules are those of `PerChannelStatistic`.
    """

    func: Callable[..., Any]
    aggregation_labels: Sequence[str]
    inputs: Sequence[str] | None = None
    channel_name: str | None = None
    params: dict[str, Any] | None = field(default_factory=dict)
    version: object = None


Custom = TypeVar("Custom", PerChannelStatistic, CrossChannelStatistic)


def checked_statistics(given: object, kind: type[Custom], owner: str, channel_names: Sequence[str]) -> list[Custom]:
    statistics = [] if given is None else given
    if not isinstance(statistics, list | tuple) or not all(isinstance(statistic, kind) for statistic in statistics):
        raise OperandError(f"{owner} needs a list of {kind.__name__}, not {given!r}.")
    for statistic in statistics:
        _check_call(statistic, f"a {kind.__name__} of {owner}")
        if isinstance(statistic, CrossChannelStatistic):
            _check_channels(statistic, f"a {kind.__name__} of {owner}", channel_names)
    return list(statistics)


def _check_call(statistic: Custom, which: str) -> None:
    labels, params = statistic.aggregation_labels, {} if statistic.params is None else statistic.params
    if not callable(statistic.func):
        raise OperandError(f"The func of {which} must be callable, not {statistic.func!r}.")
    if not isinstance(labels, list | tuple) or not labels or not all(isinstance(text, str) and text for text in labels):
        raise OperandError(f"The aggregation_labels of {which} must be a list of non-empty strings, not {labels!r}.")
    if not isinstance(params, dict) or not all(isinstance(key, str) and key.isidentifier() for key in params):
        raise OperandError(f"The params of {which} must be a dict whose keys are identifiers, not {params!r}.")


def _check_channels(statistic: CrossChannelStatistic, which: str, channel_names: Sequence[str]) -> None:
    if not isinstance(statistic.inputs, list | tuple | None):
        raise DefinitionError(f"The inputs of {which} must be a list of channel names, not {statistic.inputs!r}.")
    for name in statistic.inputs or ():
        if name not in channel_names:
            raise DefinitionError(f"There is no input {name!r} for {which}. {suggest(str(name), channel_names)}")
    if not isinstance(statistic.channel_name, str | None) or statistic.channel_name == "":
        raise DefinitionError(f"The channel_name of {which} must be a non-empty string or None.")


def definition_of(statistics: Iterable[PerChannelStatistic | CrossChannelStatistic]) -> object:
    """Return all that decides the statistics' numbers."""
    settings, calls = [dict(vars(statistic)) for statistic in statistics], list[object]()
    for one in settings:
        # To a function, 1 and 1.0 may be different arguments, and a fingerprint tells them apart only when bound to it.
        call, version = partial(one.pop("func"), **(one.pop("params") or {})), one.pop("version")
        calls.append(call if version is None else Vouched(call, version))
    return [settings, calls]


def call_per_instance(statistic: Custom, cuts: Iterable[Any], instances: Instances, tick: Tick, where: str) -> Floats:
    """Return a row of numbers per label, with a column per instance."""
    which = f"The statistic {getattr(statistic.func, '__name__', statistic.func)!r} of {where}"
    labels, params = statistic.aggregation_labels, statistic.params or {}
    numbers = np.empty((len(labels), len(instances.ids)))
    with tick.active():
        for k, arguments in enumerate(zip(cuts, instances.starts.tolist(), instances.ends.tolist(), strict=True)):
            try:
                result = statistic.func(*arguments, **params)
            except Exception as error:
                raise user_failure(f"{which} raised", error) from error
            numbers[:, k] = _as_numbers(result, labels, which)
    return numbers


def _as_numbers(result: Any, labels: Sequence[str], which: str) -> list[float]:
    if not isinstance(result, list | tuple) and not getattr(result, "ndim", 0):
        raise OperandError(f"{which} must return a list with a number per label, not {type(result).__name__}.")
    try:
        numbers = [float(item) for item in result]
    except (TypeError, ValueError) as error:
        raise OperandError(f"{which} must return numbers only, with NaN for no value: {error}") from None
    if len(numbers) != len(labels):
        raise DefinitionError(f"{which} returned {len(numbers)} numbers for the labels {list(labels)}.")
    return numbers
