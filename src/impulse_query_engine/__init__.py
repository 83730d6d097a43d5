"""The import paths of Databricks Labs' Impulse for queries.

## Choosing containers and channels

- **`where(x).where(y)` or `havingTag(a=1, b=2)`.** *Impulse:* Either condition suffices. *Here:* Both must hold. *Why:*
  A further filter should not widen the result.
- **`report.query.where(...).select(...).solve()`, or queries after a run.** *Impulse:* The report keeps the filter;
  queries keep the run's versions. *Here:* Looking changes nothing. *Why:* The next run would delete results.
- **A container with no row in the tag table.** *Impulse:* Left out, even with no tag filter. *Here:* Kept. *Why:*
  Recordings would vanish.
- **`filters` on `channel_tags`, `channel_metrics`, `poi_channels` or `unit_conversion`.** *Impulse:* Ignored. *Here:*
  Applied. *Why:* Excluded data would reach the result.
- **An ad-hoc `where` on tags when no tag table is set, or on a signal.** *Impulse:* Ignored. *Here:* An error. *Why:*
  Excluded data would reach the result.
- **Two values for one tag, or two different rows for one container.** *Impulse:* Either one is used. *Here:* An error.
  *Why:* Runs should repeat.
- **A selector matches several channels, or aliases tie.** *Impulse:* Any one, or in its latest source the lowest id.
  *Here:* An error; `"ambiguous_channels": "lowest_id"` takes the lowest. *Why:* The choice can vary between containers.
- **A selector matches nothing anywhere.** *Impulse:* Empty series, or no rows. *Here:* An error with close names;
  `"unknown_channels": "empty"` allows it. *Why:* A typo would give a report of zeros.
- **Two selectors match one channel.** *Impulse:* The later one is empty. *Here:* Both get it. *Why:* One entity's
  result should not depend on another.
- **Two aliases read one channel in different units.** *Impulse:* An error. *Here:* Each gets its unit. *Why:* One
  entity's result should not depend on another.
- **`a.with_alias(b)` where `a` is missing.** *Impulse:* Empty. *Here:* `b`. *Why:* The data is there.
- **`channel_with_alias` by another column than `channel_alias`.** *Impulse:* Also tested on `channel_metrics`, so empty
  or an error. *Here:* Tested on the mapping only. *Why:* The data is there.
- **`poi_channel` with the wrong `dtype`.** *Impulse:* NaN values. *Here:* An error. *Why:* They mean nothing.
- **`channel` on points, or `poi_channel` on samples.** *Impulse:* One is read as the other. *Here:* An error that names
  the right selector; an empty series if it finds its own kind in other containers. *Why:* They mean nothing.
- **A selector finds km/h in one container and mph in another.** *Impulse:* The values are mixed. *Here:* An error;
  `"mixed_units": "allow"` lifts it. *Why:* The result has no unit.
- **`solve`, for a container with none of the channels.** *Impulse:* No row. *Here:* A row. *Why:* Rows should not
  depend on the other selections.
- **`solve` with no solver; a selection with no alias.** *Impulse:* A solver that cannot read tables; a column named
  `""`. *Here:* The default solver; the expression's text. *Why:* Both should just work.

## Reading samples

- **Integer times.** *Impulse:* Turned into doubles, which are 256 ns apart at epoch nanoseconds. *Here:* Exact. `solve`
  returns longs, except inside numeric point series. Events get `start_ts_exact` and `end_ts_exact`, and in an instance
  id a bound that no double holds is written as an integer. *Why:* Close samples and short instances would collapse.
- **Repeated RLE rows.** *Impulse:* Their time counts twice. *Here:* It counts once. *Why:* Totals would exceed the
  recording.
- **Overlapping or reversed RLE rows.** *Impulse:* Time counts twice, or negatively. *Here:* An error. *Why:* Totals
  would exceed the recording.
- **RAW readings at one instant.** *Impulse:* Any value holds (`RLE`), or a null beats a number (`INTERVAL`). *Here:*
  The lowest value holds. *Why:* Runs should repeat, and a valid reading should count.
- **RAW nulls.** *Impulse:* With `RLE`, each null value is its own sample, and null timestamps stay. *Here:* A null
  value is NaN; a reading without a time is dropped. *Why:* One rule serves both encoders.
- **Units with an offset.** *Impulse:* Factors only, so 20 °C becomes 20 K. *Here:* The optional column
  `conversion_offset`. *Why:* Temperatures would be wrong.
- **An alias's units are not in one group.** *Impulse:* Unconverted values under the new unit's name. *Here:* An error.
  *Why:* Wrong numbers would look right.
- **A unit is in two groups, such as `g`.** *Impulse:* Every sample appears twice. *Here:* The group that holds both
  units is used. *Why:* Wrong numbers would look right.
- **MDF channels of text, bytes or half floats.** *Impulse:* Zeros. *Here:* No readings; half floats are decoded. *Why:*
  Data should not be invented.
- **MDF formula conversions; a channel that cannot be decoded; a run across a partition's edge.** *Impulse:* Unconverted
  values; the channel is only logged; a false gap. *Here:* The formula is applied; an error; no gap. *Why:* Data should
  not go missing.

## Time units

Impulse never knows how long a tick is. On silver without a `time_unit` column, numbers here equal its own. Silver from
`impulse ingest` has that column, and then the following holds.

- **A bare duration, as in `debounce(2e6)`.** *Impulse:* Ticks. *Here:* An error that suggests `"2s"`, unless
  `channel_time_unit` is set. *Why:* The script assumes a tick that may not be silver's.
- **`sum()`, `trapz()`, `cumtrapz()`, `weight_type="time"`.** *Impulse:* Value times ticks. *Here:* An error that points
  to `total()`, unless `channel_time_unit` is set. *Why:* The script assumes a tick that may not be silver's.
- **A duration histogram.** *Impulse:* Ticks, whatever `values_unit` says. *Here:* In `values_unit`, which must be a
  time unit; by default seconds. *Why:* The label must be true.
- **Containers with different ticks.** *Impulse:* Mixed. *Here:* An error. *Why:* Their durations cannot be added.

Where the tick is not declared, a duration histogram stays in ticks, since dashboards may already divide them. It is
labelled with `channel_time_unit` if that is set. Otherwise the label `s` on times above 1e11 causes a warning.

Durations as text or `timedelta`, totals, slopes and edges, and distance histograms from `speed_expr` are additions.

## Expressions

- **`2000 < rpm < 5000`, `and`, `or`.** *Impulse:* One of the conditions is dropped. *Here:* `TypeError`. *Why:* Half
  the condition would vanish.
- **An interval inside another, in `|`, `merge_*`, `debounce` and `end_time`.** *Impulse:* `[0,10) | [2,4)` is
  `[0,4)`. *Here:* `[0,10)`. *Why:* An OR would lose time.
- **Overlapping intervals in `where` or `&`.** *Impulse:* Shared time appears twice. *Here:* Once. *Why:* Totals would
  exceed the recording.
- **`points & intervals`.** *Impulse:* The points at an interval's start. *Here:* The points that are covered. *Why:*
  The order of `&` should not matter.
- **`intervals & points` at the closing instant.** *Impulse:* Without that point. *Here:* With it. *Why:* An edge at the
  last reading would be lost.
- **`start_points()` and `end_points()` of `[0,4), [4,4)`.** *Impulse:* `0, 4` and `4, 4`. *Here:* `0` and `4`. *Why:*
  The condition does not begin again at the end.
- **`diff`, `trapz`, `cumtrapz` and `evenly_spaced` on stored data.** *Impulse:* Go by the joined samples: a step is
  spread over the constant stretch beside it, and a constant signal has no area. *Here:* Go by the readings. A series
  that you build is taken as it is. *Why:* A result should not depend on how it was stored.
- **A last reading that RAW encoding joined to the one before.** *Impulse:* It is lost: no value at that instant.
  *Here:* It counts in `where`, `resample` and operators. *Why:* A result should not depend on how it was stored.
- **`mean()` with NaN samples.** *Impulse:* Their time stays in the divisor. *Here:* It is left out. *Why:* Dropouts
  would pull the mean towards 0.
- **`sum()` and `mean()` of only NaN.** *Impulse:* 0. *Here:* NaN. *Why:* Nothing was measured.
- **`cumtrapz`, `trapz`, `rolling_*` or a reduction of points meets a NaN.** *Impulse:* Everything after it, or around
  it, is NaN. *Here:* It is skipped. *Why:* One dropout would erase the distance driven.
- **`sparse()` on equal values either side of a gap.** *Impulse:* One sample across the gap. *Here:* Two samples. *Why:*
  It would invent data.
- **`resample` of a single sample.** *Impulse:* Unchanged. *Here:* The grid. *Why:* A constant speed would cover no
  distance.
- **A fractional step far from time 0.** *Impulse:* The grid drifts. *Here:* Each point is computed from the step.
  *Why:* Grids should be even.
- **Several readings at one instant.** *Impulse:* Points can be invented or lost, `a - a` need not be 0, and the
  operands' order matters. *Here:* Every reading is kept and paired in order. *Why:* Values should be neither invented
  nor lost.
- **Eager histograms of unaligned series.** *Impulse:* Samples are paired by position. *Here:* By time. *Why:* Values
  from different times would share a cell.
- **Unsorted input to a constructor.** *Impulse:* Wrong matches. *Here:* It is sorted. *Why:* They would go unnoticed.
- **Overlapping or ill-sized input; `where` with a series; `points | intervals`; strings against numbers; aligning with
  an operand that has no values.** *Impulse:* Meaningless results, or an internal error. *Here:* `ValueError` or
  `TypeError`. *Why:* They would go unnoticed.
- **`samples + points` in that order; a point series' `%` and `where`; a list of expressions as an argument.**
  *Impulse:* An error. *Here:* They work. *Why:* They follow from the other rules.
- **`x.alias("a")`.** *Impulse:* Renames `x` itself. *Here:* Returns a named copy; use that. *Why:*
  `x.alias("a"), x.alias("b")` should give two columns.

## Kept on purpose

- `trapz()` and `cumtrapz()` give the last sample before a gap or the end no area, as the trapezoid rule over readings
  does. `total()` is exact for a held signal.
- On RAW data, `channels.filters` remove readings before encoding, so the reading before a removed one is held across
  it.
"""
