"""Timing some parts with the engine's own pipes and memory system, all cores together."""

from collections import defaultdict
from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final, NamedTuple

import simpy

from ascemu.emulator.hardware.architecture import ALL, CoreKind, S
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.state.ordering import RUN_AHEAD
from ascemu.emulator.timing.memory_system import MemorySystem
from ascemu.emulator.timing.pipes import AWAIT, DRAIN, MOVE, NOTIFY, RAISE, RUN, Arbiter, Pipes, Signal
from ascemu.emulator.trace import BARRIER, CROSS_SET, SET, WAIT, WORK
from ascemu.tools.analysis.parts import BlockPart, Gate

Process = Generator[simpy.Event, Any, None]

_START: Final = 1 << 40  # long after the loads that warm L2 have ended


class Caching(NamedTuple):
    """The allocations that are in L2 when a launch starts, and whether its loads and its stores go through L2."""

    warm: frozenset[int] = frozenset()
    cached: tuple[bool, bool] = (True, True)


class Rerun:
    """A fresh device, for one use. With no `gates`, each wait for another core is as long as it was."""

    def __init__(self, chip: Chip, caching: Caching, gates: Mapping[int, Mapping[int, Gate]] | None) -> None:
        self._chip, self._caching, self._gates = chip, caching, gates
        self._env = simpy.Environment(_START)
        self._arbiter = Arbiter(self._env, MemorySystem(chip))
        self._sent: defaultdict[tuple[int, int], simpy.Event] = defaultdict(self._env.event)
        self._ends: list[int] = []

    def cycles(self, blocks: Sequence[Sequence[BlockPart]], starts: Sequence[int]) -> int | None:
        """How long some blocks take on as many cores as `starts`, which says when each is free. None if they hang."""
        parts = [part for block in blocks for part in block]
        for part in parts if self._caching.warm else ():
            self._warm(part)
        waiting = iter(blocks)
        for seat, start in enumerate(starts):
            self._env.process(self._take_turns(seat, start, waiting))
        self._env.run()
        return max(self._ends) - _START if len(self._ends) == len(parts) else None

    def _warm(self, part: BlockPart) -> None:
        for step in part.steps:
            if step.operand is not None and step.operand.reads and step.allocation in self._caching.warm:
                self._arbiter.memory.transfer(0, step.timing, step.operand, part.addresses[step.row], True)

    def _take_turns(self, seat: int, start: int, waiting: Iterator[Sequence[BlockPart]]) -> Process:
        yield self._env.timeout(start)
        for block in waiting:
            is_mixed = block[0].block.kind is CoreKind.CUBE
            ranks = (self._chip.vector_cores + seat, 2 * seat, 2 * seat + 1) if is_mixed else (seat,)
            yield self._env.all_of([self._env.process(self._run(*one)) for one in zip(block, ranks, strict=False)])

    def _run(self, part: BlockPart, rank: int) -> Process:
        rows, addresses, cached = bytearray(), part.addresses, self._caching.cached
        pipes = Pipes(self._arbiter, self._chip, part.block.kind, rank, rows)
        backlog, add = pipes.backlog, pipes.backlog.add
        signals: defaultdict[Hashable, Signal] = defaultdict(Signal)
        for first in range(0, len(part.steps), RUN_AHEAD):
            for kind, pipe, row, site, code, _, link, timing, operand, _, due in part.steps[first : first + RUN_AHEAD]:
                backlog.bookkeeping += due
                if operand is not None:
                    add(MOVE, pipe, 1, code, site, (timing, operand, addresses[row], cached[operand.writes]))
                elif kind == WORK:
                    add(RUN, pipe, 1, code, site, timing)
                elif kind == SET:
                    signal = signals[link]
                    signal.lead = timing
                    add(RAISE, pipe, 1, code, site, signal)
                elif kind == WAIT:
                    add(AWAIT, pipe, 1, code, site, signals[link])
                elif kind == BARRIER:
                    add(DRAIN, S if pipe == ALL else pipe, 1, code, site, None)
                elif kind == CROSS_SET:
                    add(NOTIFY, pipe, 1, code, site, partial(self._send, part.block.index, row))
                else:
                    yield from self._catch_up(pipes)
                    yield from self._wait(part, row, pipes)
            yield from self._catch_up(pipes)
            rows.clear()
        pipes.finish()
        yield from self._catch_up(pipes)
        self._ends.append(pipes.time)
        pipes.close()

    def _catch_up(self, pipes: Pipes) -> Process:
        pipes.advance([])
        if pipes.backlog:
            pipes.caught_up = self._env.event()
            yield pipes.caught_up
        if pipes.time > self._env.now:
            yield self._env.timeout(pipes.time - self._env.now)

    def _send(self, index: int, row: int, time: int) -> None:
        if not self._sent[index, row].triggered:
            self._sent[index, row].succeed(time)

    def _wait(self, part: BlockPart, row: int, pipes: Pipes) -> Process:
        if self._gates is None:
            start, end = part.block.rows[["start", "end"]][row].tolist()
            pipes.time += end - start
        else:
            sources, flight = self._gates[part.block.index][row]
            for event in (events := [self._sent[source] for source in sources]):
                if not event.triggered:
                    yield event
            pipes.time = max(pipes.time, max(event.value for event in events) + flight)  # type: ignore[type-var, operator]
        yield from self._catch_up(pipes)
