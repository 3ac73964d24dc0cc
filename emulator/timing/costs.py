"""The kinds of cost that an instruction can have."""

import math
from typing import NamedTuple

from ascemu.emulator.chip import Chip
from ascemu.emulator.instruction import Instruction, Timing


class VectorCost(NamedTuple):
    """`repeats` repeats of the chip's vector operation `unit`, on elements of `bits`.

    `steps` above 1 stands for that many such instructions in a row. `blocks` has, for each operand that is addressed
    by block and repeat strides, those two strides in 32-byte blocks; None for any other operand.
    """

    unit: str
    bits: int
    repeats: int
    blocks: tuple[tuple[int, int] | None, ...] = ()
    steps: int = 1

    def timing(self, chip: Chip, instruction: Instruction, addresses: tuple[int, ...]) -> Timing:
        rate = chip.vector[self.unit]
        per_repeat = rate.repeat_cycles_32 if self.bits > 16 else rate.repeat_cycles_16
        return Timing(self.steps * (rate.startup_cycles + math.ceil(self.repeats * per_repeat)))


class TransferCost(NamedTuple):
    """`bursts` pieces of `burst_bytes` over the chip's link `link`. The memory system adds what sharing GM costs."""

    link: str
    bursts: int
    burst_bytes: int

    def timing(self, chip: Chip, instruction: Instruction, addresses: tuple[int, ...]) -> Timing:
        link = chip.links[self.link]
        streaming = math.ceil(self.bursts * self.burst_bytes / link.bytes_per_cycle)
        occupancy = max(streaming, math.ceil(self.bursts * link.burst_cycles), link.min_cycles)
        return Timing(occupancy, link.latency_cycles, occupancy - streaming)


class CubeCost(NamedTuple):
    """A matrix product of `passes` passes through the cube, which does 16 x 16 x 16 in float16 in one."""

    passes: int

    def timing(self, chip: Chip, instruction: Instruction, addresses: tuple[int, ...]) -> Timing:
        return Timing(self.passes, chip.mmad_latency_cycles)
