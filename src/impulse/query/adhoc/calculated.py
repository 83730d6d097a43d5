"""A derived signal with an identity, as an ad-hoc query selects it."""

import zlib
from collections.abc import Mapping
from typing import Any

from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.series import SampleSeries


def crc31(text: str) -> int:
    return zlib.crc32(text.encode()) & 0x7FFFFFFF


def checked_identity(identity: Mapping[Any, Any]) -> dict[str, str]:
    if not isinstance(identity, Mapping) or not identity:
        raise DefinitionError("A calculated channel needs an identity, such as {'channel_name': 'power'}.")
    return {str(key): str(value) for key, value in identity.items()}


def canonical_identity(identity: Mapping[str, str]) -> str:
    """
    >>> canonical_identity({"data_key": "calc", "channel_name": "power"})
    'channel_name=power::data_key=calc'
    """
    return "::".join(f"{key}={value}" for key, value in sorted(identity.items()))


def identity_id(identity: Mapping[str, str]) -> int:
    return crc31(canonical_identity(identity))


class CalculatedSelection:
    """A signal and its identity, for `solve_calculated_channels`. A report's `CalculatedChannel` works too."""

    def __init__(self, expr: TimeSeriesExpression, identity: Mapping[Any, Any]) -> None:
        if not isinstance(expr, TimeSeriesExpression):
            raise DefinitionError(f"A calculated channel needs an expression, not {type(expr).__name__}.")
        expr.require_evaluation_type(SampleSeries, owner="CalculatedChannel")
        self.expr = expr
        self.identity = checked_identity(identity)
        self.channel_id = identity_id(self.identity)

    def canonical_identity(self) -> str:
        """Return the identity as one text, with its keys in order."""
        return canonical_identity(self.identity)
