"""The limits and other requirements at the top of the page."""

from collections.abc import Iterator
from typing import Any

import narwhals as nw
import polars as pl

from impulse.entities.aggregations.verdicts.requirement import STATUSES
from impulse.gold.verdicts import known_status, per_instance
from impulse.html.cards.base import Cards
from impulse.html.cards.events import Events
from impulse.html.cards.failures import Failures
from impulse.html.containers import ID, Containers
from impulse.html.packing import packed, split

_MAX_LISTED = 50_000
_MISSED = ["fail", "no_data"]


class LimitCards(Cards):
    kind, section = "limit", "limits"

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        types = {"status": nw.String, "value": nw.Float64, "coverage": nw.Float64}
        facts = self.results.collect(self.facts(types, lambda _: list(types))).with_columns(known_status())
        of = split(facts.join(containers.rows.select(ID, "slot", "label"), on=ID), "visual_id")
        detailed = per_instance(self.entities)
        failures = Failures(self.results, containers, detailed).cards() if detailed else {}
        has_room = facts["status"].is_in(_MISSED).sum() <= _MAX_LISTED
        for one in self.entities:
            yield {
                "condition": self.views[one.id].condition or one.signal(0)["text"],
                "minCoverage": self.views[one.id].min_coverage,
                "secondsOf": self.views[one.id].seconds_of,
                "instances": failures.get(one.id),
                **_verdicts(of(one.id), _MAX_LISTED // (1 if has_room else len(self.entities))),
            }


def _verdicts(facts: pl.DataFrame, most: int) -> dict[str, Any]:
    status, value = pl.col("status"), pl.col("value")
    counts = {name: (status == name).sum() for name in STATUSES}
    extremes = {"lowest": value.min(), "highest": value.max(), "lowestCoverage": pl.col("coverage").min()}
    totals = facts.group_by("slot").agg(**counts, **extremes).sort("slot")
    missed = facts.filter(status.is_in(_MISSED)).sort("status", ID).head(most)
    return {
        "totals": {name: packed(totals[name]) for name in totals.columns},
        "missed": {
            "slot": packed(missed["slot"], "i4"),
            "label": missed["label"].to_list(),
            "status": missed["status"].to_list(),
            "value": packed(missed["value"]),
            "coverage": packed(missed["coverage"]),
        },
    }
