"""Instance ids against the xxhash library, and their spelling of numbers against Python's shortest digits."""

import math
from decimal import Decimal

import numpy as np
import pytest
import xxhash
from hypothesis import example, given, settings
from hypothesis import strategies as st

from impulse.entities import ids
from impulse.entities.ids import double_text, grouped_span_ids, span_ids

longs = st.integers(-(2**63), 2**63 - 1)
held_by_a_double = longs.map(lambda number: int(float(number))).filter(lambda number: number < 2**63)
doubles = st.floats(allow_nan=False)


@pytest.fixture(autouse=True, scope="module", params=[0, 10**9], ids=["by the kernels", "by Python"])
def either_way(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ids, "_left_to_python", request.param)
        yield


def java(number):
    if float(number) != number:
        return str(number)
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(float(number))
    digits, exponent = f"{Decimal(repr(float(number))).normalize():E}".split("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


def assert_spelt(numbers, texts):
    found = span_ids("", np.array(numbers), np.array(numbers)).view(np.uint64).tolist()
    assert found == [xxhash.xxh64_intdigest(f"::{text}::{text}".encode(), 42) for text in texts]
    assert list(map(double_text, numbers)) == texts


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (0, "0.0"),
        (300, "300.0"),
        (0.001, "0.001"),
        (9_999_999, "9999999.0"),
        (10_000_000, "1.0E7"),
        (2.5e-4, "2.5E-4"),
        (-9.5, "-9.5"),
        (math.inf, "Infinity"),
        (1_735_689_600_000_000_000, "1.7356896E18"),
        (1_735_689_600_000_000_001, "1735689600000000001"),
    ],
)
def test_spelling(number, text):
    assert_spelt([number], [text])


@settings(max_examples=200)
@given(st.lists(doubles) | st.lists(longs | held_by_a_double))
@example([sign * 2**power for power in range(63) for sign in (1, -1)] + [-(2**63), 2**63 - 1])
@example([10**power for power in range(19)])
@example([10.0**power for power in range(-30, 30)] + [-0.0, -2.2250738585072014e-308])
def test_numbers_have_the_shortest_digits_that_read_back(numbers):
    assert_spelt(numbers, list(map(java, numbers)))


@settings(max_examples=200)
@given(st.text(max_size=90), st.lists(st.tuples(doubles, doubles)) | st.lists(st.tuples(longs, longs)))
def test_ids_are_xxh64_of_the_text(prefix, spans):
    starts, ends = np.array(spans).reshape(-1, 2).T
    expected = [xxhash.xxh64_intdigest(f"{prefix}::{java(a)}::{java(b)}".encode(), 42) for a, b in spans]
    assert span_ids(prefix, starts, ends).view(np.uint64).tolist() == expected


def test_each_group_of_spans_has_its_own_prefix():
    found = grouped_span_ids(["a", "none", "ü" * 40], np.array([0, 2, 2, 3]), np.arange(3), np.arange(3) + 7)
    texts = ["a::0.0::7.0", "a::1.0::8.0", "ü" * 40 + "::2.0::9.0"]
    assert found.view(np.uint64).tolist() == [xxhash.xxh64_intdigest(text.encode(), 42) for text in texts]
