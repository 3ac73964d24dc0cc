"""The running device: the loop that advances time, and the scheduler that hands cores to blocks."""

import gc
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import simpy
from simpy.core import EmptySchedule
from simpy.events import EventPriority

from ascemu.emulator.block import Block
from ascemu.emulator.hardware.architecture import CoreKind, KernelType
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.state.core import Core
from ascemu.emulator.state.device import DeviceState

_STEPS_BETWEEN_TICKS = 128
_GC_THRESHOLD = 50_000  # a run makes many short-lived tuples and few cycles, so collecting often is wasted


class Applicant(Protocol):
    """A launch, as the scheduler sees it. `started` counts the blocks that have been given cores."""

    kernel_type: KernelType
    block_dim: int
    batch_mode: bool
    started: int

    @property
    def wants_cores(self) -> bool: ...

    def start_block(self, cores: Sequence[Core]) -> Sequence[Block]: ...

    def abandon(self, explain: bool) -> None: ...


class Machine(DeviceState):
    """A device that runs launches. It takes the options of `DeviceState`."""

    def __init__(self, chip: Chip, **options: Any) -> None:
        super().__init__(chip, **options)
        self.running: dict[Block, Applicant] = {}
        #: Called now and then during a long run, and when the host has control again: to show progress.
        self.on_tick: Callable[[], object] | None = None
        self.on_pause: Callable[[], object] | None = None
        self._counts = {CoreKind.VECTOR: chip.vector_cores, CoreKind.CUBE: chip.cube_cores}
        self._busy: dict[CoreKind, set[int]] = {kind: set() for kind in CoreKind}
        self._waiting: list[Applicant] = []

    def run_until(self, finished: Callable[[], bool]) -> bool:
        """Advances time until something holds. Launches that hang are reported and stopped on the way.

        Returns False if nothing is left to happen and it still does not hold.
        """
        thresholds = gc.get_threshold()
        gc.set_threshold(thresholds[0] and max(thresholds[0], _GC_THRESHOLD))
        try:
            return self._run_until(finished)
        finally:
            gc.set_threshold(*thresholds)
            if self.on_pause is not None:
                self.on_pause()

    def _run_until(self, finished: Callable[[], bool]) -> bool:
        step = self.env.step
        while True:
            try:
                for _ in range(_STEPS_BETWEEN_TICKS):
                    if finished():
                        return True
                    step()
            except EmptySchedule:
                if not self.running:
                    return False
                next(iter(self.running.values())).abandon(explain=True)
            except KeyboardInterrupt:
                self.arbiter.resume()
                for run in dict.fromkeys(self.running.values()):
                    run.abandon(explain=False)
                raise
            if self.on_tick is not None:
                self.on_tick()

    def interrupt(self, interrupt: KeyboardInterrupt) -> None:
        """Raises it as the very next step. As a process's failure it would wait its turn behind other blocks' code."""

        def stop(event: simpy.Event) -> None:
            raise interrupt

        event = self.env.event()
        event.callbacks.append(stop)
        self.env.schedule(event, EventPriority(-1))

    def submit(self, run: Applicant) -> None:
        self._waiting.append(run)
        self._schedule()

    def release(self, block: Block) -> None:
        del self.running[block]
        self._busy[block.core.kind].remove(block.core.number)
        self._schedule()

    def _schedule(self) -> None:
        """Gives free cores to waiting blocks: the oldest launch first, the lowest core first."""
        for run in self._waiting:
            free = self._free(run.kernel_type)
            if run.batch_mode and not run.started and len(free) < run.block_dim and self.running:
                break
            for cores in free:
                if run.wants_cores:
                    self.running |= dict.fromkeys(run.start_block([self._occupy(*core) for core in cores]), run)
        self._waiting = [run for run in self._waiting if run.wants_cores]

    def _free(self, kernel_type: KernelType) -> list[list[tuple[CoreKind, int]]]:
        """The sets of free cores that can each take a block. A mixed block's all belong to one AI Core."""
        cubes, vectors = self._busy[CoreKind.CUBE], self._busy[CoreKind.VECTOR]
        if not kernel_type.cube_cores:
            return [[(CoreKind.VECTOR, n)] for n in range(self._counts[CoreKind.VECTOR]) if n not in vectors]
        free = []
        for number in range(self._counts[CoreKind.CUBE]):
            partners = range(2 * number, 2 * number + kernel_type.vector_cores)
            if number not in cubes and vectors.isdisjoint(partners):
                free.append([(CoreKind.CUBE, number), *((CoreKind.VECTOR, n) for n in partners)])
        return free

    def _occupy(self, kind: CoreKind, number: int) -> Core:
        self._busy[kind].add(number)
        return self.core(kind, number)
