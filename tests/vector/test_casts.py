"""Cast and CastDequant against exact arithmetic."""

import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vector_support import COLLIDING, DST, A, B, Image, Walk, clamped, rounded, walks, whole, wrapped

import ascemu.lang as asc
from ascemu.emulator.isa.vector.casts import MODES
from support import fence, findings, launch

H, BF, F = asc.float16, asc.bfloat16, asc.float32
CASES = [(of, to, mode) for (of, to), modes in MODES.items() for mode in modes if (of, to) != (asc.int32, H)]


def converted(value, of, to, mode):
    if to.is_float() and to is not of:
        return rounded(value, to, mode)
    if not math.isfinite(value):
        return value if to is of else 0 if math.isnan(value) else clamped(2**70 if value > 0 else -(2**70), to)
    return float(whole(value, mode)) if to is of else clamped(whole(value, mode), to)


@cache
def inputs(dtype):
    """Every value of a type of up to 16 bits. Of a wider one: each exponent, with ties and their neighbours."""
    if dtype.bits <= 16:
        return np.arange(256**dtype.numpy.itemsize).astype(f"u{dtype.numpy.itemsize}").view(dtype.numpy)
    rng = np.random.default_rng(0)
    if dtype is F:
        tails = [(odd << bit + 1 | 1 << bit) + by for bit in (12, 15, 21, 22) for odd in (0, 1) for by in (-1, 0, 1)]
        tails += [0, 1, 0x7FFFFF, 0x7FEFFF, 0x7FF000, *rng.integers(1 << 23, size=3)]
        tops = [sign | e for sign in (0, 256) for e in (0, 1, *range(100, 160), 189, 190, 191, 254, 255)]
        return np.array([top << 23 | tail & 0x7FFFFF for top in tops for tail in tails], np.uint32).view(np.float32)
    ties = [
        (1 << top) + (k << max(top - 24, 0)) + by for top in range(dtype.bits) for k in (0, 1, 3) for by in (-1, 0, 1)
    ]
    return np.array([wrapped(sign * value, dtype) for value in ties for sign in (1, -1)], dtype.numpy)


def nibbles(packed):
    return [wrapped(byte >> shift & 15, asc.int4) for byte in packed.tolist() for shift in (0, 4)]


def cast_all(values, of, to, mode, setup=lambda: None):
    count = len(values) * (2 if of is asc.int4 else 1)
    padded = np.resize(values, -(-len(values) // 256) * 256).view(np.uint8)
    total = len(padded) * 8 // of.bits
    out = np.zeros(total * to.bits // 8, np.uint8)

    def kernel(x, y):
        src, dst = (asc.LocalTensor(asc.uint8, asc.TPosition.VECIN, at, 65536) for at in (0, 65536))
        setup()
        for first in range(0, total, 8192):
            n = min(8192, total - first)
            asc.data_copy(src, x[first * of.bits // 8], n * of.bits // 8)
            fence()
            asc.cast(dst.reinterpret_cast(to), src.reinterpret_cast(of), mode, n)
            fence()
            asc.data_copy(y[first * to.bits // 8], dst, n * to.bits // 8)

    assert not findings(launch(kernel, padded, out))
    return np.array(nibbles(out))[:count] if to is asc.int4 else out.view(to.numpy)[:count]


@cache
def numbers(dtype):
    with np.errstate(invalid="ignore"):
        return (
            nibbles(inputs(dtype))
            if dtype is asc.int4
            else inputs(dtype).astype(float if dtype.is_float() else int).tolist()
        )


@cache
def integers(of, mode):
    """The model's rounding of every input, which all integer destinations share."""
    return np.array([converted(value, of, asc.int64, mode) for value in numbers(of)])


@pytest.mark.parametrize(("of", "to", "mode"), CASES, ids=lambda value: getattr(value, "name", None))
def test_every_value(of, to, mode):
    actual, mode = cast_all(inputs(of), of, to, mode), mode.name[5:].replace("NONE", "RINT")
    if to.is_int():
        expected = integers(of, mode).clip(clamped(-(2**70), to), clamped(2**70, to))
    else:
        expected = np.array([converted(value, of, to, mode) for value in numbers(of)])
        with np.errstate(invalid="ignore"):
            actual = actual.astype(float)
        np.testing.assert_array_equal(np.signbit(actual[expected == 0]), np.signbit(expected[expected == 0]))
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    ("mode", "up"), [("RINT", 0), ("FLOOR", 0), ("CEIL", 1), ("ROUND", 1), ("TRUNC", 0), ("ODD", 1)]
)
def test_the_documented_tie(mode, up):
    assert cast_all(np.float32([0.5 + 2**-12]), F, H, asc.RoundMode[f"CAST_{mode}"])[0] == 0.5 + up * 2**-11


def test_saturation_flags():
    def flag(mode, on):
        return lambda: asc.set_saturation_flag(mode, on)

    large, rint = np.float32([1e6, -np.inf, np.nan]), asc.RoundMode.CAST_RINT
    assert cast_all(large, F, H, rint, flag(asc.SaturationMode.FLOAT, True)).tolist() == [65504, -65504, 0]
    assert cast_all(np.float16([300, -129]), H, asc.int8, rint, flag(asc.SaturationMode.CAST, False)).tolist() == [
        44,
        127,
    ]


@pytest.mark.parametrize(("of", "to"), [pair for pair in MODES if asc.int4 not in pair], ids=str)
@settings(max_examples=4)
@given(data=st.data())
def test_masks_and_strides(of, to, data):
    walk = data.draw(walks(2048 // max(of.bits, to.bits), 2, salt=sum(map(ord, f"{of}{to}"))))
    image, mode = Image(walk.amount).fill(of, A, low=-200, high=200), MODES[of, to][0]
    scaled = (of, to) == (asc.int32, H)

    def body(at):
        operands = at(to, DST), at(of, A), mode
        asc.set_deq_scale(3 * 2.0**-17)
        walk.call(lambda n: asc.cast(*operands, n), lambda *mask, **kw: asc.cast(*operands, *mask, walk.params(), **kw))

    after = image.run(body, allow=COLLIDING)
    for repeat, lane in walk.lanes():
        value = image.get(of, A + walk.address(1, of, repeat, lane))
        value = rounded(rounded(value, F) * 3 * 2.0**-17, F) if scaled else converted(value, of, to, "RINT")
        image.set(to, DST + walk.address(0, to, repeat, lane), value)
    image.check(after)


@pytest.mark.parametrize("packs", [True, False])
def test_int4_under_a_bit_mask(packs):
    of, to = (H, asc.int4) if packs else (asc.int4, H)
    walk, image = Walk("bits", 0xF3C0 << 100 | 0x33, 2, [(2, 17), (3, 1)], 128), Image().fill(of, A, low=-12, high=12)
    none = asc.RoundMode.CAST_NONE
    after = image.run(
        lambda at: walk.call(None, lambda *mask: asc.cast(at(to, DST), at(of, A), none, *mask, walk.params()))
    )
    for repeat, lane in walk.lanes():
        target, source, shift = (
            DST + walk.address(0, to, repeat, lane),
            A + walk.address(1, of, repeat, lane),
            lane % 2 * 4,
        )
        if packs:
            value = converted(image.get(H, source), H, to, "RINT") & 15
            image.set(asc.uint8, target, image.get(asc.uint8, target) & ~(15 << shift) | value << shift)
        else:
            image.set(H, target, wrapped(image.get(asc.uint8, source) >> shift, of))
    image.check(after)


@settings(max_examples=25)
@given(walks(128, 2), st.booleans(), st.booleans(), st.booleans())
def test_dequant(walk, signed, table, upper):
    image, to = Image(walk.amount), asc.int8 if signed else asc.uint8
    image.put(asc.int16, A, image.rng.integers(-300, 300, 2048))
    scales = [(1 + n) / 8 + 2**-20 for n in range(16)] if table else [0.375 + 2**-20] * 16  # the last bit is dropped
    offsets = list(range(-8, 8)) if table else [-5] * 16

    def body(at):
        operands, choices = (at(to, DST), at(asc.int16, A)), {"is_vec_deq": table, "half_block": upper}
        if table:
            asc.set_deq_scale(at(asc.uint64, B), asc.VdeqInfo(scales, offsets, [signed] * 16))
        else:
            asc.set_deq_scale(scales[0], offsets[0], signed)
        walk.call(
            lambda n: asc.cast_deq(*operands, n, **choices),
            lambda *mask, **kw: asc.cast_deq(*operands, *mask, walk.params(), **kw, **choices),
        )

    after = image.run(body, allow=COLLIDING)
    for repeat, lane in walk.lanes():
        value = image.get(asc.int16, A + walk.address(1, asc.int16, repeat, lane))
        target = DST + walk.address(0, asc.int16, repeat, lane & -16) + 16 * upper + lane % 16
        image.set(to, target, clamped(whole(value * (scales[lane % 16] - 2**-20)) + offsets[lane % 16], to))
    np.testing.assert_array_equal(after.array(to, DST), image.array(to, DST))
