"""A shaft's speed in revolutions per minute, whatever the unit of the channel behind it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from impulse.expr.arguments import Arguments, Slot
from impulse.expr.calls import CallContext, MethodCall
from impulse.expr.same_unit import unit_source
from impulse.series import SampleSeries


def speed_operands(speed: Any) -> list[Any]:
    """Return the speed to evaluate. If it is computed and has a channel's unit, the operands of `rpm_factor` follow."""
    channel = unit_source(speed)
    if hasattr(channel, "_call") or getattr(channel, "value_type", "") is not None or channel.is_set:
        return [speed]
    in_rpm = _in_rpm(channel)
    return [in_rpm] if channel is speed else [speed, channel, in_rpm]


def rpm_factor(stored: SampleSeries, in_rpm: SampleSeries) -> float:
    """Return what takes a channel's unit to rpm. Converting it before a filter would change what a threshold means."""
    turning = np.flatnonzero(np.isfinite(stored.values) & (stored.values != 0))[:1]
    return float(in_rpm.values[turning[0]] / stored.values[turning[0]]) if len(turning) else 1.0


def _in_rpm(channel: Any) -> Any:
    return channel.to("rpm", None if channel.target_unit else "rpm")


class OrderCall(MethodCall):
    """`order`, whose speed is converted to rpm. Operands that this takes come last, and no argument names them."""

    @staticmethod
    def operands(arguments: Arguments, written: list[Any]) -> list[Any]:
        if (at := _place_of_speed(arguments)) is None:
            return written
        speed, *more = speed_operands(written[at])
        return [*written[:at], speed, *written[at + 1 :], *more]

    def as_written(self, operands: Sequence[Any]) -> Sequence[Any]:
        """Take back a conversion that reading the formula would add again."""
        at = _place_of_speed(self.arguments)
        source = None if at is None else vars(operands[at]).get("source")
        if at is None or source is None or _in_rpm(source).digest != operands[at].digest:
            return operands
        return [*operands[:at], source, *operands[at + 1 :]]

    def _run(self, values: Sequence[Any], context: CallContext) -> Any:
        named = sum(isinstance(one, Slot) for one in (*self.arguments.args, *self.arguments.kwargs.values()))
        values, channel = list(values[:named]), values[named:]
        if channel and (at := _place_of_speed(self.arguments)) is not None:
            values[at] = values[at] * rpm_factor(*channel)
        return super()._run(values, context)


def _place_of_speed(arguments: Arguments) -> int | None:
    speed = arguments.args[2] if len(arguments.args) > 2 else arguments.kwargs.get("rpm")
    return speed.index if isinstance(speed, Slot) else None
