"""What a launch is told about lying outside the kernels that the model was fitted to."""

import attrs
import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.chip import load_chip
from ascemu.emulator.timing.calibration import uncalibrated
from support import fence, launch, ub


def reasons(body=None, count=1000, chip="Ascend910B1", blocks=1):
    def kernel(x):
        t = ub(asc.float32, 16384)
        for index in range(count):
            asc.add(t, t, t, 16384) if body is None else body(t, x, index)

    device = host.Device(chip, checks=False, timing_only=True)
    return uncalibrated(launch(kernel, np.zeros(16 * count, np.float32), device=device, blocks=blocks).trace)


def test_a_long_add_on_the_measured_chip_is_inside():
    assert reasons() == []


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"count": 100}, "shorter"),
        ({"chip": "Ascend910B3"}, "chip"),
        ({"chip": attrs.evolve(load_chip(), hbm_gb_per_s=900)}, "chip"),
        ({"body": lambda t, x, i: asc.exp(t, t, 16384)}, "vector instructions"),
        ({"body": lambda t, x, i: x.get_value(16 * i), "count": 1200}, "scalar"),
        ({"body": lambda t, x, i: (fence(), asc.sync_all()), "count": 600, "blocks": 2}, "other cores"),
    ],
)
def test_each_departure_is_named(options, word):
    (reason,) = reasons(**options)
    assert word in reason


def test_a_rare_instruction_does_not_count():
    assert reasons(lambda t, x, i: asc.add(t, t, t, 16384) if i else asc.exp(t, t, 16384)) == []
