"""Aggregations: numbers per container, or per instance of an event."""

from impulse.report.aggregations.aggregation import Aggregation
from impulse.report.aggregations.crossings import LevelCrossings
from impulse.report.aggregations.custom import CrossChannelStatistic, PerChannelStatistic
from impulse.report.aggregations.damage import DamageAggregator
from impulse.report.aggregations.histogram import (
    Histogram,
    HistogramCustomWeights,
    HistogramDistance,
    HistogramDuration,
)
from impulse.report.aggregations.histogram2d import (
    Histogram2D,
    Histogram2DCustomWeights,
    Histogram2DDistance,
    Histogram2DDuration,
)
from impulse.report.aggregations.limit import Limit
from impulse.report.aggregations.point_values import PointValueAggregator
from impulse.report.aggregations.rainflow import RainflowHistogram
from impulse.report.aggregations.stats import StatsAggregator

__all__ = [
    "Aggregation",
    "CrossChannelStatistic",
    "DamageAggregator",
    "Histogram",
    "Histogram2D",
    "Histogram2DCustomWeights",
    "Histogram2DDistance",
    "Histogram2DDuration",
    "HistogramCustomWeights",
    "HistogramDistance",
    "HistogramDuration",
    "LevelCrossings",
    "Limit",
    "PerChannelStatistic",
    "PointValueAggregator",
    "RainflowHistogram",
    "StatsAggregator",
]
