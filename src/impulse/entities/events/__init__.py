"""Events: when, in each container, something happened."""

from impulse.entities.events.basic import BasicEvent
from impulse.entities.events.container import ContainerEvent
from impulse.entities.events.event import Event, Instances
from impulse.entities.events.points import PointsInTimeEvent
from impulse.entities.events.sequence import SequenceOfEvents
from impulse.entities.events.windows import TimeWindowEvent

__all__ = [
    "BasicEvent",
    "ContainerEvent",
    "Event",
    "Instances",
    "PointsInTimeEvent",
    "SequenceOfEvents",
    "TimeWindowEvent",
]
