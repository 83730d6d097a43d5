"""Writes api.md from the public names, their signatures and the first lines of their docstrings."""

import inspect
import re
import typing
from collections import defaultdict
from enum import Enum
from functools import cache
from pathlib import Path

from pydantic import BaseModel

import impulse
from impulse.expr.selectors import Leaf

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API
Every name here is imported from `impulse`. `make api` writes this page from the code, and `help()` has the rest of each
docstring.
"""
TOPICS = {
    "ingestion": "Ingest ([manual](ingest.md))",
    "series": "Series ([manual](expressions.md))",
    "expr": "Lazy expressions ([manual](expressions.md))",
    "explore": "Looking at data ([manual](queries.md))",
    "query": "Queries, DBs and solvers ([manual](queries.md))",
    "report": "Reports and their config ([manual](reports.md))",
    "draft": "Drafts of reports ([manual](report-files.md#drafts))",
    "entities": "Entities ([manual](entities.md))",
    "": "Errors and the rest",
}


def signature(thing):
    not_called = BaseException | dict | Enum | BaseModel | impulse.TimeSeriesExpression
    is_value = inspect.isclass(thing) and issubclass(thing, not_called) and not issubclass(thing, Leaf)
    if is_value or not callable(thing) or inspect.isabstract(thing) or thing is impulse.Reader:
        return ""
    shown = []
    for one in inspect.signature(thing).parameters.values():
        is_plain = isinstance(one.default, str | int | float | tuple | None) and not isinstance(one.default, Enum)
        default = one.default if is_plain or one.default is one.empty else ...
        if one.name not in ("self", "cls") and not one.name.startswith("_"):
            shown.append(one.replace(annotation=one.empty, default=default))
    return str(inspect.Signature(shown)).replace("Ellipsis", "...")


def summary(thing):
    text = inspect.cleandoc(thing.__doc__ or "").split("\n\n")[0]
    is_prose = not text.startswith((">>>", f"{getattr(thing, '__name__', '')}("))
    return " ".join(text.split()) if is_prose else ""


@cache
def in_manual():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGE.parent.glob("*.md") if page != PAGE)
    return set(re.findall(r"[`.](\w+)[`(]", text))


def members(cls, public):
    """Yield the methods that the manual names, except those that it has from another public class."""
    bases = [base for base in cls.__mro__ if base.__module__.startswith("impulse.")]
    listed_elsewhere = {base for other in bases[1:] if other in public for base in other.__mro__}
    own = {name for base in bases if base not in listed_elsewhere for name in vars(base)}
    for name in sorted(own - {name for base in listed_elsewhere for name in vars(base)}):
        member = inspect.getattr_static(cls, name)
        if name in in_manual() and name[0] != "_" and (inspect.isroutine(member) or isinstance(member, property)):
            yield name, getattr(cls, name)


def entry(name, thing, indent=""):
    return f"{indent}- `{name}{signature(thing)}` {summary(thing)}".rstrip()


def render():
    public = {name: getattr(impulse, name) for name in dir(impulse) if not name.isupper()}
    classes = {thing for thing in public.values() if inspect.isclass(thing)}
    topics = defaultdict(list)
    for name, thing in public.items():
        if inspect.ismodule(thing) or typing.get_origin(thing):  # The latter is an annotation, such as Bins.
            continue
        layer = thing.__module__.split(".")[1]
        lines = topics[layer if layer in TOPICS else ""]
        if thing.__name__ != name and thing.__name__ in public:
            lines.append(f"- `{name}` Another name for `{thing.__name__}`.")
            continue
        lines.append(entry(name, thing))
        if inspect.isclass(thing) and not issubclass(thing, BaseModel | Enum):
            lines += [entry(f".{member}", value, "  ") for member, value in members(thing, classes)]
    return INTRODUCTION + "".join(
        f"\n## {title}\n" + "\n".join(topics[layer]) + "\n" for layer, title in TOPICS.items()
    )


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
