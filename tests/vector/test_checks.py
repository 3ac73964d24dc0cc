"""What vector calls report. Each faulty kernel stands beside a twin that differs in one argument."""

import inspect

import numpy as np
import pytest
from vector_support import DST, A, B, C, Image

import ascemu.lang as asc
from ascemu import host
from support import fence, findings, kinds, launch, ub

H, F, I8, I32, U8, U16, U32 = asc.float16, asc.float32, asc.int8, asc.int32, asc.uint8, asc.uint16, asc.uint32
Unary, Binary, Round, Sel = asc.UnaryRepeatParams, asc.BinaryRepeatParams, asc.RoundMode, asc.SelMode
BAD, OVERLAP, GT = "bad-argument", "overlap", asc.CMPMODE.GT


def run(body, *arguments):
    """Runs a body on UB full of zeros."""

    def kernel():
        whole = asc.LocalTensor(U16, asc.TPosition.VECIN, 0, 16384)
        asc.duplicate(whole, 0, 16384)
        body(lambda dtype, address: whole[address // 2].reinterpret_cast(dtype), *arguments)

    return launch(kernel)


def then(*_):
    """Lets a lambda make several calls."""


def offset(at, value):
    at(U32, B).set_value(1, value)
    return at(U32, B)


def queues(at, step=64):
    return asc.MrgSortSrcList(F, *[at(F, A + step * n) for n in range(4)])


def counting(call):
    asc.set_mask_count()
    call()
    asc.set_mask_norm()


#: A body, its faulty argument, its twin's, and the finding: kind, severity and some of its words.
TWINS = {
    "type": (
        lambda at, t: asc.exp(at(t, DST), at(t, A), 8),
        I32,
        F,
        BAD,
        "error",
        "float16, float32 on this chip, not int32",
    ),
    "mixed types": (
        lambda at, t: asc.add(at(F, DST), at(F, A), at(t, B), 8),
        H,
        F,
        BAD,
        "error",
        "float32 and float16",
    ),
    "negative count": (lambda at, n: asc.add(at(F, DST), at(F, A), at(F, B), n), -1, 0, BAD, "error", "count is -1"),
    "fractional count": (
        lambda at, n: asc.add(at(F, DST), at(F, A), at(F, B), n),
        8.0,
        np.int8(8),
        BAD,
        "error",
        "float)",
    ),
    "not a tensor": (
        lambda at, x: asc.add(at(F, DST), at(F, A), x or at(F, B), 8),
        2.0,
        None,
        BAD,
        "error",
        "no form of add",
    ),
    "keyword": (lambda at, k: asc.abs(at(F, DST), at(F, A), **{k: 8}), "cout", "count", BAD, "error", "cout=int"),
    "params": (
        lambda at, p: asc.abs(at(F, DST), at(F, A), 8, 1, p),
        Binary(),
        Unary(),
        BAD,
        "error",
        "BinaryRepeatParams",
    ),
    "field": (
        lambda at, s: asc.abs(at(F, DST), at(F, A), 8, 1, Unary(1, 1, s)),
        8.5,
        8,
        BAD,
        "error",
        "dst_rep_stride",
    ),
    "repeats": (lambda at, n: asc.duplicate(at(F, DST), 0, 8, n, 1, 1), 256, 255, "narrowing", "error", "Time is 256"),
    "stride": (lambda at, s: asc.duplicate(at(F, DST), 0, 8, 1, 1, s), 256, 255, "narrowing", "error", "Stride is 256"),
    "block stride 0": (lambda at, n: asc.duplicate(at(F, DST), 0, n, 1, 0, 8), 9, 8, BAD, "error", "block stride of 0"),
    "mask words": (
        lambda at, m: asc.duplicate(at(F, DST), 0, m, 1, 1, 8),
        [1, 1, 1],
        [1],
        BAD,
        "error",
        "64-bit words",
    ),
    "scalar": (lambda at, s: asc.adds(at(I32, DST), at(I32, A), s, 8), np.nan, 1.5, BAD, "error", "no value in int32"),
    "shift": (lambda at, n: asc.shift_left(at(U16, DST), at(U16, A), n, 8), 17, 16, BAD, "error", "shift is 17"),
    "wide and": (lambda at, t: asc.bitwise_and(*[at(t, A)] * 3, 8), I32, U16, BAD, "warning", "covers 4 elements"),
    "narrow or": (lambda at, t: asc.bitwise_or(*[at(t, A)] * 3, 8), U8, U16, BAD, "warning", "covers 16 elements"),
    "unset mask": (lambda at, s: asc.add(*[at(F, A)] * 3, 8, s), False, True, BAD, "warning", "always sets"),
    "counter": (
        lambda at, m: counting(lambda: asc.duplicate(at(F, DST), 0, m, 1, 1, 8)),
        130,
        [130, 0],
        BAD,
        "warning",
        "[130, 0]",
    ),
    "counter with no count": (
        lambda at, n: counting(
            lambda: then(
                n and asc.set_vector_mask(n, F, asc.MaskMode.COUNTER),
                asc.duplicate(at(F, DST), 0, 0, 1, 2, 16, False),
                asc.reset_mask(),
            )
        ),
        0,
        70,
        "out-of-bounds",
        "error",
        "counter mode",
    ),
    "endless repeats": (
        lambda at, n: asc.reduce_sum(at(F, DST), at(F, A), at(F, B), 64, n, 0),
        2**30,
        300,
        "out-of-bounds",
        "error",
        "far beyond",
    ),
    "mask left set": (lambda at, n: asc.set_vector_mask(n, F), 64, 128, "leftover-state", "warning", "mask register"),
    "mode left set": (
        lambda at, f: then(asc.set_mask_count(), f(at)),
        bool,
        lambda at: asc.add(*[at(F, A)] * 3, 8),
        "leftover-state",
        "warning",
        "mask mode",
    ),
    "cast pair": (
        lambda at, t: asc.cast(at(t, DST), at(I8, A), Round.CAST_NONE, 8),
        F,
        H,
        BAD,
        "error",
        "int8 to float32",
    ),
    "cast mode": (
        lambda at, m: asc.cast(at(I32, DST), at(F, A), m, 8),
        Round.CAST_NONE,
        Round.CAST_RINT,
        BAD,
        "error",
        "not CAST_NONE",
    ),
    "no such mode": (lambda at, m: asc.cast(at(I32, DST), at(F, A), m, 8), 9, 1, BAD, "error", "9 is not a RoundMode"),
    "odd int4": (lambda at, n: asc.cast(at(asc.int4, DST), at(H, A), 0, n), 7, 8, BAD, "error", "in pairs"),
    "no scale": (
        lambda at, s: then(s and asc.set_deq_scale(s), asc.cast(at(H, DST), at(I32, A), 0, 8)),
        0,
        1.0,
        "uninitialized",
        "error",
        "nothing has set",
    ),
    "sign mode": (
        lambda at, s: then(asc.set_deq_scale(1.0, 0, s), asc.cast_deq(at(I8, DST), at(asc.int16, A), 16, False)),
        False,
        True,
        BAD,
        "warning",
        "sign_mode",
    ),
    "compare's count": (
        lambda at, n: asc.compare_scalar(at(U8, DST), at(F, A), 0, GT, n),
        100,
        128,
        BAD,
        "warning",
        "compares 64",
    ),
    "compare's bits": (
        lambda at, t: asc.compare_scalar(at(t, DST), at(F, A), 0, GT, 64),
        F,
        U8,
        BAD,
        "warning",
        "packed bits",
    ),
    "compare's mask": (
        lambda at, m: asc.compare_scalar(at(U8, DST), at(F, A), 0, GT, m, 1, Unary()),
        9,
        64,
        BAD,
        "warning",
        "ignores its mask",
    ),
    "ordered integers": (
        lambda at, m: asc.compare(at(U8, DST), at(I32, A), at(I32, B), m, 64),
        GT,
        asc.CMPMODE.EQ,
        BAD,
        "error",
        "only with EQ",
    ),
    "select's mode": (
        lambda at, m: asc.select(at(F, DST), at(U8, B), at(F, A), 1.0, m, 8),
        Sel(2),
        Sel(1),
        BAD,
        "error",
        "a tensor",
    ),
    "later repeat": (
        lambda at, n: asc.add(at(F, A + n), at(F, A), at(F, B), 128),
        256,
        -256,
        OVERLAP,
        "error",
        "earlier repeat",
    ),
    "later repeat, scalar": (
        lambda at, n: asc.muls(at(F, A + n), at(F, A), 2.0, count=128),
        256,
        512,
        OVERLAP,
        "error",
        "earlier repeat",
    ),
    "no sum": (
        lambda at, n: then(asc.reduce_sum(at(F, DST), at(F, A), at(F, B), n), asc.get_reduce_repeat_sum_spr()),
        0,
        1,
        "uninitialized",
        "error",
        "nothing has set",
    ),
    "part of a repeat": (lambda at, n: asc.abs(at(F, A), at(F, A + n), 64), 32, 0, OVERLAP, "warning", "in part"),
    "widening in place": (
        lambda at, n: asc.cast(at(F, A), at(H, A + n), 0, 128),
        0,
        256,
        OVERLAP,
        "error",
        "same address",
    ),
    "first source accumulates": (
        lambda at, p: asc.add(at(F, A), at(F, p[0]), at(F, p[1]), 64, 3, Binary(1, 1, 1, 0, *p[2:])),
        (A, B, 0, 8),
        (B, A, 8, 0),
        OVERLAP,
        "error",
        "earlier repeat",
    ),
    "division accumulates": (
        lambda at, f: f(at(F, A), at(F, B), at(F, A), 64, 3, Binary(1, 1, 1, 0, 8, 0)),
        asc.div,
        asc.mul,
        OVERLAP,
        "error",
        "Div",
    ),
    "reduction ahead": (
        lambda at, n: asc.whole_reduce_sum(at(F, A + n), at(F, A), 64, 2, 1, 1, 8),
        256,
        0,
        OVERLAP,
        "error",
        "earlier repeat",
    ),
    "brcb in place": (
        lambda at, n: asc.brcb(at(F, A), at(F, A + n), 1, asc.BrcbRepeatParams()),
        224,
        256,
        OVERLAP,
        "error",
        "not allow",
    ),
    "block results": (
        lambda at, n: asc.block_reduce_sum(at(H, n), at(H, A), 1, 128, 1, 1, 8),
        8,
        16,
        "misaligned",
        "error",
        "modulo 16",
    ),
    "pair of results": (
        lambda at, n: asc.whole_reduce_max(at(F, n), at(F, A), 64, 1, 1, 1, 8),
        4,
        8,
        "misaligned",
        "error",
        "modulo 8",
    ),
    "reduction's scratch": (
        lambda at, n: asc.reduce_max(at(F, DST), at(F, A), asc.LocalTensor(F, asc.TPosition.VECIN, 65536, n), 640),
        16,
        24,
        "out-of-bounds",
        "error",
        "too many",
    ),
    "offset in elements": (
        lambda at, n: asc.gather(at(F, DST), at(F, A), offset(at, n), 0, 8),
        3,
        12,
        "misaligned",
        "error",
        "byte 3",
    ),
    "offset beyond the source": (
        lambda at, n: asc.gather(at(F, DST), at(F, C), offset(at, n), 0, 8),
        20480,
        20476,
        "out-of-bounds",
        "error",
        "too many",
    ),
    "offset beyond UB": (
        lambda at, n: asc.gather(at(F, DST), at(F, A), offset(at, 2**31), 0, n),
        2,
        1,
        "out-of-bounds",
        "error",
        "0x80000000",
    ),
    "pattern": (
        lambda at, n: asc.gather_mask(at(F, DST), at(F, A), n, False, 0, asc.GatherMaskParams()),
        8,
        7,
        BAD,
        "error",
        "pattern is 8",
    ),
    "planes": (
        lambda at, w: asc.transpose(at(F, DST), at(F, A), at(U8, B), asc.TransposeParamsExt(1, 2, 2, w, 11)),
        3,
        4,
        "misaligned",
        "error",
        "2 by 3",
    ),
    "valid bits": (
        lambda at, v: asc.mrg_sort(at(F, DST), queues(at), asc.MrgSort4Info([8] * 4, False, v)),
        5,
        7,
        BAD,
        "error",
        "not 5",
    ),
    "merge repeats": (
        lambda at, s: asc.mrg_sort(at(F, DST), queues(at, s), asc.MrgSort4Info([8] * 4, False, 15, 2)),
        96,
        64,
        BAD,
        "error",
        "one after",
    ),
    "another chip's": (
        lambda at, f: f(at(F, DST), at(F, A), at(U32, B), 0, 8),
        asc.scatter,
        asc.gather,
        BAD,
        "error",
        "no Scatter",
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_twins(name):
    body, faulty, repaired, kind, severity, words = TWINS[name]
    (finding,) = findings(run(body, faulty))
    assert (finding.kind, finding.severity) == (kind, severity)
    assert words in f"{finding.message} {finding.repair}"
    assert finding.sites[0].file.endswith("test_checks.py")
    assert not findings(run(body, repaired))


@pytest.mark.parametrize(("size", "repaired"), [(16, False), (64, True)])
def test_fault_12_a_broadcast_of_two_floats_fills_eight_blocks(size, repaired):
    def kernel(x):
        maxima, broadcast, neighbour = ub(F, 8, size, 64)
        asc.data_copy(maxima, x, 8)
        asc.duplicate(neighbour, 0, 64)
        fence()
        asc.brcb(broadcast, maxima, 1, asc.BrcbRepeatParams())
        lines.append(inspect.currentframe().f_lineno - 1)
        lines.append(neighbour.get_value(0))

    lines = []
    found = findings(launch(kernel, np.arange(8, dtype=np.float32)))
    assert lines[1] == (0 if repaired else 2)
    assert [(f.kind, f.severity, f.sites[0].line) for f in found] == [("out-of-bounds", "error", lines[0])] * (
        not repaired
    )
    for finding in found:
        assert "writes bytes [32, 288)" in finding.message
        assert "192 bytes too many" in finding.message
        assert "at [96, 352)" in finding.message


@pytest.mark.parametrize(
    ("strides", "target", "expected"), [((0, 8, 0), B, [106]), ((8, 8, 0), B, [101, 103, 104])], ids=["dst", "src1"]
)
def test_repeats_accumulate_in_turn(strides, target, expected):
    image = Image().put(I32, A, np.repeat([1, 2, 3], 64)).put(I32, B, [100] * 64)
    after = image.run(lambda at: asc.add(at(I32, target), at(I32, A), at(I32, B), 64, 3, Binary(1, 1, 1, *strides)))
    assert after.array(I32, B, 64 * len(expected)).tolist() == np.repeat(expected, 64).tolist()


def test_a_masked_call_leaves_its_mask_and_a_count_form_a_full_one():
    def body(at):
        asc.duplicate(at(I32, DST), 0, 256)
        asc.duplicate(at(I32, B), 0, 5, 1, 1, 8)
        asc.adds(at(I32, DST), at(I32, DST), 1, 1, is_set_mask=False)
        asc.add(at(I32, B), at(I32, B), at(I32, B), 3)
        asc.adds(at(I32, DST), at(I32, DST), 1, 0, 1, Unary(), is_set_mask=False)

    assert Image().run(body).array(I32, DST, 65).tolist() == [2] * 5 + [1] * 59 + [0]


def indices(y, step):
    where = y[128].reinterpret_cast(I32)
    asc.create_vec_index(where, 0, 64)
    asc.muls(where, where, step, 64)
    return where.reinterpret_cast(U32)


def keep(y, n):
    bits = y[128].reinterpret_cast(U32)
    asc.duplicate(bits, 0, 2)
    bits.set_value(0, 2**n - 1)
    return bits


def clip(y, x, n):
    asc.compare_scalar(y[128].reinterpret_cast(U8), x, 0, GT, 64)
    asc.select(y, y[128].reinterpret_cast(U8), x, 0.0, Sel(1), 64)
    return n + 4  # the first lane of the first byte of bits that has no written lane, or the lane before it


def sort_padded(y, x, n):
    asc.duplicate(x, -np.inf, [2**32 - 2**20], 1, 1, 8)
    asc.create_vec_index(y[128].reinterpret_cast(I32), 0, 20)
    asc.sort32(y, x, y[128].reinterpret_cast(U32), 1)
    return 2 * n


#: Each takes n lanes from x, of which 20 are written, and returns how many floats of y to store.
FLOWS = {
    "lanes": lambda y, x, n: asc.exp(y, x, 64) or n,
    "old destination": lambda y, x, n: asc.duplicate(y, 0, 20) or asc.duplicate(x, 0, 64) or asc.axpy(y, x, 1, 64) or n,
    "accumulation": lambda y, x, n: (
        asc.duplicate(y, 0, 8) or asc.add(y, x, y, n - 16, 3, Binary(1, 1, 1, 0, 1, 0)) or 8
    ),
    "cast": lambda y, x, n: asc.cast(y.reinterpret_cast(H), x, Round.CAST_NONE, 64) or (n + 1) // 2,
    "compare and select": clip,
    "select": lambda y, x, n: asc.select(y, keep(y, n), x, 0.0, Sel(1), 64) or 64,
    "block sum": lambda y, x, n: asc.block_reduce_sum(y, x, 1, n, 1, 1, 8) or 3,
    "pair sum": lambda y, x, n: asc.pair_reduce_sum(y, x, 1, 64, 1, 1, 8) or (n + 1) // 2,
    "repeat maximum": lambda y, x, n: asc.whole_reduce_max(y, x, n, 1, 1, 1, 8) or 2,
    "sum": lambda y, x, n: asc.reduce_sum(y, x, x, n) or 1,
    "minimum": lambda y, x, n: asc.reduce_min(y, x, x, n, True) or 2,
    "brcb": lambda y, x, n: asc.brcb(y, x, 3, asc.BrcbRepeatParams()) or 8 * n,
    "gather": lambda y, x, n: asc.gather(y, x, indices(y, 4), 0, 64) or n,
    "gatherb": lambda y, x, n: asc.gatherb(y, x, indices(y, 32), 1, asc.GatherRepeatParams()) or n,
    "gather mask": lambda y, x, n: asc.gather_mask(y, x, keep(y, n), False, 0, asc.GatherMaskParams()),
    "sort": sort_padded,
}


@pytest.mark.parametrize("name", FLOWS)
@pytest.mark.parametrize(("lanes", "expected"), [(20, []), (21, ["uninitialized"])])
def test_padding_is_reported_only_when_it_reaches_a_store(name, lanes, expected):
    def kernel(out):
        x, y = ub(F, 64, 256)
        asc.duplicate(x, 1, 20)
        stored = FLOWS[name](y, x, lanes)
        fence()
        asc.data_copy_pad(out, y, asc.DataCopyExtParams(1, 4 * stored))

    assert kinds(launch(kernel, np.zeros(256, np.float32))) == expected


@pytest.mark.parametrize(("mode", "expected"), [(Sel(2), ["uninitialized"]), (Sel(0), [])])
def test_select_overwrites_the_top_of_ub(mode, expected):
    def kernel(out):
        x, top = ub(F, 64), asc.LocalTensor(F, asc.TPosition.VECIN, 184 * 1024, 8)
        asc.duplicate(x, 0, 64)
        asc.duplicate(top, 1, 8)
        asc.select(x, x[32].reinterpret_cast(U8), x, x, mode, 8)
        fence()
        asc.data_copy(out, top, 8)

    assert kinds(launch(kernel, np.zeros(8, np.float32))) == expected


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        ((0, 23, 8, 1, 64), []),
        ((0, 22, 8, 1, 64), [BAD]),
        ((0, 23, 8, 1, 16), [BAD]),
        ((0, 15, 0, 2, 64), [BAD]),
        ((0, 23, 8, 1, 0), [BAD]),
        ((0, 16, 1, 1, 64), ["misaligned"]),
    ],
)
def test_slices_that_do_not_fit(info, expected):
    def kernel(x):
        asc.data_copy(ub(F, 64), x, [asc.SliceInfo(*info)], [asc.SliceInfo(3, 18, 0, 1, 64)], 1)

    assert kinds(launch(kernel, np.zeros(64, np.float32))) == expected


@pytest.mark.parametrize(
    ("call", "cycles_a_repeat"),
    [
        (lambda x, y, n: asc.duplicate(y, 0, 64 * n), 1),
        (lambda x, y, n: asc.exp(y, x, 1, n, Unary()), 2),
        (lambda x, y, n: asc.whole_reduce_sum(y, x, 64, n, 1, 1, 8), 7),
    ],
)
def test_time_grows_by_the_documented_cost_of_a_repeat(call, cycles_a_repeat):
    def cycles(repeats):
        return launch(lambda: call(*ub(F, 1024 + 64, 1024), repeats)).cycles

    assert cycles(12) - cycles(2) == 10 * cycles_a_repeat


def test_the_last_repeat_wins_where_repeats_interleave_and_collide():
    image = Image().put(I32, A, np.repeat([1, 2, 3], 64))
    after = image.run(lambda at: asc.relu(at(I32, DST), at(I32, A), 64, 3, Unary(2, 1, 1, 8)), ["narrowing"])
    assert after.array(I32, DST, 32)[::8].tolist() == [1, 2, 3, 2]


@pytest.mark.parametrize("name", FLOWS)
def test_time_is_the_same_without_values(name):
    def kernel():
        x, y = ub(F, 64, 256)
        FLOWS[name](y, x, 20)

    timed = launch(kernel, device=host.Device(collect=True, timing_only=True))
    assert not findings(timed)
    assert timed.cycles == launch(kernel).cycles


@pytest.mark.parametrize(("start", "expected"), [(128, []), (136, [OVERLAP])])
def test_a_gather_may_replace_its_offsets_lane_for_lane(start, expected):
    seen = []

    def kernel():
        x = ub(F, 512)
        asc.create_vec_index(x, 100.0, 128)
        asc.gather(x[start], x, indices(x, 8), 0, 64)
        seen.extend(x.get_value(start + lane) for lane in (0, 1, 63))

    assert kinds(launch(kernel)) == expected
    assert expected or seen == [100, 102, 226]


def test_a_gather_within_one_buffer_overlaps_nothing_without_values():
    def kernel():
        x = ub(F, 512)
        asc.gather(x[64], x, indices(x, 4), 0, 64)

    assert not findings(launch(kernel, device=host.Device(collect=True, timing_only=True)))
