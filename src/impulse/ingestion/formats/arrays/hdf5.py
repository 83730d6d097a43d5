"""HDF5 files, and MATLAB's version 7.3, which is one. Nothing that lies in another file is read."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from impulse.errors import IngestError
from impulse.ingestion.formats.arrays.matlab import OBJECT, as_texts
from impulse.ingestion.formats.arrays.variables import MAX_DEPTH, LazyArray, Unread, Variables
from impulse.ingestion.formats.extras import require
from impulse.ingestion.normalize.encoding import decode

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_ELSEWHERE = Unread("data in other files")
_PLAIN_CLASSES = {"", "struct", "cell", "char", "logical", "double", "single", "canonical empty"}


def is_hdf5(head: bytes) -> bool:
    return any(head.startswith(_SIGNATURE, at) for at in (0, 512, 1024, 2048, 4096))


def read_hdf5(path: Path, folder: Path, encoding: str | None) -> Variables:
    variables = Variables(folder)
    try:
        with require("h5py", "matlab").File(path, "r", locking=False) as file:
            variables.add(_GroupWalk(file, encoding).tree(file, 0))
    except (OSError, KeyError, RuntimeError):
        raise IngestError(
            "It is an HDF5 file that is cut short or damaged, or needs a filter that h5py lacks. Copy or save it anew."
        ) from None
    return variables


class _GroupWalk:
    def __init__(self, file: Any, encoding: str | None) -> None:
        self._h5py, self._file, self._encoding = require("h5py", "matlab"), file, encoding
        self._seen: set[Any] = set()

    def tree(self, node: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise IngestError(f"It has over {MAX_DEPTH} levels of groups, which is the limit.")
        attributes = {key: self._plain(value) for key, value in node.attrs.items()}
        kind = str(attributes.get("MATLAB_class", ""))
        if "MATLAB_sparse" in attributes:
            return Unread("sparse matrices")
        if kind not in _PLAIN_CLASSES and not kind.startswith(("int", "uint")):
            return OBJECT
        if "MATLAB_empty" in attributes or getattr(node, "shape", ()) is None:
            return np.array([], str)
        is_group = isinstance(node, self._h5py.Group)
        if is_group or (isinstance(node, self._h5py.Dataset) and self._h5py.check_ref_dtype(node.dtype)):
            if node.id in self._seen:  # Links may go round in a circle.
                return []
            self._seen.add(node.id)
        if is_group:
            return self._group(node, attributes, kind, depth)
        if not isinstance(node, self._h5py.Dataset):
            return []
        if node.is_virtual or node.external:
            return _ELSEWHERE
        if self._h5py.check_ref_dtype(node.dtype):
            cells: list[Any] = [self.tree(self._file[one], depth + 1) if one else [] for one in np.ravel(node[()])]
            return as_texts(cells) if kind == "cell" else cells
        if kind == "char":
            rows = np.atleast_2d(node[()].T).astype("<u2")
            return np.array([row.tobytes().decode("utf-16-le").rstrip() for row in rows])
        if node.size == 1 and not node.dtype.names:
            return self._load(node, kind)
        return LazyArray(node.shape, partial(self._load, node, kind), attributes)

    def _group(self, group: Any, attributes: dict[str, Any], kind: str, depth: int) -> Any:
        fields = {}
        for name in (name for name in group if not name.startswith("#")):  # MATLAB's own.
            link = group.get(name, getlink=True)
            if isinstance(link, self._h5py.HardLink):
                fields[name] = self.tree(group[name], depth + 1)
            else:
                fields[name] = Unread("links") if isinstance(link, self._h5py.SoftLink) else _ELSEWHERE
        # Of an array of structs, each field is a list that has no class.
        lists = [name for name, members in fields.items() if isinstance(members, list)]
        if kind and len(lists) == len(fields) and not any("MATLAB_class" in group[name].attrs for name in lists):
            return [dict(zip(fields, one, strict=True)) for one in zip(*fields.values(), strict=True)]
        single = {key: value for key, value in attributes.items() if value.size == 1 and not key.startswith("MATLAB_")}
        return single | fields

    def _load(self, dataset: Any, kind: str) -> Any:
        chunks = dataset.chunks and np.prod(-(-np.array(dataset.shape) // dataset.chunks), dtype=object)
        written = dataset.id.get_num_chunks() >= chunks if chunks else dataset.id.get_storage_size() > 0
        if dataset.size and not written:  # What is missing would read as zeros.
            return Unread("not written to their end")
        values = self._plain(dataset[()])
        return values.T if kind else values

    def _plain(self, value: Any) -> Any:
        array = np.asarray(value)
        if array.dtype.names == ("real", "imag"):
            return array["real"] + 1j * array["imag"]
        if array.dtype.names:
            columns = {name: self._plain(array[name]) for name in array.dtype.names}
            kinds = [(name, column.dtype, column.shape[array.ndim :]) for name, column in columns.items()]
            return np.rec.fromarrays(columns.values(), kinds, array.shape)
        if array.dtype.kind in "SO" and all(isinstance(cell, bytes | str) for cell in array.flat):
            texts = [cell if isinstance(cell, str) else decode(cell, self._encoding) for cell in array.flat]
            return np.array(texts, str).reshape(array.shape)
        return array
