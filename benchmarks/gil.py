"""The processor time that is spent while holding the GIL.

A timer on the process's processor time interrupts whichever thread is running, and the handler notes whether that
thread holds the GIL. Sampling from outside would also count the time in which the holder waits for a core.
"""

import ctypes
import signal
import time
from collections.abc import Callable

import numpy as np

from impulse.kernels._jit import _numba
from impulse.kernels._pointers import address_of, ints_at

RUNS = 8


def held(work: Callable[[], object]) -> tuple[float, float]:
    """Return the processor time for which one call of `work` holds the GIL, and that on all threads."""
    counts = np.zeros(2, np.int64)  # Without the GIL, and with it.
    holds_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
    address = address_of(counts)

    @_numba().cfunc("void(int32)")  # A handler in Python would take the GIL.
    def note(_: int) -> None:
        ints_at(address)[holds_gil()] += 1

    ctypes.CDLL(None).signal(signal.SIGPROF, ctypes.c_void_p(note.address))
    began = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    for _ in range(RUNS):
        work()
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, signal.SIG_IGN)
    seconds = (time.process_time() - began) / RUNS
    return seconds * float(counts[1] / counts.sum()), seconds
