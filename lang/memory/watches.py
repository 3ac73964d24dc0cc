"""Guarding a range of UB against chosen kinds of access."""

import attrs

from ascemu.emulator.block import Block
from ascemu.emulator.checks.narrowing import bits, narrow
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.hardware.architecture import BLOCK_BYTES
from ascemu.emulator.hardware.widths import U8, U32
from ascemu.emulator.state.registers import Watch
from ascemu.lang.calling.expect import expect
from ascemu.lang.calling.origin import here

__all__ = ["CheckLocalMemoryIAParam", "check_local_memory_ia"]

_REGISTERS = 4


@attrs.define
class CheckLocalMemoryIAParam:
    """For the register `enable_bit`: the 32-byte blocks after `start_addr`, up to and with `end_addr`."""

    enable_bit: U8 = 0
    start_addr: U32 = 0
    end_addr: U32 = 0
    is_scalar_read: bool = False
    is_scalar_write: bool = False
    is_vector_read: bool = False
    is_vector_write: bool = False
    is_mte_read: bool = False
    is_mte_write: bool = False
    is_enable: bool = False
    reserved: U32 = 0


def check_local_memory_ia(check_params: CheckLocalMemoryIAParam) -> None:
    """Enables or disables one register. While it is enabled, an access of a chosen kind to its range stops the core."""
    block, site = here()
    call = "CheckLocalMemoryIA"
    p = expect(call, "check_params", check_params, CheckLocalMemoryIAParam)
    if not 0 <= p.enable_bit < _REGISTERS:
        raise Fault("bad-argument", f"{call}'s enableBit is 0 to {_REGISTERS - 1}, not {p.enable_bit}")
    start, end = (
        (narrow(block, site, call, name, value, bits(16)) + 1) * BLOCK_BYTES
        for name, value in (("startAddr", p.start_addr), ("endAddr", p.end_addr))
    )
    accesses = frozenset(
        (unit, verb == "write")
        for unit in ("scalar", "vector", "mte")
        for verb in ("read", "write")
        if getattr(p, f"is_{unit}_{verb}")
    )
    enabled = block.registers.watches
    enabled.pop(p.enable_bit, None)
    if p.is_enable and start < end:
        enabled[p.enable_bit] = Watch(start, end, accesses, site)
        block.core.bindings.clear()  # an instruction is checked as it is bound
        block.at_exit.append(lambda: _report_left(block))
    block.scalar.spend(call, block.chip.issue_cycles, site)


def _report_left(block: Block) -> None:
    enabled = block.registers.watches
    while enabled:
        message = "the kernel ends with a range of UB guarded, which can stop the next kernel on this core"
        repair = "call CheckLocalMemoryIA again with isEnable false"
        block.report("leftover-state", WARNING, (enabled.popitem()[1].site,), Detail(message, repair))
