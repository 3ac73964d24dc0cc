"""What C++ host code asks about the chip."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Final

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.host.matmul_tiling.platform import RESERVED_BYTES, chip_named
from ascemu.lang.scalar.system import SYSTEM_WORKSPACE_BYTES

if TYPE_CHECKING:
    from ascemu.cpp.programs.program import Program

# Tiling functions tell one generation of chip from another by these. Those of later chips are rightly absent.
_WIDTHS: Final = "u8,s8,f16,u16,s16,f32,s32,u32"
_INTRINSICS: Final = {
    "mmad": "u32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,f16f16u2,u8,s8,f162f16,f162f32,f16u2,u8s8,h322f32,f32f32f32,"
    "f322f32",
    "data_move_l12bt": _WIDTHS,
    "data_move_out2l1_nd2nz": _WIDTHS.replace("f16", "f16,bf16"),
    "fix_pipe_l0c2out": "f32,s32,f16",
    "fix_pipe_l0c2l1": "f32,s32,f16",
}


def log(site: int, message: object) -> None:
    """Gives the reason for a refusal on standard error, where the vendor's library logs it."""
    print(f"{sites.location(site)}: warning: {message}", file=sys.stderr, flush=True)


def resources(name: str | None, *, program: Program) -> list[list[str]]:
    """Rows of label, key and value for `fe::PlatFormInfos`. A run's own choice of chip overrules the name."""
    chip = chip_named(name) if name else program.device.chip
    sections: dict[str, dict[str, object]] = {
        "version": {"SoC_version": chip.name, "Short_SoC_version": "Ascend910B", "NpuArch": 2201},
        "SoCInfo": {
            "ai_core_cnt": chip.cube_cores,
            "cube_core_cnt": chip.cube_cores,
            "vector_core_cnt": chip.vector_cores,
            "core_type_list": "CubeCore,VectorCore",
            "cube_vector_combine": "split",
            "memory_size": chip.hbm_bytes,
            "l2_size": chip.l2_bytes,
        },
        "AICoreSpec": {
            "cube_freq": round(chip.mhz),
            "ub_size": chip.ub_bytes,
            "ubblock_size": 32,
            "l1_size": chip.l1_bytes,
            "l0_a_size": chip.l0a_bytes,
            "l0_b_size": chip.l0b_bytes,
            "l0_c_size": chip.l0c_bytes,
            "bt_size": chip.bt_bytes,
            "fb0_size": chip.fb_bytes,
        },
        # The toolkit gives every 910B these two figures, in bytes a cycle. Timing does not use them.
        "AICoreMemoryRates": {"ddr_rate": 32, "l2_rate": 110},
        "AICoreintrinsicDtypeMap": {f"Intrinsic_{intrinsic}": types for intrinsic, types in _INTRINSICS.items()},
    }
    return [[label, key, str(value)] for label, section in sections.items() for key, value in section.items()]


def refuse_null() -> None:
    raise UsageError("PlatformAscendC was given a null pointer; check what GetPlatformInfo returned")


def usable(memory: str, size_bytes: int) -> int:
    """What a tiling is told of a `CoreMemType` of this size."""
    if memory == "RESERVED":
        raise UsageError("CoreMemType::RESERVED names no memory")
    return max(size_bytes - RESERVED_BYTES * (memory in ("UB", "L1")), 0)


def require_bandwidth(memory: str) -> None:
    if memory not in ("L2", "HBM"):
        raise UsageError(f"GetCoreMemBw takes L2 or HBM, not {memory}")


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
