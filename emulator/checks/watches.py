"""Ranges of UB that a kernel has told its core to guard: an access to one is an exception."""

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import UB, S, V
from ascemu.emulator.hardware.dtypes import uint8
from ascemu.emulator.memory.operand import READ, Operand, packed, shared_bytes
from ascemu.emulator.state.block import BlockState


def check(block: BlockState, name: str, pipe: int, operand: Operand, address: int) -> None:
    """Stops the block if an access touches a range that is guarded against it."""
    unit = "scalar" if pipe == S else "vector" if pipe == V else "mte"
    for watch in block.registers.watches.values() if operand.space == UB else ():
        writes = operand.writes and (unit, True) in watch.accesses
        if (writes or (operand.reads and (unit, False) in watch.accesses)) and shared_bytes(
            operand, address, packed(READ, UB, uint8, watch.end - watch.start), watch.start
        ):
            message = (
                f"{name} in {block} {'writes' if writes else 'reads'} within bytes [{watch.start}, {watch.end}) of UB, "
                "which CheckLocalMemoryIA guards. The core raises an exception"
            )
            raise Fault("trap", message, "", [watch.site])
