"""The compiler's intrinsics, where they differ from the calls that wrap them."""

import attrs

from ascemu import lang
from ascemu.cpp.bridge import tensors
from ascemu.cpp.programs.program import Program
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, GM


def logical_block() -> int:
    return lang.get_block_idx() // lang.get_task_ratio()


def store_atomic_register() -> int:
    dtype, operation = lang.get_store_atomic_config()
    return operation << 3 | dtype


def clean_cache(pointer: int, lines: int, kind: int, program: Program) -> None:
    """dcci, which takes any pointer, or none when it cleans every line."""
    tensor: lang.GlobalTensor | lang.LocalTensor = lang.LocalTensor(lang.uint8, lang.TPosition.VECCALC, 0, 0)
    if tensors.space_of(program, pointer) == GM:
        tensor = lang.GlobalTensor()
        if lines != lang.CacheLine.ENTIRE_DATA_CACHE:
            tensor.set_global_buffer(lang.GlobalAddress(*tensors.locate(program, pointer), lang.uint8))
    lang.data_cache_clean_and_invalid(lang.CacheLine(lines), lang.DcciDst(kind), tensor)


def check_local_memory(params: lang.CheckLocalMemoryIAParam) -> None:
    """The addresses come from GetPhyAddr divided by 32, of which only the low part is the address on the card."""
    start, end = (tensors.local_address(at * BLOCK_BYTES) // BLOCK_BYTES for at in (params.start_addr, params.end_addr))
    lang.check_local_memory_ia(attrs.evolve(params, start_addr=start, end_addr=end))
