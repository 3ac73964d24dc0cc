"""The vector calls whose C++ form differs from their Python one."""

import numpy as np
import pytest

from support import findings


@pytest.fixture(scope="module")
def module(source):
    with source("vector.cpp").load() as loaded:
        yield loaded


def test_each_row(module, device):
    x, y, expected = np.arange(64, dtype=np.float32), np.zeros((16, 64), np.float32), np.full((16, 64), -1, np.float32)
    module.Rows[1](x, y)
    expected[0] = x * x
    expected[1, 1::2] = x[1::2] + 0.5
    expected[2, :10] = 2 * x[:10]
    expected[3] = np.where(x >= 10, x, 0)
    expected[4, :2] = 19, 29
    expected[5, :33] = *x[1::2], 32
    expected[6:8] = expected[8:10] = np.tile(x.reshape(8, 8), (2, 1)).T.reshape(2, 64)
    expected[10, :17] = *x[:55:-1].repeat(2), 8
    expected[11] = np.minimum(2000 * x, 65504).astype(np.float16)
    expected[12, :2] = 0
    expected[13].view(np.int8)[:16] = 3 * np.arange(16) + 1
    assert not findings(device)
    np.testing.assert_array_equal(y, expected)


def test_an_operator_reports_its_own_line(module, source, device):
    module.Mismatched[1]().wait()
    (finding,) = findings(device)
    assert "Div takes float16, float32" in finding.message
    assert finding.sites[0].line == source("vector.cpp").line("quotient")
