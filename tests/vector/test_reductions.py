"""Reductions against the lane-by-lane model, bit for bit."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vector_support import COLLIDING, DST, A, B, Image, rounded, walks

import ascemu.lang as asc

H, F = asc.float16, asc.float32
FLOATS = st.sampled_from([H, F])
MASKED = ("bits", "leading", "counter", "register")


def tree(values, dtype):
    while len(values) > 1:
        values = [rounded(a + b, dtype) for a, b in itertools.zip_longest(values[::2], values[1::2], fillvalue=0.0)]
    return values[0]


def groups(image, walk, dtype, size):
    """For each (repeat, group) with a lane on, those lanes' values by their place in the group."""
    found = {}
    for repeat, lane in walk.lanes():
        value = image.get(dtype, A + walk.address(1, dtype, repeat, lane))
        found.setdefault((repeat, lane // size), {})[lane % size] = value
    return found


def reduced(kind, lanes, size, dtype):
    """The result, and the first lane that has it."""
    if kind == "sum":
        return tree([lanes.get(n, 0.0) for n in range(size)], dtype), None
    best = {"max": max, "min": min}[kind](lanes.values())
    return best, min(n for n, value in lanes.items() if value == best)


def with_ties(dtype, seed, kind):
    image = Image(seed).fill(dtype, A)
    return image if kind == "sum" else image.put(dtype, A, np.floor(image.array(dtype, A)) + 0.5)


@pytest.mark.parametrize(
    "name",
    [
        "pair_reduce_sum",
        "repeat_reduce_sum",
        *[f"{s}_reduce_{k}" for s in ("block", "whole") for k in ("sum", "max", "min")],
    ],
)
@settings(max_examples=12)
@given(data=st.data(), dtype=FLOATS, stride=st.integers(0, 3), order=st.sampled_from(asc.ReduceOrder))
def test_each_group(name, data, dtype, stride, order):
    scope, _, kind = name.split("_")
    width, size = 2048 // dtype.bits, dtype.sizeof()
    walk = data.draw(walks(width, 2, ("leading",) if scope == "repeat" else MASKED, salt=sum(map(ord, name))))
    group, indexed = {"pair": 2, "block": 32 // size}.get(scope, width), scope == "whole" and kind != "sum"
    image, (block_stride, repeat_stride) = with_ties(dtype, walk.amount, kind), walk.strides[1]

    def call(at, mask, repeats, **keywords):
        keywords |= {"repeat" if scope == "block" else "repeat_time": repeats, "mask": mask, "dst_rep_stride": stride}
        keywords |= {"order": order} if indexed else {"dst_blk_stride": 1} if scope == "repeat" else {}
        getattr(asc, name)(
            at(dtype, DST), at(dtype, A), src_blk_stride=block_stride, src_rep_stride=repeat_stride, **keywords
        )

    after = image.run(
        lambda at: walk.call(None, lambda *mask, **keywords: call(at, *mask, **keywords)), allow=COLLIDING
    )
    for (repeat, number), lanes in groups(image, walk, dtype, group).items():
        value, index = reduced(kind, lanes, group, dtype)
        fields = {"VALUE": (dtype, value), "INDEX": (asc.DataType(f"uint{dtype.bits}"), index)}
        record = [fields[word] for word in order.name.split("_") if word in fields] if indexed else [fields["VALUE"]]
        if indexed and order == asc.ReduceOrder.ORDER_ONLY_INDEX:
            record = [(asc.uint32, index)]
        step = len(record) * record[0][0].sizeof()
        for place, (held, content) in enumerate(record):
            image.set(held, DST + (repeat * stride * (width // group) + number) * step + place * size, content)
    image.check(after)


@pytest.mark.parametrize("kind", ["sum", "max", "min"])
@settings(max_examples=20)
@given(data=st.data(), dtype=FLOATS, indexed=st.booleans())
def test_everything(kind, data, dtype, indexed):
    walk = data.draw(walks(2048 // dtype.bits, 2, ("count", "bits", "leading"), salt=ord(kind[1])))
    walk = walk._replace(strides=[(1, 8), (1, walk.strides[1][1])])
    image, function = with_ties(dtype, walk.amount, kind), getattr(asc, f"reduce_{kind}")
    rest, target = ([] if kind == "sum" else [indexed]), DST + 8

    def body(at):
        tensors = at(dtype, target), at(dtype, A), at(dtype, B)
        walk.call(
            lambda n: function(*tensors, n, *rest), lambda *mask: function(*tensors, *mask, walk.strides[1][1], *rest)
        )
        asc.duplicate(at(dtype, B), 0, 128)

    after = image.run(body)
    repeats = groups(image, walk, dtype, walk.width)
    partial = [reduced(kind, lanes, walk.width, dtype) for lanes in repeats.values()]
    if partial and kind == "sum":
        sums = [value for value, _ in partial]
        in_order = list(itertools.accumulate(sums, lambda a, b: rounded(a + b, dtype)))[-1]
        image.set(dtype, target, in_order if walk.form == "count" else tree(sums, dtype))
    elif partial:
        value, repeat = reduced(kind, dict(enumerate(value for value, _ in partial)), 0, dtype)
        image.set(dtype, target, value)
        if indexed:
            image.set(
                asc.DataType(f"uint{dtype.bits}"),
                target + dtype.sizeof(),
                walk.address(1, dtype, repeat, partial[repeat][1]) // dtype.sizeof(),
            )
    image.put(dtype, B, [0] * 128).check(after)


def test_the_documented_saturating_sum():
    def body(at):
        asc.set_saturation_flag(asc.SaturationMode.FLOAT, True)
        asc.block_reduce_sum(at(H, DST), at(H, A), 1, 4, 1, 1, 8)

    after = Image().put(H, A, [60000, 60000, -30000, 100]).run(body)
    assert after.get(H, DST) == rounded(65504 + rounded(-29900, H), H)


def test_an_index_never_names_a_lane_that_is_off():
    image = Image().put(F, A, [-np.inf] * 64)
    after = image.run(lambda at: asc.whole_reduce_max(at(F, DST), at(F, A), [0b1100, 0], 1, 1, 1, 8))
    assert after.get(asc.uint32, DST + 4) == 2


def test_nan_wins():
    after = (
        Image()
        .put(F, A, [1, np.nan, 9])
        .run(
            lambda at: asc.reduce_max(at(F, DST), at(F, A), at(F, DST), 3, True) or asc.duplicate(at(F, DST + 32), 0, 8)
        )
    )
    assert np.isnan(after.get(F, DST))
    assert after.get(asc.uint32, DST + 4) == 1


def test_results_in_registers():
    seen = []

    def body(at):
        asc.reduce_sum(at(F, DST), at(F, A), at(F, B), 100)
        seen.append(asc.get_reduce_repeat_sum_spr())
        asc.whole_reduce_max(at(F, DST), at(F, A), 64, 2, 1, 1, 8)
        seen.append(asc.get_reduce_repeat_max_min_spr())

    Image().put(F, A, [*range(100), *[0] * 28]).run(body)
    assert seen == [4950, (99, 99)]
