"""Mmad and Fixpipe: values."""

import ml_dtypes
import numpy as np
import pytest
from cube_support import P, at, cube, multiply, numbers, nz, pack_nibbles, put, store, zn, zz
from hypothesis import given, settings
from hypothesis import strategies as st

import ascemu.lang as asc
from support import E, fence, findings, kinds

Q = asc.QuantModes
SIGNED = 1 << 46


def word(scale):
    return int(np.float32(scale).view(np.uint32))


def product(a, b, dtype=np.float32, **fields):
    out = np.zeros((len(a), b.shape[1]), dtype)
    assert findings(multiply(a, b, lambda c, z: store(z, c, *out.shape, **fields), out)) == []
    return out


def through(values, dtype, **fields):
    """Two rows of `values` through Fixpipe, having been multiplied by one."""
    row = np.asarray(values, np.float32)[None]
    return product(np.ones((2, 1), np.float32), row, dtype, **fields)[0].tolist()


@settings(max_examples=20)
@given(m=st.integers(2, 40), n=st.integers(1, 40), pairs=st.integers(1, 80))
def test_int4_matches_numpy(m, n, pairs):
    a, b, out = numbers(m, 2 * pairs, dtype=int), numbers(n, 2 * pairs, dtype=int, seed=1), np.zeros((m, n), np.int32)
    left, right = zz(pack_nibbles(a), fill=0x77), nz(pack_nibbles(b), fill=0x77)

    def kernel(x, y, z):
        operands = put(P.A2, x, left.size), put(P.B2, y, right.size)
        asc.mmad(
            at(P.CO1, asc.int32), *(t.reinterpret_cast(asc.int4) for t in operands), asc.MmadParams(m, n, 2 * pairs)
        )
        fence(E.M_FIX)
        store(z, at(P.CO1, asc.int32), m, n)

    assert findings(cube(kernel, left, right, out)) == []
    np.testing.assert_array_equal(out, a @ b.T)


def test_int8_is_exact_beyond_float32():
    a = np.full((2, 4095), 127, np.int8)
    assert product(a, a.T, np.int32).tolist() == [[4095 * 127 * 127] * 2] * 2


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_subnormals_and_infinities_enter_the_cube_unchanged(dtype):
    limits = ml_dtypes.finfo(dtype)
    row = np.array([[limits.smallest_subnormal, -limits.max, np.inf, np.nan]], dtype)
    np.testing.assert_array_equal(product(np.ones((2, 1), dtype), row)[0], row[0].astype(np.float32))


def test_one_row_is_read_as_it_lies():
    a, b, out = numbers(256), numbers(100, 20), np.zeros(20, np.float32)

    def kernel(x, y, z):
        asc.mmad(at(P.CO1, asc.float32), put(P.A2, x, 512), put(P.B2, y, zn(b).nbytes), asc.MmadParams(1, 20, 100))
        fence(E.M_FIX)
        store(z, at(P.CO1, asc.float32), 1, 20)

    assert findings(cube(kernel, a, zn(b), out)) == []
    np.testing.assert_array_equal(out, a[:100].astype(float) @ b)


@pytest.mark.parametrize("explicit", [True, False])
@pytest.mark.parametrize(
    ("dtype", "bias_type", "result"), [("f2", "f2", "f4"), ("f2", "f4", "f4"), ("f4", "f4", "f4"), ("i1", "i4", "i4")]
)
def test_a_bias_starts_the_sum_and_later_products_add_to_it(dtype, bias_type, result, explicit):
    a, b, bias = numbers(20, 9, dtype=dtype), numbers(9, 32, dtype=dtype), numbers(32, dtype=bias_type)
    out = np.zeros((20, 32), result)

    def kernel(x, y, bias_gm, z):
        c, table = at(P.CO1, z.dtype), at(P.C2, z.dtype, 128 * explicit)
        asc.data_copy(table, put(P.C1, bias_gm, bias.nbytes), asc.DataCopyParams(1, bias.nbytes // 64))
        operands = c, put(P.A2, x, zz(a).nbytes), put(P.B2, y, zn(b).nbytes)
        params = asc.MmadParams(20, 32, 9, cmatrix_init_val=False, cmatrix_source=not explicit)
        asc.mmad(*operands, *[table] * explicit, params)
        asc.pipe_barrier(asc.PipeID.PIPE_M)
        asc.mmad(*operands, asc.MmadParams(20, 32, 9, cmatrix_init_val=False))
        fence(E.M_FIX)
        store(z, c, 20, 32)

    assert findings(cube(kernel, zz(a), zn(b), bias, out)) == []
    np.testing.assert_array_equal(out, 2 * a.astype(float) @ b + bias)


def test_integer_sums_saturate():
    a, out = np.array([[1], [-1]], np.int8), np.zeros((2, 16), np.int32)
    bias = np.resize(np.array([2**31 - 1, -(2**31)], np.int32), 16)

    def kernel(x, y, bias_gm, z):
        c, table = at(P.CO1, asc.int32), at(P.C2, asc.int32)
        asc.data_copy(table, put(P.C1, bias_gm, 64), 16)
        asc.mmad(c, put(P.A2, x, 512), put(P.B2, y, 512), table, asc.MmadParams(2, 16, 1, cmatrix_init_val=False))
        fence(E.M_FIX)
        store(z, c, 2, 16)

    assert findings(cube(kernel, zz(a), zn(np.ones((1, 16), np.int8)), bias, out)) == []
    assert out[:, :2].tolist() == [[2**31 - 1, 1 - 2**31], [2**31 - 2, -(2**31)]]


@pytest.mark.parametrize(
    ("on", "away", "steps"), [(False, False, [0.5, 1.5, 0.75]), (True, False, [0, 2, 1]), (True, True, [1, 2, 1])]
)
def test_hf32_keeps_eleven_fraction_bits(on, away, steps):
    row, out = 1 + np.array([[0.5, 1.5, 0.75]], np.float32) / 2**11, np.zeros((2, 3), np.float32)

    def kernel(x, y, z):
        asc.set_hf32_mode(on)
        asc.set_hf32_trans_mode(away)
        asc.mmad(at(P.CO1, asc.float32), put(P.A2, x, 512), put(P.B2, y, 512), asc.MmadParams(2, 3, 1))
        asc.set_hf32_mode(False)
        fence(E.M_FIX)
        store(z, at(P.CO1, asc.float32), 2, 3)

    assert findings(cube(kernel, zz(np.ones((2, 1), np.float32)), zn(row), out)) == []
    assert ((out[0] - 1) * 2**11).tolist() == steps


@pytest.mark.parametrize(
    ("dtype", "mode"), [(np.float32, Q.NoQuant), (np.float16, Q.F322F16), (ml_dtypes.bfloat16, Q.F322BF16)]
)
def test_saturation_clamps_infinities_and_clears_nan(dtype, mode):
    row, out = np.array([[np.inf, -np.inf, np.nan, 2]], np.float32), np.ones((2, 4), dtype)

    def kernel(x, y, z):
        asc.set_saturation_flag(asc.SaturationMode.FLOAT, True)
        asc.mmad(at(P.CO1, asc.float32), put(P.A2, x, 512), put(P.B2, y, 512), asc.MmadParams(2, 4, 1))
        fence(E.M_FIX)
        store(z, at(P.CO1, asc.float32), 2, 4, quant_pre=mode)

    assert kinds(cube(kernel, zz(np.ones((2, 1), np.float32)), zn(row), out), ["error"]) == []
    largest = float(ml_dtypes.finfo(dtype).max)
    assert out[0].tolist() == [largest, -largest, 0, 2]


def test_sparse_product_matches_the_dense_one():
    m, n, k = 20, 32, 128
    rng, out = np.random.default_rng(0), np.zeros((m, n), np.int32)
    a, kept = numbers(m, k, dtype=np.int8, limit=128), numbers(n, k // 4, 2, dtype=np.int8, limit=128)
    places = np.sort(rng.random((n, k // 4, 4)).argsort()[..., :2])
    dense = np.zeros((n, k // 4, 4), int)
    np.put_along_axis(dense, places, kept, -1)
    indices = ((places - [0, 1]).reshape(n, -1, 4) << [0, 2, 4, 6]).sum(-1).astype(np.uint8)

    def kernel(x, y, index_gm, z):
        c, b = at(P.CO1, asc.int32), at(P.B2, asc.int8, 1024)
        sources = put(P.B1, y, kept.size), put(P.B1, index_gm, indices.size, 4096)
        asc.load_data_with_sparse(b, *sources, asc.LoadData2DParams(0, kept.size // 512))
        asc.mmad_with_sparse(c, put(P.A2, x, zz(a).size), b, asc.MmadParams(m, n, k))
        fence(E.M_FIX)
        store(z, c, m, n)

    assert findings(cube(kernel, zz(a), nz(kept.reshape(n, -1)), nz(indices, width=8), out)) == []
    np.testing.assert_array_equal(out, a @ dense.reshape(n, k).T)


@pytest.mark.parametrize(
    ("values", "dtype", "fields", "expected"),
    [
        ([-1.5, 2.5], "f4", {"relu_en": True}, [0, 2.5]),
        ([2049, 2051, 1e6], "f2", {"quant_pre": Q.F322F16}, [2048, 2052, np.inf]),
        ([257, 259], ml_dtypes.bfloat16, {"quant_pre": Q.F322BF16}, [256, 260]),
        ([1, 3, -999, 999], "i1", {"deq_scalar": word(0.5) | SIGNED}, [0, 2, -128, 127]),
        ([-4, 400, 999], "u1", {"deq_scalar": word(0.5)}, [0, 200, 255]),
        ([10, 999], "i1", {"deq_scalar": word(1) | SIGNED | (-200 & 511) << 37}, [-128, 55]),
        ([-9, 9], "i1", {"deq_scalar": word(1) | SIGNED | 3 << 37, "relu_en": True}, [3, 12]),
        ([100.49], "i1", {"deq_scalar": word(1 + 2**-11) | SIGNED}, [100]),
    ],
)
def test_fixpipe_conversions_of_floats(values, dtype, fields, expected):
    assert through(values, dtype, **{"quant_pre": Q.QF322B8_PRE if "deq_scalar" in fields else 0, **fields}) == expected


@pytest.mark.parametrize(
    ("mode", "dtype", "scale", "expected"),
    [
        (Q.DEQF16, "f2", word(0.25), [-7.5, 75]),
        (Q.DEQF16, "f2", word(1) | 1 << 36 | 1 << 32, [-8, 75]),
        (Q.REQ8, "i1", word(0.5) | SIGNED, [-15, 127]),
    ],
)
def test_fixpipe_conversions_of_integers(mode, dtype, scale, expected):
    a, b = np.full((2, 1), 3, np.int8), np.array([[-10, 100]], np.int8)
    assert product(a, b, dtype, quant_pre=mode, deq_scalar=scale)[0].tolist() == expected


@pytest.mark.parametrize("form", ["tensor", "register", "copy"])
def test_a_scale_for_each_column(form):
    a, b, out = numbers(5, 8, dtype=np.int8), numbers(8, 16, dtype=np.int8), np.zeros((5, 16), np.float16)
    scales = 2.0 ** np.arange(-8, 8)

    def finish(c, words, z):
        in_l1 = put(P.C1, words, 128)
        if form != "tensor":
            asc.data_copy(at(P.C2PIPE2GM, asc.uint64, 128), in_l1, 16)
            asc.set_fix_pipe_config(at(P.C2PIPE2GM, asc.uint64, 128))
        if form == "register":
            asc.fixpipe(z, c, asc.FixpipeParamsV220(16, 5, 16, 16, Q.VDEQF16))
        elif form == "copy":
            asc.set_fixpipe_nz2nd_flag(1, 0, 0)
            asc.data_copy(z, c, asc.DataCopyCO12DstParams(16, 5, 16, 16, Q.VDEQF16, nz2nd_en=True))
        else:
            asc.fixpipe(z, c, in_l1, asc.FixpipeParamsV220(16, 5, 16, 16, Q.VDEQF16))

    assert findings(multiply(a, b, finish, np.array(list(map(word, scales)), np.uint64), out)) == []
    np.testing.assert_array_equal(out, a.astype(float) @ b * scales)


@pytest.mark.parametrize(
    ("dtype", "n", "width", "fields", "in_l1"),
    [
        ("f4", 48, 16, {}, False),
        ("f4", 40, 8, {"is_channel_split": True}, False),
        ("f2", 48, 16, {"quant_pre": Q.F322F16}, True),
        ("i1", 64, 32, {"quant_pre": Q.QF322B8_PRE, "deq_scalar": word(1) | SIGNED}, True),
        ("i1", 48, 32, {"quant_pre": Q.QF322B8_PRE, "deq_scalar": word(1) | SIGNED}, False),
    ],
)
def test_nz_output(dtype, n, width, fields, in_l1):
    a, b, out = numbers(20, 4, limit=4), numbers(4, n, limit=4), np.zeros(20 * n, dtype)

    def finish(c, z):
        dst = at(P.A1, z.dtype) if in_l1 else z
        params = asc.FixpipeParamsV220(n, 20, 32, 20 * width * out.itemsize // 32, **fields)
        asc.fixpipe(dst, c, params, asc.FixpipeConfig.cfg_nz())
        if in_l1:
            fence(E.FIX_MTE3)
            asc.data_copy(z, dst, out.size)

    assert findings(multiply(a, b, finish, out)) == []
    np.testing.assert_array_equal(out, np.concatenate([(a @ b)[:, c : c + width].ravel() for c in range(0, n, width)]))


def test_several_matrices_in_one_fixpipe_added_atomically():
    a, b, out = numbers(10, 4), numbers(4, 64), np.ones((2, 10, 30), np.float32)

    def finish(c, z):
        asc.set_atomic_add(asc.float32)
        store(z, c, 10, 30, nd_num=2, src_nd_stride=2, dst_nd_stride=300)
        asc.set_atomic_none()

    assert findings(multiply(a, b, finish, out)) == []
    np.testing.assert_array_equal(out, 1 + (a @ b).reshape(10, 2, 32).transpose(1, 0, 2)[..., :30])
