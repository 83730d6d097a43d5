"""The import paths of Databricks Labs' Impulse for reports.

## What is the same

Configs and scripts that were written for Databricks Labs' Impulse run here with their imports as they are. Below is
each place where the result differs, and why. What it says of Impulse comes from its source, tests, manual and published
results, not from running it.

`impulse_reporting`, `impulse_query_engine` and `impulse_data_sources` only pass on names from `impulse`, so this
package cannot share an environment with Databricks' own. One name differs: the query engine's `CalculatedChannel` is
`impulse.CalculatedSelection`. Impulse's solver plumbing on expressions (`build`, `get_selector_expr`, `as_dict`,
`from_dict`) does not exist here.

Event, aggregation, channel and instance ids equal Impulse's. `definition_hash` and `config_hash` do not, and the first
incremental run on gold that Impulse wrote recomputes everything.

## Setting up

- **Spark and a workspace client.** *Impulse:* Required; calls send telemetry. *Here:* Optional, and nothing is sent.
  Without Spark, tables live in a warehouse folder. *Why:* It should run on a laptop.
- **An unknown config key.** *Impulse:* Ignored in most sections. *Here:* An error everywhere, with close names. *Why:*
  `tag_filter` for `tag_filters` would switch the filter off.
- **A table, or a custom DB's frame, with a missing or ill-typed column.** *Impulse:* Fails late inside Spark, or
  computes something wrong; even an RLE table passes as `RAW` under `INTERVAL`. *Here:* An error before any sample is
  read. *Why:* The cause is otherwise hard to find.
- **Bad bin edges, `weight_type` or statistic names; repeated `channel_names` for point values.** *Impulse:* An error in
  mid-run, if data reaches it; duplicate keys. *Here:* An error in the constructor. *Why:* A long run should not fail
  late.

## Events and aggregations

- **The statistic and the KPI `mean` with NaN samples.** *Impulse:* Their time stays in the divisor. *Here:* It is left
  out. *Why:* Dropouts would pull the mean towards 0.
- **A NaN weight in a histogram.** *Impulse:* Its bin is null, and in one dimension all higher bins too. *Here:* The
  piece adds nothing. *Why:* One bad reading would erase valid bins.
- **A distance histogram, or `math_fct_for_weights="diff"`, within an event.** *Impulse:* The increment at the start of
  each instance is lost. *Here:* Increments are taken before the event cuts. *Why:* Short instances would lose much of
  their distance.
- **An odometer is reset, or wraps.** *Impulse:* Negative distance. *Here:* The decrease adds nothing. *Why:* One reset
  would cancel a lifetime.
- **Values outside a histogram's edges.** *Impulse:* Counted nowhere. *Here:* The same bins, and
  `histogram_outside_fact`. *Why:* Shares would hide them.
- **Whole-series statistics on RAW data.** *Impulse:* The last reading is ignored unless another input ends later; a
  lone reading gives no rows. *Here:* It counts. *Why:* The maximum can be the last reading.
- **Overlapping instances of a sequence.** *Impulse:* Shared time counts repeatedly, and distorts `mean` and `median`.
  *Here:* It enters a histogram once, and each instance has its own statistics. *Why:* Totals would exceed the
  recording.
- **Equal instants, or chains with equal spans.** *Impulse:* Several rows under one key. *Here:* One row. *Why:* Joins
  would multiply rows.
- **A container that lacks an entity's channels.** *Impulse:* Zero rows or no rows, depending on the batch. *Here:*
  Always rows of zeros or nulls. *Why:* Batch size should not change a result.
- **Windows that miss all samples because the bounds are in another unit.** *Impulse:* Null statistics. *Here:* The
  same, with a warning that names the settings. *Why:* The cause is otherwise invisible.
- **Two aggregations with one name, or two names with one id.** *Impulse:* An obscure error, or their rows mix. *Here:*
  An error that names both. *Why:* Mixed rows go unnoticed.
- **Two reports with one table prefix.** *Impulse:* Each overwrites the other. *Here:* An error, unless
  `take_over_prefix=True`. *Why:* Data would be lost.
- **Two reports in one schema.** *Impulse:* A run drops all temporary tables there. *Here:* Only its own. *Why:* Data
  would be lost.

## Incremental runs

Here an incremental run, or a rerun after a crash, always leaves what a full run would write. That is the reason for
each of these.

- **The body of a UDF changes, or a helper or closure of a custom statistic.** *Impulse:* Old containers keep old
  numbers. *Here:* Recomputed.
- **`weight_type`, `math_fct_*` or the histogram's class changes; an aggregation's event is renamed.** *Impulse:* Old
  numbers or ids stay. *Here:* Recomputed.
- **Reading settings, tags, the mapping, the unit table, `measurement_dimensions` or `calculated_channels` change.**
  *Impulse:* Containers in gold are not revisited. *Here:* The affected rows are recomputed.
- **Silver changes during a run, with an older stamp or with none; the last-modified column is missing.** *Impulse:* The
  change is missed for good. *Here:* Found through the metadata and the Delta log.
- **A container leaves silver or the filters; an entity leaves the report or changes its name.** *Impulse:* The old rows
  remain. *Here:* They are deleted. Filters that match nothing, and rows of Impulse's whose silver is gone, need
  `missing_containers`.
- **A function reads a file, a database or the clock.** *Impulse:* Old containers keep old numbers. *Here:* Recomputed
  on every run, unless it has a `version`.
- **An alias resolves differently than before, or is read by calculated channels alone; a calculated channel becomes
  empty.** *Impulse:* The resolution or metrics table is stale. *Here:* Both match the facts.
- **A crash between two table writes.** *Impulse:* Some tables never catch up. *Here:* The rerun redoes all that was
  pending.
"""
