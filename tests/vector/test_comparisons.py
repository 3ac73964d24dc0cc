"""Compare and Select against the lane-by-lane model."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vector_support import COLLIDING, DST, A, B, C, Image, Walk, walks

import ascemu.lang as asc

TESTS = {
    "LT": operator.lt,
    "GT": operator.gt,
    "EQ": operator.eq,
    "LE": operator.le,
    "GE": operator.ge,
    "NE": operator.ne,
}
FLOATS = st.sampled_from([asc.float16, asc.float32])
SPR, SCALAR, TENSOR = asc.SelMode


def close_values(dtype, seed):
    image = Image(seed)
    for address in (A, B):
        image.put(dtype, address, image.rng.integers(-2, 3, len(image.array(dtype, address))))
    return image


def set_bit(image, number, value):
    image.bytes[DST + number // 8] = int(image.bytes[DST + number // 8]) & ~(1 << number % 8) | value << number % 8


@pytest.mark.parametrize("mode", TESTS)
@settings(max_examples=8)
@given(data=st.data(), dtype=FLOATS, scalar=st.booleans(), integers=st.booleans())
def test_compare(mode, data, dtype, scalar, integers):
    dtype = asc.int32 if integers and mode == "EQ" else dtype
    width = 2048 // dtype.bits
    walk = data.draw(walks(width, 3 - scalar, ("leading", "count"), salt=sum(map(ord, mode))))
    walk = walk._replace(amount=width * (walk.repeats if walk.form == "count" else 1))
    image, function = close_values(dtype, walk.repeats), asc.compare_scalar if scalar else asc.compare

    def body(at):
        operands = at(asc.uint8, DST), at(dtype, A), 1 if scalar else at(dtype, B), asc.CMPMODE[mode]
        walk.call(lambda n: function(*operands, n), lambda *mask: function(*operands, *mask, walk.params()))

    after = image.run(body)
    for repeat, lane in walk.lanes():
        other = 1 if scalar else image.get(dtype, B + walk.address(2, dtype, repeat, lane))
        set_bit(
            image, repeat * width + lane, TESTS[mode](image.get(dtype, A + walk.address(1, dtype, repeat, lane)), other)
        )
    image.check(after)


@pytest.mark.parametrize("mode", TESTS)
def test_every_comparison_with_nan_is_false(mode):
    image = Image().put(asc.float32, A, [np.nan] * 64)
    after = image.run(lambda at: asc.compare_scalar(at(asc.uint8, DST), at(asc.float32, A), 0, asc.CMPMODE[mode], 64))
    assert not after.array(asc.uint8, DST, 8).any()


@settings(max_examples=15)
@given(data=st.data(), dtype=FLOATS)
def test_compare_into_the_register(data, dtype):
    walk = data.draw(walks(2048 // dtype.bits, 3, ("bits", "leading", "register")))._replace(repeats=1)
    walk = walk._replace(amount=walk.amount | 1)
    image = close_values(dtype, walk.amount)

    def body(at):
        sources = at(dtype, A), at(dtype, B), asc.CMPMODE.LT
        walk.call(None, lambda mask, _, **kw: asc.compare(*sources, mask, walk.params(), **kw))
        asc.get_cmp_mask(at(asc.uint8, DST))

    after = image.run(body)
    image.put(asc.uint8, DST, [0] * 16)
    for _, lane in walk.lanes():
        a, b = (image.get(dtype, base + walk.address(n, dtype, 0, lane)) for n, base in ((1, A), (2, B)))
        set_bit(image, lane, a < b)
    image.check(after)


def selected(image, walk, dtype, mode):
    for repeat, lane in walk.lanes():
        number = lane if mode == SPR else repeat * walk.width + lane
        n, base = (1, A) if image.bytes[C + number // 8] >> number % 8 & 1 else (2, B)
        value = 1.5 if n == 2 and mode == SCALAR else image.get(dtype, base + walk.address(n, dtype, repeat, lane))
        image.set(dtype, DST + walk.address(0, dtype, repeat, lane), value)
    return image


@pytest.mark.parametrize("mode", asc.SelMode, ids=lambda mode: mode.name)
@settings(max_examples=15)
@given(data=st.data(), dtype=FLOATS)
def test_select(mode, data, dtype):
    walk = data.draw(
        walks(2048 // dtype.bits, 3, ("bits", "count", "leading", "counter")[: 3 + (mode == SPR)], salt=mode)
    )
    image = Image(walk.amount).fill(dtype, A, B)

    def body(at):
        operands = at(dtype, DST), at(asc.uint16, C), at(dtype, A), 1.5 if mode == SCALAR else at(dtype, B), mode
        walk.call(lambda n: asc.select(*operands, n), lambda *mask: asc.select(*operands, *mask, walk.params()))

    after = image.run(body, allow=COLLIDING)
    selected(image, walk, dtype, mode).check(after)


@pytest.mark.parametrize("mode", asc.SelMode, ids=lambda mode: mode.name)
def test_select_through_the_registers(mode):
    dtype, held = asc.float32, C + 2048
    walk, image = Walk("register", 0xF0F0_1234_0000_00FF, 3, [(1, 9), (2, 3), (1, 8)], 64), Image().fill(dtype, A, B)
    image.put(*((dtype, held, [1.5]) if mode == SCALAR else (asc.uint32, held, [C])))

    def body(at):
        asc.set_cmp_mask(at(asc.uint8, C if mode == SPR else held))
        if mode == SCALAR:
            operands = at(dtype, DST), at(asc.uint8, C), at(dtype, A), 3, walk.params()
        else:
            operands = at(dtype, DST), at(dtype, A), at(dtype, B), 3, walk.params(), mode
        walk.call(None, lambda *_, **__: asc.select(*operands))

    after = image.run(body)
    selected(image, walk, dtype, mode).check(after)
