"""Looking at silver without a report: what it holds, where a condition is met, and one recording's signals."""

from impulse.explore.cache import SignalCache
from impulse.explore.explorer import Explorer, open
from impulse.explore.loaded_recording import LoadedRecording
from impulse.explore.loaded_signal import LoadedSignal, RangeStatistics, ThinnedSignal
from impulse.explore.overview import FleetOverview
from impulse.explore.recording import RecordingView
from impulse.explore.together import export_signals, position_track, signals_frame

__all__ = [
    "Explorer",
    "FleetOverview",
    "LoadedRecording",
    "LoadedSignal",
    "RangeStatistics",
    "RecordingView",
    "SignalCache",
    "ThinnedSignal",
    "export_signals",
    "open",
    "position_track",
    "signals_frame",
]
