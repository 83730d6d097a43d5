"""Turns declarations into methods and functions that record a call, and give it the declared type."""

import functools
import inspect
import typing
from collections.abc import Callable, Iterable, Mapping
from types import UnionType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Never, Self, TypeVar

import numpy as np

from impulse.errors import OperandError
from impulse.expr.calls import LIBRARY, LibraryCall, MethodCall, check_arguments, is_lazy_method, no_method
from impulse.expr.expression import TimeSeriesExpression, TimeSeriesOp, UntypedOp
from impulse.series.base import Series
from impulse.series.operators import FUNCTIONS, TESTS, Operators, is_number, type_name

_Class = TypeVar("_Class", bound="type[Typed]")
_Function = TypeVar("_Function", bound=Callable[..., Any])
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
        if name in TESTS:  # They give what a comparison with a number does.
            name, other = "gt", 0.0
        elif name in FUNCTIONS:  # They take and give what arithmetic does.
            name = "neg" if other is None else "add"
        declared = getattr(getattr(type(self), f"__{name.rstrip('_')}__"), "__wrapped__", None)
        return None if declared is None else _result(declared, {"other": other})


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
        callee = f"{type_name(self)}.{name}"
        given = check_arguments(callee, signature(), (self, *args), kwargs).arguments
        result = _result(declared, given, self._op) or _refuse(callee, declared, given)
        return result(MethodCall, name, (self, *args), kwargs)  # As they were written: defaults are in no hash.

    return record


def library_function(compute: _Function) -> _Function:
    """Let a function of series and numbers take expressions too, and give it a place in formulas.

    Its overloads declare what it takes and gives, the eager ones first. Its name is stored in hashes.
    """
    name, signature = compute.__name__, inspect.signature(compute)

    @functools.wraps(compute)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not any(isinstance(one, TimeSeriesExpression) for one in (*args, *kwargs.values())):
            return compute(*args, **kwargs)
        bound = check_arguments(name, signature, args, kwargs)
        result = _result(compute, bound.arguments) or _refuse(name, compute, bound.arguments)
        return result(LibraryCall, name, bound.args, bound.kwargs)  # By position or by keyword, it has one hash.

    LIBRARY[name] = call
    return typing.cast(_Function, call)


def library_arguments(expression: TimeSeriesExpression, function: Callable[..., Any]) -> list[Any] | None:
    """Return the arguments of an expression that is a call of this function of ours, or None if it is no such call."""
    call = expression._call if isinstance(expression, TimeSeriesOp) else None
    if not isinstance(call, LibraryCall) or LIBRARY[call.name] is not function:
        return None
    return call.arguments.fill(expression._children, lambda series: series)[0]


class _Case(NamedTuple):
    """One overload."""

    takes: dict[str, tuple[type, ...]]  # The classes, per parameter that is an operand.
    gives: Any  # The annotation of the result.

    def misfits(self, given: Mapping[str, Any]) -> list[str]:
        return [name for name, classes in self.takes.items() if name in given and not _fits(given[name], classes)]


def _result(declared: Callable[..., Any], given: Mapping[str, Any], own: Any = None) -> type[TimeSeriesOp] | None:
    """Return the class that is declared for these arguments, or None if they are not taken. `own` is that of Self."""
    fitting = [case for case in _cases(declared) if not case.misfits(given)]
    results = [own if case.gives is Self else getattr(case.gives, "_op", UntypedOp) for case in fitting]
    if len(set(results)) > 1 and any(map(_is_untyped, given.values())):
        return UntypedOp
    return results[0] if results else None


def _refuse(callee: str, declared: Callable[..., Any], given: Mapping[str, Any]) -> Never:
    """Name an operand that does not fit the overload which comes closest."""
    cases = _cases(declared)
    name = min((case.misfits(given) for case in reversed(cases)), key=len)[0]
    taken = dict.fromkeys(one.__name__ for case in cases for one in case.takes.get(name, ()) if one in TWINS)
    role = f" as {name}" if len(cases[-1].takes) > 1 else ""
    needs_comparing = "Condition" in taken and hasattr(given[name], "where")
    hint = " Compare it first, as in flag == 1." if needs_comparing else ""
    raise OperandError(f"{callee} takes {' or '.join(taken)}{role}, not {type_name(given[name])}.{hint}")


def _is_untyped(value: Any) -> bool:
    return isinstance(value, TimeSeriesExpression) and not isinstance(value, Typed)


def _fits(value: Any, classes: tuple[type, ...]) -> bool:
    if _is_untyped(value):
        return any(one in TWINS for one in classes)
    if is_number(value):
        value = bool(value) if isinstance(value, bool | np.bool_) else 0.0
    return isinstance(value, classes)


@functools.cache
def _cases(declared: Callable[..., Any]) -> list[_Case]:
    """Read the overloads. An operand may be an expression; but a method checks its durations and numbers itself."""
    overloads = [typing.get_type_hints(one) for one in typing.get_overloads(declared) or [declared]]
    results = [hints.pop("return") for hints in overloads]
    taken = [{name: _members(hint) for name, hint in hints.items()} for hints in overloads]
    is_method = declared.__qualname__ != declared.__name__
    lazy = {kind for kind, eager in TWINS.items() if issubclass(eager, Series) or not is_method}
    operands = {"other", *(name for takes in taken for name, classes in takes.items() if lazy.intersection(classes))}
    return [
        _Case({name: classes for name, classes in takes.items() if name in operands}, gives)
        for takes, gives in zip(taken, results, strict=True)
    ]


def _members(hint: Any) -> tuple[type, ...]:
    return typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, UnionType) else (hint,)
