"""Reading options in a TOML file, so that a logger is described once.

## Profiles

A profile is a TOML file with any of the options that `impulse ingest --help` lists under "how to read files". Its keys
are the keywords of `impulse.ingest`.

- A flag or keyword wins over the profile. `dbc` paths count from the profile's folder.
- `--save-profile` writes the options that were given, once the file is read with them. It keeps the comments of a
  profile that is there, and overwrites no other file.
- `version` is that of the profile's format, and is 1 if left out. A newer one is refused, as is an unknown key.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from impulse.errors import DefinitionError
from impulse.ingestion.options import FLAGS, checked

VERSION = 1


def read_profile(path: Path) -> dict[str, Any]:
    """Return a profile's options. The files that it names are looked for from its own folder."""
    return _options(_document(path), path)


def save_profile(path: Path, options: Mapping[str, Any]) -> None:
    """Write checked options. A profile that is there keeps its comments, and any other file is left alone."""
    document = _document(path) if path.exists() else tomlkit.document()
    before = _options(document, path)
    wanted = {"version": VERSION, **options}
    for name in (name for name in options if FLAGS[name].names_files):
        wanted[name] = [Path(os.path.relpath(file, path.parent)).as_posix() for file in options[name]]
    for key in [key for key in document if key not in wanted]:
        del document[key]
    for key, value in wanted.items():
        if key not in document or before.get(key) != options.get(key):
            document[key] = value
    path.write_text(document.as_string(), encoding="utf-8")


def _document(path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise DefinitionError(f"The profile {path} cannot be read: {error.strerror}.") from None
    except (TOMLKitError, UnicodeError) as error:
        raise DefinitionError(f"{path} is no profile, which is TOML in UTF-8: {error}") from None


def _options(document: tomlkit.TOMLDocument, path: Path) -> dict[str, Any]:
    given = {key.replace("-", "_"): value for key, value in document.unwrap().items()}
    if (version := given.pop("version", VERSION)) != VERSION:
        raise DefinitionError(f"The profile {path} has version {version!r}, and this release reads {VERSION}. Upgrade.")
    if "profile" in given:
        raise DefinitionError(f"The profile {path} names another profile. Put all options into one.")
    try:
        options = checked(given)
    except DefinitionError as error:
        raise DefinitionError(f"In the profile {path}: {error}") from None
    return options | {
        name: [path.parent / file for file in options[name]] for name in options if FLAGS[name].names_files
    }
