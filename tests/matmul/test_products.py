"""The Matmul object on a cube core gives NumPy's products, and draws no finding."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matmul.products import (
    BF16,
    FLOAT,
    HALF,
    INT4,
    INT8,
    INT32,
    ND,
    NZ,
    matrix,
    registered,
    run,
    stored,
    tiling,
    whole_numbers,
)  # fmt: skip

import ascemu.lang as asc
from ascemu.host import matmul_tiling as mt
from ascemu.lang.adv import matmul as mm
from ascemu.lang.adv.matmul.enums import CubeFormat, LayoutMode, MatmulPolicy

ragged = st.integers(1, 150) | st.sampled_from([1, 17, 33, 64, 65, 129])


def check_product(dtype, m, n, k, cube_tiling, trans=(False, False), formats=(ND, ND), config=None, blocks=1):
    a, b, bias = whole_numbers(1, m, k), whole_numbers(2, k, n), whole_numbers(3, n)
    result = INT32 if dtype.is_int() else FLOAT
    c = np.zeros((m, n), result.name)
    t = cube_tiling

    def kernel(a_gm, b_gm, bias_gm, c_gm):
        column, row = divmod(asc.get_block_idx(), -(-m // t.single_core_m))
        row, column = row * t.single_core_m, column * t.single_core_n
        types = [matrix(dtype, format, is_trans=turned) for format, turned in zip(formats, trans, strict=True)]
        matmul = registered(t, *types, result, matmul_config=config)
        matmul.set_tensor_a(a_gm.reinterpret_cast(dtype)[row * (1 if trans[0] else k) :], trans[0])
        matmul.set_tensor_b(b_gm.reinterpret_cast(dtype)[column * (k if trans[1] else 1) :], trans[1])
        matmul.set_tail(min(m - row, t.single_core_m), min(n - column, t.single_core_n))
        if t.is_bias:
            matmul.set_bias(bias_gm[column:])
        matmul.iterate_all(c_gm[row * n + column :])

    inputs = [stored(x.T if turned else x, dtype, f) for x, turned, f in zip((a, b), trans, formats, strict=True)]
    launch = run(kernel, *inputs, stored(bias, result), c, blocks=blocks)
    np.testing.assert_array_equal(c, a @ b + bias * t.is_bias)
    return launch


@pytest.mark.parametrize("dtype", [HALF, BF16, FLOAT, INT8, INT4], ids=str)
@settings(max_examples=25)
@given(data=st.data(), m=ragged, n=ragged, k=ragged, flags=st.lists(st.booleans(), min_size=6, max_size=6))
def test_ragged_products_under_any_tiling(dtype, data, m, n, k, flags):
    trans_a, trans_b, bias, mdl, unit_flag, n_first = flags
    if dtype is INT4:
        trans_a, n, k = False, n + n % 2, k + k % 2
    grain = max(16, 256 // dtype.bits)
    base = [grain * data.draw(st.integers(1, 2 if dtype.bits < 16 else 3)) for _ in "mnk"]
    steps = {name: data.draw(st.integers(1, 3)) for name in ("step_m", "step_n", "step_k_a", "step_k_b")}
    doubles = {name: data.draw(st.integers(1, 2)) for name in ("db_l0a", "db_l0b", "db_l0c")}
    depths = {
        "depth_a1": steps["step_m"] * steps["step_k_a"] * data.draw(st.integers(1, 2)),
        "depth_b1": steps["step_n"] * steps["step_k_b"] * data.draw(st.integers(1, 2)),
    }
    formats = [data.draw(st.sampled_from([ND, ND, NZ])) for _ in "ab"]
    t = tiling(m, n, k, base, is_bias=bias, iterate_order=n_first, **steps, **doubles, **depths)
    config = mm.MatmulConfig(do_multi_data_load=mdl, en_unit_flag=unit_flag)
    check_product(dtype, m, n, k, t, (trans_a, trans_b), formats, config)


@settings(max_examples=20)
@given(st.integers(1, 400), st.integers(1, 400), st.integers(1, 400), st.sampled_from([HALF, FLOAT, INT8]), st.data())
def test_ragged_products_under_the_hosts_tiling(m, n, k, dtype, data):
    trans = data.draw(st.tuples(st.booleans(), st.booleans()))
    host_type = mt.DataType[{HALF: "DT_FLOAT16", FLOAT: "DT_FLOAT", INT8: "DT_INT8"}[dtype]]
    api, t = mt.MultiCoreMatmulTiling(), mm.TCubeTiling()
    api.set_a_type(mt.TPosition.GM, ND, host_type, trans[0])
    api.set_b_type(mt.TPosition.GM, ND, host_type, trans[1])
    api.set_bias_type(mt.TPosition.GM, ND, mt.DataType.DT_INT32 if dtype is INT8 else mt.DataType.DT_FLOAT)
    api.enable_bias(True)
    api.set_shape(m, n, k)
    api.set_dim(data.draw(st.integers(1, 6)))
    assert api.get_tiling(t) == 0
    check_product(dtype, m, n, k, t, trans, blocks=t.used_core_num)


def test_narrow_blocks_of_int8_are_not_cut_at_fractals():
    check_product(INT8, 40, 56, 70, tiling(40, 56, 70, (16, 16, 32), is_bias=1, db_l0c=2), (True, False))


def test_cores_start_at_different_places_along_k():
    t = tiling(64, 32, 200, single_core_m=16, base_m=16, step_k_a=2, depth_a1=4)
    check_product(HALF, 64, 32, 200, t, config=mm.get_mdl_config(enable_kdim_reorder_load=True), blocks=4)


def test_a_constant_tiling_needs_none_at_run_time():
    a, b, c = whole_numbers(1, 50, 70), whole_numbers(2, 70, 40), np.zeros((50, 40), np.float32)
    config = mm.get_mm_config(asc.MatmulConfigMode.CONFIG_MDL, mm.MatmulShapeParams(50, 40, 70, 32, 16, 32))
    constant = mm.get_matmul_api_tiling(config, matrix(HALF), matrix(HALF), matrix(FLOAT), matrix(FLOAT))
    assert (constant.base_n, constant.single_core_k, constant.cfg.do_multi_data_load) == (16, 70, True)
    simple(a, b, c, None, matmul_config=constant)
    np.testing.assert_array_equal(c, a @ b)


def simple(a, b, c, t, *extra, dtype=HALF, c_type=FLOAT, prepare=None, compute=None, **options):
    def kernel(a_gm, b_gm, c_gm, *rest):
        matmul = registered(t, dtype, c=c_type, **options)
        matmul.set_tensor_a(a_gm)
        matmul.set_tensor_b(b_gm)
        if prepare:
            prepare(matmul, *rest)
        (compute or mm.Matmul.iterate_all)(matmul, c_gm)

    return run(kernel, stored(a, dtype), stored(b, dtype), c, *extra)


A, B = whole_numbers(1, 40, 48), whole_numbers(2, 48, 70)
T = tiling(40, 70, 48)


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape or (40, 70), dtype)


@pytest.mark.parametrize(
    ("fields", "order"),
    [
        ({}, [(0, 0), (1, 0), (0, 1), (1, 1), (0, 2), (1, 2)]),
        ({"iterate_order": 1}, [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2)]),
        ({"step_n": 2, "depth_b1": 2}, [(0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (1, 2)]),
    ],
)
def test_iterate_walks_the_tiles_in_the_tilings_order(fields, order):
    c = zeros(6, 1024)

    def compute(matmul, c_gm):
        for count in matmul.iterate():
            matmul.get_tensor_c(c_gm[count * 1024 :], en_sequential_write=True)

    simple(A, B, c, tiling(40, 70, 48, **fields), compute=compute)
    for packed, (row, column) in zip(c, order, strict=True):
        tile = (A @ B)[32 * row : 32 * row + 32, 32 * column : 32 * column + 32]
        np.testing.assert_array_equal(packed[: tile.size], tile.ravel())


def test_partial_sums_add_up_in_l0c():
    c = zeros()

    def kernel(a_gm, b_gm, c_gm):
        matmul = registered(tiling(40, 70, 48, (48, 80, 16), single_core_k=16))
        for part in range(3):
            matmul.set_tensor_a(a_gm[16 * part :])
            matmul.set_tensor_b(b_gm[16 * 70 * part :])
            assert matmul.iterate(en_partial_sum=part > 0).advance()
        matmul.get_tensor_c(c_gm)

    run(kernel, stored(A, HALF), stored(B, HALF), c)
    np.testing.assert_array_equal(c, A @ B)


def test_partial_output_gives_each_block_of_k():
    c = zeros(2, 32 * 32)

    def compute(matmul, c_gm):
        for count in matmul.iterate():
            matmul.get_tensor_c(c_gm[count * 1024 :], en_sequential_write=True)

    a, b = A[:32], B[:, :32]
    simple(a, b, c, tiling(32, 32, 48), compute=compute, matmul_config=mm.MatmulConfig(is_partial_output=True))
    np.testing.assert_array_equal(c.reshape(2, 32, 32), [a[:, :32] @ b[:32], a[:, 32:] @ b[32:]])


@pytest.mark.parametrize(("mode", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
def test_atomic_results_combine_with_c(mode, combine):
    c = zeros() + 3
    simple(A, B, c, T, compute=lambda matmul, c_gm: matmul.iterate_all(c_gm, mode))
    np.testing.assert_array_equal(c, combine(A @ B, 3))


@pytest.mark.parametrize(
    ("policy", "keep"),
    [(MatmulPolicy.TrianUpperMatmulPolicy, np.less_equal), (MatmulPolicy.TrianLowerMatmulPolicy, np.greater_equal)],
)
def test_a_triangular_policy_leaves_the_other_tiles(policy, keep):
    c = zeros() + 0.5
    simple(A, B, c, T, matmul_policy=policy)
    np.testing.assert_array_equal(c, np.where(keep(np.arange(40)[:, None] // 32, np.arange(70) // 32), A @ B, 0.5))


@pytest.mark.parametrize(("dtype", "width", "split"), [(FLOAT, 16, False), (FLOAT, 8, True), (HALF, 16, False)])
def test_c_as_nz(dtype, width, split):
    c = zeros(-(-70 // width), 48, width, dtype=dtype.name)
    simple(A, B, c, T, c_type=matrix(dtype, NZ), matmul_config=mm.MatmulConfig(is_enable_channel_split=split))
    np.testing.assert_array_equal(c.transpose(1, 0, 2).reshape(48, -1)[:40], np.pad(A @ B, [(0, 0), (0, -70 % width)]))


def test_nd_align_fills_rows_with_zeros():
    c = zeros(40, 80, dtype=np.float16) + 1
    simple(A, B, c, T, c_type=matrix(HALF, CubeFormat.ND_ALIGN))
    np.testing.assert_array_equal(c, np.pad(A @ B, [(0, 0), (0, 10)]))


@pytest.mark.parametrize("per_column", [False, True])
@pytest.mark.parametrize(("dtype", "result"), [(INT8, HALF), (INT8, INT8), (HALF, INT8)], ids=str)
def test_quantisation(dtype, result, per_column):
    scales = np.float32(2.0 ** (np.arange(70) % 2 * per_column))
    factors = scales.view(np.uint32).astype(np.uint64) | np.uint64((result is INT8) << 46)
    c = zeros(dtype=result.name)

    def prepare(matmul, factors_gm):
        matmul.set_quant_vector(factors_gm) if per_column else matmul.set_quant_scalar(int(factors[0]))

    simple(A, B, c, T, factors, dtype=dtype, c_type=result, prepare=prepare)
    np.testing.assert_array_equal(c, np.clip(A @ B * scales, *((-128, 127) if result is INT8 else (-1e4, 1e4))))


def test_hf32_drops_the_low_bits_of_inputs():
    a, b, results = np.full((16, 8), 1 + 2.0**-14), np.ones((8, 16)), []
    for enable in (False, True):
        results.append(zeros(16, 16))
        simple(a, b, results[-1], tiling(16, 16, 8), dtype=FLOAT, prepare=lambda m, on=enable: m.set_hf32(on))
    assert (results[0] == 8 + 2.0**-11).all() and (results[1] == 8).all()


def test_a_scalar_a_sums_the_columns_of_b():
    c = zeros(1, 70)
    simple(A, B, c, tiling(1, 70, 48), prepare=lambda matmul: matmul.set_tensor_a(2))
    np.testing.assert_array_equal(c[0], 2 * B.sum(0))


def test_a_vector_a_is_a_gemv():
    check_product(HALF, 1, 40, 300, tiling(1, 40, 300, (16, 32, 272), is_bias=1), formats=(CubeFormat.VECTOR, ND))


def test_rows_longer_than_one_copy_can_step():
    a, b, c = whole_numbers(1, 3, 66000), whole_numbers(2, 40, 16), zeros(3, 16)
    simple(a, b, c, tiling(3, 16, 40, k_a=66000), matmul_config=mm.get_normal_config(intrinsics_limit=True))
    np.testing.assert_array_equal(c, a[:, :40] @ b)


def test_a_sparse_b():
    a, values, c = whole_numbers(1, 20, 128), whole_numbers(2, 48, 64), zeros(20, 48, dtype=np.int32)
    first = np.random.default_rng(3).integers(0, 3, (48, 32))
    second = np.maximum(first, np.random.default_rng(4).integers(0, 3, (48, 32)))
    full = np.zeros((48, 32, 4), int)
    np.put_along_axis(full, np.stack([first, second + 1], -1), values.reshape(48, 32, 2), -1)
    nibbles = (first | second << 2).astype(np.uint8)
    index = np.ascontiguousarray((nibbles[:, 0::2] | nibbles[:, 1::2] << 4).reshape(48, 2, 8).transpose(1, 0, 2))

    def kernel(a_gm, b_gm, index_gm, c_gm):
        matmul = registered(tiling(20, 48, 128, (32, 32, 64)), INT8, matrix(INT8, is_trans=True, sparse=True), INT32)
        matmul.set_tensor_a(a_gm)
        matmul.set_tensor_b(b_gm, True)
        matmul.set_sparse_index(index_gm)
        matmul.iterate_all(c_gm)

    run(kernel, stored(a, INT8), stored(values, INT8), index, c)
    np.testing.assert_array_equal(c, a @ full.reshape(48, 128).T)


def test_callbacks_take_the_place_of_the_copies():
    c, calls = zeros(), []

    def copy_a(l1, gm, row, column, rows, columns, pitch, shift):
        source = gm[shift + row * 32 * pitch + column * 32 :]
        asc.data_copy(
            l1.reinterpret_cast(HALF), source, asc.Nd2NzParams(1, rows, columns, 0, pitch, -(-rows // 16) * 16, 1, 0)
        )

    def copy_out(gm, l0c, tile, *_):
        rows = tile.burst_len // 2  # a row of a fractal in L0C is two blocks
        calls.append((tile.cur_m, tile.cur_n, rows, tile.ori_n_size, tile.src_stride))
        params = asc.FixpipeParamsV220(tile.ori_n_size, rows, -(-rows // 16) * 16, tile.dst_stride, relu_en=True)
        asc.fixpipe(gm, l0c.reinterpret_cast(FLOAT), params)

    def prepare(matmul):
        matmul.set_user_def_info(48)
        matmul.set_self_define_data(48)

    simple(np.vstack([A[:1], A]), B, c, T, prepare=prepare, callbacks=mm.MatmulCallBackFunc(copy_out, copy_a))
    np.testing.assert_array_equal(c, np.maximum(A @ B, 0))
    assert calls == [(i, j, m, n, 0) for j, n in enumerate((32, 32, 6)) for i, m in enumerate((32, 8))]


def test_a_from_l1_and_c_into_the_users_l0c():
    a, b, c = A[:32], B[:, :32], zeros(32, 32)

    def kernel(a_gm, b_gm, c_gm):
        pipe, l1, l0c = asc.TPipe(), asc.TQue(asc.TPosition.A1, 1), asc.TQue(asc.TPosition.CO1, 1)
        pipe.init_buffer(l1, 1, 32 * 48 * 2)
        pipe.init_buffer(l0c, 1, 32 * 32 * 4)
        types = matrix(HALF, NZ, asc.TPosition.TSCM), HALF, matrix(FLOAT, NZ, asc.TPosition.CO1)
        matmul = registered(tiling(32, 32, 48, (32, 16, 32)), *types, pipe=pipe)
        held, tiles = l1.alloc_tensor(HALF), l0c.alloc_tensor(FLOAT)
        asc.data_copy(held, a_gm, 32 * 48)
        l1.enque(held)
        matmul.set_tensor_a(l1.deque(HALF))
        matmul.set_tensor_b(b_gm)
        for column in range(2):
            assert matmul.iterate(local_c_matrix=tiles[column * 32 * 16 :]).advance()
        l0c.enque(tiles)
        asc.fixpipe(c_gm, l0c.deque(FLOAT), asc.FixpipeParamsV220(32, 32, 32, 32))
        l1.free_tensor(held)
        l0c.free_tensor(tiles)

    run(kernel, stored(a, HALF, NZ), stored(b, HALF), c)
    np.testing.assert_array_equal(c, a @ b)


def test_objects_with_different_tilings_share_the_core_across_a_pipe_reset():
    c = zeros(3, 40, 70)

    def kernel(a_gm, b_gm, c_gm):
        pipe = asc.TPipe()
        objects = [registered(tiling(40, 70, 48, base, db_l0c=2), pipe=pipe) for base in ((16, 16, 16), (48, 32, 48))]
        for index, matmul in enumerate([*objects, objects[0]]):
            if index == 2:
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
                pipe.reset()
            matmul.set_tensor_a(a_gm)
            matmul.set_tensor_b(b_gm)
            matmul.iterate_all(c_gm[index * 40 * 70 :])
            matmul.end()

    run(kernel, stored(A, HALF), stored(B, HALF), c)
    np.testing.assert_array_equal(c, [A @ B] * 3)


#: The order in which each layout stores the axes B, N, G, rows and columns.
AXES = {LayoutMode.BSNGD: (0, 3, 1, 2, 4), LayoutMode.SBNGD: (3, 0, 1, 2, 4), LayoutMode.BNGS1S2: (0, 1, 2, 3, 4)}


@pytest.mark.parametrize("layout", list(AXES))
@pytest.mark.parametrize(("groups_b", "groups_c"), [(3, 3), (1, 3), (3, 1)], ids=["plain", "broadcast", "reduce"])
def test_batches_in_every_layout(layout, groups_b, groups_c):
    a, b = whole_numbers(1, 1, 2, 3, 20, 24), whole_numbers(2, 1, 2, groups_b, 40, 24)
    bias = whole_numbers(3, 1, 2, groups_c, 1, 40)
    expected = a @ b.swapaxes(-1, -2)
    expected = ((expected if groups_c == 3 else expected.sum(2, keepdims=True)) + bias).transpose(AXES[layout])
    c, axes = zeros(*expected.shape), {}
    for name, sizes in (("a", (1, 20, 2, 3, 24)), ("b", (1, 40, 2, groups_b, 24)), ("c", (1, 20, 2, groups_c, 40))):
        letters = ("b", "s1", "n", "g", "s2") if name == "c" else "bsngd"
        axes |= {f"{name}_layout_info_{letter}": size for letter, size in zip(letters, sizes, strict=True)}

    def kernel(a_gm, b_gm, bias_gm, c_gm):
        types = [matrix(dtype, layout=layout, is_trans=turned) for dtype, turned in ((HALF, 0), (HALF, 1), (FLOAT, 0))]
        matmul = registered(tiling(20, 40, 24, is_bias=1, **axes), *types)
        matmul.set_tensor_a(a_gm)
        matmul.set_tensor_b(b_gm, True)
        matmul.set_bias(bias_gm)
        matmul.set_batch_num(6, 2 * groups_b)
        matmul.iterate_batch(c_gm, False, 0, False)

    run(kernel, *(stored(x.transpose(AXES[layout]), HALF) for x in (a, b)), stored(bias, FLOAT), c)
    np.testing.assert_array_equal(c, expected)


def test_double_buffers_hide_the_loads():
    def cycles(buffers):
        doubled = dict.fromkeys(("db_l0a", "db_l0b"), buffers) | dict.fromkeys(("depth_a1", "depth_b1"), buffers)
        return check_product(HALF, 128, 256, 1024, tiling(128, 256, 1024, (128, 256, 64), **doubled)).cycles

    # The cube takes one 16 x 16 x 16 product a cycle.
    assert 128 * 256 * 1024 // 4096 < cycles(2) < 0.75 * cycles(1)
