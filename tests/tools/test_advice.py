"""Each kind of advice: a kernel that draws it, and a twin that has taken it and is that much faster."""

import attrs
import numpy as np
import pytest
from advice_support import X, advice_of, queued

import ascemu.lang as asc
from ascemu import host
from ascemu.host import settings
from ascemu.kernels.add import tiled_add_kernel
from ascemu.kernels.softmax import softmax
from ascemu.tools.advice import Study, advise
from ascemu.tools.record import LaunchRecord
from support import E, fence, findings, launch, ub

BY_BLOCK = asc.BinaryRepeatParams(1, 1, 0, 8, 8, 0)


def shared(shares, tile=1024, running_sum=False):
    """Each block has so many tiles."""

    def kernel(x, z):
        local, total = ub(asc.float32, tile, tile)
        asc.duplicate(total, 0.0, tile)
        first = sum(shares[: asc.get_block_idx()])
        for index in range(first, first + shares[asc.get_block_idx()]):
            asc.data_copy(local, x[index * tile :], tile)
            fence()
            asc.add(total, total if running_sum else local, local, tile)
            fence()
            asc.data_copy(z[index * tile :], total, tile)

    x = np.ones(sum(shares) * tile, np.float32)
    return launch(kernel, x, np.zeros_like(x), blocks=len(shares))


def alternating(own_flags):
    def kernel(x):
        buffers = ub(asc.float32, 4096, 4096)
        for tile in range(16):
            if tile >= 1 + own_flags:
                asc.wait_flag(E.V_MTE2, tile % 2 * own_flags)
            asc.data_copy(buffers[tile % 2], x, 4096)
            fence(E.MTE2_V)
            for _ in range(4):
                asc.adds(buffers[tile % 2], buffers[tile % 2], 1.0, 4096)
            if tile < 15 - own_flags:
                asc.set_flag(E.V_MTE2, tile % 2 * own_flags)

    return launch(kernel, X)


def preloaded(wide):
    def kernel(x):
        local = ub(asc.float32, 32768)
        for at in range(0, 32768, 2048):
            asc.data_copy(local[at:], x[at:], 2048)
            if wide:
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            else:
                fence(E.MTE2_V)
            asc.adds(local[at:], local[at:], 1.0, 2048)

    return launch(kernel, X)


def rows(length, gap):
    """64 KiB, in rows of so many blocks."""

    def kernel(x):
        asc.data_copy(ub(asc.float32, 16384), x, asc.DataCopyParams(2048 // length, length, gap, 0))

    return launch(kernel, X)


def streamed(skew):
    """Every core loads rows of 512 bytes from HBM."""

    def kernel(x):
        for turn, local in enumerate(ub(asc.float32, *[8192] * 4)):
            first = (4 * asc.get_block_idx() + turn) * 16384 + skew
            asc.data_copy(local, x[first:], asc.DataCopyParams(64, 16, 16, 0))

    return launch(kernel, np.ones(48 * 65536, np.float32), blocks=48)


def filled(by_scalar, dtype=asc.float32):
    def kernel():
        local = ub(dtype, 256)
        for index in range(256 * by_scalar):
            local.set_value(index, 1)
        if not by_scalar:
            asc.duplicate(local, 1.0, 256)

    return launch(kernel)


def padded(padding):
    def kernel():
        pipe, left, gap, right = asc.TPipe(), *(asc.TBuf(asc.TPosition.VECCALC) for _ in range(3))
        pipe.init_buffer(left, 16384)
        pipe.init_buffer(gap, 65536 + padding)
        pipe.init_buffer(right, 16384)
        a, b, total = (
            left.get(asc.float32),
            right.get(asc.float32),
            asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 1 << 17),
        )
        asc.duplicate(a, 1.0, 4096)
        asc.duplicate(b, 1.0, 4096)
        for _ in range(20):
            asc.add(total, a, b, 4096)

    return launch(kernel)


def strided(stride):
    def kernel():
        matrix = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 8192)
        columns = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 65536, 1024)
        asc.duplicate(matrix, 1.0, 8192)
        for _ in range(20):
            asc.adds(columns, matrix, 1.0, 64, 16, asc.UnaryRepeatParams(1, stride, 8, 1))

    return launch(kernel)


def normalised(split, shares_scratch=False):
    """Divides each of 32 rows of 128, or its square, by its sum."""

    def kernel(x):
        tile, partials, sums, squares = ub(asc.float32, 4096, 256, 32, 128)
        asc.data_copy(tile, x, 4096)
        fence(E.MTE2_V)
        if split:
            for row in range(32):
                asc.whole_reduce_sum(partials[8 * row :], tile[128 * row :], 64, 2, 1, 1, 8)
            asc.whole_reduce_sum(sums, partials, 2, 32, 1, 1, 1)
            fence(E.V_S)
        for row in range(32):
            values = tile[128 * row :]
            if shares_scratch:
                asc.mul(squares, values, values, 128)
            if not split:
                asc.reduce_sum(sums, values, partials, 128)
                fence(E.V_S)
            total = sums.get_value(row * split)
            asc.muls(values, squares if shares_scratch else values, 1 / total, 128)
        fence(E.V_MTE3)
        asc.data_copy(x, tile, 4096)

    x = np.ones(4096, np.float32)
    run = launch(kernel, x)
    assert (x == 1 / 128).all()
    return run


def row_by_row(by_scalar, own_flags=True):
    """The same with a row to a tile. Without its own flags, only the scalar unit's wait keeps the loads back."""

    def kernel(x):
        *tiles, partials, total, spread = ub(asc.float32, 1024, 1024, 1024, 64, 8, 64)
        for row in range(24):
            values = tiles[row % 3]
            if own_flags and row >= 3:
                asc.wait_flag(E.V_MTE2, row % 3)
            asc.data_copy(values, x[1024 * row :], 1024)
            fence(E.MTE2_V)
            if by_scalar:
                asc.reduce_sum(total, values, partials, 1024)
                fence(E.V_S)
                asc.muls(values, values, 1 / total.get_value(0), 1024)
            else:
                asc.duplicate(total, 1.0, 8)
                asc.whole_reduce_sum(partials, values, 64, 16, 1, 1, 8)
                asc.whole_reduce_sum(total, partials, 16, 1, 1, 1, 8)
                asc.brcb(spread, total, 1, asc.BrcbRepeatParams(1, 8))
                asc.div(values, values, spread, 64, 16, BY_BLOCK)
            if own_flags and row < 21:
                asc.set_flag(E.V_MTE2, row % 3)

    return launch(kernel, X)


LAUNCH = "host.Launch"
#: The kind, the kernel before and after, and what the first line and the change there must say.
CASES = {
    "padding": (
        "bank-conflicts",
        lambda: padded(0),
        lambda: padded(256),
        "init_buffer(gap",
        "256 bytes of padding before gap",
    ),
    "stride": ("bank-conflicts", lambda: strided(16), lambda: strided(17), "asc.adds(", "rows of matrix lie 16"),
    "tiles": (
        "small-tiles",
        lambda: queued(256, work=1),
        lambda: queued(8192, work=1),
        "asc.data_copy(",
        "32 times as long",
    ),
    "one buffer": ("single-buffer", lambda: queued(buffers=1), queued, "init_buffer", "give queue 2 buffers, not 1"),
    "no room": (
        "single-buffer",
        lambda: queued(32768, 1, total=1 << 18),
        lambda: queued(16384, 2, total=1 << 18),
        "init_buffer",
        "give queue 2 buffers, not 1",
    ),
    "two buffers": (
        "more-buffers",
        lambda: queued(work=5),
        lambda: queued(buffers=3, work=5),
        "init_buffer",
        "3 buffers, not 2",
    ),
    "one flag": (
        "no-overlap",
        lambda: alternating(0),
        lambda: alternating(1),
        "wait_flag(E.V_MTE2",
        "one tile earlier",
    ),
    "needless": ("needless-barrier", lambda: queued(barrier=True), queued, "pipe_barrier", "delete it"),
    "wide": ("wide-barrier", lambda: preloaded(True), lambda: preloaded(False), "pipe_barrier", "a wait of MTE2_V"),
    "no gaps": ("short-copies", lambda: rows(1, 0), lambda: rows(2048, 0), "asc.data_copy(", "as one row"),
    "narrow": ("short-copies", lambda: rows(1, 15), lambda: rows(16, 16), "asc.data_copy(", "fewer rows, of 512"),
    "unaligned": ("short-copies", lambda: streamed(8), lambda: streamed(0), "asc.data_copy(", "512-byte boundary"),
    "elements": ("scalar-loop", lambda: filled(True), lambda: filled(False), "set_value", "vector instruction"),
    "rows": ("round-trip", lambda: normalised(False), lambda: normalised(True), "reduce_sum", "end the loop here"),
    "a row a tile": ("round-trip", lambda: row_by_row(True), lambda: row_by_row(False), "reduce_sum", "WholeReduceSum"),
    "one core": (
        "idle-cores",
        lambda: shared([4], 16384),
        lambda: shared([1] * 4, 16384),
        LAUNCH,
        "4 tiles among 4 blocks",
    ),
    "uneven": ("uneven-cores", lambda: shared([10, 2, 2, 2]), lambda: shared([4] * 4), LAUNCH, "at most 4 tiles"),
    "turns": ("uneven-cores", lambda: shared([4] * 49, 384), lambda: shared([4] * 48, 392), LAUNCH, "among 48 blocks"),
}


def gain(before, after):
    return (before.task_us - after.task_us) * before.trace.chip.mhz


@pytest.mark.parametrize("case", CASES)
def test_advice_names_the_line_and_forecasts_the_saving(case):
    kind, slow, fast, text, words = CASES[case]
    before, after = slow(), fast()
    advice = advice_of(before)[kind]
    site, change = advice.lines[0]
    assert text in site.text and words in change
    assert not findings(before) and not findings(after)
    assert advice.cycles == pytest.approx(gain(before, after), rel=0.25)
    assert kind not in advice_of(after) or advice_of(after)[kind].cycles < advice.cycles / 3


def test_fewer_blocks_gain_at_least_their_forecast():
    def kernel():
        for _ in range(48 // asc.get_block_num()):
            asc.duplicate(ub(asc.float32, 64), 1.0, 64)

    before = launch(kernel, blocks=48)
    advice = advice_of(before)["launch-overhead"]
    blocks = int(advice.lines[0][1].split()[4])
    assert blocks < 48 and advice.cycles - 1 <= gain(before, launch(kernel, blocks=blocks)) < 1.25 * advice.cycles


def test_a_second_buffer_that_does_not_fit_is_said_not_to():
    assert "half as long" in advice_of(queued(tile=32768, buffers=1, total=1 << 18))["single-buffer"].message
    assert "half as long" not in advice_of(queued(tile=16384, buffers=1, total=1 << 18))["single-buffer"].message


def test_queues_that_one_line_sets_up_are_counted_apart():
    def kernel(x):
        pipe, queues = asc.TPipe(), [asc.TQue(asc.TPosition.VECIN, 1) for _ in range(2)]
        for queue in queues:
            pipe.init_buffer(queue, 1, 16384)

        def load(queue, at):
            asc.data_copy(local := queue.alloc_tensor(asc.float32), x[at:], 4096)
            queue.enque(local)
            return queue.deque(asc.float32)

        for at in range(0, 1 << 16, 8192):
            left = load(queues[0], at)
            right = load(queues[1], at + 4096)
            for _ in range(4):
                asc.add(left, left, right, 4096)
            queues[0].free_tensor(left)
            queues[1].free_tensor(right)

    advice = advice_of(launch(kernel, X))["single-buffer"]
    assert [words for _, words in advice.lines] == ["give each of the 2 tensors from here 2 buffers, not 1"]


def test_a_second_buffer_is_not_advised_where_hbm_sets_the_pace():
    x = np.ones(48 << 16, np.float32)
    one, two = (tiled_add_kernel[48](x, x.copy(), x.copy(), x.size, 4096, buffers) for buffers in (1, 2))
    assert gain(one, two) < 0.02 * one.cycles and "single-buffer" not in advice_of(one)
    assert "single-buffer" in advice_of(tiled_add_kernel[2](x, x.copy(), x.copy(), 2 << 16, 4096, 1))


@pytest.mark.parametrize("is_stripped", [False, True])
def test_advice_on_a_launch_whose_line_is_unknown_is_shown_in_its_kernel(is_stripped):
    record = LaunchRecord.of(shared([4], 16384))
    study = Study(attrs.evolve(record, site=host.Site("<unknown>", 0)) if is_stripped else record)
    ((site, words),) = next(one for one in advise(study) if one.kind == "idle-cores").lines
    assert words.startswith("where this kernel is launched") == is_stripped
    assert site.text == ("body(*tensors)" if is_stripped else record.site.text)  # the kernel is `launch`'s wrapper


def test_tiles_that_depend_on_each_other_are_not_shared_out():
    assert "idle-cores" not in advice_of(shared([4], 16384, running_sum=True))


def test_nor_are_the_pieces_of_a_row_that_is_read_twice():
    runs = []
    with settings.applied(settings.Settings(on_launch=runs.append)), host.Device():
        softmax(np.ones((1, 50000), np.float32))
    assert "idle-cores" not in advice_of(runs[0])


def test_the_scalar_unit_is_never_told_to_wait_for_an_earlier_row():
    assert "no-overlap" not in advice_of(normalised(False))


def test_a_loop_whose_rows_share_scratch_is_not_split():
    assert "end the loop" not in str(advice_of(normalised(False, shares_scratch=True)))


def test_a_wait_that_also_holds_back_the_loads_stays():
    run = row_by_row(True, own_flags=False)
    assert not findings(run) and "round-trip" not in advice_of(run)


def test_no_vector_instruction_is_advised_for_64_bits():
    assert "scalar-loop" not in advice_of(filled(True, asc.int64))


def test_a_launch_without_checks_gets_the_same_advice_on_its_tiles():
    def first_advice(checks):
        with host.Device(checks=checks):
            return advice_of(tiled_add_kernel[2](X, X.copy(), X.copy(), 1 << 15, 256, 2))["small-tiles"]

    assert first_advice(False).cycles == pytest.approx(first_advice(True).cycles, rel=0.1)


def test_barriers_inside_other_calls_are_not_the_users_to_delete():
    def kernel(x):
        for at in range(0, 4096, 512):
            asc.data_copy(ub(asc.float32, 4096)[at:], x, 512)
            asc.sync_all()

    assert not {"needless-barrier", "wide-barrier"} & set(advice_of(launch(kernel, X)))
