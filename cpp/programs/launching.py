"""A launch of a C++ kernel, which is its key and its arguments' bytes, and the calls that the headers make for it."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np

from ascemu import host
from ascemu.cpp.bridge import crash
from ascemu.cpp.bridge.calls import Activity
from ascemu.cpp.bridge.entries import KernelEntry
from ascemu.cpp.builds import reach
from ascemu.cpp.programs.program import Program
from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.findings import NOTE, WARNING, Detail
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.emulator.scalar.pipe import ARITHMETIC
from ascemu.emulator.state.diary import Argument
from ascemu.emulator.trace import WORK
from ascemu.lang.calling.origin import here

# By KernelMetaType. The rest are other chips' kinds, which the vendor's build ignores for this one.
_KINDS = dict(enumerate(["AIV_ONLY", "AIC_ONLY", "MIX_AIV_1_0", "MIX_AIC_1_0", "MIX_AIC_1_1", "MIX_AIC_1_2"]))
_KINDS |= {11: "MIX_AIV_HARD_SYNC", 12: "MIX_AIC_HARD_SYNC"}


def _has_issued_work(block: Block) -> bool:
    trace = block.trace
    codes = np.flatnonzero(np.bincount(trace.rows["code"])).tolist()  # np.unique would first import numpy.ma.
    operations = map(trace.operations.__getitem__, codes)
    return bool(trace.dropped) or any(operation.kind == WORK and operation != ARITHMETIC for operation in operations)


class Work:
    """What each block of one launch runs. When the last has ended, it reports a launch that did nothing."""

    def __init__(self, program: Program, kernel: KernelEntry, arguments: bytes) -> None:
        self.program, self.kernel = program, kernel
        self.image = program.image_of(kernel)
        self.words = array("q", struct.pack("Q", kernel.tiling_key) + arguments + bytes(-len(arguments) % 8))
        self._finished = 0

    @property
    def kind(self) -> KernelType:
        if declared := self.program.kernel_mode or _KINDS.get(self.kernel.kind):
            return KernelType[declared]
        key, cube = self.kernel.key, self.image.cube
        return reach.kind(self.image.uses[key], cube.uses.get(key, ()) if cube else None)

    def __call__(self, block: Block) -> None:
        kernel = self.kernel
        if block.index == 0:
            for file, line, message in self.image.forbidden.get(kernel.name, ()):
                detail = Detail(f"{message}. It runs here, but {kernel.name} would not build for a card")
                block.report("not-ascend-c", WARNING, (sites.site_of(file, line),), detail, message)
        runner = self.program.runner_of(kernel, self.image, block.core.kind)
        if runner is not self.program:
            if kernel.key not in runner.entries().kernels:
                raise UsageError(f"the kernel {kernel.name} is not defined in the source as cube cores see it")
            kernel = runner.entries().kernels[kernel.key]
        runner.run_block(block, kernel.address, self.words)
        block.ended.callbacks.append(lambda _: self._end(block))

    def _end(self, block: Block) -> None:
        activity = block.run.state(Activity)
        activity.has_worked = activity.has_worked or _has_issued_work(block)
        self._finished += 1
        if self._finished == block.run.block_count:
            if not activity.has_worked:
                self._report_idle(block, activity.tested_keys)
            self.program.launch_ended(block.run)

    def _report_idle(self, block: Block, tested: Mapping[int, int]) -> None:
        name, key = block.run.name, self.kernel.tiling_key
        if tested and key not in tested:
            keys = ", ".join(map(str, tested))
            message = f"the kernel {name} did nothing: its tiling key, {key}, matches none of its branches ({keys})"
            repair = "give the key as the define TILING_KEY_VAR, or with ICPU_SET_TILING_KEY"
            block.report("idle-kernel", WARNING, (next(iter(tested.values())),), Detail(message, repair))
        else:
            message = f"the kernel {name} did nothing: no core read, wrote or printed anything"
            block.report("idle-kernel", NOTE, (block.run.site,), Detail(message))


def launch(
    program: Program,
    kernel: KernelEntry,
    arguments: bytes,
    block_dim: int,
    stream: host.Stream,
    *,
    name: str = "",
    site: int = 0,
    auto_sync: bool | None = None,
    buffers: Mapping[str, host.DeviceBuffer] | None = None,
) -> host.Launch:
    """Put a kernel on a stream. `buffers` are those that Python holds of its arguments."""
    names, pointers = {}, []
    for parameter, pointer in kernel.pointers(arguments).items():
        offset = program.offset_of(pointer)
        if offset is not None and (allocation := program.device.machine.gm.find(offset)):
            names[allocation] = parameter
            pointers.append(Argument(parameter, allocation, max(offset, allocation.start), max(offset, allocation.end)))
    work = Work(program, kernel, arguments)
    launched = host.Launch(
        stream,
        name or kernel.name.rpartition("::")[2],
        work,
        block_dim,
        site=site,
        kernel_type=work.kind,
        batch_mode=kernel.is_batch,
        auto_sync=work.image.auto_sync.get(kernel.key, program.auto_sync) if auto_sync is None else auto_sync,
        arguments=buffers or {name: program.lent[held] for held, name in names.items() if held in program.lent},
        names=None if buffers else names,
        pointers=pointers,
    )
    program.runs.append(launched.run)
    return launched


def _stream(program: Program, kernel: KernelEntry, handle: int) -> host.Stream:
    if handle and handle not in program.streams:
        raise UsageError(f"{kernel.name} is launched on {handle:#x}, which is not a live stream")
    return program.streams[handle] if handle else program.device.default_stream


def submit(
    at: int, address: int, tiling_key: int, kind: int, blocks: int, stream: int, data: bytes, program: Program
) -> None:
    """`kernel<<<blocks, nullptr, stream>>>(...)`."""
    kernel = program.entries(lambda known: address in known.kernels_at).kernels_at[address]
    kernel = kernel._replace(tiling_key=tiling_key, kind=kind)
    sites.called_from(at, launch)(program, kernel, data, blocks, _stream(program, kernel, stream), site=at)


def submit_by_name(name: str, blocks: int, stream: int, *given: Any, program: Program, site: int) -> None:
    """`ACLRT_LAUNCH_KERNEL(name)(blocks, stream, ...)`, which passes a struct by its address."""
    found = program.entries(lambda _: False).named(name)  # Afresh, for the tiling key as it is now.
    if len(found) != 1:
        raise UsageError(f"the program has {len(found) or 'no'} kernels named {name}; add the source that defines it")
    kernel = found[0]
    if len(given) != len(kernel.slots):
        raise UsageError(f"{name} takes {len(kernel.slots)} arguments, not {len(given)}")
    values = list(given)
    for index, (slot, value) in enumerate(zip(kernel.slots, given, strict=True)):
        is_struct = not slot.is_pointer and slot.dtype is None
        if is_struct and isinstance(value, int):
            values[index] = program.read(value, slot.size_bytes)
        elif is_struct != isinstance(value, bytes) or (is_struct and len(value) != slot.size_bytes):
            raise UsageError(f"argument {kernel.parameters[index]} of {name} is given a value of another type")
    launch(program, kernel, kernel.pack(values), blocks, _stream(program, kernel, stream), site=site)


def from_kernel() -> None:
    raise UsageError("a kernel cannot launch a kernel")


def not_a_kernel(at: int) -> None:
    sites.called_from(at, _refuse)()


def _refuse() -> None:
    raise UsageError("only a __global__ function can be launched with <<<...>>>")


def not_launched(program: Program, site: int) -> None:
    raise program.crash(None, crash.describe(crash.UNLAUNCHED, 0), site)


def test_key(wanted: int, site: int) -> None:
    here()[0].run.state(Activity).tested_keys.setdefault(wanted, site)


def zero_divisor() -> None:
    block, site = here(False)
    message = (
        f"{block} divides an integer by zero, or takes a remainder by it. A card goes on with a result that nothing "
        "defines; here the quotient is all ones and the remainder is the dividend"
    )
    block.report("zero-divisor", WARNING, (site,), Detail(message, "test the divisor first"))
