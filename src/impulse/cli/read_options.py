"""The options that `ingest` and `inspect` share."""

import argparse
from typing import Any

_OPTIONS: dict[str, dict[str, Any]] = {
    "tz": {"metavar": "ZONE", "default": "UTC", "help": "zone of times that name none, such as Europe/Berlin (UTC)"},
    "max_gap": {"metavar": "DURATION", "help": "a longer pause is a dropout, such as 2s; inf holds every reading"},
    "dbc": {"metavar": "FILE", "action": "append", "help": "CAN database to decode raw frames; may be repeated"},
    "name_pattern": {"metavar": "PATTERN", "help": "take tags from file names, as in '{vehicle}_{route}_*'"},
    "time_column": {"metavar": "NAME", "help": "the column or channel that is the time axis"},
    "time_unit": {"metavar": "UNIT", "help": "unit of a time column of numbers: ns, us, ms, s, min, h, d or excel"},
    "time_format": {"metavar": "FORMAT", "help": "strftime format of the time column, such as %%Y%%m%%d-%%H%%M%%S"},
    "date_order": {"metavar": "ORDER", "help": "how to read 01/02/03: dmy, mdy or ymd"},
    "sample_rate": {"metavar": "HZ", "type": float, "help": "readings per second, for a file with no time axis"},
    "delimiter": {"metavar": "CHAR", "help": "what separates cells: a character, 'tab' or 'blank'"},
    "decimal": {"metavar": "CHAR", "help": "the decimal mark: . or ,"},
    "encoding": {"metavar": "NAME", "help": "for text that is neither Unicode nor Western European, such as cp932"},
}


def add_read_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to read files")
    for name, settings in _OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)


def read_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in _OPTIONS}
