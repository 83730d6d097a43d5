"""The ids of event instances, and the spelling of numbers that they and the bin names use.

## Ids

Ids stay the same from run to run, and equal those of Databricks Labs' Impulse.

- `report_id`, `event_id` and `visual_id` are the CRC-32 of the name, cut to 31 bits.
- A calculated channel's `channel_id` is the same of its `canonical_identity()`.
- `event_instance_id` is the XXH64 of the container's id, the event's name and the instance's bounds; for a
  `ContainerEvent`, of the container's id alone. Statistics with no event have one too, but no row in
  `event_instance_fact`.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from impulse import arrow
from impulse.kernels.spelling import LONGEST, Chars, Offsets, hash_pairs, respell_doubles, spell_integers

# The kernels are ten times as quick and leave the GIL free, but take over a second to compile. Most runs have too few
# instances to gain by them, so Python does a process's first.
_left_to_python = 50_000


def double_text(number: float) -> str:
    """Spell a number as Java spells a double. An integer that no double can hold stays a plain integer.

    >>> list(map(double_text, [300.0, 1e7, 2.5e-4, -math.inf]))
    ['300.0', '1.0E7', '2.5E-4', '-Infinity']
    """
    if (double := float(number)) != number:
        return str(number)
    number = double
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    if not number or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    digits, exponent = f"{Decimal(repr(number)):E}".split("E")
    whole, _, decimals = digits.partition(".")
    return f"{whole}.{decimals.rstrip('0') or 0}E{int(exponent)}"


def span_ids(prefix: str, starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[np.int64]:
    """Return the hash of `prefix::start::end` for each span, with the numbers as `double_text` spells them.

    >>> span_ids("21::slow_down", np.array([1518879749.917]), np.array([1518879749.917])).tolist()
    [-1261003686562807062]
    """
    return grouped_span_ids([prefix], np.array([0, len(starts)]), starts, ends)


def grouped_span_ids(
    prefixes: Sequence[str], offsets: Offsets, starts: NDArray[Any], ends: NDArray[Any]
) -> NDArray[np.int64]:
    """Like `span_ids`. The spans from `offsets[k]` on have prefix `k`."""
    global _left_to_python
    _left_to_python -= len(starts)
    hashes = _one_by_one if _left_to_python >= 0 or not len(starts) else _all_at_once
    return hashes(prefixes, offsets, starts, ends).view(np.int64)


def _one_by_one(prefixes: Sequence[str], offsets: Offsets, starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
    spans = [
        f"{double_text(start)}::{double_text(end)}" for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]
    groups = zip(prefixes, pairwise(offsets.tolist()), strict=True)
    texts = (f"{prefix}::{span}" for prefix, (first, stop) in groups for span in spans[first:stop])
    return np.array([xxhash.xxh64_intdigest(text.encode(), 42) for text in texts], np.uint64)


def _all_at_once(prefixes: Sequence[str], offsets: Offsets, starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
    ids, encoded = np.empty(len(starts), np.uint64), [prefix.encode() for prefix in prefixes]
    texts = np.frombuffer(b"".join(encoded), np.uint8), np.array([0, *accumulate(map(len, encoded))])
    room = np.empty((max(map(len, encoded)) + 2 * (LONGEST + 2)) // 8 + 1, np.uint64)
    hash_pairs(*texts, offsets, *_spelled(np.concatenate((starts, ends))), (ids, room.view(np.uint8), room))
    return ids


def container_instance_id(container_id: object) -> NDArray[np.int64]:
    """Return the id of the one instance that is the whole container.

    >>> container_instance_id(58).tolist()
    [1432421368744511818]
    """
    return np.array([xxhash.xxh64_intdigest(str(container_id).encode(), seed=42)], np.uint64).view(np.int64)


def _spelled(numbers: NDArray[Any]) -> tuple[Chars, Offsets]:
    texts = np.empty(len(numbers) * LONGEST, np.uint8), np.zeros(len(numbers) + 1, np.int64)
    if numbers.dtype.kind == "i":
        spell_integers(numbers, texts)
    else:
        _, offsets, chars = arrow.from_numbers(numbers).cast(pa.large_string()).buffers()
        respell_doubles(np.frombuffer(chars, np.uint8), np.frombuffer(offsets, np.int64, len(numbers) + 1), texts)
    return texts
