"""The arguments that make an entity as it is now.

A constructor may change what it is given before it stores it, so attributes alone do not tell. The arguments are
therefore noted when the entity is made. An entity that is made from them again shows what has been changed since.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from impulse.entities.parameters import parameters_of
from impulse.errors import DefinitionError, listing
from impulse.fingerprint.declared import Vouched
from impulse.fingerprint.hashing import fingerprint


class GivenArguments(NamedTuple):
    """Those of the call that made an entity."""

    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]


def copied(value: Any) -> Any:
    """Copy lists, dicts and arrays, which a script may go on to change. All else is shared."""
    if type(value) in (list, tuple):
        return type(value)(map(copied, value))
    if type(value) is dict:
        return {key: copied(one) for key, one in value.items()}
    return value.copy() if isinstance(value, np.ndarray) else value


def given_by_name(kind: type, given: GivenArguments) -> dict[str, Any]:
    positional = (name for name, one in parameters_of(kind).items() if not one.keyword_only)
    return {**dict(zip(positional, given.args, strict=False)), **given.kwargs}


def current_arguments(entity: Any, given: GivenArguments, ignored: Collection[str]) -> dict[str, Any]:
    """Return them by name, without those at their default. The `ignored` attributes do not come from arguments."""
    parameters = parameters_of(type(entity))
    if len(given.args) > sum(not one.keyword_only for one in parameters.values()):
        raise DefinitionError(f"Some arguments of {entity!r} have no name. Let its class take a list, and not *args.")
    arguments = given_by_name(type(entity), given)
    if any(one.required and name not in arguments for name, one in parameters.items()):
        raise DefinitionError(f"The arguments of {entity!r} are not known, because it was unpickled. Make it anew.")
    updated, by_user = set[str](), list[str]()
    while True:
        twin = vars(type(entity)(**copied(arguments)))
        if not (changed := _changed(vars(entity), twin, arguments, ignored)):
            break
        by_user = by_user or changed  # Later rounds find what the constructor derives from those.
        sources = {_source(name, twin.get(name), arguments, parameters): name for name in changed}
        updates = {one: getattr(entity, name, None) for one, name in sources.items() if one}
        if updates.keys() <= updated:
            raise DefinitionError(
                f"No arguments give {entity!r} as it is now, because {listing(by_user)} changed after it was made. "
                "Pass the new values to its constructor instead."
            )
        arguments |= updates
        updated |= updates.keys()
    at_default = {
        name for name, one in parameters.items() if _is_default(arguments.get(name, one.default), one.default)
    }
    return {name: copied(arguments[name]) for name in {**parameters, **arguments} if name not in at_default}


def _changed(
    now: Mapping[str, Any], then: Mapping[str, Any], arguments: Mapping[str, Any], ignored: Collection[str]
) -> list[str]:
    """Name the attributes that differ. A private one that the constructor does not set is a cache."""

    def differs(name: str) -> bool:
        if name not in now or name not in then:
            return not name.startswith("_")
        if now[name] is then[name]:
            return False
        if hasattr(then[name], "_role") and any(then[name] is one for one in arguments.values()):
            return True  # A report tells equal events apart.
        return not _are_equal(now[name], then[name])

    return [name for name in {**now, **then} if name not in ignored and differs(name)]


def _source(attribute: str, value: Any, arguments: Mapping[str, Any], parameters: Collection[str]) -> str | None:
    """Return the parameter that an attribute may come from: by its name, or as the only one with that value."""
    if (name := "desc" if attribute == "description" and "desc" in parameters else attribute) in parameters:
        return name
    alike = [name for name, one in arguments.items() if value is not None and _are_equal(one, value)]
    return alike[0] if len(alike) == 1 else None


def _are_equal(one: object, other: object) -> bool:
    return one is other or fingerprint(Vouched(one, 0)) == fingerprint(Vouched(other, 0))


def _is_default(value: object, default: object) -> bool:
    return value is default or (type(value) is type(default) and _are_equal(value, default))
