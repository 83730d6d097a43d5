from impulse import Report

__all__ = ["Report"]
