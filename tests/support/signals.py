"""Short ways to write series, and to evaluate expressions without any table."""

from impulse.expr import Program, TagSelector, TimeSeriesSelector
from impulse.series import Intervals, SampleSeries
from impulse.series.ticks import Tick


def signal(*rows, **options):
    """Build a series from (start, end, value) rows."""
    return SampleSeries(*([row[column] for row in rows] for column in range(3)), **options)


def spans(*rows, **options):
    return Intervals([row[0] for row in rows], [row[1] for row in rows], **options)


def rows(series):
    """Return the members as tuples, with "nan" for NaN so that == works."""
    return [tuple("nan" if item != item else item for item in row) for row in series.get_data()]


def channel(name, value_type=None):
    return TimeSeriesSelector(TagSelector("name") == name, value_type=value_type)


def evaluate(expressions, data, tick=None, tags=None, metrics=None):
    """Evaluate for container 7, whose series are in `data` by channel name."""
    program, tick = Program(expressions), tick or Tick()
    program.probe(tick, False)

    def read(index):
        selector = program.inputs[index]
        return data.get(getattr(selector, "source", selector).condition.right, selector.empty_series(tick))

    return list(program.evaluate(read, tick=tick, container_id=7, tags=tags or {}, metrics=metrics or {}))
