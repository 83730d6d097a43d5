"""Turns docstrings and help texts into Markdown that reads alike in the repository and on the site."""

import re
from collections.abc import Iterable, Sequence

_FENCED = re.compile(r"(^```.*?^```$)", re.MULTILINE | re.DOTALL)
_DOCTEST = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
_ITEM = re.compile(r"(-|\d+\.) ")


def slug(heading: str) -> str:
    """Return the anchor that GitHub gives a heading."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def prose(text: str, level: int = 2) -> str:
    """Fence the doctests, set lists apart, and move the headings so that `##` is at this level."""
    parts = _FENCED.split(text)
    parts[::2] = [_DOCTEST.sub(r"```pycon\n\g<0>\n```", part) for part in parts[::2]]
    parts = _FENCED.split("".join(parts))
    parts[::2] = [re.sub(r"(?m)^##(?=#* )", "#" * level, _lists_apart(part)) for part in parts[::2]]
    return "".join(parts).replace("\n```\n\n```pycon\n>>>", "\n\n>>>").strip()


def _lists_apart(text: str) -> str:
    lines: list[str] = []
    in_list = False
    for line in text.split("\n"):
        if _ITEM.match(line) and not in_list and lines and lines[-1]:
            lines.append("")
        in_list = bool(_ITEM.match(line) or (in_list and line))
        lines.append(line)
    return "\n".join(lines)


def literal(text: str) -> str:
    """Keep Markdown from reading more into a help text than its backticks."""
    parts = re.split(r"(`[^`]*`)", text)
    parts[::2] = [re.sub(r"[*\[\]]", r"\\\g<0>", part).replace("<", "&lt;") for part in parts[::2]]
    return "".join(parts)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table, or nothing if it has no rows."""
    lines = ["| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines]) if lines else ""


def blocks(*parts: str | None) -> str:
    return "\n\n".join(part for part in parts if part)
