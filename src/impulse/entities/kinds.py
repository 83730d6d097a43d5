"""Finding a kind of entity by the name of its class."""

import inspect
from typing import TypeVar

from impulse.entities import aggregations, calculated, events  # noqa: F401  Importing a class is what lists it.
from impulse.entities.entity import DEFINED_KINDS, Entity
from impulse.errors import DefinitionError, suggest

Kind = TypeVar("Kind", bound=Entity)


def kinds_of(base: type[Kind]) -> dict[str, type[Kind]]:
    """Return all kinds of event, say, by name. Of two with one name, as after a notebook's rerun, the later counts."""
    return {kind.__name__: kind for kind in DEFINED_KINDS if issubclass(kind, base) and not inspect.isabstract(kind)}


def find_kind(name: str, base: type[Kind]) -> type[Kind]:
    """Return the class of that name: a built-in one, or one that the user's code has defined or imported."""
    if name not in (known := kinds_of(base)):
        raise DefinitionError(
            f"There is no kind of {base.__name__} named {name!r}. {suggest(name, known)} A kind of your own is known "
            "once its module has been imported."
        )
    return known[name]
