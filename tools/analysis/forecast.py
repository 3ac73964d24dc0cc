"""How long a launch would take after a change, found by editing its steps and timing them all again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final

from ascemu.emulator.timing.memory_system import MemorySystem
from ascemu.tools.analysis.parts import BlockPart, Parts
from ascemu.tools.analysis.rerun import Caching, Rerun
from ascemu.tools.record import LaunchRecord

_CLOSE: Final = 0.002  # the share of a launch's cycles within which a rerun agrees with it
_LOADS_SAMPLED: Final = 16


class Forecast:
    """`baseline` is the forecast with nothing changed, and `error` how far that is from the launch.

    The trace does not say what was in L2, nor which transfers bypassed it. Of the likely answers, the one is taken
    that brings the baseline closest to the launch.
    """

    def __init__(self, launch: LaunchRecord) -> None:
        self.parts = Parts(launch)
        self._launch = launch
        self._width = launch.kernel_type.cube_cores + launch.kernel_type.vector_cores
        starts: dict[str, int] = {}
        for block in launch.trace.blocks[:: self._width]:
            starts.setdefault(block.core, block.start - launch.trace.start)
        self._starts = list(starts.values())
        tried = {}
        for guess in self._guesses():
            self._caching = guess
            tried[guess] = cycles = self.cycles(self.parts.all) or 0
            if abs(cycles - launch.cycles) <= _CLOSE * launch.cycles:
                break
        self._caching, self.baseline = min(tried.items(), key=lambda item: abs(item[1] - launch.cycles))
        self.error = abs(self.baseline - launch.cycles)

    def cycles(self, parts: Sequence[BlockPart], at_once: int | None = None) -> int | None:
        """The length of a launch of these parts, or None if it would hang. By default it has the cores that it had."""
        blocks = [parts[first : first + self._width] for first in range(0, len(parts), self._width)]
        starts = self._starts if at_once is None else (self._starts + self._starts[-1:] * at_once)[:at_once]
        return Rerun(self._launch.chip, self._caching, self.parts.gates).cycles(blocks, starts)

    def alone(self, part: BlockPart) -> int | None:
        """The length of one part that has the device to itself. Its waits for other cores stay as they were."""
        return Rerun(self._launch.chip, self._caching, None).cycles([[part]], [0])

    def _guesses(self) -> Iterator[Caching]:
        if self._launch.trace.hbm_bytes:
            yield Caching()
        if (warm := self._seemingly_warm()) or not self._launch.trace.hbm_bytes:
            yield Caching(warm)
        for cached in ((False, True), (False, False), (True, False)):
            yield Caching(warm, cached)

    def _seemingly_warm(self) -> frozenset[int]:
        """The allocations in which some first loads were quicker than a miss can be."""
        loads = defaultdict(list)
        for part in self.parts.all:
            starts, ends = part.block.rows["start"].tolist(), part.block.rows["end"].tolist()
            for step in part.steps:
                if step.operand is not None and step.operand.reads:
                    loads[step.allocation].append((starts[step.row], ends[step.row], part.addresses[step.row], step))
        warm = set()
        for allocation, found in loads.items():
            firsts = list({load[2]: load for load in sorted(found, key=lambda load: -load[0])}.values())
            sample, hits = firsts[:: -(-len(firsts) // _LOADS_SAMPLED)], 0
            for start, end, address, step in sample:
                assert step.operand is not None
                hits += (
                    end < MemorySystem(self._launch.chip).transfer(start, step.timing, step.operand, address, True)[1]
                )
            if 4 * hits >= len(sample) or not self._launch.trace.hbm_bytes:
                warm.add(allocation)
        return frozenset(warm)
