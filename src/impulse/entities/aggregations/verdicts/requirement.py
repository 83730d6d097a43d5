"""What all requirements share: their tables, and how the verdicts on instances give that on a container."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from impulse.entities.aggregations.aggregation import Aggregation
from impulse.entities.aggregations.verdicts.coverage import checked_coverage
from impulse.entities.entity import Facts, RunContext
from impulse.entities.events import Event
from impulse.entities.events.event import BOUND_COLUMNS, bound_columns
from impulse.errors import DefinitionError
from impulse.kernels._jit import Floats, Mask, Times
from impulse.query.evaluation.rows import Columns, Container
from impulse.query.planning.bounds import BOUNDS
from impulse.series.ticks import ANY_TICK, Duration

STATUSES = ("fail", "no_data", "pass", "not_triggered")  # Of several, the first one present counts.
VERDICT_TABLE = "limit_instance_fact"
_VERDICT = {"status": pa.string(), "value": pa.float64(), "coverage": pa.float64()}
VERDICT_COLUMNS = pa.schema(_VERDICT | BOUND_COLUMNS | {"failed_after_s": pa.float64(), "failed_for_s": pa.float64()})
_TEXTS = np.array(STATUSES, object)


class InstanceVerdicts(NamedTuple):
    """A container's instances. One that has not `failed` and has not `passed` is "no_data"."""

    starts: Times
    ends: Times
    failed: Mask
    passed: Mask
    values: Floats
    coverage: Floats
    more: Columns  # Further columns of its table.


class Requirement(Aggregation):
    """An aggregation that passes or fails, per container and perhaps per instance."""

    dimension_table = "limit_dimension"
    dimension_columns = pa.schema(
        {
            "visual_id": pa.int32(),
            "report_id": pa.int32(),
            "name": pa.string(),
            "page_number": pa.int32(),
            "description": pa.string(),
            "condition": pa.string(),
            "min_coverage": pa.float64(),
            "definition_hash": pa.int64(),
        }
    )
    fact_table = "limit_fact"
    fact_columns = pa.schema(_VERDICT)
    optional_columns = BOUNDS

    def __init__(self, name: str, event: Event | None, desc: str | None, min_coverage: float) -> None:
        super().__init__(name, [], event, desc)
        with self.named_in_errors():
            self.min_coverage = checked_coverage(min_coverage)

    @property
    def _has_instances(self) -> bool:
        return True

    def definition(self, context: RunContext) -> Mapping[str, object]:
        parts = dict(super().definition(context))
        del parts["signals"]  # They follow from the parameters.
        return {name: part for name, part in parts.items() if name != "event" or self.event}

    def fact_tables(self, context: RunContext) -> Mapping[str, Facts]:
        per_instance = {VERDICT_TABLE: self._facts(context, VERDICT_COLUMNS)} if self._has_instances else {}
        return {**super().fact_tables(context), **per_instance}

    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        rows = super().rows(context, container, values)
        if VERDICT_TABLE not in rows.get(self.fact_table, ()):
            return rows
        columns = dict(rows[self.fact_table])
        return {VERDICT_TABLE: columns.pop(VERDICT_TABLE), self.fact_table: columns}

    def _checked_duration(self, parameter: str, duration: Duration) -> Duration:
        with self.named_in_errors():
            if duration is None or not 0 <= ANY_TICK.ticks(duration) < math.inf:
                raise DefinitionError(f'{parameter} is a finite duration of 0 or more, such as "2s", not {duration!r}.')
        return duration

    def _verdict(self, instances: InstanceVerdicts | None, watched: float, worst: np.ufunc = np.fmax) -> Columns:
        """Return the container's row, which holds the rows of its instances for `rows` to take out.

        `watched` is the share of the recording in which an instance would have been noticed.
        """
        is_watched = not watched < self.min_coverage  # Channels of points have no coverage, which is NaN.
        if instances is None:
            status = "not_triggered" if is_watched and watched != 0 else "no_data"
            return {"status": status, "value": math.nan, "coverage": watched}
        starts, ends, failed, passed, values, covered, more = instances
        status = "fail" if failed.any() else "pass" if is_watched and passed.all() else "no_data"
        statuses = _TEXTS[np.where(failed, 0, 1 + passed)]
        each = {"status": statuses, "value": values, "coverage": covered, **bound_columns(starts, ends), **more}
        value = float(worst.reduce(values[failed] if status == "fail" else values))
        return {"status": status, "value": value, "coverage": watched, VERDICT_TABLE: each}
