"""Modes, flags and indices that calls leave as the vendor's do. Each case has a twin that differs in one thing."""

import numpy as np
import pytest
from vector_support import DST, A, B, C, Image

import ascemu.lang as asc
from support import E, fence, findings, kinds, launch

H, F, I32, U8, U32, U64 = asc.float16, asc.float32, asc.int32, asc.uint8, asc.uint32, asc.uint64
PROBE, BIG, RESERVED = 16384, 32768, 184 * 1024


def at(dtype, address, size=None):
    return asc.LocalTensor(dtype, asc.TPosition.VECIN, address, size or (RESERVED - address) // dtype.sizeof())


def run(body, *arrays, **options):
    """Runs a body on UB full of zeros."""

    def kernel(*tensors):
        asc.duplicate(at(U32, 0), 0, RESERVED // 4)
        fence()
        body(*tensors)

    return launch(kernel, *arrays, **options)


def deq_relu():
    asc.set_deq_scale(1.0)
    asc.add_deq_relu(at(H, DST), at(I32, A), at(I32, B), [8, 0], 1, asc.BinaryRepeatParams())


def bilinear(across=1, down=1, weights=8):
    tensors = at(H, DST), at(H, A), at(U32, B), at(H, C, weights)
    asc.bilinear_interpolation(*tensors, 16, across, False, 1, 128, down, at(U8, BIG))


@pytest.mark.parametrize(
    ("call", "kept"),
    [
        (lambda: asc.brcb(at(F, DST), at(F, A), 1, asc.BrcbRepeatParams()), True),
        (lambda: asc.add(at(F, DST), at(F, A), at(F, B), [8, 0], 1, asc.BinaryRepeatParams()), True),
        (lambda: asc.gather_mask(at(F, DST), at(F, A), 1, True, 8, asc.GatherMaskParams()), False),
        (deq_relu, False),
        (bilinear, False),
    ],
    ids=["Brcb", "Add", "GatherMask", "AddDeqRelu", "BilinearInterpolation"],
)
def test_some_calls_end_counter_mode(call, kept):
    seen = []

    def body():
        asc.set_mask_count()
        call()
        asc.duplicate(at(F, PROBE), 1, [4, 0], 1, 1, 8)  # a count of four lanes, or the bit of the third
        asc.set_mask_norm()
        asc.reset_mask()
        seen.extend(at(F, PROBE).get_value(lane) for lane in range(5))

    assert not findings(run(body))
    assert seen == ([1, 1, 1, 1, 0] if kept else [0, 0, 1, 0, 0])


@pytest.mark.parametrize(
    ("faulty", "twin", "words"),
    [((16, 16, 256), (17, 15, 256), "hRepeat * vRepeat is 256"), ((1, 1, 2056), (1, 1, 2040), "weights")],
)
def test_an_interpolation_keeps_its_repeats_in_a_byte(faulty, twin, words):
    (finding,) = findings(run(lambda: bilinear(*faulty)))
    assert finding.kind == "narrowing" and words in finding.message
    assert not findings(run(lambda: bilinear(*twin)))


@pytest.mark.parametrize(("stride", "index"), [(8, 64 + 5), (16, 128 + 5)])
def test_the_index_of_a_maximum_counts_the_gaps_between_repeats(stride, index):
    image = Image().put(F, A, np.arange(192) == index)
    after = image.run(lambda at: asc.reduce_max(at(F, DST), at(F, A), at(F, B), 64, 2, stride, True), spoilt=[(B, 256)])
    assert after.get(U32, DST + 4) == index


@pytest.mark.parametrize(("stride", "expected"), [(4096, ["warning"]), (4088, [])])
def test_those_gaps_can_take_a_float16_index_past_16_bits(stride, expected):
    found = findings(run(lambda: asc.reduce_max(at(H, DST), at(H, BIG), at(H, B), 128, 2, stride, True)))
    assert [finding.severity for finding in found if "16 bits" in finding.message] == expected
    assert len(found) == len(expected)


@pytest.mark.parametrize(("repeats", "written"), [(0, 64), (1, 64), (2, 128)])
def test_the_first_repeat_of_indices_is_written_even_if_none_is_asked_for(repeats, written):
    after = Image().put(F, DST, [0] * 192).run(lambda at: asc.create_vec_index(at(F, DST), 1, 64, repeats, 1, 8))
    assert after.array(F, DST, 192).tolist() == [*range(1, written + 1), *[0] * (192 - written)]


@pytest.mark.parametrize(("event", "expected"), [(E.MTE2_V, ["race"]), (E.MTE2_S, [])])
def test_the_scalar_unit_reads_the_lists_of_trans_data_to_5hd(event, expected):
    def body(addresses):
        asc.data_copy(at(U64, B), addresses, 32)
        fence(event)
        asc.trans_data_to_5hd(at(U64, B), at(U64, B + 128), asc.TransDataTo5HDParams())

    assert kinds(run(body, 32 * np.arange(32, dtype=np.uint64), auto_sync=False)) == expected


@pytest.mark.parametrize(("address", "expected"), [(A, ["race"]), (DST, [])])
def test_a_transpose_of_channels_reads_its_source_before_its_first_barrier(address, expected):
    def body():
        asc.duplicate(at(F, address), 0, 8)
        asc.transpose(at(F, DST), at(F, A), at(U8, BIG), asc.TransposeParamsExt(1, 2, 1, 8, 11))

    assert kinds(run(body, auto_sync=False)) == expected


@pytest.mark.parametrize(("dtype", "expected"), [(F, ["uninitialized"]), (H, [])])
def test_select_spoils_32_copies_of_its_scalar_in_the_reserved_bytes(dtype, expected):
    def body(out):
        mine = at(U8, RESERVED + 64, 32)
        asc.duplicate(mine.reinterpret_cast(F), 1, 8)
        asc.select(at(dtype, DST), at(U8, C), at(dtype, A), 1.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
        fence()
        asc.data_copy(out, mine, 32)

    assert kinds(run(body, np.zeros(32, np.uint8))) == expected


@pytest.mark.parametrize(("later", "result"), [((3.0, 0, True), 5), ((3.0,), 30)])
def test_only_the_plain_form_of_set_deq_scale_reaches_add_deq_relu(later, result):
    def body(at):
        asc.set_deq_scale(0.5)
        asc.set_deq_scale(*later)
        asc.add_deq_relu(at(H, DST), at(I32, A), at(I32, B), 1)

    assert Image().put(I32, A, [4]).put(I32, B, [6]).run(body, spoilt=[(A, 32), (B, 32)]).get(H, DST) == result


@pytest.mark.parametrize("full", [True, False])
def test_only_a_full_sort_leaves_its_result_in_its_scratch(full):
    image = Image().put(F, A, np.arange(32)).put(F, C, [-1] * 64)
    after = image.run(lambda at: asc.sort(at(F, DST), at(F, A), at(U32, B), at(F, C), 1, full))
    assert after.array(F, C, 64)[::2].tolist() == ([*range(31, -1, -1)] if full else [-1] * 32)
