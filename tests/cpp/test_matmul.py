"""The Matmul object and its tiling, from C++."""

import numpy as np
import pytest
from matmul.products import HALF, stored, system_workspace, whole_numbers

from support import findings

A, B = whole_numbers(1, 40, 48), whole_numbers(2, 48, 64)


@pytest.fixture(scope="module")
def module(source):
    with source("matmul.cpp").load() as loaded:
        yield loaded


def buffers(device):
    return device.to_device(stored(A, HALF)), device.to_device(stored(B, HALF)), device.empty((40, 64), np.float32)


def test_the_host_tiles_a_mixed_kernel(module, device):
    a, b, c = buffers(device)
    assert module.tile_and_launch(a, b, c, system_workspace(device), 32) == 212
    np.testing.assert_array_equal(c.numpy(), A @ B)
    assert not findings(device)


def test_a_refused_tiling_says_why_at_its_line(module, device, source, capfd):
    assert module.tile_and_launch(*buffers(device), system_workspace(device), 64) == -1
    line = source("matmul.cpp").line("tiling")
    assert f"matmul.cpp:{line}: warning: no Matmul tiling: baseM is 64" in capfd.readouterr().err


@pytest.mark.parametrize("kernel", ["hooked_on_cube", "hooked_and_mixed"])
def test_a_constant_tiling_and_callbacks(module, device, kernel):
    a, b, c = buffers(device)
    getattr(module, kernel)[1](a, b, c)
    np.testing.assert_array_equal(c.numpy(), np.maximum(A @ B, 0))
    assert not findings(device)


def test_a_finding_names_the_cpp_line(module, device, source):
    a, _, c = buffers(device)
    module.hooked_on_cube[1](a, device.to_device(stored(B[:40], HALF)), c)
    device.synchronize()
    assert (findings(device)[0].kind, findings(device)[0].sites[0].line) == (
        "out-of-bounds",
        source("matmul.cpp").line("all"),
    )


def test_an_object_that_is_not_a_client_makes_a_cube_kernel(module, device):
    a, b, c = buffers(device)
    launch = module.unregistered[1](a, b, c)
    np.testing.assert_array_equal(c.numpy(), A @ B)
    assert not findings(device) and launch.run.kernel_type.name == "AIC_ONLY"


def test_objects_register_without_tilings_and_pad_their_rows(module, device):
    a, b, _ = buffers(device)
    c = device.empty((16, 32), np.float32)
    module.two_objects[1](a, b, c, system_workspace(device))
    np.testing.assert_array_equal(c.numpy(), np.pad(A[:16] @ B[:, :29], [(0, 0), (0, 3)]))
    assert not findings(device)


def test_the_platforms_figures(module, device):
    expected = [196352, 524032, 131072, 196352 - 16384, 24, 0, 1 << 20, 109, 32, 110]
    for which, figure in enumerate(expected):
        module.platform_figure(got := np.zeros(1, np.uint64), which)
        assert got[0] == figure
