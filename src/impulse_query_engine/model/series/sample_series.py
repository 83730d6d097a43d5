from impulse import SampleSeries

__all__ = ["SampleSeries"]
