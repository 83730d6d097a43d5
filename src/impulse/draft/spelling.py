"""A value of a report file as someone types it into a field. What makes no sense stays text, to be a mistake."""

import datetime
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from impulse.entities.parameters import Parameter, parameters_of
from impulse.report.definition import GRID_KEYS
from impulse.report.definition.document import has_type
from impulse.report.definition.editing import same, toml_value
from impulse.report.definition.values import is_formula

BINS_ADVICE = "Write a range, as in 0 to 200 step 10, or edges, as in 0, 10, 50, inf. A number has a decimal point."

_TYPED = (None, object, str, bool, int, float, list, dict, datetime.date, datetime.time, datetime.datetime)
_FUNCTION = re.compile(r"(\w+_)?(fn|func|function|callback)")
_GRID = re.compile(r"(?:from\s+)?(\S+)\s+to\s+(\S+)\s+step\s+(\S+)", re.IGNORECASE)
_TICKS = re.compile(r"(\S+)\s*ticks?")


def why_not_typed(parameter: Parameter) -> str | None:
    """Name what it takes, if no text can give that."""
    if parameter.role == "record":
        fields = parameters_of(parameter.type).values()
        return next(filter(None, (why_not_typed(one) for one in fields if one.required)), None)
    if parameter.role != "value":
        return None
    looks_called = _FUNCTION.fullmatch(parameter.name) or (not parameter.required and callable(parameter.default))
    if parameter.type is Callable or (parameter.type is None and looks_called):
        return "a Python function"
    return None if parameter.type in _TYPED else f"a Python object ({parameter.type.__name__})"


def typed_value(text: str, parameter: Parameter) -> Any:
    """
    >>> bins, duration, anything = Parameter("", "bins"), Parameter("", "duration"), Parameter("")
    >>> typed_value("-inf, 0 to 1 step .5", bins), typed_value("0 to", bins)
    ([-inf, {'from': 0, 'to': 1, 'step': 0.5}], '0 to')
    >>> [typed_value(one, duration) for one in ("2s", "2 ticks")], [typed_value(one, anything) for one in ("2", "a")]
    (['2s', 2], [2, 'a'])
    """
    if is_formula(literal := _literal(bare := text.strip())):
        return literal
    with suppress(ValueError):
        if parameter.collection == "list" and parameter.role != "record" and not isinstance(literal, list):
            return [typed_value(one, replace(parameter, collection=None)) for one in bare.split(",") if one.strip()]
        if parameter.collection or parameter.role == "record":
            return literal
        if parameter.role == "bins":
            return literal if isinstance(literal, list | dict) else _bins(bare)
        if parameter.role == "duration":  # A bare 2 would be ticks, and whoever types it means seconds.
            return _number(ticks[1]) if (ticks := _TICKS.fullmatch(bare)) else 0 if bare == "0" else bare
        if parameter.or_number or parameter.type in (int, float):
            return _number(bare)
    if parameter.role in ("expression", "event"):
        return text
    return bare if parameter.type is str or parameter.role == "duration" else literal


def value_text(value: Any, parameter: Parameter) -> str:
    """Return what gives the value when it is typed."""
    for text in (_plain(value), toml_value(value)):
        if same(typed_value(text, parameter), value):
            return text
    if parameter.role == "duration" and has_type(value, float):
        return f"{value} ticks"
    return value if isinstance(value, str) else toml_value(value)


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    if isinstance(value, dict) and tuple(value) == GRID_KEYS:
        return "{} to {} step {}".format(*value.values())
    return value if isinstance(value, str) else toml_value(value)


def _bins(text: str) -> Any:
    parts = [
        dict(zip(GRID_KEYS, map(_number, grid.groups()), strict=True))
        if (grid := _GRID.fullmatch(one))
        else _number(one)
        for one in filter(None, map(str.strip, text.split(",")))
    ]
    return parts[0] if len(parts) == 1 and isinstance(parts[0], dict) else parts


def _number(text: str) -> float:
    text = text.replace("\N{MINUS SIGN}", "-")
    return int(text) if re.fullmatch(r"[-+]?\d{1,18}", text) else float(text)


def _literal(text: str) -> Any:
    """Return the TOML value that the text is, or else the text."""
    with suppress(ValueError, RecursionError):
        [[value]] = tomllib.loads(f"x = [{text}]").values()
        return value
    return text
