"""Where a draft names its signals and its events, so that a new name reaches all those places."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from impulse.draft.kinds import class_of
from impulse.draft.outline import entity_tables, signals_in
from impulse.draft.text import put, value_at
from impulse.entities.parameters import Parameter, Role, parameters_of
from impulse.errors import DefinitionError
from impulse.expr.formula.tokens import quoted
from impulse.report.definition.layout import KeyPath
from impulse.report.definition.signals import bare_names
from impulse.report.definition.values import PLAIN, is_formula


def texts_of(data: Mapping[str, Any], role: Role) -> dict[KeyPath, str]:
    """Return the formulas, or the names of events, by their place."""
    found: list[tuple[KeyPath, Role, str]] = [
        (("signals", name), "expression", text) for name, text in signals_in(data).items() if isinstance(text, str)
    ]
    for keys, table in entity_tables(data):
        kind = class_of(keys[-2], table)
        found += _texts(table, Parameter("", "record", type=kind) if kind else PLAIN, keys)
    return {keys: text for keys, its_role, text in found if its_role == role}


def _texts(raw: Any, parameter: Parameter, keys: KeyPath) -> Iterator[tuple[KeyPath, Role, str]]:
    if is_formula(raw):
        yield from _texts(raw["formula"], Parameter("", "expression"), (*keys, "formula"))
    elif isinstance(raw, str):
        yield keys, parameter.role, raw
    elif isinstance(raw, list | dict):
        fields = parameters_of(parameter.type) if parameter.role == "record" and not parameter.collection else {}
        each = replace(parameter, collection=None) if parameter.collection else PLAIN
        for key, inner in enumerate(raw) if isinstance(raw, list) else raw.items():
            yield from _texts(inner, fields.get(str(key), each), (*keys, key))


def names_used(data: Mapping[str, Any]) -> set[str]:
    """Return the signals, and the channels that stand bare. A new signal of such a name would hide the channel."""
    formulas = texts_of(data, "expression").values()
    return {*signals_in(data), *(one.text for text in formulas for one in bare_names(text))}


def places_naming(data: Mapping[str, Any], keys: KeyPath) -> list[KeyPath]:
    """Return where the signal or the event at `keys` is used."""
    if keys[0] == "signals":
        formulas = texts_of(data, "expression").items()
        return [at for at, text in formulas if any(one.text == keys[1] for one in bare_names(text))]
    name = value_at(data, (*keys, "name"))
    return [at for at, text in texts_of(data, "event").items() if text == name] if keys[0] == "events" else []


def follow_signal(data: dict[str, Any], old: str, new: str) -> None:
    """A channel that has the new name stays the channel."""
    for keys, text in texts_of(data, "expression").items():
        put(data, keys, with_names(text, {old: new, new: as_channel(new)}))


def follow_entity(data: dict[str, Any], keys: KeyPath, new: str | None) -> None:
    """Give the entity's name up for another, or for none. What uses a deleted event keeps its name, as a mistake."""
    old, forced = value_at(data, (*keys, "name")), ("config", "full_recalculation", keys[-2])
    if isinstance(names := value_at(data, forced), list) and old in names:
        put(data, forced, list(filter(None, (new if one == old else one for one in names))) or None)
    for place in places_naming(data, keys) if new else ():
        put(data, place, new)


def as_channel(name: str) -> str:
    return f"channel({quoted(name)})"


def with_names(formula: str, replacements: Mapping[str, str]) -> str:
    """
    >>> with_names("a.max() + max(a, ab) + channel('a', a=1)", {"a": "b", "max": "c"})
    "b.max() + max(b, ab) + channel('a', a=1)"
    """
    for token in reversed([one for one in bare_names(formula) if one.text in replacements]):
        new, rest = replacements[token.text], formula[token.end :]
        if rest.lstrip().startswith(":=") and not new.isidentifier():
            raise DefinitionError(f"A formula gives the name {token.text!r} with := already. Choose another.")
        formula = formula[: token.start] + new + rest
    return formula
