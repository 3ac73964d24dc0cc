"""Faults reduced from real kernels. Each has a faulty form that gives its finding, and a repair that gives none."""

import numpy as np
import pytest

import ascemu.lang as asc
from support import E, fence, findings, kinds, launch, marks, only, ub

F32, I32, POS = asc.float32, asc.int32, asc.TPosition
twins = pytest.mark.parametrize("repaired", [False, True])


def ramp(n, dtype=np.float32):
    return np.arange(1, n + 1, dtype=dtype)


def faulty(result, repaired, kind):
    """The finding of the faulty form. The repaired form must be silent."""
    assert kinds(result) == [] if repaired else kind in kinds(result)
    return None if repaired else next(f for f in findings(result) if f.kind == kind)


def flush(tensor):
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, tensor)


@twins
def test_scalar_reads_a_reduction_too_early(repaired):
    def kernel(x, z):
        row, top = ub(F32, 64, 8)
        asc.data_copy(row, x, 64)
        fence(E.MTE2_V)
        asc.whole_reduce_max(top, row, 64, 1, 1, 1, 8)  # reduce
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        if repaired:
            fence(E.V_S)
        scale = 1 / top.get_value(0)  # read
        asc.muls(row, row, scale, 64)
        fence(E.V_MTE3)
        asc.data_copy(z, row, 64)

    z = np.zeros(64, np.float32)
    if finding := faulty(launch(kernel, ramp(64), z, auto_sync=False), repaired, "race"):
        assert marks(finding) == ["reduce", "read"]
        assert "read-after-write" in finding.message and "covers only the V pipe" in finding.message
        assert "SetFlag<V_S>" in finding.repair
    assert np.array_equal(z, ramp(64) / 64)


@twins
def test_a_dequeue_is_no_general_fence(repaired):
    def kernel(x):
        pipe, queue, spare = asc.TPipe(), asc.TQue(POS.VECIN, 1), asc.TBuf()
        pipe.init_buffer(queue, 1, 32)
        pipe.init_buffer(spare, 32)
        coefficients = spare.get(F32)
        for sequence in range(3):
            tile = queue.alloc_tensor(F32)
            asc.data_copy(tile, x[8 * sequence], 8)
            queue.enque(tile)
            tile = queue.deque(F32)
            asc.data_copy(coefficients, tile, 8)  # copy
            queue.free_tensor(tile)
            if repaired:
                fence(E.V_S)
            coefficients.get_value(0)  # read

    result = launch(kernel, ramp(24), auto_sync=False)
    if not repaired:
        finding = next(f for f in findings(result) if marks(f) == ["copy", "read"])
        assert [access.pipe for access in finding.accesses] == ["V", "S"] and finding.count == 3
        assert "nor any queue call makes the scalar unit wait" in finding.message and "MTE2 before V" in finding.message
    faulty(result, repaired, "race")


@twins
def test_buffer_free_signalled_too_soon(repaired):
    def kernel(x):
        region, out = ub(F32, 128, 64)
        first = region[0]
        second = region[64]
        asc.set_flag(E.V_MTE2, 0)
        for _ in range(2):
            asc.wait_flag(E.V_MTE2, 0)
            asc.data_copy(region, x, 128)  # load
            fence(E.MTE2_V)
            asc.adds(out, first, 1, 64)
            if not repaired:
                asc.set_flag(E.V_MTE2, 0)
            asc.add(out, out, second, 64)  # use
            if repaired:
                asc.set_flag(E.V_MTE2, 0)
        asc.wait_flag(E.V_MTE2, 0)

    if finding := faulty(launch(kernel, ramp(128)), repaired, "race"):
        use, load = finding.accesses
        assert marks(finding) == ["use", "load"] and "write-after-read" in finding.message
        assert (use.tensor, use.iteration, load.iteration, use.start, use.end) == ("second", 0, 1, 256, 512)
        assert f"V_MTE2 set at test_faults.py:{use.site.line - 1} comes before" in finding.message


@twins
def test_a_narrowed_barrier_misses_scalar_writes(repaired):
    def kernel(z):
        values = ub(F32, 8)
        for index in range(8):
            values.set_value(index, index)  # fill
        fence(E.S_V) if repaired else asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.adds(values, values, 1, 8)  # use
        fence()
        asc.data_copy(z, values, 8)

    z = np.zeros(8, np.float32)
    if finding := faulty(launch(kernel, z, auto_sync=False), repaired, "race"):
        assert marks(finding) == ["fill", "use"] and "SetFlag<S_V>" in finding.repair
    assert np.array_equal(z, ramp(8))


@twins
def test_too_many_buffers_at_one_position(repaired):
    def kernel():
        pipe, queues = asc.TPipe(), [asc.TQue(POS.VECIN, 2) for _ in range(4 if repaired else 5)]
        for queue in queues:
            pipe.init_buffer(queue, 2, 32)  # init
        for queue in queues * 2:
            queue.free_tensor(queue.alloc_tensor(F32))  # free

    if finding := faulty(launch(kernel), repaired, "queue-misuse"):
        assert marks(finding) == ["free", "init"]
        assert "event ids of V_MTE2" in finding.message and finding.message.count("InitBuffer at test_faults.py") == 8


@twins
def test_a_second_tpipe_overlays_the_first(repaired):
    def kernel(z):
        pipe, kept, scratch = asc.TPipe(), asc.TBuf(), asc.TBuf()
        pipe.init_buffer(kept, 32)  # first
        asc.duplicate(kept.get(F32), 1, 8)
        stage = pipe if repaired else asc.TPipe()
        stage.init_buffer(scratch, 64)  # second
        asc.duplicate(scratch.get(F32), 2, 16)
        fence()
        asc.data_copy(z, kept.get(F32), 8)

    z = np.zeros(8, np.float32)
    if finding := faulty(launch(kernel, z), repaired, "queue-misuse"):
        assert marks(finding) == ["second", "first"] and "[0, 32) 32 bytes" in finding.message
    assert (z == (1 if repaired else 2)).all()


@twins
@pytest.mark.parametrize(("count", "moved"), [(4, 0), (12, 8)])
def test_data_copy_drops_the_tail(repaired, count, moved):
    def kernel(z):
        row = ub(F32, 16)
        asc.duplicate(row, 7, 16)
        fence()
        if repaired:
            asc.data_copy_pad(z, row, asc.DataCopyExtParams(1, 4 * count))
        else:
            asc.data_copy(z, row, count)  # store

    z = np.zeros(count, np.float32)
    result = launch(kernel, z)
    if finding := faulty(result, repaired, "truncated-copy"):
        assert finding.severity == "error" and marks(finding) == ["store"] and "DataCopyPad" in finding.repair
        assert f"is {4 * count} bytes" in finding.message and f"moves {4 * moved} " in finding.message
        assert f"leaves bytes [{4 * moved}, {4 * count})" in only(result, "unwritten-output").message
    assert np.count_nonzero(z) == (count if repaired else moved)


@twins
def test_the_last_tile_reads_past_the_input(repaired):
    def kernel(matrix, z):
        tile = ub(F32, 256)
        asc.duplicate(tile, 0, 256)
        fence()
        rows = asc.DataCopyExtParams(4, 16, 64, 1) if repaired else asc.DataCopyExtParams(16, 64, 16, 0)
        padding = asc.DataCopyPadExtParams(F32, True, 0, 4 * repaired)
        asc.data_copy_pad(tile, matrix[16 * 20 + 16], rows, padding)  # load
        fence()
        asc.data_copy(z, tile, 256)  # store

    z = np.zeros(256, np.float32)
    result = launch(kernel, ramp(400), z)
    if finding := faulty(result, repaired, "out-of-bounds"):
        end = 4 * (31 * 20 + 32)
        assert f"argument matrix, which has 1600: {end - 1600} bytes past its end" in finding.message
        assert marks(only(result, "uninitialized")) == ["store", "load"]
    assert np.isnan(z).any() != repaired


@twins
def test_hand_packed_offsets_lose_alignment(repaired):
    def kernel():
        scratch = asc.LocalTensor(F32, POS.VECCALC, 32 if repaired else 4, 8)  # view
        asc.duplicate(scratch, 0, 8)  # use

    if finding := faulty(launch(kernel), repaired, "misaligned"):
        assert (
            marks(finding) == ["use", "view"] and "scratch at address 4 of UB, which is 4 modulo 32" in finding.message
        )


@pytest.mark.parametrize(("identical", "severity"), [(True, "warning"), (False, "error")])
def test_cores_that_store_the_same_range(identical, severity):
    def kernel(z):
        row = ub(F32, 16)
        asc.duplicate(row, 5 if identical else asc.get_block_idx(), 16)
        fence()
        asc.data_copy(z[8 * asc.get_block_idx()], row, 16)

    result = launch(kernel, ramp(40), blocks=4)
    assert [(f.kind, f.severity) for f in findings(result)] == [("cross-core-race", severity)]


@twins
def test_scratch_too_small_for_its_instruction(repaired):
    def kernel():
        pipe, small, neighbour = asc.TPipe(), asc.TBuf(), asc.TBuf()
        pipe.init_buffer(small, 256 if repaired else 64)
        pipe.init_buffer(neighbour, 256)
        spread = small.get(F32)
        pair = asc.LocalTensor(F32, POS.VECCALC, 1024, 8)
        asc.duplicate(pair, 1, 2)
        asc.brcb(spread, pair, 1, asc.BrcbRepeatParams(1, 8))

    if finding := faulty(launch(kernel), repaired, "out-of-bounds"):
        assert "writes bytes [0, 256) of UB through spread, which ends at 64" in finding.message
        assert "at [64, 320)" in finding.message and "init_buffer(neighbour, 256)" in finding.message


@twins
def test_buffers_that_grow_past_ub(repaired):
    def kernel():
        pipe, experts = asc.TPipe(), 96 if repaired else 97
        pipe.init_buffer(asc.TQue(POS.VECIN, 1), 1, 1024 * experts)
        pipe.init_buffer(asc.TBuf(), 1024 * experts)  # crosses

    if finding := faulty(launch(kernel), repaired, "capacity"):
        assert marks(finding) == ["crosses"]
        assert (
            "UB holds 196608, and this makes the demand 198656" in finding.message and "[0, 99328)" in finding.message
        )


@twins
def test_get_size_without_a_size(repaired):
    sizes = []

    def kernel(x):
        indices = asc.GlobalTensor()
        indices.set_global_buffer(x.get_phy_addr(), 5 if repaired else None)  # bind
        sizes.append(indices.get_size())  # size

    if finding := faulty(launch(kernel, ramp(5)), repaired, "uninitialized"):
        assert marks(finding) == ["size", "bind"]
    assert (sizes == [5]) == repaired


@pytest.mark.parametrize("flushes", [True, False])
@pytest.mark.parametrize(("stride", "repaired"), [(1, False), (8, False), (12, False), (16, True)])
def test_different_elements_of_one_cache_line(stride, repaired, flushes):
    def kernel(z):
        z.set_value(stride * asc.get_block_idx(), 1)  # store
        if flushes:
            flush(z[stride * asc.get_block_idx()])

    z = np.zeros(16 * stride, np.int32)
    if finding := faulty(launch(kernel, z, blocks=16), repaired, "cache-line"):
        assert marks(finding) == ["store", "store"] and finding.severity == "error"
    assert (z.sum() == 16) == repaired


def test_a_shared_line_that_keeps_its_values_is_a_warning():
    def kernel(z):
        z.set_value(asc.get_block_idx(), 1)

    finding = only(launch(kernel, np.ones(16, np.int32), blocks=16), "cache-line")
    assert finding.severity == "warning" and "already held" in finding.message


@twins
def test_a_scalar_store_undoes_a_dma_store(repaired):
    def kernel(z):
        line = ub(I32, 16)
        asc.duplicate(line, -1, 16)
        if not repaired:
            z.get_value(0)
            fence()
            asc.data_copy(z, line, 16)  # dma
            fence()
        for index in range(4):
            (line if repaired else z).set_value(index, 9)  # scalar
        fence()
        asc.data_copy(z, line, 16) if repaired else flush(z)

    z = np.zeros(16, np.int32)
    if finding := faulty(launch(kernel, z), repaired, "cache-line"):
        assert sorted(marks(finding)) == ["dma", "scalar"] and "arrier" not in finding.repair
    assert z.tolist() == [9] * 4 + [-1 if repaired else 0] * 12


def test_a_four_byte_store_leaves_its_neighbours_alone():
    def kernel(z):
        value = ub(I32, 8)
        asc.duplicate(value, asc.get_block_idx() + 1, 1)
        fence(E.V_MTE3)
        asc.data_copy_pad(z[asc.get_block_idx()], value, asc.DataCopyExtParams(1, 4))

    z = np.zeros(16, np.int32)
    assert launch(kernel, z, blocks=16).stream.device.findings == []
    assert np.array_equal(z, ramp(16))


@pytest.mark.parametrize(("stored", "expected"), [(8, []), (16, ["uninitialized"])])
def test_padding_lanes_matter_only_if_they_are_stored(stored, expected):
    def kernel(x, z):
        a, b = ub(F32, 64, 64)
        asc.data_copy(a, x, 8)
        fence(E.MTE2_V)
        asc.mul(b, a, a, 64)
        asc.adds(b, b, 1, 64)
        fence(E.V_MTE3)
        asc.data_copy(z, b, stored)

    assert kinds(launch(kernel, ramp(8), ramp(stored))) == expected


@pytest.mark.parametrize("auto_sync", [True, False])
def test_automatic_sync_orders_vector_and_scalar_work(auto_sync):
    def kernel():
        a = ub(F32, 8)
        asc.duplicate(a, 2, 8)
        asc.mul(a, a, a, 8)
        assert a.get_value(7) == 4

    assert kinds(launch(kernel, auto_sync=auto_sync)) == ([] if auto_sync else ["race"])


@pytest.mark.parametrize("atomic", [True, False])
def test_atomic_stores_from_many_cores(atomic):
    def kernel(z):
        part = ub(F32, 8)
        asc.duplicate(part, asc.get_block_idx(), 8)
        fence(E.V_MTE3)
        if atomic:
            asc.set_atomic_add(F32)
        asc.data_copy(z, part, 8)
        asc.set_atomic_none()

    z = ramp(8)
    assert kinds(launch(kernel, z, blocks=60)) == ([] if atomic else ["cross-core-race"])
    assert np.array_equal(z, ramp(8) + sum(range(60))) == atomic
