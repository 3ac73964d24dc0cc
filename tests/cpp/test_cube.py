"""The cube's instructions from C++."""

import numpy as np
import pytest
from cube_support import numbers

from support import findings


@pytest.fixture(scope="module")
def module(source):
    with source("cube.cpp").load() as loaded:
        yield loaded


def dense(module, wait):
    a, b, bias, c = numbers(20, 24), numbers(24, 32), numbers(32), np.zeros((20, 32), np.float16)
    module.Dense[1](a, b, bias, c, wait)
    return c, np.maximum(a.astype(float) @ b + bias, 0)


def test_a_ragged_product_with_bias_relu_and_a_cast(module, device):
    np.testing.assert_array_equal(*dense(module, wait=True))
    assert findings(device) == []


def test_a_missing_event_is_a_race_at_the_cpp_lines(module, device, source):
    dense(module, wait=False)
    (race,) = findings(device)
    assert race.kind == "race"
    assert [site.line for site in race.sites] == [source("cube.cpp").line(mark) for mark in ("mmad", "fixpipe")]


def test_an_image_load(module, device):
    image, out = np.arange(10, 22, dtype=np.uint8).reshape(4, 3), np.zeros((4, 4), np.float16)
    module.Image[1](image, out)
    np.testing.assert_array_equal(out, np.c_[image[:, ::-1] - [1, 2, 3], [7] * 4])
    assert findings(device) == []
