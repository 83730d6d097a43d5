"""A user's kind, for --import. It can be held up in the middle of a run."""

import time
from pathlib import Path

import impulse


class Patient(impulse.HistogramDuration):
    """Patient histogram: one that waits while the file `hold` exists."""

    code_version = "1"

    def __init__(self, name, signal, top=200):
        super().__init__(name, signal, [0, top])

    def rows(self, context, container, values):
        while Path("hold").exists():
            Path("reached").touch()
            time.sleep(0.02)
        return super().rows(context, container, values)
