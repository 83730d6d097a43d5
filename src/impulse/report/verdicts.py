"""Whether a report's requirements are met: what `impulse run --check` and `--junit` go by."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import narwhals as nw
import polars as pl

from impulse.engines.protocol import CREATED_AT
from impulse.entities.aggregations import Aggregation
from impulse.entities.entity import RunContext
from impulse.entities.views import VerdictsView
from impulse.errors import DefinitionError
from impulse.gold.contents import StoredEntity, stored_entities
from impulse.gold.instances import exact_bounds
from impulse.gold.results import Results
from impulse.gold.verdicts import first_missed, instance_counts, instance_verdicts, known_status, per_instance
from impulse.query.planning.bounds import BOUNDS, stored_bounds
from impulse.report.junit import JUnitCase, JUnitSuite, write_junit
from impulse.report.last_results import results_of
from impulse.report.run.resolve import ResolvedReport
from impulse.series.ticks import ANY_TICK, EARLIEST_DATE, LATEST_DATE, seconds_in

if TYPE_CHECKING:
    from impulse.report.report import Report

MAX_LISTED = 20  # Containers in a message, and instances per requirement and container.
NEVER_TRIGGERED = "No container triggers it, so it was never tested."
_ID = "container_id"
_OUTCOMES: Mapping[str, Any] = {"pass": None, "fail": "failure", "no_data": "error", "not_triggered": "skipped"}
_Row = Mapping[str, Any]


def with_verdicts(report: "Report") -> list[Aggregation]:
    """Return the aggregations that pass or fail."""
    aggregations = (one for page in report.pages for one in page.aggregations)
    return [one for one in aggregations if isinstance(one.view(RunContext(ANY_TICK)), VerdictsView)]


class Verdicts:
    """The verdicts of a report that has run, on all its containers: also those that the run did not have to compute.

    It is true if the report `passed`, and prints what failed, so a test can end in `assert impulse.Verdicts(report)`.

    - `containers` has a row per requirement and container: `name`, `container_id`, `file_name`, `status`, `value` and
      `coverage`. With verdicts per instance it counts the `instances`, the `failed` and the `undecided` ones.
    - `untriggered` names the requirements that no container triggers.

    Containers that gold keeps although silver lacks them do not count.
    """

    def __init__(self, report: "Report") -> None:
        if not (judged := {one.get_id() for one in with_verdicts(report)}):
            raise DefinitionError(f"The report {report.name!r} has no Limit, Response or Always, so nothing can fail.")
        run = report._run
        if run is None or run.batch.later or not (run.is_written or run.plan.full or run.plan.up_to_date):
            raise DefinitionError(f"A check needs all results of {report.name!r}, but some are left out. Use run().")
        results, self._name, self._resolved = results_of(report), report.name, run.resolved
        own = [one for one in stored_entities(results) if isinstance(one.view, VerdictsView) and one.id in judged]
        if len(own) < len(judged):
            raise DefinitionError(f"{report.name!r} has requirements that were added after its run. Run it again.")
        self._entities = {one.name: one for one in own}
        rows, self._missed = _read(results, own, run.resolved)
        is_kept = pl.col(_ID).cast(pl.String).is_in(run.resolved.state.kept_ids)
        self.containers: pl.DataFrame = rows.filter(~is_kept)
        self._kept = rows.filter(is_kept)
        triggered = set(self.containers.filter(pl.col("status") != "not_triggered")["name"].unique())
        self.untriggered: list[str] = [name for name in self._entities if name not in triggered]

    @property
    def missed(self) -> pl.DataFrame:
        """The rows of `containers` that are "fail" or "no_data", with the failures first."""
        return self.containers.filter(pl.col("status").is_in(["fail", "no_data"])).sort("status", maintain_order=True)

    @property
    def passed(self) -> bool:
        """Whether nothing fails or lacks data, and each requirement is triggered in at least one container."""
        return self.missed.is_empty() and not self.untriggered

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        shown, more = self._first_missed()
        lines = [self.headline(), *(f"{name}: {NEVER_TRIGGERED}" for name in self.untriggered)]
        lines += [line for row in shown.iter_rows(named=True) for line in self.explain(row)]
        return "\n".join([*lines, f"and {more:,} more"] if more else lines)

    def _first_missed(self) -> tuple[pl.DataFrame, int]:
        """Return a few rows of `missed`, with at least one of each requirement there, and the number of the others."""
        missed = self.missed
        turn = pl.int_range(pl.len()).over("name")
        shown = missed.filter((turn == 0) | (turn.rank("ordinal") <= MAX_LISTED))
        return shown, len(missed) - len(shown)

    def headline(self) -> str:
        """Say how many of the verdicts on containers are a pass."""
        statuses = self.containers["status"]
        passed, idle = (statuses == "pass").sum(), (statuses == "not_triggered").sum()
        tally = f"Limits of {self._name}: {passed:,} of {len(statuses) - idle:,} passed"
        return f"{tally}, and {idle:,} {'was' if idle == 1 else 'were'} not triggered" if idle else tally

    def explain(self, row: _Row, most: int = 3) -> list[str]:
        """Say why a row of `containers` has its status, and when the first instances did not pass: 20 at `most`."""
        return [f"{row['name']} in {_label(row)}: {self._reason(row)}", *(f"  {one}" for one in self._times(row, most))]

    def to_junit(self, path: str | os.PathLike[str]) -> Path:
        """Write JUnit XML, with a suite per requirement and a test case per container, and return its path.

        "fail" is a failure and "no_data" an error, each with its first 20 instances. "not_triggered" is skipped, as is
        a container that silver lacks. A requirement that no container triggers has one more case, which fails. If
        writing fails, the old file stays.
        """
        return write_junit(Path(path), list(self._suites()))

    def _suites(self) -> Iterator[JUnitSuite]:
        cases = defaultdict(list)
        for row in self.containers.iter_rows(named=True):
            outcome = _OUTCOMES[row["status"]]
            why = (self._reason(row), [_condition(self._entities[row["name"]]), *self._times(row)]) if outcome else ()
            cases[row["name"]].append(JUnitCase(_label(row), outcome, *why))
        for name, container, status in self._kept.select("name", _ID, "status").rows():
            why_kept = f"Silver no longer has this container. Its last verdict was {status}."
            cases[name].append(JUnitCase(_label({_ID: container}), "skipped", why_kept))
        for name in self.untriggered:
            details = [_condition(self._entities[name])]
            cases[name].append(JUnitCase("Triggered at least once", "failure", NEVER_TRIGGERED, details))
        return (JUnitSuite(f"{self._name}.{name}", cases[name]) for name in self._entities)

    def _reason(self, row: _Row) -> str:
        view, value, covered = self._view(row), row.get("value"), row.get("coverage")
        if row["status"] in ("pass", "not_triggered"):
            return "It passes." if row["status"] == "pass" else "It is not triggered."
        if missed := row.get("failed") or row.get("undecided"):
            what = "failed" if row["failed"] else "could not be judged"
            return f"{missed:,} of {row['instances']:,} instance{'s' * (row['instances'] > 1)} {what}."
        if row["status"] == "fail":
            return "It fails." if value is None else f"It fails, with {value:.7g}."
        what = "what triggers it" if view.per_instance else "a channel"
        if covered == 0:
            return f"No data, because {what} is missing or has no valid reading."
        if covered is not None and covered < (view.min_coverage or 0):
            known = f"{_percent(covered)} of the recording"
            return f"No data, because {what} is known for only {known}, and {_percent(view.min_coverage)} is needed."
        return f"No data, because it is violated in a dropout of {what}." if view.per_instance else "No data."

    def _times(self, row: _Row, most: int = MAX_LISTED) -> list[str]:
        listed = self._missed.get((self._entities[row["name"]].id, row[_ID]), [])[:most]
        lines = [_instance(one, self._view(row), self._resolved.context) for one in listed]
        more = (row.get("failed") or 0) + (row.get("undecided") or 0) - len(lines)
        return [*lines, f"and {more:,} more in limit_instance_fact"] if more else lines

    def _view(self, row: _Row) -> VerdictsView:
        view = self._entities[row["name"]].view
        assert isinstance(view, VerdictsView)
        return view


def _read(
    results: Results, entities: Sequence[StoredEntity], resolved: ResolvedReport
) -> tuple[pl.DataFrame, Mapping[Any, Any]]:
    """Return the verdicts on containers, and by entity and container the first instances that did not pass."""
    names, population = {one.id: one.name for one in entities}, resolved.query_plan.population
    parts = (
        results.collect(results.scan(table).filter(nw.col("visual_id").is_in(list(names))))
        for table in dict.fromkeys(one.fact_table for one in entities)
    )
    rows = pl.concat(parts, how="diagonal_relaxed").drop("name", "file_name", CREATED_AT, strict=False)
    rows = rows.with_columns(known_status())
    known = population.with_columns(pl.col(_ID).cast(rows.schema[_ID]))
    rows = rows.join(known.select(_ID, pl.col("^file_name$").cast(pl.String)), on=_ID, how="left")
    missed: Mapping[Any, Any] = {}
    if detailed := per_instance(entities):
        instances = instance_verdicts(results, detailed)
        rows = rows.join(instance_counts(results, instances), on=["visual_id", _ID], how="left")
        bounds = known.select(pl.selectors.by_name(_ID, *BOUNDS, require_all=False))
        listed = first_missed(results, instances, _ID, MAX_LISTED)
        listed = listed.join(bounds.select(_ID, recording=pl.struct(pl.all())), on=_ID, maintain_order="left")
        missed = listed.rows_by_key(["visual_id", _ID], named=True)
    rows = rows.sort(pl.col("visual_id").replace_strict({one: at for at, one in enumerate(names)}), _ID)
    name = pl.col("visual_id").replace_strict(names, return_dtype=pl.String).alias("name")
    return rows.select(name, _ID, "^file_name$", pl.exclude("visual_id", _ID, "file_name")), missed


def _label(row: _Row) -> str:
    """Build servers tell cases apart by their names, and two files may have the same."""
    return f"{row['file_name']} (container {row[_ID]})" if row.get("file_name") else f"container {row[_ID]}"


def _condition(entity: StoredEntity) -> str:
    condition = vars(entity.view)["condition"] or entity.signal(0)["text"]
    during = f" during {entity.event}" if entity.event else ""
    return "\n".join(filter(None, [entity.description, condition and f"Required: {condition}{during}"]))


def _instance(row: _Row, view: VerdictsView, context: RunContext) -> str:
    value, name = row["value"], (view.seconds_of or "measured").lower()
    if row["status"] != "fail":
        known = "" if row["coverage"] in (None, 1) else f": known for {_percent(row['coverage'])} of the instance"
        return f"no data {_when(row, context)}{known}"
    if value is None or (view.windows and math.isinf(value)):
        return f"fail {_when(row, context)}{': no response' if view.windows else ''}"
    return f"fail {_when(row, context)}: {name} {value:.7g}{' s' if view.seconds_of else ''}"


def _when(row: _Row, context: RunContext) -> str:
    """Tell the time of a failure, or else of the instance's start: from the container's start, and as a date."""
    (start, end), tick = exact_bounds(row), seconds_in(context.tick.unit)
    if tick is None:
        return f"at tick {start}"
    later, recording = row["failed_after_s"] or 0, stored_bounds(context, row["recording"])
    seconds = start * tick + later
    is_date, is_within = (
        EARLIEST_DATE < seconds < LATEST_DATE,
        recording and recording[0] <= end and start <= recording[1],
    )
    offset = float(start - recording[0]) * tick + later if recording and is_within else seconds
    since = f"{offset:.6f}".rstrip("0").rstrip(".") + " s"
    if not is_date:
        return f"at {since}"
    date = datetime.fromtimestamp(seconds, UTC).isoformat(" ", "milliseconds").replace("+00:00", " UTC")
    return f"at {since} ({date})" if is_within else f"at {date}"


def _percent(share: Any) -> str:
    return f"{math.floor(share * 1000 + 1e-9) / 10:g} %"  # Rounded down, so that too little never reads as enough.
