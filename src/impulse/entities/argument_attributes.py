"""Each argument of a built-in kind is an attribute, also if its constructor stores it in another form."""

import dis
import functools
import inspect
from typing import TYPE_CHECKING, Any

from impulse.entities.arguments import GivenArguments, copied, current_arguments, given_by_name
from impulse.entities.parameters import parameters_of

LOCAL = ("_given", "_last_context")  # Attributes that reach no executor and no fingerprint.
PLACEMENT = ("report_id", "page_number", "page_title")  # Attributes that a report or a page sets.
_STORED_AS = {"desc": "description", "expr": "expression"}


class ArgumentAttributes:
    """Assigning to such an attribute makes the entity anew, so that it counts and is checked."""

    _given: GivenArguments

    if not TYPE_CHECKING:  # Type checkers would take any name for an attribute.

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or name not in _unstored(type(self)):
                return object.__getattribute__(self, name)  # Raises, with the message of a property that failed.
            if _STORED_AS.get(name) in vars(self):
                return vars(self)[_STORED_AS[name]]
            if not (given := given_by_name(type(self), self._given)):
                raise AttributeError(f"{name} is not known here, because the entity was unpickled.")
            return copied(given.get(name, parameters_of(type(self))[name].default))

        def __setattr__(self, name: str, value: Any) -> None:
            if name.startswith("_") or name not in _unstored(type(self)):
                return super().__setattr__(name, value)
            arguments = current_arguments(self, self._given, (*LOCAL, *PLACEMENT))
            anew = vars(type(self)(**arguments | {name: value}))
            placed = {key: vars(self)[key] for key in ("_last_context", *PLACEMENT) if key in vars(self)}
            vars(self).clear()
            vars(self).update(anew | placed)
            return None


@functools.cache
def _unstored(kind: type) -> set[str]:
    """A constructor of the user's own has to store what it needs, or that would be in no fingerprint."""
    if not kind.__init__.__module__.startswith("impulse."):  # type: ignore[misc]
        return set()
    return parameters_of(kind).keys() - {name for base in kind.__mro__ for name in attributes_of(base)}


@functools.cache
def attributes_of(kind: type) -> set[str]:
    """Return the attributes that the methods of a class set, and those that it caches."""
    steps = (step for one in vars(kind).values() if inspect.isfunction(one) for step in dis.get_instructions(one))
    cached = {name for name, one in vars(kind).items() if isinstance(one, functools.cached_property)}
    return {step.argval for step in steps if step.opname == "STORE_ATTR"} | cached
