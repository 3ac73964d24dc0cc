"""Small kernels for the tests of the host layer."""

import sys

import numpy as np

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.dtypes import data_type
from support import fence, findings, ub

ONES = np.ones(8, np.float32)


def on(stream, body, *buffers):
    """Enqueues `body` on one core, with a GlobalTensor for each buffer."""

    def kernel(_):
        tensors = [asc.GlobalTensor() for _ in buffers]
        for tensor, buffer in zip(tensors, buffers, strict=True):
            tensor.set_global_buffer(asc.GlobalAddress(buffer.allocation, buffer.address, data_type(buffer.dtype)))
        body(*tensors)

    arguments = dict(zip(body.__code__.co_varnames, buffers, strict=False))
    return host.Launch(stream, body.__name__, kernel, 1, site=sites.caller(sys._getframe(1)), arguments=arguments)


def move(x, z):
    """Copies 32 bytes."""
    count = 32 // x.dtype.sizeof()
    local = ub(x.dtype, count)
    asc.data_copy(local, x, count)  # move's load
    fence(asc.HardEvent.MTE2_MTE3)
    asc.data_copy(z, local, count)  # move's store


def stall(stream, size_bytes=1 << 20):
    """Keeps a stream busy with an upload of its own, which takes 47 microseconds by default."""
    device = stream.device
    stream.copy(device.empty(size_bytes, np.uint8), device.pinned(size_bytes, np.uint8))


def after(first, second):
    event = first.device.create_event()
    first.record(event)
    second.wait(event)


def only(device):
    """The one finding, and the comments on its lines."""
    [finding] = findings(device)
    return finding, {site.text.partition("# ")[2] for site in finding.sites} - {""}
