"""Tell installed libraries, which are known by name, from users' code, which has to be read."""

import hashlib
import importlib.metadata
import importlib.util
import sys
import sysconfig
from functools import cache
from pathlib import Path

_OURS = ("impulse", "impulse_data_sources", "impulse_query_engine", "impulse_reporting")


def is_ours(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _OURS


def release(module: str | None) -> str | None:
    """Return a module's version if it is a library ("" for Python's own and ours), or None if it is users' code."""
    package = (module or "__main__").partition(".")[0]
    if is_ours(package) or package in sys.builtin_module_names:
        return ""
    location = None if package == "__main__" else _location(package)
    return None if location is None else _release_at(package, location)


def is_published(obj: object, module: str | None, name: str) -> bool:
    """Tell whether a library holds this very object under that name, so that the name says all about it."""
    found: object = sys.modules.get(module or "")
    for part in name.split("."):
        found = getattr(found, part, None)
    return found is obj and release(module) is not None


def _location(package: str) -> str | None:
    if module := sys.modules.get(package):
        file, folders = vars(module).get("__file__"), vars(module).get("__path__")
    elif spec := importlib.util.find_spec(package):
        file, folders = spec.origin, spec.submodule_search_locations
    else:
        return None
    return file or next(iter(folders or ()), None)


@cache
def _release_at(package: str, location: str) -> str | None:
    path = Path(location)
    if {"site-packages", "dist-packages"}.isdisjoint(path.parts):
        standard = location == "frozen" or path.resolve().is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
        return "" if standard or path.parent.name == "DLLs" else None
    # A team's own helpers often arrive as a wheel, and a new release of it must count as a change.
    try:
        return _build(package)
    except importlib.metadata.PackageNotFoundError:  # Its distribution has another name, or it was only copied there.
        owners = importlib.metadata.packages_distributions().get(package, ())
        return " ".join(sorted(map(_build, owners))) or None


def _build(name: str) -> str:
    """Name a distribution's release. One from a file or a repository is often rebuilt under the same version."""
    distribution = importlib.metadata.distribution(name)
    if distribution.read_text("direct_url.json") is None:
        return distribution.version
    files = (file for file in distribution.files or () if not file.parts[0].endswith((".dist-info", "..")))
    listed = sorted(f"{file} {file.hash.value}" for file in files if file.hash)
    return f"{distribution.version} {hashlib.sha256(repr(listed).encode()).hexdigest()}"
