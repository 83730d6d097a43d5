from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from impulse.ingestion.normalize import samples
from impulse.ingestion.normalize.dropouts import find_pauses

READINGS = st.lists(st.tuples(st.sampled_from([0, 1, 2, 9]), st.sampled_from([0.0, 1.0, np.nan])), min_size=1)


@given(readings=READINGS, chunk=st.integers(1, 5))
def test_samples_hold_each_reading_until_the_next_or_a_dropout(readings, chunk):
    steps, values = map(np.array, zip(*readings, strict=True))
    times = 1_700_000_000 * 10**9 + np.cumsum(steps)
    with patch.object(samples, "CHUNK_ROWS", chunk):
        dropouts = find_pauses(times, 5).dropouts(values)
        chunks = list(samples.encode(times, values, dropouts))
    held = dict(zip(dropouts.after, dropouts.held, strict=True))
    assert all(0 < time <= 5 for time in held.values())
    expected = []
    for at, (time, value) in enumerate(zip(times, values, strict=True)):
        end = times[min(at + 1, len(times) - 1)]
        end = time + held[at] if end - time > 5 else end
        if expected and expected[-1][1] == time and expected[-1][2] == str(value):
            expected[-1][1] = end
        else:
            expected.append([time, end, str(value)])
    found = [[*row] for part in chunks for row in zip(part.starts, part.ends, map(str, part.values), strict=True)]
    assert found == expected
