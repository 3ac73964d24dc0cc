"""Tests of a kernel's values, order and speed, to copy. Run them with `pytest examples/test_pipeline.py`."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from ascemu.tools.testing import (
    assert_before,
    assert_cycles,
    assert_double_buffered,
    assert_overlap,
    expect_finding,
    is_before,
    select,
)

# In a project of your own, import the kernels.
add = runpy.run_path(str(Path(__file__).with_name("add.py")))["add"]
racy_double = runpy.run_path(str(Path(__file__).with_name("missing_flag.py")))["double"]


def run_add(buffers=2):
    x = np.arange(8 * 8 * 4096, dtype=np.float32)
    z = np.zeros_like(x)
    launch = add[8](x, x, z, buffers)
    assert np.array_equal(z, x + x)
    return launch


def test_each_tile_is_loaded_then_added_then_stored():
    launch = run_add()
    loads, sums, stores = (select(launch, pipe=pipe) for pipe in ("MTE2", "V", "MTE3"))
    assert_before(loads, sums, per="tile")
    assert_before(sums, stores, per="tile")


def test_a_buffer_is_reloaded_only_after_its_tile_was_added():
    block = select(run_add(), block=0)
    first_sum = select(block, operation="Add", tile=0)
    assert not is_before(first_sum, select(block, line="x_gm[", tile=1))  # the other buffer
    assert_before(first_sum, select(block, line="x_gm[", tile=2))


def test_two_buffers_hide_the_sums_behind_the_loads():
    launch = run_add()
    assert_double_buffered(launch)
    assert_overlap(select(launch, pipe="MTE2"), select(launch, pipe="V"))
    assert_cycles(launch, at_most=8000)


def test_one_buffer_does_not():
    with pytest.raises(AssertionError, match="not double-buffered"):
        assert_double_buffered(run_add(buffers=1))


def test_a_missing_flag_is_found():
    x = np.ones(4096, np.float32)
    with expect_finding("race", line="z_gm["):
        racy_double[1](x, np.zeros_like(x))
