"""Report: build one from forms, try it on a few recordings, run it and read its page."""

from impulse.app.report.part import build

__all__ = ["build"]
