"""How the rows of `channels` are to be understood."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Encoding:
    float_axis: bool
    raw: bool = False
    join_equal: bool = True
    drop_implausible: bool = False
    ingested: bool = False  # Then a channel ends at its last reading, and `sample_count` counts its readings.
    has_repeats: bool = False  # Its rows may say which readings they join.
