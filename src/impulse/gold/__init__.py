"""What a run leaves behind, and reading it back.

## Full or incremental

After any change to silver, to the definitions or to the config, and after a crash at any point, an incremental run
leaves gold equal to that of a fresh full run, apart from `_created_at`, the order of rows and tables that are left over
empty. The exceptions are [what a run cannot see](#what-a-run-cannot-see) and
[kept containers](#containers-that-silver-lacks).

The first of these that applies decides which kind a run is:

1. Without a sink, it is full.
2. Without a `measurement_dimension` table it is full, unless `incremental.enabled` and `max_containers_per_batch` are
   both set. Then it goes [batch by batch](#batches).
3. `incremental.enabled` decides, if the config has that section.
4. Otherwise the argument `is_incremental` does, and `None` means full.

A full run replaces the rows and the columns of every gold table, but for those of kept containers.

## What is recomputed

- **An entity, for every container,** if it is new or renamed, its definition changed, or `full_recalculation` lists it.
  A definition includes [its functions](expressions.md#when-a-function-counts-as-changed).
- **A container, for every entity,** if it is new; if its metrics, its tags, the channels that the report reads, their
  aliases or their unit factors changed; if the Delta log of `channels` or `poi_channels` shows that a file with rows of
  it was added or removed; or if its last-modified value is later than gold's.
- **Everything,** if a setting that affects reading changed: `source`, `data_type`, `raw_encoder`,
  `drop_implausible_data`, the solver or the DB with their code and config, or the time unit. Also if a new release of
  Impulse corrects a number, if a table of samples was created anew, or if its log has expired since the last run, which
  takes 30 days by default.

The rows of an entity or a container are replaced as a whole. Those of a container that was deleted or no longer passes
the filters, and of an entity that was removed, are deleted. When the last entity of a kind goes, its tables stay, with
no rows. If something else changes or drops a gold table, the next run restores it.

Labels (`desc`, units, `attributes`, page numbers) and `measurement_dimensions` are updated without reading a sample.
The exception is a duration histogram's `values_unit`, where it decides the numbers.

A rerun with nothing changed reads no samples and commits nothing. New containers leave the existing rows untouched.
Compacting silver or gold changes nothing.

## What a run cannot see

- **Samples appended behind a custom DB that overrides `channels`, and any change behind a view.** No log tells whose
  rows they are, so the container's last-modified value (`silver_last_modified_column`) stands in, and the plan notes
  it. Set a new value whenever you add to a container. Those without one are recomputed, and so are all if the DB's
  tables were changed by anything but appends.
- **What a function with a `version` reads from outside.** Change the version along with it.

## Batches

With `query_engine.max_containers_per_batch`, `run()` takes that many changed containers at a time, in ascending order
of id, and commits each batch. An interrupted run loses that batch, and the containers that shared files of gold with
rows which it had replaced. A changed entity is brought up to date across gold along with the first batch.

A last-modified value in the future flags its container on every run. Such containers come last and are computed once;
the run then warns that there is no forward progress. Gold is complete.

## Crashes

Before a batch writes a table, it marks what it will change as pending in the [run record](tables.md#the-run-record),
and it clears the marks after the last table. The next run redoes whatever is pending, even if the change was taken back
in the meantime. It also recomputes the containers whose files were touched since the marks were set, so an edit by hand
after a crash is undone like any other.

Each table changes in one commit per batch, so a reader never sees half a table. During a run or after a crash, it may
see one table ahead of another.
"""
