"""The address of a part, which holds its view."""

from collections.abc import Callable, Mapping
from typing import Self, overload
from urllib.parse import parse_qs, quote, urlencode, urlsplit


def link(path: str, /, **keys: object) -> str:
    """Return an address. A list repeats its key, and None leaves it out.

    >>> link("/signals", recording=7, show=["a > 1", "b"], to=None)
    '/signals?recording=7&show=a%20%3E%201&show=b'
    """
    query = urlencode(_lists(keys), doseq=True, quote_via=quote, safe="/")
    return f"{path}?{query}" if query else path


def _lists(keys: Mapping[str, object]) -> dict[str, list[str]]:
    lists = {key: value if isinstance(value, list | tuple) else [value] for key, value in keys.items()}
    return {key: list(map(str, values)) for key, values in lists.items() if values and values[0] is not None}


class Address:
    def __init__(self, path: str, keys: dict[str, list[str]]) -> None:
        self.path, self.keys = path, keys
        self.on_set: Callable[[bool], None] = lambda push: None

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = urlsplit(text)
        return cls(parts.path, parse_qs(parts.query, keep_blank_values=True))

    @property
    def text(self) -> str:
        return link(self.path, **self.keys)

    @overload
    def get(self, key: str) -> str | None: ...
    @overload
    def get(self, key: str, default: str) -> str: ...
    def get(self, key: str, default: str | None = None) -> str | None:
        return self.keys[key][-1] if key in self.keys else default

    def all(self, key: str) -> list[str]:
        return list(self.keys.get(key, ()))

    def set(self, *, push: bool = False, **keys: object) -> None:
        """Change these keys, as `link` takes them. With `push`, Back undoes it."""
        merged = _lists({**self.keys, **keys})
        if merged != self.keys:
            self.keys = merged
            self.on_set(push)
