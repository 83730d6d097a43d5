"""Sequences of events, against trying every combination of intervals."""

from itertools import pairwise, product

from hypothesis import given
from hypothesis import strategies as st

from impulse import SequenceOfEvents, udf
from tests.support.signals import evaluate, rows, spans

intervals = st.lists(st.tuples(st.integers(0, 20), st.integers(1, 8)), max_size=6)


@given(
    st.lists(intervals, min_size=1, max_size=4),
    st.sampled_from([None, 0, 2, 2.5, 100]),
    st.sampled_from([0, 0.25, 1_735_689_600_000_000_001]),
)
def test_every_chain_counts_once(drawn, max_overlap, origin):
    members = [[(origin + start, origin + start + length) for start, length in member] for member in drawn]
    expected = {
        (chain[0][0], chain[-1][1])
        for chain in product(*members)
        if all(a[0] <= b[0] <= a[1] and (max_overlap is None or a[1] - b[0] <= max_overlap) for a, b in pairwise(chain))
    }
    expressions = [udf(lambda member: member)(spans(*member)) for member in members]
    event = SequenceOfEvents("chain", expressions, max_overlap=max_overlap)
    assert rows(*evaluate([event.get_expression()], {})) == sorted(expected)
