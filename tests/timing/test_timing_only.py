"""Timing-only mode: the same cycles, no memory for big tensors, and a word when a kernel needs a skipped value."""

import os
import tracemalloc

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.kernels.add import tiled_add_kernel
from ascemu.lang.calling.origin import here
from shipped import SMALL_RUNS
from support import E, fence, findings, kinds, launch, marks, only, ub

BIG = 1 << 20  # elements, which take more than a small buffer's bytes


@pytest.fixture
def quick():
    with host.Device(collect=True, timing_only=True) as device:
        yield device


@pytest.mark.parametrize("name", SMALL_RUNS)
def test_shipped_kernels_take_the_same_cycles(name):
    traces = []
    for timing_only in (False, True):
        with host.Device(collect=True, timing_only=timing_only) as device:
            SMALL_RUNS[name]()
            traces.append([block.rows.tolist() for launch in device.launches for block in launch.trace])
            assert findings(device) == []
    assert traces[0] == traces[1] != []


def test_big_tensors_take_no_memory(quick):
    size = 64 << 20

    def twice(x, work, z):
        (t,) = [ub(asc.uint8, 1 << 17)]
        for source, target in ((x, work), (work, z)):
            for offset in range(0, size - (1 << 17), 1 << 17):
                asc.data_copy(t, source[offset:], 1 << 17)
                fence()
                asc.data_copy(target[offset:], t, 1 << 17)
                fence()

    x, work, z = quick.to_device(np.zeros(size, np.uint8)), quick.empty(size, np.uint8), quick.empty(size, np.uint8)
    quick.memset(z, 0)
    tracemalloc.start()
    launch(twice, x, work, z, device=quick)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert z.numpy().shape == (size,) and findings(quick) == []
    assert peak < size / 8 and os.fstat(quick.machine.arena.fd).st_blocks * 512 < size / 8


def test_unwritten_gm_is_still_found(quick):
    def kernel(work, z):
        t = ub(asc.float32, 64)
        asc.duplicate(t, 1.0, 64)
        fence()
        asc.data_copy(work, t, 32)
        fence()
        asc.data_copy(t, work, 64)
        fence()
        asc.data_copy(z, t, 64)

    launch(kernel, quick.empty(BIG, np.float32), quick.empty(64, np.float32), device=quick)
    assert kinds(quick) == ["uninitialized"]


def test_a_big_add_has_the_same_cycles():
    cycles = []
    for timing_only in (False, True):
        with host.Device(timing_only=timing_only):
            x = np.ones(BIG, np.float16)
            cycles.append(tiled_add_kernel[8](x, x, x.copy(), BIG, 16384, 2).cycles)
    assert cycles[0] == cycles[1]


@pytest.mark.parametrize(("length", "told"), [(8, []), (BIG, ["skipped-value"])])
@pytest.mark.parametrize("through_ub", [False, True])
def test_a_small_upload_reaches_the_scalar_unit(quick, through_ub, length, told):
    seen = []

    def kernel(tiling):
        if through_ub:
            t = ub(asc.int32, 8)
            asc.data_copy(t, tiling, 8)
            fence(E.MTE2_S)
            tiling = t
        seen.extend(range(tiling.get_value(3)))

    launch(kernel, quick.to_device(np.arange(length, dtype=np.int32)), device=quick)
    assert (kinds(quick), seen) == (told, [] if told else [0, 1, 2])


def computed(dtype):
    t = ub(dtype, 64)
    asc.duplicate(t, 2, 64)
    asc.add(t, t, t, 64)
    fence(E.V_S)
    return t


@asc.jit
def branching(x):
    value = computed(asc.float32).get_value(0)  # read
    if asc.get_block_num() + value * 2 > 3:  # branch
        asc.pipe_barrier(asc.PipeID.PIPE_V)


def test_a_branch_is_reported_at_its_line(quick):
    branching[1](np.zeros(8, np.float32))
    finding = only(quick, "skipped-value")
    assert (finding.severity, marks(finding)) == ("warning", ["branch", "read"])


def test_an_index_stops_the_block(quick):
    def kernel():
        t = computed(asc.int32)
        at = t.get_value(0) + 1  # read
        t.set_value(at, 0)  # index

    result = launch(kernel, device=quick)
    assert result.run.failed and marks(only(quick, "skipped-value")) == ["index", "read"]


@pytest.mark.parametrize("dtype", [asc.float16, asc.float32, asc.int32])
def test_using_it_as_data_is_harmless(quick, dtype):
    def kernel():
        t = computed(dtype)
        value = t.get_value(0) * 3 - t.get_value(1)
        t.set_value(2, value)
        asc.adds(t, t, value, 64)

    launch(kernel, device=quick)
    assert quick.findings == []


@pytest.mark.parametrize("spoilt", [False, True])
@pytest.mark.parametrize("way", ["SetValue", "Duplicate", "GM", "DMA"])
def test_it_is_followed_through_memory(quick, way, spoilt):
    def kernel(z):
        t = computed(asc.int32)
        value, place = t.get_value(0) if spoilt else 4, z if way == "GM" else t
        if way == "Duplicate":
            asc.duplicate(t, value, 8)
        else:
            place.set_value(0, value)
        fence()
        if way == "DMA":
            asc.duplicate(t, value, 8)
            fence()
            asc.data_copy(z, t, 8)
            fence()
            place = z
        assert place.get_value(0) == 4 or spoilt

    launch(kernel, np.zeros(8, np.int32), device=quick)
    assert kinds(quick) == ["skipped-value"] * spoilt


@pytest.mark.parametrize("convert", [int, float])
def test_losing_track_of_it_is_reported(quick, convert):
    launch(lambda: convert(computed(asc.int32).get_value(0)), device=quick)
    assert "cannot be followed" in only(quick, "skipped-value").message


def test_a_loop_that_waits_for_it_ends(quick):
    def kernel():
        t = computed(asc.int32)
        while not t.get_value(0) == 4:  # noqa: SIM201
            pass

    assert not launch(kernel, device=quick).run.failed and kinds(quick) == ["skipped-value"]


def test_a_register_of_the_vector_unit_is_skipped(quick):
    def kernel():
        t = computed(asc.float32)
        asc.reduce_sum(t, t, t, 64)
        return 1 if asc.get_reduce_repeat_sum_spr() > 0 else 2

    launch(kernel, device=quick)
    assert "branches on" in only(quick, "skipped-value").message


def test_a_big_memset_to_zero_is_known(quick):
    def kernel(flags):
        assert flags.get_value(5000) == 0
        flags.set_value(5000, 7)

    flags = quick.empty(BIG, np.int32)
    for _ in range(2):
        quick.memset(flags, 0)
        launch(kernel, flags, device=quick)
    assert findings(quick) == []


@pytest.mark.parametrize(("dtype", "severity"), [(asc.int32, "warning"), (asc.float32, "note")])
def test_compiled_code_is_told_at_the_read(quick, dtype, severity):
    def kernel():
        t = computed(dtype)
        block, site = here()
        block.site = site  # as the bridge to C++ does
        assert isinstance(t.get_value(0), int | float)

    launch(kernel, device=quick)
    assert only(quick, "skipped-value").severity == severity
