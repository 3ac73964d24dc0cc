"""How long a block would take after a change, found by timing its rows again with the engine's own pipes."""

from typing import NamedTuple

import numpy as np
import simpy

from ascemu.emulator.architecture import ALL, S
from ascemu.emulator.chip import Chip
from ascemu.emulator.dtypes import Array
from ascemu.emulator.timing.costs import VectorCost
from ascemu.emulator.timing.l2 import LINE_BYTES
from ascemu.emulator.timing.memory_system import MemorySystem
from ascemu.emulator.timing.pipes import AWAIT, DRAIN, RAISE, RUN, Arbiter, Pipes
from ascemu.emulator.trace import BARRIER, CROSS_WAIT, SET, WAIT, WORK, BlockTrace
from ascemu.tools.analysis.edits import UNEDITED, Edits, steps

_ACTIONS = {SET: RAISE, WAIT: AWAIT, BARRIER: DRAIN}


class Forecast:
    """Each instruction keeps the length that it had, and so does each wait for another core.

    For each row, `occupancy` is the time that it holds its pipe and `latency` the rest of its length. Of the occupancy,
    `penalty` is lost to a poor layout, and `steady` grows in step with the data.
    """

    def __init__(self, chip: Chip, block: BlockTrace) -> None:
        self.block = block
        self._chip = chip
        self._arbiter = Arbiter(simpy.Environment(), MemorySystem(chip))  # never asked: no step is a transfer
        rows, kinds, pipes = block.rows, block.column("kind"), block.column("pipe")
        codes, inverse = np.unique(rows["code"], return_inverse=True)
        costs = np.array([_ideal(chip, block, code) for code in codes.tolist()]).reshape(-1, 4)[inverse].T
        ideal, start_up, miss_cycles, miss_latency = costs
        lengths = np.where((kinds == WORK) | (kinds == CROSS_WAIT), rows["end"] - rows["start"], 0)
        # A load that took long enough is taken to have missed L2. What it lost beyond that was to other cores.
        ideal = ideal + miss_cycles * (lengths >= ideal + miss_cycles + miss_latency)
        self.penalty = np.where((kinds == WORK) & (pipes != S), rows["extra"], 0).astype(np.int64)
        self.occupancy = np.where(pipes == S, lengths, np.minimum(ideal + self.penalty, lengths))
        self.latency = lengths - self.occupancy
        self.steady = np.where(pipes == S, lengths * (kinds == WORK), ideal - start_up)
        self.baseline = self.cycles()

    def cycles(self, edits: Edits = UNEDITED, occupancy: Array | None = None) -> int:
        pipes = Pipes(self._arbiter, self._chip, self.block.kind, 0, bytearray())
        busy, latency = (self.occupancy if occupancy is None else occupancy).tolist(), self.latency.tolist()
        replay = []
        for row, kind, pipe, signal in steps(self.block, edits):
            action = _ACTIONS.get(kind, RUN)
            argument = (busy[row], latency[row], 0) if action == RUN else signal
            replay.append((action, S if pipe == ALL else pipe, row + 1, 0, 0, argument))
        pipes.finish(replay)
        pipes.advance([])
        return int(pipes.time)


class _Ideal(NamedTuple):
    """An operation's occupancy with no penalty and the device to itself, and the start-up within that.

    A load that misses L2 holds its pipe `miss_cycles` longer, and completes `miss_latency` after that.
    """

    occupancy: int = 0
    start_up: int = 0
    miss_cycles: int = 0
    miss_latency: int = 0


def _ideal(chip: Chip, block: BlockTrace, code: int) -> _Ideal:
    operation = block.operations[code]
    if (instruction := operation.instruction) is None:
        return _Ideal(chip.scalar_read_cycles * bool(operation.size_bytes))
    cost = instruction.cost
    occupancy, latency, penalty = cost.timing(chip, instruction, operation.addresses)
    if instruction.gm >= 0 and not (source := instruction.operands[instruction.gm]).writes:
        miss_cycles = int(source.size_bytes / LINE_BYTES * chip.l2_miss_cycles)
        return _Ideal(occupancy - penalty, 0, miss_cycles, latency + chip.hbm_latency_cycles)
    start_up = cost.steps * chip.vector[cost.unit].startup_cycles if isinstance(cost, VectorCost) else 0
    return _Ideal(occupancy - penalty, start_up)


def work_cycles(chip: Chip, blocks: list[BlockTrace]) -> list[int]:
    """For each block, the occupancy of its busiest pipe if it had the device to itself."""
    known: dict[int, tuple[int, int]] = {}
    result = []
    for block in blocks:
        totals = [0] * 7
        for code, count in zip(
            *(part.tolist() for part in np.unique(block.rows["code"], return_counts=True)), strict=True
        ):
            if code not in known:
                known[code] = block.operations[code].pipe, _ideal(chip, block, code).occupancy
            totals[known[code][0]] += count * known[code][1]
        result.append(max(totals))
    return result
