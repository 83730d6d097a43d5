import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import impulse
from impulse import Intervals, PointsInTime, PointsInTimeSeries, SampleSeries
from impulse.errors import DataError
from impulse.series.thinning import line_of
from tests.page.drives import speeding, two_drives


def test_each_type_plots():
    line = SampleSeries([0, 1000, 5000], [1000, 2000, 6000], [1, np.nan, 3], time_unit="ms").plot().data[0]
    assert_array_equal([line.x, line.y], [[0, 1, 1, 5, 6, 6], [1, 1, np.nan, 3, 3, np.nan]])
    assert list(Intervals([0, 5], [2, 9]).plot().data[0].x) == [0, 2, 2, 5, 9, 9]
    assert PointsInTime([1_700_000_000], time_unit="s").plot().data[0].x[0] == np.datetime64("2023-11-14T22:13:20")
    figure = PointsInTimeSeries([2**60, 2**60 + 1], ["<b>", "$x$"]).plot("<i>")
    assert (list(figure.data[0].x), list(figure.data[0].y)) == ([0, 1], ["&lt;b&gt;", "&#36;x&#36;"])
    assert figure.layout.title.text == "&lt;i&gt;"
    for kind in (SampleSeries, Intervals, PointsInTime, PointsInTimeSeries):
        assert kind.empty().plot().layout.title.subtitle.text == "Empty"


def test_a_long_series_is_thinned_and_says_so():
    values = np.zeros(200_000)
    values[[12_345, 12_346]] = 9, -9
    figure = SampleSeries.from_timestamps(np.arange(200_000), values).plot()
    assert len(figure.data[0].y) <= 10_002
    assert (np.nanmin(figure.data[0].y), np.nanmax(figure.data[0].y)) == (-9, 9)
    assert "of 200,000 are drawn" in figure.layout.title.subtitle.text


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.integers(1, 9), st.integers(-9, 9) | st.just(np.nan)), min_size=1, max_size=60
    )
)
def test_thinning_keeps_the_extremes_and_never_draws_across_a_gap(rows):
    gaps, lengths, values = np.array(rows).T
    ends = np.cumsum(gaps + lengths)
    series = SampleSeries(ends - lengths, ends, values)
    times, drawn, *_ = line_of(series, 3)
    real = drawn[~np.isnan(drawn)]
    assert_array_equal([real.min(), real.max()] if len(real) else np.nan, [series.min(), series.max()])
    covered = {
        at for start, end, value in series.get_data() if not np.isnan(value) for at in range(int(start), int(end))
    }
    for start, end, value in zip(times, times[1:], drawn, strict=False):
        assert np.isnan(value) or covered >= set(range(int(start), int(end)))


def test_series_table_and_display(fleet):
    two_drives(fleet)
    report = speeding(fleet, event="<b>fast")
    speed = report.query.channel(channel_name="speed")
    report.pages[0].add_aggregation(impulse.Limit("top", speed.max() < 150))
    assert report.query.series(speed / 10, 1).values.tolist() == [5, 12, 13, 4]
    with pytest.raises(DataError, match="no container 7"):
        report.query.series(speed, 7)
    with pytest.raises(AttributeError, match="no method 'plot'"):
        speed.plot()
    assert "has not run yet" in report._repr_html_()
    report.run()
    shown = report._repr_html_()
    assert all(text in shown for text in ("&lt;b&gt;fast", "speed &gt; 100", "3 instances", "1 fail, 1 pass"))
    assert report.table("histogram_fact").sort("container_id", "bin_id")["hist_value"].to_list() == [20, 20, 20, 40]
