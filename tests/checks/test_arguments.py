"""The slips that people make in a Python kernel. Each is named at the user's line, and its correct twin is silent."""

from types import SimpleNamespace

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from support import E, fence, findings, kinds, launch, only

F32, POS, PIPE = asc.float32, asc.TPosition, asc.PipeID
ARRAY = np.ones(64, np.float32)
ROW = asc.DataCopyExtParams(1, 48)


def run(call, value, **options):
    """Makes one call with one value, in a kernel that has one of everything."""

    def kernel(z):
        pipe, queue, buffer = asc.TPipe(), asc.TQue(POS.VECIN, 1), asc.TBuf()
        pipe.init_buffer(queue, 1, 1024)
        pipe.init_buffer(buffer, 2048)
        a, b = buffer.get(F32, 256), buffer.get_with_offset(256, 1024, F32)
        asc.duplicate(buffer.get(F32), 1, 512)
        fence()
        k = SimpleNamespace(pipe=pipe, queue=queue, buffer=buffer, a=a, b=b, z=z, pointer=z.get_phy_addr())
        call(k, value(k) if getattr(value, "__name__", "") == "<lambda>" else value)

    return launch(kernel, np.zeros(256, np.float32), **options)


def pair(event, event_id):
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


SLIPS = [
    (lambda k, v: asc.data_copy(k.a, v, 8), lambda k: k.pointer, lambda k: k.z, "a tensor for src, not a pointer"),
    (lambda k, v: asc.data_copy(k.a, v, 8), ARRAY, lambda k: k.z, "a tensor for src, not a NumPy array"),
    (lambda k, v: asc.data_copy(v, k.z, 8), lambda k: k.buffer, lambda k: k.a, "a tensor for dst, not a TBuf"),
    (lambda k, v: asc.data_copy(k.a, k.z, v), np.float32(8), np.uint8(64), "is given the float 8.0"),
    (lambda k, v: asc.data_copy(k.a, k.z, v), ROW, asc.DataCopyParams(1, 1), "takes DataCopyParams"),
    (lambda k, v: asc.data_copy_pad(v, k.a, ROW), None, lambda k: k.z, "a tensor for dst, not None"),
    (lambda k, v: asc.data_copy_pad(k.z, k.a, v), 12, ROW, "for data_copy_params, not the number 12"),
    (lambda k, v: asc.data_copy_pad(k.a, k.z, ROW, asc.DataCopyPadExtParams(v)), True, F32, "comes first, not True"),
    (lambda k, v: asc.data_copy_pad(k.a, k.z, ROW, asc.DataCopyPadExtParams(v)), asc.half, F32, "are for float16"),
    (lambda k, v: asc.add(k.a, k.a, v, 64), 1.0, lambda k: k.b, "a LocalTensor for src1, not the float 1.0"),
    (lambda k, v: asc.add(k.a, k.a, k.b, v), 64.0, np.int64(64), "a whole number for count, not the float 64.0"),
    (lambda k, v: asc.add(k.a, k.a, k.b, 64, v), 4, True, "takes True or False"),
    (lambda k, v: asc.muls(k.a, k.a, v, 64), lambda k: k.b[0], 2, "a number for scalar, not a LocalTensor"),
    (lambda k, v: k.a[v], (0, 8), np.uint8(64), "a whole number for its start, not a tuple"),
    (lambda k, v: k.a.get_value(v), None, np.int64(3), "a whole number for index, not None"),
    (lambda k, v: k.a.set_value(0, v), ARRAY, np.float16(1), "a number for value, not a NumPy array"),
    (lambda k, v: v(0, 1.0), lambda k: k.a.__setitem__, lambda k: k.a.set_value, "cannot be assigned to"),
    (lambda k, v: k.a.reinterpret_cast(v), np.float16, asc.half, "not the class numpy.float16"),
    (lambda k, v: k.pointer + v, "8", np.int16(8), "a whole number for its offset, not '8'"),
    (lambda k, v: k.buffer.get(v), 64, F32, "an element type for dtype, not the number 64"),
    (lambda k, v: k.queue.free_tensor(k.queue.alloc_tensor(v)), np.float32, F32, "an element type for dtype"),
    (
        lambda k, v: k.queue.free_tensor(v),
        None,
        lambda k: k.queue.alloc_tensor(F32),
        "a LocalTensor for tensor, not None",
    ),
    (lambda k, v: k.pipe.init_buffer(asc.TBuf(), v), F32, 64.0, "a whole number for len, not the type float32"),
    (lambda k, v: asc.TQue(*v), (1, POS.VECIN), (POS.VECIN, 1), "a whole number for depth, not TPosition.VECIN"),
    (lambda k, v: asc.LocalTensor(*v), (POS.VECIN, F32), (F32, POS.VECIN), "for dtype, not TPosition.VECIN"),
    (lambda k, v: asc.GlobalTensor(v), lambda k: k.pointer, F32, "not constructed from a pointer"),
    (lambda k, v: pair(v, 0), PIPE.PIPE_V, E.V_S, "a HardEvent for event, not PipeID.PIPE_V"),
    (lambda k, v: pair(*v), (0, E.V_S), (E.V_S, np.int8(7)), "the event id, not HardEvent.V_S"),
    (lambda k, v: asc.pipe_barrier(v), E.V_S, PIPE.PIPE_V, "a PipeID for pipe, not HardEvent.V_S"),
    (lambda k, v: asc.sync_all(v), lambda k: k.pointer, True, "a GlobalTensor for gm_workspace, not a pointer"),
    (lambda k, v: asc.set_pad_value(v), lambda k: k.a, 0, "a number for padding_value"),
    (lambda k, v: asc.read_gm_by_pass_dcache(v), lambda k: k.z, lambda k: k.pointer, "a pointer into GM for addr"),
    (lambda k, v: asc.LocalMemAllocator().alloc(*v, 8), (F32, POS.VECIN), (POS.VECIN, F32), "a TPosition for pos"),
    (lambda k, v: asc.data_cache_preload(v, 0), None, lambda k: k.z, "a GlobalTensor for src, not None"),
    (lambda k, v: asc.init_output(v, 8, 0), ARRAY, lambda k: k.z, "a GlobalTensor for gm_workspace"),
]


@pytest.mark.parametrize(("call", "wrong", "right", "words"), SLIPS, ids=[slip[-1] for slip in SLIPS])
def test_a_slip_is_named_at_the_users_line(call, wrong, right, words):
    finding = only(run(call, wrong), "bad-argument")
    assert finding.severity == "error" and words in finding.message
    assert finding.sites[0].file == __file__
    assert findings(run(call, right), ["error"]) == []


def test_the_repair_says_how_to_get_a_tensor():
    assert "set_global_buffer" in only(run(SLIPS[0][0], SLIPS[0][1]), "bad-argument").repair


def test_an_exception_of_the_kernels_own_stays_an_exception():
    with pytest.raises(AttributeError, match="no_such_thing"):
        run(lambda k, v: k.a.no_such_thing, None)


@pytest.mark.parametrize(("start", "expected"), [(8.0, []), (8.5, ["bad-argument"])])
def test_an_offset_that_loses_its_fraction_is_a_warning(start, expected):
    def kernel(z):
        z[start].set_value(0, 7)

    z = np.zeros(16, np.int32)
    result = launch(kernel, z)
    assert kinds(result) == expected and kinds(result, ["error"]) == [] and z.tolist().index(7) == 8


def test_narrow_numpy_integers_do_not_wrap_in_addresses():
    def kernel(x, z):
        tile, n = asc.LocalTensor(F32, POS.VECIN, np.uint8(0), np.uint8(200)), np.uint8(16)
        asc.data_copy(tile, x[np.uint8(128)], asc.DataCopyParams(np.uint8(1), n))
        fence()
        asc.data_copy_pad(z, tile, asc.DataCopyExtParams(np.uint8(2), np.uint8(248), np.uint8(0), np.uint8(8)))

    x, z = np.arange(256, dtype=np.float32), np.zeros(128, np.float32)
    assert kinds(launch(kernel, x, z)) == []
    assert np.array_equal(z, np.where(np.arange(128) % 64 < 62, x[128:], 0))


def test_a_skipped_value_may_be_stored():
    result = run(lambda k, v: k.a.set_value(0, k.b.get_value(0)), None, device=host.Device(timing_only=True))
    assert kinds(result) == []


@pytest.mark.parametrize("mode", asc.CacheMode)
def test_a_cache_hint_that_is_not_modelled_says_so(mode):
    expected = ["not-modelled"] if mode.name in ("CACHE_MODE_LAST", "CACHE_MODE_PERSISTENT") else []
    assert kinds(run(lambda k, v: k.z.set_l2_cache_hint(v), mode), ["note"]) == expected


@asc.jit
def store(z: asc.GlobalAddress, value: int):
    z_gm = asc.GlobalTensor()
    z_gm.set_global_buffer(z)
    z_gm.set_value(0, value)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((3, ARRAY), "a device buffer for z, not the number 3"),
        (([0.0], 3), "for z, not a list"),
        ((None, 3), "for z, not None"),
        ((ARRAY, ARRAY), "a number for value, not an array"),
        ((ARRAY, ARRAY.shape), "a number for value, not a tuple"),
    ],
)
def test_a_launch_refuses_what_the_annotations_rule_out(arguments, words):
    with pytest.raises(host.UsageError, match=rf"^test_arguments.py:\d+: store\(\) needs .*{words}"):
        store[1](*arguments)
    z = np.zeros(1, np.int32)
    store[np.int64(1)](z, np.int16(3))
    assert z[0] == 3
