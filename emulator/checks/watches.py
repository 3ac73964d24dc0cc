"""Ranges of UB that a kernel has told its core to guard: an access to one is an exception."""

from typing import TYPE_CHECKING, NamedTuple

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import UB, S, V
from ascemu.emulator.hardware.dtypes import uint8
from ascemu.emulator.isa.instruction import READ, Operand, packed, shared_bytes

if TYPE_CHECKING:
    from ascemu.emulator.block import Block


class Watch(NamedTuple):
    """Bytes [start, end). `accesses` holds each unit, "scalar", "vector" or "mte", with whether it writes."""

    start: int
    end: int
    accesses: frozenset[tuple[str, bool]]
    site: int


class Watches:
    """A block's exception registers that are enabled, by number."""

    def __init__(self) -> None:
        self.enabled: dict[int, Watch] = {}


def check(block: "Block", name: str, pipe: int, operand: Operand, address: int) -> None:
    """Stops the block if an access touches a range that is guarded against it."""
    unit = "scalar" if pipe == S else "vector" if pipe == V else "mte"
    for watch in block.state(Watches).enabled.values() if operand.space == UB else ():
        writes = operand.writes and (unit, True) in watch.accesses
        if (writes or (operand.reads and (unit, False) in watch.accesses)) and shared_bytes(
            operand, address, packed(READ, UB, uint8, watch.end - watch.start), watch.start
        ):
            message = (
                f"{name} in {block} {'writes' if writes else 'reads'} within bytes [{watch.start}, {watch.end}) of UB, "
                "which CheckLocalMemoryIA guards. The core raises an exception"
            )
            raise Fault("trap", message, "", [watch.site])
