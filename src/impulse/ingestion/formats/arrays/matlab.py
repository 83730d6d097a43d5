"""MATLAB files up to version 7, through SciPy. It reads objects and function handles as data, and runs nothing."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from impulse.errors import IngestError
from impulse.ingestion.formats.arrays.variables import Unread, Variables

OBJECT = Unread("objects such as timeseries, tables and datetime; save their Time and Data as plain vectors")

_HEADER_BYTES = 128


def is_matlab(head: bytes) -> bool:
    return (
        head.startswith(b"MATLAB 5.0 MAT") or head[124:_HEADER_BYTES] in (b"\0\1IM", b"\1\0MI") or _is_version_4(head)
    )


def _is_version_4(head: bytes) -> bool:
    """It has no signature, and begins with a matrix: its type, its sides, whether it is complex, and its name."""
    for order, types in (("<", range(53)), (">", range(1000, 1053))):
        kind, _, _, is_complex, length = struct.unpack(f"{order}5I", head[:20].ljust(20, b"\xff"))
        name = head[20 : 20 + length]
        if kind in types and is_complex < 2 and 1 < length < 65 and name[-1:] == b"\0" and name[:1].isalpha():
            return True
    return False


def read_matlab(path: Path, folder: Path) -> Variables:
    from scipy.io import matlab

    variables = Variables(folder)
    try:
        with path.open("rb") as file:
            _check_whole(file, path.stat().st_size)
            content = matlab.loadmat(file)
    except (OSError, ValueError, TypeError, matlab.MatReadError):
        raise IngestError("It is a MATLAB file that is cut short or damaged. Copy it again.") from None
    for name in [name for name in content if not name.startswith("__")]:
        variables.add(_tree(content.pop(name)), name=name)
    return variables


def _check_whole(file: Any, size: int) -> None:
    """SciPy ends without a word where a file is cut within the few bytes between two variables."""
    if (mark := file.read(_HEADER_BYTES)[-2:]) in (b"IM", b"MI"):
        while file.tell() + 8 <= size:
            file.seek(int.from_bytes(file.read(8)[4:], "little" if mark == b"IM" else "big"), 1)
        if file.tell() != size:
            raise OSError
    file.seek(0)


def _tree(node: Any) -> Any:
    if type(node) is not np.ndarray:
        return OBJECT if isinstance(node, np.ndarray) else Unread("sparse matrices")
    if node.dtype.names:
        return [{name: _tree(one[name]) for name in node.dtype.names} for one in node.ravel("F")]
    if node.dtype.kind == "O":
        return as_texts([_tree(cell) for cell in node.ravel("F")])
    return np.strings.rstrip(node) if node.dtype.kind == "U" else node


def as_texts(cells: list[Any]) -> Any:
    """A cell array of texts is one vector."""
    if all(isinstance(cell, np.ndarray) and cell.dtype.kind == "U" and cell.size < 2 for cell in cells):
        return np.array(["".join(cell.ravel()) for cell in cells], str)
    return cells
