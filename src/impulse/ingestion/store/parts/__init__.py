"""One container from many files. Each part is kept as its readings, and the container is made from all of them.

## One container from many files

`--group-by TAG` joins the files that share that tag's value. The container's `file_name` is the value, and it has the
tags on which its parts agree. Its rows are those that one whole file would give, in whatever order the parts come. So a
pause at a seam is a [dropout](#dropouts) like any other.

- Parts that follow one another give one channel for each name. An overlap of up to 1 s is sorted by time.
- Readings that two parts both have, as after a pre-trigger, count once.
- Of loggers that ran side by side, the container has all channels. If they have other readings of one channel for the
  same time, each gets a channel, with a warning. `group` then has the tag, folder or word of the name that tells the
  loggers apart.
- Channels that differ in unit, type or value table stay separate, with a warning.
- A part that lacks the tag is refused. So are parts with no date: give `--start` if their times count on from file to
  file, or put each one's start into its name.

The rules for [ingesting again](ingest.md#ingesting-again) hold for each part. One that comes late, has grown or is
corrected updates the container, which keeps its id and what `impulse tag` has set. The earlier parts' files need not be
there any more.

- Give `--group-by` for every new part, or put it into a [profile](#profiles). Without it, a new file is a container.
- Files that are containers already become parts with `--replace`. The lowest of their ids stays.
- `impulse remove` with a part's name takes out that part, and with the container's id or name all of them.
- After a kill, reports see the container as it was, and the next ingest finishes it.

The parts' readings are kept in the table `_ingest_parts`, so such a test takes about twice the space. Each change
writes the container anew, with one channel of the whole test in memory.
"""
