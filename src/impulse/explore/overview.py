"""A fleet at a glance: its recordings with their tags, gaps and faults, and its channels."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property

import polars as pl

from impulse.engines.protocol import Id
from impulse.errors import DataError
from impulse.explore import names
from impulse.explore.explorer import Explorer
from impulse.explore.times import DATETIME, SECOND, extent_of
from impulse.ingestion import health
from impulse.ingestion.catalog import Catalog
from impulse.ingestion.tables import CONTAINERS, SCHEMAS
from impulse.series.ticks import EARLIEST_DATE

TAG_PREFIX = "tag:"
_NO_TAGS = {*SCHEMAS[CONTAINERS].names, "_created_at"}
_NAMING = ["channel_name", "group", "unit", "value_type"]
_ID = pl.col("container_id")


class FleetOverview:
    """The recordings and channels of an `Explorer` as they are now, in memory, to be filtered again and again.

    Gaps and faults are first those that ingest noted, which costs no reading of samples. `check` adds NaN.
    """

    def __init__(self, db: Explorer) -> None:
        self._db, self._reading = db, db._schema.read()
        self.is_checked = False
        self.warnings: list[str] = []  # Why something is not known.
        stored = self._reading.containers_with_tags()
        self.tag_keys = [one.name for one in stored if _is_tag(one)]
        self._rows = stored.select(
            "container_id",
            name=pl.coalesce(_column(stored, "file_name", pl.String), pl.format("Container {}", _ID)),
            path=_column(stored, "file_path", pl.String),
            **self._times(stored),
            channels=_column(stored, "num_channels", pl.Int64),
            gaps=pl.lit(None, pl.Int64),
            faults=pl.lit(None, pl.Int64),
            **{TAG_PREFIX + key: pl.lit(stored[key]) for key in self.tag_keys},
        )
        with suppress(DataError):  # Its tables or columns have other names.
            if (noted := health.noted_counts(self._catalog)) is not None:
                self._set_counts(noted)

    def __len__(self) -> int:
        return len(self._rows)

    def recordings(
        self,
        text: str = "",
        *,
        tags: Mapping[str, Sequence[str]] | None = None,
        first_day: date | None = None,
        last_day: date | None = None,
        among: Iterable[Id] | None = None,
    ) -> pl.DataFrame:
        """Return a row per recording that fits, in the order of the ids.

        Each word of `text` must be in its name, id or tags, in any letter case. Of each key in `tags` it must have one
        of the values. It must run at some time from `first_day` to the end of `last_day`, in UTC.

        The columns are `container_id`, `name`, `path`, `start`, `duration_s`, `channels`, `gaps` (in the channel that
        has most), `faults` (channels with one), and `tag:KEY` for each tag. What is not known is null, as is the start
        of a recording without a date.
        """
        wanted = _has_words(text, "name", "container_id", *(TAG_PREFIX + key for key in self.tag_keys))
        for key, values in (tags or {}).items():
            wanted.append(self._tag(key).is_in(list(values)))
        if first_day:
            # It ends just before its stop, so one that stops at midnight does not run on the next day.
            length = (pl.col("duration_s").fill_null(0) * SECOND - 1).clip(0).cast(pl.Duration("ns"))
            wanted.append((pl.col("start") + length).dt.date() >= first_day)
        if last_day:
            wanted.append(pl.col("start").dt.date() <= last_day)
        if among is not None:
            wanted.append(_is_among(among))
        return self._rows.filter(*wanted) if wanted else self._rows

    def tag_values(self, most: int = 200) -> dict[str, list[str]]:
        """Return each tag's values, sorted. Of a tag with more than `most`, the commonest."""
        values = {key: self._rows.select(self._tag(key).alias("value")).drop_nulls() for key in self.tag_keys}
        counted = {key: rows.group_by("value").len() for key, rows in values.items()}
        return {
            key: sorted(rows.sort("len", "value", descending=[True, False])["value"].head(most))
            for key, rows in counted.items()
        }

    def shared_tags(self, ids: Iterable[Id]) -> dict[str, str | None]:
        """Return the tags that any of these recordings has. Where they differ, or some lack it, the value is None."""
        rows = self.recordings(among=ids)
        values = {key: rows.select(self._tag(key)).to_series().unique() for key in self.tag_keys}
        return {key: own[0] if len(own) == 1 else None for key, own in values.items() if own.count()}

    def channels(self, text: str = "", *, prefer: Iterable[Id] = ()) -> pl.DataFrame:
        """Return the rows of `Explorer.channels` that have each word of `text` in their name, group, unit or texts.

        `container_id` is a recording that has the channel: the last among `prefer`, or else the last of all.
        """
        searched = ("channel_name", "group", "unit", pl.col("texts").list.join(" "))
        example = _ID.filter(_is_among(prefer)).max().fill_null(_ID.max())
        examples = self._reading.channels.group_by(_NAMING).agg(example)
        rows = self.totals.filter(pl.lit(True), *_has_words(text, *searched))
        return rows.join(examples, _NAMING, how="left", nulls_equal=True, maintain_order="left")

    def channels_of(self, container_id: Id) -> pl.DataFrame:
        """Return the rows of `RecordingView.channels`, reading no sample."""
        return self._reading.narrowed(container_id).channel_totals().drop("containers")

    def findings_of(self, container_id: Id) -> pl.DataFrame:
        """Read a recording's samples, and return its rows of `impulse check --json`, with the words as `findings`."""
        found = health.findings(self._catalog, [container_id])
        return found.with_columns(findings=pl.Series(map(health.in_words, found.to_dicts()), dtype=pl.String))

    def signal_for(self, name: str, group: str | None) -> str:
        """Return what to type for a channel: its name, or a formula if only the group tells it from others."""
        if group is None or name not in self._shared_names:
            return name
        is_points = self._reading.channel_names[name]
        return names.channel_of(self._reading, is_points, channel_name=name, group=group).formula()

    def check(self) -> None:
        """Read all samples, as `impulse check` does. `gaps` and `faults` are then its counts."""
        self._set_counts(health.counts(health.findings(self._catalog)))
        self.is_checked = True

    @cached_property
    def file_bytes(self) -> int | None:
        """The size of the files that were ingested, which says how long `check` takes. None if it is not known."""
        sizes = self._reading.containers.get_column("file_size", default=None)
        return None if sizes is None or sizes.has_nulls() else int(sizes.sum())

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self._reading.name, self._db._schema.db.config.warehouse)

    @cached_property
    def totals(self) -> pl.DataFrame:
        """The rows of `Explorer.channels`."""
        return self._reading.channel_totals().drop_nulls("channel_name")

    @cached_property
    def _shared_names(self) -> set[str]:
        return set(self.totals.filter(pl.col("group").n_unique().over("channel_name") > 1)["channel_name"])

    def _tag(self, key: str) -> pl.Expr:
        return _column(self._rows, TAG_PREFIX + key, pl.String)

    def _set_counts(self, counts: pl.DataFrame) -> None:
        ids = self._rows.select("container_id")
        own = ids.join(counts.cast(ids.schema), "container_id", how="left", maintain_order="left")
        self._rows = self._rows.with_columns(own["gaps"].fill_null(0), own["faults"].fill_null(0))

    def _times(self, stored: pl.DataFrame) -> dict[str, pl.Expr]:
        bounds = stored.select(pl.selectors.by_name("container_id", "start_ts", "stop_ts", require_all=False))
        try:
            unit, settings = self._reading.time_unit, self._reading.settings
            extents = [extent_of(row, unit, settings)[:2] for row in bounds.iter_rows(named=True)]
        except DataError as error:
            self.warnings.append(str(error))
            extents = [(None, None)] * len(stored)
        start, stop = (pl.lit(pl.Series([one[at] for one in extents], dtype=pl.Int64)) for at in (0, 1))
        dated = pl.when(start > int(EARLIEST_DATE) * SECOND).then(start)
        return {"start": dated.cast(DATETIME), "duration_s": (stop - start) / SECOND}


def _is_tag(column: pl.Series) -> bool:
    is_plain = not column.dtype.is_nested() and column.dtype not in (pl.Binary, pl.Duration)
    return column.name not in _NO_TAGS and is_plain and column.count() > 0


def _column(rows: pl.DataFrame, name: str, kind: type[pl.DataType]) -> pl.Expr:
    return (pl.col(name) if name in rows else pl.lit(None)).cast(kind, strict=False)


def _is_among(ids: Iterable[Id]) -> pl.Expr:
    """An id may come as text, as from an address."""
    return _ID.cast(pl.String).is_in([str(one) for one in ids])


def _has_words(text: str, *columns: str | pl.Expr) -> list[pl.Expr]:
    whole = pl.concat_str(*columns, separator="\n", ignore_nulls=True).str.to_lowercase()
    return [whole.str.contains(word, literal=True) for word in text.lower().split()]
