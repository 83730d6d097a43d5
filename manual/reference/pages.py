"""Puts each page together: what is particular to it, the rules from its modules' docstrings, and its public names."""

from collections.abc import Callable

from manual import DOCS
from manual.reference import source
from manual.reference.commands import commands
from manual.reference.config import config
from manual.reference.layout import PAGES, link, page_of_name, topic_page_of
from manual.reference.limits import limits
from manual.reference.markdown import blocks, prose, table
from manual.reference.names import entry
from manual.reference.tables import tables

FOLDER = DOCS / "reference"
_NOTE = "<!-- Written by `make docs` from the code. Change that, not this file. -->"
_BEFORE_RULES: dict[str, Callable[[], str]] = {"commands": commands}
_AFTER_RULES: dict[str, Callable[[], str]] = {"config": config, "tables": tables, "limits": limits}


def render() -> dict[str, str]:
    """Return the text of each file."""
    pages = {"index": _index()} | {name: _page(name) for name in PAGES}
    return {f"{name}.md": f"{text}\n\n{_NOTE}\n" for name, text in pages.items()}


def _names_on(page: str) -> list[str]:
    return [name for name in source.public() if page_of_name(name) == page]


def _page(name: str) -> str:
    return blocks(
        f"# {PAGES[name].title}",
        f"{PAGES[name].holds}.",
        _BEFORE_RULES.get(name, str)(),
        *(prose(text) for module, text in source.topics() if topic_page_of(module) == name),
        _AFTER_RULES.get(name, str)(),
        *map(entry, _names_on(name)),
    )


def _index() -> str:
    return blocks(
        "# Reference",
        "These pages are made from the code. Every name is imported from `impulse`, and `help()` prints the same text.",
        table(("Page", "Holds"), [(f"[{page.title}]({name}.md)", page.holds) for name, page in PAGES.items()]),
        "## All names",
        *(f"**{PAGES[name].title}:** {', '.join(map(link, names))}" for name in PAGES if (names := _names_on(name))),
    )
