"""A numbered group of aggregations."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

from impulse.entities.aggregations import Aggregation
from impulse.entities.calculated import CalculatedChannel
from impulse.entities.entity import Entity, RunContext
from impulse.entities.events import Event
from impulse.errors import OperandError


class Page:
    """Aggregations that are shown together, under `title`. It may be filled before or after `Report.add_page`."""

    def __init__(self, page_number: int, title: str | None = None) -> None:
        if not isinstance(title, str | None):
            raise OperandError(f"The title of a page is text, not {title!r}.")
        self.title = title
        self.aggregations: list[Aggregation] = []
        self.report_id = -1
        self._last_context: Callable[[], RunContext] = RunContext
        self.header: Any = None  # Neither this nor the footer reaches gold.
        self.footer: Any = None
        self.set_page_number(page_number)

    def add_aggregation(self, aggregation: Aggregation) -> None:
        """Put an aggregation at the end of the page."""
        if not isinstance(aggregation, Aggregation):
            raise OperandError(
                f"A page takes aggregations, such as a histogram, not {type(aggregation).__name__}. "
                "Events go to Report.add_event(), calculated channels to Report.add_calculated_channel()."
            )
        aggregation.page_number = self.page_number
        aggregation.join(self.report_id, self._last_context)
        self.aggregations.append(aggregation)

    def get_page_number(self) -> int:
        """Return its number, by which pages are ordered."""
        return self.page_number

    def set_page_number(self, page_number: int) -> None:
        """Give the page and its aggregations another number."""
        if not hasattr(page_number, "__index__"):
            raise OperandError(f"A page number is an integer, not {page_number!r}.")
        self.page_number = int(page_number)
        for aggregation in self.aggregations:
            aggregation.page_number = self.page_number

    def set_report_id(self, report_id: int) -> None:
        """Give the page and its aggregations a report's id. `Report.add_page` does that."""
        self.join(report_id, self._last_context)

    def join(self, report_id: int, last_context: Callable[[], RunContext]) -> None:
        """Take note of the report that it is added to."""
        self.report_id, self._last_context = report_id, last_context
        for aggregation in self.aggregations:
            aggregation.join(report_id, last_context)

    def get_header(self) -> Any:
        """Return what `set_header` was given."""
        return self.header

    def set_header(self, header: Any) -> None:
        """Keep any object with the page. It is neither stored nor shown."""
        self.header = header

    def get_footer(self) -> Any:
        """Return what `set_footer` was given."""
        return self.footer

    def set_footer(self, footer: Any) -> None:
        """Keep any object with the page. It is neither stored nor shown."""
        self.footer = footer


def copies_for_run(
    report_id: int, events: Sequence[Event], pages: Sequence[Page], channels: Sequence[CalculatedChannel]
) -> list[Entity]:
    """Return a report's entities as copies that have its id and its pages' numbers. Other reports may share them."""

    def placed(entity: Entity, **attributes: object) -> Entity:
        twin = copy.copy(entity)
        vars(twin).update(attributes, report_id=report_id)
        return twin

    copies = {id(event): placed(event) for event in events}
    aggregations = [
        placed(one, page_number=page.page_number, page_title=page.title, event=copies.get(id(one.event), one.event))
        for page in pages
        for one in page.aggregations
    ]
    return [*copies.values(), *aggregations, *map(placed, channels)]
