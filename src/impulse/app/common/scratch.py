"""Private temporary folders, which are gone when the app ends."""

import shutil
import tempfile
from pathlib import Path

_folders: set[Path] = set()


def new_folder() -> Path:
    _folders.add(folder := Path(tempfile.mkdtemp(prefix="impulse-app-")))
    return folder


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _folders.discard(folder)


def remove_all() -> None:
    for folder in list(_folders):
        remove(folder)
