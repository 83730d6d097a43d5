"""Tables and columns come back the same from memory and from disk."""

import polars as pl
import pytest

from impulse.engines.spool import Spool


@pytest.mark.parametrize("budget", [0, 100, 2**20])
def test_reading_between_writes_loses_nothing(budget):
    spool, kept = Spool(budget), []
    for size in (3, 0, 5000, 1):
        frame = pl.DataFrame({"n": range(size)}, {"n": pl.Float64}).with_columns(
            text=pl.lit("ü" * 20), none=pl.lit(None, str)
        )
        kept.append((frame, spool.put(frame.to_arrow()), spool.put_columns(frame)))
        assert kept[0][2](0).to_list() == [0, 1, 2]
    for frame, table, column in kept:
        assert pl.DataFrame(table()).equals(frame)
        assert pl.DataFrame([column(at) for at in range(3)]).equals(frame)
