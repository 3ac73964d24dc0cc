"""One launch on the device: its blocks, each a greenlet that a SimPy process drives."""

import contextvars
import re
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import simpy
from greenlet import GreenletExit, greenlet

from ascemu.emulator.block import Block, Commons
from ascemu.emulator.checks import endings, gm_races
from ascemu.emulator.checks.loops import Vigil
from ascemu.emulator.diagnostics.errors import AscemuError, EndOfBlock, Fault, blame, note_block
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware.architecture import CoreKind
from ascemu.emulator.machine import Machine
from ascemu.emulator.state.core import Core
from ascemu.emulator.state.launch import LaunchState
from ascemu.emulator.sync.cross_core import CrossCoreFlags
from ascemu.emulator.sync.polling import Signals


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


class KernelRun(LaunchState):
    """`kernel` is called once on each core of each block. The options are those of `LaunchState`.

    Run it as a SimPy process with `process()`. Afterwards `failed` says whether a block was stopped, and `error` holds
    the first exception that a kernel raised.
    """

    machine: Machine

    def __init__(
        self, machine: Machine, name: str, kernel: Callable[[Block], object], block_dim: int, **options: Any
    ) -> None:
        super().__init__(machine, name, block_dim, **options)
        self.error: BaseException | None = None
        self.done = False
        self._kernel = kernel
        self._blocks: list[Block] = []
        self._live: dict[Block, BlockGreenlet] = {}
        self._ended = machine.env.event()

    def process(self) -> Process:
        machine = self.machine
        yield machine.env.timeout(round(self.overhead_us * machine.chip.mhz))
        self.diary.open(machine.now, machine.gm, machine.values and machine.checks)
        vigil = Vigil(lambda: (block.guard for block in machine.running))
        self._commons = Commons(CrossCoreFlags(self), Signals(), vigil, {})
        machine.submit(self)
        hbm_bytes = machine.memory_system.hbm_bytes
        yield self._ended
        self.trace.hbm_bytes = machine.memory_system.hbm_bytes - hbm_bytes
        self._check()
        for allocation in self.log.allocations.values():
            allocation.written.settle()
        for allocation in self.log.stored_to() if machine.checks else self.names:
            allocation.changed_cycle = machine.now
        self.diary.close(machine.now)
        self._blocks.clear()  # The launch is kept for its trace, and must not keep its blocks alive.
        del self._commons
        self.state.clear()
        self.done = True

    def _check(self) -> None:
        """Reports what can be judged only once every block has ended."""
        commons = self._commons
        commons.cross_core.finish()
        commons.signals.finish(self)
        for stored in commons.garbage.values():
            stored.report()
        if self.machine.checks:
            gm_races.check(self, self._blocks, commons.signals.polled)
            if not self.failed:
                endings.check_outputs(self)

    @property
    def wants_cores(self) -> bool:
        return self.started < self.block_dim and not self.failed

    def start_block(self, cores: Sequence[Core]) -> list[Block]:
        """Starts the next logical block on the cores that it was given. Returns each core's part of it."""
        vectors = 0
        for core in cores:
            sub_block = vectors if core.kind is CoreKind.VECTOR else 0
            vectors += core.kind is CoreKind.VECTOR
            width = self.kernel_type.vector_cores if core.kind is CoreKind.VECTOR else 1
            block = Block(self, self._commons, core, self.started * width + sub_block, sub_block)
            self._blocks.append(block)
            self.trace.blocks.append(block.trace)
            self._live[block] = coroutine = BlockGreenlet(self._main)
            coroutine.gr_context = _QUIET.copy()
            self.machine.env.process(self._drive(block))
        group = self._blocks[-len(cores) :]
        for block in group:
            block.group = group
        self.started += 1
        return group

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
                block.scalar_runs.interrupt()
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
        block.monitors.prober.finish(self.failed)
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
