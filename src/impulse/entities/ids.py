"""The ids of event instances, and the spelling of numbers that they and the bin names use."""

from typing import Any

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from impulse.kernels.spelling import Chars, Offsets, hash_pairs, respell_doubles, spell_integers


def double_texts(numbers: NDArray[Any]) -> pa.Array:
    """Spell numbers as Java spells doubles. An integer that no double can hold stays a plain integer.

    >>> double_texts(np.array([300, 1e7, 2.5e-4, -np.inf])).to_pylist()
    ['300.0', '1.0E7', '2.5E-4', '-Infinity']
    """
    chars, offsets = _spelled(numbers)
    return pa.LargeStringArray.from_buffers(len(numbers), pa.py_buffer(offsets), pa.py_buffer(chars)).cast(pa.string())


def span_ids(prefix: str, starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[np.int64]:
    """Return the hash of `prefix::start::end` for each span.

    >>> span_ids("21::slow_down", np.array([1518879749.917]), np.array([1518879749.917])).tolist()
    [-1261003686562807062]
    """
    return hash_pairs(np.frombuffer(prefix.encode(), np.uint8), *_spelled(np.concatenate((starts, ends))))


def container_instance_id(container_id: object) -> NDArray[np.int64]:
    """Return the id of the one instance that is the whole container.

    >>> container_instance_id(58).tolist()
    [1432421368744511818]
    """
    return np.array([xxhash.xxh64_intdigest(str(container_id).encode(), seed=42)], np.uint64).view(np.int64)


def _spelled(numbers: NDArray[Any]) -> tuple[Chars, Offsets]:
    if numbers.dtype.kind == "i":
        return spell_integers(numbers)
    _, offsets, chars = pa.array(numbers).cast(pa.large_string()).buffers()
    return respell_doubles(np.frombuffer(chars, np.uint8), np.frombuffer(offsets, np.int64, len(numbers) + 1))
