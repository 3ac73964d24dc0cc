"""What calls do besides their work: the masks that they leave, their barriers and flags, their scratch and widths."""

import numpy as np
import pytest
from vector_support import DST, A, B, C, Image, rounded

import ascemu.lang as asc
from support import fence, findings, kinds, launch, only

H, F, I32, U8, U16, U32, U64 = asc.float16, asc.float32, asc.int32, asc.uint8, asc.uint16, asc.uint32, asc.uint64
Unary, Binary, Sel, E = asc.UnaryRepeatParams, asc.BinaryRepeatParams, asc.SelMode, asc.HardEvent
FULL, BEFORE, PROBE, BIG, SIZE = 2**128 - 1, 0b110101, 16384, 32768, 180 * 1024


def run(body, *arguments, **options):
    """Runs a body on UB full of zeros. It gets `at`, which makes tensors and has some GM as `at.out`."""

    def kernel(out):
        whole = asc.LocalTensor(U16, asc.TPosition.VECIN, 0, SIZE // 2)
        asc.duplicate(whole, 0, SIZE // 2)
        fence()

        def at(dtype, address, size=None):
            tensor = whole[address // 2].reinterpret_cast(dtype)
            if size:
                tensor.set_size(size)
            return tensor

        at.out = out
        body(at, *arguments)

    return launch(kernel, np.zeros(32, np.uint8), **options)


def then(*_):
    """Lets a lambda make several calls."""


def three(at, dtype=F):
    return at(dtype, DST), at(dtype, BIG), at(dtype, B)


def select(at, mode, *amount):
    asc.select(at(F, DST), at(U8, C), at(F, A), 1.0 if mode == 1 else at(F, B), Sel(mode), *amount)


def deq_relu(at, *amount, dst=DST):
    asc.set_deq_scale(1.0)
    asc.add_deq_relu(at(H, dst), at(I32, A), at(I32, B), *amount)


def bilinear(at, across=1, down=1, step=128, weights=8, scratch=None):
    tensors = at(H, DST), at(H, A), at(U32, B), at(H, C, weights)
    scratch = asc.LocalTensor(U8, asc.TPosition.VECIN, BIG, scratch) if scratch else at(U8, BIG)
    asc.bilinear_interpolation(*tensors, 20, across, False, 1, step, down, scratch)


def channels(at, count, tmp=BIG):
    asc.transpose(at(F, DST), at(F, PROBE), at(U8, tmp), asc.TransposeParamsExt(1, count, 1, 8, 11))


def sort(at, repeats, full):
    asc.sort(at(F, DST), at(F, A), at(U32, B), at(F, C), repeats, full)


def gather(at, count):
    asc.gather(at(F, BIG), at(F, A), at(U32, BIG + 70000 // 32 * 32), 0, count)


def store(at, address=DST):
    asc.data_copy(at.out, at(U8, address), 32)


#: A call, and the mask that the vendor's implementation leaves after it.
MASKS = {
    "Add": (lambda at: asc.add(*three(at), 9), FULL),
    "Compare": (lambda at: asc.compare(at(U8, DST), at(F, A), at(F, B), 0, 64), BEFORE),
    "Brcb": (lambda at: asc.brcb(at(F, DST), at(F, A), 1, asc.BrcbRepeatParams()), FULL),
    "Gatherb": (lambda at: asc.gatherb(at(F, DST), at(F, A), at(U32, B), 1, asc.GatherRepeatParams()), FULL),
    "Gather": (lambda at: gather(at, 128), 2**64 - 1),
    "Gather with a tail": (lambda at: gather(at, 131), 0b111),
    "Gather of nothing": (lambda at: gather(at, 0), BEFORE),
    "GatherMask": (lambda at: asc.gather_mask(at(F, DST), at(F, A), 1, False, 0, asc.GatherMaskParams()), 0),
    "GatherMask, counting": (lambda at: asc.gather_mask(at(F, DST), at(F, A), 1, True, 9, asc.GatherMaskParams()), 9),
    "one repeat": (lambda at: asc.reduce_min(*three(at), 4), 0b1111),
    "a repeat and a tail": (lambda at: asc.reduce_max(*three(at), 70), 0b11),
    "three repeats": (lambda at: asc.reduce_max(*three(at), 192), 0b1),
    "three repeats, indexed": (lambda at: asc.reduce_max(*three(at), 192, True), 0b10101),
    "seventy repeats": (lambda at: asc.reduce_max(*three(at), 64, 70, 8), 0b10101),
    "no lanes": (lambda at: asc.reduce_max(*three(at), 0, 2, 8), BEFORE),
    "sum of a count": (lambda at: asc.reduce_sum(*three(at), 70), FULL),
    "sum of nothing": (lambda at: asc.reduce_sum(*three(at), 0), BEFORE),
    "sum of five repeats": (lambda at: asc.reduce_sum(*three(at), 64, 5, 8), 5),
    "sum of 130 repeats": (lambda at: asc.reduce_sum(*three(at), 64, 130, 8), 0b111),
    "a block of indices": (lambda at: asc.create_vec_index(at(F, DST), 0, 8), BEFORE),
    "a repeat of indices": (lambda at: asc.create_vec_index(at(F, DST), 0, 64), 0xFF),
    "indices with a tail": (lambda at: asc.create_vec_index(at(F, DST), 0, 133), 0b11111),
    "AddDeqRelu": (lambda at: deq_relu(at, 3, 1, Binary()), 0b111),
    "AddDeqRelu under the mask": (lambda at: deq_relu(at, 0, 1, Binary(), False), FULL),
    "a repeat of int64": (lambda at: asc.set_vector_mask(32, asc.int64), FULL),
}


@pytest.mark.parametrize("name", MASKS)
def test_the_mask_left_behind(name):
    call, expected = MASKS[name]
    seen = []

    def body(at):
        asc.set_vector_mask(0, BEFORE, H)
        call(at)
        asc.duplicate(at(U16, PROBE), 1, asc.MASK_PLACEHOLDER, 1, 1, 8, is_set_mask=False)
        asc.reset_mask()
        seen.extend(at(U16, PROBE).get_value(lane) for lane in range(128))

    assert not findings(run(body))
    assert sum(int(bit) << lane for lane, bit in enumerate(seen)) == expected


@pytest.mark.parametrize(
    "call",
    [
        lambda at: gather(at, 64),
        lambda at: asc.reduce_max(*three(at), 64),
        lambda at: asc.reduce_sum(*three(at), [64, 0], 2, 8),
        lambda at: asc.create_vec_index(at(F, DST), 0, 64),
        lambda at: select(at, 1, [64, 0], 1, Binary()),
    ],
)
@pytest.mark.parametrize("counting", [True, False])
def test_calls_that_set_masks_of_their_own_need_normal_mode(call, counting):
    found = findings(run(lambda at: then(counting and asc.set_mask_count(), call(at), asc.set_mask_norm())))
    assert [(f.severity, f.repair) for f in found] == [("error", "call SetMaskNorm first")] * counting


def fill(at, address):
    asc.duplicate(at(F, address), 0, 8)


def use(at, address=DST):
    asc.abs(at(F, PROBE + 8192), at(F, address), 8)


def dequantize(at, flag):
    asc.set_deq_scale(at(U64, B), asc.VdeqInfo([1] * 16, [0] * 16, [True] * 16))
    if flag:
        fence(E.S_V)
    asc.cast_deq(at(asc.int8, DST), at(asc.int16, A), 16)


#: A body, an argument with which it races when automatic sync is off, and one with which it does not.
RACES = {
    "after Select": (lambda at, mode: then(select(at, mode, 64), use(at)), 1, 2),
    "after Select by the register": (lambda at, n: then(select(at, 0, *n), use(at)), (64, 1, Binary()), (64,)),
    "Select's bits": (lambda at, mode: then(fill(at, C), select(at, mode, 64)), 0, 1),
    "Select's sources": (lambda at, address: then(fill(at, address), select(at, 0, 64, 1, Binary())), C, A),
    "a lone indexed repeat": (lambda at, n: then(asc.reduce_max(*three(at), n, True), store(at)), 64, 65),
    "a long sum": (lambda at, n: then(asc.reduce_sum(*three(at), 64, n, 8), store(at)), 65, 64),
    "before a sum": (lambda at, address: then(fill(at, address), asc.reduce_sum(*three(at), 8)), BIG, DST),
    "before a maximum": (lambda at, address: then(fill(at, address), asc.reduce_max(*three(at), 8)), B, DST),
    "a scalar store before a sum": (
        lambda at, n: then(at(F, C).set_value(0, 1), asc.reduce_sum(*three(at), n), use(at, C), store(at, C)),
        0,
        8,
    ),
    "before indices": (
        lambda at, event: then(store(at), fence(event), asc.create_vec_index(at(F, DST), 0, 64)),
        E.MTE3_V,
        E.MTE3_S,
    ),
    "after indices": (lambda at, n: then(asc.create_vec_index(at(F, DST), 0, n), use(at, 256)), 72, 128),
    "after AddDeqRelu": (lambda at, f: then(f(at), use(at)), lambda at: fill(at, DST), lambda at: deq_relu(at, 64)),
    "before AddDeqRelu": (lambda at, address: then(fill(at, address), deq_relu(at, 64)), A, DST),
    "before an interpolation": (lambda at, address: then(fill(at, address), bilinear(at)), A, DST),
    "after a transpose": (lambda at, count: then(channels(at, count), use(at)), 1, 2),
    "after a sort": (lambda at, full: then(sort(at, 1, full), use(at)), False, True),
    "a table of scales": (dequantize, False, True),
}


@pytest.mark.parametrize("name", RACES)
def test_a_call_orders_just_what_its_own_barriers_and_flags_do(name):
    body, racy, ordered = RACES[name]
    assert kinds(run(body, racy, auto_sync=False)) == ["race"]
    assert not findings(run(body, ordered, auto_sync=False))


def listed(at, refill):
    for turn in range(2):
        for number in range(32 if refill or not turn else 0):
            at(U64, B).set_value(number, 32 * number)
        asc.trans_data_to_5hd(at(U64, B), at(U64, B + 128), asc.TransDataTo5HDParams())


def beside_reserved(at, call, offset):
    top = asc.LocalTensor(U8, asc.TPosition.VECIN, 184 * 1024 + offset, 32)
    asc.duplicate(top.reinterpret_cast(F), 1, 8)
    call(at)
    fence()
    asc.data_copy(at.out, top, 32)


def with_scratch(at, count, size):
    asc.reduce_max(at(F, DST), at(F, A), asc.LocalTensor(F, asc.TPosition.VECIN, SIZE, size), count)


#: A body, its faulty argument, its twin's, and the finding's kind and some of its words.
TWINS = {
    "first source": (lambda at, n: then(deq_relu(at, 64), fence(), store(at, A + n)), 224, 256, "uninitialized", ""),
    "second source": (lambda at, a: then(deq_relu(at, 64, dst=a), fence(), store(at, B)), DST, B, "uninitialized", ""),
    "AddDeqRelu's reserve": (
        lambda at, n: beside_reserved(at, lambda at: deq_relu(at, 512), n), 2016, 2048, "uninitialized", "AddDeqRelu"
    ),
    "Select's reserve": (
        lambda at, n: beside_reserved(at, lambda at: select(at, 2, 64), n), 96, 128, "uninitialized", "Select"
    ),
    "lists of addresses": (listed, False, True, "uninitialized", "TransDataTo5HD"),
    "scratch for a tail": (lambda at, n: with_scratch(at, n, 8), 320, 319, "out-of-bounds", "too many"),
    "scratch for weights": (lambda at, n: bilinear(at, weights=n, scratch=512), 16, 8, "out-of-bounds", "too many"),
    "too few weights": (lambda at, n: bilinear(at, weights=n), 7, 8, "bad-argument", "too few"),
    "scratch for one channel": (lambda at, n: channels(at, n, SIZE - 32), 2, 1, "out-of-bounds", "too many"),
    "indices short of a block": (
        lambda at, m: asc.create_vec_index(at(F, A), 0, m, 1, 1, 8), 7, [127, 0], "bad-argument", "[127, 0]"
    ),
    "Gather's repeats": (gather, 16384, 16383, "narrowing", "does not fit uint8_t (0 to 255) and becomes 0"),
    "a count": (lambda at, n: asc.add(*three(at), n), 2**32 + 8, 8, "narrowing", "becomes 8"),
    "a field": (lambda at, n: asc.add(*three(at), 8, 1, Binary(n)), 257, 255, "narrowing", "dstBlkStride is 257"),
    "a reduction's repeats": (
        lambda at, n: asc.whole_reduce_sum(*three(at)[:2], 64, n, 1, 1, 8), 300, 255, "narrowing", "becomes 44"
    ),
    "repeats that do not count": (
        lambda at, f: then(f(), asc.duplicate(at(F, DST), 0, [9, 0], 300, 1, 8), asc.set_mask_norm()),
        asc.set_mask_norm, asc.set_mask_count, "narrowing", "becomes 44",
    ),
    "Sort32's repeats": (lambda at, n: sort(at, n, False), 257, 1, "narrowing", "becomes 1"),
    "rows of an interpolation": (lambda at, n: bilinear(at, 1, 2, n), 4224, 256, "narrowing", "becomes 8"),
    "terms of an interpolation": (lambda at, n: bilinear(at, n, 2, weights=64), 32, 31, "narrowing", "8 * hRepeat"),
    "channels": (channels, 256, 255, "narrowing", "cSize"),
    "all repeats on one": (
        lambda at, s: asc.abs(at(F, DST), at(F, A), 64, 3, Unary(1, 1, 0, s)), 8, 0, "narrowing", "Only the last"
    ),
    "repeats in part": (
        lambda at, s: asc.abs(at(F, DST), at(F, A), 64, 3, Unary(1, 1, 5, s)), 8, 5, "narrowing", "later one wins"
    ),
    "sums on one": (
        lambda at, s: asc.whole_reduce_sum(at(F, DST), at(F, A), 64, 3, s, 1, 8), 0, 1, "narrowing", "Only the last"
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TWINS)
def test_twins(name):
    body, faulty, repaired, kind, words = TWINS[name]
    finding = next(f for f in findings(run(body, faulty)) if f.kind == kind)
    assert words in f"{finding.message} {finding.repair}"
    assert finding.sites[0].file.endswith("test_conduct.py")
    assert not findings(run(body, repaired))


def test_a_narrowed_call_does_the_cards_work():
    seen = []

    def body(at):
        asc.duplicate(at(F, A), 5, 8)
        gather(at, 16384 + 3)
        asc.duplicate(at(F, B), 2, 8, 258, 1, 1)
        seen.extend(at(F, BIG).get_value(n) for n in (0, 16383, 16384, 16386, 16387))
        seen.extend(at(F, B).get_value(n) for n in (15, 16))

    assert kinds(run(body)) == ["narrowing"]
    assert seen == [0, 0, 5, 5, 0, 2, 0]


def test_overwriting_in_part_is_only_a_warning():
    assert only(run(TWINS["repeats in part"][0], 8), "narrowing").severity == "warning"
    assert only(run(TWINS["all repeats on one"][0], 8), "narrowing").severity == "error"


def test_indices_are_rounded_at_each_step():
    after = Image().run(lambda at: asc.create_vec_index(at(H, DST), 0.3, 2048))
    expected = [rounded(rounded(0.3, H) + lane, H) for lane in range(16)]
    for lane in range(16, 2048):
        step = 16 if lane < 128 else 128
        expected.append(rounded(expected[lane - step] + step, H))
    assert after.array(H, DST, 2048).tolist() == expected
    assert expected != [rounded(rounded(0.3, H) + lane, H) for lane in range(2048)]


@pytest.mark.parametrize(("mode", "expected"), [(0, [7, 8, 9, 10]), (1, [0x3F800000] * 4), (2, [C] * 4)])
def test_select_leaves_its_bits_or_scalar_or_address_in_the_compare_register(mode, expected):
    after = Image().put(U32, C, [7, 8, 9, 10]).run(lambda at: then(select(at, mode, 64), asc.get_cmp_mask(at(U8, DST))))
    assert after.array(U32, DST, 4).tolist() == expected


@pytest.mark.parametrize(("function", "other"), [(asc.add_relu_cast, -np.inf), (asc.sub_relu_cast, np.inf)])
def test_a_nan_sum_is_cast_to_zero(function, other):
    image = Image().put(F, A, [np.nan, np.inf, np.inf]).put(F, B, [1, other, 1])
    after = image.run(lambda at: function(at(H, DST), at(F, A), at(F, B), 3))
    assert after.array(U16, DST, 3).tolist() == [0, 0, 0x7C00]


def test_leaky_relu_multiplies_minus_zero():
    after = Image().put(F, A, [-0.0, 0.0]).run(lambda at: asc.leaky_relu(at(F, DST), at(F, A), np.inf, 2))
    np.testing.assert_array_equal(after.array(F, DST, 2), [np.nan, 0])
