"""What an operator's host code asks that C++ cannot answer alone: the chip's figures, and the names of types."""

from __future__ import annotations

from pathlib import Path
from typing import Final

from ascemu.cpp.program import Program
from ascemu.emulator.chip import load_chip
from ascemu.emulator.errors import NotEmulated
from ascemu.host import settings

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


def resources(name: str | None, *, program: Program) -> list[list[str]]:
    """Rows of label, key and value for `fe::PlatFormInfos`. A run's own choice of chip overrules the name."""
    chip = load_chip(name) if name and not settings.active().chip else program.device.chip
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


def type_name(member: str | int) -> str:
    """An enum's value arrives as a number if no member has it."""
    return member.replace("BF16", "BFLOAT16") if isinstance(member, str) else "UNDEFINED"


def format_name(member: str | int) -> str:
    return member.removeprefix("FORMAT_").removeprefix("HASHTABLE_") if isinstance(member, str) else "RESERVED"


def load_tiling_library(path: str | None) -> bool:
    if path is None or not Path(path).is_file():
        return False
    raise NotEmulated("LoadTilingLibrary", "compile the operator's op_host sources with the program instead")


def refuse_keyed_struct() -> None:
    raise NotEmulated(
        "GET_TILING_DATA of a struct that REGISTER_TILING_FOR_TILINGKEY chooses as the kernel runs",
        "define TILING_KEY_VAR as the key, or use GET_TILING_DATA_WITH_STRUCT",
    )
