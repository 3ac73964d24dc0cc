"""Short ways to write a kernel in a test."""

import itertools

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.dtypes import data_type

E = asc.HardEvent
_IGNORED = ("not-pyasc",)


def launch(body, *arrays, blocks=1, device=None, **options):
    """Runs plain Python as a kernel, with a GlobalTensor for each array, and copies the arrays back.

    A DeviceBuffer may stand for an array. The options are `kernel_type` and `auto_sync`.
    """
    device = device or host.Device(collect=True)
    buffers = [a if isinstance(a, host.DeviceBuffer) else device.to_device(a) for a in arrays]

    def kernel(block):
        tensors = [asc.GlobalTensor() for _ in buffers]
        for tensor, buffer in zip(tensors, buffers, strict=True):
            allocation = buffer.allocation
            tensor.set_global_buffer(asc.GlobalAddress(allocation, allocation.start, data_type(buffer.dtype)))
        body(*tensors)

    names = {buffer.allocation: name for buffer, name in zip(buffers, body.__code__.co_varnames, strict=False)}
    result = host.Launch(device.default_stream, body.__name__, kernel, blocks, names=names, **options)
    device.synchronize()
    for array, buffer in zip(arrays, buffers, strict=True):
        if array is not buffer:
            array[...] = buffer.allocation.bytes.view(array.dtype).reshape(array.shape)
    return result


def findings(result, severities=("error", "warning")):
    """The findings of a launch's device, or of a device."""
    device = result if isinstance(result, host.Device) else result.stream.device
    return [f for f in device.findings if f.severity in severities and f.kind not in _IGNORED]


def kinds(result, severities=("error", "warning")):
    return sorted({finding.kind for finding in findings(result, severities)})


def ub(dtype, *counts):
    """Static tensors of these lengths, packed from address 0 of UB: one tensor for one length."""
    sizes = [-(-count * dtype.bits // 256) * 32 for count in counts]
    starts = itertools.accumulate([0, *sizes])
    tensors = [asc.LocalTensor(dtype, asc.TPosition.VECIN, at, n) for at, n in zip(starts, counts, strict=False)]
    return tensors[0] if len(tensors) == 1 else tensors


def fence(event=None):
    """A set and its wait or, with no event, a barrier on all pipes."""
    if event is None:
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    else:
        asc.set_flag(event, 0)
        asc.wait_flag(event, 0)


def only(result, kind):
    """The one finding of a kind."""
    (finding,) = [f for f in findings(result, ("error", "warning", "note")) if f.kind == kind]
    return finding


def marks(finding):
    """The comments that end a finding's lines, which is how a test names the lines that it expects."""
    return [site.text.partition("# ")[2] for site in finding.sites]
