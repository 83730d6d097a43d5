"""The limits at the top of the page."""

from typing import Any

import polars as pl

from impulse.html.cards import heading, packed, signal, split
from impulse.html.containers import ID, MAX_SLOTS, Containers
from impulse.report.outcome import Outcome

_STATUSES = ("fail", "no_data", "pass")
_MAX_LISTED = 50_000


def limit_cards(outcome: Outcome, containers: Containers) -> list[dict[str, Any]]:
    if not (rows := outcome.dimension("limit_dimension")):
        return []
    facts = outcome.collect(outcome.scan("limit_fact").select(ID, "visual_id", "status", "value"))
    of = split(facts.join(containers.rows.select(ID, "slot", "label"), on=ID), "visual_id")
    listed = min(MAX_SLOTS, _MAX_LISTED // len(rows))
    order = {key: at for at, key in enumerate(outcome.entities)}
    cards = [
        {
            **heading(outcome, "limit", row),
            "condition": signal(outcome.about("visual_id", row), 0)["text"] or row["condition"],
            **_results(of(row["visual_id"]), listed),
        }
        for row in rows
    ]
    return sorted(cards, key=lambda card: order.get(card["key"], 0))


def _results(facts: pl.DataFrame, most: int) -> dict[str, Any]:
    status, value = pl.col("status"), pl.col("value")
    counts = {name: (status == name).sum() for name in _STATUSES}
    totals = facts.group_by("slot").agg(**counts, lowest=value.min(), highest=value.max()).sort("slot")
    missed = facts.filter(status != "pass").sort("status", ID).head(most)
    return {
        "totals": {name: packed(totals[name]) for name in totals.columns},
        "missed": {
            "slot": packed(missed["slot"], "i4"),
            "label": missed["label"].to_list(),
            "status": missed["status"].to_list(),
            "value": packed(missed["value"]),
        },
    }
