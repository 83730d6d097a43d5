"""What a report file holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from impulse.entities.calculated import CalculatedChannel
from impulse.entities.entity import Entity
from impulse.entities.events import Event
from impulse.entities.page import Page
from impulse.expr import MetricOp, TagOp, TimeSeriesExpression
from impulse.report.config import ImpulseConfig
from impulse.report.short_form import ShortForm

FILE_FORMAT = 1


@dataclass(frozen=True)
class ReportContent:
    name: str
    source: str | None
    sink: str | None
    warehouse: str | None  # An absolute path, or a URL.
    settings: Mapping[str, Any]  # As `settings_of` gives them.
    where: Sequence[TagOp | MetricOp]  # Beyond the config's filters.
    signals: Mapping[str, TimeSeriesExpression]
    events: Sequence[Event]
    calculated_channels: Sequence[CalculatedChannel]
    pages: Sequence[Page]

    def entities(self) -> list[Entity]:
        return [*self.events, *self.calculated_channels, *(one for page in self.pages for one in page.aggregations)]


def settings_of(config: ImpulseConfig, short_form: ShortForm) -> dict[str, Any]:
    """Return the keys of the config that are not at their default, and that `source` and `sink` do not give."""
    return short_form.shorten(config.model_dump(exclude_defaults=True, by_alias=True))
