"""The fields of an item's form, from the parameters of its constructor."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, TypeAlias

from impulse.draft.kinds import class_of
from impulse.draft.outline import ENTITY_HOMES, filters_in, names_in
from impulse.draft.spelling import typed_value, value_text, why_not_typed
from impulse.draft.text import value_at
from impulse.entities.parameters import Parameter, parameters_of
from impulse.errors import DefinitionError, ImpulseError
from impulse.expr.formula import label, parse
from impulse.report.definition.layout import KeyPath
from impulse.report.definition.values import is_formula

Control: TypeAlias = Literal["name", "text", "formula", "filter", "bins", "choice", "words", "rows", "none"]
Group: TypeAlias = Literal["main", "labels", "more"]

_LABELS = {
    "expr": "Formula",
    "base_expr": "Signal",
    "input_expressions": "Signals",
    "expressions": "Conditions",
    "desc": "Description",
    "channel_name": "Name of the signal",
    "bins_unit": "Unit of the bins",
    "values_unit": "Unit of the values",
    "values_name": "Name of the values",
}
_IS_LABEL = re.compile(r"desc|(\w+_)?(name|units?)")
_TEXT = Parameter("", type=str)


@dataclass(frozen=True)
class FormField:
    """One field of the form for an item of a `ReportDraft`.

    What is typed into it is a text. For the `control` "words" it is a list of texts, and for "rows" a list of pairs:
    a name, which is ignored unless the field `has_names`, and a value. "none" cannot be filled in: see `help`.
    """

    keys: KeyPath
    label: str
    control: Control
    parameter: Parameter
    help: str = ""
    group: Group = "main"
    options: Sequence[str] = ()  # All of a "choice". For other controls, the usual ones.
    names_at: KeyPath | None = None  # The list that names each of its rows.

    @property
    def has_names(self) -> bool:
        """Whether each row has a name."""
        return self.parameter.collection == "dict" or self.names_at is not None

    @property
    def default_text(self) -> str:
        """What holds while the field is empty, if a text can say it."""
        default = list(value) if isinstance(value := self.parameter.default, tuple) else value
        return value_text(default, self.parameter) if isinstance(default, str | int | float | list) else ""

    def name_for(self, value: str) -> str:
        """Return the name that a row gets if it is given none."""
        with suppress(ImpulseError):
            return label(parse(value)) if self.parameter.role == "expression" else ""
        return value.strip()

    def row_keys(self, rows: Sequence[Sequence[str]]) -> list[KeyPath | None]:
        """Return where the value of each row goes, or None for an empty one."""
        places = iter(range(len(rows)))
        return [
            (*self.keys, self._name(*row) if self.parameter.collection == "dict" else next(places))
            if "".join(row).strip()
            else None
            for row in rows
        ]

    def _name(self, name: str, value: str) -> str:
        return name.strip() or self.name_for(value)


def typed_in(field: FormField, data: Mapping[str, Any]) -> Any:
    raw, each = _raw(data, field.keys), replace(field.parameter, collection=None)
    if field.control == "name" and field.keys[0] == "signals":
        return field.keys[1]
    if field.control == "words":
        return list(raw or ())
    if field.control != "rows":
        return "" if raw is None else value_text(raw, field.parameter)
    values = [value_text(one, each) for one in (raw.values() if isinstance(raw, dict) else raw or ())]
    names = list(raw) if isinstance(raw, dict) else field.names_at and value_at(data, field.names_at)
    rows = zip([*map(str, names or ()), *[""] * len(values)], values, strict=False)
    return [["" if name == field.name_for(value) else name, value] for name, value in rows]


def values_for(field: FormField, typed: Any, data: Mapping[str, Any]) -> dict[KeyPath, Any]:
    """Return what to set. None removes a key."""
    keys = field.keys[:1] if field.keys[0] == "where" and not isinstance(data.get("where"), list) else field.keys
    if field.control == "none":
        raise DefinitionError(field.help)
    if field.control == "words":
        return {keys: list(typed) or None}
    if field.control != "rows":
        stays = field.parameter.required and value_at(data, keys) is not None  # And with it, the comment on its line.
        return {keys: typed_value(typed, field.parameter) if typed.strip() else "" if stays else None}
    rows, each = [row for row in typed if "".join(row).strip()], replace(field.parameter, collection=None)
    names, values = [field._name(*row) for row in rows], [typed_value(value, each) for _, value in rows]
    if field.parameter.collection == "list":
        return {keys: values or None} | ({field.names_at: names or None} if field.names_at else {})
    if twice := [name for at, name in enumerate(names) if name in names[:at]]:
        raise DefinitionError(f"Two rows are called {twice[0]!r}. Each needs a name of its own.")
    return {keys: dict(zip(names, values, strict=True)) or None}


def _raw(data: Mapping[str, Any], keys: KeyPath) -> Any:
    return value_at({"where": filters_in(data)} if keys[0] == "where" else data, keys)


def item_fields(data: Mapping[str, Any], keys: KeyPath) -> list[FormField]:
    if keys[-2] in ENTITY_HOMES:
        return list(_entity_fields(data, keys))
    if keys[0] == "pages":
        return [FormField((*keys, "title"), "Title", "text", Parameter("title", type=str, default=None))]
    formula = Parameter("", "expression")
    if keys[0] == "where":
        advice = 'Only recordings that meet it take part: tag("vehicle") == "van", or metric("duration_ms") > 60000.'
        return [FormField(keys, "Condition on a recording", "filter", formula, advice)]
    return [FormField(keys, "Name", "name", _TEXT), FormField(keys, "Formula", "formula", formula)]


def _entity_fields(data: Mapping[str, Any], keys: KeyPath) -> Iterator[FormField]:
    table, events = value_at(data, keys), names_in(data, "events")
    kind = class_of(keys[-2], table)
    parameters, doc = (kind.constructor_parameters(), inspect.getdoc(kind) or "") if kind else ({}, "")
    yield FormField((*keys, "name"), "Name", "name", replace(_TEXT, name="name"))
    paired = _paired(parameters, table)
    for one in parameters.values():
        if one.name != "name" and one.name not in paired.values():
            field = FormField((*keys, one.name), _label(one.name), "text", one, _help(one.name, doc), _group(one, doc))
            names_at = (*keys, paired[one.name]) if one.name in paired else None
            yield from _fitted(replace(field, names_at=names_at), table.get(one.name), events)
    for key in table:  # One that does not belong here has a field too, so that it can be emptied.
        if key not in (*parameters, "name") and (key != "kind" or not kind):
            yield FormField((*keys, key), _label(key), "text", Parameter(key, default=None))


def _paired(parameters: Mapping[str, Parameter], table: Mapping[str, Any]) -> dict[str, str]:
    """Find a list of formulas that is followed by a list of their names."""
    return {
        one.name: names.name
        for one, names in pairwise(parameters.values())
        if (one.role, one.collection, names.collection) == ("expression", "list", "list")
        if names.name.endswith("names") and all(type(table.get(key.name, [])) is list for key in (one, names))
    }


def _fitted(field: FormField, raw: Any, events: Sequence[str]) -> Iterator[FormField]:
    """Give the field its control. A value of another shape than that can show is shown as text."""
    one = field.parameter
    options = events if one.role == "event" else ("true", "false") if one.type is bool else one.choices or one.examples
    field = replace(field, options=list(map(str, options)))
    shape = {"list": list, "dict": dict, None: dict}[one.collection]
    fits = raw is None or (isinstance(raw, shape) and not is_formula(raw))
    if (why := why_not_typed(one)) and raw is None:
        yield replace(field, control="none", help=f"It takes {why}, which only a script can give.", group="more")
    elif one.role == "record" and not one.collection and fits:
        for inner in parameters_of(one.type).values():
            name, own = f"{field.label}: {_label(inner.name).lower()}", (raw or {}).get(inner.name)
            inner = replace(inner, default=None) if inner.required and not one.required else inner
            part = replace(field, keys=(*field.keys, inner.name), label=name, parameter=inner)
            yield from _fitted(replace(part, help=_help(inner.name, one.type.__doc__ or "")), own, events)
    elif not one.collection:
        is_choice = one.role == "event" or one.choices or one.type is bool
        by_role: dict[str, Control] = {"expression": "formula", "bins": "bins"}
        yield replace(field, control="choice" if is_choice else by_role.get(one.role, "text"))
    elif not fits or (one.collection == "list" and one.type in (int, float)):
        yield field
    else:
        is_words = one.collection == "list" and (one.role == "event" or one.type is str)
        yield replace(field, control="words" if is_words and all(type(x) is str for x in raw or ()) else "rows")


def _group(parameter: Parameter, doc: str) -> Group:
    if parameter.required or parameter.role != "value":
        return "main"
    if _IS_LABEL.fullmatch(parameter.name):
        return "labels"
    return "main" if parameter.examples or _help(parameter.name, "\n\n".join(doc.split("\n\n")[:2])) else "more"


def _label(name: str) -> str:
    words = re.sub(r"\bexpr(ession)?\b", "signal", name.replace("_", " ")).replace("channel name", "name")
    return _LABELS.get(name) or words[:1].upper() + words[1:]


def _help(name: str, doc: str) -> str:
    """Return the sentences that speak of a parameter."""
    sentences = re.split(r"(?<=[.:])\s+(?=[A-Z`-])", doc)
    return " ".join(" ".join(one.split()) for one in sentences if re.search(rf"`{name}\b", one)).replace("`", "")


def bins_source(fields: Sequence[FormField], bins: FormField) -> FormField | None:
    """Return the formula whose values go into these bins: `x_expr` or `x` for `x_bins`, or else the first."""
    formulas, stem = [one for one in fields if one.control == "formula"], bins.parameter.name.partition("_")[0]
    return next((one for one in formulas if one.parameter.name.partition("_")[0] == stem), next(iter(formulas), None))
