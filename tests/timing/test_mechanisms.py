"""What launches, queues, scalar reads, barriers and flags cost. Expected cycles come from the chip's fields."""

from pathlib import Path

import attrs
import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.chip import load_chip
from ascemu.emulator.scalar import runs as scalar_runs
from ascemu.emulator.timing.overhead import overhead_us
from ascemu.tools.analysis.critical_path import critical_path
from support import fence, launch, ub

CHIP = load_chip()
KINDS = host.KernelType


def cycles(kernel, chip=CHIP, **options):
    return launch(kernel, device=host.Device(chip, checks=False), **options).cycles


@pytest.mark.parametrize(("cores", "measured"), [(2, 0.67), (12, 1.021), (24, 1.568), (40, 2.25)])
def test_a_launch_costs_what_an_empty_kernel_takes_on_a_910b4(cores, measured):
    assert overhead_us(load_chip("Ascend910B4"), KINDS.AIV_ONLY, cores) == pytest.approx(measured, abs=0.07)


def test_only_a_launch_on_both_kinds_of_core_pays_for_mixing():
    alone = [overhead_us(CHIP, kind, 48) for kind in (KINDS.AIV_ONLY, KINDS.AIC_ONLY, KINDS.MIX_AIV_1_0)]
    assert alone == [pytest.approx(CHIP.launch_all_cores_us)] * 3
    assert overhead_us(CHIP, KINDS.MIX_AIC_1_2, 24) == pytest.approx(alone[0] + CHIP.launch_mixed_us)


def test_a_first_launchs_extra_is_apart_from_its_time():
    result = launch(lambda: None)
    assert (result.task_us, result.first_launch_extra_us) == (CHIP.launch_one_core_us, CHIP.first_launch_us)


@pytest.mark.parametrize(("depth", "call"), [(1, CHIP.queue_call_cycles), (2, CHIP.deep_queue_call_cycles)])
def test_queues_keep_the_scalar_unit_busy(depth, call):
    def kernel():
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, depth)
        pipe.init_buffer(queue, 2, 64)
        for _ in range(100):
            queue.enque(queue.alloc_tensor(asc.float32))
            queue.free_tensor(queue.deque(asc.float32))

    trace = launch(kernel).trace
    bookkeeping = CHIP.pipe_setup_cycles + 2 * CHIP.buffer_setup_cycles + 400 * call
    issue = 401 * CHIP.issue_cycles  # 200 sets, their waits, and the TPipe's last barrier
    assert trace.blocks[0].bookkeeping().sum() == bookkeeping
    assert trace.busy_cycles()["S"] == bookkeeping + issue
    last_flag = CHIP.flag_cycles - 3 * CHIP.issue_cycles  # two waits and the barrier are issued while it travels
    assert trace.end - trace.start == bookkeeping + issue + last_flag + CHIP.barrier_all_cycles
    assert sum(link.end - link.start for link in critical_path(trace)) == trace.end - trace.start


@pytest.mark.parametrize("first_accesses", [scalar_runs.FIRST_ACCESSES, 1 << 62])
def test_the_reads_of_one_round_wait_together(first_accesses, monkeypatch):
    def together():
        t = ub(asc.int32, 1000)
        for i in range(1000):
            t.get_value(i)
            t.get_value(999 - i)
            t.get_value(i // 2)

    def apart():
        t = ub(asc.int32, 1000)
        for i in range(1000):
            t.get_value(i)
            t.set_value(i, 0)
            t.get_value(i // 2)

    monkeypatch.setattr(scalar_runs, "FIRST_ACCESSES", first_accesses)
    assert cycles(together) == 1000 * (CHIP.scalar_read_cycles + 2 * CHIP.scalar_overlapped_read_cycles)
    assert cycles(apart) == 1000 * (2 * CHIP.scalar_read_cycles + CHIP.scalar_write_cycles)


def test_reading_a_tiling_misses_once_for_each_line():
    def kernel(tiling):
        for index in range(20):
            tiling.get_value(index)

    assert launch(kernel, np.zeros(32, np.int32)).cycles == 2 * CHIP.scalar_miss_cycles + 18 * CHIP.scalar_hit_cycles


def test_a_python_kernel_pays_for_arithmetic_on_run_time_numbers_alone():
    @asc.jit
    def kernel(rounds: int):
        total = rounds
        for i in range(rounds):
            total = (total + i) % (3 * 5 + 2)

    # An addition, a remainder, and the loop's increment, comparison and branch.
    assert kernel[1](1100).cycles - kernel[1](100).cycles == 1000 * 5 * CHIP.scalar_operation_cycles


def test_only_a_barrier_on_all_pipes_takes_time_of_its_own():
    assert cycles(fence) == CHIP.issue_cycles + CHIP.barrier_all_cycles
    assert cycles(lambda: asc.pipe_barrier(asc.PipeID.PIPE_V)) == CHIP.issue_cycles


@pytest.mark.parametrize(("mode", "flight"), [(0, CHIP.all_cores_flag_cycles), (1, CHIP.cross_core_flag_cycles)])
def test_a_flag_among_all_cores_takes_longer_than_one_within_an_ai_core(mode, flight):
    def kernel():
        asc.cross_core_set_flag(1, mode, asc.PipeID.PIPE_MTE3)
        asc.cross_core_wait_flag(1)

    assert cycles(kernel, blocks=2) == CHIP.issue_cycles + flight


def test_select_pays_for_putting_its_scalar_in_a_register():
    def kernel():
        t = ub(asc.float32, 1024)
        asc.select(t, t[512:].reinterpret_cast(asc.uint8), t, 0.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)

    steps = sum(CHIP.vector[unit].startup_cycles + 1 for unit in ("vectordup", "vcopy", "vsel"))
    assert cycles(kernel) == CHIP.issue_cycles + steps


@pytest.mark.parametrize("base", ["", 'base = "Ascend910B3"\n'])
def test_a_chip_file_of_the_first_release_opens_and_keeps_its_figures(base, tmp_path):
    part = "cube_cores = 24\nvector_cores = 48\nmhz = 1850\nl2_bytes = 1048576\nhbm_bytes = 1073741824\n"
    rates = "hbm_gb_per_s = 1450\nl2_gb_per_s = 5200\n"
    family = (Path(__file__).parents[1] / "release/e55eaf1/files/family.toml").read_text("utf-8")
    (tmp_path / "old.toml").write_text(base + part + rates + family, "utf-8")
    chip = load_chip(tmp_path / "old.toml")
    assert (overhead_us(chip, KINDS.AIV_ONLY, 48), chip.scalar_read_cycles) == (12, 12)
    assert cycles(fence, attrs.evolve(chip, issue_cycles=3)) == 3 + CHIP.barrier_all_cycles
