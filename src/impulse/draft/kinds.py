"""The kinds of entity, as a picker offers them."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from impulse.draft.spelling import why_not_typed
from impulse.entities.entity import Entity
from impulse.entities.kinds import kinds_of
from impulse.report.definition.reading import HOMES

_BASES: dict[str, Any] = {home.rpartition(".")[2]: base for base, home in HOMES.items()}
_TOPICS = {"binned": "Histograms and maps", "per_instance": "Figures and tables", "verdicts": "Requirements"}
_OTHER, _OWN = "Others", "Your own"
_TITLED = re.compile(r"([A-Z][\w -]{2,30}): (.*)")
_WORD = re.compile(r"\d+D|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


@dataclass(frozen=True)
class EntityKind:
    """A class of entity in words. A docstring that begins as in "Time map: how long" gives the `title` too."""

    name: str  # The `kind` in a report file.
    title: str
    summary: str
    details: str  # The rest of its docstring.
    topic: str
    refusal: str | None  # Why only a script can make one.


def entity_kinds(home: str) -> list[EntityKind]:
    """Return the kinds of "events", "aggregations" or "calculated_channels", by topic. Imported ones are among them."""
    order = [*_TOPICS.values(), _OTHER, _OWN]
    found = [described(kind) for kind in kinds_of(_BASES[home]).values()]
    return sorted(found, key=lambda one: (order.index(one.topic), one.title))


def class_of(home: object, table: Any) -> type[Entity] | None:
    """Return the class that a table names, as a file's reader finds it."""
    known = kinds_of(_BASES[str(home)])
    name = str(table.get("kind", "CalculatedChannel"))
    return known.get(name) or {key.casefold(): one for key, one in known.items()}.get(name.casefold())


def _described(kind: type[Entity]) -> EntityKind:
    first, _, details = inspect.cleandoc(kind.__doc__ or "").partition("\n\n")
    title, summary = _words(kind.__name__), " ".join(first.replace("`", "").split())
    if titled := _TITLED.fullmatch(summary):
        title, summary = titled[1], titled[2][:1].upper() + titled[2][1:]
    parts = kind.__module__.split(".")
    topic = next((_TOPICS[one] for one in parts if one in _TOPICS), _OTHER) if parts[0] == "impulse" else _OWN
    refusals = (
        f"Its {one.name} takes {why}, so only a script can make it."
        for one in kind.constructor_parameters().values()
        if one.required and (why := why_not_typed(one))
    )
    return EntityKind(kind.__name__, title, summary, details, topic, next(refusals, None))


described: Callable[[Any], EntityKind] = cache(_described)  # An outline asks for each of its rows.


def _words(name: str) -> str:
    """
    >>> _words("RainflowHistogram"), _words("Profile2D"), _words("NVHPeaks")
    ('Rainflow histogram', 'Profile 2D', 'NVH peaks')
    """
    first, *rest = _WORD.findall(name) if name.isascii() and name.strip("_") else [name]
    return " ".join([first, *(word if word.isupper() else word.lower() for word in rest)])
