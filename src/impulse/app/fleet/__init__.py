"""Fleet: the recordings and channels that there are, and adding more."""

from impulse.app.fleet.part import build

__all__ = ["build"]
