"""Report files on disk."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from impulse.engines.failures import storage_errors
from impulse.errors import DefinitionError, StorageError, suggest

MAX_BYTES = 1 << 20
_MOST_FOLDERS = 5000
_SKIPPED = ("node_modules", "venv", "site-packages")
_HAS_SOURCE = re.compile(rb"^\s*(source\s*[=.]|\[config|\[\[(events|pages))", re.MULTILINE)


class OverwriteError(StorageError):
    """Saving would replace a file that has changed since it was opened, or another than the opened one."""


class ReportFolder:
    """The report files below one folder. No name leads out of it, by `..` or by a symbolic link."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).resolve()

    def locate(self, name: str) -> Path:
        """Return the real path of a `.toml` file, which need not exist. Any other name raises `ValueError`."""
        try:
            path = (self.root / name).resolve()
        except (ValueError, RuntimeError, OSError):
            raise DefinitionError(f"{name!r} cannot be the name of a file.") from None
        if not path.is_relative_to(self.root):
            raise DefinitionError(f"{name} is not below {self.root}. Only report files there are opened and saved.")
        if path.suffix.lower() != ".toml":
            raise DefinitionError(f"A report file's name ends in .toml, and {path.name} does not.")
        return path

    def name_of(self, path: Path) -> str:
        """Return a located path as it is written from the folder."""
        return path.relative_to(self.root).as_posix()

    def names(self) -> list[str]:
        """Return the files that look like reports, nearest first. It searches 5,000 folders, and no hidden one."""
        return [self.name_of(path) for path in self._candidates() if _is_report(path)]

    def _candidates(self) -> Iterator[Path]:
        folders = [self.root]
        for folder in islice(folders, _MOST_FOLDERS):  # The list grows meanwhile.
            _, inner, files = next(os.walk(folder), ("", [], []))
            if "_delta_log" not in inner:
                listed = (folder / name for name in sorted(inner) if name[0] != "." and name not in _SKIPPED)
                folders += [one for one in listed if not one.is_symlink()]
                paths = (folder / name for name in sorted(files) if name.lower().endswith(".toml"))
                yield from (path for path in paths if not path.is_symlink())


def _is_report(path: Path) -> bool:
    try:
        return bool(_HAS_SOURCE.search(stored_bytes(path) or b""))
    except (StorageError, DefinitionError):
        return False


def stored_bytes(path: Path) -> bytes | None:
    """Return None if there is no such file."""
    with storage_errors(f"read {path}"):
        if not path.is_file():
            return None
        require_size(path.stat().st_size)
        return path.read_bytes()


def opened_bytes(path: Path) -> bytes:
    if (stored := stored_bytes(path)) is None:
        near = [one.name for one in path.parent.glob("*.toml")]
        raise DefinitionError(f"There is no file {path}. {suggest(path.name, near) if near else ''}".strip())
    return stored


def require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DefinitionError(f"A draft can have {MAX_BYTES >> 20} MiB. Edit a larger report file in a text editor.")
