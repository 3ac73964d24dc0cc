from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from ascemu.emulator.memory.range_map import RangeMap

RANGES = st.builds(lambda start, length: range(start, start + length), st.integers(0, 30), st.integers(1, 12))


@given(st.lists(st.tuples(RANGES, st.sampled_from([None, "a", "b"])), max_size=12), RANGES)
def test_a_range_map_agrees_with_a_value_for_each_address(changes, asked):
    ranges, plain = RangeMap(), {}
    for span, value in changes:
        ranges.assign(span.start, span.stop, value)
        plain |= dict.fromkeys(span, value)
    groups = [(list(addresses), value) for value, addresses in groupby(asked, plain.get)]
    expected = [(addresses[0], addresses[-1] + 1, value) for addresses, value in groups if value]
    assert ranges.within(asked.start, asked.stop) == expected
    assert ranges.overlaps(asked.start, asked.stop) == bool(expected)
    assert ranges.covers(asked.start, asked.stop) == (len(groups) == len(expected) == 1)
