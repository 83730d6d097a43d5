"""Numbers as Java spells a double, and XXH64 of such texts: an instance id is made of both.

Texts lie end to end, as in Arrow: text `i` is `chars[offsets[i]:offsets[i + 1]]`.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from impulse.kernels._jit import kernel

Chars: TypeAlias = NDArray[np.uint8]
Offsets: TypeAlias = NDArray[np.int64]
Word: TypeAlias = Any  # A uint64. Numba makes a float of one that meets a signed integer, hence the typed constants.

_U = np.uint64
LONGEST = 25  # Characters of a number.
_MINUS, _DOT, _ZERO, _COLON, _BIG_E, _SMALL_E, _SMALL_I = b"-.0:Eei"
_INFINITY = tuple(b"Infinity")
_TEN = _U(10)
_WHOLE: Any = np.int64(0)  # Numba would compile its callee once more for a literal 0.

_SEED = _U(42)  # That of Spark's xxhash64.
_P1, _P2, _P3 = _U(0x9E3779B185EBCA87), _U(0xC2B2AE3D27D4EB4F), _U(0x165667B19E3779F9)
_P4, _P5 = _U(0x85EBCA77C2B2AE63), _U(0x27D4EB2F165667C5)


@kernel
def _width(number: Word) -> int:
    width, power = 1, _TEN
    while width < 19 and number >= power:
        width, power = width + 1, power * _TEN
    return width


@kernel
def _put_fixed(out: Chars, at: int, number: Word, decimals: int) -> int:
    """Write `number / 10**decimals` and return the position after it."""
    width = _width(number)
    end = at + (width if width > decimals else decimals + 1) + (decimals > 0)
    dot = end - 1 - decimals if decimals else -1
    for position in range(end - 1, at - 1, -1):
        if position == dot:
            out[position] = _DOT
        else:
            out[position] = _U(_ZERO) + number % _TEN
            number //= _TEN
    return end


@kernel
def _put_double(out: Chars, at: int, digits: Word, exponent: int) -> int:
    """Write `digits * 10**exponent`, where `digits` has no trailing zero."""
    magnitude = _width(digits) + exponent - 1
    shift = 0 if -3 <= magnitude < 7 else magnitude
    decimals = shift - exponent
    while decimals < 1:
        digits, decimals = digits * _TEN, decimals + 1
    at = _put_fixed(out, at, digits, decimals)
    if shift:
        out[at], out[at + 1] = _BIG_E, _MINUS
        at = _put_fixed(out, at + 1 + (shift < 0), _U(abs(shift)), _WHOLE)
    return at


@kernel
def _shortest(number: Word) -> tuple[Word, int]:
    """Return the fewest digits, and their exponent, that read back as the double `number`."""
    digits, exponent, power = number, 0, _TEN
    while number and exponent < 18:
        below = number - number % power
        near, far = below, below + power
        if far - number < number - near:
            near, far = far, near
        if np.float64(near) != np.float64(number):
            near = far  # At a power of two, the doubles are farther apart above than below.
        if np.float64(near) != np.float64(number):
            break
        digits, exponent, power = near // power, exponent + 1, power * _TEN
    return digits, exponent


@kernel
def spell_integers(numbers: NDArray[np.int64], texts: tuple[Chars, Offsets]) -> None:
    """Spell each as a double, or as a plain integer if no double holds it."""
    out, offsets = texts
    for i in range(len(numbers)):
        out[offsets[i]] = _MINUS
        at, number = offsets[i] + (numbers[i] < 0), _U(abs(numbers[i]))
        if _U(np.float64(number)) == number:
            digits, exponent = _shortest(number)
            offsets[i + 1] = _put_double(out, at, digits, exponent)
        else:
            offsets[i + 1] = _put_fixed(out, at, number, _WHOLE)


@kernel
def _read_decimal(chars: Chars, start: int, end: int) -> tuple[Word, int]:
    """Return the digits, without trailing zeros, and the exponent of a text such as `1.50e+20`."""
    digits, exponent, fraction, at = _U(0), 0, False, start
    while at < end and chars[at] != _SMALL_E:
        if chars[at] == _DOT:
            fraction = True
        elif chars[at] != _MINUS:
            digits, exponent = digits * _TEN + _U(chars[at] - _ZERO), exponent - fraction
        at += 1
    power = 0
    for position in range(at + 2, end):
        power = power * 10 + chars[position] - _ZERO
    exponent += -power if at < end and chars[at + 1] == _MINUS else power
    while digits and not digits % _TEN:
        digits, exponent = digits // _TEN, exponent + 1
    return digits, exponent


@kernel
def respell_doubles(chars: Chars, bounds: Offsets, texts: tuple[Chars, Offsets]) -> None:
    """Turn Arrow's texts of doubles, which have the shortest digits already, into Java's. None may be NaN."""
    out, offsets = texts
    for i in range(len(bounds) - 1):
        out[offsets[i]] = _MINUS
        negative = chars[bounds[i]] == _MINUS
        at = offsets[i] + negative
        if chars[bounds[i] + negative] == _SMALL_I:
            for letter in _INFINITY:
                out[at] = letter
                at += 1
        else:
            digits, exponent = _read_decimal(chars, bounds[i], bounds[i + 1])
            at = _put_double(out, at, digits, exponent)
        offsets[i + 1] = at


@kernel
def _rotated(word: Word, bits: Word) -> Word:
    return (word << bits) | (word >> (_U(64) - bits))


@kernel
def _round(state: Word, word: Word) -> Word:
    return _rotated(state + word * _P2, _U(31)) * _P1


@kernel
def _xxh64(text: Chars, words: NDArray[np.uint64], length: int) -> Word:
    """Hash the first `length` bytes of `text`, of which `words` is a little-endian view."""
    nothing, state, striped = _U(0), _SEED + _P5, length // 32 * 4
    if striped:
        a, b, c, d = _SEED + _P1 + _P2, _SEED + _P2, _SEED, _SEED - _P1
        for i in range(0, striped, 4):
            a, b = _round(a, words[i]), _round(b, words[i + 1])
            c, d = _round(c, words[i + 2]), _round(d, words[i + 3])
        state = _rotated(a, _U(1)) + _rotated(b, _U(7)) + _rotated(c, _U(12)) + _rotated(d, _U(18))
        for lane in (a, b, c, d):
            state = (state ^ _round(nothing, lane)) * _P1 + _P4
    state += _U(length)
    for i in range(striped, length // 8):
        state = _rotated(state ^ _round(nothing, words[i]), _U(27)) * _P1 + _P4
    if length % 8 >= 4:
        state = _rotated(state ^ (words[length // 8] & _U(0xFFFFFFFF)) * _P1, _U(23)) * _P2 + _P3
    for i in range(length // 4 * 4, length):
        state = _rotated(state ^ _U(text[i]) * _P5, _U(11)) * _P1
    state = (state ^ (state >> _U(33))) * _P2
    state = (state ^ (state >> _U(29))) * _P3
    return state ^ (state >> _U(32))


@kernel
def hash_pairs(
    prefixes: Chars, prefix_offsets: Offsets, groups: Offsets, chars: Chars, offsets: Offsets,
    out: tuple[NDArray[np.uint64], Chars, NDArray[np.uint64]],
) -> None:  # fmt: skip
    """Hash `prefix::a::b` for each text `a` of the first half and its counterpart `b` in the second.

    The pairs from `groups[k]` on have prefix `k`. `out` has the hashes, and two views of room for one such text.
    A library call per instance would hold the GIL for longer than all else that is done with the instance.
    """
    hashes, text, words = out
    for group in range(len(groups) - 1):
        length = prefix_offsets[group + 1] - prefix_offsets[group]
        for position in range(length):
            text[position] = prefixes[prefix_offsets[group] + position]
        for i in range(groups[group], groups[group + 1]):
            at = length
            for member in range(i, 2 * len(hashes), len(hashes)):
                text[at] = text[at + 1] = _COLON
                at += 2
                for position in range(offsets[member], offsets[member + 1]):
                    text[at] = chars[position]
                    at += 1
            hashes[i] = _xxh64(text, words, at)
