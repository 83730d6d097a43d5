"""Finds the command, runs it, and turns the errors that are meant for users into short messages."""

import argparse
import gc
import importlib
import io
import os
import pkgutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from impulse.cli import commands
from impulse.cli.printing import complain
from impulse.errors import UserFunctionError, message_of


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = _parser()
    arguments = parser.parse_args(argv)
    if "run" not in arguments:
        parser.print_help()
        return 2
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: complain("warning", " ".join(str(message).split()))
        with _little_garbage_collection() if argv is None and "reads_logs" not in arguments else nullcontext():
            return _run(arguments)


@contextmanager
def _little_garbage_collection() -> Iterator[None]:
    """For a process of our own. Searching the libraries' objects, again and again, took half of a short run.

    Not while logs are read: their libraries leave large arrays to the collector.
    """
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.collect()  # Closes what a script has left open.
        gc.freeze()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="impulse",
        description="Events, histograms and statistics over fleets of sensor recordings.",
        epilog="New here? Start with `impulse demo`.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").add_parser(subparsers)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("impulse", version("impulse-analytics"))
        parser.exit()


def _run(arguments: argparse.Namespace) -> int:
    try:
        status = arguments.run(arguments)
        sys.stdout.flush()
        return int(status or 0)
    except KeyboardInterrupt:
        complain("error", "Interrupted. Run the command again to finish the job.")
        return 130
    except BrokenPipeError:
        # As after `| head`. Python flushes once more at exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if (message := _message(error)) is None:
            raise
        complain("error", message)
        return 1


def _message(error: Exception) -> str | None:
    if isinstance(error, UserFunctionError) and error.__cause__:
        return f"{error}\n{_user_frames(error.__cause__)}".rstrip()
    return message_of(error)


def _user_frames(cause: BaseException) -> str:
    import sysconfig
    import traceback

    libraries = [
        Path(__file__).parents[1],
        *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
    ]
    frames = vars(cause).get("_executor_frames") or traceback.extract_tb(cause.__traceback__)
    own = [frame for frame in frames if not any(map(Path(frame[0]).is_relative_to, libraries))]
    return "".join(traceback.format_list(own))
