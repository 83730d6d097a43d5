"""Signals: one recording's channels and formulas over time. The view is the browser's, and the server answers it."""

from impulse.app.signals.part import build

__all__ = ["build"]
