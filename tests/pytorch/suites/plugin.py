"""Under `pytest --ascemu`, in this order. Those named `test_fails*` must fail."""

import asc
import pytest
import torch
import torch_npu

from ascemu import host

SHARED = torch.arange(2.0).npu()


@asc.jit
def move(dst, src, index):
    a, b = asc.GlobalTensor(), asc.GlobalTensor()
    a.set_global_buffer(dst)
    b.set_global_buffer(src)
    a.set_value(index, b.get_value(1))


def test_with_one_stream_a_launch_raises_at_once():
    assert SHARED.device.type == "npu" and torch_npu.testing.testcase.TestCase
    with pytest.raises(host.FindingsError, match="out-of-bounds"):
        move[1](SHARED, SHARED, 1000)


def race():
    SHARED.add_(0)
    with torch.npu.stream(torch.npu.Stream()):
        SHARED.add_(0)


def test_fails_on_a_race_that_it_never_waits_for():
    race()


def test_fails_on_its_own_and_leaves_a_race_queued():
    race()
    pytest.fail("before the race has run")


def test_the_next_one_is_clean():
    assert SHARED.tolist() == [0, 1]


@pytest.mark.ascemu(suppress="stream-race")
def test_a_marker_suppresses_the_race():
    race()


def test_fails_on_the_same_race_again():
    race()


def test_warns_of_what_only_the_stand_in_allowed():
    assert torch.equal(SHARED, torch.arange(2.0)) and SHARED.numpy().tolist() == [0, 1]
    torch.testing.assert_close(SHARED, torch.arange(2.0))


@pytest.mark.ascemu(chip="Ascend910B4")
def test_a_marker_chooses_the_chip_of_a_python_kernel():
    x = SHARED.clone()
    assert move[1](x, SHARED, 0).stream.device.chip.name == "Ascend910B4" and x.tolist() == [1, 1]


def test_the_fixture_is_still_a_fresh_device(ascemu_device):
    x = SHARED.clone()
    assert [move[1](x, SHARED, 0)] == ascemu_device.launches and x.tolist() == [1, 1]


def test_a_test_without_tensors_starts_at_cycle_zero():
    assert host.current_device().now == 0
