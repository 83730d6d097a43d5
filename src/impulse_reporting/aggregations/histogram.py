from impulse import Histogram, HistogramCustomWeights, HistogramDistance, HistogramDuration

__all__ = ["Histogram", "HistogramCustomWeights", "HistogramDistance", "HistogramDuration"]
