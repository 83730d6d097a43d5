"""Search: where a condition holds in the chosen recordings."""

from impulse.app.search.part import build

__all__ = ["build"]
