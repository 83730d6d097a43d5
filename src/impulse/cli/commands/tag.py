"""`impulse tag`: change the tags of stored containers."""

import argparse
import re

from impulse.cli.arguments import Subparsers, add_schema_argument, add_warehouse_option
from impulse.errors import DefinitionError, listing

# A path such as rig=2/a.csv looks like a tag, so the first word is a container in any case.
_TAG = re.compile(r"[^/\\=]*=")


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "tag",
        help="change the tags of containers in silver",
        description="Other tags stay, and no sample is rewritten. The next incremental run sees the change.",
    )
    add_schema_argument(parser)
    parser.add_argument("containers", nargs="+", metavar="CONTAINER", help="its id, or its file's name or path")
    parser.add_argument("tags", nargs="+", metavar="KEY=VALUE", help="a tag to set; KEY= takes it away")
    add_warehouse_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse.ingestion import tag

    words = [*arguments.containers, *arguments.tags]
    first_tag = next((at for at, word in enumerate(words) if at and _TAG.match(word)), len(words))
    ids = tag(arguments.schema, words[:first_tag], parse_tags(words[first_tag:]), warehouse=arguments.warehouse)
    print(f"Tagged in {arguments.schema}: container{'s' * (len(ids) > 1)} {listing(ids)}.")
    return 0


def parse_tags(pairs: list[str]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = map(str.strip, pair.partition("="))
        if not equals or tags.setdefault(key, value) != value:
            raise DefinitionError(f"The tag {pair!r} must be KEY=VALUE, with one value for each key.")
    return tags
