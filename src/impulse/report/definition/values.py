"""An argument of an entity as a value in a file, and back. Its parameter's role decides how."""

import datetime
import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

import numpy as np

from impulse.entities.events import Event
from impulse.entities.parameters import Parameter, parameters_of
from impulse.errors import DefinitionError, ImpulseError, suggest
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import FormulaError, parse, parse_value, write_value
from impulse.report.definition.bins import GRID_KEYS, grid_edges, with_grid
from impulse.report.definition.document import Document, Mistakes, has_type
from impulse.report.definition.editing import same
from impulse.report.definition.layout import KeyPath
from impulse.report.definition.signals import bare_names

PLAIN = Parameter("")
_SCALARS = (bool, int, float, datetime.date, datetime.time, datetime.datetime)
_SURROGATE = re.compile("[\ud800-\udfff]")
_GRID = "{ from = 0, to = 200, step = 10 }"


def is_formula(raw: Any) -> bool:
    """`{ formula = "..." }` stands for a value that TOML has no type for, such as None or a timedelta."""
    return isinstance(raw, dict) and list(raw) == ["formula"]


@dataclass(frozen=True)
class ValueReader:
    document: Document
    signals: Mapping[str, TimeSeriesExpression]
    events: Mapping[str, Event]
    formulas: dict[KeyPath, str] = field(default_factory=dict)  # Those that were read.
    faulty: set[KeyPath] = field(default_factory=set)  # Those with a mistake, as ("signals", name) or ("events", name).

    def read(self, raw: Any, parameter: Parameter, path: KeyPath) -> Any:
        typed = self.document.typed
        if is_formula(raw):
            return self.formula(raw["formula"], (*path, "formula"), lambda text: parse_value(text, self.signals))
        if parameter.collection or (parameter.role == "value" and isinstance(raw, list | dict)):
            typed(raw, {"list": list, "dict": dict, None: parameter.type}[parameter.collection], path)
            each = replace(parameter, collection=None) if parameter.collection else PLAIN
            read = self._each(enumerate(raw) if isinstance(raw, list) else raw.items(), lambda _: each, path)
            return list(read.values()) if isinstance(raw, list) else read
        if parameter.or_number and has_type(raw, float):
            return raw
        match parameter.role:
            case "expression":
                return self.formula(raw, path, lambda text: parse(text, self.signals))
            case "event":
                return self._event(typed(raw, str, path), path)
            case "bins":
                return self._edges(raw, path)
            case "record":
                return self.make(parameter.type, typed(raw, dict, path), path)
            case "duration":
                return raw if has_type(raw, float) else typed(raw, str, path, '"2s"')
        if parameter.choices and raw not in parameter.choices:
            hint = suggest(str(raw), map(str, parameter.choices))
            raise self.document.error(f"{parameter.name} cannot be {raw!r}. {hint}", path)
        return typed(raw, parameter.type, path)

    def _each(self, items: Iterable[Any], parameter: Callable[[Any], Parameter], path: KeyPath) -> dict[Any, Any]:
        mistakes, values = Mistakes(), {}
        for key, raw in items:
            with mistakes.noting():
                values[key] = self.read(raw, parameter(key), (*path, key))
        mistakes.raise_any()
        return values

    def _event(self, name: str, path: KeyPath) -> Event:
        if name in self.events:
            return self.events[name]
        if ("events", name) in self.faulty:
            raise self.document.error(f"The event {name!r} has a mistake.", path, follows=True)
        raise self.document.error(f"There is no event {name!r}. {suggest(name, self.events)}", path)

    def formula(self, raw: Any, path: KeyPath, parser: Callable[[str], Any]) -> Any:
        self.formulas[path] = self.document.typed(raw, str, path, '"engine_speed * 2"')
        for name in bare_names(raw) if self.faulty else ():
            if ("signals", name.text) in self.faulty:  # It must not be taken for a channel.
                reason = f"The signal {name.text!r} has a mistake."
                raise self.document.error_in(reason, path, name.start, name.end, follows=True)
        try:
            return parser(raw)
        except FormulaError as error:
            raise self.document.error_in(error.reason, path, error.start, error.end) from None

    def make(self, kind: type, table: Mapping[str, Any], path: KeyPath) -> Any:
        """Call a constructor with the keys of a table."""
        parameters, mistakes = parameters_of(kind), Mistakes()
        with mistakes.noting():
            self.document.check_keys(table, table if _takes_any_key(kind) else parameters, path, kind.__name__)
        if missing := [name for name, one in parameters.items() if one.required and name not in table]:
            reason = f"{kind.__name__} needs {' and '.join(missing)}."
            mistakes.append(self.document.error(reason, path, missing=missing, follows=bool(mistakes)))
        with mistakes.noting():
            arguments = self._each(table.items(), lambda key: parameters.get(key, PLAIN), path)
        mistakes.raise_any()
        try:
            return kind(**arguments)
        except (ImpulseError, TypeError, ValueError) as error:
            raise self.document.error(str(error), (*path, *_blamed(str(error), table, parameters))) from error
        except Exception as error:  # A user's constructor may fail in any way.
            raise self.document.error(f"{kind.__name__} raised {error!r}.", path) from error

    def _edges(self, raw: Any, path: KeyPath) -> list[float]:
        if isinstance(raw, dict):
            self.document.check_keys(raw, GRID_KEYS, path, "A range of bins")
            if missing := [key for key in GRID_KEYS if key not in raw]:
                raise self.document.error(f"A range of bins needs {' and '.join(missing)}, as in {_GRID}.", path)
            grid = {key: self.document.typed(raw[key], float, (*path, key)) for key in GRID_KEYS}
            with self.document.blaming(path):
                return grid_edges(grid)
        edges: list[float] = []
        for at, item in enumerate(self.document.typed(raw, list, path, f"[0, 10, 50], or {_GRID}")):
            if isinstance(item, dict):
                grid_part = self._edges(item, (*path, at))
                edges += grid_part[edges[-1:] == grid_part[:1] :]  # It may begin where the one before it ends.
            else:
                edges.append(self.document.typed(item, float, (*path, at)))
        return edges


def _takes_any_key(kind: type) -> bool:
    """Whether it is a user's class with `**kwargs`, of which only the constructor can tell what it takes."""
    own = inspect.signature(kind.__init__).parameters  # type: ignore[misc]
    return any(one.kind == one.VAR_KEYWORD for one in own.values()) and not kind.__module__.startswith("impulse.")


def _blamed(message: str, table: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> KeyPath:
    """Return the key that a constructor's message is about, or nothing if that is not clear."""
    message = message.replace(repr(table.get("name")), "")
    inner = [(key, one) for key, raw in table.items() if isinstance(raw, dict) for one in raw if repr(one) in message]
    if inner:  # Such as a column of a table. A suggestion comes later in the message.
        return min(inner, key=lambda path: message.index(repr(path[1])))
    for key, raw in table.items():
        for at, item in enumerate(raw if isinstance(raw, list) else [raw]):
            if isinstance(item, str) and repr(item) in message:
                return (key, at) if isinstance(raw, list) else (key,)
    words = re.findall(r"\w+", message.lower())
    if named := [word for word in words if word in table and word != "name"]:
        return (named[0],)
    roles = {"bins": {"bins", "edges"}, "expression": {"expression", "condition"}}
    about = [key for key in table if roles.get(parameters.get(key, PLAIN).role, set()).intersection(words)]
    return (about[0],) if len(about) == 1 else ()


@dataclass(frozen=True)
class ValueWriter:
    """Unless `exact`, tuples, ranges and arrays become lists, and the like. Few entities can tell."""

    signals: Mapping[str, TimeSeriesExpression]
    exact: bool = False

    def write(self, value: Any, parameter: Parameter = PLAIN) -> Any:
        value = value if self.exact else _loosened(value)
        each = replace(parameter, collection=None) if parameter.collection else PLAIN
        is_open = parameter.role == "value" and not parameter.collection and has_type(value, parameter.type)
        if type(value) is list and (is_open or parameter.collection == "list"):
            return [self.write(item, each) for item in value]
        if type(value) is dict and (is_open or parameter.collection == "dict"):
            if all(map(_is_text, value)) and not is_formula(value):
                return {key: self.write(item, each) for key, item in value.items()}
        elif not parameter.collection and (raw := self._single(value, parameter)) is not None:
            return raw
        return {"formula": self.formula(value)}

    def formula(self, value: Any) -> str:
        text = write_value(value, self.signals)
        try:
            parse_value(text, self.signals)
        except FormulaError as error:
            part = text[error.start : error.end]
            is_foreign = part.startswith("<") or (part.isidentifier() and text[error.end : error.end + 1] == "(")
            foreign = f"It uses {part}, and a file holds no functions or objects of your own. Keep it in a script."
            raise DefinitionError(foreign if is_foreign else error.reason) from None
        return text

    def _single(self, value: Any, parameter: Parameter) -> Any:
        if parameter.or_number and has_type(value, float):
            return value
        match parameter.role:
            case "expression":
                return self.formula(value) if isinstance(value, TimeSeriesExpression) else None
            case "event":
                return value.name if isinstance(value, Event) else None
            case "bins":
                edges = value if self.exact or type(value) is not list else list(map(_loosened, value))
                return with_grid(edges) if type(edges) is list and all(has_type(one, float) for one in edges) else None
            case "record":
                return self._record(value) if type(value) is parameter.type else None
            case "duration":
                return value if has_type(value, float) or _is_text(value) else None
        fits = has_type(value, parameter.type) and (not parameter.choices or value in parameter.choices)
        return value if fits and (type(value) in _SCALARS or _is_text(value)) else None

    def _record(self, record: Any) -> dict[str, Any]:
        fields = [(one, getattr(record, name)) for name, one in parameters_of(type(record)).items()]
        return {one.name: self.write(value, one) for one, value in fields if not same(value, one.default)}


def _is_text(value: Any) -> bool:
    return type(value) is str and not _SURROGATE.search(value)


def _loosened(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return {str(key) if isinstance(key, int) else key: one for key, one in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(value)
    is_numpy = hasattr(value, "__array__") and not isinstance(value, TimeSeriesExpression)
    return np.asarray(value).tolist() if is_numpy and np.asarray(value).dtype.kind in "biufU" else value
