"""What `impulse run --check` goes by: the results of all entities whose view is verdicts."""

from typing import TYPE_CHECKING

import polars as pl

from impulse.engines.protocol import CREATED_AT
from impulse.entities.aggregations import Aggregation
from impulse.entities.entity import RunContext
from impulse.entities.views import VerdictsView
from impulse.series.ticks import ANY_TICK

if TYPE_CHECKING:
    from impulse.report.report import Report


def with_verdicts(report: "Report") -> list[Aggregation]:
    """Return the aggregations that pass or fail."""
    aggregations = (one for page in report.pages for one in page.aggregations)
    return [one for one in aggregations if isinstance(one.view(RunContext(ANY_TICK)), VerdictsView)]


def verdicts(report: "Report") -> pl.DataFrame:
    """Return their rows after a run: `name`, `container_id`, `status` and whatever else their fact tables hold."""
    judged = with_verdicts(report)
    names = {one.get_id(): one.name for one in judged}
    parts = (
        report.table(table).filter(pl.col("visual_id").is_in(list(names))).drop("name", CREATED_AT, strict=False)
        for table in dict.fromkeys(one.fact_table for one in judged)
    )
    rows = pl.concat(parts, how="diagonal_relaxed").with_columns(pl.col("status").fill_null("no_data"))
    name = pl.col("visual_id").replace_strict(names, return_dtype=pl.String)
    return rows.select(name.alias("name"), pl.exclude("visual_id"))
