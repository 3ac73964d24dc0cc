"""What the advisers know of a launch, and the form of what they say."""

from collections import Counter
from functools import cached_property
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator import sites
from ascemu.emulator.dtypes import Array
from ascemu.emulator.sites import Site
from ascemu.emulator.trace import BlockTrace
from ascemu.tools.analysis import traffic
from ascemu.tools.analysis.critical_path import Link, critical_path
from ascemu.tools.analysis.dependencies import Dependencies, local_operands
from ascemu.tools.analysis.forecast import Forecast
from ascemu.tools.record import LaunchRecord
from ascemu.tools.spans import distinct

#: A change is worth a word if it saves this share of the launch's task time.
WORTHWHILE: Final = 0.02


class Advice(NamedTuple):
    """A change that should save about `cycles`. `lines` has each line involved, and what to do there."""

    kind: str
    cycles: int
    message: str
    lines: tuple[tuple[Site, str], ...]

    @classmethod
    def at(cls, kind: str, cycles: float, message: str, lines: dict[int, str]) -> "Advice":
        return cls(kind, round(cycles), message, tuple((sites.location(site), words) for site, words in lines.items()))

    def as_dict(self) -> dict[str, Any]:
        places = [site.as_dict() | {"change": words} for site, words in self.lines]
        return {"kind": self.kind, "cycles": self.cycles, "message": self.message, "sites": places}


class Study:
    """A launch that ran to its end, seen through the block that has most of its critical path."""

    def __init__(self, launch: LaunchRecord) -> None:
        self.launch = launch
        self.trace = launch.trace
        self.chip = launch.chip
        self.path: list[Link] = critical_path(self.trace)
        on_path: Counter[int] = Counter()
        for link in self.path:
            on_path[link.block] += link.end - link.start
        self.block = self.trace.blocks[max(on_path, key=on_path.__getitem__, default=0)]
        self.task_cycles = launch.cycles + launch.overhead_us * self.chip.mhz
        # Where blocks take turns on a core, a saving in one is a saving in each.
        alike = sum(cycles for index, cycles in on_path.items() if self.trace.blocks[index].kind is self.block.kind)
        self._turns = max(alike / max(self.block.end - self.block.start, 1), 1)

    @cached_property
    def forecast(self) -> Forecast:
        return Forecast(self.chip, self.block)

    @cached_property
    def floor(self) -> float:
        """The time that the launch's bytes take through HBM or L2, which none of these changes shortens."""
        chip, hbm_bytes, gm_bytes = self.chip, self.trace.hbm_bytes, traffic.gm_bytes(self.trace)
        latency = chip.links["gm_to_ub"].latency_cycles * bool(gm_bytes) + chip.hbm_latency_cycles * bool(hbm_bytes)
        nanoseconds = max(min(hbm_bytes, gm_bytes) / chip.hbm_gb_per_s, gm_bytes / chip.l2_gb_per_s)
        return nanoseconds * chip.mhz / 1000 + latency

    def saving(self, block_cycles: float) -> float:
        """What the launch saves if the forecast for its block comes down to this."""
        return min((self.forecast.baseline - block_cycles) * self._turns, self.launch.cycles - self.floor)

    def is_worthwhile(self, cycles: float) -> bool:
        return cycles >= max(WORTHWHILE * self.task_cycles, 1)

    @cached_property
    def _accesses(self) -> tuple[Array, Array]:
        assert self.launch.gm_accesses is not None
        entries = self.launch.gm_accesses[np.argsort(self.launch.gm_accesses["block"], kind="stable")]
        return entries, np.searchsorted(entries["block"], np.arange(len(self.trace.blocks) + 1))

    @cached_property
    def _signals(self) -> dict[int, list[int]]:
        signals: dict[int, list[int]] = {}
        for index, seq in {one for sets, _, _ in self.trace.joins for one in sets}:
            signals.setdefault(index, []).append(seq)
        return signals

    def dependencies(self, block: BlockTrace) -> Dependencies:
        entries, edges = self._accesses
        own = entries[edges[block.index] : edges[block.index + 1]]
        return Dependencies(self.trace, block, own, self._signals.get(block.index, []))

    @cached_property
    def used_bytes(self) -> dict[int, int]:
        """How far the block's buffers and instructions reach into each local memory."""
        ends = [(space, end) for space, _, end in self.block.buffers]
        for code in distinct(self.block.rows["code"]):
            ends += [(operand.space, address + operand.end) for operand, address in local_operands(self.block, code)]
        return dict(sorted(ends))

    @cached_property
    def loop(self) -> tuple[int, int]:
        """The line of the block that most often moves data to or from GM, and how often: its number of tiles."""
        rows, counts = self.block.rows, Counter[tuple[int, int]]()
        for code in distinct(rows["code"]):
            instruction = self.block.operations[code].instruction
            if instruction is not None and instruction.gm >= 0 and instruction.pipe:
                counts.update((site, instruction.pipe) for site in rows["site"][rows["code"] == code].tolist())
        ((site, _), tiles), *_ = counts.most_common(1) or [((0, 0), 0)]
        return site, tiles

    @cached_property
    def tile_cycles(self) -> float:
        """About how long one tile takes from end to end, which is what it takes to fill the pipeline."""
        total = float((self.forecast.occupancy + self.forecast.latency).sum())
        return min(total, self.forecast.baseline * 3) / max(self.loop[1], 1)
