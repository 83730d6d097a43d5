"""Turns the declarations in `typed` into methods that record a call, and give it the declared type."""

import functools
import inspect
import typing
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Never, TypeVar

import numpy as np

from impulse.errors import OperandError
from impulse.expr.calls import MethodCall, check_arguments, is_lazy_method, no_method
from impulse.expr.expression import TimeSeriesExpression, TimeSeriesOp, UntypedOp
from impulse.series.operators import FUNCTIONS, Operators, is_number, type_name

_Class = TypeVar("_Class", bound="type[Typed]")
TWINS: dict[type["Typed"], type] = {}  # The class that each evaluates to.


class Typed(TimeSeriesExpression):
    """An expression whose type is known without evaluating it. It has only the methods and operators of that type."""

    _twin: ClassVar[type["Typed"]]  # Signal, Condition and so on.
    _op: ClassVar[type[TimeSeriesOp]]  # The class of operations that give this type.

    if TYPE_CHECKING:  # Take back what an expression of unknown type accepts.
        __getattr__: None  # type: ignore[assignment, misc]

        def _refused(self, other: Never) -> Any: ...

        __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = __and__ = __or__ = _refused
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = _refused
        __rand__ = __ror__ = __gt__ = __ge__ = __lt__ = __le__ = _refused
        __neg__: None  # type: ignore[assignment]
        __abs__: None  # type: ignore[assignment]
        __invert__: None  # type: ignore[assignment]
    else:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or is_lazy_method(name, [TWINS[self._twin]]):  # Such as one that a user added.
                return super().__getattr__(name)
            owners = [twin.__name__ for twin in TWINS if hasattr(twin, name)]
            own = {known for known in dir(self._twin) if known[0] != "_"} - {*dir(TimeSeriesExpression)}
            raise no_method(name, type_name(self), own | {"alias", "apply", "formula"}, owners)

    def __dir__(self) -> Iterable[str]:
        return object.__dir__(self)

    def _type_name(self) -> str:
        return self._twin.__name__

    def _operator_result(self, name: str, other: Any) -> type[TimeSeriesOp] | None:
        if name in FUNCTIONS:  # They take and give what arithmetic does.
            name = "neg" if other is None else "add"
        declared = getattr(getattr(type(self), f"__{name.rstrip('_')}__"), "__wrapped__", None)
        return None if declared is None else _result(declared, other)


def recorded(evaluates_to: type | None = None) -> Callable[[_Class], _Class]:
    """Give a body to each public method and operator that a class declares. Only a shared base evaluates to None."""

    def complete(cls: Any) -> Any:
        for name, declared in list(vars(cls).items()):
            if inspect.isfunction(declared):
                method = _operator(name) if name in vars(Operators) else _method(name, declared)
                functools.update_wrapper(method, declared)
                method.__name__, method.__qualname__ = name, f"{cls.__name__}.{name}"
                setattr(cls, name, method)
        cls.__hash__ = object.__hash__  # Python takes it from a class that defines ==.
        if evaluates_to is not None:
            TWINS[cls] = evaluates_to
            place = {"__module__": cls.__module__, "__qualname__": f"{cls.__name__}._op"}  # Where pickle finds it.
            cls._twin, cls._op = cls, type(f"{cls.__name__}Op", (cls, TimeSeriesOp), place | {"__doc__": cls.__doc__})
        return cls

    return complete


def _operator(name: str) -> Callable[..., Any]:
    return lambda self, *other: getattr(Operators, name)(self, *other)


def _method(name: str, declared: Callable[..., Any]) -> Callable[..., Any]:
    signature = functools.cache(lambda: inspect.signature(declared))

    def record(self: Typed, /, *args: Any, **kwargs: Any) -> TimeSeriesOp:
        check_arguments(f"{type_name(self)}.{name}", signature(), (self, *args), kwargs)
        other = next(iter((*args, *kwargs.values())), None)
        result = _result(declared, other)
        if result is None:
            taken = " or ".join(one.__name__ for takes, _ in _cases(declared) for one in takes if one in TWINS)
            hint = f" Compare it first, as in {name}(flag == 1)." if hasattr(other, "where") else ""
            raise OperandError(f"{type_name(self)}.{name} takes {taken}, not {type_name(other)}.{hint}")
        return result(MethodCall, name, (self, *args), kwargs)  # As they were written: defaults are in no hash.

    return record


def _result(declared: Callable[..., Any], other: Any) -> type[TimeSeriesOp] | None:
    """Return the class that is declared for this operand, or None if it is not taken."""
    cases = _cases(declared)
    if isinstance(other, TimeSeriesExpression) and not isinstance(other, Typed):
        return cases[0][1] if len(cases) == 1 else UntypedOp
    if is_number(other):
        other = bool(other) if isinstance(other, bool | np.bool_) else 0.0
    return next((result for takes, result in cases if isinstance(other, takes)), None)


@functools.cache
def _cases(declared: Callable[..., Any]) -> list[tuple[tuple[type, ...], type[TimeSeriesOp]]]:
    """Return, per overload, the classes that its parameter `other` takes and the class of its result."""
    cases = []
    for hints in map(typing.get_type_hints, typing.get_overloads(declared) or [declared]):
        takes = hints.get("other", object)
        cases.append((typing.get_args(takes) or (takes,), getattr(hints["return"], "_op", UntypedOp)))
    return cases
