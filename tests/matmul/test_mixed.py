"""In a mixed kernel the cube core serves its vector cores, and what a call waits for is what is ordered."""

import numpy as np
import pytest
from matmul.products import (
    FLOAT,
    HALF,
    MIXED,
    NZ,
    PAIRED,
    matrix,
    registered,
    run,
    stored,
    system_workspace,
    tiling,
    whole_numbers,
)  # fmt: skip

import ascemu.lang as asc
from ascemu.lang.adv import matmul as mm
from ascemu.lang.adv.matmul.enums import LayoutMode
from ascemu.lang.calling.cube_only import set_cube_only
from support import E, fence, findings, kinds, launch, ub

A, B = whole_numbers(1, 4, 40, 48), whole_numbers(2, 48, 64)
SHARE = 40 * 64
IN_UB = matrix(FLOAT, position=asc.TPosition.VECIN)


def mixed(device, body, t=None, *, kernel_type=MIXED, check=run, blocks=2, **options):
    """Each vector core multiplies its own matrix of A by B. `body` gets the object, its C and its scratch."""
    c = np.zeros((4, 40, 64), np.float32)

    def kernel(a_gm, b_gm, c_gm, scratch, workspace):
        matmul = registered(t or tiling(40, 64, 48), workspace=workspace, **options)
        core = asc.get_block_idx()
        matmul.set_tensor_a(a_gm[core * 40 * 48 :])
        matmul.set_tensor_b(b_gm)
        body(matmul, c_gm[core * SHARE :], scratch[core * 4096 :])
        matmul.end()

    scratch = device.empty(4 * 4096, np.float32)
    arrays = stored(A, HALF), stored(B, HALF), c, scratch, system_workspace(device)
    return c, check(kernel, *arrays, kernel_type=kernel_type, blocks=blocks, device=device)


def store_tile(c_gm, tile, count):
    column, row = divmod(count, 2)
    fence(E.V_MTE3)
    asc.data_copy(c_gm[row * 32 * 64 + column * 32 :], tile, asc.DataCopyParams(8 if row else 32, 4, 0, 4))


def all_at_once(matmul, c_gm, _):
    matmul.iterate_all(c_gm)


def tile_by_tile(matmul, c_gm, _):
    for _ in matmul.iterate():
        matmul.get_tensor_c(c_gm)


def through_ub(matmul, c_gm, _):
    tile = ub(FLOAT, 1024)
    for count in matmul.iterate():
        matmul.get_tensor_c(tile, en_sequential_write=True)
        store_tile(c_gm, tile, count)


def placed_in_ub(matmul, c_gm, _):
    share = ub(FLOAT, SHARE)
    for _ in matmul.iterate():
        matmul.get_tensor_c(share)
    fence(E.V_MTE3)
    asc.data_copy(c_gm, share, SHARE)


def all_into_ub(matmul, c_gm, _):
    share = ub(FLOAT, SHARE)
    matmul.iterate_all(share)
    fence(E.V_MTE3)
    asc.data_copy(c_gm, share, SHARE)


def running_ahead(matmul, c_gm, scratch):
    tile = ub(FLOAT, 1024)
    matmul.set_workspace(scratch)
    for count in matmul.iterate(sync=False):
        matmul.get_tensor_c(tile, sync=False)
        store_tile(c_gm, tile, count)
        fence(E.MTE3_MTE2)


@pytest.mark.parametrize("body", [all_at_once, tile_by_tile, through_ub, placed_in_ub, all_into_ub, running_ahead])
@pytest.mark.parametrize(("kernel_type", "blocks"), [(MIXED, 2), (PAIRED, 4)])
def test_every_way_to_take_c(device, body, kernel_type, blocks):
    c, _ = mixed(device, body, kernel_type=kernel_type, blocks=blocks, c=IN_UB)
    np.testing.assert_array_equal(c, A @ B)


def test_a_vector_core_that_asks_for_nothing_holds_nobody_up(device):
    c, _ = mixed(device, lambda matmul, c_gm, _: asc.get_block_idx() in (1, 2) and matmul.iterate_all(c_gm))
    np.testing.assert_array_equal(c, A @ B * np.array([0, 1, 1, 0])[:, None, None])


def test_a_tile_that_is_given_up_frees_the_cube(device):
    def body(matmul, c_gm, _):
        if asc.get_sub_block_idx():
            matmul.iterate_all(c_gm)
        else:
            matmul.iterate().advance()
            matmul.end()
        asc.sync_all()

    c, _ = mixed(device, body)
    np.testing.assert_array_equal(c[1::2], A[1::2] @ B)


@pytest.mark.parametrize(("waits", "expected"), [(True, []), (False, ["cross-core-race"])])
def test_an_asynchronous_product_must_be_waited_for(device, waits, expected):
    def body(matmul, c_gm, _):
        matmul.iterate_all(c_gm, sync=False, wait_iterate_all=True)
        if waits:
            matmul.wait_iterate_all()
        asc.data_copy(ub(FLOAT, 64), c_gm, 64)

    _, result = mixed(device, body, check=launch)
    assert kinds(result) == expected
    assert {site.file for finding in findings(result) for site in finding.sites} <= {__file__}


def test_inputs_come_from_ub_and_change_between_products(device):
    c, bias = np.zeros((4, 40, 64), np.float32), whole_numbers(3, 64)

    def kernel(a_gm, b_gm, bias_gm, c_gm, workspace):
        types = [matrix(dtype, position=asc.TPosition.VECOUT) for dtype in (HALF, FLOAT)]
        matmul = registered(tiling(40, 64, 48, is_bias=1), types[0], HALF, FLOAT, types[1], workspace=workspace)
        a_ub, bias_ub = ub(HALF, 40 * 48, 128)
        bias_ub = bias_ub.reinterpret_cast(FLOAT)
        asc.data_copy(bias_ub, bias_gm, 64)
        for index in range(asc.get_block_idx(), 4, 2):
            fence()
            asc.data_copy(a_ub, a_gm[index * 40 * 48 :], 40 * 48)
            fence(E.MTE2_V)
            matmul.set_tensor_a(a_ub)
            matmul.set_tensor_b(b_gm)
            matmul.set_bias(bias_ub)
            matmul.iterate_all(c_gm[index * SHARE :], sync=False)

    run(
        kernel,
        stored(A, HALF),
        stored(B, HALF),
        stored(bias, FLOAT),
        c,
        system_workspace(device),
        kernel_type=MIXED,
        device=device,
    )
    np.testing.assert_array_equal(c, A @ B + bias)


def test_a_shared_b_is_read_once_for_both_vector_cores(device):
    def cycles(shared):
        t = tiling(40, 64, 48, (48, 64, 48))
        c, result = mixed(device, all_at_once, t, b=matrix(HALF, ib_share=shared))
        np.testing.assert_array_equal(c, A @ B)
        return result.cycles

    cycles(False)  # leaves L2 as the next two find it
    assert cycles(True) < cycles(False)


@pytest.mark.parametrize("dual", [False, True])
def test_sharing_a_and_b_makes_one_product_for_both(device, dual):
    def kernel(a_gm, b_gm, c_gm, copies, workspace):
        config = mm.MatmulConfig(enable_mix_dual_master=dual)
        matmul = registered(tiling(40, 64, 48), matrix(HALF, ib_share=True), workspace=workspace, matmul_config=config)
        matmul.set_tensor_a(a_gm)
        matmul.set_tensor_b(b_gm)
        matmul.iterate_all(c_gm, en_atomic=1)
        row = ub(FLOAT, 64)
        asc.data_copy(row, c_gm, 64)
        fence()
        asc.data_copy(copies[asc.get_block_idx() * 64 :], row, 64)

    c, copies = np.zeros((40, 64), np.float32), np.zeros((2, 64), np.float32)
    run(kernel, stored(A, HALF), stored(B, HALF), c, copies, system_workspace(device), kernel_type=MIXED, device=device)
    np.testing.assert_array_equal(c, A[0] @ B)
    np.testing.assert_array_equal(copies, c[[0, 0]])


@pytest.mark.parametrize(("cube_only", "going_on"), [(True, ["cube"]), (False, ["vector", "vector"])])
def test_the_vector_cores_of_a_cube_only_kernel_end_as_they_register(device, cube_only, going_on):
    c, ran = np.zeros((40, 64), np.float32), []

    def kernel(a_gm, b_gm, c_gm, workspace):
        if cube_only:
            set_cube_only()
        matmul = registered(tiling(40, 64, 48), workspace=workspace)
        matmul.set_tensor_a(a_gm)
        matmul.set_tensor_b(b_gm)
        matmul.iterate_all(c_gm, en_atomic=1)
        ran.append("cube" if asc.ascend_is_aic() else "vector")

    run(kernel, stored(A, HALF), stored(B, HALF), c, system_workspace(device), kernel_type=MIXED, device=device)
    np.testing.assert_array_equal(c, len(going_on) * A[0] @ B)
    assert ran == going_on


def test_batches_arrive_one_by_one(device):
    c, b = np.zeros((4, 40, 64), np.float32), whole_numbers(4, 2, 48, 64)

    def kernel(a_gm, b_gm, c_gm, scratch, workspace):
        types = [matrix(HALF, layout=LayoutMode.NORMAL)] * 2
        types.append(matrix(FLOAT, position=asc.TPosition.VECIN, layout=LayoutMode.NORMAL))
        matmul = registered(
            tiling(40, 64, 48), *types, workspace=workspace, matmul_config=mm.MatmulConfig(is_n_batch=True)
        )
        matmul.set_tensor_a(a_gm)
        matmul.set_tensor_b(b_gm)
        matmul.set_workspace(scratch)
        matmul.iterate_n_batch(2, 2, 1, False, sync=False)
        batch = ub(FLOAT, 2 * SHARE)
        for index in range(2):
            matmul.get_batch_tensor_c(batch, 2, 1, sync=False)
            fence(E.V_MTE3)
            asc.data_copy(c_gm[index * 2 * SHARE :], batch, 2 * SHARE)
            fence()

    scratch = device.empty(4 * SHARE, np.float32)
    run(
        kernel,
        stored(A, HALF),
        stored(b, HALF),
        c,
        scratch,
        system_workspace(device),
        kernel_type=PAIRED,
        device=device,
    )
    np.testing.assert_array_equal(c, A @ b.repeat(2, 0))


@pytest.mark.parametrize("from_ub", [False, True])
def test_each_vector_core_keeps_its_own_a_in_tscm(device, from_ub):
    c = np.zeros((4, 40, 64), np.float32)

    def kernel(a_gm, b_gm, c_gm, workspace):
        pipe = asc.TPipe()
        held = matrix(HALF, NZ, asc.TPosition.TSCM)
        matmul = registered(tiling(40, 64, 48), held, HALF, workspace=workspace, pipe=pipe)
        queue = asc.TQueBind(asc.TPosition.VECOUT if from_ub else asc.TPosition.GM, asc.TPosition.TSCM, 1)
        pipe.init_buffer(queue, 1, 48 * 48 * 2)
        for index in range(asc.get_block_idx(), 4, 2):
            source, tscm = a_gm[index * 40 * 48 :], queue.alloc_tensor(HALF)
            if from_ub:
                asc.data_copy(ub(HALF, 40 * 48), source, 40 * 48)
                fence()
                source = ub(HALF, 40 * 48)
            asc.data_copy(tscm, source, asc.Nd2NzParams(1, 40, 48, 0, 48, 48, 1, 0))
            queue.enque(tscm)
            matmul.set_tensor_a(queue.deque(HALF))
            matmul.set_tensor_b(b_gm)
            matmul.iterate_all(c_gm[index * SHARE :])
            queue.free_tensor(tscm)

    run(kernel, stored(A, HALF), stored(B, HALF), c, system_workspace(device), kernel_type=MIXED, device=device)
    np.testing.assert_array_equal(c, A @ B)
