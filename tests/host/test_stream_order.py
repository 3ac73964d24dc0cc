from hypothesis import given, settings
from hypothesis import strategies as st

from ascemu.emulator.streams.order import AccessLog, Mode, RangeAccess, TimelineStep, join

timelines = st.integers(0, 2)
modes = st.sampled_from([Mode.READ, Mode.WRITE, Mode.ATOMIC])
steps = st.tuples(timelines, timelines, modes, st.integers(0, 12), st.integers(1, 6), st.booleans())


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(steps, max_size=20))
def test_conflicts_agree_with_comparing_every_pair(program):
    log, clocks = AccessLog(), [{}, {}, {}]
    before, done = [set(), set(), set()], []
    for number, (timeline, awaited, mode, start, size, prune) in enumerate(program):
        join(clocks[timeline], clocks[awaited])
        before[timeline] |= before[awaited]
        touched = set(range(start, start + size))
        expected = {
            other
            for other, (other_mode, other_bytes) in enumerate(done)
            if other not in before[timeline] and touched & other_bytes and (mode != other_mode or mode is Mode.WRITE)
        }
        clocks[timeline][timeline] = number + 1
        footprint = [RangeAccess(mode, number, [(start, start + size)])].copy
        found = log.add(TimelineStep(timeline, number + 1, "", number), clocks[timeline], footprint)
        assert {conflict.logged.site for conflict in found} <= expected
        assert {program[c.logged.site][0] for c in found} == {program[other][0] for other in expected}
        before[timeline].add(number)
        done.append((mode, touched))
        if prune:
            log.prune(clocks)
