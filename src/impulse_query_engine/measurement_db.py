from impulse import MeasurementDB, MeasurementDBConfig

__all__ = ["MeasurementDB", "MeasurementDBConfig"]
