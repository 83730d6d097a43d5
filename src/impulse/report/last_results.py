"""The results of a report object: its gold tables, or its last pass if that was not written."""

from dataclasses import replace
from typing import TYPE_CHECKING

from impulse.errors import DataError, DefinitionError
from impulse.gold.pinned_silver import PinnedSilver
from impulse.gold.results import Results, results_in
from impulse.report.result_frames import computed_table

if TYPE_CHECKING:
    from impulse.report.report import Report


def results_of(report: "Report") -> Results:
    run = report._run
    if run and run.replaces_gold:
        state, engine = run.resolved.state, run.resolved.query_plan.silver.engine
        pinned_silver = PinnedSilver(report.db, report.solver, report.spark, state)
        return Results(
            report.name,
            engine,
            list(state.tables),
            lambda t: computed_table(run, t),
            state,
            pinned_silver=pinned_silver,
        )
    if report.sink is None:
        raise DefinitionError("This report has no sink and has not run yet. Call run() first.")
    if run and not run.is_written and not run.plan.up_to_date:
        raise DefinitionError("The last pass was incremental and is not in gold yet. Call persist_results() first.")
    found = results_in(report.sink, report.spark, report.db.config.warehouse)
    if found.state and found.state.report_id != report.report_id:
        raise DataError(f"{found.location}_* hold the report {found.name!r}, not {report.name!r}.")
    if run is None:
        note = "The script has not run its report. These are the results that an earlier run stored."
        return replace(found, name=report.name, notes=[*found.notes, note])
    if (
        found.state and found.state.settings == run.resolved.state.settings
    ):  # So its DB and solver are the ones that ran.
        return replace(found, pinned_silver=PinnedSilver(report.db, report.solver, report.spark, found.state))
    return found
