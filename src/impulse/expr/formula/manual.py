"""The functions and methods of formulas, each with its signature and its docs, for whoever is typing one."""

import inspect
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from impulse.expr.expression import TimeSeriesExpression
from impulse.expr.formula.functions import FUNCTIONS
from impulse.expr.formula.operations import METHODS
from impulse.expr.functions import LIBRARY
from impulse.expr.recording import TWINS, Typed
from impulse.series import operators

# Those whose Python docstring speaks of Python, with the parameters to show.
_OURS = {
    "channel(name, **tags)": 'Select a channel by any name, as in `channel("Vehicle Speed", group="CAN1")`. Of a list '
    "of names, each recording gives the first that it has.",
    "channels(pattern, **tags)": 'Select all channels that match, as in `channels("Cell_*")`.',
    "channel_with_alias(alias)": "Select the channel that silver's channel mapping gives this alias.",
    'poi_channel(name, dtype="double")': 'Select a channel of points, whose values are "double" or "string".',
    "abs(x)": "Drop the sign.",
    "maximum(x, y)": "Return the greater of the two, value by value.",
    "minimum(x, y)": "Return the lesser of the two, value by value.",
    "isnan(x)": "Return when the signal has a sample whose value is not known.",
    "pi()": "Return the number π.",
    "range(start, stop, step)": "Return whole numbers from `start` up to, but without, `stop`.",
    "arange(start, stop, step)": "Return numbers from `start` up to, but without, `stop`.",
    "linspace(start, stop, num)": "Return `num` evenly spaced numbers, with both ends.",
}
_FILTERS = {
    "tag(key, cast_type=None)": 'Refer to a recording\'s tag. `tag("mass", "int")` reads its text as a number.',
    "metric(name)": "Refer to a column of container_metrics.",
    "date(text)": 'Return a day, as in `date("2025-03-01")`.',
    "datetime(text)": 'Return a time, as in `datetime("2025-03-01 12:00")`.',
}


class ManualEntry(NamedTuple):
    name: str
    signature: str  # As in "debounce(d)".
    doc: str
    keywords: tuple[str, ...] = ()


@cache
def functions(for_filters: bool = False) -> dict[str, ManualEntry]:
    """Return the functions that are worth offering, the most used first."""
    written = [
        ManualEntry(key.partition("(")[0], key, doc) for key, doc in (_FILTERS if for_filters else _OURS).items()
    ]
    entries = {entry.name: entry for entry in written}
    if not for_filters:
        entries |= {name: _entry(name, FUNCTIONS[name]) for name in (*LIBRARY, "SNCurve")}
        for name in sorted(operators.FUNCTIONS.keys() & FUNCTIONS.keys() - entries.keys()):
            summary = str(operators.FUNCTIONS[name].__doc__).split("\n\n")[1]  # NumPy's, below its signature.
            entries[name] = _entry(name, FUNCTIONS[name])._replace(doc=" ".join(summary.split()))
    return entries


def methods(receiver: TimeSeriesExpression) -> dict[str, ManualEntry]:
    """Return the methods of the expression's type."""
    if isinstance(receiver, Typed):
        return _methods(receiver._twin)
    eager = receiver.evaluation_type()
    return next((_methods(twin) for twin, kind in TWINS.items() if issubclass(eager, kind)), {})


def _methods(twin: type[Typed]) -> dict[str, ManualEntry]:
    names = sorted(METHODS.intersection(dir(twin)) - {"alias"})
    return {name: _entry(name, getattr(twin, name)) for name in names}


@cache
def _entry(name: str, function: Callable[..., Any]) -> ManualEntry:
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    shown = ", ".join(str(one.replace(annotation=one.empty)).replace("'", '"') for one in parameters)
    keywords = tuple(one.name for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY))
    prose = (inspect.getdoc(function) or "").partition(">>>")[0].strip()
    return ManualEntry(name, f"{name}({shown})", re.sub(r"(?<!\n)\n(?!\n)", " ", prose), keywords)
