"""Runs a flat list of instructions on many containers, without the GIL and with no array in between.

Time is integer, and is taken a block at a time, so that all that is derived stays in the processor's cache. Samples
are read where they lie: a *piece* is a row with the addresses of some starts, ends and values, and their number.
Input `i` of container `c` has the pieces from `firsts[c * inputs + i]` up to the next entry. None is empty.

A *register* is such a row too. It holds a block's samples, uncut, or its *steps*: then the second address has their
ends and the first their labels. Steps cover all of the block, gaps too. One that is filled has room for four columns.
"""

from typing import Any

import numpy as np

from impulse.kernels._jit import Floats, Indices, kernel
from impulse.kernels._pointers import LANES, continuing, floats_at, ints_at

# An instruction is one of these, the register that it fills, two that it reads, and two more numbers.
ADD, SUBTRACT, MULTIPLY, DIVIDE, ABSOLUTE, GREATER, AT_LEAST, EQUAL = range(8)  # Comparisons give 1, 0 or NaN.
BIN = 8  # Samples to steps. The numbers say where its cuts begin in `numbers`, and its labels in `labels`.
CROSS = 9  # Two steps to `a * width + b`. The numbers are that width, and where a table of these begins, or -1.
ADD_UP = 10  # Adds each step's time to its label's total, from the first number on, if `b` has at least the second.
SPANS = 11  # Adds the stretches whose label is at least the second number to the list that the first names.
ENDS_AFTER = 12  # Sets the total that the first number names, if a sample ends after the second.

_WORD = 8


@kernel
def first_disorder(pieces: Indices, firsts: Indices, since: int) -> int:
    """Return the first entry of `firsts`, from `since` on, whose samples do not follow each other; else -1."""
    for entry in range(since, len(firsts) - 1):
        follows, last_start, last_end = True, 0, 0
        for piece in range(firsts[entry], firsts[entry + 1]):
            starts, ends, count = ints_at(pieces[piece, 0]), ints_at(pieces[piece, 1]), pieces[piece, 3]
            follows &= starts[0] <= ends[0]
            follows &= piece == firsts[entry] or (starts[0] >= last_end and ends[0] != last_start)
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

    `out` has the registers, of which the inputs come first; a place for each input; the totals by container; the lists
    of spans, as rows of container, start and end; and their lengths, which are too great if the room has run out.
    """
    registers, places, totals, spans, lengths = out
    inputs = len(places)
    for container in range(len(totals)):
        now = begin
        for at in range(inputs):
            places[at, 0], places[at, 1] = firsts[container * inputs + at], 0
        while now < finish:
            until = finish
            for at in range(inputs):
                piece, row, stop = places[at, 0], places[at, 1], firsts[container * inputs + at + 1]
                while piece < stop and ints_at(pieces[piece, 1])[pieces[piece, 3] - 1] <= now:
                    piece, row = piece + 1, 0
                count, limit = 0, finish
                if piece < stop:
                    row = _first_after(ints_at(pieces[piece, 1]), row, pieces[piece, 3], now)
                    count = pieces[piece, 3] - row
                    for column in range(3):
                        registers[at, column] = pieces[piece, column] + _WORD * row
                    if count > block:
                        count, limit = block, ints_at(registers[at, 0])[block]
                    elif piece + 1 < stop:
                        limit = ints_at(pieces[piece + 1, 0])[0]
                places[at, 0], places[at, 1], registers[at, 3] = piece, row, count
                until = limit if limit < until else until
            for at in range(inputs):
                registers[at, 3] = _first_after(ints_at(registers[at, 0]), until - until, registers[at, 3], until - 1)
            for at in range(len(instructions)):
                code, into, a, b = instructions[at, 0], instructions[at, 1], instructions[at, 2], instructions[at, 3]
                first, second = instructions[at, 4], instructions[at, 5]
                if code < BIN:
                    registers[into, 3] = _combine(code, registers, into, a, b)
                elif code == BIN:
                    registers[into, 3] = _bin(registers, into, a, numbers, first, labels, second, now, until)
                elif code == CROSS:
                    registers[into, 3] = _cross(registers, into, a, b, first, labels, second)
                elif code == ADD_UP:
                    _add_up(registers, a, b, second, now, totals, container, first)
                elif code == SPANS:
                    lengths[first] = _spans(registers, a, second, now, container, spans, first, lengths[first])
                elif registers[a, 3] and ints_at(registers[a, 1])[registers[a, 3] - 1] > second:
                    totals[container, first] = 1
            now = until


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
def _combine(code: int, registers: Indices, into: int, a: int, b: int) -> int:
    """Compute a value for each span that two signals share. Instants are left out, since they take no time."""
    a_starts, a_ends, a_values = ints_at(registers[a, 0]), ints_at(registers[a, 1]), floats_at(registers[a, 2])
    b_starts, b_ends, b_values = ints_at(registers[b, 0]), ints_at(registers[b, 1]), floats_at(registers[b, 2])
    starts, ends, values = ints_at(registers[into, 0]), ints_at(registers[into, 1]), floats_at(registers[into, 2])
    others, n = floats_at(registers[into, 2] + (registers[into, 2] - registers[into, 1])), registers[a, 3]
    i = count = 0
    for j in range(registers[b, 3]):
        since, until, other = b_starts[j], b_ends[j], b_values[j]
        while i < n:
            start, end = a_starts[i] if a_starts[i] > since else since, a_ends[i]
            starts[count], values[count], others[count] = start, a_values[i], other
            if end > until:
                ends[count] = until
                count += start < until
                break
            ends[count] = end
            i, count = i + 1, count + (start < end)
    for i in range(count if code <= MULTIPLY else 0):  # These three are cheap enough to do all, several at a time.
        x, y = values[i], others[i]
        values[i] = x * y if code == MULTIPLY else x + y if code == ADD else x - y
    for i in range(count if code > MULTIPLY else 0):
        x, y = values[i], others[i]
        if code == DIVIDE:
            values[i] = x / y
        elif code == ABSOLUTE or x != x or y != y:
            values[i] = abs(x) + y  # For ABSOLUTE, `y` is 0.
        else:
            values[i] = 1.0 if (x > y and code != EQUAL) or (x == y and code != GREATER) else 0.0
    return count


@kernel
def _bin(
    registers: Indices, into: int, a: int, numbers: Floats, cuts: int, labels: Indices, table: int, now: int, until: int
) -> int:
    """Label the time by the last cut that the value reaches. The first two labels are for a gap and for NaN.

    The cuts rise from minus infinity, and end in NaN. Before them stand their number, and how many there are per unit.
    """
    starts, ends, values = ints_at(registers[a, 0]), ints_at(registers[a, 1]), floats_at(registers[a, 2])
    found, found_ends, n = ints_at(registers[into, 0]), ints_at(registers[into, 1]), registers[a, 3]
    bins, density = numbers[cuts - 2], numbers[cuts - 1]
    i = count = 0
    while now < until:
        if i == n or starts[i] > now:
            end, label = until if i == n else starts[i], labels[table]
        else:
            value = values[i]
            guess = (value - numbers[cuts + 1]) * density + 1  # Right at once if the cuts are evenly spaced.
            at = int(guess) if 0 <= guess < bins else 0
            if not numbers[cuts + at] <= value < numbers[cuts + at + 1]:
                at, above = 0, int(bins)
                while above - at > 1:
                    middle = (at + above) >> 1
                    at, above = (middle, above) if numbers[cuts + middle] <= value else (at, middle)
            low, high, label = numbers[cuts + at], numbers[cuts + at + 1], labels[table + at + 2]
            high = high if high == high else np.inf
            if value != value:
                low, label = value, labels[table + 1]
            i, passed = i + 1, LANES
            while passed == LANES and i + LANES <= n:
                passed = continuing(starts, ends, values, i, low, high)
                i += passed
            while passed == LANES and i < n and starts[i] == ends[i - 1] and low <= values[i] < high:
                i += 1
            end = ends[i - 1]
        if end > now:
            count += count == 0 or label != found[count - 1]
            now = end if end < until else until
            found[count - 1], found_ends[count - 1] = label, now
    return count


@kernel
def _cross(registers: Indices, into: int, a: int, b: int, width: int, labels: Indices, table: int) -> int:
    a_labels, a_ends = ints_at(registers[a, 0]), ints_at(registers[a, 1])
    b_labels, b_ends = ints_at(registers[b, 0]), ints_at(registers[b, 1])
    found, ends = ints_at(registers[into, 0]), ints_at(registers[into, 1])
    i = j = count = 0
    while i < registers[a, 3]:
        a_end, b_end, pair = a_ends[i], b_ends[j], a_labels[i] * width + b_labels[j]
        found[count], ends[count] = pair if table < 0 else labels[table + pair], a_end if a_end < b_end else b_end
        i, j, count = i + (a_end <= b_end), j + (b_end <= a_end), count + 1
    return count


@kernel
def _add_up(
    registers: Indices, a: int, b: int, least: int, now: int, totals: Indices, container: int, first: int
) -> None:
    cells, a_ends = ints_at(registers[a, 0]), ints_at(registers[a, 1])
    levels, b_ends = ints_at(registers[b, 0]), ints_at(registers[b, 1])
    i = j = 0
    while i < registers[a, 3]:
        a_end, b_end = a_ends[i], b_ends[j]
        end = a_end if a_end < b_end else b_end
        if levels[j] >= least:
            totals[container, first + cells[i]] += end - now
        now, i, j = end, i + (a_end <= b_end), j + (b_end <= a_end)


@kernel
def _spans(
    registers: Indices, a: int, least: int, now: int, container: int, spans: Indices, which: int, count: int
) -> int:
    levels, ends, last = ints_at(registers[a, 0]), ints_at(registers[a, 1]), spans.shape[1] - 1
    for i in range(registers[a, 3]):
        if levels[i] >= least:
            row = count - 1 if count <= last else last  # Once the room has run out, it only counts.
            if count == 0 or spans[which, row, 0] != container or spans[which, row, 2] != now:
                row, count = count if count < last else last, count + 1
                spans[which, row, 0], spans[which, row, 1] = container, now
            spans[which, row, 2] = ends[i]
        now = ends[i]
    return count


@kernel
def summarize(pieces: Indices, firsts: Indices, inputs: int, at: int, whole: bool, out: tuple[Indices, Floats]) -> None:
    """For sorted spans that do not overlap, write what `segments.summarize` does, as rows, of the input `at`.

    A span that is `whole` holds every sample of its container. It gets their start and end, if there are any.
    """
    spans, totals = out
    container, piece, row, stop = -1, 0, 0, 0
    for k in range(len(spans)):
        if spans[k, 0] != container:
            container = spans[k, 0]
            piece, row, stop = firsts[container * inputs + at], 0, firsts[container * inputs + at + 1]
        if whole and piece < stop:
            spans[k, 1] = ints_at(pieces[piece, 0])[0]
            spans[k, 2] = ints_at(pieces[stop - 1, 1])[pieces[stop - 1, 3] - 1]
        start, end, low, high, area, time = spans[k, 1], spans[k, 2], np.inf, -np.inf, 0.0, 0.0
        while piece < stop:
            starts, ends, values = ints_at(pieces[piece, 0]), ints_at(pieces[piece, 1]), floats_at(pieces[piece, 2])
            count = pieces[piece, 3]
            row = i = row if whole else _first_after(ends, row, count, start)
            while i < count and (starts[i] < end or whole):
                value = values[i]
                length = float((ends[i] if ends[i] < end else end) - (starts[i] if starts[i] > start else start))
                low, high = value if value < low else low, value if value > high else high
                if length > 0 and value == value:  # An infinite value times no length would be NaN.
                    area, time = area + value * length, time + length
                i += 1
            if i < count or ends[count - 1] > end:
                break
            piece, row = piece + 1, 0
        if low > high:
            low = high = area = time = np.nan
        totals[k, 0], totals[k, 1], totals[k, 2], totals[k, 3] = low, high, area, time
