"""CAN frames as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from impulse.ingestion.formats.bit_fields import Bytes

SIZE_BY_DLC = (*range(9), 12, 16, 20, 24, 32, 48, 64)


@dataclass(frozen=True)
class Payloads:
    """A row of `data` for each time. Only the first `lengths` bytes of a row were sent."""

    times: NDArray[np.float64]
    lengths: NDArray[np.uint16]
    data: Bytes

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Payloads":
        return Payloads(self.times[rows], self.lengths[rows], self.data[rows])

    def __len__(self) -> int:
        return len(self.times)


@dataclass(frozen=True)
class CanFrames:
    """The frames of any number of buses. A 29-bit identifier has bit 31 set.

    With `bus_names`, `buses` are places in that list of the numbers or names which the file has for them.
    """

    buses: NDArray[np.int64]
    identifiers: NDArray[np.int64]
    payloads: Payloads
    bus_names: Sequence[int | str] = ()
