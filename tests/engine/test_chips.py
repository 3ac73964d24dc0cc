"""Chips, and what a host program can get wrong about a launch."""

import traceback

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.chip import chip_names
from support import fence, launch, ub

GOOD = 'format = 1\nbase = "Ascend910B3"\nmhz = 1000\n'


@pytest.mark.parametrize(
    ("name", "cores", "mhz"), [("Ascend910B1", 48, 1850), ("Ascend910B4-1", 40, 1500), ("Ascend910_9382", 48, 1800)]
)
def test_built_in_chips(name, cores, mhz):
    chip = host.Device(name).chip
    assert (chip.name, chip.vector_cores, chip.mhz, chip.ub_bytes) == (name, cores, mhz, 192 * 1024)


def test_every_chip_loads():
    assert len([host.Device(name) for name in chip_names()]) == 12


@pytest.mark.parametrize(
    "text", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n"), GOOD + "[links.gm_to_ub]\nmin_cycles = 21\n"]
)
def test_a_users_file_changes_only_what_it_names(text, tmp_path):
    (tmp_path / "mine.toml").write_bytes(text.encode())
    chip, base = host.Device(tmp_path / "mine.toml").chip, host.Device("Ascend910B3").chip
    assert (chip.name, chip.mhz, chip.vector_cores, chip.links["ub_to_gm"]) == (
        "mine",
        1000,
        40,
        base.links["ub_to_gm"],
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mhz = ", "line 1|end of document"),
        (GOOD.replace("format = 1", "format = 2"), "format = 1"),
        (GOOD.replace("B3", "B9"), "base 'Ascend910B9'"),
        ("format = 1\nmhz = 1", "lacks the field"),
        (GOOD + "mzh = 5", "unknown field mzh"),
        (GOOD + 'ub_bytes = "192K"', "ub_bytes must be a whole number"),
        (GOOD + "ub_bytes = 1000000000000", "ub_bytes must be above 0 and at most"),
        (GOOD.replace("1000", "0"), "mhz must be above 0"),
        (GOOD.replace("1000", "nan"), "mhz must be above 0"),
        (GOOD + "hbm_gb_per_s = 1e-300", "hbm_gb_per_s must be at least 0.001"),
        (GOOD + "queue_depth = 1099511627776", "queue_depth must be above 0 and at most 65536"),
        (GOOD + "vector.vadd.repeat_cycles_32 = 1e12", "repeat_cycles_32 must be above 0 and at most 1000000"),
        (GOOD + "vector_cores = 41", "twice cube_cores"),
        (GOOD + "links = 3", "links must be a table"),
        (GOOD + "[vector.vadd]\nspeed = 1", "unknown field vector.vadd.speed"),
    ],
)
def test_a_malformed_file_names_its_fault_at_the_users_line(text, cause, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(host.UsageError, match=rf"test_chips.py:\d+: the chip file .*({cause})"):
        host.Device(tmp_path / "mine.toml")


def test_an_unknown_chip_lists_the_known():
    with pytest.raises(host.UsageError, match=r"test_chips.py:\d+: .*'Ascend310P3'.*Ascend910B1"):
        host.Device("Ascend310P3")


@pytest.mark.parametrize("block_dim", [0, -1, 65536, 2.0, True])
def test_block_dim_out_of_range(block_dim):
    with pytest.raises(host.UsageError, match="block_dim must be a whole number from 1 to 65535"):
        launch(lambda: None, blocks=block_dim)


def test_an_exception_in_a_kernel_shows_its_line_and_block(device):
    def kernel():
        return 1 // (3 - asc.get_block_idx())

    with pytest.raises(ZeroDivisionError) as raised:
        launch(kernel, blocks=100, device=device)
    assert "block 3 on aiv3" in raised.value.__notes__[0]
    assert traceback.extract_tb(raised.value.__traceback__)[-1].line == "return 1 // (3 - asc.get_block_idx())"
    assert len(launch(kernel, blocks=3, device=device).trace.blocks) == 3


def test_a_kernel_call_on_the_host_is_refused():
    with pytest.raises(host.UsageError, match=r"test_chips.py:\d+: this can be called only in a running kernel"):
        asc.TPipe()


def test_fresh_ub_is_poison(device):
    def kernel(z):
        asc.data_copy(z, ub(asc.float16, 16), 16)
        fence()

    z = np.zeros(16, np.float16)
    launch(kernel, z, device=device)
    assert np.isnan(z).all()


def test_an_interrupt_leaves_the_device_usable(device):
    def kernel():
        fence()
        if asc.get_block_idx() == 2:
            raise KeyboardInterrupt
        asc.sync_all()

    with pytest.raises(KeyboardInterrupt):
        launch(kernel, blocks=4, device=device)
    assert launch(kernel, blocks=2, device=device).cycles > 0 and device.findings == []
