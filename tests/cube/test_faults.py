"""Mistakes on a cube core. Each faulty kernel has a near twin that draws nothing."""

import numpy as np
import pytest
from cube_support import P, at, cube, multiply, numbers, put, store, zn, zz

import ascemu.lang as asc
from ascemu import host
from support import E, fence, findings, kinds, launch, ub

Q = asc.QuantModes
ONES = np.ones(128 * 512, np.float16)


def result():
    return at(P.CO1, asc.float32)


def lines(finding):
    return [site.text for site in finding.sites]


def refill_l1(handshake):
    def kernel(x):
        for step in range(3):
            slot = at(P.A1, address=step % 2 * 512)
            if handshake and step >= 2:
                asc.wait_flag(E.MTE1_MTE2, 0)
            asc.data_copy(slot, x[step * 256 :], 256)
            fence(E.MTE2_MTE1)
            asc.load_data(at(P.A2, address=step * 512), slot, asc.LoadData2DParams())
            if handshake and step == 0:
                asc.set_flag(E.MTE1_MTE2, 0)

    return cube(kernel, ONES.copy())


def test_l1_refilled_while_it_is_read():
    assert findings(refill_l1(handshake=True)) == []
    found = findings(refill_l1(handshake=False))
    assert {finding.kind for finding in found} == {"race"}
    (race,) = [finding for finding in found if "write-after-read on bytes [0, 512) of L1" in finding.message]
    assert "SetFlag<MTE1_MTE2>" in race.repair
    assert ["load_data" in line for line in lines(race)] == [True, False]


def count_experts(flag_of):
    def kernel():
        for expert in range(32):
            if asc.ascend_is_aiv():
                asc.cross_core_set_flag(flag_of(expert), 2, asc.PipeID.PIPE_MTE3)
            else:
                asc.cross_core_wait_flag(flag_of(expert))
                asc.init_const_value(at(P.A1, address=expert * 8192), asc.InitConstValueParams(1, 256))

    return launch(kernel, kernel_type=host.KernelType.MIX_AIC_1_2)


def test_cross_core_counter_overruns():
    assert findings(count_experts(lambda expert: expert // 15)) == []
    (finding,) = findings(count_experts(lambda expert: 3))
    assert finding.kind == "flag-misuse"
    assert "15" in finding.message
    assert "flag 3" in finding.message
    assert [any(call in line for line in lines(finding)) for call in ("set_flag", "wait_flag")] == [True, True]


def load_b(way, n):
    def kernel(x):
        source = put(P.B1, x, 128 * n * 2)
        if way == "queue":
            asc.TPipe().init_buffer(asc.TQue(P.B2, 1), 1, 128 * n * 2)
        elif way == "tensor":
            asc.LocalTensor(asc.half, P.B2, 0, 128 * n)
        else:
            asc.load_data(at(P.B2), source, asc.LoadData3DParamsV2((0, 0, 0, 0), 1, 128, n, n, 128))

    return cube(kernel, ONES.copy())


@pytest.mark.parametrize("way", ["queue", "tensor", "load"])
def test_a_tile_of_b_overflows_l0b(way):
    assert findings(load_b(way, 256)) == []
    (finding,) = findings(load_b(way, 512))
    assert finding.kind == "capacity"
    assert all(fact in finding.message for fact in ("L0B", "65536", "131072"))


@pytest.mark.parametrize(("n", "barrier", "expected"), [(144, False, ["race"]), (144, True, []), (160, False, [])])
def test_short_mmads_overtake_each_other(n, barrier, expected):
    def kernel(x):
        operands = result(), put(P.A2, x, 512), put(P.B2, x, 5120)
        asc.mmad(*operands, asc.MmadParams(16, n, 16))
        if barrier:
            asc.pipe_barrier(asc.PipeID.PIPE_M)
        asc.mmad(*operands, asc.MmadParams(16, n, 16, cmatrix_init_val=False))

    assert kinds(cube(kernel, ONES.copy())) == expected


@pytest.mark.parametrize(
    ("m", "k", "stored", "start", "expected"),
    [
        (10, 10, 10, True, []),
        (10, 10, 11, True, ["uninitialized"]),
        (10, 11, 10, True, ["uninitialized"]),
        (10, 10, 10, False, ["uninitialized"]),
    ],
)
def test_unwritten_padding_matters_only_if_it_reaches_gm(m, k, stored, start, expected):
    def kernel(x, z):
        for position, target in ((0, P.A2), (512, P.B2)):
            tile = at(P.A1, address=position)
            asc.data_copy(tile, x, asc.Nd2NzParams(1, 10, 10, 0, 10, 16, 1, 0))
            fence(E.MTE2_MTE1)
            asc.load_data(at(target), tile, asc.LoadData2DParams(if_transpose=target == P.B2))
        fence(E.MTE1_M)
        asc.mmad(result(), at(P.A2), at(P.B2), asc.MmadParams(m, 10, k, cmatrix_init_val=start))
        fence(E.M_FIX)
        store(z, result(), stored, 10)

    assert kinds(cube(kernel, ONES.copy(), np.zeros(256, np.float32))) == expected


def two_tiles(mmad_flag, fixpipe_flag, order="MFMF", columns=128):
    """Two products through one L0C, with no event between M and FIX unless both flags are None."""
    a, b, out = numbers(2, 128, 64), numbers(64, 128), np.zeros((2, 128, 128), np.float32)

    def kernel(x, y, z):
        lefts, right = put(P.A2, x, a.nbytes), put(P.B2, y, b.nbytes)
        for index, step in enumerate(order):
            tile = order[:index].count(step)
            if step == "M":
                asc.mmad(result(), lefts[tile * 8192 :], right, asc.MmadParams(128, 128, 64, unit_flag=mmad_flag or 0))
            else:
                store(z[tile * 128 * 128 :], result(), 128, columns, unit_flag=fixpipe_flag or 0)
            if mmad_flag is None:
                fence(E.M_FIX if step == "M" else E.FIX_M)

    run = cube(kernel, zz(a.reshape(256, 64)), zn(b), out)
    return run, np.array_equal(out, a.astype(float) @ b)


@pytest.mark.parametrize("order", ["MFMF", "MMFF", "FMFM", "FFMM"])
def test_the_unit_flag_orders_mmad_and_fixpipe_however_they_are_issued(order):
    run, right = two_tiles(3, 3, order)
    assert findings(run) == []
    assert right


def test_the_unit_flag_is_faster_than_events():
    assert two_tiles(3, 3)[0].cycles < two_tiles(None, None)[0].cycles - 500


@pytest.mark.parametrize(
    ("flags", "columns", "expected"),
    [((0, 0), 128, "race"), ((2, 3), 128, "deadlock"), ((3, 2), 128, "deadlock"), ((3, 3), 64, "deadlock")],
)
def test_unit_flag_mistakes(flags, columns, expected):
    found = findings(two_tiles(*flags, columns=columns)[0], ["error"])
    assert {finding.kind for finding in found} == {expected}
    assert expected == "race" or "unit flag" in found[0].message


@pytest.mark.parametrize(("reset", "expected"), [(True, []), (False, ["deadlock"])])
def test_unit_flags_can_be_cleared(reset, expected):
    def kernel(x):
        operands = result(), put(P.A2, x, 512), put(P.B2, x, 512), asc.MmadParams(16, 16, 16, unit_flag=3)
        asc.mmad(*operands)
        fence()
        asc.set_fix_pipe_config(result(), reset)
        asc.mmad(*operands)

    assert kinds(cube(kernel, ONES.copy())) == expected


@pytest.mark.parametrize(("flag", "expected"), [(True, []), (False, ["cross-core-race"])])
def test_a_vector_core_reads_what_its_cube_core_stored(flag, expected):
    out = np.zeros(256, np.float32)

    def kernel(x, between, z):
        if asc.ascend_is_aic():
            asc.mmad(result(), put(P.A2, x, 512), put(P.B2, x, 512), asc.MmadParams(16, 16, 16))
            fence(E.M_FIX)
            store(between, result(), 16, 16)
            if flag:
                asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            if flag:
                asc.cross_core_wait_flag(0)
            half, tile = 128 * asc.get_sub_block_idx(), ub(asc.float32, 128)
            asc.data_copy(tile, between[half:], 128)
            fence(E.MTE2_MTE3)
            asc.data_copy(z[half:], tile, 128)

    assert kinds(launch(kernel, ONES.copy(), out.copy(), out, kernel_type=host.KernelType.MIX_AIC_1_2)) == expected
    assert not flag or (out == 16).all()


def mmad(*extra, c=asc.float32, a=asc.half, address=0, position=P.A2, **fields):
    params = asc.MmadParams(**{"m": 16, "n": 16, "k": 16, **fields})
    asc.mmad(at(P.CO1, c, address), at(position, a), at(P.B2, a), *extra, params)


def load_3d(position=P.A2, dtype=asc.half, **fields):
    params = asc.LoadData3DParamsV2(**{"l1_w": 16, "channel_size": 32, "k_extension": 32, "m_extension": 16, **fields})
    asc.load_data(at(position, dtype), at(P.A1, dtype), params)


def fixpipe(dst, *config, **fields):
    params = asc.FixpipeParamsV220(**{"n_size": 16, "m_size": 16, "src_stride": 16, "dst_stride": 32, **fields})
    asc.fixpipe(dst, result(), params, *config)


NZ = asc.FixpipeConfig.cfg_nz()
BAD = "bad-argument"


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda z: mmad(c=asc.half), BAD, "cannot multiply float16 by float16 into float16"),
        (lambda z: mmad(k=4096), BAD, "k is 4096"),
        (lambda z: mmad(k=32 / 2), BAD, "whole numbers"),
        (lambda z: mmad(c=asc.int32, a=asc.int4, k=3), BAD, "must be even"),
        (lambda z: mmad(unit_flag=1), BAD, "unitFlag"),
        (lambda z: mmad(fm_offset=1), BAD, "ignores fmOffset"),
        (lambda z: mmad(position=P.A1), BAD, "needs a tensor in L0A"),
        (lambda z: mmad(address=512), "misaligned", "modulo 1024"),
        (lambda z: mmad(at(P.C2, asc.float32)), BAD, "ignores its bias"),
        (lambda z: mmad(at(P.C2)), BAD, "bias is float16"),
        (lambda z: mmad(at(P.C1, asc.float32)), BAD, "not in L1"),
        (lambda z: load_3d(P.B2, asc.int8), BAD, "16, 32 bits"),
        (lambda z: load_3d(channel_size=17), BAD, "channelSize is 17"),
        (lambda z: load_3d(k_start_pt=8), BAD, "kStartPt is 8"),
        (lambda z: load_3d(filter_h=2), BAD, "larger than"),
        (lambda z: load_3d(en_small_k=True), BAD, "ignores enSmallK"),
        (lambda z: load_3d(f_matrix_ctrl=True), "uninitialized", "right feature map"),
        (lambda z: asc.set_load_data_boundary(512), BAD, "from 1024"),
        (lambda z: asc.load_data(at(P.A2), at(P.A1), asc.LoadData2DParamsV2()), BAD, "not LoadData2DParamsV2"),
        (lambda z: asc.load_data(at(P.A2), at(P.B2), asc.LoadData2DParams()), BAD, "no path from L0B to L0A"),
        (lambda z: asc.load_data(at(P.A2), z, asc.LoadData2DParams()), BAD, "does not convert"),
        (
            lambda z: asc.load_data(at(P.A2, z.dtype), at(P.A1, z.dtype), asc.LoadData2DParams(if_transpose=True)),
            BAD,
            "16-bit",
        ),
        (lambda z: asc.load_data(at(P.A2), at(P.A1), asc.LoadData2DParams(0, 256)), "narrowing", "repeatTimes is 256"),
        (lambda z: asc.load_data(at(P.A2, address=32), at(P.A1), asc.LoadData2DParams()), "misaligned", "modulo 512"),
        (lambda z: asc.data_copy(at(P.A1, z.dtype), z, asc.Nd2NzParams(1, 16, 16, 0, 16, 8, 1)), BAD, "twice"),
        (lambda z: asc.data_copy(at(P.C2, z.dtype), at(P.C1, z.dtype), 24), "truncated-copy", "moves 64"),
        (lambda z: asc.data_copy(z, result(), asc.DataCopyCO12DstParams(nz2nd_en=True)), "uninitialized", "strides"),
        (lambda z: asc.init_const_value(result(), asc.InitConstValueParams()), BAD, "not L0C"),
        (lambda z: fixpipe(z.reinterpret_cast(asc.half)), BAD, "F322F16"),
        (lambda z: fixpipe(z, dst_stride=8), BAD, "twice"),
        (lambda z: fixpipe(z, NZ, n_size=10), BAD, "multiple of 16"),
        (lambda z: fixpipe(z, is_channel_split=True), BAD, "only in NZ"),
        (lambda z: fixpipe(at(P.A1), quant_pre=Q.F322F16), BAD, "only NZ"),
        (lambda z: fixpipe(z, quant_pre=Q.VREQ8), BAD, "tensor of scales"),
        (lambda z: fixpipe(z.reinterpret_cast(asc.int8), quant_pre=Q.QF322B8_PRE, deq_scalar=0.5), BAD, "bits of"),
    ],
)
def test_bad_calls_are_explained(call, kind, words):
    (finding,) = findings(cube(call, np.zeros(1024, np.float32)))
    assert finding.kind == kind
    assert words in f"{finding.message} {finding.repair}"
    assert finding.sites[0].file == __file__


def test_the_same_calls_with_good_arguments_draw_nothing():
    def finish(c, z):
        fixpipe(z)
        fixpipe(z, NZ)
        fence()
        load_3d()
        fence()
        mmad()

    assert findings(multiply(numbers(16, 16), numbers(16, 16), finish, np.zeros(1024, np.float32))) == []


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: asc.data_copy(at(P.A1), ub(asc.half, 16), 16), "UB to L1 before a Matmul"),
        (lambda: asc.data_copy_pad(at(P.A1), ub(asc.half, 16), asc.DataCopyParams(), asc.Nd2NzParams()), "UB to L1"),
        (lambda: mmad(at(P.CO1, asc.float32, 1024), cmatrix_init_val=False), "bias in L0C"),
    ],
)
def test_what_is_not_emulated_is_refused_by_name(call, name):
    with pytest.raises(host.NotEmulated, match=name):
        launch(call)
