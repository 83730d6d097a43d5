from impulse import register_measurement_db, resolve_measurement_db

__all__ = ["register_measurement_db", "resolve_measurement_db"]
