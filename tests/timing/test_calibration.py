"""What a launch is told about lying outside the kernels that the model was fitted to."""

import attrs
import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.chip import load_chip
from ascemu.emulator.timing.calibration import uncalibrated
from ascemu.emulator.timing.likeness import error_ranges, likeness
from support import fence, launch, ub


def reasons(body=None, count=1000, chip="Ascend910B1", blocks=1):
    def kernel(x):
        t = ub(asc.float32, 16384)
        for index in range(count):
            asc.add(t, t, t, 16384) if body is None else body(t, x, index)

    device = host.Device(chip, checks=False, timing_only=True)
    return uncalibrated(launch(kernel, np.zeros(16 * count, np.float32), device=device, blocks=blocks).trace)


@pytest.mark.parametrize("options", [{}, {"count": 1}, {"chip": "Ascend910B3"}, {"chip": "Ascend910B4"}])
def test_an_add_on_a_measured_chip_is_inside(options):
    assert reasons(**options) == []


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"chip": "Ascend910B2"}, "chip"),
        ({"chip": attrs.evolve(load_chip(), hbm_gb_per_s=900)}, "chip"),
        ({"body": lambda t, x, i: asc.sqrt(t, t, 16384)}, "vector instructions"),
        ({"body": lambda t, x, i: x.get_value(16 * i), "count": 1200}, "scalar"),
        ({"body": lambda t, x, i: (fence(), asc.sync_all()), "count": 600, "blocks": 2}, "other cores"),
    ],
)
def test_each_departure_is_named(options, word):
    (reason,) = reasons(**options)
    assert word in reason


def test_a_rare_instruction_does_not_count():
    assert reasons(lambda t, x, i: asc.add(t, t, t, 16384) if i else asc.sqrt(t, t, 16384)) == []


@pytest.mark.parametrize(
    ("kind", "busiest", "task_us", "words"),
    [
        ("AIV_ONLY", "V", 9, "under 10 us"),
        ("AIV_ONLY", "V", 11, "by vector work"),
        ("AIV_ONLY", "S", 11, "by scalar work"),
        ("MIX_AIV_1_0", "MTE3", 11, "by transfers"),
        ("AIC_ONLY", "S", 1, "cube"),
        ("MIX_AIC_1_1", "M", 11, "mixed"),
    ],
)
def test_every_launch_is_like_some_measured_kernels(kind, busiest, task_us, words):
    known = error_ranges()[likeness(host.KernelType[kind], {"MTE2": 1, busiest: 2}, task_us)]
    assert words in known.kernels and known.lowest < known.highest
