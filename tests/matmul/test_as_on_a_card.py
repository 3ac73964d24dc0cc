"""What the vendor's Matmul does beyond the product itself: when settings count, and what each call leaves ordered."""

import numpy as np
import pytest
from matmul.products import (
    CUBE,
    FLOAT,
    HALF,
    PAIRED,
    matrix,
    registered,
    stored,
    system_workspace,
    tiling,
    whole_numbers,
)

import ascemu.lang as asc
from ascemu.lang.adv import matmul as mm
from support import E, fence, findings, kinds, launch, ub

A, B, BIAS = whole_numbers(1, 32, 32), whole_numbers(2, 32, 32), whole_numbers(3, 32)
IN_UB = matrix(FLOAT, position=asc.TPosition.VECIN)


@pytest.fixture
def product(device):
    """Runs `body(matmul, a, b, bias, c)` on a vector core, or on the cube core, and gives two Cs and the launch."""

    def run(body, kernel_type=PAIRED, dtype=HALF, t=None, values=A, **options):
        def kernel(a, b, bias, c, scratch, workspace):
            types = {"a": dtype, "b": dtype, "bias": FLOAT} | options
            matmul = registered(t or tiling(32, 32, 32, is_bias=1), workspace=workspace, **types)
            matmul.set_workspace(scratch)
            body(matmul, a, b, bias, c)

        c = np.zeros((2, 32, 32), np.float32)
        inputs = stored(values, dtype), stored(B, dtype), stored(BIAS, FLOAT)
        scratch = device.empty(1024, np.float32)
        return c, launch(kernel, *inputs, c, scratch, system_workspace(device), kernel_type=kernel_type, device=device)

    return run


def inputs(matmul, a, b):
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)


def messages(result):
    return [(finding.severity, finding.message) for finding in findings(result)]


@pytest.mark.parametrize(("kernel_type", "kept"), [(PAIRED, 0), (CUBE, 1)])
def test_a_vector_cores_bias_holds_for_one_product(product, kernel_type, kept):
    def body(matmul, a, b, bias, c):
        matmul.set_bias(bias)
        for index in range(2):
            inputs(matmul, a, b)
            matmul.iterate_all(c[1024 * index :])

    c, result = product(body, kernel_type)
    np.testing.assert_array_equal(c, [A @ B + BIAS, A @ B + kept * BIAS])
    assert not findings(result)


@pytest.mark.parametrize("call", ["set_org_shape", "set_hf32", "set_user_def_info"])
@pytest.mark.parametrize(("kernel_type", "late", "lost"), [(PAIRED, True, 1), (PAIRED, False, 0), (CUBE, True, 0)])
def test_a_request_of_its_own_clears_earlier_settings(product, call, kernel_type, late, lost):
    def body(matmul, a, b, _, c):
        inputs(matmul, a, b)
        getattr(matmul, call)(*([32] * 3 if call == "set_org_shape" else [0]))
        if not late:
            inputs(matmul, a, b)
        matmul.iterate_all(c)

    expected = ("error", f"on a card this product does not get A or B: {call} clears earlier settings")
    assert messages(product(body, kernel_type)[1]) == [expected] * lost


@pytest.mark.parametrize("late", [True, False])
@pytest.mark.parametrize(
    ("call", "value", "lost"), [("set_tail", 16, "the shape"), ("set_quant_scalar", 0x3F800000, "the quantisation")]
)
def test_that_request_clears_a_tail_and_a_scale_too(product, call, value, lost, late):
    def body(matmul, a, b, _, c):
        if late:
            getattr(matmul, call)(value)
        matmul.set_org_shape(32, 32, 32)
        if not late:
            getattr(matmul, call)(value)
        inputs(matmul, a, b)
        matmul.iterate_all(c.reinterpret_cast(result_type))

    dtype, result_type = (HALF, FLOAT) if call == "set_tail" else (asc.int8, HALF)
    _, result = product(body, dtype=dtype, t=tiling(32, 32, 32), c=result_type, bias=None)
    assert [f"does not get {lost}" in message for _, message in messages(result)] == [True] * late


@pytest.mark.parametrize(("later", "rows"), [(-1, 16), (24, 24)])
def test_minus_one_leaves_a_size_of_the_share(product, later, rows):
    def body(matmul, a, b, _, c):
        inputs(matmul, a, b)
        matmul.set_single_shape(16, 32, 32)
        matmul.set_single_shape(later, 32, 32)
        matmul.iterate_all(c)

    c, result = product(body, CUBE)
    np.testing.assert_array_equal(c[0], A @ B * (np.arange(32) < rows)[:, None])
    assert not findings(result)


@pytest.mark.parametrize("again", [False, True])
def test_each_product_of_a_vector_core_needs_a_tensor_set(product, again):
    def body(matmul, a, b, _, c):
        inputs(matmul, a, b)
        matmul.iterate_all(c)
        if again:
            matmul.set_tensor_a(a)
        matmul.iterate_all(c[1024:])

    assert ["computes nothing" in message for _, message in messages(product(body)[1])] == [True] * (not again)


def test_a_matrix_in_ub_is_read_when_it_is_set(product):
    def body(matmul, a, b, _, c):
        held = ub(HALF, 1024)
        asc.data_copy(held, a, 1024)
        fence(E.MTE2_V)
        inputs(matmul, held, b)
        fence(E.MTE3_V)
        asc.duplicate(held, 0, 1024)
        matmul.iterate_all(c)

    c, result = product(body, a=matrix(HALF, position=asc.TPosition.VECOUT))
    np.testing.assert_array_equal(c[0], A @ B)
    assert not findings(result)


@pytest.mark.parametrize(("rows", "expected"), [(16, []), (17, ["uninitialized"])])
def test_only_the_part_of_a_matrix_in_ub_that_is_used_must_be_written(product, rows, expected):
    def body(matmul, a, b, _, c):
        held = ub(HALF, 1024)
        asc.data_copy(held, a, 512)
        fence(E.MTE2_V)
        inputs(matmul, held, b)
        matmul.set_tail(rows)
        matmul.iterate_all(c)

    c, result = product(body, a=matrix(HALF, position=asc.TPosition.VECOUT))
    np.testing.assert_array_equal(c[0, :16], A[:16] @ B)
    assert kinds(result) == expected


@pytest.mark.parametrize("in_rows", [False, True])
def test_rows_in_ub_reach_l1_through_the_workspace(product, in_rows):
    def body(matmul, a, b, _, c):
        held, l1 = ub(HALF, 2048), asc.LocalTensor(HALF, asc.TPosition.TSCM, 0, 1024)
        asc.data_copy(held, a, asc.DataCopyParams(32, 2, 0, 2 * in_rows))
        fence(E.MTE2_V)
        layout = asc.Nd2NzParams(1, 32, 32, 0, 32, 32, 1, 0)
        if in_rows:
            asc.data_copy_pad(l1, held, asc.DataCopyExtParams(32, 64, 2, 0), layout)
        else:
            asc.data_copy(l1, held, layout)
        inputs(matmul, l1, b)
        matmul.iterate_all(c)

    c, result = product(body, a=matrix(HALF, asc.CubeFormat.NZ, asc.TPosition.TSCM))
    np.testing.assert_array_equal(c[0], A @ B)
    assert not findings(result)


@pytest.mark.parametrize(("waits", "expected"), [(True, []), (False, ["race"])])
def test_an_asynchronous_copy_to_ub_must_be_waited_for(product, waits, expected):
    def body(matmul, a, b, *_):
        tile = ub(FLOAT, 1024)
        inputs(matmul, a, b)
        for _ in matmul.iterate(sync=False):
            matmul.async_get_tensor_c(tile)
            if waits:
                matmul.wait_get_tensor_c()
            asc.relu(tile, tile, 1024)

    assert kinds(product(body, c=IN_UB)[1]) == expected


@pytest.mark.parametrize("sync", [True, False])
def test_rows_can_be_padded_on_their_way_to_ub(product, sync):
    def body(matmul, a, b, _, c):
        tile = ub(FLOAT, 1024)
        matmul.set_tail(-1, 29)
        inputs(matmul, a, b)
        for _ in matmul.iterate(sync=sync):
            matmul.get_tensor_c(tile, en_sequential_write=True, sync=sync, padded_rows=(32, 29, 0, 0))
        fence(E.V_MTE3)
        asc.data_copy(c, tile, 1024)

    c, result = product(body, c=IN_UB)
    np.testing.assert_array_equal(c[0], np.pad(A @ B[:, :29], [(0, 0), (0, 3)]))
    assert not findings(result)


@pytest.mark.parametrize("kernel_type", [PAIRED, CUBE])
def test_only_a_vector_core_gets_all_its_tiles_packed(product, kernel_type):
    def body(matmul, a, b, _, c):
        inputs(matmul, a, b)
        matmul.iterate_all(c, en_sequential_write=True)

    c, _ = product(body, kernel_type, t=tiling(32, 32, 32, (32, 16, 32)))
    expected = A @ B if kernel_type is CUBE else np.vstack(np.hsplit(A @ B, 2))
    np.testing.assert_array_equal(c[0].ravel(), expected.ravel())


@pytest.mark.parametrize("enabled", [True, False])
def test_hf32_is_a_mode_of_the_cube_core(product, enabled):
    def body(matmul, a, b, _, c):
        other = registered(tiling(32, 32, 32), FLOAT)
        other.set_hf32(enabled)
        inputs(matmul, a, b)
        matmul.iterate_all(c)

    c, _ = product(body, CUBE, FLOAT, values=np.eye(32) * (1 + 2**-14))
    np.testing.assert_array_equal(c[0], B * (1 if enabled else 1 + 2**-14))


@pytest.mark.parametrize(
    ("option", "expected"),
    [("enable_relu", np.maximum(A @ B, 0)), *((name, A @ B) for name in ("en_vec_nd2nz", "enable_l1_cache_ub"))],
)
def test_options_that_are_documented_for_other_chips(product, option, expected):
    def body(matmul, a, b, _, c):
        inputs(matmul, a, b)
        matmul.set_single_shape(-1, 32, -1)
        matmul.iterate_all(c)

    c, result = product(body, CUBE, matmul_config=mm.MatmulConfig(**{option: True}))
    np.testing.assert_array_equal(c[0], expected)
    assert not findings(result)


@pytest.mark.parametrize("dtype", [HALF, FLOAT])
@pytest.mark.parametrize("declared", [True, False])
def test_an_undeclared_transpose_works_and_draws_a_warning(product, dtype, declared):
    def body(matmul, a, b, _, c):
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(b, True)
        matmul.iterate_all(c)

    c, result = product(body, CUBE, dtype, b=matrix(dtype, is_trans=declared))
    np.testing.assert_array_equal(c[0], A @ B.T)
    assert [severity for severity, _ in messages(result)] == ["warning"] * (not declared)


@pytest.mark.parametrize(
    ("use", "words"),
    [
        (lambda matmul: matmul.get_offset_c(), ["is reserved"]),
        (lambda matmul: matmul.set_tensor_b(1.0), ["no number for B"]),
        (lambda matmul: matmul.set_tensor_a(1.0), []),
    ],
)
def test_calls_that_a_card_lacks_draw_a_warning(product, use, words):
    def body(matmul, a, b, *_):
        inputs(matmul, a, b)
        matmul.iterate().advance()
        use(matmul)

    found = messages(product(body, CUBE)[1])
    assert [(severity, word in message) for (severity, message), word in zip(found, words, strict=True)] == [
        ("warning", True)
    ] * len(words)


@pytest.mark.parametrize(("spare", "expected"), [(128, []), (96, ["capacity"])])
def test_a_request_needs_the_end_of_ub(device, spare, expected):
    def kernel(a, c, workspace):
        matmul = registered(tiling(32, 32, 32), workspace=workspace, pipe=(pipe := asc.TPipe()))
        pipe.init_buffer(asc.TBuf(asc.TPosition.VECCALC), device.chip.ub_bytes - spare)
        inputs(matmul, a, a)
        matmul.iterate_all(c)

    arrays = stored(A, HALF), np.zeros(1024, np.float32), system_workspace(device)
    assert kinds(launch(kernel, *arrays, kernel_type=PAIRED, device=device)) == expected
