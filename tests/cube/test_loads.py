"""Copies and loads, against layouts worked out element by element."""

import numpy as np
import pytest
from cube_support import P, at, contents, cube, numbers, nz, pack_nibbles, put, zn, zz
from hypothesis import assume, given
from hypothesis import strategies as st

import ascemu.lang as asc
from support import E, fence, findings, kinds, launch, ub


def loaded(source, position, count, issue):
    """What `issue(dst, src)` leaves at `position`, with `source` in L1."""
    padded, seen = np.pad(source.ravel(), (0, -source.size % 32)), []

    def kernel(gm):
        issue(at(position, gm.dtype), put(P.A1, gm, padded.nbytes))
        seen.append(contents(position, source.dtype, count))

    assert findings(cube(kernel, padded)) == []
    return seen[0]


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_nd_to_nz_places_every_element_and_pads_with_zeros(dtype):
    source, width, seen = numbers(2, 12, 50, dtype=dtype, limit=99), 32 // np.dtype(dtype).itemsize, []
    expected = np.full(400 * 32, 255, np.uint8).view(dtype)
    for matrix, row, column in np.ndindex(2, 8, -(-45 // width) * width):
        place = (matrix * 16 + row * 2 + column // width * 37) * width + column % width
        expected[place] = source[matrix, row, column] if column < 45 else 0

    def kernel(gm):
        asc.data_copy(at(P.A1, gm.dtype), gm, asc.Nd2NzParams(2, 8, 45, 600, 50, 37, 2, 16 * width))
        seen.append(contents(P.A1, dtype, expected.size))

    assert findings(cube(kernel, source)) == []
    assert seen[0].tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_nz_to_nd_from_ub(dtype):
    matrices, out = numbers(2, 16, 32, dtype=dtype), np.zeros((2, 5, 40), dtype)

    def kernel(source, z):
        tile = ub(source.dtype, 1024)
        asc.data_copy(tile, source, 1024)
        fence(E.MTE2_MTE3)
        asc.data_copy(z, tile, asc.Nz2NdParamsFull(2, 5, 32, 2, 16, 40, 200))

    assert findings(launch(kernel, np.stack([nz(m, width=16) for m in matrices]), out)) == []
    np.testing.assert_array_equal(out, np.pad(matrices[:, :5], [(0, 0), (0, 0), (0, 8)]))


@pytest.mark.parametrize("transpose", [False, True])
def test_2d_load_strides_and_gaps(transpose):
    source = numbers(6, 16, 16)
    params = asc.LoadData2DParams(start_index=1, repeat_times=3, src_stride=2, dst_gap=1, if_transpose=transpose)
    result = loaded(source, P.B2, 5 * 256, lambda dst, src: asc.load_data(dst, src, params)).reshape(5, 16, 16)
    np.testing.assert_array_equal(result[::2], [f.T if transpose else f for f in source[1::2]])
    assert np.isnan(result[1::2]).all()


def test_2d_load_from_gm_can_count_down():
    source, out = numbers(7, 256), np.zeros((3, 256), np.float16)

    def kernel(x, z):
        asc.load_data(at(P.A1), x, asc.LoadData2DParams(6, 3, 2, addr_mode=1))
        fence(E.MTE2_MTE3)
        asc.data_copy(z, at(P.A1), 768)

    assert findings(cube(kernel, source, out)) == []
    np.testing.assert_array_equal(out, source[[6, 4, 2]])


@pytest.mark.parametrize(("dtype", "side"), [(np.int8, 32), (np.float16, 16), (np.float32, 16)])
def test_transposed_load_turns_whole_squares(dtype, side):
    squares = numbers(4, side, side, dtype=dtype, limit=99)
    per_square, lanes = squares[0].nbytes // 512, 512 // squares.itemsize
    params = asc.LoadData2dTransposeParams(1, 2, src_stride=2, dst_gap=0, dst_frac_gap=1)
    source = np.stack([zz(square) for square in squares])
    result = loaded(source, P.A2, 2 * per_square * lanes, lambda d, s: asc.load_data_with_transpose(d, s, params))
    expected = np.stack([zz(square.T).reshape(per_square, lanes) for square in squares[1::2]], axis=1)
    np.testing.assert_array_equal(result, expected.ravel())


def test_transposed_load_of_int4():
    square = numbers(64, 64, dtype=np.int8)

    def issue(dst, src):
        tensors = dst.reinterpret_cast(asc.int4), src.reinterpret_cast(asc.int4)
        asc.load_data_with_transpose(*tensors, asc.LoadData2dTransposeParams(0, 1))

    np.testing.assert_array_equal(loaded(pack_nibbles(square), P.B2, 2048, issue), pack_nibbles(square.T).ravel())


def unrolled(image, pads, value, kernel, stride, dilation):
    """The window matrix of an (H, W, C) image, and the image as it lies in L1."""
    width = 32 // image.itemsize
    padded = np.pad(image, [pads[2:], pads[:2], (0, 0)], constant_values=value)
    reach = [(size - 1) * step + 1 for size, step in zip(kernel, dilation, strict=True)]
    groups = range(0, image.shape[2], width)
    rows = [
        np.concatenate(
            [
                padded[y : y + reach[0] : dilation[0], x : x + reach[1] : dilation[1], c : c + width].ravel()
                for c in groups
            ]
        )
        for y in range(0, padded.shape[0] - reach[0] + 1, stride[0])
        for x in range(0, padded.shape[1] - reach[1] + 1, stride[1])
    ]
    return np.array(rows), np.concatenate([image[..., c : c + width].ravel() for c in groups])


pairs = st.tuples(st.integers(1, 3), st.integers(1, 3))


@given(
    dtype=st.sampled_from([np.int8, np.float16, np.float32]),
    size=st.tuples(st.integers(4, 9), st.integers(4, 9)),
    blocks=st.integers(0, 2),
    tail=st.sampled_from([0, 4]),
    pads=st.tuples(*[st.integers(0, 2)] * 4),
    kernel=pairs,
    stride=pairs,
    dilation=st.tuples(st.integers(1, 2), st.integers(1, 2)),
)
def test_3d_load_unrolls_convolution_windows(dtype, size, blocks, tail, pads, kernel, stride, dilation):
    channels = blocks * 32 // np.dtype(dtype).itemsize + tail
    assume(channels)
    matrix, source = unrolled(numbers(*size, channels, dtype=dtype), pads, 9, kernel, stride, dilation)
    assume(matrix.size and zz(matrix).nbytes <= 65536)
    params = asc.LoadData3DParamsV2(
        pads,
        *size,
        channels,
        matrix.shape[1],
        len(matrix),
        0,
        0,
        *stride[::-1],
        *kernel[::-1],
        *dilation[::-1],
        False,
        9,
    )
    result = loaded(source, P.A2, zz(matrix).size, lambda dst, src: asc.load_data(dst, src, params))
    real = zz(np.ones_like(matrix)) == 1
    np.testing.assert_array_equal(result[real], zz(matrix)[real])


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(
    ("position", "transpose", "layout"), [(P.A2, False, zz), (P.A2, True, lambda part: zz(part.T)), (P.B2, False, zn)]
)
def test_3d_load_takes_part_of_an_nz_matrix(dtype, position, transpose, layout):
    matrix = numbers(64, 80, dtype=dtype, limit=99)
    params = asc.LoadData3DParamsV2((0, 0, 0, 0), 1, 64, 80, 48, 32, 16, 16, en_transpose=transpose)
    result = loaded(nz(matrix), position, 32 * 48, lambda dst, src: asc.load_data(dst, src, params))
    np.testing.assert_array_equal(result, layout(matrix[16:48, 16:64]))


@pytest.mark.parametrize("mode", [0, 1])
def test_3d_load_repeats_with_settings_from_registers(mode):
    matrix, picked = numbers(48, 48, limit=99), np.r_[0:16, 32:48]

    def issue(dst, src):
        asc.set_fmatrix(1, 48, (0, 0, 0, 0))
        asc.set_load_data_repeat(asc.LoadDataRepeatParam(repeat_time=2, repeat_stride=2, repeat_mode=mode))
        asc.load_data(dst, src, asc.LoadData3DParamsV2Pro(48, ext_config=16 << 16 | 16))

    expected = matrix[:16, picked] if mode else matrix[picked, :16]
    np.testing.assert_array_equal(loaded(nz(matrix), P.A2, 512, issue), zz(expected))


def test_3d_load_pads_with_the_registers_value():
    def issue(dst, src):
        asc.set_load_data_padding_value(2.5)
        params = asc.LoadData3DParamsV2((1, 0, 0, 0), 1, 15, 16, 16, 16, pad_value=7)
        asc.load_data(dst, src, params, is_set_padding=False)

    np.testing.assert_array_equal(loaded(np.ones(240, np.float16), P.A2, 256, issue), [2.5] * 16 + [1] * 240)


@pytest.mark.parametrize(("boundary", "fractals"), [(0, [1, 2]), (1024, [1, 0])])
def test_3d_load_wraps_at_the_boundary(boundary, fractals):
    source = numbers(3, 256)

    def issue(dst, src):
        asc.set_load_data_boundary(boundary)
        asc.load_data(dst, src[256:], asc.LoadData3DParamsV2((0, 0, 0, 0), 1, 32, 16, 16, 32))

    np.testing.assert_array_equal(loaded(source, P.A2, 512, issue), source[fractals].ravel())


@pytest.mark.parametrize(("position", "block"), [(P.A1, 16), (P.A2, 256)])
def test_fill_counts_each_memorys_blocks(position, block):
    params = asc.InitConstValueParams(repeat_times=2, block_num=2, dst_gap=1, init_value=1.5)
    result = loaded(np.full(96, np.nan, np.float16), position, 6 * block, lambda d, s: asc.init_const_value(d, params))
    np.testing.assert_array_equal(result, np.repeat([1.5, 1.5, np.nan] * 2, block))


@pytest.mark.parametrize(("mode", "numpy_mode"), [(1, "edge"), (3, "symmetric")])
def test_an_image_is_cropped_normalised_and_padded(mode, numpy_mode):
    image, out = numbers(6, 8, 4, dtype=np.uint8, limit=128), np.zeros((6, 6, 4), np.float16)

    def kernel(x, z):
        config = asc.AippParams(
            asc.half,
            asc.AippPaddingParams(mode),
            asc.AippSwapParams(is_swap_rb=True, is_swap_ax=True),
            dtc_params=asc.AippDataTypeConvParams(1, 2, 3, 4, 4, 4, 0.5, 0.25, 2),
            c_padding_params=asc.AippChannelPaddingParams(1, -1),
        )
        asc.set_aipp_functions(x, asc.AippInputFormat.XRGB8888_U8, config)
        asc.load_image_to_local(at(P.A1), asc.LoadImageToLocalParams(4, 3, 2, 1, 8, 2, 1, 0, 2))
        fence(E.MTE2_MTE3)
        asc.data_copy(z, at(P.A1), out.size)

    assert findings(cube(kernel, image, out)) == []
    colours = (image[1:4, 2:6, :0:-1] - np.array([5.0, 6, 7])) * [0.5, 0.25, 2]
    np.testing.assert_array_equal(out[..., :3], np.pad(colours, [(2, 1), (0, 2), (0, 0)], numpy_mode))
    assert (out[..., 3] == -1).all()


def test_an_image_in_int8_saturates_and_takes_a_constant_border():
    out = np.zeros((2, 3, 32), np.int8)

    def kernel(x, z):
        config = asc.AippParams(asc.int8, asc.AippPaddingParams(0, 9), dtc_params=asc.AippDataTypeConvParams(100))
        asc.set_aipp_functions(x, asc.AippInputFormat.YUV400_U8, config)
        asc.load_image_to_local(at(P.A1, asc.int8), asc.LoadImageToLocalParams(left_pad_size=1))
        fence(E.MTE2_MTE3)
        asc.data_copy(z, at(P.A1, asc.int8), out.size)

    assert findings(cube(kernel, np.array([0, 100, 227, 255], np.uint8), out)) == []
    assert out[..., 0].tolist() == [[9, -100, 0], [9, 127, 127]]
    assert not out[..., 1:].any()


@pytest.mark.parametrize(("relu", "expected"), [(False, []), (True, ["bad-argument"])])
def test_enhanced_parameters_are_warned_of_unless_default(relu, expected):
    x, z = numbers(16), np.zeros(16, np.float16)

    def kernel(x, z):
        asc.data_copy(at(P.A1), x, asc.DataCopyParams(1, 1), asc.DataCopyEnhancedParams(is_relu_in=relu))
        fence(E.MTE2_MTE3)
        asc.data_copy(z, at(P.A1), 16)

    assert kinds(cube(kernel, x, z)) == expected
    np.testing.assert_array_equal(z, x)
