"""The kinds of cost that an instruction can have."""

import math
from typing import NamedTuple

from ascemu.emulator.hardware.architecture import BLOCK_BYTES, L2_LINE_BYTES
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.isa import banks
from ascemu.emulator.isa.instruction import Instruction, Timing


class VectorCost(NamedTuple):
    """`repeats` repeats of the chip's vector operation `unit`, on elements of `bits`.

    `steps` above 1 stands for that many such instructions in a row. `blocks` has, for each operand that is addressed
    by block and repeat strides, those two strides in 32-byte blocks; None for any other operand. `preamble` names
    the operations of one repeat that the call issues first, to set a register.
    """

    unit: str
    bits: int
    repeats: int
    blocks: tuple[tuple[int, int] | None, ...] = ()
    steps: int = 1
    preamble: tuple[str, ...] = ()

    def timing(self, chip: Chip, instruction: Instruction, addresses: tuple[int, ...]) -> Timing:
        rate = chip.vector[self.unit]
        per_repeat = rate.repeat_cycles_32 if self.bits > 16 else rate.repeat_cycles_16
        cycles = unhindered = math.ceil(self.repeats * per_repeat)
        reads, writes = self._walks(instruction, addresses)
        if self.repeats and (reads or writes):
            slowed = banks.repeat_cycles(reads, writes, self.repeats, per_repeat, chip.bank_clash_cycles)
            cycles = max(round(slowed), unhindered)
        preamble = sum(chip.vector[unit].startup_cycles + 1 for unit in self.preamble)
        return Timing(preamble + self.steps * (rate.startup_cycles + cycles), 0, self.steps * (cycles - unhindered))

    def _walks(self, instruction: Instruction, addresses: tuple[int, ...]) -> list[tuple[banks.BlockWalk, ...]]:
        """The reads and the writes. One tensor that is given as two sources is read once."""
        reads, writes = set(), set()
        for strides, operand, address in zip(self.blocks, instruction.operands, addresses, strict=False):
            if strides is not None:
                offsets = banks.block_offsets(operand, strides[0], self.bits)
                walk = banks.BlockWalk(address // BLOCK_BYTES, strides[1], offsets)
                if operand.reads:
                    reads.add(walk)
                if operand.writes:
                    writes.add(walk)
        return [tuple(sorted([walk.reduced(self.repeats) for walk in walks])) for walks in (reads, writes)]


class TransferCost(NamedTuple):
    """`bursts` pieces of `burst_bytes` over the chip's link `link`. The memory system adds what sharing GM costs."""

    link: str
    bursts: int
    burst_bytes: int

    def timing(self, chip: Chip, instruction: Instruction, addresses: tuple[int, ...]) -> Timing:
        link = chip.links[self.link]
        size_bytes = self.bursts * self.burst_bytes
        streaming = size_bytes / link.bytes_per_cycle
        occupancy = max(math.ceil(streaming + self.bursts * link.burst_cycles), link.min_cycles)
        in_whole_lines = math.ceil(streaming + math.ceil(size_bytes / L2_LINE_BYTES) * link.burst_cycles)
        return Timing(occupancy, link.latency_cycles, max(occupancy - in_whole_lines, 0))


class CubeCost(NamedTuple):
    """A matrix product of `passes` passes through the cube, which does 16 x 16 x 16 in float16 in one."""

    passes: int

    def timing(self, chip: Chip, instruction: Instruction, addresses: tuple[int, ...]) -> Timing:
        return Timing(self.passes, chip.mmad_latency_cycles)


def matmul_step_cycles(chip: Chip, is_mdl: bool, is_constant: bool) -> int:
    """The Matmul object's bookkeeping for each Mmad, which depends on its template and on when its tiling is known."""
    if is_constant:
        return chip.matmul_constant_step_cycles
    return chip.matmul_mdl_step_cycles if is_mdl else chip.matmul_step_cycles
