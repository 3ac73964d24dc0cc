"""What an operator's host code asks that C++ cannot answer alone: the names of types, and what is refused."""

from __future__ import annotations

from pathlib import Path

from ascemu.emulator.diagnostics.errors import NotEmulated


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
