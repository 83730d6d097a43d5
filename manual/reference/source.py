"""The package as griffe reads it from its text, so that the versions of Python and of libraries do not show."""

import pkgutil
import re
from collections.abc import Iterator
from functools import cache

import griffe

import impulse
from manual import ROOT

_PACKAGES = ("impulse", "impulse_reporting", "impulse_query_engine", "impulse_data_sources")


@cache
def _loaded() -> griffe.ModulesCollection:
    loader = griffe.GriffeLoader(search_paths=[ROOT / "src"], allow_inspection=False)
    for name in _PACKAGES:
        loader.load(name)
    return loader.modules_collection


@cache
def public() -> dict[str, griffe.Object]:
    """Return what each public name stands for."""
    found = {name: _loaded()["impulse"][name] for name in sorted(dir(impulse), key=str.casefold)}
    return {name: one.final_target if one.is_alias else one for name, one in found.items()}


def topics() -> Iterator[tuple[str, str]]:
    """Yield each module whose docstring has a `## ` heading, with the text from there on. A package comes first."""
    for name in _PACKAGES:
        for module in _modules(_loaded()[name]):
            if module.docstring and (found := re.search(r"(?ms)^## .*", module.docstring.value)):
                yield module.path, found[0]


def _modules(module: griffe.Module) -> Iterator[griffe.Module]:
    yield module
    for _, member in sorted(module.members.items()):
        if isinstance(member, griffe.Module):
            yield from _modules(member)


def number(path: str) -> int:
    """Return a constant below `impulse`."""
    return int(pkgutil.resolve_name("impulse.{}:{}".format(*path.rsplit(".", 1))))
