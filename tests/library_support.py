"""Calls a library function on NumPy arrays."""

import numpy as np

import ascemu.lang as asc
import support
from ascemu.emulator.hardware.dtypes import data_type


class Out:
    """A destination that nothing has written. `value` is its array after the call."""

    def __init__(self, shape, dtype=np.float32):
        self.value = np.zeros(shape, dtype)


class Scratch:
    """That many bytes, between two guards that must survive the call."""

    def __init__(self, size_bytes):
        self.size_bytes = size_bytes


def run(function, *arguments, auto_sync=False, **keywords):
    """Each array is loaded into a tensor of its own, and stored back after the call. Returns the launch."""
    given = {
        id(each): each for each in (*arguments, *keywords.values()) if isinstance(each, np.ndarray | Out | Scratch)
    }
    arrays = {key: each.value if isinstance(each, Out) else each for key, each in given.items()}
    arrays = {key: each for key, each in arrays.items() if not isinstance(each, Scratch)}
    guards = np.arange(64, dtype=np.uint8)

    def body(guards_gm, *gm):
        pipe, tensors, fences = asc.TPipe(), {}, []

        def tensor(dtype, size_bytes):
            buffer = asc.TBuf(asc.TPosition.VECCALC)
            pipe.init_buffer(buffer, size_bytes)
            return buffer.get(dtype, size_bytes // dtype.sizeof())

        for key, each in given.items():
            if isinstance(each, Scratch):
                fences.append(tensor(asc.uint8, 32))
                tensors[key] = tensor(asc.uint8, each.size_bytes)
                fences.append(tensor(asc.uint8, 32))
            else:
                tensors[key] = tensor(data_type(arrays[key].dtype), arrays[key].nbytes)
        for index, fence in enumerate(fences):
            asc.data_copy(fence, guards_gm[32 * index], 32)
        for key, each in zip(arrays, gm, strict=True):
            if not isinstance(given[key], Out):
                whole = asc.DataCopyExtParams(1, arrays[key].nbytes)
                asc.data_copy_pad(tensors[key], each, whole, asc.DataCopyPadExtParams(each.dtype))
        support.fence()
        positional = [tensors.get(id(each), each) for each in arguments]
        function(*positional, **{name: tensors.get(id(each), each) for name, each in keywords.items()})
        support.fence()
        for key, each in zip(arrays, gm, strict=True):
            asc.data_copy_pad(each, tensors[key], asc.DataCopyExtParams(1, arrays[key].nbytes))
        for index, fence in enumerate(fences):
            asc.data_copy(guards_gm[32 * index], fence, 32)

    result = support.launch(body, guards, *arrays.values(), auto_sync=auto_sync)
    assert guards.tolist() == list(range(64)), "the call left its scratch"
    return result


def call(function, *arguments, **keywords):
    """As `run`, and the call must draw no finding."""
    result = run(function, *arguments, **keywords)
    assert not support.findings(result), "\n".join(map(str, support.findings(result)))
    return result


def uniform(shape, low=-4.0, high=4.0, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype)


def assert_close(actual, expected, tolerance=None):
    """Within a few roundings of the actual type, of the larger of 1 and the expected value."""
    tolerance = tolerance or (2e-3 if actual.dtype == np.float16 else 3e-6)
    expected = np.broadcast_to(expected, actual.shape)
    np.testing.assert_allclose(actual.astype(np.float64), expected, rtol=tolerance, atol=tolerance)
