"""The error family. Each member is also the built-in type that a script written for Impulse would catch."""

import difflib
import sys
import warnings
from collections.abc import Iterable
from itertools import islice
from typing import Any

_PLUMBING = ("impulse", "pydantic", "contextlib")


class ImpulseError(Exception):
    """Base of every error whose message is meant for the user. The command prints these without a traceback."""


class DefinitionError(ImpulseError, ValueError):
    """An argument, an expression, an entity or a setting makes no sense."""


class OperandError(ImpulseError, TypeError):
    """An operand, an argument or a function's result has the wrong type."""


class UnknownMethodError(ImpulseError, AttributeError):
    """An expression calls a method that its result type lacks."""


class DataError(ImpulseError, ValueError):
    """Stored data is malformed, ambiguous or does not fit what was asked of it."""


class TableNotFoundError(DataError):
    """There is no table under that name."""


class IngestError(DataError):
    """A log file cannot be read without guessing."""


class UserFunctionError(ImpulseError, RuntimeError):
    """A UDF or a custom statistic raised. The original exception is the `__cause__`."""


class BusyError(ImpulseError, RuntimeError):
    """Another process is writing the same tables."""


class StoppedError(ImpulseError, RuntimeError):
    """The work was ended by `Watch.stop`."""


class StorageError(ImpulseError, OSError):
    """A file or an object store could not be read or written."""


class ImpulseWarning(UserWarning):
    """The run goes on, but its result may not be what was meant."""


class ImpulseDeprecationWarning(ImpulseWarning, DeprecationWarning):
    """A name that still works has a successor."""


def warn(message: str, category: type[ImpulseWarning] = ImpulseWarning) -> None:
    """Warn at the user's own line. Python hides a deprecation that is attributed to a library."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _PLUMBING:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def message_of(error: BaseException) -> str | None:
    """Return what to tell the user about an error, or None if it is a fault of the program."""
    if isinstance(error, ImpulseError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename and error.strerror else str(error)
    pydantic = sys.modules.get("pydantic")
    if pydantic and isinstance(error, pydantic.ValidationError):
        return "\n".join(map(_setting_fault, error.errors()))
    return None


def _setting_fault(fault: Any) -> str:
    place, message = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else str(message)


def listing(items: Iterable[object], limit: int = 20) -> str:
    """Join the first few items for a message.

    >>> listing("abc", limit=2), listing([])
    ("'a', 'b' and 1 more", 'none')
    """
    rest = iter(items)
    shown = ", ".join(map(repr, islice(rest, limit))) or "none"
    more = sum(1 for _ in rest)
    return f"{shown} and {more} more" if more else shown


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence with the names closest to `name`, or with what there is if none is close.

    >>> suggest("RMP", ["rpm", "speed"])
    "Did you mean 'rpm'?"
    """
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=3)
    close += [folded for folded in by_folded if name.casefold() in folded and folded not in close]
    if close:
        return f"Did you mean {' or '.join(repr(by_folded[folded]) for folded in close[:3])}?"
    return f"Known: {listing(sorted(by_folded.values()))}."
