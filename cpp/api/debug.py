"""Assertions, dumps through raw pointers, and the calls of the vendor's CPU debugging."""

from typing import Any

from ascemu import lang
from ascemu.cpp.bridge import tensors
from ascemu.cpp.programs.program import Program
from ascemu.emulator.diagnostics.errors import Fault, UsageError
from ascemu.emulator.hardware.architecture import GM, L0C, L1, SPACE_NAMES, UB
from ascemu.emulator.memory.tensor import FREED
from ascemu.lang.calling.origin import here
from ascemu.lang.scalar import debug

_POSITIONS = {GM: lang.TPosition.GM, UB: lang.TPosition.VECCALC, L1: lang.TPosition.A1, L0C: lang.TPosition.CO1}
_KERNEL_TYPES = {"AIV_MODE": "AIV_ONLY", "AIC_MODE": "AIC_ONLY", "MIX_MODE": "MIX_AIC_1_2"}


def failed(condition: str, text: str, *values: Any) -> None:
    lang.ascendc_assert(False, "%s %s", condition, debug.formatted(text, values))


def time_stamp(desc_id: int, prints: bool) -> None:
    here()[0].state(debug.DebugSwitches).time_stamps = prints
    lang.print_time_stamp(desc_id)


def dump_at(memory: lang.Hardware, pointer: int, desc: int, count: int, dtype: lang.DataType, program: Program) -> None:
    """Dumps from a raw pointer into `memory` or, with MAX, into whichever memory it came from."""
    tensor: lang.GlobalTensor | lang.LocalTensor
    actual = tensors.space_of(program, pointer)
    if memory.name not in ("MAX", SPACE_NAMES[actual]) or actual not in _POSITIONS:
        raise Fault("bad-argument", f"this call cannot dump from a pointer into {SPACE_NAMES[actual]}")
    if actual == GM:
        tensor = lang.GlobalTensor()
        tensor.set_global_buffer(lang.GlobalAddress(*tensors.locate(program, pointer), dtype))
    else:
        tensor = lang.LocalTensor(dtype, _POSITIONS[actual], tensors.local_address(pointer))
    lang.dump_tensor(tensor, desc, count)


def allocate(size_bytes: int, program: Program, site: int) -> int:
    """GM that the host fills through its pointer, unseen, so that all of it counts as written.

    It holds zeros, as the vendor's does, which is a new temporary file.
    """
    allocation = program.device.heap.allocate(size_bytes, site, poison=False)
    if program.device.machine.gm.holds(size_bytes):
        allocation.bytes[:] = 0
    allocation.written.add_range(0, size_bytes)
    return program.pointer_to(allocation.start)


def free(pointer: int, program: Program, site: int) -> None:
    offset = program.offset_of(pointer)
    allocation = None if offset is None else program.device.machine.gm.find(offset)
    if allocation is None or allocation.start != offset or allocation.state == FREED:
        raise UsageError(f"GmFree is given {pointer:#x}, which is not a live pointer from GmAlloc")
    program.device.heap.free(allocation, site)


def set_kernel_mode(mode: str, program: Program) -> None:
    program.kernel_mode = _KERNEL_TYPES.get(mode, mode)
