"""A condition that each container passes or fails."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.expr.numbers import compared_number, is_truth, numbers_in
from impulse.query.rows import Columns, Container
from impulse.report.aggregations.aggregation import Aggregation
from impulse.report.entity import Setting
from impulse.report.events import Instances


class Limit(Aggregation):
    """Holds a condition on a container's numbers, such as `coolant.max() < 110`, as "pass", "fail" or "no_data".

    It is "no_data" if any number in the condition is NaN, as the maximum of a missing channel is. If the condition is
    one comparison, `value` is the number that was measured.
    """

    kind = "LIMIT"
    dimension_table = "limit_dimension"
    dimension_columns = pa.schema(
        {
            "visual_id": pa.int32(),
            "report_id": pa.int32(),
            "name": pa.string(),
            "page_number": pa.int32(),
            "description": pa.string(),
            "condition": pa.string(),
            "definition_hash": pa.int64(),
        }
    )
    fact_table = "limit_fact"
    fact_columns = pa.schema({"status": pa.string(), "value": pa.float64()})

    def __init__(self, name: str, condition: TimeSeriesExpression, desc: str | None = None) -> None:
        super().__init__(name, [], None, desc)
        if not isinstance(condition, TimeSeriesExpression) or not is_truth(condition):
            raise DefinitionError(
                f"{self!r} needs a condition that is true or false for a whole container, such as coolant.max() < 110. "
                "Reduce each signal to a number before comparing it."
            )
        self.condition, measured = condition, compared_number(condition)
        self._measures = measured is not None
        self.signals = [condition, *([] if measured is None else [measured]), *numbers_in(condition)]

    def definition(self, setting: Setting) -> Mapping[str, object]:
        return {"condition": self.condition}

    def describe(self, setting: Setting) -> Mapping[str, Any]:
        return {"condition": str(self.condition)}

    def aggregate(
        self, setting: Setting, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        status = "no_data" if any(map(math.isnan, signals)) else "pass" if signals[0] else "fail"
        return {"status": status, "value": float(signals[1]) if self._measures else math.nan}
