"""The columns of gold, as one entity of each kind declares them, beside each table's keys and what its columns mean."""

import pyarrow as pa

import impulse
from manual.reference.markdown import blocks, table

# The keys besides `container_id`, and a remark. A dimension table that is not listed has its id as its key.
_BINS = "visual_id bin_id"
_CELLS = "visual_id x_bin_id y_bin_id"
_TABLES = {
    "event_instance_fact": ("event_instance_id event_id", ""),
    "event_measured_fact": ("event_id", "As `measured_fact`, for events."),
    "histogram_fact": (_BINS, ""),
    "histogram2d_fact": (_CELLS, ""),
    "histogram_outside_fact": (
        "visual_id",
        "The weight below the first edge, above the last, and outside in all. With two axes, only the last is filled. "
        "Level crossings have no row.",
    ),
    "measured_fact": (
        "visual_id channel_name",
        "Only with an `Exposure`: a row for each container that has the channels of an aggregation which can be "
        "scaled. `channel_name` is that of statistics, or else null.",
    ),
    "profile_fact": (_BINS, ""),
    "profile2d_fact": (_CELLS, ""),
    "profile_outside_fact": ("visual_id", "The time that no bin holds."),
    "exposure_fact": ("visual_id", ""),
    "stats_aggregator_fact": ("visual_id channel_name event_instance_id aggregation_label", ""),
    "overlay_fact": (
        "visual_id instance cell",
        "`instance` counts from 0 in each container. `offset_s` and `value` are those of the cell's start, `lowest` "
        "and `highest` are within the cell, and it is `complete` if the signal is known throughout.",
    ),
    "state_duration_fact": ("visual_id state", "`state_value` is the state's least code, and null for a text channel."),
    "transition_fact": ("visual_id from_state to_state", "Each state that occurs also has a row to itself, with 0."),
    "spectrum_dimension": ("visual_id", "`values_unit` is that of the signal."),
    "spectrum_fact": (
        "visual_id frequency",
        "`frequency` is in Hz. A group's density is `sum(density * segments) / sum(segments)` at each frequency.",
    ),
    "calculated_channel_fact": ("channel_id tstart", "Samples of no length may share a `tstart`."),
    "calculated_channel_metrics": (
        "channel_id",
        "Only with `emit_channel_metrics`. After `channel_id` it has a column per identity key, and the "
        "`attribute_columns`. The last columns are the `kpis`.",
    ),
    "limit_fact": (
        "visual_id",
        "`status` is the [verdict](entities.md#verdicts-and-coverage). With instances, the value is that of the worst, "
        "and the coverage that of the trigger.",
    ),
    "limit_instance_fact": (
        "",
        "`coverage` is the known share of the instance. Of an `Always` that failed, `failed_after_s` and "
        "`failed_for_s` are the stretch in which its tolerance ran out.",
    ),
}
_FROM_SILVER = """### `measurement_dimension`

The config's `measurement_dimensions` with silver's types, and `config_hash`, an int. **container_id** is its key, if
listed.

### `channel_mapping_resolution_dimension`

Which channel each alias stood for: **container_id**, **channel_id**, the join keys of `channel_metrics`,
**channel_alias**, priority, and source_unit and target_unit if units are converted."""
_WORDS = {"int32": "int", "int64": "long", "bool": "boolean", "large_string": "string"}


def _entities() -> list[impulse.Entity]:
    x, bins = impulse.formula("x"), [0, 1]
    assert isinstance(x, impulse.Signal)
    return [
        impulse.BasicEvent("a", x > 0),
        impulse.HistogramDuration("a", x, bins),
        impulse.Histogram2DDuration("a", x, x, bins, bins),
        impulse.Profile("a", x, x, bins),
        impulse.Profile2D("a", x, x, x, bins, bins),
        impulse.Exposure("a", x.max(), "km", 1),
        impulse.StatsAggregator("a", [x], ["x"], ["max"]),
        impulse.Overlay("a", x, x.rising_edges(), "1s", "1s"),
        impulse.StateDuration("a", x),
        impulse.Transitions("a", x),
        impulse.Spectrum("a", x),
        impulse.CalculatedChannel("a", x, {"channel_name": "a"}),
        impulse.Always("a", x > 0, x > 1),
    ]


def tables() -> str:
    context = impulse.RunContext(channel_time_unit="ns", kpis=impulse.CalculatedChannels().kpis, has_exposure=True)
    entries = {}
    for entity in _entities():
        name = entity.dimension_table
        keys, remark = _TABLES.get(name, (entity.id_column, ""))
        entries[name] = _entry(name, entity.dimension_columns, keys.split(), remark)
        for name, facts in entity.stored_tables(context).items():
            keys, remark = _TABLES[name]
            entries[name] = _entry(name, facts.columns, ["container_id", *keys.split()] if keys else [], remark)
    assert set(_TABLES) <= set(entries), set(_TABLES) - set(entries)
    return blocks("## The columns of gold", "Keys are **bold**.", _FROM_SILVER, *entries.values())


def _entry(name: str, columns: pa.Schema, keys: list[str], remark: str) -> str:
    assert set(keys) <= set(columns.names), f"{name} lacks one of {keys}."
    rows = [(f"**{one.name}**" if one.name in keys else one.name, _type(one.type)) for one in columns]
    return blocks(f"### `{name}`", remark, table(("Column", "Type"), rows))


def _type(kind: pa.DataType) -> str:
    if pa.types.is_map(kind):
        return "map"
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return f"array of {_type(kind.value_type)}"
    return _WORDS.get(str(kind), str(kind))
