"""What a CAN database says of a message and its signals."""

from dataclasses import dataclass, field

from impulse.ingestion.formats.bit_fields import BitField

EXTENDED = 1 << 31  # Marks a 29-bit identifier, as in a DBC.


@dataclass(frozen=True)
class CanSignal:
    """A signal of a message. With a multiplexer `switch`, it is only sent while that has one of the `cases`.

    `invalid` has the first and last code of each range that the database declares to be no value.
    """

    name: str
    place: BitField
    factor: float
    offset: float
    unit: str
    maximum: float | None
    labels: tuple[tuple[float, str], ...]
    is_switch: bool
    switch: str | None
    cases: tuple[tuple[int, int], ...]
    invalid: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True)
class Message:
    """A CAN message's layout. Two are equal if they are decoded alike."""

    name: str = field(compare=False)
    identifier: int = field(compare=False)
    size: int
    signals: tuple[CanSignal, ...]
    is_j1939: bool
    is_fd: bool = field(compare=False)

    @property
    def main_switch(self) -> CanSignal | None:
        return next((signal for signal in self.signals if signal.is_switch and not signal.cases), None)
