"""The host's Matmul tiling is legal, keeps what the user fixed, and fills the chip."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.host import matmul_tiling as mt

GM, UB, ND = mt.TPosition.GM, mt.TPosition.VECIN, mt.CubeFormat.ND
HALF, FLOAT, INT8, INT4, INT32 = (mt.DataType[f"DT_{name}"] for name in ("FLOAT16", "FLOAT", "INT8", "INT4", "INT32"))
BYTES = {HALF: 2, FLOAT: 4, INT8: 1, INT4: 0.5}
KIB = 1024


def tiler(m, n, k, dtype=HALF, *, kind=mt.MultiCoreMatmulTiling, c_in=GM, trans=(False, False), bias=False):
    api = kind(mt.PlatformAscendCManager.get_instance("Ascend910B1"))
    result = INT32 if BYTES[dtype] <= 1 else FLOAT
    api.set_a_type(GM, ND, dtype, trans[0])
    api.set_b_type(GM, ND, dtype, trans[1])
    api.set_c_type(c_in, ND, result)
    api.set_bias_type(GM, ND, result)
    api.enable_bias(bias)
    api.set_org_shape(m, n, k)
    api.set_shape(m, n, k)
    if kind is mt.MultiCoreMatmulTiling:
        api.set_dim(24)
    return api


def made(api):
    tiling = mt.TCubeTiling()
    assert api.get_tiling(tiling) == 0
    return tiling


def assert_legal(t, size, cores, l1=512 * KIB):
    """The rules of the API reference's page on TCubeTiling."""
    shares = [math.ceil(a / b) for a, b in ((t.m, t.single_core_m), (t.n, t.single_core_n), (t.k_a, t.single_core_k))]
    assert t.used_core_num == math.prod(shares) <= cores
    assert t.base_m % 16 == t.base_n % 16 == t.base_k * size % 32 == t.base_k % 16 == 0
    assert t.base_m * t.base_k * size * t.db_l0a <= 64 * KIB
    assert t.base_n * t.base_k * size * t.db_l0b <= 64 * KIB
    assert t.base_m * t.base_n * 4 * t.db_l0c <= 128 * KIB
    assert t.base_n * 4 * t.is_bias <= KIB
    assert t.depth_a1 / (t.step_m * t.step_k_a) in (1, 2)
    assert t.depth_b1 / (t.step_n * t.step_k_b) in (1, 2)
    assert (t.base_m * t.depth_a1 + t.base_n * t.depth_b1) * t.base_k * size + t.base_n * 4 * t.is_bias <= l1
    assert t.step_m == 1 or t.step_k_a * t.base_k >= t.single_core_k
    assert t.step_n == 1 or t.step_k_b * t.base_k >= t.single_core_k
    rounds = sorted(math.ceil(t.single_core_k / (t.base_k * step)) for step in (t.step_k_a, t.step_k_b))
    assert rounds[1] % rounds[0] == 0


sizes = st.integers(1, 300) | st.integers(1, 20000)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    sizes,
    sizes,
    sizes,
    st.sampled_from(list(BYTES)),
    st.integers(1, 48),
    st.lists(st.booleans(), min_size=5, max_size=5),
)
def test_every_tiling_is_legal(m, n, k, dtype, cores, switches):
    trans_a, trans_b, bias, in_ub, small_l1 = switches
    api = tiler(m, n, k, dtype, c_in=UB if in_ub else GM, trans=(trans_a and dtype != INT4, trans_b), bias=bias)
    api.set_dim(cores)
    api.set_buffer_space(40 * KIB if small_l1 else -1)
    tiling = made(api)
    assert_legal(tiling, BYTES[dtype], cores, (40 if small_l1 else 512) * KIB)
    assert (tiling.m, tiling.n, tiling.k_a, tiling.k_b, tiling.single_core_k) == (m, n, k, k, k)
    assert not in_ub or 2 * tiling.base_m * tiling.base_n * 4 <= 192 * KIB


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1000, 20000), st.integers(1000, 20000), st.sampled_from([20, 24, 40, 48]))
def test_a_large_product_fills_the_chip(m, n, cores):
    api = tiler(m, n, 512)
    api.set_dim(cores)
    tiling = made(api)
    assert m * n / (cores * tiling.single_core_m * tiling.single_core_n) >= 0.6


def test_a_large_half_product_gets_the_recommended_block():
    t = made(tiler(4096, 6144, 4096))
    assert (t.used_core_num, t.base_m, t.base_n, t.base_k, t.db_l0a, t.db_l0b) == (24, 128, 256, 64, 2, 2)


def test_what_the_user_fixed_is_kept():
    api = tiler(2558, 2045, 384)
    api.set_single_shape(640, 512, -1)
    api.set_fix_split(80, 64, 128)
    api.set_traverse(mt.MatrixTraverse.FIRSTN)
    api.set_double_buffer(False, True, False, False)
    t = made(api)
    assert (t.single_core_m, t.single_core_n, t.base_m, t.base_n, t.base_k) == (640, 512, 80, 64, 128)
    assert (t.iterate_order, t.db_l0a, t.db_l0b, t.db_l0c) == (1, 1, 2, 1)
    assert (api.get_core_num(), api.get_single_shape(), api.get_base_k()) == ((24, 4, 4), (640, 512, 384), 128)


def test_ranges_and_alignments_are_kept():
    api = tiler(3000, 3000, 1000)
    api.set_single_range(-1, 700, -1, 1000, -1, -1)
    api.set_align_split(96, -1, -1)
    api.set_split_range(64, -1, 32, -1, 144, -1)
    t = made(api)
    assert t.single_core_m >= 1000 and t.single_core_m % 96 == 0 and t.single_core_n <= 700
    assert t.base_m <= 64 and t.base_n >= 144 and t.base_k <= 32


def test_k_is_cut_only_when_allowed():
    api = tiler(16, 16, 1024)
    assert made(api).used_core_num == 1
    api.enable_multi_core_split_k(True)
    tiling = made(api)
    assert (tiling.used_core_num, tiling.single_core_k) == (16, 64)


def test_a_batch_is_not_cut_over_cores():
    api = tiler(64, 128, 32)
    api.set_batch_info_for_normal(2, 4, 64, 128, 32)
    api.set_batch_num(4)
    t = made(api)
    assert (t.used_core_num, t.batch_num, t.a_layout_info_b, t.c_layout_info_b, t.c_layout_info_s2) == (1, 4, 2, 4, 128)


def test_n_buffer_33_holds_all_of_a_in_three_by_three_blocks():
    api = tiler(256, 512, 192, kind=mt.MatmulApiTiling)
    api.set_matmul_config_params(schedule_type_in=mt.ScheduleType.N_BUFFER_33)
    t = made(api)
    assert t.step_m <= 3 and t.step_k_a <= 3 and t.step_m * t.base_m >= 256 and t.step_k_a * t.base_k >= 192


@pytest.mark.parametrize(
    ("bad", "good", "reason"),
    [
        (lambda t: t.set_fix_split(256, 256), lambda t: t.set_fix_split(256, 128), "bytes of L0C"),
        (lambda t: t.set_fix_split(16, 272), lambda t: t.set_fix_split(16, 256), "the bias"),
        (lambda t: t.set_fix_split(256, 16, 256), lambda t: t.set_fix_split(256, 16, 128), "do not fit L0A"),
        (lambda t: t.set_fix_split(528), lambda t: t.set_fix_split(512), "singleCoreM is only 512"),
        (lambda t: t.set_buffer_space(1000), lambda t: t.set_buffer_space(2000), r"L1 \(1000\)"),
        (lambda t: t.set_b_type(GM, ND, mt.DataType.DT_DOUBLE), lambda t: t.set_b_type(GM, ND, INT8), "DT_DOUBLE"),
        (lambda t: t.set_batch_num(1), lambda t: t.set_batch_info_for_normal(2, 3, 512, 512, 512), "a batch needs"),
    ],
)
def test_an_impossible_request_says_why(bad, good, reason):
    api, tiling = tiler(512, 512, 512, kind=mt.MatmulApiTiling, bias=True), mt.TCubeTiling()
    bad(api)
    with pytest.warns(mt.TilingWarning, match=reason) as caught:
        assert api.get_tiling(tiling) == -1
    assert caught[0].filename == __file__ and tiling == mt.TCubeTiling()
    api = tiler(512, 512, 512, kind=mt.MatmulApiTiling, bias=True)
    good(api)
    assert api.get_tiling(tiling) == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda t: t.set_shape(0, 1, 1),
        lambda t: t.set_org_shape(1, 2**31, 1),
        lambda t: t.set_dim(-1),
        lambda t: t.set_fix_split(24, 16),
        lambda t: t.set_buffer_space(512 * KIB),
        lambda t: t.set_buffer_space(-1, 64 * KIB) or t.set_buffer_space(-1, 128 * KIB),
        lambda t: t.get_tiling(mt.TCubeTiling()),
    ],
)
def test_a_bad_setting_is_refused_at_its_line(call):
    api = mt.MultiCoreMatmulTiling()
    with pytest.warns(mt.TilingWarning) as caught:
        assert call(api) == -1
    assert caught[0].filename == __file__ and api.failure


def test_the_platform_keeps_256_bytes_of_l1_and_of_ub():
    platform = mt.PlatformAscendCManager.get_instance("Ascend910B1")
    assert (platform.l1_bytes, platform.ub_bytes, platform.l0c_bytes) == (524032, 196352, 128 * KIB)
    assert mt.MatmulApiTiling(platform).set_buffer_space(524032, 128 * KIB, 196352) == 0


def test_one_core_is_used_until_more_are_allowed():
    api = mt.MultiCoreMatmulTiling()
    api.set_shape(4096, 4096, 64)
    assert made(api).used_core_num == 1
    api.set_dim(64)
    assert made(api).used_core_num == 64


def test_a_fixed_share_is_taken_as_given_and_no_other_axis_is_cut():
    api = tiler(512, 1024, 512)
    api.set_single_shape(600, -1, -1)
    t = made(api)
    assert (t.used_core_num, t.single_core_m, t.single_core_n) == (24, 600, 1024)


@pytest.mark.filterwarnings("ignore::ascemu.host.matmul_tiling.TilingWarning")
@pytest.mark.parametrize(
    ("shape", "cores", "tile", "result"),  # as the vendor's tiler answers
    [
        ((512, 1024, 512), 24, (128, 128), -1),
        ((512, 1024, 512), 24, (64, 128), 0),
        ((512, 1024, 512), 16, (128, 128), 0),
        ((187, 4096, 1024), 24, (128, 256), 0),
        ((1482, 256, 1024), 4, (128, 256), 0),
    ],
)
def test_a_fixed_tile_must_fit_the_share_that_is_chosen_without_it(shape, cores, tile, result):
    api = tiler(*shape)
    api.set_dim(cores)
    api.set_fix_split(*tile)
    assert api.get_tiling(mt.TCubeTiling()) == result


def test_without_a_shape_a_fixed_tile_is_cut_down_to_the_matrices():
    api = mt.MultiCoreMatmulTiling()
    api.set_dim(8)
    api.set_org_shape(32, 128, 64)
    api.set_fix_split(128, 128)
    assert made(api).base_m == 32


def test_a_refused_tile_is_not_kept():
    api = tiler(512, 512, 512, kind=mt.MatmulApiTiling)
    api.set_fix_split(-1, 64)
    with pytest.warns(mt.TilingWarning, match="baseM is 24"):
        api.set_fix_split(24, 32)
    assert made(api).base_n == 64


@pytest.mark.filterwarnings("ignore::ascemu.host.matmul_tiling.TilingWarning")
@pytest.mark.parametrize(("dtype", "multiple"), [(FLOAT, 8), (HALF, 16), (INT8, 32), (INT4, 64)])
def test_a_fixed_k_must_fill_32_bytes_of_a(dtype, multiple):
    api = tiler(512, 512, 512, dtype)
    assert [api.set_fix_split(-1, -1, size) for size in (multiple // 2, multiple)] == [-1, 0]


@pytest.mark.parametrize(("later", "share"), [(-1, 128), (0, 128), (64, 64)])
def test_only_a_positive_size_replaces_a_fixed_share(later, share):
    api = tiler(512, 512, 512)
    assert api.set_single_shape(128, 128) == api.set_single_shape(later, 256) == 0
    assert made(api).single_core_m == share


@pytest.mark.parametrize(("later", "limit"), [(-1, 64), (32, 32)])
def test_minus_one_leaves_a_memory_as_it_was_limited(later, limit):
    api = tiler(4096, 4096, 4096)
    assert api.set_buffer_space(64 * KIB) == api.set_buffer_space(later * KIB if later > 0 else later) == 0
    t = made(api)
    assert_legal(t, 2, 24, limit * KIB)
    assert (t.base_m * t.depth_a1 + t.base_n * t.depth_b1) * t.base_k * 2 > limit * KIB // 2


@pytest.mark.parametrize("forgotten", [True, False])
def test_config_params_replace_the_order_of_traversal_even_with_none(forgotten):
    def order(traverse):
        api = tiler(512, 512, 512, kind=mt.MatmulApiTiling)
        api.set_traverse(traverse)
        if forgotten:
            api.set_matmul_config_params(1)
        return made(api).iterate_order

    assert (order(mt.MatrixTraverse.FIRSTM) == order(mt.MatrixTraverse.FIRSTN)) == forgotten


def test_options_that_this_chip_ignores_are_accepted():
    plain, api = tiler(512, 512, 512), tiler(512, 512, 512)
    api.set_matmul_config_params(1, True, en_vec_nd2nz=True)
    assert api.set_bias_type(GM, ND, mt.DataType.DT_BF16) == 0
    assert made(api) == made(plain)


def test_another_chips_mode_is_refused_by_name():
    with pytest.raises(NotEmulated, match="MXMODE"):
        mt.MatmulApiTiling().set_mad_type(mt.MatrixMadType.MXMODE)


def test_the_struct_has_the_layout_of_ascend_c():
    raw = mt.TCubeTiling(used_core_num=2, base_k=64, step_k_a=3, batch_num=7).pack()
    assert (len(raw), raw[0], raw[10 * 4], raw[26 * 4], raw[48 * 4]) == (200, 2, 64, 3, 7)
