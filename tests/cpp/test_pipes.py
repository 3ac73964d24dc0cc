"""TPipe, queues, intrinsics and system calls from C++."""

import numpy as np
import pytest

from ascemu import host
from support import kinds, only


@pytest.fixture(scope="module")
def file(source):
    return source("pipes.cpp")


@pytest.fixture(scope="module")
def module(file):
    with file.load(defines=["ASCENDC_TRACE_ON", "ASCENDC_TIME_STAMP_ON"]) as loaded:
        yield loaded


def found(kernel, count, *arguments):
    z = np.zeros(32, np.int64)
    with host.Device(collect=True) as device:
        kernel[1](z, *arguments)
    assert kinds(device) == []
    return z[:count].tolist()


@pytest.mark.parametrize("x", [0, -1, 40, -40, 1 << 62])
def test_bits(module, x):
    text = f"{x % 2**64:064b}"
    repeats = len(text) - len(text.lstrip(text[0])) - 1
    expected = [
        *(64 - len(text.lstrip("0")), text.count("1"), text.count("0"), text[::-1].find("1"), text[::-1].find("0")),
        *(repeats if repeats < 63 else -1, x | 8, x & ~8),
    ]
    assert found(module.Bits, 8, x) == expected


@pytest.mark.parametrize(
    ("x", "expected"), [(33, [3, 3, 48, 3, 3]), (2**32 + 2**16 + 33, [4099, 3, 2**32 + 2**16 + 48, 2**28 + 4099, 4099])]
)
def test_rounding_helpers_have_the_cards_widths(module, x, expected):
    assert found(module.Rounding, 5, x) == expected


def test_scalars(module):
    assert found(module.Scalars, 4, 2.0) == [np.sqrt(np.float32(2)).view(np.uint32), 0x4000, 1, 3]
    assert found(module.Scalars, 2, -np.nan)[1] == 0x7FFF


def test_handles_and_spills(module):
    x, z = np.arange(192, dtype=np.int32), np.zeros(192, np.int32)
    with host.Device(collect=True) as device:
        module.Handles[1](x, z, np.zeros(64, np.int32))
    assert kinds(device) == [] and (z == x + 1).all()


def test_addresses_and_registers(module):
    assert found(module.Addresses, 8) == [4096, 1024, 1, 48, 4, 0, 77, 1]


def test_a_pool_of_the_users_own(module):
    assert found(module.OwnPool, 2) == [576, 512]


@pytest.mark.parametrize("waits", [True, False])
def test_async_and_the_other_names_for_cross_core_flags(module, waits):
    z = np.zeros(32, np.int64)
    z[24] = 10
    with host.Device(collect=True) as device:
        module.BothKinds[1](z, waits)
    assert (kinds(device) == []) == waits
    assert not waits or z[[0, 8, 16]].tolist() == [5, 15, 16]


def test_a_guarded_range(module, file):
    with host.Device(collect=True) as device:
        module.Guarded[1](32)
        device.synchronize()
        assert kinds(device) == []
        module.Guarded[1](24)
        device.synchronize()
    assert only(device, "trap").sites[0].line == file.line("guarded")


def test_marks_and_clocks(module, capfd):
    z = np.zeros(8, np.int64)
    with host.Device() as device:
        module.HostClock(z)
        launch = module.Marks[1](z)
    rows = {launch.trace.operations[row["code"]].name: row for row in launch.trace.blocks[0].rows}
    assert rows["TraceStart 2"]["end"] <= rows["Duplicate"]["start"] < rows["TraceStop 2"]["start"]
    ticks = rows["TraceStop 2"]["start"] * 50 // device.chip.mhz
    assert ticks <= z[0] <= z[1] <= ticks + 1
    printed = capfd.readouterr().out
    assert "descId is 70000" in printed and "clock 1" in printed


def test_only_the_first_system_workspace_counts_unless_forced(module):
    assert found(module.Workspaces, 2, np.zeros(8, np.uint8), np.zeros(8, np.uint8)) == [1, 16 << 20]


@pytest.mark.parametrize(
    ("defines", "expected"),
    [([], [0, 0, 0]), (["HAVE_WORKSPACE"], [1, 0, 1]), (["HAVE_WORKSPACE", "HAVE_TILING"], [1, 1, 0])],
)
def test_the_builds_macros_say_which_parameter_is_the_workspace(source, defines, expected):
    with source("workspace.cpp").load(defines=defines) as module:
        assert found(module.Which, 3, np.zeros(8, np.uint8), np.zeros(8, np.uint8)) == expected


def test_a_kernel_may_call_a_function_of_its_own_name(module):
    assert found(module["inner::Namesake"], 1) == [6]


def test_each_block_has_its_own_block_local_variables(module):
    z = np.zeros((3, 8), np.int64)
    with host.Device():
        for _ in range(2):
            module.BlockLocal[3](z)
    assert z[:, 0].tolist() == [10, 11, 12] and len(set(z[:, 1])) == 1


def test_copies_of_parts_of_the_tiling(module):
    assert found(module.TilingParts, 3, np.arange(7, dtype=np.int32)) == [2, 3, 6]


def test_the_operator_libraries_round_without_wrapping(module):
    assert found(module.OperatorHelpers, 3, 2**32 - 1) == [2**28, 2**31, 2**32 - 16]
