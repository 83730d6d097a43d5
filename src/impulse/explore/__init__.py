"""Looking at silver without a report: what it holds, where a condition is met, and one recording's signals."""

from impulse.explore.explorer import Explorer, open
from impulse.explore.recording import RecordingView

__all__ = ["Explorer", "RecordingView", "open"]
