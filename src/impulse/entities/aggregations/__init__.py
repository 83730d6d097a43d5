"""Aggregations: numbers per container, or per instance of an event."""

from impulse.entities.aggregations.aggregation import Aggregation
from impulse.entities.aggregations.binned.crossings import LevelCrossings
from impulse.entities.aggregations.binned.histogram import (
    Histogram,
    HistogramCustomWeights,
    HistogramDistance,
    HistogramDuration,
)
from impulse.entities.aggregations.binned.histogram2d import (
    Histogram2D,
    Histogram2DCustomWeights,
    Histogram2DDistance,
    Histogram2DDuration,
)
from impulse.entities.aggregations.binned.profiles import Profile, Profile2D
from impulse.entities.aggregations.binned.rainflow import RainflowHistogram
from impulse.entities.aggregations.binned.revolutions import HistogramRevolutions
from impulse.entities.aggregations.exposure import Exposure
from impulse.entities.aggregations.per_instance.custom import CrossChannelStatistic, PerChannelStatistic
from impulse.entities.aggregations.per_instance.damage import DamageAggregator
from impulse.entities.aggregations.per_instance.kpis import KpiTable
from impulse.entities.aggregations.per_instance.overlay import Overlay
from impulse.entities.aggregations.per_instance.point_values import PointValueAggregator
from impulse.entities.aggregations.per_instance.stats import StatsAggregator
from impulse.entities.aggregations.per_instance.step_response import StepResponse
from impulse.entities.aggregations.spectrum import Spectrum
from impulse.entities.aggregations.states import StateDuration, Transitions
from impulse.entities.aggregations.verdicts.always import Always
from impulse.entities.aggregations.verdicts.limit import Limit
from impulse.entities.aggregations.verdicts.response import Response

__all__ = [
    "Aggregation",
    "Always",
    "CrossChannelStatistic",
    "DamageAggregator",
    "Exposure",
    "Histogram",
    "Histogram2D",
    "Histogram2DCustomWeights",
    "Histogram2DDistance",
    "Histogram2DDuration",
    "HistogramCustomWeights",
    "HistogramDistance",
    "HistogramDuration",
    "HistogramRevolutions",
    "KpiTable",
    "LevelCrossings",
    "Limit",
    "Overlay",
    "PerChannelStatistic",
    "PointValueAggregator",
    "Profile",
    "Profile2D",
    "RainflowHistogram",
    "Response",
    "Spectrum",
    "StateDuration",
    "StatsAggregator",
    "StepResponse",
    "Transitions",
]
