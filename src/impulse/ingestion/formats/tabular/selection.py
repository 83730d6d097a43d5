"""Which of a table's columns are taken, and under which names."""

import re
from collections.abc import Sequence

from impulse.errors import IngestError, listing, suggest
from impulse.ingestion.formats.time_names import names_time
from impulse.ingestion.normalize.names import name_and_unit, repair
from impulse.ingestion.options import ReadOptions

_NUMBERS = re.compile(r"([1-9]\d{0,4})(?:-([1-9]\d{0,4}))?")


def taken_columns(
    labels: Sequence[str], units: Sequence[str], options: ReadOptions
) -> dict[int, tuple[str, str | None]]:
    """Return the label and the declared unit of each column that is taken, by its position."""
    positions: Sequence[int] = range(len(labels))
    if options.columns:
        positions = list(dict.fromkeys(at for wanted in options.columns for at in _positions(wanted, labels)))
    if options.names:
        if len(options.names) != len(positions):
            raise IngestError(
                f"--names has {len(options.names)} names for {len(positions)} columns. Name each, the time too, "
                "or choose some with --columns."
            )
        named = sorted(zip(positions, options.names, strict=True))
        return {at: (name, name_and_unit(name)[1] or units[at] or None) for at, name in named}
    if options.columns and not (options.time_column or options.sample_rate):
        times = {at: label for at, label in enumerate(labels) if names_time(label, units[at])}
        if times and times.keys().isdisjoint(positions):
            raise IngestError(
                f"--columns leaves out the time, {listing(times.values())}. Add it, or give --time-column."
            )
    return {at: (labels[at], units[at] or None) for at in sorted(positions)}


def numbered(wanted: str) -> range | None:
    """Return the positions that a column's number or a range such as "4-6" stands for, and `None` for a name."""
    match = _NUMBERS.fullmatch(wanted)
    ends = sorted(int(end) for end in match.groups() if end) if match else None
    return range(ends[0] - 1, ends[-1]) if ends else None


def by_number(options: ReadOptions) -> bool:
    """Tell whether --columns counts columns, which then need no names."""
    return any(map(numbered, options.columns or ()))


def _positions(wanted: str, labels: Sequence[str]) -> Sequence[int]:
    if positions := numbered(wanted):
        if positions.stop > len(labels):
            raise IngestError(f"--columns asks for column {positions.stop}, and it has {len(labels)}.")
        return positions
    names = [name_and_unit(label)[0] for label in labels]
    for spell in (str.strip, str.casefold):
        if found := [at for at, name in enumerate(names) if spell(wanted) in (spell(name), spell(repair(labels[at])))]:
            return found
    raise IngestError(f"It has no column {wanted!r} (--columns). {suggest(wanted, filter(None, names))}")
