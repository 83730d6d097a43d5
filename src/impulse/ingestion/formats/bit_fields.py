"""Numbers that are packed into rows of bytes, as in MDF records and CAN frames."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


@dataclass(frozen=True)
class BitField:
    """`bits` bits, `shift` (0 to 7) above the lowest bit of the number whose bytes begin at byte `start` of a row."""

    start: int
    shift: int
    bits: int
    big_endian: bool = False
    kind: Literal["u", "i", "f"] = "u"

    @property
    def stop(self) -> int:
        return self.start + (self.shift + self.bits + 7) // 8

    @property
    def is_number(self) -> bool:
        return self.bits in (16, 32, 64) if self.kind == "f" else 0 < self.bits <= 64

    def holds(self, code: float) -> bool:
        """Tell whether it has the bits for a whole number."""
        lowest = -(2 ** (self.bits - 1)) if self.kind != "u" else 0
        return lowest <= code < lowest + 2**self.bits

    def signed_alike(self, code: float) -> float:
        """Return the number that has the bits of a table's code. Tables write 255 for -1, and the reverse.

        >>> BitField(0, 0, 8, kind="i").signed_alike(255), BitField(0, 0, 8).signed_alike(-1)
        (-1, 255)
        """
        span = 2**self.bits
        if self.kind == "f" or not -span // 2 <= code < span:
            return code
        lowest = -span // 2 if self.kind == "i" else 0
        return code + span if code < lowest else code - span if code >= lowest + span else code

    def unpack(self, span: Bytes) -> NDArray[Any]:
        """Return a number for each row of `span`, which holds the bytes from `start` to `stop`.

        >>> BitField(0, 4, 12, big_endian=True, kind="i").unpack(np.array([[0xFF, 0xE0], [0x01, 0x0F]], np.uint8))
        array([-2, 16], dtype=int16)
        """
        words = self._shifted(span)
        width = words.itemsize
        if spare := 8 * width - self.bits:
            # Up and down again clears the bits above the field, or fills them with its sign.
            words = (words << spare).view(f"{'i' if self.kind == 'i' else 'u'}{width}") >> spare
        if self.kind == "f":
            return words.astype(f"u{self.bits // 8}", copy=False).view(f"f{self.bits // 8}")
        return words.view(f"{self.kind}{width}")

    def _shifted(self, span: Bytes) -> NDArray[Any]:
        if span.shape[1] == 9:
            low, top = (span[:, 1:], span[:, 0]) if self.big_endian else (span[:, :8], span[:, 8])
            return np.asarray(self._words(low) >> self.shift | top.astype(np.uint64) << (64 - self.shift))
        return self._words(span) >> self.shift if self.shift else self._words(span)

    def _words(self, span: Bytes) -> NDArray[Any]:
        width = 1 << (span.shape[1] - 1).bit_length()
        if padding := width - span.shape[1]:
            span = np.pad(span, ((0, 0), (padding, 0) if self.big_endian else (0, padding)))
        words = span.view(f"{'>' if self.big_endian else '<'}u{width}")[:, 0]
        return np.ascontiguousarray(words, f"=u{width}")
