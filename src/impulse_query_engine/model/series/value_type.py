from impulse import SeriesValueType

__all__ = ["SeriesValueType"]
