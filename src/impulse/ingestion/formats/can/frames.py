"""CAN frames as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from impulse.ingestion.formats.bit_fields import Bytes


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
    """The frames of any number of buses. A 29-bit identifier has bit 31 set."""

    buses: NDArray[np.int64]
    identifiers: NDArray[np.int64]
    payloads: Payloads
