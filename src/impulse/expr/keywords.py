"""From the keywords of `channel(...)` and its like to what they ask of a channel. Scripts and formulas share this."""

import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from impulse.errors import DefinitionError, OperandError
from impulse.expr.conditions import MATCHES, TagOp, TagSelector

MAX_VALUES = 10_000  # The items of a list, times the keywords.
_WILDCARDS = "*?"


def alternatives(function: str, keywords: Mapping[str, object]) -> list[dict[str, str]]:
    """Return the keywords as text, once for each item if one of them is a list."""
    if not keywords:
        raise DefinitionError(f'{function}() needs a keyword that tells the channel, such as channel_name="rpm".')
    lists = {key: value for key, value in keywords.items() if isinstance(value, list | tuple | set | frozenset)}
    texts = {key: str(value) for key, value in keywords.items()}
    if not lists:
        return [texts]
    (key, items), *others = lists.items()
    if others:
        raise DefinitionError(f"{function}() takes a list for one keyword, not for both {key} and {others[0][0]}.")
    if isinstance(items, set | frozenset):
        raise OperandError(f"{function}() takes its {key} as a list, since a set has no order.")
    if not items or not all(isinstance(item, str | int | float) for item in items):
        raise DefinitionError(f'{function}() takes a list of names in quotes as its {key}, as in ["Speed", "VehSpd"].')
    if len(items) * len(keywords) > MAX_VALUES:
        raise DefinitionError(f"{function}() takes {MAX_VALUES // len(keywords):,} names here. Use a pattern for more.")
    return [texts | {key: text} for text in dict.fromkeys(map(str, items))]


def all_equal(keywords: Mapping[str, str], first: Sequence[TagOp] = ()) -> Any:
    """Return the condition that a channel has these values, and meets the `first` conditions."""
    return reduce(operator.and_, [*first, *(TagSelector(key) == text for key, text in keywords.items())])


def all_matching(keywords: Mapping[str, str]) -> Any:
    """Like `all_equal`, where text with a wildcard is a pattern."""
    terms = (TagOp(MATCHES if is_pattern(text) else "eq", TagSelector(key), text) for key, text in keywords.items())
    return reduce(operator.and_, terms)


def is_pattern(text: str) -> bool:
    return any(wildcard in text for wildcard in _WILDCARDS)
