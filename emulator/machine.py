"""The whole device: its clock, memories and cores, and the scheduler that hands cores to blocks."""

import gc
from collections.abc import Callable, Iterable

import simpy
from simpy.core import EmptySchedule
from simpy.events import EventPriority

from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics.findings import Findings
from ascemu.emulator.hardware.architecture import CoreKind, KernelType
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.launch import KernelRun
from ascemu.emulator.memory.allocations import GlobalMemory
from ascemu.emulator.memory.cells import Core, footprint_bytes
from ascemu.emulator.state.diary import Diaries
from ascemu.emulator.timing.memory_system import MemorySystem
from ascemu.emulator.timing.pipes import Arbiter
from ascemu.emulator.trace import Operations

TRACE_LIMIT = 20_000_000  # instructions, which take 800 MB
_STEPS_BETWEEN_TICKS = 128
_GC_THRESHOLD = 50_000  # a run makes many short-lived tuples and few cycles, so collecting often is wasted


class Machine:
    """Time is whole cycles. Without `values` effects are skipped; without `checks`, races and unwritten bytes are."""

    def __init__(
        self,
        chip: Chip,
        *,
        values: bool = True,
        checks: bool = True,
        suppress: Iterable[str] = (),
        is_zeroed: bool = False,
        explains: bool = False,
    ) -> None:
        self.chip = chip
        self.values = values
        self.checks = checks
        self.env = simpy.Environment()
        self.findings = Findings(suppress)
        self.operations = Operations()
        self.diaries = Diaries(explains)
        #: The fields of each instruction's Timing, by what decides it of the addresses.
        self.timings: dict[tuple[Instruction, tuple[int, ...]], tuple[int, ...]] = {}
        self.memory_system = MemorySystem(chip)
        self.arbiter = Arbiter(self.env, self.memory_system)
        self._counts = {CoreKind.VECTOR: chip.vector_cores, CoreKind.CUBE: chip.cube_cores}
        vector_bytes = chip.vector_cores * footprint_bytes(chip, CoreKind.VECTOR)
        self._bases = {CoreKind.VECTOR: 0, CoreKind.CUBE: vector_bytes}
        reserved = vector_bytes + chip.cube_cores * footprint_bytes(chip, CoreKind.CUBE)
        self.gm = GlobalMemory(reserved, chip.hbm_bytes, values, is_zeroed)
        self.arena = self.gm.arena
        self.launch_count = 0
        self.traced = 0  # roughly, the instructions so far
        self.trace_limit = TRACE_LIMIT
        self.running: dict[Block, None] = {}
        #: Called now and then during a long run, and when the host has control again: to show progress.
        self.on_tick: Callable[[], object] | None = None
        self.on_pause: Callable[[], object] | None = None
        self._cores: dict[tuple[CoreKind, int], Core] = {}
        self._busy: dict[CoreKind, set[int]] = {kind: set() for kind in CoreKind}
        self._waiting: list[KernelRun] = []

    @property
    def now(self) -> int:
        return int(self.env.now)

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
                next(iter(self.running)).run.abandon(explain=True)
            except KeyboardInterrupt:
                self.arbiter.resume()
                for run in {block.run: None for block in self.running}:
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

    def submit(self, run: KernelRun) -> None:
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
                    run.start_block([self._occupy(*core) for core in cores])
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
        if (kind, number) not in self._cores:
            base = self._bases[kind] + number * footprint_bytes(self.chip, kind)
            self._cores[kind, number] = Core(self.chip, kind, number, self.arena.bytes, base)
        return self._cores[kind, number]
