"""System variables, the chip's constants, and the pointers that the framework keeps for a kernel."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, NamedTuple

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import NOTE
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, CoreKind
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.hardware.dtypes import DataType, int16, int32, uint8
from ascemu.emulator.memory.tensor import NO_BUFFER
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import GlobalAddress
from ascemu.lang.values.numbers import BITS, Int32, Int64, UInt32, runtime_class

__all__ = [
    "DEFAULT_C0_SIZE", "ONE_BLK_SIZE", "TOTAL_L0C_SIZE", "TOTAL_L1_SIZE", "ascend_is_aic", "ascend_is_aiv",
    "get_arch_version", "get_block_idx", "get_block_num", "get_data_block_size_in_bytes", "get_hccl_context",
    "get_program_counter", "get_sub_block_idx", "get_sub_block_num", "get_sys_workspace", "get_system_cycle",
    "get_task_ratio", "get_user_workspace", "property", "set_hccl_context", "set_sys_workspace",
]  # fmt: skip

SYSTEM_WORKSPACE_BYTES: Final = 16 << 20
SYSTEM_COUNTER_MHZ: Final = 50
ARCH_VERSION: Final = 0x220  # inferred from the core's name, c220
_HCCL_CONTEXTS: Final = 2


def get_block_idx() -> int:
    """This block's number. Vector cores of a 1:2 launch count to twice the block_dim."""
    return Int32(here()[0].block_idx)


def get_block_num() -> int:
    """The launch's block_dim."""
    return Int32(here()[0].run.block_dim)


def get_sub_block_idx() -> int:
    """Which of its block's vector cores this is."""
    return Int64(here()[0].sub_block_idx)


def get_sub_block_num() -> int:
    """How many cores of this one's kind each block has."""
    block = here()[0]
    return Int64(block.run.kernel_type.vector_cores if block.core.kind is CoreKind.VECTOR else 1)


def get_task_ratio() -> int:
    """The number of cores of this one's kind over the block_dim."""
    return get_sub_block_num()


def ascend_is_aic() -> int:
    """Whether this is a cube core."""
    return BITS[here()[0].core.kind is CoreKind.CUBE]


def ascend_is_aiv() -> int:
    """Whether this is a vector core."""
    return BITS[here()[0].core.kind is CoreKind.VECTOR]


def get_data_block_size_in_bytes() -> int:
    """The size of the blocks that vector strides and copies count in."""
    return Int32(BLOCK_BYTES)


def get_arch_version(core_version: int = 0) -> int:
    """The core's version. `core_version` is C++'s output parameter, which Python cannot fill: use the result."""
    return UInt32(ARCH_VERSION)


def get_system_cycle() -> int:
    """The 50 MHz system counter, when the scalar unit gets here. Other pipes may still be at work."""
    block, site = here()
    block.scalar.spend("GetSystemCycle", block.chip.issue_cycles, site)
    block.catch_up()
    return Int64(block.pipes.time * SYSTEM_COUNTER_MHZ // block.chip.mhz)


def get_program_counter() -> int:
    """A stand-in, since there is no machine code: four times the number of the source line."""
    block, site = here()
    message = "there is no machine code here, so the program counter is a stand-in: 4 times the line number"
    block.report("approximation", NOTE, (site,), message)
    return Int64(4 * sites.location(site).line)


class Property(NamedTuple):
    """A constant of Ascend C whose value depends on the chip."""

    name: str
    dtype: DataType
    on: Callable[[Chip], int]


DEFAULT_C0_SIZE = Property("DEFAULT_C0_SIZE", int32, lambda chip: BLOCK_BYTES)
ONE_BLK_SIZE = Property("ONE_BLK_SIZE", int16, lambda chip: BLOCK_BYTES)
TOTAL_L1_SIZE = Property("TOTAL_L1_SIZE", int32, lambda chip: chip.l1_bytes)
TOTAL_L0C_SIZE = Property("TOTAL_L0C_SIZE", int32, lambda chip: chip.l0c_bytes)


def property(prop: Property) -> Any:
    """The value of a constant such as `TOTAL_L1_SIZE`."""
    if not isinstance(prop, Property):
        raise Fault("bad-argument", f"property takes a constant such as asc.TOTAL_L1_SIZE, not {prop!r}")
    return runtime_class(prop.dtype.name)(prop.on(here()[0].chip))


class _Pointers:
    def __init__(self) -> None:
        self.workspace = GlobalAddress(NO_BUFFER, 0, uint8)
        self.hccl = [self.workspace] * _HCCL_CONTEXTS


def _bytes_at(pointer: GlobalAddress, call: str) -> GlobalAddress:
    if not isinstance(pointer, GlobalAddress):
        raise Fault("bad-argument", f"{call} needs a pointer into GM, not {type(pointer).__name__}")
    return pointer.cast(uint8)


def set_sys_workspace(workspace: GlobalAddress) -> None:
    """Says where the workspace begins. Its first 16 MiB belong to the library."""
    here()[0].state(_Pointers).workspace = _bytes_at(workspace, "set_sys_workspace")


def get_sys_workspace() -> GlobalAddress:
    """What `set_sys_workspace` was given, or a null pointer."""
    return here()[0].state(_Pointers).workspace


def get_user_workspace(workspace: GlobalAddress) -> GlobalAddress:
    """The kernel's part of the workspace: that of `set_sys_workspace` if it was called, or else of this one."""
    given, system = _bytes_at(workspace, "get_user_workspace"), get_sys_workspace()
    return (given if system.buffer is NO_BUFFER else system) + SYSTEM_WORKSPACE_BYTES


def _hccl_contexts(index: int) -> list[GlobalAddress]:
    if not 0 <= index < _HCCL_CONTEXTS:
        raise Fault("bad-argument", f"the communication contexts are 0 and 1, not {index}")
    return here()[0].state(_Pointers).hccl


def set_hccl_context(index: int, context: GlobalAddress) -> None:
    """Keeps the pointer to a communication domain's messages."""
    _hccl_contexts(index)[index] = _bytes_at(context, "set_hccl_context")


def get_hccl_context(index: int) -> GlobalAddress:
    """What `set_hccl_context` was given, or a null pointer."""
    return _hccl_contexts(index)[index]
