"""A unit of time means the same in a column's heading and in the step that a file's header states."""

import pytest

from tests.ingestion.support import read, write

SECONDS = {"usec": 1e-6, "µs": 1e-6, "milliseconds": 1e-3, "Sekunden": 1, "minutes": 60, "hrs": 3600, "days": 86_400}


@pytest.mark.parametrize(("word", "seconds"), SECONDS.items())
@pytest.mark.parametrize(
    "content", ["Time [{}],Speed\n0,1\n5,2\n10,3\n", "Sample interval: 5 {}\nSpeed,Oil\n1,0\n2,0\n3,0\n"]
)
def test_every_spelling_gives_its_step(tmp_path, content, word, seconds):
    _, rows = read(write(tmp_path / "log.csv", content.format(word)))
    assert [start for start, *_ in rows["Speed"]] == pytest.approx([0, 5 * seconds, 10 * seconds])


def test_the_first_unit_after_the_step_counts(tmp_path):
    _, rows = read(write(tmp_path / "log.csv", "Sample interval: 5 s for 2 h\nSpeed,Oil\n1,0\n2,0\n"))
    assert [start for start, *_ in rows["Speed"]] == [0, 5]
