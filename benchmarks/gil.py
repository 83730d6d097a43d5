"""How long some thread holds the GIL, as py-spy samples it from outside."""

import ctypes
import os
import re
import signal
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

RATE, RUNS = 250, 8
PR_SET_PTRACER, ANY = 0x59616D61, -1


def held(work: Callable[[], object]) -> tuple[float, float]:
    """Return the seconds for which one call of `work` holds the GIL, and its processor time on all threads."""
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_long(ANY), 0, 0, 0)  # Else only a parent may look at a process.
    with tempfile.NamedTemporaryFile() as stacks:
        program = Path(sysconfig.get_path("scripts"), "py-spy")
        options = ["--gil", "--nonblocking", "--format", "raw", "--rate", str(RATE), "--output", stacks.name]
        with subprocess.Popen([program, "record", *options, "--pid", str(os.getpid())], stdout=subprocess.PIPE) as spy:
            spy.stdout.readline()
            began = time.process_time()
            for _ in range(RUNS):
                work()
            seconds = time.process_time() - began
            spy.send_signal(signal.SIGINT)
            # A stack that changes while it is read is an error. It was running Python, so it counts too.
            samples = sum(map(int, re.search(rb"Samples: (\d+) Errors: (\d+)", spy.stdout.read()).groups()))
    return samples / RATE / RUNS, seconds / RUNS
