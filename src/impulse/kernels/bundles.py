"""Runs a flat list of instructions on many containers, without the GIL and with no array in between.

Time is integer, and is taken a block at a time, so that all that is derived stays in the processor's cache. Samples
are read where they lie: a *piece* is a row with the addresses of some starts, ends and values, and their number.
Input `i` of container `c` has the pieces from `firsts[c * inputs + i]` up to the next entry. None is empty.

A *register* is such a row too. It holds a block's samples, uncut, or its *steps*: then the first address has their
labels and the second their ends. Steps cover all of the block, gaps too. One that is filled has room for four columns.

Rows are reached by pointers, like the samples. That also compiles sooner than indexing arrays does.
"""

from typing import Any

import numpy as np

from impulse.kernels._jit import Floats, Indices, kernel
from impulse.kernels._pointers import LANES, address_of, continuing, floats_at, ints_at

# An instruction is one of these, the register that it fills, two that it reads, and two more numbers.
ADD, SUBTRACT, MULTIPLY, DIVIDE, ABSOLUTE, GREATER, AT_LEAST, EQUAL = range(8)  # Comparisons give 1, 0 or NaN.
BIN = 8  # Samples to steps. The numbers say where its cuts begin in `numbers`, and its labels in `labels`.
CROSS = 9  # Two steps to `a * width + b`. The numbers are that width, and where a table of these begins, or -1.
ADD_UP = 10  # Adds each step's time to its label's total, from the first number on, if `b` has at least the second.
SPANS = 11  # Adds the stretches whose label is at least the second number to the list that the first names.
ENDS_AFTER = 12  # Sets the total that the first number names, if a sample ends after the second.

_WORD, _ROW, _INSTRUCTION, _SPAN = 8, 32, 48, 24  # In bytes.


@kernel
def first_disorder(pieces: Indices, firsts: Indices, since: int) -> int:
    """Return the first entry of `firsts`, from `since` on, whose samples do not follow each other; else -1."""
    first = ints_at(address_of(firsts))
    for entry in range(since, len(firsts) - 1):
        follows, last_start, last_end = True, 0, 0
        for at in range(first[entry], first[entry + 1]):
            piece = ints_at(address_of(pieces) + _ROW * at)
            starts, ends, count = ints_at(piece[0]), ints_at(piece[1]), piece[3]
            follows &= (starts[0] <= ends[0]) & (
                (at == first[entry]) | (starts[0] >= last_end) & (ends[0] != last_start)
            )
            for i in range(1, count):  # Without a branch, so that it takes several samples at a time.
                follows &= (starts[i] <= ends[i]) & (starts[i] >= ends[i - 1]) & (ends[i] != starts[i - 1])
            last_start, last_end = starts[count - 1], ends[count - 1]
        if not follows:
            return entry
    return -1


@kernel
def run(
    instructions: Indices, numbers: Floats, labels: Indices, pieces: Indices, firsts: Indices,
    block: int, begin: int, finish: int, out: tuple[Indices, Indices, Indices, Indices, Indices],
) -> None:  # fmt: skip
    """Evaluate the time from `begin` to `finish`, in blocks with at most so many samples of an input.

    `out` has the registers, of which the inputs come first; a piece and a row for each input; the totals by container;
    the lists of spans, as rows of container, start and end; and their lengths, too great if the room has run out.
    """
    registers, places, inputs, room = address_of(out[0]), address_of(out[1]), len(out[1]), out[3].shape[1]
    lengths = ints_at(address_of(out[4]))
    for container in range(len(out[2])):
        first, now = ints_at(address_of(firsts) + _WORD * container * inputs), begin
        totals = address_of(out[2]) + _WORD * container * out[2].shape[1]
        while now < finish:
            until = finish
            for at in range(inputs):
                place, register = ints_at(places + 2 * _WORD * at), ints_at(registers + _ROW * at)
                if now == begin:
                    place[0], place[1] = first[at], 0
                until = _advance(address_of(pieces), first[at + 1], place, register, block, now, until)
            for at in range(inputs):
                register = ints_at(registers + _ROW * at)
                register[3] = _first_after(ints_at(register[0]), now - now, register[3], until - 1)
            for at in range(len(instructions)):
                step = ints_at(address_of(instructions) + _INSTRUCTION * at)
                code, into = step[0], ints_at(registers + _ROW * step[1])
                a, b = ints_at(registers + _ROW * step[2]), ints_at(registers + _ROW * step[3])
                table = ints_at(address_of(labels) + _WORD * step[5])
                if code < BIN:
                    into[3] = _combine(code, into, a, b)
                elif code == BIN:
                    into[3] = _bin(into, a, floats_at(address_of(numbers) + _WORD * step[4]), table, now, until)
                elif code == CROSS:
                    into[3] = _cross(into, a, b, step[4], table, step[5] >= 0)
                elif code == ADD_UP:
                    _add_up(a, b, step[5], now, ints_at(totals + _WORD * step[4]))
                elif code == SPANS:
                    spans = address_of(out[3]) + _SPAN * room * step[4]
                    lengths[step[4]] = _spans(a, step[5], now, container, spans, room, lengths[step[4]])
                elif a[3] and ints_at(a[1])[a[3] - 1] > step[5]:
                    ints_at(totals)[step[4]] = 1
            now = until


@kernel
def _advance(pieces: int, stop: int, place: Any, register: Any, block: int, now: int, until: int) -> int:
    """Point a register at the samples of one piece that end after `now`. Return until when it has all, at the most."""
    register[3] = 0
    while place[0] < stop:
        piece = ints_at(pieces + _ROW * place[0])
        row = place[1] = _first_after(ints_at(piece[1]), place[1], piece[3], now)
        if row < piece[3]:
            register[0], register[1], register[2] = (
                piece[0] + _WORD * row,
                piece[1] + _WORD * row,
                piece[2] + _WORD * row,
            )
            register[3], limit = piece[3] - row, ints_at(piece[4])[0] if place[0] + 1 < stop else until
            if register[3] > block:
                register[3], limit = block, ints_at(register[0])[block]
            return limit if limit < until else until
        place[0], place[1] = place[0] + 1, 0
    return until


@kernel
def _first_after(times: Any, at: int, stop: int, bound: int) -> int:
    """Return the first of the sorted times, from `at` up to `stop`, that is above the bound."""
    step = 1
    while step:
        if at + step <= stop and times[at + step - 1] <= bound:
            at, step = at + step, 2 * step
        else:
            step >>= 1
    return at


@kernel
def _combine(code: int, into: Any, a: Any, b: Any) -> int:
    """Compute a value for each span that two signals share. Instants are left out, since they take no time."""
    a_starts, a_ends, a_values, n = ints_at(a[0]), ints_at(a[1]), floats_at(a[2]), a[3]
    starts, ends, values, others = (
        ints_at(into[0]),
        ints_at(into[1]),
        floats_at(into[2]),
        floats_at(2 * into[2] - into[1]),
    )
    i = count = 0
    for j in range(b[3]):
        since, until, other = ints_at(b[0])[j], ints_at(b[1])[j], floats_at(b[2])[j]
        while i < n:
            start, end = a_starts[i] if a_starts[i] > since else since, a_ends[i]
            starts[count], values[count], others[count] = start, a_values[i], other
            if end > until:
                ends[count] = until
                count += start < until
                break
            ends[count] = end
            i, count = i + 1, count + (start < end)
    for i in range(count):
        x, y = values[i], others[i]
        if code <= DIVIDE:
            values[i] = x * y if code == MULTIPLY else x + y if code == ADD else x - y if code == SUBTRACT else x / y
        elif (code == ABSOLUTE) | (x != x) | (y != y):
            values[i] = (-x if x < 0 else x) + y  # For ABSOLUTE, `y` is 0.
        else:
            values[i] = (x > y) & (code != EQUAL) | (x == y) & (code != GREATER)
    return count


@kernel
def _bin(into: Any, a: Any, cuts: Any, labels: Any, now: int, until: int) -> int:
    """Label the time by the last cut that the value reaches. The first two labels are for a gap and for NaN.

    The cuts rise from minus infinity, and end in NaN. Before them stand the number of bins, and how many make a unit.
    """
    starts, ends, values, n = ints_at(a[0]), ints_at(a[1]), floats_at(a[2]), a[3]
    found, found_ends, bins = ints_at(into[0]), ints_at(into[1]), cuts[-2]
    i = count = 0
    while now < until:
        if i == n or starts[i] > now:
            end, label = until if i == n else starts[i], labels[0]
        else:
            value = values[i]
            guess = (value - cuts[1]) * cuts[-1] + 1  # Right at once if the cuts are evenly spaced.
            at = int(guess) if (guess >= 0) & (guess < bins) else 0
            if not (cuts[at] <= value) & (value < cuts[at + 1]):
                at, above = 0, int(bins)
                while above - at > 1:
                    middle = (at + above) >> 1
                    if cuts[middle] <= value:
                        at = middle
                    else:
                        above = middle
            low, high, label = cuts[at], cuts[at + 1] if cuts[at + 1] < np.inf else np.inf, labels[at + 2]
            if value != value:
                low, label = value, labels[1]
            i, passed = i + 1, LANES
            while (passed == LANES) & (i + LANES <= n):  # The last few of a block take the long way.
                passed = continuing(starts, ends, values, i, low, high)
                i += passed
            end = ends[i - 1]
        if end > now:
            count += count == 0 or label != found[count - 1]
            now = end if end < until else until
            found[count - 1], found_ends[count - 1] = label, now
    return count


@kernel
def _cross(into: Any, a: Any, b: Any, width: int, labels: Any, has_labels: bool) -> int:
    i = j = count = 0
    while i < a[3]:
        a_end, b_end, pair = ints_at(a[1])[i], ints_at(b[1])[j], ints_at(a[0])[i] * width + ints_at(b[0])[j]
        ints_at(into[0])[count] = labels[pair] if has_labels else pair
        ints_at(into[1])[count] = a_end if a_end < b_end else b_end
        i, j, count = i + (a_end <= b_end), j + (b_end <= a_end), count + 1
    return count


@kernel
def _add_up(a: Any, b: Any, least: int, now: int, totals: Any) -> None:
    cells, a_ends, levels, b_ends, n = ints_at(a[0]), ints_at(a[1]), ints_at(b[0]), ints_at(b[1]), a[3]
    i = j = 0
    while i < n:
        a_end, b_end = a_ends[i], b_ends[j]
        end = a_end if a_end < b_end else b_end
        if levels[j] >= least:
            totals[cells[i]] += end - now
        now, i, j = end, i + (a_end <= b_end), j + (b_end <= a_end)


@kernel
def _spans(a: Any, least: int, now: int, container: int, spans: int, room: int, count: int) -> int:
    """Once the room has run out, it only counts."""
    for i in range(a[3]):
        if ints_at(a[0])[i] >= least:
            span = ints_at(spans + _SPAN * ((count if count < room else room) - 1))
            if count == 0 or (span[0] != container) | (span[2] != now):
                span, count = ints_at(spans + _SPAN * (count if count < room else room - 1)), count + 1
                span[0], span[1] = container, now
            span[2] = ints_at(a[1])[i]
        now = ints_at(a[1])[i]
    return count


@kernel
def summarize(pieces: Indices, firsts: Indices, inputs: int, at: int, whole: bool, out: tuple[Indices, Floats]) -> None:
    """For sorted spans that do not overlap, write what `segments.summarize` does, as rows, of the input `at`.

    A span that is `whole` holds every sample of its container. It gets their start and end, if there are any.
    """
    container, piece, row, stop = -1, 0, 0, 0  # Addresses, but for the row.
    for k in range(len(out[0])):
        span, totals = ints_at(address_of(out[0]) + _SPAN * k), floats_at(address_of(out[1]) + 4 * _WORD * k)
        if span[0] != container:
            container, first = span[0], ints_at(address_of(firsts) + _WORD * (span[0] * inputs + at))
            piece, row, stop = address_of(pieces) + _ROW * first[0], 0, address_of(pieces) + _ROW * first[1]
        if whole & (piece < stop):
            last = ints_at(stop - _ROW)
            span[1], span[2] = ints_at(ints_at(piece)[0])[0], ints_at(last[1])[last[3] - 1]
        start, end, low, high, area, time = span[1], span[2], np.inf, -np.inf, 0.0, 0.0
        while piece < stop:
            own = ints_at(piece)
            starts, ends, values, count = ints_at(own[0]), ints_at(own[1]), floats_at(own[2]), own[3]
            row = i = row if whole else _first_after(ends, row, count, start)
            while i < count and (starts[i] < end) | whole:
                value = values[i]
                length = float((ends[i] if ends[i] < end else end) - (starts[i] if starts[i] > start else start))
                low, high = value if value < low else low, value if value > high else high
                if (length > 0) & (value == value):  # An infinite value times no length would be NaN.
                    area, time = area + value * length, time + length
                i += 1
            if (i < count) | (ends[count - 1] > end):
                break
            piece, row = piece + _ROW, 0
        if low > high:
            low = high = area = time = np.nan
        totals[0], totals[1], totals[2], totals[3] = low, high, area, time
