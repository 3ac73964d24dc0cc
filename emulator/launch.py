"""One launch on the device: its blocks, each a greenlet that a SimPy process drives."""

import contextvars
import re
from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import simpy
from greenlet import GreenletExit, greenlet

from ascemu.emulator.block import Block
from ascemu.emulator.checks import endings, gm_races
from ascemu.emulator.checks.stored_garbage import StoredGarbage
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import AscemuError, Fault, UsageError, blame, note_block
from ascemu.emulator.diagnostics.errors import EndOfBlock as EndOfBlock
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware.architecture import MAX_BLOCK_DIM, CoreKind, KernelType
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.cells import Core
from ascemu.emulator.memory.tensor import MemoryRange
from ascemu.emulator.state.diary import Argument, Diary
from ascemu.emulator.state.extensions import State
from ascemu.emulator.state.gm_log import GlobalLog
from ascemu.emulator.sync.cross_core import CrossCoreFlags, Member
from ascemu.emulator.sync.polling import Signals
from ascemu.emulator.timing.overhead import overhead_us
from ascemu.emulator.trace import Trace

if TYPE_CHECKING:
    from ascemu.emulator.machine import Machine


def _note_exception(_: str, flags: int) -> None:
    greenlet.getcurrent().block.raised |= flags  # type: ignore[attr-defined]


# In a kernel NumPy does not warn of floating-point exceptions, as the hardware does not. It tells the block instead.
_QUIET = contextvars.Context()
_QUIET.run(np.seterr, all="call", under="ignore")
_QUIET.run(np.seterrcall, _note_exception)

Process = Generator[simpy.Event, Any, None]


class BlockGreenlet(greenlet):
    """A kernel's calls find their block through `greenlet.getcurrent()`."""

    __slots__ = ("block",)

    block: Block


class KernelRun:
    """`kernel` is called once on each core of each block. `names` gives GM allocations their arguments' names.

    Run it as a SimPy process with `process()`. Afterwards `failed` says whether a block was stopped, and `error` holds
    the first exception that a kernel raised.
    """

    def __init__(
        self,
        machine: "Machine",
        name: str,
        kernel: Callable[[Block], object],
        block_dim: int,
        *,
        site: int,
        kernel_type: KernelType = KernelType.AIV_ONLY,
        auto_sync: bool = True,
        batch_mode: bool = False,
        names: Mapping[Allocation, str] | None = None,
        pointers: Sequence[Argument] = (),
    ) -> None:
        if (
            isinstance(block_dim, bool)
            or not isinstance(block_dim, int | np.integer)
            or not 1 <= block_dim <= MAX_BLOCK_DIM
        ):
            raise UsageError(f"block_dim must be a whole number from 1 to {MAX_BLOCK_DIM}, not {block_dim!r}")
        self.machine = machine
        self.number = machine.launch_count
        machine.launch_count += 1
        self.name = name
        self.block_dim = int(block_dim)
        self.site = site
        self.kernel_type = kernel_type
        self.auto_sync = auto_sync
        self.batch_mode = batch_mode  # it starts only when it can have all its cores at once
        self.meets_at = 0  # the first site at which a block waited for one that starts after it
        self.names = dict(names or {})
        self.block_count = self.block_dim * (kernel_type.cube_cores + kernel_type.vector_cores)
        self.trace = Trace(machine.chip, machine.operations, auto_sync)
        self.log = GlobalLog(machine.operations)
        self.diary = Diary(machine.diaries, pointers)
        self.signals = Signals()
        self.cross_core = CrossCoreFlags(self)
        self.state = State()
        self.blocks: list[Block] = []
        self.truncated: dict[Allocation, dict[int, list[tuple[int, int]]]] = {}  # the tails lost at each site
        self.garbage: dict[Allocation, StoredGarbage] = {}
        self.scratch: set[MemoryRange] = set()  # arguments that are workspaces, which need not be filled
        self.overrun_repairs: dict[Allocation, str] = {}  # for memory whose size the kernel's host code chose
        self.started = 0  # logical blocks
        self.finished = 0  # cores' parts of them
        self.failed = False
        self.error: BaseException | None = None
        self.done = False
        self._kernel = kernel
        self._live: dict[Block, BlockGreenlet] = {}
        self._ended = machine.env.event()

    @cached_property
    def members(self) -> dict[CoreKind, tuple[Member, ...]]:
        counts = {CoreKind.CUBE: self.kernel_type.cube_cores, CoreKind.VECTOR: self.kernel_type.vector_cores}
        return {kind: tuple((kind, index) for index in range(self.block_dim * count)) for kind, count in counts.items()}

    @property
    def overhead_us(self) -> float:
        return overhead_us(self.machine.chip, self.kernel_type, self.block_dim)

    def name_of(self, allocation: Allocation) -> str:
        name = self.names.get(allocation)
        return (
            f"argument {name}" if name else allocation.name or f"the GM allocated at {sites.describe(allocation.site)}"
        )

    def report(
        self,
        kind: str,
        severity: str,
        places: Sequence[int],
        detail: Detail | Callable[[], Detail],
        tag: Hashable = None,
    ) -> None:
        self.machine.findings.report(kind, severity, places, detail, launch=self.number, tag=tag)

    def process(self) -> Process:
        machine = self.machine
        yield machine.env.timeout(round(self.overhead_us * machine.chip.mhz))
        self.diary.open(machine)
        machine.submit(self)
        hbm_bytes = machine.memory_system.hbm_bytes
        yield self._ended
        self.trace.hbm_bytes = machine.memory_system.hbm_bytes - hbm_bytes
        self.cross_core.finish()
        self.signals.finish(self)
        for stored in self.garbage.values():
            stored.report()
        self.garbage.clear()
        if machine.checks:
            gm_races.check(self)
            if not self.failed:
                endings.check_outputs(self)
        for allocation in self.log.allocations.values():
            allocation.written.settle()
        for allocation in self.log.stored_to() if machine.checks else self.names:
            allocation.changed_cycle = machine.now
        self.diary.close(machine.now)
        self.blocks.clear()
        self.signals, self.cross_core = Signals(), CrossCoreFlags(self)
        self.state.clear()
        self.done = True

    @property
    def wants_cores(self) -> bool:
        return self.started < self.block_dim and not self.failed

    def start_block(self, cores: Sequence[Core]) -> None:
        """Starts the next logical block on the cores that it was given."""
        vectors = 0
        for core in cores:
            sub_block = vectors if core.kind is CoreKind.VECTOR else 0
            vectors += core.kind is CoreKind.VECTOR
            width = self.kernel_type.vector_cores if core.kind is CoreKind.VECTOR else 1
            block = Block(self, core, self.started * width + sub_block, sub_block)
            self.blocks.append(block)
            self.trace.blocks.append(block.trace)
            self._live[block] = coroutine = BlockGreenlet(self._main)
            coroutine.gr_context = _QUIET.copy()
            self.machine.running[block] = None
            self.machine.env.process(self._drive(block))
        for block in self.blocks[-len(cores) :]:
            block.group = self.blocks[-len(cores) :]
        self.started += 1

    def _drive(self, block: Block) -> Process:
        """Lets the kernel issue, waits until time has caught up with it, and repeats."""
        env, pipes = self.machine.env, block.pipes
        coroutine = self._live.get(block)
        while coroutine is not None and not coroutine.dead:
            parent = greenlet.getcurrent()
            coroutine.block, coroutine.parent = block, parent
            block.suspend = parent.switch
            try:
                wake = coroutine.switch()
            except KeyboardInterrupt as interrupt:
                self.machine.interrupt(interrupt)
                return
            if coroutine.dead:
                pipes.finish()
            pipes.advance([])
            block.asleep = True
            if pipes.backlog:
                pipes.caught_up = env.event()
                yield pipes.caught_up
            if wake is not None:
                yield wake
            block.asleep = False
            if pipes.time > env.now:
                yield env.timeout(pipes.time - env.now)
            if coroutine.dead and block.scalar.cache.dirty:
                yield env.timeout(0)  # blocks that fetch a line in this cycle get it as it was before the write-back
            coroutine = self._live.get(block)
        if coroutine is not None:
            block.scalar.cache.write_back()
            self._retire(block, pipes.time)

    def _main(self) -> None:
        block: Block = greenlet.getcurrent().block  # type: ignore[attr-defined]
        try:
            try:
                with suppress(EndOfBlock):
                    self._kernel(block)
            finally:
                block.scalar.runs.interrupt()
            block.scalar.compute(block.operations, self.site)
            block.trace.returned = block.seq
            while block.at_exit:
                block.at_exit.pop()()
            if self.machine.checks and not self.failed:
                endings.check_block(block)
        except GreenletExit:
            pass
        except Fault as fault:
            self._stop_for(block, fault)
        except (Exception, SystemExit) as error:
            if misuse := blame(error):
                self._stop_for(block, misuse)
                return
            self.failed = True
            if isinstance(error, AscemuError) and block.site:
                error.site = block.site
            if self.error is None:
                note_block(error, str(block), self.name, self.site)
                self.error = error

    def _stop_for(self, block: Block, fault: Fault) -> None:
        self.failed = True
        places = list(dict.fromkeys((block.site or fault.site, *fault.related)))
        detail = Detail(fault.message, fault.repair, moments=(block.moment(places[0]),))
        wording = re.sub(r"\d+", "", fault.message)  # the same fault in another block has other numbers
        self.machine.findings.report(fault.kind, ERROR, places, detail, launch=self.number, tag=wording, fatal=True)

    def _retire(self, block: Block, end: int) -> None:
        block.report_unawaited_sets()
        block.prober.finish(self.failed)
        block.trace.finish(end)
        block.pipes.close()
        block.ended.succeed()
        del self._live[block]
        self.finished += 1
        self.machine.release(block)
        self._end_if_idle()

    def _end_if_idle(self) -> None:
        if not self._live and not self.wants_cores and not self._ended.triggered:
            self._ended.succeed()

    def abandon(self, explain: bool) -> None:
        """Stops the launch where it stands, because it hangs or the user interrupted it."""
        if explain and not self.failed:
            endings.report_deadlock(self, list(self._live))
        self.failed = True
        self.trace.hangs = explain
        for block, coroutine in list(self._live.items()):
            block.trace.unended = [moment.seq for moment in endings.unended_waits(block)]
            if coroutine:
                coroutine.parent = greenlet.getcurrent()
                block.suspend = _stop
                coroutine.throw()
            self._retire(block, block.pipes.abandon())
        self._end_if_idle()


def _stop(event: simpy.Event | None) -> None:
    raise GreenletExit
