"""What can be added up of the containers that gold keeps although silver lacks them."""

from dataclasses import replace

import narwhals as nw

from impulse.engines.protocol import Frame
from impulse.errors import listing, warn
from impulse.gold.freshness import outdated_kept
from impulse.gold.results import Results
from impulse.query.silver.table import find_column


def without_outdated(results: Results, table: str | None = None) -> Results:
    """Leave out the entities that the report no longer has, and kept containers whose rows do not fit its definitions.

    Those containers go as a whole, so that every sum is about the same containers. The page gets a note
    on that. With the name of a `table`, it is a warning.
    """
    if not (state := results.state) or not state.kept:
        return results
    outdated, names = outdated_kept(state)

    def frame(table: str) -> Frame:
        rows = results.scan(table)
        if column := find_column("container_id", rows.collect_schema()):
            rows = rows.filter(~nw.col(column).cast(nw.String).is_in(outdated)) if outdated else rows
        elif own := [state.entities[key] for key, one in results.entities.items() if one["table"] == table]:
            rows = rows.filter(nw.col(own[0].id_column).is_in([entity.id for entity in own]))
        else:
            rows = rows.head(0)
        return rows.to_native()

    note = (
        f"{table or 'This page'} leaves out {len(outdated):,} of the kept containers ({listing(outdated, 5)}), because "
        f"they have no results for {listing(sorted(names), 5)} as now defined. `impulse export` writes their rows."
    )
    if outdated and table:
        warn(note)
    notes = [*results.notes, note] if outdated and not table else results.notes
    return replace(results, frame=frame, notes=notes, _dimensions={})
