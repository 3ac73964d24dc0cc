"""`launch.why`: the steps, their values, and what it says where it cannot go on."""

import numpy as np
import pytest
from bench_support import COUNT, fence, run

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.state import diary
from ascemu.kernels.add import add, tiled_add_kernel
from ascemu.kernels.rmsnorm import long_rmsnorm_kernel
from ascemu.kernels.total import total_kernel
from ascemu.tools.testing import assert_close

pytestmark = pytest.mark.usefixtures("device")


def inputs(explanation):
    return {each.name: list(each.indices) for each in explanation.inputs}


def tiled(count=512, blocks=2, tile=64):
    x, z = np.arange(count, dtype=np.float32), np.zeros(count, np.float32)
    return tiled_add_kernel[blocks](x, 2 * x, z, count, tile, 2), z


def test_each_step_has_its_core_iteration_and_value():
    explanation = tiled()[0].why("z", 400)
    assert [(step.operation, step.core, step.block, step.iteration, step.value) for step in explanation] == [
        ("DataCopy", "aiv1", 1, 2, 1200),
        ("Add", "aiv1", 1, 2, 1200),
        ("DataCopy", "aiv1", 1, 2, 800),
        ("DataCopy", "aiv1", 1, 2, 400),
    ]
    assert explanation[1].site.text == "asc.add(z_local, x_local, y_local, count)"
    assert "z_local[16] = 1200.0 from x_local[16] = 400.0 and y_local[16] = 800.0" in str(explanation)
    assert str(explanation).endswith("inputs: x[400] = 400.0; y[400] = 800.0")


def test_asking_changes_nothing_and_outlasts_the_buffers(device):
    launch, _ = tiled()
    before = str(launch.why("z", 3))
    tiled(1024)
    now = device.now
    assert (str(launch.why("z", 3)), device.now, device.findings) == (before, now, [])


def test_an_argument_changed_in_place(device):
    x = device.to_device(np.arange(64, dtype=np.float32).reshape(8, 8))
    first, second = (tiled_add_kernel[1](x, x, x, 64, 64, 2) for _ in range(2))
    assert (second.why("z", (1, 2)).value, first.why("z", (1, 2)).value) == (40, 20)


@pytest.mark.parametrize(
    ("argument", "index", "words"),
    [("w", 0, "it has x, y, z"), ("z", 512, "no element"), ("z", (1, 1), "no element"), ("z", 1.5, "whole number")],
)
def test_a_bad_question_is_refused(argument, index, words):
    with pytest.raises(host.UsageError, match=words):
        tiled()[0].why(argument, index)


def test_what_was_never_stored_or_written():
    launch, _ = run(lambda b: asc.add(b.z, b.x, b.local(asc.float32), COUNT), stored=64)
    assert "nothing had written" in str(launch.why("z", 5))
    assert not launch.why("z", 100).steps and "nothing in this launch stores it" in str(launch.why("z", 100))


def test_inputs_too_large_to_keep(device, monkeypatch):
    monkeypatch.setattr(diary, "INPUT_BYTES", 100)
    launch, _ = tiled()
    assert launch.why("z", 7)[1].value == 21  # GM still has them
    device.synchronize()
    explanation = launch.why("z", 7)
    assert (explanation[1].value, inputs(explanation)) == (None, {"x": [7], "y": [7]})
    assert "explain=True" in str(explanation)
    with host.Device(explain=True) as told:
        launch, _ = tiled()
        told.synchronize()
        assert launch.why("z", 7)[1].value == 21


def test_a_launch_of_which_too_little_was_kept(monkeypatch):
    monkeypatch.setattr(diary, "DEVICE_BYTES", 100)
    first, second = tiled()[0], tiled()[0]
    assert second.why("z", 1).value == 3
    with pytest.raises(host.UsageError, match=r"later launches.*explain=True"):
        first.why("z", 1)
    monkeypatch.setattr(diary, "NOTE_BYTES", 1000)
    with pytest.raises(host.UsageError, match=r"too many scalars.*explain=True"):
        run(lambda b: [asc.adds(b.z, b.x, 1.0, COUNT) for _ in range(10)])[0].why("z", 1)


def test_without_values_or_checks():
    with host.Device(timing_only=True):
        explanation = tiled()[0].why("z", 9)
        assert (explanation.value, inputs(explanation)) == (None, {"x": [9], "y": [9]})
    with host.Device(checks=False), pytest.raises(host.UsageError, match="checks=False"):
        tiled()[0].why("z", 9)


def test_a_long_reduction_over_many_cores_is_short():
    x, partials, y = np.ones(8 * 20 * 64, np.float32), np.zeros(8, np.float32), np.zeros(1, np.float32)
    explanation = total_kernel[8](x, partials, y, x.size, 64).why("y", 0)
    assert (explanation.value, inputs(explanation)) == (x.size, {"x": list(range(x.size))})
    assert len(explanation) == 10
    assert {step.operation: step.count for step in explanation}["Add"] == 160
    assert "x[0:10240]" in str(explanation)


def test_a_scalar_that_was_loaded_is_followed():
    x, gamma, y = np.full((2, 128), 2, np.float32), np.arange(128, dtype=np.float32), np.zeros((2, 128), np.float32)
    explanation = long_rmsnorm_kernel[1](x, gamma, y, 2, 0.0, 128, 64).why("y", 200)
    assert (explanation[0].value, inputs(explanation)) == (72, {"x": list(range(128, 256)), "gamma": [72]})
    assert "the very value of GetValue" in str(explanation)


def test_the_scalar_units_arithmetic_is_not_followed():
    x = np.arange(200, dtype=np.int64)
    with host.Device(explain=True) as device:
        add(x, 3 * x, cores=1)
    explanation = device.launches[-1].why("z", 150)
    assert [(step.operation, step.value) for step in explanation[1:4]] == [
        ("SetValue", 600),
        ("GetValue", 450),
        ("GetValue", 150),
    ]
    assert inputs(explanation) == {"x": [150], "y": [150]} and "cannot be followed" in str(explanation[1])


def test_a_long_scalar_loop_is_summed_up_unless_the_device_was_told(device):
    x = np.arange(200, dtype=np.int64)
    add(x, 3 * x, cores=1)
    explanation = device.launches[-1].why("z", 150)
    assert explanation[0].value == 600 and "sums up a long loop" in str(explanation)
    with host.Device(explain=True) as told:
        add(x, 3 * x, cores=1)
    assert told.launches[-1].cycles == device.launches[-1].cycles


@pytest.mark.parametrize("count", [8, COUNT])
def test_scalar_accesses_to_gm(count):
    def reverse(b):
        for index in range(count):
            b.z_gm.set_value(index, b.x_gm.get_value(COUNT - 1 - index))

    assert run(reverse, stored=0)[0].why("z", count - 2)[0].value == COUNT + 1 - count
    with host.Device(explain=True):
        assert inputs(run(reverse, stored=0)[0].why("z", count - 2)) == {"x": [COUNT + 1 - count]}


def test_a_gather_follows_its_offsets():
    offsets = np.arange(COUNT, dtype=np.uint32)[::-1] * 4
    launch, z = run(lambda b: asc.gather(b.z, b.x, b.y, 0, COUNT), y=offsets)
    assert (launch.why("z", 7)[0].value, inputs(launch.why("z", 7))) == (z[7], {"x": [120], "y": [7]})


def test_a_select_follows_the_source_that_it_chose_and_the_comparison():
    def select(b):
        bits = b.local(asc.uint8)
        asc.compare_scalar(bits, b.x, 20.0, asc.CMPMODE.LT, COUNT)
        asc.select(b.z, bits, b.x, b.y, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, COUNT)

    launch, _ = run(select)
    assert inputs(launch.why("z", 17)) == {"x": list(range(16, 24))}
    assert inputs(launch.why("z", 21)) == {"x": list(range(16, 24)), "y": [21]}
    assert launch.why("z", 21)[0].value == 1021


def test_a_select_through_the_compare_register():
    def select(b):
        strides = asc.BinaryRepeatParams()
        asc.compare(b.x, b.x, asc.CMPMODE.LT, mask=64, repeat_params=strides)
        asc.select(b.z, b.x, b.y, repeat_times=1, repeat_params=strides, sel_mode=asc.SelMode.VSEL_CMPMASK_SPR)

    explanation = run(select, stored=64)[0].why("z", 21)
    assert (explanation[0].value, inputs(explanation)) == (1021, {"x": list(range(16, 24)), "y": [21]})


def test_atomic_stores_of_several_cores():
    def accumulate(b):
        asc.set_atomic_add(asc.float32)
        asc.data_copy(b.z_gm, b.y, COUNT)
        asc.set_atomic_none()

    explanation = run(accumulate, stored=0, blocks=4)[0].why("z", 1)
    assert (explanation[0].operation, explanation[0].count, explanation[0].value) == ("atomic DataCopy", 4, 4004)
    assert inputs(explanation) == {"y": [1], "z": [1]}


def test_work_that_was_held_counts_when_it_ran():
    def late(b):
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        asc.adds(b.z, b.x, 1.0, COUNT)
        asc.data_copy(b.x, b.y_gm, COUNT)
        asc.set_flag(asc.HardEvent.MTE2_V, 0)
        fence()

    explanation = run(late)[0].why("z", 2)
    assert (explanation[0].value, inputs(explanation)) == (1003, {"y": [2]})


def failure(*arguments, **options):
    with pytest.raises(AssertionError) as caught:
        assert_close(*arguments, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (np.r_[192:200, 392:400], ["2 of the 8 tiles", "cores: all 2", "only tails, of 8 elements"]),
        (np.r_[264:328], ["only aiv1, of 2", "only number 1 of a block's 4"]),
        (np.r_[3, 67, 331], ["within a tile: only element 3"]),
    ],
)
def test_assert_close_gives_the_pattern_and_the_steps(wrong, words):
    _, z = tiled(400)
    expected = 3 * np.arange(400, dtype=np.float32)
    assert_close(z, expected)
    expected[wrong] += 1
    assert_close(z, expected, atol=1)
    text = failure(z, expected)
    assert all(word in text for word in words), text
    assert f"x[{wrong[0]}] = " in text


def test_assert_close_finds_the_launch_that_stored_those_values():
    _, z = tiled()
    run(lambda b: asc.adds(b.z, b.x, 1.0, COUNT))
    tiled_add_kernel[1](z, z, np.zeros_like(z), z.size, 64, 2)
    assert "x[1] = 1.0; y[1] = 2.0" in failure(z, 0)
    assert "not explained" in failure(z + 1, 0)
    assert "shape" in failure(z, z[1:])


def test_assert_close_on_integers_and_missing_stores():
    assert_close(np.array([2**62, np.iinfo(np.int64).max]), np.array([2**62, np.iinfo(np.int64).max]))
    assert "1 of 1" in failure(np.array([2**62]), np.array([2**62 + 1]))
    launch, z = run(lambda b: asc.adds(b.z, b.x, 0.0, COUNT), stored=64)
    assert "nothing stores z[64:128]" in failure(z, np.arange(COUNT), launch=launch, argument="z")
