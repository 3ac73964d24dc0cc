"""What the vendor's implementation narrows, ignores and leaves behind in the copies and the cube's calls."""

import copy
from pathlib import Path

import attrs
import numpy as np
import pytest
from cube_support import P, at, contents, cube, multiply, numbers, nz, put, store

import ascemu.lang as asc
from ascemu.lang.calling.origin import here
from ascemu.lang.memory import forms
from support import E, fence, findings, kinds, launch, only, ub

ROWS, EXT, NONE = asc.DataCopyParams, asc.DataCopyExtParams, asc.DataCopyPadParams()
SOURCE = np.arange(1, 2049)


def in_ub(move, dtype=np.float32, count=256):
    """The start of UB after `move(tensor, gm)`, when it held zeros before, and the launch."""
    seen = []

    def kernel(x):
        tensor = asc.LocalTensor(x.dtype, P.VECIN, 0)
        asc.duplicate(tensor.reinterpret_cast(asc.int32), 0, 8192)
        fence()
        move(tensor, x)
        seen.append(contents(P.VECIN, dtype, count))

    result = launch(kernel, SOURCE.astype(dtype))
    return seen[0], result


def load_image(z, width):
    asc.set_aipp_functions(z.reinterpret_cast(asc.uint8), asc.AippInputFormat.YUV400_U8, asc.AippParams(asc.int8))
    asc.load_image_to_local(at(P.A1, asc.int8), asc.LoadImageToLocalParams(width))


def severities(result):
    return [finding.severity for finding in findings(result)]


@pytest.mark.parametrize(
    ("move", "extra", "words"),
    [
        (lambda t, x, more: asc.data_copy(t, x, 8 + more), 8 << 16, "blockLen is 65537"),
        (lambda t, x, more: asc.data_copy(t, x, 8 + more), 1 << 32, "count is 4294967304"),
        (lambda t, x, more: asc.data_copy(t, x, ROWS(1 + more, 1)), 4096, "blockCount is 4097"),
        (lambda t, x, more: asc.data_copy(t, x, ROWS(2, 1, 0, more)), 1 << 16, "dstStride is 65536"),
        (lambda t, x, more: asc.data_copy_pad(t, x, ROWS(1, 32 + more), NONE), 1 << 16, "blockLen is 65568"),
        (lambda t, x, more: asc.data_copy_pad(t, x, EXT(1, 32 + more), NONE), 1 << 21, "21 bits"),
        (lambda t, x, more: asc.data_copy_pad(t, x, EXT(1, 32), asc.DataCopyPadParams(True, more)), 256, "leftPadding"),
        (lambda t, x, more: asc.data_copy(t, x, asc.Nd2NzParams(1, 2, 16, 0, 16 + more, 4, 2)), 1 << 16, "srcDValue"),
    ],
)
def test_a_size_that_does_not_fit_is_narrowed(move, extra, words):
    (wanted, twin), (got, result) = (in_ub(lambda t, x, more=more: move(t, x, more)) for more in (0, extra))
    assert not findings(twin) and wanted.any()
    np.testing.assert_array_equal(got, wanted)
    assert kinds(result) == ["narrowing"] and words in only(result, "narrowing").message


@pytest.mark.parametrize(
    "call",
    [
        lambda z, more: asc.data_copy(at(P.A1, z.dtype), z, asc.Nd2NzParams(1, 2, 8, 0, 8 + more, 2, 1)),
        lambda z, more: asc.load_data(at(P.A2), at(P.A1), asc.LoadData2DParams(more)),
        lambda z, more: asc.load_data(at(P.A2), at(P.A1), asc.LoadData3DParamsV2((0,) * 4, 1, 16 + more, 16, 16, 16)),
        lambda z, more: asc.load_data_with_transpose(at(P.A2), at(P.A1), asc.LoadData2dTransposeParams(more)),
        lambda z, more: asc.init_const_value(at(P.A1), asc.InitConstValueParams(1, 1 + more)),
        lambda z, more: asc.mmad(at(P.CO1, z.dtype), at(P.A2), at(P.B2), asc.MmadParams(16, 16, 16 + more)),
        lambda z, more: asc.fixpipe(z, at(P.CO1, z.dtype), asc.FixpipeParamsV220(16, more, 16, 16)),
        lambda z, more: asc.data_copy(at(P.C2, z.dtype), at(P.C1, z.dtype), ROWS(1, 1 + more)),
        lambda z, more: asc.data_copy(z, at(P.CO1, z.dtype), asc.DataCopyCO12DstParams(16, more, 32, 16)),
        lambda z, more: load_image(z, 2 + more),
        lambda z, more: asc.set_fixpipe_nz2nd_flag(1, 1, 1 + more),
        lambda z, more: asc.set_load_data_repeat(asc.LoadDataRepeatParam(1, more)),
    ],
)
def test_the_cubes_calls_narrow_too(call):
    found = [kinds(cube(lambda z, more=more: call(z, more), np.zeros(1024, np.float32))) for more in (0, 1 << 16)]
    assert found == [[], ["narrowing"]]


@pytest.mark.parametrize(
    ("move", "extra"),
    [
        (lambda z, t, more: asc.data_copy_pad(z, t, EXT(1 + more, 64)), 4096),
        (lambda z, t, more: asc.data_copy(z, t, asc.Nz2NdParamsFull(1, 1 + more, 16, 1, 1, 16, 1)), 1 << 16),
    ],
)
def test_stores_narrow_too(move, extra):
    def kernel(z, more):
        tensor = ub(z.dtype, 256)
        asc.duplicate(tensor, 1, 256)
        fence()
        move(z, tensor, more)

    for more, expected in ((0, []), (extra, ["narrowing"])):
        out = np.zeros(32, np.float32)
        assert kinds(launch(lambda z, more=more: kernel(z, more), out)) == expected
        assert out.tolist() == [1] * 16 + [0] * 16


def test_a_gap_in_ub_may_have_32_bits():
    got, result = in_ub(lambda t, x: asc.data_copy_pad(t, x, EXT(1, 32, 0, 70000), NONE))
    assert got[:9].tolist() == [*range(1, 9), 0] and not findings(result)


def test_a_count_of_int4_is_taken_for_bytes():
    got, result = in_ub(lambda t, x: asc.data_copy(*(each.reinterpret_cast(asc.int4) for each in (t, x)), 32), np.int8)
    assert got[:33].tolist() == [*range(1, 33), 0] and not findings(result)


@pytest.mark.parametrize(
    ("prepare", "padding"),
    [
        (lambda t, x: asc.set_pad_value(7, P.VECOUT), 7),
        (lambda t, x: asc.set_pad_value(1.0, dtype=asc.float32), 0x3F800000),
        (lambda t, x: asc.data_copy_pad(t[64:], x, EXT(1, 32), asc.DataCopyPadExtParams(x.dtype, True, 0, 0, 5)), 5),
        (lambda t, x: asc.data_copy_pad(t[64:], x, EXT(1, 32), asc.DataCopyPadExtParams(x.dtype, False, 0, 0, 5)), -1),
    ],
)
def test_the_pad_register_holds_the_bits_that_were_last_put_there(prepare, padding):
    def move(tensor, x):
        prepare(tensor, x)
        asc.data_copy_pad(tensor, x, EXT(1, 20), asc.DataCopyPadParams(False, 0, 3))

    assert in_ub(move, np.int32)[0][:8].tolist() == [1, 2, 3, 4, 5, *[padding] * 3]


@pytest.mark.parametrize(("value", "got", "expected"), [(0, 0, []), (-1, -1, ["warning"]), (3, 3 << 32 | 3, ["error"])])
def test_both_halves_of_a_64_bit_padding_are_the_low_half(value, got, expected):
    padding = asc.DataCopyPadExtParams(asc.int64, True, 0, 1, value)
    row, result = in_ub(lambda t, x: asc.data_copy_pad(t, x, EXT(1, 24), padding), np.int64)
    assert row[:4].tolist() == [1, 2, 3, got] and severities(result) == expected


@pytest.mark.parametrize(
    ("right", "count", "expected"), [(0, 8, ["warning"]), (0, 5, []), (3, 8, []), (0, 16, ["error"])]
)
def test_the_filler_after_a_short_row_is_followed(right, count, expected):
    def kernel(x, z):
        row, doubled = ub(x.dtype, 16, 16)
        asc.data_copy_pad(row, x, EXT(1, 20), asc.DataCopyPadExtParams(x.dtype, True, 0, right, 1))
        fence(E.MTE2_V)
        asc.muls(doubled, row, 2, count)
        fence(E.V_MTE3)
        asc.data_copy_pad(z, doubled, EXT(1, count * 4))

    z = np.zeros(count, np.float32)
    result = launch(kernel, SOURCE.astype(np.float32), z)
    assert z[:8].tolist() == [2, 4, 6, 8, 10, 2, 2, 2][:count] and severities(result) == expected
    assert expected != ["warning"] or "data_copy_pad(row" in only(result, "uninitialized").sites[1].text


@pytest.mark.parametrize(
    ("dtype", "width", "row_stride"), [(np.float32, 16, 2), (np.int32, 8, 1), (np.float16, 16, 1), (np.int8, 32, 1)]
)
def test_a_vector_core_cuts_float32_into_strips_of_16(dtype, width, row_stride):
    params = asc.Nd2NzParams(1, 3, 64, 0, 70, 3 * row_stride, row_stride, 0)
    got, result = in_ub(lambda t, x: asc.data_copy(t, x, params), dtype, 192)
    matrix = SOURCE[:210].astype(dtype).reshape(3, 70)[:, :64]
    np.testing.assert_array_equal(got, matrix.reshape(3, -1, width).transpose(1, 0, 2).ravel())
    assert not findings(result)


@pytest.mark.parametrize(
    ("fields", "words", "start"),
    [
        ({}, None, [*range(1, 17)]),
        ({"d_value": 5}, None, [1, 2, 3, 4, 5, 1, 1, 1, 9, 10, 11, 12, 13, 9, 9, 9]),
        ({"dst_nz_n_stride": 2}, "puts rows 1 apart", [*range(1, 17)]),
        ({"src_nd_matrix_stride": 16, "dst_nz_matrix_stride": 8}, "one matrix", [*[0] * 8, *range(17, 25)]),
        ({"n_value": 256, "d_value": 4}, "after the first 255", [1, 2, 3, 4, 1, 1, 1, 1, 9, 10, 11, 12, 9, 9, 9, 9]),
    ],
)
def test_a_vector_cores_nd_to_nz_departs_from_the_reference(fields, words, start):
    params = attrs.evolve(asc.Nd2NzParams(1, 2, 8, 0, 8, 2, 1, 0), **fields)
    got, result = in_ub(lambda t, x: asc.data_copy(t, x, params), np.int32, 16)
    assert got.tolist() == start
    assert [words in finding.message for finding in findings(result)] == [True] * bool(words)


@pytest.mark.parametrize(("columns", "expected"), [(32, []), (21, ["warning"])])
def test_nz_to_nd_stores_a_short_last_strip(columns, expected):
    matrix, out = numbers(16, 32), np.zeros((16, 32), np.float16)

    def kernel(source, z):
        tile = ub(source.dtype, 512)
        asc.data_copy(tile, source, 512)
        fence(E.MTE2_MTE3)
        asc.data_copy(z, tile, asc.Nz2NdParamsFull(1, 16, columns, 1, 16, 32, 1))

    assert severities(launch(kernel, nz(matrix), out)) == expected
    np.testing.assert_array_equal(out, matrix * (np.arange(32) < columns))


@pytest.mark.parametrize("given", [0, 1])
@pytest.mark.parametrize(
    ("from_l1", "record", "field"),
    [
        (True, asc.LoadData2DParams, "addr_mode"),
        (False, asc.LoadData2DParams, "addr_mode"),
        (False, asc.LoadData2DParams, "if_transpose"),
        (True, asc.LoadData2dTransposeParams, "addr_mode"),
    ],
)
def test_a_load_ignores_what_its_instruction_lacks(from_l1, record, field, given):
    source, seen, turned = numbers(3, 16, 16), [], record is asc.LoadData2dTransposeParams

    def kernel(x):
        load = asc.load_data_with_transpose if turned else asc.load_data
        load(at(P.A2), put(P.A1, x, 1536) if from_l1 else x, record(1, 2, 1, **{field: given}))
        seen.append(contents(P.A2, np.float16, 512))

    assert severities(cube(kernel, source)) == ["warning"] * given
    np.testing.assert_array_equal(seen[0], (source[1:].transpose(0, 2, 1) if turned else source[1:]).ravel())


def as_int4(tensor):
    return tensor.reinterpret_cast(asc.int4)


def load_2d(dst, src, **fields):
    asc.load_data(dst, src, asc.LoadData2DParams(1, 2, 1, **fields))


def load_3d(x, **fields):
    asc.load_data(at(P.A2), put(P.A1, x, 1536), asc.LoadData3DParamsV2((0,) * 4, 1, 32, 16, 16, 32, **fields))


def load_sparse(x, **fields):
    weights, params = put(P.B1, x, 1536).reinterpret_cast(asc.int8), asc.LoadData2DParams(0, 2, **fields)
    asc.load_data_with_sparse(at(P.B2, asc.int8), weights, at(P.B1, asc.uint8), params)


@pytest.mark.parametrize(
    ("load", "position", "fields"),
    [
        (lambda x, **given: load_2d(at(P.A1), x, **given), P.A1, {"if_transpose": True}),
        (lambda x, **given: load_2d(at(P.A2, asc.int4), as_int4(put(P.A1, x, 1536)), **given), P.A2, {"addr_mode": 1}),
        (lambda x, **g: load_2d(at(P.B2, asc.int4), as_int4(put(P.B1, x, 1536)), **g), P.B2, {"if_transpose": True}),
        (load_3d, P.A2, {"en_small_k": True}),
        (load_sparse, P.B2, {"src_stride": 2}),
        (load_sparse, P.B2, {"dst_gap": 1}),
        (load_sparse, P.B2, {"if_transpose": True}),
        (load_sparse, P.B2, {"addr_mode": 1}),
    ],
)
def test_the_other_loads_ignore_fields_too(load, position, fields):
    seen = []

    def kernel(x, given):
        load(x, **given)
        seen.append(contents(position, np.float16, 512))

    found = [severities(cube(lambda x, given=given: kernel(x, given), numbers(768))) for given in ({}, fields)]
    assert found == [[], ["warning"]] and not np.isnan(seen[0]).any()
    np.testing.assert_array_equal(*seen)


@pytest.mark.parametrize(
    "field", [None, "fm_offset", "en_ssparse", "en_winograd_a", "en_winograd_b", "clip_relu_pre", "elt_wise_op"]
)
def test_a_product_and_its_copy_ignore_the_fields_of_other_chips(field):
    a, b, out = numbers(16, 16), numbers(16, 16, seed=1), np.zeros((16, 16), np.float32)

    def marked(record):
        return attrs.evolve(record, **{field: 1}) if field in attrs.fields_dict(type(record)) else record

    def finish(c, z):
        asc.data_copy(z, c, marked(asc.DataCopyCO12DstParams(16, 16, 32, 16)))

    result = multiply(a, b, finish, out, params=marked(asc.MmadParams(16, 16, 16)))
    assert severities(result) == ["warning"] * bool(field)
    np.testing.assert_array_equal(out, a.astype(np.float32) @ b)


@pytest.mark.parametrize("cleared", [True, False])
def test_a_new_pipe_clears_the_padding_and_the_boundary_of_3d_loads(cleared):
    source, seen = np.arange(1, 769).astype(np.float16), []

    def kernel(x):
        asc.set_load_data_padding_value(2.5)
        asc.set_load_data_boundary(1024)
        if cleared:
            asc.TPipe()
        params = asc.LoadData3DParamsV2((1, 0, 0, 0), 1, 31, 16, 16, 32)
        asc.load_data(at(P.A2), put(P.A1, x, 1536)[256:], params, is_set_padding=False)
        seen.extend(contents(P.A2, np.float16, 512)[[0, 16, 16 + 256]])

    assert not findings(cube(kernel, source))
    assert seen == ([0, 257, 513] if cleared else [2.5, 257, 1])


@pytest.mark.parametrize("enabled", [True, False])
def test_a_new_pipe_leaves_hf32(enabled):
    a, out = np.full((16, 8), 1 + 2**-14, np.float32), np.zeros((16, 16), np.float32)

    def kernel(left, right, z):
        asc.set_hf32_mode(enabled)
        asc.TPipe()
        asc.mmad(at(P.CO1, z.dtype), put(P.A2, left, 512), put(P.B2, right, 512), asc.MmadParams(16, 16, 8))
        asc.set_hf32_mode(False)
        fence()
        store(z, at(P.CO1, z.dtype), 16, 16)

    assert not findings(cube(kernel, a, np.ones(128, np.float32), out))
    assert (out == (8 if enabled else 8 + 2**-11)).all()


@pytest.mark.parametrize(("address", "expected"), [(0, []), (64, ["error"])])
def test_an_mmad_of_int4_takes_its_bias_from_address_0(address, expected):
    out = np.zeros((16, 16), np.int32)

    def kernel(zeros, bias, z):
        a, b = (put(position, zeros, 512).reinterpret_cast(asc.int4) for position in (P.A2, P.B2))
        asc.data_copy(at(P.C2, asc.int32), put(P.C1, bias, 128), 32)
        fence()
        params = asc.MmadParams(16, 16, 64, cmatrix_init_val=False)
        asc.mmad(at(P.CO1, asc.int32), a, b, at(P.C2, asc.int32, address), params)
        fence()
        store(z, at(P.CO1, asc.int32), 16, 16)

    assert severities(cube(kernel, np.zeros(512, np.uint8), np.arange(32, dtype=np.int32), out)) == expected
    np.testing.assert_array_equal(out, np.tile(np.arange(16), (16, 1)))


@pytest.mark.parametrize("field", ["is_bias", "k_direction_align", "unit_flag"])
def test_a_sparse_mmad_starts_from_zero_whatever_it_ignores(field):
    out, ignored = np.ones((16, 16), np.int32), field in forms.MMAD_SPARSE.ignores

    def kernel(zeros, z):
        b = at(P.B2, asc.int8)
        asc.load_data_with_sparse(b, put(P.B1, zeros, 512), at(P.B1, asc.uint8), asc.LoadData2DParams())
        params = asc.MmadParams(16, 16, 64, **{field: ignored})
        asc.mmad_with_sparse(at(P.CO1, asc.int32), put(P.A2, zeros, 1024), b, params)
        fence()
        store(z, at(P.CO1, asc.int32), 16, 16)

    assert severities(cube(kernel, np.zeros(1024, np.int8), out)) == ["warning"] * ignored and not out.any()


def scales(factor):
    return np.full(16, np.float32(factor).view(np.uint32), np.uint64)


@pytest.mark.parametrize(("between", "factor"), [(False, 2), (True, 3)])
def test_a_fixpipe_with_scales_overwrites_the_fixpipe_buffer(between, factor):
    a, b, out = numbers(16, 32, dtype=np.int8), numbers(32, 16, dtype=np.int8), np.zeros((2, 16, 16), np.float16)
    mode = asc.QuantModes.VDEQF16

    def finish(c, doubling, tripling, z):
        table = at(P.C2PIPE2GM, asc.uint64)
        asc.data_copy(table, put(P.A1, doubling, 128), 16)
        asc.set_fix_pipe_config(table)
        if between:
            asc.fixpipe(z[256:], c, put(P.A1, tripling, 128, 128), asc.FixpipeParamsV220(16, 16, 16, 16, mode))
        asc.set_fixpipe_nz2nd_flag(1, 1, 1)
        asc.data_copy(z, c, asc.DataCopyCO12DstParams(16, 16, 16, 16, mode, nz2nd_en=True))

    assert not findings(multiply(a, b, finish, scales(2), scales(3), out))
    np.testing.assert_array_equal(out[0], (factor * (a.astype(int) @ b)).astype(np.float16))


def registers():
    file = here()[0].registers
    return {"pad_value": file.pad_value} | {name: copy.copy(value) for name, value in vars(file.cube).items()}


def scaled(dst, mode, *tensor, layout=asc.CO2Layout.ROW_MAJOR):
    params = asc.FixpipeParamsV220(16, 16, 16, 16, asc.QuantModes[mode], 1)
    asc.fixpipe(dst, at(P.CO1, asc.int32), *tensor, params, asc.FixpipeConfig(layout))


@pytest.mark.parametrize(
    ("form", "call"),
    [
        (forms.PADDED_LOAD, lambda z: asc.data_copy_pad(ub(z.dtype, 16), z, EXT(1, 32), asc.DataCopyPadParams(True))),
        (forms.ND_TO_NZ, lambda z: asc.data_copy(at(P.A1), z, asc.Nd2NzParams(1, 2, 8, 0, 8, 2, 1))),
        (
            forms.LOAD_3D,
            lambda z: asc.load_data(
                at(P.A2), at(P.A1), asc.LoadData3DParamsV2((0,) * 4, 1, 16, 16, 16, 16, pad_value=1)
            ),
        ),
        (forms.FIXPIPE_TO_GM, lambda z: scaled(z, "DEQF16")),
        (forms.FIXPIPE_TO_L1, lambda z: scaled(at(P.A1), "DEQF16", layout=asc.CO2Layout.NZ)),
        (forms.FIXPIPE_SCALED, lambda z: scaled(z, "VDEQF16", at(P.A1, asc.uint64))),
    ],
)
def test_a_call_leaves_the_registers_that_the_table_names(form, call):
    changed = []

    def kernel(z):
        before = registers()
        call(z)
        changed.extend(name for name, value in registers().items() if value != before.get(name, value))

    (launch if form is forms.PADDED_LOAD else cube)(kernel, np.zeros(256, np.float16))
    assert sorted(changed) == sorted(form.leaves)


def row(form):
    narrow = ", ".join(f"`{field}` {count}" for field, count in form.bits.items())
    ignores, leaves = ", ".join(f"`{field}`" for field in form.ignores), ", ".join(form.leaves).replace("_", " ")
    cells = f"`{form.call}` {form.variant}".rstrip(), narrow, ignores, leaves, "FIX" * form.waits_for_fix
    return f"| {' | '.join(cells)} |"


def test_the_manual_shows_the_table():
    manual = (Path(__file__).parents[2] / "docs/reference/cube.md").read_text()
    assert "\n".join(map(row, forms.TABLE)) in manual
