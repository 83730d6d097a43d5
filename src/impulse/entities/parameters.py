"""What a kind of entity takes, as report files and forms need to know it. It is read off the constructor.

## Arguments of your own kinds

`arguments()`, report files and the app's forms need no code. The constructor's parameters are the keys, and the class's
name is the `kind` once its module has been imported. Of two classes with one name, the later counts. The constructor is
called again to see whether an attribute has changed, so it must give the same entity each time, and cannot take `*args`
of its own.

What a parameter takes follows from its annotation, or from its name if it has none. Any other is a plain value.

| It takes | Annotation | Name, also after a prefix such as `x_` |
|---|---|---|
| An expression | `TimeSeriesExpression` or a subclass | `expr`, `expression`, `signal`, `condition` |
| An event | `Event` | `event` |
| Several of those | `Sequence[...]`, `list[...]`, `Mapping[str, ...]` | The plural, for a list |
| Edges of bins | `Bins` | `bins` |

The app describes a kind by the first paragraph of its docstring. One that begins as in "Top readings: the highest of
each container." gives a title too.
"""

import dataclasses
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin

from numpy.typing import ArrayLike

from impulse.expr import TimeSeriesExpression

Role: TypeAlias = Literal["expression", "event", "bins", "duration", "record", "value"]
Bins: TypeAlias = Annotated[ArrayLike, "bins"]
"""The annotation for edges of bins in a kind of your own. Report files and forms then take a range for them."""
RangeBins: TypeAlias = Annotated[ArrayLike, "bins", "of ranges"]
TimeWord: TypeAlias = Annotated[str, ("h", "min", "s")]

# The role of a parameter that has no annotation, by its name.
_NAMES: dict[Role, re.Pattern[str]] = {
    "expression": re.compile(r"(\w+_)?(expr|expression|signal|condition)(?P<many>s)?"),
    "event": re.compile(r"(\w+_)?event(?P<many>s)?"),
    "bins": re.compile(r"(\w+_)?bins(?P<many>)"),
}


@dataclasses.dataclass(frozen=True)
class Parameter:
    """One parameter of an entity's constructor.

    A "record" is a dataclass, such as `SNCurve`. A "value" is anything else, such as text or a number.
    """

    name: str
    role: Role = "value"
    collection: Literal["list", "dict"] | None = None  # If it takes several of that role.
    type: Any = None  # The class of each, if the annotation names just one.
    choices: Sequence[object] = ()  # Those of a Literal.
    default: Any = dataclasses.field(default_factory=lambda: inspect.Parameter.empty)
    keyword_only: bool = False
    or_number: bool = False  # It takes an expression or a plain number.
    examples: Sequence[str] = ()  # Usual values, which a form offers. `Annotated[str, ("a", "b")]` gives them.
    of_ranges: bool = False  # Its bins hold how far a signal swings, and not its values.

    @property
    def required(self) -> bool:
        """Whether it has no default."""
        return self.default is inspect.Parameter.empty


def parameters_of(kind: type) -> dict[str, Parameter]:
    """Return them in order. A constructor with `**kwargs` is taken to pass those on to its base class."""
    found: dict[str, Parameter] = {}
    by_position = True
    for constructor in (vars(base)["__init__"] for base in kind.__mro__[:-1] if "__init__" in vars(base)):
        _, *listed = _signature(constructor).parameters.values()
        for one in listed:
            if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD) and (by_position or one.default is not one.empty):
                keyword_only = one.kind == one.KEYWORD_ONLY or not by_position
                declared = Parameter(one.name, default=one.default, keyword_only=keyword_only, **_meaning(one))
                found.setdefault(one.name, declared)
        if not any(one.kind == one.VAR_KEYWORD for one in listed):
            break
        by_position &= any(one.kind == one.VAR_POSITIONAL for one in listed)
    return found


def _signature(constructor: Any) -> inspect.Signature:
    with suppress(NameError):  # An annotation in quotes may name what only a type checker imports.
        return inspect.signature(constructor, eval_str=True)
    return inspect.signature(constructor)


def _meaning(parameter: inspect.Parameter) -> dict[str, Any]:
    if parameter.annotation not in (parameter.empty, Any) and not isinstance(parameter.annotation, str):
        return _annotated(parameter.annotation)
    for role, names in _NAMES.items():
        if match := names.fullmatch(parameter.name):
            return {"role": role, "collection": "list" if match["many"] else None}
    return {}


def _annotated(annotation: Any) -> dict[str, Any]:
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    options = tuple(one for one in options if one is not NoneType)
    if timedelta in options:
        return {"role": "duration"}
    if len(options) > 1:
        meanings = list(map(_annotated, options))
        mixed = {"type": None, "or_number": float in options}
        return next((one | mixed for one in meanings if one.get("role") in ("expression", "event")), {})
    only = options[0] if options else Any
    origin, inner = get_origin(only) or only, get_args(only)
    if origin is Annotated:
        if inner[1] == "bins":
            return {"role": "bins", "of_ranges": "of ranges" in inner}
        return _annotated(inner[0]) | ({"examples": inner[1]} if isinstance(inner[1], tuple) else {})
    if origin is Callable:
        return {"type": Callable}
    if origin is Literal:
        return {"type": type(inner[0]), "choices": inner}
    if origin in (list, tuple, Sequence):
        return (_annotated(inner[0]) if inner else {}) | {"collection": "list"}
    if origin in (dict, Mapping):
        return (_annotated(inner[1]) if inner else {}) | {"collection": "dict"}
    if only is Any or not isinstance(only, type):
        return {}
    if issubclass(only, TimeSeriesExpression):
        return {"role": "expression", "type": only}
    # Events say so themselves, because their module imports this one.
    return {"role": getattr(only, "_role", "record" if dataclasses.is_dataclass(only) else "value"), "type": only}
