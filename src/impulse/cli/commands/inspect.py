"""`impulse inspect`: how a file would be read."""

import argparse
from pathlib import Path
from typing import Any

from impulse.cli.arguments import Subparsers
from impulse.cli.printing import add_json_option, duration, plain, print_json, print_table, some_texts
from impulse.cli.read_options import add_read_options, read_options
from impulse.errors import warn


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "inspect",
        help="show how a log file would be read, and store nothing",
        description="It shows the span of time, the channels with their units and dropouts, and a note for each "
        "decision.",
    )
    parser.add_argument("file", metavar="FILE", help="a log file")
    parser.add_argument("--save-profile", metavar="FILE", type=Path, help="if it is read, save the options there")
    add_json_option(parser)
    add_read_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse.ingestion.preview import preview
    from impulse.ingestion.profiles import save_profile
    from impulse.ingestion.settings import with_profile

    options = with_profile(read_options(arguments))
    found = preview(arguments.file, **options)
    if arguments.save_profile:
        save_profile(arguments.save_profile.expanduser(), options)
    for warning in found["warnings"]:
        warn(warning)
    if arguments.json:
        print_json(found)
    else:
        _print(found)
    return 0


def _print(found: dict[str, Any]) -> None:
    from impulse.ingestion.normalize.clock import as_text

    start, stop = found["start_ts"], found["stop_ts"]
    print(plain(f"{found['file_name']}: {found['format']}"))
    print(f"From {as_text(start)} to {as_text(stop)} UTC ({duration((stop - start) / 1e9)})")
    for line in [*(f"Tag {key}={value}" for key, value in found["tags"].items()), *found["notes"], ""]:
        print(plain(line))
    print_table([_row(channel) for channel in found["channels"]])


def _row(channel: dict[str, Any]) -> dict[str, Any]:
    from impulse.ingestion.preview import channel_texts, mean_rate

    return {
        "channel": channel["channel_name"],
        "group": channel["group"],
        "unit": channel["unit"],
        "type": "text" if channel["value_type"] == "string" else None,
        "readings": channel["sample_count"],
        "mean Hz": mean_rate(channel),
        "min": channel["min"],
        "max": channel["max"],
        "dropouts": channel["dropout_count"],
        "texts": some_texts(channel_texts(channel)),
    }
