"""Runs a parser in a process of its own, so that a damaged file which crashes it stops no other file.

`multiprocessing` will not do: its children run the user's script anew.
"""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from impulse.errors import IngestError
from impulse.ingestion.summary import cause

T = TypeVar("T")

_SECONDS, _SECONDS_PER_BYTE = 60, 1e-5  # Far slower than any sound file is parsed.
_START = f"import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); import {__name__} as own; own.serve()"

_idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()


def isolated(function: Callable[..., T], file: Path, *arguments: object) -> T:
    """Return `function(file, *arguments)`. Whatever goes wrong there is an `IngestError` here."""
    process = _process()
    try:
        _send(process, (function, file.absolute(), arguments))
        assert process.stdout
        result, fault = pickle.load(process.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        _end(process)
        raise IngestError(
            "It is damaged, or too large for this machine's memory: its parser gave up. Save it anew, or split it."
        ) from None
    except BaseException:
        _end(process)
        raise
    _idle.put(process)
    if fault:
        raise IngestError(fault)
    return result  # type: ignore[no-any-return]


@atexit.register
def end_idle_processes() -> None:
    """Give their memory back."""
    while process := _take_idle():
        _end(process)


def _take_idle() -> subprocess.Popen[bytes] | None:
    try:
        return _idle.get_nowait()
    except Empty:
        return None


def _process() -> subprocess.Popen[bytes]:
    while process := _take_idle():
        if process.poll() is None:
            return process
        _end(process)
    pipe = subprocess.PIPE
    command = [sys.executable, "-P", "-c", _START]
    _send(process := subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL), sys.path)
    return process


def _send(process: subprocess.Popen[bytes], message: Any) -> None:
    assert process.stdin
    pickle.dump(message, process.stdin)
    process.stdin.flush()


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()


def serve() -> None:
    """Answer the parent's calls until it ends."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    if sys.platform == "linux":  # A file that declares more than fits then fails, and does not fill the machine.
        import resource

        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        allowed, most = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (allowed if 0 < allowed < memory else memory, most))
    while True:  # Until reading fails.
        function, file, arguments = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(_SECONDS + _SECONDS_PER_BYTE * file.stat().st_size, exit=True)
        try:
            answer: tuple[Any, str | None] = function(file, *arguments), None
        except BaseException as error:  # A panic in Rust is no `Exception`.
            answer = None, cause(error)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers)
        answers.flush()
