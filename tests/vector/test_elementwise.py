"""Element-wise instructions against the lane-by-lane model."""

import math
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vector_support import DST, A, B, Image, clamped, rounded, walks, whole, wrapped

import ascemu.lang as asc
from ascemu.lang.vector._families import TABLE

H, F, I16, U16, I32, U32 = asc.float16, asc.float32, asc.int16, asc.uint16, asc.int32, asc.uint32
FLOATS, NUMBERS, INTEGERS = [H, F], [H, F, I16, I32], [I16, U16, I32, U32]
MIXED, NARROWING = [H, F, (F, H)], [(asc.int8, H), (H, F), (asc.int8, I16)]
DEQ_SCALE = 2.0**-15


def multiply_add(a, b, c, to):
    return rounded(a * b, to) + c


def narrowed(value, to, of):
    value = rounded(value, of) if of.is_float() else value
    return value if to.is_float() else clamped(whole(value), to)


def signed_shift(x, n, of):
    return x << n if of.is_unsigned() else (x << n) % 2 ** (of.bits - 1) - (x < 0) * 2 ** (of.bits - 1)


#: For each call: its operands after dst ("t" a tensor, "s" a scalar), its types, and one lane's result. A lane's
#: function may also name `dst`, the old value, and the types `to` and `of`.
MODEL = {
    "abs": ("t", FLOATS, lambda a: abs(a)),
    "exp": ("t", FLOATS, lambda a: math.exp(a)),
    "ln": ("t", FLOATS, lambda a: math.log(a)),
    "sqrt": ("t", FLOATS, lambda a: math.sqrt(a)),
    "rsqrt": ("t", FLOATS, lambda a: a**-0.5),
    "reciprocal": ("t", FLOATS, lambda a: 1 / a),
    "relu": ("t", [H, F, I32], lambda a: max(0, a)),
    "bitwise_not": ("t", [I16, U16], lambda a: ~a),
    "add": ("tt", NUMBERS, operator.add),
    "sub": ("tt", NUMBERS, operator.sub),
    "mul": ("tt", NUMBERS, operator.mul),
    "div": ("tt", FLOATS, operator.truediv),
    "max": ("tt", NUMBERS, max),
    "min": ("tt", NUMBERS, min),
    "bitwise_and": ("tt", [I16, U16], operator.and_),
    "bitwise_or": ("tt", [I16, U16], operator.or_),
    "adds": ("ts", NUMBERS, operator.add),
    "muls": ("ts", NUMBERS, operator.mul),
    "maxs": ("ts", NUMBERS, max),
    "mins": ("ts", NUMBERS, min),
    "leaky_relu": ("ts", FLOATS, lambda a, s: a if a >= 0 else a * s),
    "shift_left": ("ts", INTEGERS, signed_shift),
    "shift_right": ("ts", INTEGERS, operator.rshift),
    "axpy": ("ts", MIXED, lambda a, s, dst, to: multiply_add(a, s, dst, to)),
    "mul_add_dst": ("tt", MIXED, lambda a, b, dst, to: multiply_add(a, b, dst, to)),
    "fused_mul_add": ("tt", FLOATS, lambda a, b, dst, to: multiply_add(a, dst, b, to)),
    "fused_mul_add_relu": ("tt", FLOATS, lambda a, b, dst, to: max(0, multiply_add(a, dst, b, to))),
    "add_relu": ("tt", [H, F, I16], lambda a, b, of: max(0, a + b if of.is_float() else wrapped(a + b, of))),
    "sub_relu": ("tt", [H, F, I16], lambda a, b, of: max(0, a - b if of.is_float() else wrapped(a - b, of))),
    "add_relu_cast": ("tt", NARROWING, lambda a, b, to, of: narrowed(max(0, a + b), to, of)),
    "sub_relu_cast": ("tt", NARROWING, lambda a, b, to, of: narrowed(max(0, a - b), to, of)),
    "mul_cast": ("tt", [(asc.int8, H), (asc.uint8, H)], lambda a, b, to, of: narrowed(a * b, to, of)),
    "add_deq_relu": ("tt", [(H, I32)], lambda a, b: max(0, rounded(wrapped(a + b, I32), F) * DEQ_SCALE)),
    "duplicate": ("s", [H, F, asc.bfloat16, *INTEGERS], lambda s: s),
    "copy": ("t", [H, F, asc.bfloat16, *INTEGERS], lambda a: a),
}
#: These need not be correctly rounded: units in the last place that they may be off by.
SLACK = {"exp": 3, "ln": 3, "rsqrt": 1}


def test_the_model_covers_the_table():
    modelled = {name: {t if isinstance(t, tuple) else (t, t) for t in row[1]} for name, row in MODEL.items()}
    declared = {line.python_name: set(line.operation.declaration.types) for line in TABLE.values()}
    assert modelled == declared, "give MODEL in this file a line for each line of lang/vector/elementwise.py"


@pytest.mark.parametrize(("name", "types"), [(name, t) for name, row in MODEL.items() for t in row[1]], ids=str)
@settings(max_examples=6)
@given(data=st.data())
def test_every_lane(name, types, data):
    kinds, _, lane_value = MODEL[name]
    to, of = types if isinstance(types, tuple) else (types, types)
    wanted = getattr(getattr(lane_value, "__code__", None), "co_varnames", ())
    sources = [A, B][: kinds.count("t")]
    forms = {"forms": ("bits", "leading", "register")} if name == "copy" else {}
    salt = sum(map(ord, name + str(types)))
    walk = data.draw(walks(2048 // max(to.bits, of.bits), 1 + len(sources), apart="dst" in wanted, salt=salt, **forms))
    image = (
        Image(walk.amount).fill(to, DST).fill(of, A, B, low=0.01 if name in ("ln", "sqrt", "rsqrt") else -16, high=11)
    )
    scalar = [walk.amount % (of.bits + 1) if "shift" in name else image.get(of, B + 64)][: kinds.count("s")]

    def body(at):
        function, operands = getattr(asc, name), (at(to, DST), *[at(of, source) for source in sources], *scalar)
        asc.set_deq_scale(DEQ_SCALE)
        if name == "duplicate":
            strides = walk.strides[0]
        elif name == "copy":
            strides = [asc.CopyRepeatParams(*[b for b, _ in walk.strides], *[r for _, r in walk.strides])]
        else:
            strides = [walk.params()]
        walk.call(lambda n: function(*operands, n), lambda *mask, **kw: function(*operands, *mask, *strides, **kw))

    spoilt = [(A, 2048), (B, 2048)] * (name == "add_deq_relu")
    after = image.run(body, ["narrowing"] * walk.overwrites(to, of), spoilt=spoilt)
    for repeat, lane in walk.lanes():
        target = DST + walk.address(0, to, repeat, lane)
        values = [image.get(of, base + walk.address(n + 1, of, repeat, lane)) for n, base in enumerate(sources)]
        extras = {k: v for k, v in {"dst": image.get(to, target), "to": to, "of": of}.items() if k in wanted}
        image.set(to, target, lane_value(*values, *scalar, **extras))
    if name in SLACK:
        bits = asc.DataType(f"int{to.bits}")
        assert np.abs(after.array(bits, DST) - image.array(bits, DST).astype(int)).max() <= SLACK[name]
        image.put(bits, DST, after.array(bits, DST))
    image.check(after)


def one(function, dtype, *columns, setup=lambda: None, scalars=(), to=None):
    image = Image()
    for address, column in zip((A, B), columns, strict=False):
        image.put(dtype, address, column)
    to, count = to or dtype, len(columns[0])

    def body(at):
        setup()
        function(at(to, DST), *[at(dtype, address) for address in (A, B)[: len(columns)]], *scalars, count)

    return image.run(body).array(to, DST, count).tolist()


def test_overflow_is_ieee_or_wraps_until_saturation_is_asked_for():
    halves, shorts = ([60000, -60000, np.inf, 1], [60000, -60000, -np.inf, 2]), ([32767, -32768], [32767, -32768])
    np.testing.assert_array_equal(one(asc.add, H, *halves), [np.inf, -np.inf, np.nan, 3])
    assert one(asc.add, I16, *shorts) == [-2, 0]
    floats, integers = (lambda m=m: asc.set_saturation_flag(m, True) for m in list(asc.SaturationMode)[:2])
    assert one(asc.add, H, *halves, setup=floats) == [65504, -65504, 0, 3]
    assert one(asc.add, F, [3e38], [3e38], setup=floats) == [np.inf]
    assert one(asc.add, I16, *shorts, setup=integers) == [32767, -32768]


def test_shifts_of_the_documented_pattern():
    pattern = wrapped(0b1010101010101010, I16)
    assert one(asc.shift_left, I16, [pattern], scalars=[3]) == [wrapped(0b1101010101010000, I16)]
    assert one(asc.shift_right, I16, [pattern], scalars=[3]) == [wrapped(0b1111010101010101, I16)]


@pytest.mark.parametrize(("dtype", "expected"), [(I16, [1, 0, 0, 1024]), (U16, [0, 0, 2047, 1023])])
def test_only_a_signed_shift_rounds(dtype, expected):
    image = Image().put(I16, A, [17, 15, -15, 32767])
    after = image.run(
        lambda at: asc.shift_right(at(dtype, DST), at(dtype, A), 5, 4, 1, asc.UnaryRepeatParams(), round_en=True)
    )
    assert after.array(dtype, DST, 4).tolist() == expected


def test_copy_keeps_every_bit_even_when_saturating():
    image = Image().put(U16, A, [0x7C01, 0xFC00, 0x8000])

    def body(at):
        asc.set_saturation_flag(asc.SaturationMode.FLOAT, True)
        asc.copy(at(H, DST), at(H, A), 3, 1, asc.CopyRepeatParams(1, 1, 8, 8))

    assert image.run(body).array(U16, DST, 3).tolist() == [0x7C01, 0xFC00, 0x8000]


@pytest.mark.parametrize("block_stride", [1, 2])
def test_copy_in_counter_mode_counts_each_repeat(block_stride):
    image = Image()

    def body(at):
        asc.set_mask_count()
        asc.copy(at(I32, DST), at(I32, A), [77, 0], 3, asc.CopyRepeatParams(1, block_stride, 12, 30))
        asc.set_mask_norm()

    after = image.run(body)
    for repeat in range(3):
        for n in range(77):
            source = A + 32 * (30 * repeat + n // 8 * block_stride) + n % 8 * 4
            image.set(I32, DST + 32 * 12 * repeat + 4 * n, image.get(I32, source))
    image.check(after)


def test_a_count_beyond_255_repeats():
    image = Image(size=140_000).put(I32, 0, np.arange(17_000))
    after = image.run(lambda at: asc.add(at(I32, 69_984), at(I32, 0), src1=at(I32, 0), count=17_000))
    assert after.array(I32, 69_984, 17_000).tolist() == list(range(0, 34_000, 2))


@pytest.mark.parametrize(("saturate", "expected"), [(False, np.inf), (True, 0)])
def test_a_product_overflows_before_it_is_added(saturate, expected):
    def body(at):
        asc.set_saturation_flag(asc.SaturationMode.FLOAT, saturate)
        asc.axpy(at(H, DST), at(H, A), 2, 1)

    assert Image().put(H, DST, [-65504]).put(H, A, [65504]).run(body).get(H, DST) == expected
