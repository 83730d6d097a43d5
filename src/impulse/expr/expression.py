"""Lazy expressions: the operators and methods of the series, recorded to be evaluated later.

## When a function counts as changed

An incremental run recomputes an entity if a function of yours in it could now behave differently.

- These count: its code, defaults and closure; the globals, classes, objects and helpers that it refers to, at any depth
  and in any file; the version of each installed library that it calls, and that library's content if it was installed
  from a file or a repository; the version of Python, if that compiles it differently.
- These do not: comments, docstrings, line numbers, and the file's name or place; a counter or a log that it only adds
  to, as in `calls += 1` or `log.append(x)`.
- A dict that it fills as a cache counts like any other table, so the next run in the same process recomputes. Use
  `functools.cache`, whose content does not count.

A run skips a function only if all that it reaches is known to be pure. Otherwise every run recomputes its entities and
warns, and the plan names the cause, such as `calibrated uses sqlite3.connect`.

- Known to be pure are Python's own computing (`math`, `statistics`, `itertools`, `re`, `json`, `datetime` and the
  like), `print` and `logging`; NumPy, SciPy, pandas, Polars, Numba, PyArrow, Narwhals, Spark's columns and Impulse's
  series; and a generator that the function makes from a literal or global seed, as in `np.random.default_rng(7)`.
- Not known to be pure are files, databases, the network and the environment; a path or a connection that the function
  holds; those libraries' input and output, such as `np.load`, `pd.read_csv` and `.to_csv`; every other installed
  package, your team's too; clocks; and other randomness, such as a shared generator, `.sample` or
  `scipy.stats.bootstrap`.
- A method counts by its name, so `.now` or `.sample` is taken for the impure one on any object but `self`.

To stay incremental, load the data into a global before the run, where its content counts. Or vouch for the function:
`udf`, `apply` and both classes of statistics take a `version`. For an aggregation, an event, a DB or a solver of your
own, set `code_version = "1"` in the body of the class. Edits to the code and to plain values still count under the same
version, and so does a new release of a package. What is inside an object of another package, such as a trained model,
does not.
"""

import copy
import functools
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from impulse.errors import DefinitionError, OperandError, UnknownMethodError, suggest
from impulse.expr import arguments
from impulse.expr.calls import (
    Call,
    CallContext,
    FunctionCall,
    HistogramCall,
    MethodCall,
    OperatorCall,
    UfuncCall,
    is_lazy_method,
    lazy_methods,
)
from impulse.expr.nodes import Node, walk
from impulse.expr.rotation import OrderCall
from impulse.series.base import Series
from impulse.series.histograms import Closed, Weighting, check_closed
from impulse.series.operators import FUNCTIONS, Operators, is_number, unsupported
from impulse.series.samples import tried
from impulse.series.sets import ONE_SIGNAL, SeriesSet
from impulse.series.ticks import ANY_TICK

_PROBING = threading.RLock()  # Warning filters are global.


@contextmanager
def probing() -> Iterator[None]:
    """Keep NumPy's complaints about empty arrays from users, who have not passed any."""
    with _PROBING, warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        yield


def udf(
    func: Callable[..., Any] | None = None,
    container_tags: Sequence[str] | None = None,
    container_metrics: Sequence[str] | None = None,
    *,
    version: object = None,
) -> Callable[..., Any]:
    """Turn a function of series into one of expressions. Use it as `udf(f)`, `@udf` or `@udf(container_tags=[...])`.

    - Arguments that are expressions arrive evaluated: whole, not aligned, and as copies that the function may change.
    - It returns a series of any type, or a number (None is NaN). That type must not vary. Editors and mypy do not know
      it, so annotate the result to have the rest checked: `smooth: impulse.Signal = f(rpm)`.
    - It is first called on empty series, then for each container, in any order and on several threads. A call may be
      repeated, as after a failure on Spark or when more of a container's rows turn up. Only the last counts.
    - With `container_tags` or `container_metrics`, it gets a dict of those values under that keyword. A missing value
      is None, as are all of them in the first call; an empty series takes None as an operand or a duration.
    - An exception stops the query, with the names of the function and the container.

    A function that is not [known to be pure](expressions.md#when-a-function-counts-as-changed), because it reads a file
    for instance, is recomputed on every run. A `version`, which is any text or number, vouches for it: change that
    whenever what the function reads has changed.
    """
    tags, metrics = _names("container_tags", container_tags), _names("container_metrics", container_metrics)
    if func is None:
        return functools.partial(udf, container_tags=tags, container_metrics=metrics, version=version)
    if not callable(func):
        raise OperandError(f"A function is needed, not {type(func).__name__}.")

    @functools.wraps(func, updated=())
    def lazy(*args: Any, **kwargs: Any) -> TimeSeriesUDF:
        return TimeSeriesUDF(func, args, kwargs, tags, metrics, version)

    return lazy


class TimeSeriesExpression(Node, Operators[Any]):
    """A computation over the channels of one container.

    Most are a `Signal`, a `Condition`, `Points`, a `PointSeries` or a `Number`. One whose type is not known, such as
    the result of your own function, takes the operators and methods of them all.
    """

    alias_name: str | None = None
    _example: Any = None  # Its value on empty series, once that is known.
    _write: ClassVar[Callable[[Any], str]]  # The printer imports every kind of node, so `impulse.expr` hands it down.

    udf = staticmethod(udf)

    def alias(self, alias_name: str) -> Self:
        """Return a named copy. `solve` calls its column by that name."""
        if not isinstance(alias_name, str):
            raise OperandError(f"An alias must be a string, not {type(alias_name).__name__}.")
        named = copy.copy(self)
        named.alias_name = alias_name
        return named

    def apply(
        self,
        func: Callable[..., Any],
        container_tags: Sequence[str] | None = None,
        container_metrics: Sequence[str] | None = None,
        *,
        version: object = None,
    ) -> Any:
        """Call `func` on the evaluated expression. The result is an expression of unknown type. See `udf`."""
        return udf(None, container_tags, container_metrics, version=version)(func)(self)

    def formula(self) -> str:
        """Return it as text that `impulse.formula` reads back. One with your own function in it cannot be read back.

        Neither can one with a series or another object that you built. `str(expression)` is no formula: it is the text
        of Databricks' Impulse, as in `TimeSeriesOp<gt(...)>`, which names the columns of `solve` and fills the
        expression columns of gold.
        """
        return TimeSeriesExpression._write(self)

    def evaluation_type(self) -> type:
        """Return the class of the result, found by evaluating on empty series."""
        if self._example is None:
            context = CallContext(ANY_TICK)
            found: dict[str, Any] = {}
            with probing():
                for node in walk([self], lambda node: node._children if node._example is None else ()):
                    if node._example is None:
                        node._example = node._probe([found[child.digest] for child in node._children], context)
                    found[node.digest] = node._example
        return type(self._example)

    def require_evaluation_type(self, expected: type, *, owner: str, example: str | None = None) -> None:
        """Raise `ValueError` unless the result is of the class `expected`."""
        actual = self.evaluation_type()
        if actual is not expected:
            advice = f" {ONE_SIGNAL}" if actual is SeriesSet else f" For example: {example}" if example else ""
            raise DefinitionError(
                f"{owner} needs an expression that gives {expected.__name__}, but this one gives {actual.__name__}."
                + advice
            )

    def get_selectors(self) -> list[Any]:
        """Return the distinct channel selectors, from left to right."""
        leaves = (selector for node in walk([self]) for selector in node._selectors())
        return list({selector.digest: selector for selector in leaves}.values())

    def required_tags(self) -> set[str]:
        """Return the keys that its channel selectors test."""
        return {key for selector in self.get_selectors() for key in selector.condition.required_tags()}

    def required_container_tags(self) -> set[str]:
        """Return the container tags that its functions declare."""
        return {key for node in walk([self]) if isinstance(node, TimeSeriesUDF) for key in node._call.container_tags}

    def required_container_metrics(self) -> set[str]:
        """Return the columns of `container_metrics` that its functions declare."""
        return {key for node in walk([self]) if isinstance(node, TimeSeriesUDF) for key in node._call.container_metrics}

    def __repr__(self) -> str:
        return f"<{self._type_name()} {self.formula()}>"

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        if not is_lazy_method(name):
            known = (known for known in dir(self) if not known.startswith("_"))
            raise UnknownMethodError(f"An expression has no method {name!r}. {suggest(name, known)}")
        return lambda *args, **kwargs: UntypedOp(MethodCall, name, (self, *args), kwargs)

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *lazy_methods()}

    def _binary(self, name: str, other: Any, reflected: bool) -> "TimeSeriesOp":
        operands = (other, self) if reflected else (self, other)
        if not (isinstance(other, TimeSeriesExpression | Series | str) or is_number(other)):
            raise unsupported(name, *operands)
        return self._operation(name, operands, other)

    def _unary(self, name: str) -> "TimeSeriesOp":
        return self._operation(name, (self,), None)

    def _operation(self, name: str, operands: tuple[Any, ...], other: Any) -> "TimeSeriesOp":
        result = self._operator_result(name, other)
        if result is None:
            raise unsupported(name, *operands)
        return result(UfuncCall if name in FUNCTIONS else OperatorCall, name, operands, {})

    def _operator_result(self, name: str, other: Any) -> "type[TimeSeriesOp] | None":
        """Return the class of an operator's result, or None if it does not take the other operand."""
        return UntypedOp

    def _type_name(self) -> str:
        return self._label

    def _probe(self, values: Sequence[Any], context: CallContext) -> Any:
        raise NotImplementedError

    def _selectors(self) -> Sequence[Any]:
        return ()

    def _state(self) -> dict[str, Any]:
        return {name: value for name, value in super()._state().items() if name != "_example"}


class Binnable(TimeSeriesExpression):
    """An expression that is a signal, or may be one."""

    def histogram(self, bins: Any, *, closed: Closed = "left") -> TimeSeriesExpression:
        """Return the ticks spent in each bin, for `select`. With `closed="right"`, bins are `(lower, upper]`.

        Otherwise they are `[lower, upper)`. The first and the last edge are inside the bins either way. NaN and values
        outside the edges count nowhere.
        """
        return _histogram([self], [bins], None, Weighting(), closed)

    def histogram2d(
        self, y_selection: Any, x_bins: Any, y_bins: Any, *, closed: Closed = "left"
    ) -> TimeSeriesExpression:
        """Return the ticks spent in each pair of bins, for `select`."""
        return _histogram([self, y_selection], [x_bins, y_bins], None, Weighting(), closed)

    def histogram_custom_weights(
        self,
        bins: Any,
        weights: Any,
        channel_interp_kind: str = "previous",
        weights_interp_kind: str = "previous",
        math_fct_for_weights: str | None = None,
        math_fct_kwargs: Mapping[str, Any] | None = None,
        weight_type: str | None = None,
        *,
        closed: Closed = "left",
    ) -> TimeSeriesExpression:
        """Like `histogram`, adding up a weight signal. The two `interp_kind` arguments have no effect.

        Each aligned piece adds the weight's value once, or its value times its length with `weight_type="time"`.
        """
        weighting = Weighting(weight_type, math_fct_for_weights, math_fct_kwargs)
        return _histogram([self], [bins], weights, weighting, closed)

    def histogram2d_custom_weights(
        self,
        y_selection: Any,
        weights_selection: Any,
        x_bins: Any,
        y_bins: Any,
        channel_interp_kind: str = "previous",
        weights_interp_kind: str = "previous",
        math_fct_for_weights: str | None = None,
        math_fct_kwargs: Mapping[str, Any] | None = None,
        weight_type: str | None = None,
        *,
        closed: Closed = "left",
    ) -> TimeSeriesExpression:
        """Like `histogram2d`, adding up a weight signal. The two `interp_kind` arguments have no effect."""
        weighting = Weighting(weight_type, math_fct_for_weights, math_fct_kwargs)
        return _histogram([self, y_selection], [x_bins, y_bins], weights_selection, weighting, closed)


class Computed(TimeSeriesExpression):
    """An expression that is computed from others."""

    _call: Call

    def _probe(self, values: Sequence[Any], context: CallContext) -> Any:
        return self._call.evaluate(values, context)

    def _text(self) -> Iterable[str | Node]:
        return [f"{self._label}<{self._call.name}(", *self._call.arguments.text(self._children), ")>"]

    def _definition(self) -> tuple[object, ...]:
        return (self._call,)


class TimeSeriesOp(Computed):
    """An expression that applies an operator, a method or a histogram to others."""

    _label = "TimeSeriesOp"

    def __init__(self, kind: type[Call], name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        slotted, children = arguments.split(args, kwargs, TimeSeriesExpression, snapshot=True)
        if kind is MethodCall and name == "order":
            kind, children = OrderCall, OrderCall.operands(slotted, children)
        self._call = kind(name, slotted)
        self._link(f"{kind.label} {name} {slotted.identity()}", children, slotted.is_fixed())


# Python turns `a > b` into `b < a` if b's class derives from a's, which would change the stored hash. So no class that
# has instances derives from another such class, and TimeSeriesOp itself has none.
class UntypedOp(TimeSeriesOp, Binnable):
    """An operation whose result is of unknown type, or is a tuple, an array or a histogram."""


class TimeSeriesUDF(Computed, Binnable):
    """A call of your own function, as `udf` and `apply` make it. Its type is not known until it is evaluated."""

    _label = "TimeSeriesUDF"
    _call: FunctionCall

    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        tags: tuple[str, ...],
        metrics: tuple[str, ...],
        version: object = None,
    ) -> None:
        slotted, children = arguments.split(args, kwargs, TimeSeriesExpression, snapshot=False)
        named = function.func if isinstance(function, functools.partial) else function
        name = getattr(named, "__name__", type(named).__name__)
        self._call = FunctionCall(name, slotted, function, tags, metrics, version)
        identity = (arguments.identity(function), slotted.identity(), tags, metrics, arguments.identity(version))
        self._link(repr(identity), children, fixed=False)

    def _definition(self) -> tuple[object, ...]:
        return self._call.definition()

    def _function_name(self) -> str:
        return self._call.name


def _histogram(axes: list[Any], bins: list[Any], weights: Any, weighting: Weighting, closed: Closed) -> TimeSeriesOp:
    options = {} if check_closed(closed) == "left" else {"closed": "right"}  # The default is in no stored hash.
    return UntypedOp(HistogramCall, "histogram", (axes, bins, weights, tried(weighting)), options)


def _names(parameter: str, names: Iterable[str] | None) -> tuple[str, ...]:
    if names is None:
        return ()
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [None]
    if not all(isinstance(name, str) for name in listed):
        raise OperandError(f"{parameter} must be a list of names, not {names!r}.")
    return tuple(dict.fromkeys(sorted(listed) if isinstance(names, set | frozenset) else listed))  # type: ignore[arg-type,type-var]
