"""The host's scratch sizes, worked out by hand from the vendor's rules, and the tilings' layout."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascemu.host import library_tiling as sizes
from ascemu.host.library_tiling import records


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (sizes.tmp_size("erf", 1024, 4), (12288, 768)),
        (sizes.tmp_size("erf", (2, 4), 2), (2048, 2048)),
        (sizes.tmp_size("sin", 1024, 4, reuse_source=True), (8192, 512)),
        (sizes.tmp_size("exp", 1024, 2), (16384, 1024)),
        (sizes.tmp_size("clamp", 256, 4), (256, 64)),
        (sizes.tmp_size("quant", 1001, 4), (2016, 512)),
        (sizes.tmp_size("log", 1024, 4), (0, 0)),
        (sizes.tmp_factor("lgamma", 2), (13, 0)),
        (sizes.power_tmp_size(128, 1, False, 4), (2816, 1536)),
        (sizes.softmax_tmp_size((2, 16, 32), 4), (13312, 416)),
        (sizes.softmax_flash_v2_tmp_size((16, 512), 4, 4, basic_block=True), (4608, 2304)),
        (sizes.rmsnorm_tmp_size((4, 8, 64), 2), (16512, 544)),
        (sizes.layernorm_tmp_size((2, 32, 16), 4), (12800, 704)),
        (sizes.reduce_tmp_size("max", (32, 136), 4, "RA"), (8704, 8704)),
        (sizes.topk_tmp_size(32, 2), (640, 640)),
        (sizes.broadcast_tmp_size((96, 1), (96, 96), 4), (3072, 256)),
        (sizes.dequant_tmp_size((128, 32)), (16800, 544)),
        (sizes.dequant_tmp_factor((128, 32)), (1, 104)),
        (sizes.antiquant_tmp_factor((64, 128), 128, False, True), (0, 17408)),
        (sizes.softmax_flash_tmp_size((8, 64), 2, is_update=True), (6144, 768)),
        (sizes.batchnorm_tmp_size((8, 4, 16), 4), (6656, 1280)),
        (sizes.groupnorm_tmp_size((2, 4, 3, 4), 4, 2), (1600, 448)),
        (sizes.reduce_xor_sum_tmp_size(200), (1200, 1200)),
    ],
)
def test_sizes(answer, expected):
    assert answer == expected


def test_tilings_have_the_sizes_that_kernels_assume():
    classes = records.SoftmaxTiling, records.RmsNormTiling, records.LayerNormTiling, records.TopkTiling
    assert [each.sizeof() for each in classes] == [64, 48, 104, 112]


@given(st.integers(1, 600), st.integers(1, 40), st.sampled_from([2, 4]), st.floats(0, 1))
def test_passes_cover_every_row_and_fit(rows, blocks, size, share):
    shape = 1, rows, 16 * blocks
    most, least = sizes.softmax_tmp_size(shape, size)
    scratch = least + int(share * (most - least))
    soft = sizes.softmax_tiling(shape, size, scratch)
    assert soft.split_m * soft.range_m + soft.tail_m == rows and soft.split_m * least <= scratch
    rms = sizes.rmsnorm_tiling(shape, size, 2 * scratch)
    assert rms.main_bs_length * rms.loop_round + rms.tail_bs_length == rows
    assert 4 * (rms.main_bsh_length * 4 // size + rms.main_bs_length_align) <= 2 * scratch


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: sizes.tmp_size("gamma", 8, 4), "must be one of"),
        (lambda: sizes.groupnorm_tmp_size((2, 5, 3, 4), 4, 2), "equal groups"),
        (lambda: sizes.batchnorm_tiling((8, 1, 12), 4, 4096), "whole 32-byte blocks"),
        (lambda: sizes.tmp_size("erf", 8, 8), "2 or 4"),
        (lambda: sizes.tmp_size("erf", (8, 0), 4), "at least 1"),
        (lambda: sizes.softmax_tiling((8, 64), 4, 543), "at least 544"),
        (lambda: sizes.rmsnorm_tiling((1, 8, 60), 4, 9999), "32-byte"),
        (lambda: sizes.layernorm_tmp_size((8, 64), 4), "3 axes"),
        (lambda: sizes.topk_tiling(40, 1, 1, 4), "multiple of 32"),
    ],
)
def test_bad_input(misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse()
