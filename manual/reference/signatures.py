"""A call's signature, with its annotations as the source spells them."""

import re

import griffe

_WIDTH = 88
_Kind = griffe.ParameterKind


def signature(name: str, function: griffe.Function, *, with_result: bool = True) -> str:
    words: list[str] = []
    for one in function.parameters:
        if one.name in ("self", "cls") or one.name.startswith("_"):
            continue
        if one.kind is _Kind.keyword_only and not any(word.startswith("*") for word in words):
            words.append("*")
        words.append(_parameter(one))
    result = f" -> {_plain(function.returns)}" if with_result and function.returns else ""
    if len(line := f"{name}({', '.join(words)}){result}") <= _WIDTH:
        return line
    return f"{name}(\n" + "".join(f"    {word},\n" for word in words) + f"){result}"


def _parameter(one: griffe.Parameter) -> str:
    stars = "*" * (one.kind is _Kind.var_positional) + "**" * (one.kind is _Kind.var_keyword)
    annotation = f": {_plain(one.annotation)}" if one.annotation else ""
    default = "" if stars or one.default is None else f" = {one.default}" if annotation else f"={one.default}"
    return stars + one.name + annotation + re.sub(r"\(lambda: (.*)\)\(\)$", r"\1", default)  # A field's factory.


def _plain(annotation: str | griffe.Expr) -> str:
    """Leave out what `Annotated` adds for other readers."""
    if isinstance(annotation, griffe.ExprSubscript) and str(annotation.left) == "Annotated":
        assert isinstance(annotation.slice, griffe.ExprTuple)
        return str(annotation.slice.elements[0])
    return str(annotation)


def field(attribute: griffe.Attribute) -> str:
    annotation = f": {_plain(attribute.annotation)}" if attribute.annotation else ""
    return f"{attribute.name}{annotation}"
