"""The cube's instructions from C++."""

import numpy as np
import pytest
from cube_support import numbers, nz

from support import findings, kinds, only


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


SCALES = np.float32(2) ** (np.arange(32) % 4 - 3).astype(np.float32)


def internals(module, exit, dtype):
    a, b, c = numbers(16, 32, dtype=np.int8), numbers(32, 32, dtype=np.int8), np.zeros((16, 32), dtype)
    module.Internals[1](a, b, SCALES.view(np.uint32).astype(np.uint64), c, exit)
    return c, a.astype(int) @ b.T


@pytest.mark.parametrize(
    ("exit", "dtype", "finish"),
    [
        (0, np.int32, lambda c: c),
        (1, np.float16, lambda c: nz(c / 4, width=16)),
        (2, np.float16, lambda c: c / 4),
        (3, np.float16, lambda c: c * SCALES),
        (4, np.float16, lambda c: c / 4),
    ],
)
def test_the_internal_calls_and_the_older_fixpipe(module, device, exit, dtype, finish):
    c, product = internals(module, exit, dtype)
    np.testing.assert_array_equal(c.ravel(), finish(product).ravel())
    assert findings(device) == []


def test_the_older_fixpipe_needs_a_width_for_rows(module, device):
    internals(module, 5, np.int32)
    assert "originalNSize" in str(only(device, "bad-argument"))


def test_the_right_feature_map_and_the_padding_register(module, device):
    image, sums = numbers(16, 16), np.zeros(16, np.float32)
    module.RightPadding[1](image, sums)
    np.testing.assert_array_equal(sums, [3 * 16, *image[:15].sum(axis=1)])
    assert findings(device) == []


def test_copies_through_pointers(module, device):
    x, y = np.arange(8, dtype=np.int32), np.zeros(19, np.int32)
    module.Pointers[1](x, y, True)
    assert y.tolist() == [9, 1, 2, 3, 4, 5, 9, 9, *range(8), 9, 1, 2]
    assert findings(device) == []


def test_copies_through_pointers_can_race(module, device, source):
    module.Pointers[1](np.arange(8, dtype=np.int32), np.zeros(19, np.int32), False)
    lines = [source("cube.cpp").line(f"pointer-{mark}") for mark in ("load", "move")]
    assert [site.line for site in only(device, "race").sites] == lines


@pytest.mark.parametrize(("rows", "expected"), [(1, []), (2, ["narrowing"])])
def test_a_stride_that_is_cut_short_matters_only_between_rows(module, device, cpp_compiler, rows, expected):
    if not cpp_compiler.is_clang:
        pytest.skip("only clang tells of the conversions that it makes")
    module.Gaps[1](np.zeros(40, np.float32), rows, 3)
    assert kinds(device) == expected


def test_a_local_that_nothing_sets_is_zero_on_every_run(module, device):
    out = np.ones(1, np.int32)
    module.Unset[1](out, 20)
    assert out[0] == 0


def test_a_function_with_a_very_long_name_is_shown_by_its_short_one(module, device):
    module.LongName[1](np.zeros(8, np.int32))
    assert only(device, "out-of-bounds").sites[0].frames[1].function == "Tagged::Load"
