"""Printing, dumping, stopping, scalar helpers, system variables and tensor lists."""

import numpy as np
import pytest

import ascemu.lang as asc
from support import fence, findings, kinds, launch, ub


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (("%d %i %lu %%\n", -1, True, 7), "-1 1 7 %\n"),
        (("%x %llX", -1, 255), "ffffffffffffffff FF"),
        (("%f|%6.2f|%-3d|%s|%c", 3.14, 2.5, 1, "a", 65), "3.140000|  2.50|1  |a|A"),
        (("%p", 0x20), "0x20"),
        (("pyasc style\\n",), "pyasc style\n"),
    ],
)
def test_printf(capsys, arguments, text):
    assert kinds(launch(lambda: asc.printf(*arguments))) == []
    assert capsys.readouterr().out == text


@pytest.mark.parametrize("arguments", [("%d",), ("%d", 1, 2), ("50%",), ("%d", 1.5), ("%f", 1), (3,)])
def test_printf_mistakes(arguments):
    assert kinds(launch(lambda: asc.printf(*arguments))) == ["bad-argument"]


def test_the_switches_for_printing(device, capsys, monkeypatch):
    @asc.jit
    def kernel():
        asc.printf("text\n")
        asc.print_time_stamp(70000)

    kernel[1]()
    assert capsys.readouterr().out == "text\n"
    kernel[1](bisheng_options=("-DASCENDC_TIME_STAMP_ON",))
    assert capsys.readouterr().out.startswith("text\ndescId is 70000, rsv is 0, timeStamp is ")
    monkeypatch.setenv("ASCENDC_DUMP", "False")
    kernel[1]()
    assert capsys.readouterr().out == ""


def test_a_dump_waits_for_the_copy_and_lays_out_its_shape(capsys):
    def body(x):
        local = ub(asc.float16, 16)
        asc.data_copy(local, x, 16)
        asc.dump_tensor(local, 5, 2)
        asc.dump_tensor(local, 6, 3, asc.ShapeInfo([2, 2]))
        asc.dump_acc_chk_point(local.reinterpret_cast(asc.uint8), 7, 3, 1)
        asc.adds(local, local, 1, 16)

    assert kinds(launch(body, np.arange(16, dtype=np.float16))) == []
    assert capsys.readouterr().out.splitlines() == [
        "DumpTensor: desc=5, addr=0x0, data_type=float16, position=UB, dump_size=2",
        "[0.000000, 1.000000]",
        "DumpTensor: desc=6, addr=0x0, data_type=float16, position=UB, dump_size=3",
        "shape is [2, 2], dumpSize is 3, data is not enough.",
        "[[0.000000,1.000000],",
        "[2.000000,-]]",
        "DumpTensor: desc=7, addr=0x3, data_type=uint8, position=UB, dump_size=1",
        "[60]",  # the high byte of 1.0
    ]


@pytest.mark.parametrize(
    ("size", "count", "expected"), [(4, 4, []), (4, 5, ["out-of-bounds"]), (8000, 8000, ["bad-argument"])]
)
def test_a_dumps_limits(size, count, expected):
    assert kinds(launch(lambda x: asc.dump_tensor(x, 0, count), np.zeros(size, np.int32))) == expected


def test_an_assertion_stops_its_block_at_its_line():
    reached = []

    def body():
        asc.ascendc_assert(asc.get_block_idx() != 1, "block %d\n", asc.get_block_idx())
        reached.append(asc.get_block_idx())

    [finding] = findings(launch(body, blocks=2))
    assert (finding.kind, reached) == ("assertion", [0])
    assert finding.message.endswith(": block 1") and "ascendc_assert" in finding.sites[0].text


def test_trap_and_static_assert():
    assert kinds(launch(lambda: asc.trap())) == ["trap"]
    asc.static_assert(True, "unused")
    with pytest.raises(AssertionError, match="why"):
        asc.static_assert(False, "why")


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (asc.scalar_get_count_of_value, (0xFFFF, 1), 16),
        (asc.scalar_get_count_of_value, (0xFFFF, 0), 48),
        (asc.scalar_get_sff_value, (0xFF00, 1), 8),
        (asc.scalar_get_sff_value, (0x00FF, 0), 8),
        (asc.scalar_get_sff_value, (-1, 0), -1),
        (asc.scalar_count_leading_zero, (0x0100000000000020,), 7),
        (asc.scalar_count_leading_zero, (0,), 64),
        (asc.count_bits_cnt_same_as_sign_bit, (1,), 62),
        (asc.count_bits_cnt_same_as_sign_bit, (-2,), 62),
        (asc.count_bits_cnt_same_as_sign_bit, (-(2**63),), 0),
        (asc.count_bits_cnt_same_as_sign_bit, (-1,), -1),
    ],
)
def test_bit_counting(function, arguments, expected):
    assert function(*arguments) == expected


@pytest.mark.parametrize(
    ("value", "dtype", "mode", "expected"),
    [
        (2.5, asc.int32, "CAST_ROUND", 3),
        (-2.5, asc.int32, "CAST_ROUND", -3),
        (2.5, asc.int32, "CAST_RINT", 2),
        (-1.5, asc.int32, "CAST_CEIL", -1),
        (-1.5, asc.int32, "CAST_FLOOR", -2),
        (1e20, asc.int32, "CAST_FLOOR", 2**31 - 1),
        (3.14159, asc.half, "CAST_ODD", 3.142578125),
        (2.0, asc.half, "CAST_ODD", 2.0),
        (1e6, asc.half, "CAST_ODD", 65504),
        (3.14159, asc.bfloat16, "CAST_RINT", 3.140625),
    ],
)
def test_scalar_cast(value, dtype, mode, expected):
    assert asc.scalar_cast(value, dtype, asc.RoundMode[mode]) == expected


def test_scalar_cast_refuses_a_mode_that_the_chip_lacks():
    assert kinds(launch(lambda: asc.scalar_cast(1.0, asc.half, asc.RoundMode.CAST_RINT))) == ["bad-argument"]


def test_the_system_counter_runs_at_50_mhz_and_sees_only_the_scalar_unit():
    ticks = []

    def body():
        local = ub(asc.float32, 16320)
        ticks.append(asc.get_system_cycle())
        for _ in range(20):
            asc.duplicate(local, 1, 16320)
        ticks.append(asc.get_system_cycle())
        fence()
        ticks.append(asc.get_system_cycle())

    result = launch(body)
    busy_us = result.pipes_us["V"]
    assert (ticks[2] - ticks[0]) / 50 == pytest.approx(busy_us, rel=0.1)
    assert (ticks[1] - ticks[0]) / 50 < busy_us / 2


def test_the_users_workspace_follows_the_systems():
    def body(workspace):
        asc.set_sys_workspace(workspace.get_phy_addr())
        user = asc.GlobalTensor()
        user.set_global_buffer(asc.get_user_workspace(asc.get_sys_workspace()))
        user.set_value(0, asc.property(asc.ONE_BLK_SIZE))

    workspace = np.zeros((16 << 20) + 64, np.uint8)
    assert kinds(launch(body, workspace)) == []
    assert workspace[16 << 20] == 32


def tensor_list(device, change=lambda words: None):
    a, b = device.to_device(np.full((2, 3), 5, np.int32)), device.to_device(np.full((4, 1), 9, np.int32))
    words = np.array([56, 2, 2, 3, 1 << 32 | 2, 4, 1, a.address, b.address], np.uint64)
    change(words)
    return words, (a, b)


def test_a_tensor_list(device):
    seen = []

    def body(words):
        tensors, desc = asc.ListTensorDesc(words.get_phy_addr(), 72, 2), asc.TensorDesc(asc.int32)
        for index in range(tensors.get_size()):
            tensors.get_desc(desc, index)
            shape = [desc.get_shape(axis) for axis in range(desc.get_dim())]
            seen.append((desc.get_index(), shape, desc.get_data_obj().get_value(3)))

    words, _buffers = tensor_list(device)
    assert kinds(launch(body, words, device=device)) == []
    assert seen == [(0, [2, 3], 5), (1, [4, 1], 9)]


@pytest.mark.parametrize(
    ("word", "value", "index", "kind"),
    [
        (0, 48, 0, "bad-argument"),
        (0, 1 << 40, 0, "bad-argument"),
        (8, 8, 1, "out-of-bounds"),
        (0, 56, 2, "out-of-bounds"),
    ],
)
def test_a_bad_tensor_list(device, word, value, index, kind):
    def body(words):
        asc.ListTensorDesc(words.get_phy_addr()).get_data_ptr(index, asc.int32)

    words, _buffers = tensor_list(device, lambda words: words.put(word, value))
    assert kinds(launch(body, words, device=device)) == [kind]
