from impulse import TimeSeriesAliasSelector, TimeSeriesExpression, TimeSeriesOp, TimeSeriesSelector, TimeSeriesUDF

__all__ = ["TimeSeriesAliasSelector", "TimeSeriesExpression", "TimeSeriesOp", "TimeSeriesSelector", "TimeSeriesUDF"]
