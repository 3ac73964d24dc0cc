"""Makes `lang` tensors and pointers from what C++ holds of them."""

from __future__ import annotations

from ascemu.cpp.bridge.process import CppProcess
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import GM, UB
from ascemu.emulator.hardware.dtypes import DataType, uint8
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.tensor import NO_BUFFER
from ascemu.lang import (
    CacheMode,
    CacheRwMode,
    GlobalAddress,
    GlobalTensor,
    LocalTensor,
    TPosition,
)
from ascemu.lang.calling.origin import here
from ascemu.lang.calling.positions import local_space


def local_address(pointer: int) -> int:
    """The address within its memory of what `LocalTensor::GetPhyAddr` returned."""
    return pointer & 0xFFFF_FFFF


def space_of(process: CppProcess, pointer: int) -> int:
    """The memory that a pointer from `GetPhyAddr` is into. The runtime keeps it above the local address."""
    is_local = process.offset_of(pointer) is None and pointer >> 44 == 1
    return pointer >> 32 & 7 if is_local else GM


def placed(dtype: DataType, position: TPosition, address: int, size_bytes: int = 0) -> LocalTensor:
    """A tensor at an address that the kernel gives. Its length is only a claim: what it touches is what is checked."""
    room = here()[0].chip.capacity(local_space(position)) - address
    tensor = LocalTensor(uint8, position, address, size_bytes if size_bytes <= room else 0)
    tensor.dtype = dtype
    return tensor


def local_at(program: CppProcess, pointer: int, dtype: DataType) -> LocalTensor:
    """The rest of a local memory, from a pointer that `GetPhyAddr` gave or from a bare address in UB."""
    space = UB if 0 <= pointer < 1 << 32 else space_of(program, pointer)
    if space == GM:
        raise Fault("bad-argument", f"{pointer % (1 << 64):#x} is not an address in a core's own memory")
    position = next(p for p in (TPosition.VECCALC, *TPosition) if p is not TPosition.GM and local_space(p) == space)
    return placed(dtype, position, local_address(pointer))


def locate(process: CppProcess, pointer: int, *related: int) -> tuple[Allocation, int]:
    """The allocation that a kernel's pointer belongs to, and the pointer's offset into the arena."""
    offset = process.offset_of(pointer)
    if offset is None:
        offset = process.tables.offset_of(pointer, process.entries().tables)
    allocation = None if offset is None else process.device.machine.gm.find(offset)
    if offset is None or allocation is None:
        raise Fault(
            "out-of-bounds",
            f"{pointer % (1 << 64):#x} is not an address in GM: a kernel cannot reach the host's memory",
            "allocate with aclrtMalloc and copy with aclrtMemcpy",
            related,
        )
    return allocation, offset


def global_address(process: CppProcess, dtype: DataType, pointer: int) -> GlobalAddress | None:
    """A `__gm__` pointer, or None for a null one."""
    return GlobalAddress(*locate(process, pointer), dtype) if pointer else None


def global_tensor(
    process: CppProcess, dtype: DataType, pointer: int, reads: int, writes: int, site: int
) -> GlobalTensor:
    """The tensor that SetGlobalBuffer made at `site`, with its cache modes for reads and for writes."""
    tensor = GlobalTensor.__new__(GlobalTensor)
    buffer, offset = locate(process, pointer, site) if pointer else (NO_BUFFER, 0)
    tensor.bind(buffer, dtype, offset, buffer.end, site, site)
    for mode, use in ((reads, CacheRwMode.READ), (writes, CacheRwMode.WRITE)):
        if mode:
            tensor.set_l2_cache_hint(CacheMode(mode), use)
    return tensor
