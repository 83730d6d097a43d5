"""The entry of a public name: its signature, its docstring, its fields and its methods."""

import enum
import inspect
from collections.abc import Iterator

import griffe
from pydantic import BaseModel

import impulse
from manual.reference import source
from manual.reference.layout import link
from manual.reference.markdown import blocks, prose
from manual.reference.signatures import field, signature

_SHARED_BY_KINDS = "impulse.entities.aggregations."  # Its unexported bases are how built-in kinds share code.
_PLUMBING = {"__init__", "__post_init__", "__init_subclass__", "__getattr__", "__setattr__", "__reduce__", "__dir__"}


def entry(name: str) -> str:
    thing, value = source.public()[name], getattr(impulse, name)
    heading = f"## `{name}`"
    if (own := getattr(value, "__name__", name)) != name and getattr(impulse, own, None) is value:
        return blocks(heading, f"Another name for {link(own)}.")
    if isinstance(thing, griffe.Class):
        return blocks(heading, _class(thing, value))
    if isinstance(thing, griffe.Function):
        return blocks(heading, _code(signature(name, thing)), _text(thing))
    if isinstance(thing, griffe.Attribute):
        return blocks(heading, _code(f"{name} = {thing.value}"), _text(thing))
    names = ", ".join(f"`{one}`" for one in value.__all__)
    return blocks(heading, _text(thing).partition("\n#")[0].strip(), f"It has {names}.")


def _code(text: str) -> str:
    return f"```py\n{text}\n```"


def _text(thing: griffe.Object) -> str:
    return prose(thing.docstring.value, level=4) if thing.docstring else ""


def _class(cls: griffe.Class, value: type) -> str:
    bases = [base for base in cls.mro() if source.public().get(base.name) is base]
    nearest = [base for base in bases if not any(base in other.mro() for other in bases)]
    members = _members(cls, {one.path for base in bases for one in (base, *base.mro())})
    methods = [one for one in members if isinstance(one, griffe.Function) or "property" in one.labels]
    fields = [one for one in members if isinstance(one, griffe.Attribute) and one not in methods]
    start = next((one.members["__init__"] for one in (cls, *cls.mro()) if "__init__" in one.members), None)
    is_called = isinstance(start, griffe.Function) and not inspect.isabstract(value) and not _is_typed(cls)
    return blocks(
        _code(signature(cls.name, start, with_result=False)) if is_called else None,  # type: ignore[arg-type]
        _text(cls),
        _text(start) if isinstance(start, griffe.Function) and is_called else None,
        _family(nearest, value),
        _fields(fields, value),
        *(_method(cls, one) for one in sorted(methods, key=lambda one: (one.name[0] == "_", one.name))),
    )


def _is_typed(cls: griffe.Class) -> bool:
    """A `Signal` and its kin come from a query, and are never built by their name."""
    return cls.module.path == "impulse.expr.typed"


def _family(bases: list[griffe.Class], value: type) -> str | None:
    names = [link(base.name) for base in bases]
    if issubclass(value, Exception):
        names += [f"`{base.__name__}`" for base in value.__bases__ if base.__module__ == "builtins"]
        return f"It is caught as {' and as '.join(names)}."
    return f"It also has the methods of {' and '.join(names)}." if names else None


def _members(cls: griffe.Class, listed_elsewhere: set[str]) -> list[griffe.Object]:
    """Return the public members, each where it is described. A public base has an entry of its own."""
    found: dict[str, griffe.Object] = {}
    for home in reversed([cls, *cls.mro()]):
        for name, member in home.members.items():
            if isinstance(member, griffe.Object) and _is_public(member) and (member.docstring or name not in found):
                found[name] = member
    shown = [one for one in found.values() if one.parent and one.parent.path not in listed_elsewhere]
    return [one for one in shown if one.parent is cls or not one.path.startswith(_SHARED_BY_KINDS)]


def _is_public(member: griffe.Object) -> bool:
    is_operator = member.is_special and member.is_function and member.name not in _PLUMBING
    return not member.name.startswith("_") or (is_operator and member.has_docstring)


def _fields(fields: list[griffe.Attribute], value: type) -> str:
    if issubclass(value, enum.Enum):
        return "\n".join(f"- `{one.name}`: `{one.value!r}`" for one in value)
    if issubclass(value, BaseModel):
        keys = ", ".join(f"`{name}`" for name in value.model_fields)
        return f"It takes {keys}, which are described under [Config](config.md)."
    return "\n".join(_described(fields, every=issubclass(value, tuple | dict)))


def _described(fields: list[griffe.Attribute], every: bool) -> Iterator[str]:
    flags = {}
    if fields and fields[0].parent and fields[0].parent.name == "IngestOptions":
        from impulse.ingestion.options import FLAGS, flag_of

        flags = {name: f"As [`{flag_of(name)}`](commands.md#impulse-ingest)." for name in FLAGS}
    for one in fields:
        if (text := " ".join(_text(one).split()) or flags.get(one.name, "")) or every:
            yield f"- `{field(one)}` {text}".rstrip()


def _method(cls: griffe.Class, member: griffe.Object) -> str:
    heading = f"### `{cls.name}.{member.name}`"
    if isinstance(member, griffe.Function):
        return blocks(heading, _code(signature(member.name, member)), _text(member))
    assert isinstance(member, griffe.Attribute)
    return blocks(heading, _code(field(member)), _text(member))
