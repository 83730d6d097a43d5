import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from impulse.ingestion.formats.bit_fields import BitField


@given(st.binary(min_size=9, max_size=9), st.integers(0, 7), st.integers(1, 64), st.booleans(), st.sampled_from("ui"))
def test_a_field_is_what_python_integers_make_of_its_bytes(data, shift, bits, big_endian, kind):
    field = BitField(0, shift, bits, big_endian, kind)
    number = int.from_bytes(data[: field.stop], "big" if big_endian else "little") >> shift & 2**bits - 1
    if kind == "i" and number >= 2 ** (bits - 1):
        number -= 2**bits
    rows = np.frombuffer(data * 2, np.uint8).reshape(2, 9)
    assert field.unpack(rows[:, : field.stop]).tolist() == [number] * 2
