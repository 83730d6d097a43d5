"""Events: when, in each container, something happened."""

from impulse.report.events.basic import BasicEvent
from impulse.report.events.container import ContainerEvent
from impulse.report.events.event import Event, Instances
from impulse.report.events.points import PointsInTimeEvent
from impulse.report.events.sequence import SequenceOfEvents
from impulse.report.events.windows import TimeWindowEvent

__all__ = [
    "BasicEvent",
    "ContainerEvent",
    "Event",
    "Instances",
    "PointsInTimeEvent",
    "SequenceOfEvents",
    "TimeWindowEvent",
]
