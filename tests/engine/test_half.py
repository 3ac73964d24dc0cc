"""The compiled float16 arithmetic gives NumPy's bits, NaNs included."""

import numpy as np
import pytest

from ascemu.emulator.isa.vector import half

EVERY = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
SPECIAL = np.array([0, 0x8000, 1, 0x3C00, 0x7BFF, 0x7C00, 0xFC00, 0x7C01, 0xFE00], np.uint16).view(np.float16)
pytestmark = [
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
    pytest.mark.skipif(not half.COMPILED, reason="as plain Python, float16 is NumPy's own"),
]


@pytest.mark.parametrize("function", [np.add, np.subtract, np.multiply, np.divide, np.maximum, np.minimum])
def test_arithmetic(function):
    rng = np.random.default_rng(0)
    cases = [(EVERY, rng.permutation(EVERY)) for _ in range(8)] + [(EVERY, scalar) for scalar in SPECIAL]
    cases += [(EVERY[:-3], -EVERY[:-3]), (EVERY[::2], EVERY[1::2]), (EVERY.reshape(-1, 16), EVERY[15000:15016])]
    for a, b in cases:
        result = np.empty_like(a)
        half.ufunc(function)(a, b, result)
        assert result.tobytes() == function(a, b).tobytes()


def test_conversions():
    wide = EVERY.astype(np.float32)
    assert half.widen(EVERY).tobytes() == wide.tobytes() and half.widen(EVERY[::3]).tobytes() == wide[::3].tobytes()
    for nudge in (0, 1, 0xFFF, 0x1000, 0x1001):
        values = (wide.view(np.uint32) + np.uint32(nudge)).view(np.float32)
        assert half.narrow(values).tobytes() == values.astype(np.float16).tobytes()
