"""What C++ host code asks about the chip."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from ascemu.emulator import sites
from ascemu.emulator.chip import Chip
from ascemu.emulator.errors import NotEmulated, UsageError
from ascemu.host.matmul_tiling.platform import chip_named, usable_bytes
from ascemu.lang.system import SYSTEM_WORKSPACE_BYTES

if TYPE_CHECKING:
    from ascemu.cpp.program import Program


def log(site: int, message: object) -> None:
    """Gives the reason for a refusal on standard error, where the vendor's library logs it."""
    print(f"{sites.location(site)}: warning: {message}", file=sys.stderr, flush=True)


def named(name: str | None, program: Program) -> Chip:
    """The chip behind the manager's platform."""
    return program.device.chip if name is None else chip_named(name)


def described(infos: int, program: Program) -> Chip:
    """The chip behind a context's `fe::PlatFormInfos`."""
    if not infos:
        raise UsageError("PlatformAscendC was given a null pointer; check what GetPlatformInfo returned")
    return program.device.chip


def cores(chip: Chip, kind: str) -> int:
    """How many cube or vector cores there are."""
    return chip.cube_cores if kind == "cube" else chip.vector_cores


def memory_bytes(chip: Chip, memory: str) -> int:
    """The size of a `CoreMemType`."""
    if memory == "RESERVED":
        raise UsageError("CoreMemType::RESERVED names no memory")
    return usable_bytes(chip, memory.replace("_", "").lower())


def bandwidth(chip: Chip, memory: str) -> int:
    """Bytes a cycle for each AI Core."""
    if memory == "L2":
        raise NotEmulated("GetCoreMemBw for L2")
    if memory != "HBM":
        raise UsageError(f"GetCoreMemBw takes L2 or HBM, not {memory}")
    return round(chip.hbm_gb_per_s * 1000 / chip.mhz / chip.cube_cores)


def system_workspace() -> int:
    """The bytes of workspace that the libraries need."""
    return SYSTEM_WORKSPACE_BYTES


def blocks(slices: int, cube_cores: int, vector_cores: int, site: int) -> int:
    """The block_dim of a mixed kernel whose vector cores take one slice each, or 0 if the cores are too few."""
    if not cube_cores or cube_cores > vector_cores:
        return slices
    ratio = vector_cores // cube_cores
    count = -(-slices // ratio)
    if ratio == 2 and count > cube_cores:
        log(site, f"CalcTschNumBlocks gives 0: {slices} slices need {count} blocks, with {cube_cores} AI Cores")
        return 0
    return count
