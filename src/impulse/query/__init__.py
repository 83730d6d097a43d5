"""From config and selectors to evaluated containers.

## When a selector finds nothing, or too much

All keywords of a selector must match. They are columns of `channel_metrics` or, with a `channel_tags_table`, tags. The
keys below belong to [`solver_config`](config.md#solver_config).

- **Nothing in this container**, or a channel without rows, gives an empty series.
- **Nothing in any container**, even with all filters off, is an error with the closest names.
  `"unknown_channels": "empty"` allows it.
- **Several channels in a container**, or for a set two of one name, are an error that says how they differ.
  `"ambiguous_channels": "lowest_id"` takes one.
- **Channels in different units**, without `to`, are an error that names them. Spellings of one unit, such as `rpm` and
  `1/min`, agree. `"mixed_units": "allow"` allows it.
- **Only channels of the other kind**, such as points for `channel`, are an error that names the right selector.

## How units are read

[`to(unit)`](expressions.md#signalto) converts a selector or a set, so call it before you compute. The page, plots and
exports show the new unit, and a container whose stored unit changes is recomputed. The factors are
[Pint](https://pint.readthedocs.io)'s, unless one group of your [unit table](#aliases-and-units) holds both spellings.
An alias converts first, and `to` goes on from there.

- `kph`, `km/hr`, `KM/H`, `N·m`, `m/s^2`, `l/100km`, `kpa` and `0.1 V` are what an engineer means. Letter case counts
  where it makes another unit, as in `mW` and `MW`.
- `°C`, `degC`, `Grd C`, `°F` and `K` are temperatures, with their offsets.
- `rpm`, `U/min`, `1/min` and `Hz` count revolutions, so `rad/s` differs from them by 2π.
- `C`, `F`, `g` and `lb` have the meaning that fits the other unit: `g` is a gram beside `kg`, and 9.80665 m/s² beside
  `m/s²`.
- `hp` is 745.7 W, and `PS` is 735.5 W.
- `MV`, `mw`, `gal`, `mpg`, `ton`, `nm` as a length, and `1/s` beside `rpm` are refused, since each can mean two units.
  So are `psig`, `dB`, other unknown text, and no unit. The error names the channel and its container, and `assume` says
  what the logger meant.

## The tables that a report reads

These are the internal column names; case is ignored. Keys are bold. Only the first three tables must exist.

- `container_metrics` needs **container_id**. Also read are `start_ts`, `stop_ts`, `time_unit`, `project_id`, and any
  column that you name.
- `channel_metrics` needs **container_id** and **channel_id**. Also read are `unit`,
  [`value_texts`](series.md#which-texts-a-signal-has),
  [`sample_count` or `original_sample_count`](series.md#readings-and-samples), the join keys of aliases, and any column
  that a selector names.
- `channels` needs `container_id`, `channel_id`, `value`, and `tstart` and `tend` (RLE) or `timestamp` (RAW). It may
  have `is_plausible`.
- `container_tags` needs **container_id**, **key** and `value`. It may have `project_id`.
- `channel_tags` needs **container_id**, **channel_id**, **key** and `value`.
- `poi_channels` needs `container_id`, `channel_id`, `timestamp`, and `value_double` or `value_string`.
- `channel_mapping` needs `channel_alias` and the join keys. It may have `priority`, `source_unit`, `target_unit` and
  `project_id`.
- `unit_conversion` needs **group_id**, **unit** and `conversion_factor`. It may have `conversion_offset`.

In all of them:

- An id is an integer in all tables, or a string in all. A `channel_id` need only be unique within its container.
- Times are integers or floats, in one [unit](series.md#durations-and-ticks) and from any origin.
- A `value` is any number or a boolean, and is read as a double. Null is NaN.
- Row order, partitioning, deletion vectors and column mapping change no result.
- Repeated rows count once, except points. Different rows under one key are an error if a query uses them. So are
  samples that overlap, are reversed or lack a bound.
- Rows of a container or channel that the metrics tables do not list are ignored.

Each table is checked before a sample is read. The error names the table, what it lacks and what it has.
`impulse.schema` has the usual columns as Spark `StructType`s, such as `CHANNELS_SCHEMA`.

## RAW data

With `"data_type": "RAW"`, each channel's readings become samples in these steps:

1. Readings without a timestamp are dropped, and repeats count once.
2. Each lasts until the next, however late that is. The last has zero length. Of several at one instant, the smallest is
   the one that lasts.
3. With `drop_implausible_data`, a reading whose `is_plausible` is false or null leaves a gap.
4. Touching neighbours of equal value are joined, unless `raw_encoder` is `"INTERVAL"`.

| Readings, as time:value (`!` is implausible) | `INTERVAL` | `RLE` |
|---|---|---|
| `0:1, 4:1, 6:2` | `[0,4)=1, [4,6)=1, [6,6)=2` | `[0,6)=1, [6,6)=2` |
| `0:1, 4:9!, 6:1, 8:1` | `[0,4)=1, [6,8)=1, [8,8)=1` | `[0,4)=1, [6,8)=1` |

## Aliases and units

A row of `channel_mapping` offers a channel for an alias. In each container, the offer with the lowest `priority` among
the channels that it has wins; nulls come last, and a tie is an error. The mapping joins `channel_metrics` on
`join_keys`, and a null key joins nothing. `query.channel_with_alias(channel_alias="speed")` selects through it.

An alias converts if there is a unit table, and `source_unit` and `target_unit` in the mapping.
[`to`](#how-units-are-read) needs neither.

- The source unit is the channel's `unit` or, if it has none, the mapping's `source_unit`.
- Values stay as they are if the two units are equal or one is missing. Otherwise exactly one group must hold both, and
  each spelling of a unit needs its own row.
- A row means `base = value * conversion_factor + conversion_offset`. With kelvin as the base, °C has the factor 1 and
  the offset 273.15. Factors must be positive and finite.

A report writes what each alias resolved to into `channel_mapping_resolution_dimension`.

## Calculated channels as a source

With `"calculated_channels": {"emit_channel_metrics": true}`, three gold tables of one report are the source of another.
Selectors then name the keys of a channel's `identity`.

| Key of `source` | Table |
|---|---|
| `container_metrics_table` | `{prefix}_measurement_dimension`, or silver's own, which also declares the tick |
| `channel_metrics_table` | `{prefix}_calculated_channel_metrics` |
| `channels_uri` | `{prefix}_calculated_channel_fact` |
"""
