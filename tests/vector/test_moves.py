"""Fills, gathers, transposes, sorts and sliced copies, against plain loops."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vector_support import COLLIDING, DST, REGION, A, B, C, Image, Walk, rounded, walks

import ascemu.lang as asc
from support import fence, findings, launch, ub

H, F, U16, U32 = asc.float16, asc.float32, asc.uint16, asc.uint32
WORDS, SEEDS = st.sampled_from([U16, U32]), st.integers(0, 999)
few = settings(max_examples=20)


@few
@given(WORDS, st.integers(0, 4), st.integers(1, 3), st.integers(0, 24))
def test_brcb(dtype, repeats, block_stride, repeat_stride):
    image, params = Image(repeats), asc.BrcbRepeatParams(block_stride, repeat_stride)
    after = image.run(lambda at: asc.brcb(at(dtype, DST), at(dtype, A), repeats, params), allow=COLLIDING)
    for repeat, block in itertools.product(range(repeats), range(8)):
        value = image.get(dtype, A + (8 * repeat + block) * dtype.sizeof())
        image.put(dtype, DST + 32 * (repeat * repeat_stride + block * block_stride), [value] * (256 // dtype.bits))
    image.check(after)


@few
@given(st.data(), st.sampled_from([H, F, asc.int16, asc.int32]))
def test_create_vec_index(data, dtype):
    walk, image = data.draw(walks(2048 // dtype.bits, 1, ("count", "bits", "leading"), apart=True)), Image()
    if walk.form == "leading":
        walk = walk._replace(amount=max(walk.amount, 256 // dtype.bits))

    def body(at):
        index = asc.create_vec_index
        walk.call(
            lambda n: index(at(dtype, DST), -7, n), lambda *mask: index(at(dtype, DST), -7, *mask, *walk.strides[0])
        )

    after = image.run(body)
    for repeat, lane in walk.lanes():
        image.set(dtype, DST + walk.address(0, dtype, repeat, lane), repeat * walk.width + lane - 7)
    image.check(after)


@few
@given(st.data(), WORDS, st.sampled_from([0, 4, 100]))
def test_gather(data, dtype, base):
    walk = data.draw(walks(2048 // dtype.bits, 1, ("count", "bits", "leading", "counter")))
    walk, image = walk._replace(strides=[(1, walk.strides[0][1])]), Image(walk.amount)
    offsets = image.rng.integers(20, 900, 512) * dtype.sizeof()
    image.put(U32, B, offsets)

    def body(at):
        operands = at(dtype, DST), at(dtype, A), at(U32, B), base
        walk.call(lambda n: asc.gather(*operands, n), lambda *mask: asc.gather(*operands, *mask, walk.strides[0][1]))

    after = image.run(body, allow=COLLIDING)
    for repeat, lane in walk.lanes():
        value = image.get(dtype, A + base + offsets[repeat * walk.width + lane])
        image.set(dtype, DST + walk.address(0, dtype, repeat, lane), value)
    image.check(after)


def test_a_gather_behind_a_wait_sees_the_offsets_that_arrive_later():
    x, offsets, y = np.arange(64, dtype=np.float32), np.arange(252, -1, -4, dtype=np.uint32), np.zeros(64, np.float32)

    def kernel(x, offsets, y):
        src, where, dst = ub(F, 64, 64, 64)
        asc.wait_flag(asc.HardEvent.MTE2_V)
        asc.gather(dst, src, where.reinterpret_cast(U32), 0, 64)
        asc.data_copy(src, x, 64)
        asc.data_copy(where.reinterpret_cast(U32), offsets, 64)
        asc.set_flag(asc.HardEvent.MTE2_V)
        fence()
        asc.data_copy(y, dst, 64)

    assert not findings(launch(kernel, x, offsets, y))
    assert y.tolist() == x[::-1].tolist()


@few
@given(WORDS, st.integers(0, 4), st.integers(0, 3), st.integers(0, 24))
def test_gatherb(dtype, repeats, block_stride, repeat_stride):
    image, params = Image(repeat_stride), asc.GatherRepeatParams(block_stride, repeat_stride)
    offsets = image.rng.integers(3, 128, 32) * 32
    after = image.put(U32, B, offsets).run(
        lambda at: asc.gatherb(at(dtype, DST), at(dtype, A), at(U32, B), repeats, params), allow=COLLIDING
    )
    for repeat, block in itertools.product(range(repeats), range(8)):
        target = DST + 32 * (repeat * repeat_stride + block * (block_stride or 1))
        image.put(U32, target, image.array(U32, A + offsets[8 * repeat + block], 8))
    image.check(after)


@settings(max_examples=40)
@given(WORDS, st.integers(0, 7) | st.just(0), st.integers(0, 200), st.integers(0, 3), st.integers(0, 2), SEEDS)
def test_gather_mask(dtype, pattern, count, repeats, block_stride, seed):
    """Pattern 0 stands for one in a tensor, and a count of 0 for normal mode."""
    image, counts, params = Image(seed), [], asc.GatherMaskParams(block_stride, repeats, seed % 20, seed % 3)

    def body(at):
        counts.append(asc.gather_mask(at(dtype, DST), at(dtype, A), pattern or at(dtype, B), count > 0, count, params))
        counts.append(asc.get_gather_mask_remain_count())

    after, kept = image.run(body), []
    walk = Walk("leading", 0, 0, [(block_stride, seed % 20)], 0)
    for repeat, lane in itertools.product(range(repeats), range(count or 2048 // dtype.bits)):
        own = image.bytes[B + 32 * repeat * (seed % 3) + lane // 8]
        if [own, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF][pattern] >> lane % 8 & 1:
            kept.append(image.get(dtype, A + walk.address(0, dtype, repeat, lane)))
    assert counts == [len(kept)] * 2
    image.put(dtype, DST, kept).check(after)


@few
@given(st.data(), st.integers(1, 3), st.booleans())
def test_bilinear_interpolation(data, across, per_block):
    walk = data.draw(walks(128, 1, ("bits", "leading"), apart=True))
    image, (block_stride, repeat_stride) = Image(walk.amount).fill(H, A, C), walk.strides[0]
    offsets = image.rng.integers(0, 128, 96) * 32
    image.put(U32, B, offsets)

    def body(at):
        scratch = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 4 * REGION, 8192)
        tensors = at(H, DST), at(H, A), at(U32, B), at(H, C)
        tensors[3].set_size(96)
        rest = across, per_block, block_stride, 16 * repeat_stride, walk.repeats, scratch
        walk.call(None, lambda mask, _: asc.bilinear_interpolation(*tensors, mask, *rest))

    after = image.run(body)
    for repeat, lane in walk.lanes():
        total = 0.0
        for step in range(repeat * across, (repeat + 1) * across):
            block = 8 * step + lane // 16
            weight = image.get(H, C + 2 * (block if per_block else step))
            total = rounded(total + rounded(image.get(H, A + offsets[block] + lane % 16 * 2) * weight, H), H)
        image.set(H, DST + walk.address(0, H, repeat, lane), total)
    image.check(after)


@pytest.mark.parametrize("target", [DST, A])
def test_transpose(target):
    image = Image()
    after = image.run(lambda at: asc.transpose(at(U16, target), at(U16, A)))
    image.put(U16, target, [image.get(U16, A + 2 * (n % 16 * 16 + n // 16)) for n in range(256)]).check(after)


@pytest.mark.parametrize("dtype", [asc.uint8, U16, U32], ids=str)
@pytest.mark.parametrize("kind", ["NCHW2NHWC", "NHWC2NCHW"])
def test_transpose_channels(dtype, kind):
    image, params = Image(), asc.TransposeParamsExt(2, 3, 4, 8, asc.TransposeType[f"TRANSPOSE_{kind}"])

    def body(at):
        asc.transpose(
            at(dtype, DST), at(dtype, A), asc.LocalTensor(asc.uint8, asc.TPosition.VECIN, 4 * REGION, 7168), params
        )

    after, sizes = image.run(body), {"N": 2, "C": 3, "H": 4, "W": 8}
    source = image.array(dtype, A, 192).reshape([sizes[axis] for axis in kind[:4]])
    image.put(dtype, DST, np.einsum(kind.replace("2", "->"), source).ravel()).check(after)


@few
@given(
    st.sampled_from([asc.uint8, U16, U32]),
    st.integers(0, 3),
    SEEDS,
    st.sampled_from(["tensors", "addresses", "listed"]),
)
def test_trans_data_to_5hd(dtype, repeats, seed, form):
    image, size = Image(seed), dtype.sizeof()
    targets, sources = ((base + 32 * image.rng.permutation(16)).tolist() for base in (DST, A))
    params = asc.TransDataTo5HDParams(bool(seed & 1), bool(seed & 2), repeats, 16 + seed % 3, seed % 20)
    image.put(asc.uint64, B, targets + sources)

    def body(at):
        if form == "tensors":
            asc.trans_data_to_5hd([at(dtype, a) for a in targets], [at(dtype, a) for a in sources], params)
        elif form == "addresses":
            asc.trans_data_to_5hd(targets, sources, params, dtype)
        else:
            asc.trans_data_to_5hd(at(asc.uint64, B), at(asc.uint64, B + 128), params, dtype)

    after = image.run(body, spoilt=[(B, 256)])
    for repeat, row, column in itertools.product(
        [1] if repeats == 1 else range(repeats), range(16), range(min(16, 32 // size))
    ):
        source = sources[row] + 32 * repeat * params.src_rep_stride + column * size
        block, place = (2 * column + row // 8, row % 8) if size == 4 else (column, row)
        target = targets[block] + 32 * repeat * params.dst_rep_stride + place * size
        if size == 1:
            source, target = source + 16 * params.src_high_half, target + 16 * params.dst_high_half
        image.set(dtype, target, image.get(dtype, source))
    image.check(after)


def records(image, dtype, address, count):
    return [(image.get(dtype, at), image.get(U32, at + 4)) for at in range(address, address + 8 * count, 8)]


def descending(pairs):
    return sorted(pairs, key=lambda pair: -pair[0])


@pytest.mark.parametrize("dtype", [H, F], ids=str)
@pytest.mark.parametrize(("repeats", "full"), [(3, False), (1, True), (4, True), (5, True), (22, True), (255, True)])
def test_sort(dtype, repeats, full):
    count = 32 * repeats
    image = Image(repeats, 16 * count)
    pairs = list(zip(image.rng.integers(-40, 40, count).tolist(), image.rng.permutation(count).tolist(), strict=True))
    image.put(dtype, 8 * count, [score for score, _ in pairs]).put(U32, 12 * count, [index for _, index in pairs])

    def body(at):
        scratch = asc.LocalTensor(dtype, asc.TPosition.VECCALC, 16 * count, 8 * count // dtype.sizeof())
        asc.sort(at(dtype, 0), at(dtype, 8 * count), at(U32, 12 * count), scratch, repeats, full)

    run = count if full else 32
    expected = [pair for start in range(0, count, run) for pair in descending(pairs[start : start + run])]
    assert records(image.run(body, auto_sync=False), dtype, 0, count) == expected


@settings(max_examples=30)
@given(
    st.sampled_from([H, F]), st.lists(st.integers(0, 20), min_size=2, max_size=4), st.booleans(), st.booleans(), SEEDS
)
def test_merge(dtype, lengths, stops, ordered, seed):
    image, taken = Image(seed), [9] * 4
    addresses = [A + 264 * n for n in range(len(lengths))]
    for address, length in zip(addresses, lengths, strict=True):
        scores = image.rng.integers(-9, 9, length).tolist()
        for place, score in enumerate(sorted(scores, reverse=True) if ordered else scores):
            image.set(dtype, address + 8 * place, score)

    def body(at):
        queues = asc.MrgSortSrcList(dtype, *[at(dtype, address) for address in addresses])
        asc.mrg_sort(at(dtype, DST), queues, lengths, taken, 2 ** len(lengths) - 1, 1, stops)

    after, expected = image.run(body), []
    queues = [records(image, dtype, address, length) for address, length in zip(addresses, lengths, strict=True)]
    while any(queues):
        best = max(filter(None, queues), key=lambda queue: queue[0][0])
        expected.append(best.pop(0))
        if stops and not best:
            break
    assert records(after, dtype, DST, len(expected)) == expected
    assert (after.bytes == image.bytes)[8 * len(expected) :].all()
    if stops:
        assert taken == [*[n - len(queue) for n, queue in zip(lengths, queues, strict=True)], 0, 0][:4]


def test_sliced_copies():
    x, y, z = np.arange(2 * 3 * 87, dtype=np.float32), np.zeros(192, np.float32), np.zeros(2 * 3 * 87, np.float32)
    outer = [asc.SliceInfo(16, 70, 7, 3, 87), asc.SliceInfo(0, 2, 1, 1, 3), asc.SliceInfo(0, 1, 0, 1, 2)]
    inner = [asc.SliceInfo(0, 47, 0, 3), asc.SliceInfo(0, 1, 0, 1), asc.SliceInfo(0, 1, 0, 1)]

    def kernel(x, y, z):
        local = ub(F, 192)
        local.set_shape_info(asc.ShapeInfo([48, 2, 2]))
        asc.data_copy(local, x, inner, outer, 3)
        fence()
        asc.data_copy(y, local, 192)
        asc.data_copy(z, local, slice_list1=outer, slice_list2=inner, dim_value=3)

    assert not findings(launch(kernel, x, y, z))
    chosen = [87 * row + column for row in (0, 2, 3, 5) for column in (*range(16, 40), *range(47, 71))]
    assert y.tolist() == chosen
    assert z.tolist() == [n if n in chosen else 0 for n in range(len(z))]
