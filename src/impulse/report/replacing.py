"""Writing a file in such a way that a failure leaves the old one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from impulse.engines.failures import storage_errors
from impulse.errors import StorageError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` once that has succeeded. Links and permissions stay."""
    if path.exists() and not path.is_file():
        raise StorageError(f"{path} is a folder or a device. Name a file.")
    if path.exists() and not os.access(path, os.W_OK):
        raise StorageError(f"{path} is read-only. Change its permissions, or name another file.")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with storage_errors(f"write {path}"):
            if path.exists():  # First, so that the new content is never open to more readers.
                draft.touch()
                shutil.copymode(path, draft)
                with suppress(OSError, AttributeError):  # Only a member can set it, and Windows has none.
                    shutil.chown(draft, group=path.stat().st_gid)
            yield draft
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Also a power cut leaves the old file or the new one."""
    with replacing(path) as draft, draft.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
