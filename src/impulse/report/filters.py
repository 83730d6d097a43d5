"""Which of the conditions that are given to `report.query` narrow the report, and which only one ad-hoc query."""

import dis
import sys
from collections.abc import Sequence
from typing import Self

from impulse.errors import warn
from impulse.expr import MetricOp, TagOp
from impulse.query.builder import QueryBuilder
from impulse.query.db import MeasurementDB

# What follows a call whose result is not used: in a script, and at the prompt up to Python 3.11 and after it.
_DISCARDING = ("POP_TOP", "PRINT_EXPR", "INTRINSIC_PRINT")


class ReportFilters:
    def __init__(self, fixed: Sequence[TagOp | MetricOp]) -> None:
        self.fixed = list(fixed)  # The config's, or those of a query that was assigned to `report.query`.
        self.unselected: list[ReportQuery] = []  # Queries that have conditions, and nothing to compute.

    @property
    def stated(self) -> list[TagOp | MetricOp]:
        """The conditions of statements such as `report.query.where(...)`, which can only be meant for the report."""
        return [condition for query in self.unselected if query.is_statement for condition in query.added]

    def for_run(self) -> list[TagOp | MetricOp]:
        if not all(query.is_statement for query in self.unselected):
            self.unselected = [query for query in self.unselected if query.is_statement]
            warn(
                "A query from report.query.where(...) was never used, and the report runs without its conditions. "
                "To narrow the report, write report.query = report.query.where(...), or set container_filters."
            )
        return [*self.fixed, *self.stated]


class ReportQuery(QueryBuilder):
    """A query that begins with its report's filters."""

    def __init__(self, db: MeasurementDB, report: ReportFilters) -> None:
        super().__init__(db)
        self.filters = [*report.fixed, *report.stated]
        self.added: list[TagOp | MetricOp] = []
        self.is_statement = False
        self._report: ReportFilters | None = report  # None once this is known to be an ad-hoc query.

    def where(self, *conditions: TagOp | MetricOp | None) -> Self:
        before = len(self.filters)
        super().where(*conditions)
        self.added += self.filters[before:]
        self.is_statement = _result_is_unused()
        if self._report and self.added and self not in self._report.unselected:
            self._report.unselected.append(self)
        return self

    filter = where

    def _begin_looking(self) -> None:
        if self._report and self in self._report.unselected:
            self._report.unselected.remove(self)
        self._report = None


def _result_is_unused() -> bool:
    """Whether the user's call into a query is a statement of its own.

    Waiting for `select` would not do: an ad-hoc query that fails on a typo never gets there, and would narrow the run.
    """
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, QueryBuilder.__module__):
        frame = frame.f_back
    following = next(step for step in dis.get_instructions(frame.f_code) if step.offset > frame.f_lasti)
    return following.opname in _DISCARDING or following.argrepr in _DISCARDING
