"""The checks that the cube core's calls share."""

from ascemu.emulator.block import Block
from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.lang.memory.tensor import BaseTensor


def saturates(block: Block) -> bool:
    """Whether infinities become the largest number, and NaN zero."""
    return block.registers.saturation.floats


def unset(name: str, what: str, setter: str) -> Fault:
    return Fault("uninitialized", f"{name} reads {what}, which this kernel has not set", f"call {setter} first")


def same_type(name: str, dst: BaseTensor, src: BaseTensor) -> None:
    require_bound(name, dst)
    require_bound(name, src)
    if dst.dtype is not src.dtype:
        raise Fault("bad-argument", f"{name} does not convert: its source is {src.dtype}, its destination {dst.dtype}")


def wrong_record(name: str, given: object, wanted: str) -> Fault:
    return Fault("bad-argument", f"{name} on this chip takes {wanted}, not {type(given).__name__}")


def no_effect(block: Block, site: int, message: str, repair: str) -> None:
    """Warns of an argument that the hardware accepts and ignores."""
    block.report("bad-argument", WARNING, (site,), Detail(message, repair))
