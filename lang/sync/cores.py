"""Working with other cores: flags, barriers and atomic stores."""

from typing import Any

import numpy as np

from ascemu.emulator.checks.narrowing import bits, narrow
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import FIX, MTE3, CoreKind
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.state.registers import Atomic
from ascemu.lang.calling.events import pipe_of
from ascemu.lang.calling.expect import expect, member, whole
from ascemu.lang.calling.framing import framed
from ascemu.lang.calling.mistakes import mismatch
from ascemu.lang.calling.origin import here
from ascemu.lang.enums import AtomicDtype, AtomicOp, PipeID
from ascemu.lang.memory.tensor import GlobalTensor, LocalTensor
from ascemu.lang.sync import workspace as workspace_sync
from ascemu.lang.sync.workspace import *  # noqa: F403

__all__ = [
    "cross_core_set_flag",
    "cross_core_wait_flag",
    "get_store_atomic_config",
    "set_atomic_add",
    "set_atomic_max",
    "set_atomic_min",
    "set_atomic_none",
    "set_atomic_type",
    "set_store_atomic_config",
    "set_sync_base_addr",
    "sync_all",
]
__all__ += workspace_sync.__all__

_ATOMIC_TYPES = (dtypes.int8, dtypes.int16, dtypes.int32, dtypes.float16, dtypes.bfloat16, dtypes.float32)
# The cross-core flags that SyncAll uses.
_CUBES, _VECTORS_TO_CUBE, _CUBE_TO_VECTORS, _VECTORS = 11, 12, 13, 14


class _SyncModes:
    """What a block has told its core about other cores."""

    sync_base_addr = 0
    store_atomic = AtomicDtype.ATOMIC_NONE, AtomicOp.ATOMIC_SUM


def cross_core_set_flag(flag_id: int, mode_id: int, pipe: PipeID) -> None:
    block, site = here()
    call = "cross_core_set_flag"
    flag = whole(call, "flag_id", flag_id)
    mode = narrow(block, site, "CrossCoreSetFlag", "modeId", whole(call, "mode_id", mode_id), bits(2))
    block.cross_core.set(block, mode, pipe_of(member(call, "pipe", pipe, PipeID)), flag, site)


def cross_core_wait_flag(flag_id: int, mode_id: int = 0, pipe: PipeID = PipeID.PIPE_S) -> None:
    """Stops issue until the flag's counter is positive. This chip ignores the mode and the pipe."""
    block, site = here()
    block.cross_core.wait(block, whole("cross_core_wait_flag", "flag_id", flag_id), site)


def set_sync_base_addr(config: int) -> None:
    """Sets the register through which a card's cores reach the flags. Here they reach them without it."""
    here()[0].state(_SyncModes).sync_base_addr = whole("set_sync_base_addr", "config", config)


def sync_base_addr() -> int:
    return here()[0].state(_SyncModes).sync_base_addr


def sync_all(
    gm_workspace: GlobalTensor | bool | None = None,
    ub_workspace: LocalTensor | None = None,
    used_cores: int = 0,
    is_aiv_only: bool = True,
) -> None:
    """A barrier across the launch's vector cores, or across all its cores. With workspaces it is the software one."""
    block, site = here()
    if not isinstance(gm_workspace, GlobalTensor) and gm_workspace not in (None, False, True):
        raise mismatch("sync_all", "gm_workspace", GlobalTensor, gm_workspace)
    if isinstance(gm_workspace, GlobalTensor) and ub_workspace is not None:
        workspace_sync.software_sync_all(block, site, gm_workspace, ub_workspace, used_cores, is_aiv_only)
        return
    if isinstance(gm_workspace, GlobalTensor) or ub_workspace is not None or used_cores:
        raise Fault("bad-argument", "the software SyncAll needs both a GM and a UB workspace")
    is_aiv_only = is_aiv_only if gm_workspace is None else gm_workspace
    flags = block.cross_core
    with framed("SyncAll", block, site):
        if is_aiv_only:  # cube cores that call it meet among themselves
            flags.set(block, 0, MTE3, _VECTORS, site)
            flags.wait(block, _VECTORS, site)
        elif block.core.kind is CoreKind.VECTOR:
            flags.set(block, 2, MTE3, _VECTORS_TO_CUBE, site)
            flags.wait(block, _CUBE_TO_VECTORS, site)
        else:
            flags.wait(block, _VECTORS_TO_CUBE, site)
            flags.set(block, 0, FIX, _CUBES, site)
            flags.wait(block, _CUBES, site)
            flags.set(block, 2, MTE3, _CUBE_TO_VECTORS, site)


def _set_atomic(combine: Any, dtype: DataType | None) -> None:
    block, site = here()
    if dtype is None:
        dtype = block.registers.atomic_type
    if expect("an atomic mode", "dtype", dtype, DataType) not in _ATOMIC_TYPES:
        raise Fault("bad-argument", f"atomic stores take {', '.join(map(str, _ATOMIC_TYPES))}, not {dtype}")
    block.registers.atomic_type = dtype
    if combine is not None:
        block.registers.atomic, block.registers.atomic_site = Atomic(combine, dtype), site


def set_atomic_add(dtype: DataType | None = None) -> None:
    """Makes later copies into GM add to what is there, as elements of `dtype`."""
    _set_atomic(np.add, dtype)


def set_atomic_max(dtype: DataType | None = None) -> None:
    _set_atomic(np.maximum, dtype)


def set_atomic_min(dtype: DataType | None = None) -> None:
    _set_atomic(np.minimum, dtype)


def set_atomic_type(dtype: DataType) -> None:
    mode = here()[0].registers.atomic
    _set_atomic(mode and mode.combine, dtype)


def set_atomic_none() -> None:
    registers = here()[0].registers
    registers.atomic, registers.atomic_site = None, 0


def set_store_atomic_config(type: AtomicDtype, op: AtomicOp = AtomicOp.ATOMIC_SUM) -> None:
    """Sets the mode of the scalar unit's atomic store. Copies and SetValue do not read it."""
    call = "set_store_atomic_config"
    here()[0].state(_SyncModes).store_atomic = (
        member(call, "type", type, AtomicDtype),
        member(call, "op", op, AtomicOp),
    )


def get_store_atomic_config() -> tuple[AtomicDtype, AtomicOp]:
    return here()[0].state(_SyncModes).store_atomic
