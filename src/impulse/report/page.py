"""A numbered group of aggregations."""

from typing import Any

from impulse.errors import OperandError
from impulse.report.aggregations import Aggregation


class Page:
    """Aggregations that are shown together. It may be filled before or after `Report.add_page`."""

    def __init__(self, page_number: int) -> None:
        self.aggregations: list[Aggregation] = []
        self.report_id = -1
        self.header: Any = None  # Neither this nor the footer reaches gold.
        self.footer: Any = None
        self.set_page_number(page_number)

    def add_aggregation(self, aggregation: Aggregation) -> None:
        if not isinstance(aggregation, Aggregation):
            raise OperandError(
                f"A page takes aggregations, such as a histogram, not {type(aggregation).__name__}. "
                "Events go to Report.add_event(), calculated channels to Report.add_calculated_channel()."
            )
        aggregation.page_number, aggregation.report_id = self.page_number, self.report_id
        self.aggregations.append(aggregation)

    def get_page_number(self) -> int:
        return self.page_number

    def set_page_number(self, page_number: int) -> None:
        if not hasattr(page_number, "__index__"):
            raise OperandError(f"A page number is an integer, not {page_number!r}.")
        self.page_number = int(page_number)
        for aggregation in self.aggregations:
            aggregation.page_number = self.page_number

    def set_report_id(self, report_id: int) -> None:
        self.report_id = report_id
        for aggregation in self.aggregations:
            aggregation.report_id = report_id

    def get_header(self) -> Any:
        return self.header

    def set_header(self, header: Any) -> None:
        self.header = header

    def get_footer(self) -> Any:
        return self.footer

    def set_footer(self, footer: Any) -> None:
        self.footer = footer
