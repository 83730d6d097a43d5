"""The keys of a config, from its JSON Schema."""

import json
from collections.abc import Iterator
from typing import Any

from impulse.report.config_schema import config_schema
from manual.reference.markdown import blocks, prose, slug

Schema = dict[str, Any]
_WORDS = {"string": "text", "integer": "whole number", "boolean": "true or false"}
_PLURALS = {"text": "texts", "a section": "sections", "a list of sections": "lists of sections"}


def config() -> str:
    schema = config_schema()
    return blocks(*_Keys(schema["$defs"]).of(schema, ""))


class _Keys:
    """Gives each key a heading. A kind of section that several keys take is described under the first."""

    def __init__(self, definitions: dict[str, Schema]) -> None:
        self._definitions = definitions
        self._described: dict[str, str] = {}

    def of(self, section: Schema, path: str) -> Iterator[str]:
        for key, value in section["properties"].items():
            place = f"{path}.{key}" if path and key != "solver_config" else key  # That one is a chapter of its own.
            yield f"{'###' if '.' in place else '##'} `{place}`"
            kind = self._kind(value)
            yield f"*{kind[0].upper()}{kind[1:]}. {_default(value, key in section.get('required', ()))}".strip() + "*"
            yield prose(value.get("description", ""), level=4)
            if name := self._section_in(value):
                yield from self._section(name, place)

    def _section(self, name: str, place: str) -> Iterator[str]:
        if first := self._described.get(name):
            yield f"It has the keys of [`{first}`](#{slug(first)})."
            return
        self._described[name] = place
        yield from self.of(self._definitions[name], place)

    def _section_in(self, value: Schema) -> str | None:
        if name := value.get("$ref", "").rpartition("/")[2]:
            return str(name) if "properties" in self._definitions[name] else None
        inner = value.get("anyOf") or ([value["items"]] if "items" in value else [])
        return next(filter(None, map(self._section_in, inner)), None)

    def _kind(self, value: Schema) -> str:
        if "$ref" in value:
            return self._kind(self._definitions[value["$ref"].rpartition("/")[2]])
        if "anyOf" in value:
            return " or ".join(self._kind(one) for one in value["anyOf"] if one.get("type") != "null")
        if "enum" in value:
            return "one of " + ", ".join(f"`{json.dumps(one)}`" for one in value["enum"])
        if "items" in value:
            each = self._kind(value["items"])
            return f"a list of {_PLURALS.get(each, f'items, each {each}')}"
        if value.get("type") == "object":
            return "a section" if "properties" in value else "a mapping"
        least = f" from {value['minimum']}" if "minimum" in value else ""
        kind: str = value.get("type", "a value")
        return _WORDS.get(kind, kind) + least


def _default(value: Schema, is_required: bool) -> str:
    if is_required:
        return "Required."
    default = value.get("default")
    return "" if default is None or default == [] or isinstance(default, dict) else f"Default: `{json.dumps(default)}`."
