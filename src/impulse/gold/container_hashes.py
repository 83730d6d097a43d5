"""Fingerprints of each container's metadata. They are stored, so they must not depend on an engine or its version."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from impulse.garbage import not_collecting
from impulse.gold.record import ContainerState
from impulse.query.planning.plan import QueryPlan
from impulse.query.silver.tables import CHANNEL_KEY

Words = NDArray[np.uint64]


@not_collecting()
def container_states(plan: QueryPlan, inputs: Sequence[int]) -> dict[str, ContainerState]:
    ids = plan.population["container_id"]
    rows = _row_hashes(plan.population)
    if plan.silver.has("container_tags"):
        tags = plan.silver.container_tags.join(plan.population, on="container_id", how="semi").unique()
        np.add.at(rows, _positions(tags["container_id"], ids), _row_hashes(tags))
    matched = plan.candidates.join(plan.channel_details, on=CHANNEL_KEY, how="left", suffix=" stored")
    bindings = np.zeros((len(ids), len(inputs)), "<u8")
    for part in (matched.unique(), plan.bindings.select("container_id", "input", "member", "scale", "offset")):
        at = _positions(part["container_id"], ids), _positions(part["input"], pl.Series(inputs, dtype=pl.Int64))
        np.add.at(bindings, at, _row_hashes(part))
    states = map(ContainerState, rows.view(np.int64).tolist(), map(np.ndarray.tobytes, bindings))
    return dict(zip(map(str, ids), states, strict=True))


def _positions(values: pl.Series, among: pl.Series) -> NDArray[np.int64]:
    if values.is_empty():
        return np.empty(0, np.int64)
    return values.replace_strict(among, pl.int_range(len(among), eager=True), return_dtype=pl.Int64).to_numpy()


def _row_hashes(rows: pl.DataFrame) -> Words:
    """A null adds nothing, so a column that is added for other containers changes no hash."""
    total = np.zeros(len(rows), np.uint64)
    for column in rows:
        if column.null_count() < len(column):
            name = f"{column.name.removesuffix(' stored')}: {_meaning(column.dtype)}"
            seed = np.uint64(xxhash.xxh3_64_intdigest(name.encode()))
            total[column.is_not_null().to_numpy()] += _mix(_words(column.drop_nulls()) ^ seed)
    return _mix(total)


def _meaning(kind: pl.DataType) -> str:
    """Tell apart the types whose values can have equal words, as a timestamp and its microseconds do."""
    if isinstance(kind, pl.Datetime):
        return "instant" if kind.time_zone else "local time"
    return "float" if kind.is_float() else ""


def _words(column: pl.Series) -> Words:
    if isinstance(column.dtype, pl.Datetime):
        column = column.dt.epoch("us")
    if column.dtype.is_float():
        return column.cast(pl.Float64).fill_nan(np.nan).to_numpy().view(np.uint64)
    if column.dtype.is_integer():
        return np.asarray(column.to_numpy(), np.uint64)
    if column.dtype == pl.String and len(distinct := column.unique()) < len(column):
        return _words(distinct)[_positions(column, distinct)]
    return np.array([xxhash.xxh3_64_intdigest(repr(value).encode()) for value in column.to_list()], np.uint64)


def _mix(words: Words) -> Words:
    """The last step of SplitMix64, so that sums of hashes do not cancel."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
