"""What the advisers know of a launch, and the form of what they say."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Final

from ascemu.emulator.hardware.architecture import UB
from ascemu.emulator.isa.vector.scratch import RESERVED_ADDRESS
from ascemu.emulator.timing.overhead import overhead_us
from ascemu.emulator.trace import BlockTrace
from ascemu.tools.analysis.critical_path import PathLink, critical_path
from ascemu.tools.analysis.dependencies import Dependencies, local_operands
from ascemu.tools.analysis.edits import Edits
from ascemu.tools.analysis.forecast import Forecast
from ascemu.tools.analysis.parts import BlockPart, Edit
from ascemu.tools.analysis.spans import distinct
from ascemu.tools.record import LaunchRecord

#: A change is worth a word if it saves this share of the launch's task time.
WORTHWHILE: Final = 0.02


class Study:
    """A launch that ran to its end, seen through the block that has most of its critical path."""

    def __init__(self, launch: LaunchRecord) -> None:
        self.launch = launch
        self.trace = launch.trace
        self.chip = launch.chip
        self.path: list[PathLink] = critical_path(self.trace)
        on_path: Counter[int] = Counter()
        for link in self.path:
            on_path[link.block] += link.end - link.start
        self.block = self.trace.blocks[max(on_path, key=on_path.__getitem__, default=0)]
        self.task_cycles = launch.cycles + launch.overhead_us * self.chip.mhz
        self._dependencies: dict[int, Dependencies] = {}
        # Where blocks take turns on a core, a saving in one is a saving in each.
        self.turns = max(launch.cycles / max(self.block.end - self.block.start, 1), 1)

    @cached_property
    def forecast(self) -> Forecast:
        return Forecast(self.launch)

    @property
    def part(self) -> BlockPart:
        """The steps of `block`."""
        return self.forecast.parts.all[self.block.index]

    @cached_property
    def _alone(self) -> int:
        return self.forecast.alone(self.part) or 0

    def is_promising(self, edit: Edit) -> bool:
        """Whether a change gains enough in one block alone to be worth trying in all, which takes far longer."""
        cycles = self.forecast.alone(self.part._replace(steps=edit(self.part)))
        return cycles is not None and self.is_worthwhile(2 * (self._alone - cycles) * self.turns)

    def saving(self, edit: Edit) -> int:
        """What the launch saves by a change in every block."""
        return self.saving_with(self.forecast.parts.edited(edit)) if self.is_promising(edit) else 0

    def saving_with(self, parts: Sequence[BlockPart], at_once: int | None = None) -> int:
        """What the launch saves by running these parts instead: nothing, if that is within the forecast's error."""
        cycles = self.forecast.cycles(parts, at_once)
        if cycles is None:
            return 0
        saving = self.forecast.baseline - cycles
        if at_once is not None:
            saving += round(self.launch.overhead_us * self.chip.mhz - self.overhead_cycles(at_once))
        return saving if saving > self.forecast.error else 0

    def overhead_cycles(self, block_dim: int) -> float:
        return overhead_us(self.chip, self.launch.kernel_type, block_dim) * self.chip.mhz

    def synchronised(self, edits: Edits) -> Edit:
        return lambda part: self.forecast.parts.steps(part.block, edits)

    def is_worthwhile(self, cycles: float) -> bool:
        return cycles >= max(WORTHWHILE * self.task_cycles, 1)

    @cached_property
    def _signals(self) -> dict[int, list[int]]:
        signals: dict[int, list[int]] = {}
        for index, seq in {one for sets, _, _ in self.trace.joins for one in sets}:
            signals.setdefault(index, []).append(seq)
        return signals

    def dependencies(self, block: BlockTrace) -> Dependencies:
        if block.index not in self._dependencies:
            accesses, signals = self.launch.gm_accesses_of(block), self._signals.get(block.index, [])
            self._dependencies[block.index] = Dependencies(self.trace, block, accesses, signals)
        return self._dependencies[block.index]

    @cached_property
    def used_bytes(self) -> dict[int, int]:
        """How far the buffers and instructions of any block reach into each local memory."""
        ends = list({(space, end) for block in self.trace for space, _, end in block.buffers})
        for code in {code for block in self.trace for code in distinct(block.rows["code"])}:
            ends += [(operand.space, address + operand.end) for operand, address in local_operands(self.block, code)]
        return dict(sorted(ends))

    def room(self, space: int) -> int:
        """The bytes that are left in a local memory. Some calls take the top of UB, so that stays free if it is."""
        used, capacity = self.used_bytes.get(space, 0), self.chip.capacity(space)
        return (min(capacity, RESERVED_ADDRESS) if space == UB and used <= RESERVED_ADDRESS else capacity) - used
