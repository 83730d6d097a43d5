"""The options that `ingest` and `inspect` share."""

import argparse
from typing import Any

from impulse.ingestion.options import FLAGS, flag_of


def add_read_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to read files")
    for name, flag in FLAGS.items():
        text = flag.help.replace("%", "%%") + "; may be repeated" * flag.repeats
        group.add_argument(flag_of(name), metavar=flag.metavar, help=text, action="append" if flag.repeats else "store")


def read_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in FLAGS if (value := getattr(arguments, name)) is not None}
