"""Quantisation, reductions, sorting, selection and layout, against NumPy and loops over elements."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from library_support import Out, assert_close, call, uniform

import ascemu.lang as asc
from ascemu.host import library_tiling as sizes
from ascemu.lang import adv
from support import findings, launch

P, F = adv.Permutation, asc.DataFormat


def test_quant_rounds_to_even_in_float16_and_saturates():
    y = Out(8, np.int8)
    call(adv.quant, y, np.float32([0, 0.5, 1, -1, 100, -100, 0.50001, 30]), 2.0, 0.5)
    assert y.value.tolist() == [0, 2, 2, -2, 127, -128, 2, 60]


def test_quant_by_channel():
    x, y, scale = np.arange(64, dtype=np.float16), Out(64, np.int8), np.float16([1, -1] * 16)
    call(adv.quant, y, x, scale, np.float16([0, 3] * 16))
    assert y.value.tolist() == [3 - i if i % 2 else i for i in range(64)]


def test_dequant_pads_rows_and_leaves_the_rest():
    x, y = np.arange(16, dtype=np.int32), np.zeros((2, 16), ml_dtypes.bfloat16)
    call(adv.dequant, y, x, np.float32([1, 2, 3, 4, 9, 9, 9, 9]), adv.DequantParams(2, 8, 4))
    assert y.astype(int).tolist() == [[0, 2, 6, 12] + [0] * 12, [8, 18, 30, 44] + [0] * 12]
    half = Out(16, np.float16)
    call(adv.dequant, half, x, np.float32([0.5] * 16).view(np.uint32).astype(np.uint64))
    assert_close(half.value, x / 2)


@pytest.mark.parametrize("transposed", [False, True])
def test_antiquant_by_group(transposed):
    x, (scale, offset) = uniform((64, 32), -9, 9, np.int8), uniform((2, 2, 32), -9, 9, np.int8).astype(np.float16)
    expected = scale.repeat(32, 0) * (x + offset.repeat(32, 0))
    x, scale, offset, expected = (a.T.copy() if transposed else a for a in (x, scale, offset, expected))
    y = Out(x.shape, np.float16)
    call(adv.antiquant, y, x, offset, scale, 64, is_transpose=transposed)
    np.testing.assert_array_equal(y.value, expected)


def test_antiquant_of_int4():
    y = Out(64, np.float16)
    call(lambda y, x: adv.antiquant(y, x.reinterpret_cast(asc.int4), None, 2, 1), y, np.uint8([0xF7, 0x18] * 16))
    assert y.value.tolist() == [14, -2, -16, 2] * 16


def test_sum_adds_in_pairs_and_saturates():
    x, y = np.zeros((2, 16), np.float16), Out(2, np.float16)
    x[0, :5], x[1, :5] = [2048, 0, 1, 1, 99], [60000, 60000, -30000, 0, 99]
    call(adv.sum, y, x, adv.SumParams(2, 16, 4))
    assert y.value.tolist() == [2050, np.float16(35504)]
    call(adv.mean, y, x, adv.SumParams(2, 16, 4), acc_type=asc.float32)
    assert_close(y.value, [512.5, 22500])


@pytest.mark.parametrize("pattern", ["AR", "RA"])
@pytest.mark.parametrize("name", ["sum", "mean", "max", "min", "prod", "any", "all"])
def test_reductions(name, pattern):
    x, y = uniform((5, 16), 0.5, 1.5), Out(5 if pattern == "AR" else 11)
    x = np.float32(x > 0.6 + 0.8 * (name == "any")) if name in ("any", "all") else x
    call(getattr(adv, f"reduce_{name}"), y, x, (5, 11), pattern)
    assert_close(y.value, getattr(np, name)(x[:, :11].astype(np.float64), int(pattern == "AR")))


@pytest.mark.parametrize("axis", [0, 1])
def test_cumsum(axis):
    x, y, last = uniform((3, 8)), Out((3, 8)), Out(8)
    call(adv.cumsum, y, last, x, adv.CumSumInfo(3, 8), is_last_axis=bool(axis))
    assert_close(y.value, x @ np.tri(8).T if axis else np.tri(3) @ x)
    assert_close(last.value, y.value[-1])


@pytest.mark.parametrize("largest", [True, False])
def test_topk_is_stable_and_puts_nan_first(largest):
    x, values, indices = uniform((2, 32), -3, 3).round(), np.zeros((2, 8), np.float32), np.zeros((2, 8), np.int32)
    x[0, 20] = np.nan
    tiling, info = sizes.topk_tiling(32, 2, 5, 4, True), adv.TopKInfo(2, 32, 32)
    call(adv.topk, values, indices, x, np.arange(100, 132, dtype=np.int32), np.int8([0, 1]), 5, tiling, info, largest)
    order = [20, *sorted(set(range(32)) - {20}, key=lambda i: -x[0, i] if largest else x[0, i])][:5]
    assert indices.tolist() == [[100 + i for i in order] + [0] * 3, [32] * 5 + [0] * 3]
    np.testing.assert_array_equal(values[:, :5], [x[0, order], sorted(x[1], reverse=largest)[:5]])


def test_topk_small_mode_packs_its_results():
    x, values, indices = uniform((2, 32), dtype=np.float16), Out((2, 3), np.float16), Out((2, 3), np.int32)
    tiling = sizes.topk_tiling(32, 2, 3, 2, small=True)
    call(adv.topk, values, indices, x, None, None, 3, tiling, adv.TopKInfo(2, 32, 32), small=True)
    np.testing.assert_array_equal(indices.value, np.argsort(-x, 1)[:, :3])


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_concat_then_extract(dtype):
    records = np.zeros(32, {"names": ["score", "index"], "formats": [dtype, "u4"], "offsets": [0, 4]})
    records["score"], records["index"] = uniform(32), np.arange(32)[::-1]
    scores, indices = Out(32, dtype), Out(32, np.uint32)

    def split(scores, indices, source):
        alias = asc.LocalTensor(source.dtype)
        adv.concat(alias, source, scores, 2)
        adv.extract(scores, indices, alias, 1)

    call(split, scores, indices, np.frombuffer(records.tobytes(), dtype).copy())
    assert list(zip(scores.value.tolist(), indices.value.tolist(), strict=True)) == records.tolist()


def test_dropout_by_bits_and_by_bytes():
    x, y = np.arange(1, 17, dtype=np.float32), Out(16)
    call(adv.dropout, y, x, np.uint8([0b10101001, 1]), 0.5, adv.MaskShapeInfo(2, 8, 1))
    assert y.value.tolist() == [2, 0, 0, 8, 0, 12, 0, 16, 18, *[0] * 7]
    call(adv.dropout, y, x, np.uint8([1, 0] * 8), 0.25, adv.MaskShapeInfo(2, 8, 8))
    assert y.value.tolist() == [4 * i * (i % 2) for i in range(1, 17)]


def test_select_takes_the_first_source_where_the_mask_is_zero():
    x, y, mask = np.arange(8, dtype=np.float32), Out(8), np.uint8([0, 1, 0, 5, 0, 0, 0, 1])
    call(adv.select, y, x, -1, mask, adv.MaskShapeInfo(1, 8, 8))
    assert y.value.tolist() == [0, -1, 2, -1, 4, 5, 6, -1]
    call(adv.select, y, -1, x, mask, adv.MaskShapeInfo(1, 8, 8))
    assert y.value.tolist() == [-1, 1, -1, 3, -1, -1, -1, 7]


def test_arange_writes_whole_blocks():
    y = np.zeros(24, np.int32)
    call(adv.arange, y, 5, -2, 9)
    assert y.tolist() == [*range(5, -27, -2), *[0] * 8]


def test_fill_takes_several_passes_and_stops_at_its_size():
    def body(gm):
        asc.TPipe()
        adv.fill(gm, 40001, 7)

    array = np.zeros(40010, np.float32)
    assert not findings(launch(body, array, auto_sync=False))
    assert array.tolist() == [7] * 40001 + [0] * 9


@pytest.mark.parametrize(("source", "target"), [((1,), (9,)), ((1, 32), (3, 32)), ((3, 1), (3, 5))])
@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_broadcast(source, target, dtype):
    x, y = uniform(source, -99, 99, dtype), Out(target, dtype)
    call(adv.broadcast, y, x, target, source)
    np.testing.assert_array_equal(y.value, x + np.zeros(target))


def test_pad_and_unpad():
    x, y, back = np.arange(40, dtype=np.int32).reshape(8, 5), Out((8, 8), np.int32), Out((8, 6), np.int32)
    call(adv.pad, y, x, adv.PadParams(1, 2, -1), sizes.pad_tiling((8, 5), 5, 4))
    assert y.value.tolist() == [[-1, *row, -1, -1] for row in x.tolist()]
    call(adv.unpad, back, y.value, adv.PadParams(0, 2), sizes.unpad_tiling((8, 8)))
    assert back.value.tolist() == [[-1, *row] for row in x.tolist()]
    call(adv.pad, y.value, y.value, adv.PadParams(0, 3, 9), sizes.pad_tiling((8, 8), 5, 4))
    assert y.value.tolist() == [[-1, *row[:4], 9, 9, 9] for row in x.tolist()]


B, N, S, D = 2, 2, 32, 32  # where each layout keeps element (b, n, s, d)
PLACES = {
    "heads NZ": lambda b, n, s, d: (((b * N + n) * (D // 16) + d // 16) * S + s) * 16 + d % 16,
    "heads ND": lambda b, n, s, d: ((b * N + n) * S + s) * D + d,
    "merged NZ": lambda b, n, s, d: ((b * N * D // 16 + (n * D + d) // 16) * S + s) * 16 + d % 16,
    "merged ND": lambda b, n, s, d: ((b * S + s) * N + n) * D + d,
    "swapped NZ": lambda b, n, s, d: (((b * S + s) * (D // 16) + d // 16) * 16 + n) * 16 + d % 16,
}


@pytest.mark.parametrize(
    ("kind", "source", "target"),
    [
        (P.TRANSPOSE_NZ2ND_0213, "heads NZ", "merged ND"),
        (P.TRANSPOSE_NZ2NZ_0213, "heads NZ", "swapped NZ"),
        (P.TRANSPOSE_NZ2NZ_012_WITH_N, "merged NZ", "heads NZ"),
        (P.TRANSPOSE_NZ2ND_012_WITH_N, "merged NZ", "heads ND"),
        (P.TRANSPOSE_NZ2ND_012_WITHOUT_N, "heads NZ", "merged ND"),
        (P.TRANSPOSE_NZ2NZ_012_WITHOUT_N, "heads NZ", "merged NZ"),
    ],
)
def test_transposes_of_heads(kind, source, target):
    x, index = np.arange(B * N * S * D, dtype=np.int16), np.indices((B, N, S, D))
    y = Out(x.size * (8 if target == "swapped NZ" else 1), np.int16)
    call(adv.transpose, y, x, kind, sizes.transpose_tiling((B, N, S, D), 2, kind))
    np.testing.assert_array_equal(y.value[PLACES[target](*index)], x[PLACES[source](*index)])


def test_plain_transpose():
    x, y = uniform((16, 32)), Out((32, 16))
    call(adv.transpose, y, x, P.TRANSPOSE_ND2ND_ONLY, sizes.transpose_tiling((16, 32), 4, P.TRANSPOSE_ND2ND_ONLY))
    np.testing.assert_array_equal(y.value, x.T)


@pytest.mark.parametrize("packed", [F.NDC1HWC0, F.FRACTAL_Z_3D])
def test_trans_data_there_and_back(packed):
    shape, x = (3, 17, 2, 2, 3), uniform((3, 17, 2, 16), 1, 999, np.int16)
    expected = np.zeros((3, 2, 2, 6, 16) if packed == F.NDC1HWC0 else (2, 2, 6, 16, 16), np.int16)
    for n, c, d, p in itertools.product(*map(range, (3, 17, 2, 6))):
        expected[(n, d, c // 16, p, c % 16) if packed == F.NDC1HWC0 else (d, c // 16, p, n, c % 16)] = x[n, c, d, p]
    y, back = Out(expected.shape, np.int16), Out(x.shape, np.int16)
    call(adv.trans_data, y, x, shape, F.NCDHW, packed)
    np.testing.assert_array_equal(y.value, expected)
    call(adv.trans_data, back, expected, shape, packed, F.NCDHW)
    np.testing.assert_array_equal(back.value[..., :6], x[..., :6])
