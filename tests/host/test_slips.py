"""The wrong kind of argument on the host is refused by name."""

import numpy as np
import pytest

from ascemu import host

SLIPS = {
    "chip's name or file": lambda d, s: host.Device(0),
    "needs an element type": lambda d, s: d.empty(8, None),
    "cannot assign to GM": lambda d, s: d.empty(8, np.int8).__setitem__(0, 1),
    "expected an Event, not stream 0": lambda d, s: s.wait(s),
    "timeout_ms must be": lambda d, s: s.synchronize("1"),
    "expected a Device, not 32": lambda d, s: host.DeviceTilingPool(32),
    "expected a Device, not stream 0": lambda d, s: host.TilingContext(s),
    "not a CommonTilingData$": lambda d, s: host.TilingContext(d).upload(host.cal_tiling_data(8, 1), s),
    "expected a TensorData, not None": lambda d, s: host.TensorData().wander_from(None, s),
    "expected a TensorData, not 3": lambda d, s: host.TensorData().share_from(3),
}


@pytest.mark.parametrize("words", SLIPS)
def test_a_slip_names_its_cause_and_line(words):
    device = host.Device()
    with pytest.raises(host.UsageError, match=rf"^test_slips.py:\d+: .*{words}"):
        SLIPS[words](device, device.default_stream)


def test_a_row_outside_a_buffer():
    buffer = host.Device().empty((4, 2), np.int8)
    assert buffer[-4].address == buffer.address
    with pytest.raises(IndexError, match=r"index 4 is outside a buffer of shape \(4, 2\)"):
        buffer[4]


@pytest.mark.parametrize(("rule", "expected"), [("unwritten-output", []), ("race", ["unwritten-output"])])
def test_one_rule_may_be_suppressed_without_a_list(rule, expected):
    device = host.Device(suppress=rule)
    device.empty(8, np.int8).numpy()
    assert [finding.kind for finding in device.findings] == expected


@pytest.mark.parametrize(("rule", "is_sound"), [("race", True), ("rase", False), ("a.py:3", True), ("a.py", False)])
def test_a_rule_that_can_suppress_nothing_is_named_at_its_line(rule, is_sound, recwarn):
    host.Device(suppress=[rule])
    assert [(each.filename, rule in str(each.message)) for each in recwarn] == [(__file__, True)] * (not is_sound)


def test_an_allocator_may_be_given_one_stream():
    stream = host.Device().default_stream
    assert host.StreamAllocator(stream).streams == (stream,)
