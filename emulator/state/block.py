"""What the checks and the units know of a block: who it is, what it has waited for, and how to report on it."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import simpy

from ascemu.emulator.clocks import Knowledge, pooled
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail, Moment
from ascemu.emulator.diagnostics.sites import location
from ascemu.emulator.hardware.architecture import PIPE_NAMES, CoreKind, S, event_name, flag_key
from ascemu.emulator.memory.cells import Cell
from ascemu.emulator.memory.operand import Operand
from ascemu.emulator.state.core import Binding, Core
from ascemu.emulator.state.launch import LaunchState
from ascemu.emulator.state.ledger import Ledger
from ascemu.emulator.state.ordering import Ordering
from ascemu.emulator.state.registers import Registers
from ascemu.emulator.timing.pipes import Pipes, Signal
from ascemu.emulator.trace import CROSS_WAIT, SET, WAIT, BlockTrace, Operation


class Traffic:
    """What a block has lately done in GM. The units write it, and the prober and the loop guard read it."""

    def __init__(self) -> None:
        self.recent: dict[tuple[int, int], int] = {}  # the seq of the latest transfer, by allocation number and pipe
        self.latest: tuple[int, int, Operand] | None = None  # the site, address and operand of the very last one
        self.touched = 0  # the address of the latest access, by a transfer or by the scalar unit
        self.progress = 0  # the seq of the latest store, or read of an address that was not read lately
        self.armed = False  # whether a read has met a store of another block that it is not ordered after


class BlockState(Ordering):
    """One core's run of a kernel, without the units that execute its instructions. `Block` adds those.

    `index` is its place among the launch's blocks, and `block_idx` is what GetBlockIdx returns. A front end that knows
    the source line better than Python's stack does sets `site` before each call.
    """

    def __init__(self, run: LaunchState, core: Core, block_idx: int, sub_block_idx: int) -> None:
        self.run = run
        self.machine = machine = run.machine
        self.chip = machine.chip
        self.core = core
        self.block_idx = block_idx
        self.sub_block_idx = sub_block_idx
        self.index = len(run.trace.blocks)
        self.trace = BlockTrace(machine.operations, self.index, block_idx, core.name, core.kind, machine.now)
        self.pipes = Pipes(machine.arbiter, machine.chip, core.kind, core.rank, self.trace.packed)
        self.trace.charges = self.pipes.charges
        Ordering.__init__(self, core.kind, self.pipes.backlog)
        self.auto_sync = run.auto_sync and core.kind is CoreKind.VECTOR
        self.site = 0
        self.hidden_operations = machine.chip.scalar_hidden_operations
        self.registers = Registers()
        self.traffic = Traffic()
        self.known: Knowledge = {}  # how much of other blocks' work it is ordered after
        self.learnt: list[tuple[int, Knowledge]] = []  # `known`, as it stood after each seq at which it grew
        self.suspend: Callable[[simpy.Event | None], object]  # set by the launch: switches out of the kernel
        self.asleep = False  # waiting for something other than time
        self.waiting: tuple[Callable[[], str], int] | None = None  # what it sleeps for, and where
        self.raised = 0  # the floating-point exceptions of the latest effect
        self.holds_non_finite = False  # whether local memory holds an infinity or NaN that the block made
        self._ledger: Ledger | None = None

    def held_cells(self) -> list[Cell]:
        """The cells of the instructions that are held."""
        actions = [action for queue in self.held.values() for action in queue if isinstance(action, partial)]
        bindings = [action.args[0] for action in actions if isinstance(action.args[0], Binding)]
        return [cell for binding in bindings for cell, _ in binding.local]

    def sync_automatically(self, source: int, target: int, site: int) -> None:
        """The pair that the compiler inserts between the scalar unit and another pipe."""
        self.receive(self.send(source, target, "auto", site), source, target, "auto", site)

    def send(
        self, source: int, target: int, reason: str, site: int, signal: Signal | None = None, *, unit_flag: bool = False
    ) -> Signal:
        """Starts a handshake that uses none of the kernel's flags. `receive` ends it, and may have come first."""
        signal = signal or Signal()
        self.raise_signal(signal, source, self._inserted(SET, source, target, reason, unit_flag), site)
        return signal

    def receive(
        self, signal: Signal, source: int, target: int, reason: str, site: int, *, unit_flag: bool = False
    ) -> None:
        self.await_signal(signal, target, self._inserted(WAIT, source, target, reason, unit_flag), site)

    def _inserted(self, kind: int, source: int, target: int, reason: str, unit_flag: bool) -> int:
        key = flag_key(source, target, 7)
        call, pipe = ("SetFlag", source) if kind == SET else ("WaitFlag", target)
        name = f"{call} {event_name(key)} ({reason})"
        return self.machine.operations.code(Operation(name, kind, pipe, key, inserted=True, unit_flag=unit_flag))

    @contextmanager
    def waiting_row(self, name: str, flag_id: int, site: int) -> Iterator[None]:
        """Gives the trace one row for the time that a scalar unit, having caught up, sleeps within this."""
        self.seq += 1
        code = self.machine.operations.code(Operation(name, CROSS_WAIT, S, flag_id))
        try:
            yield
        finally:
            self.pipes.record(self.seq, code, site, self.machine.now)

    def sleep(self, event: simpy.Event, reason: Callable[[], str], site: int) -> None:
        """Holds the scalar unit until an event. `reason` completes "waits for ...", should it never come."""
        self.waiting = reason, site
        self.suspend(event)
        self.waiting = None

    def known_at(self, seq: int) -> Knowledge:
        """What the block knew of the others when it issued an instruction."""
        index = bisect_left(self.learnt, seq, key=lambda item: item[0])
        return self.learnt[index - 1][1] if index else {}

    def learn(self, knowledge: Knowledge, sources: list[tuple[int, int]], site: int) -> None:
        """Takes in what others vouch for, for all that is issued from now on. `sources` are (block index, seq)."""
        run = self.run
        self.known = pooled(self.known, knowledge)
        self.learnt.append((self.seq, self.known))
        run.trace.joins.append((sources, self.index, self.seq))
        if not run.meets_at and any(run.group_of(index) > run.group_of(self.index) for index, _ in sources):
            run.meets_at = site
        if self.index in knowledge:
            self.scalar_learns((0, *knowledge[self.index][1:]))

    def ledger(self) -> Ledger:
        """An index of all that it has issued."""
        self._ledger = self._ledger or Ledger(self.pipes, self.trace)
        self._ledger.read_until(self.seq)
        return self._ledger

    def report(
        self,
        kind: str,
        severity: str,
        sites: Sequence[int],
        detail: str | Detail | Callable[[], Detail],
        tag: Hashable = None,
        seq: int = 0,
    ) -> None:
        """Records a finding and goes on. To stop the block, raise `Fault` instead.

        It is about the instruction that comes next, unless `seq` names one that has been issued.
        """
        moment = self.moment(sites[0] if sites else 0, seq)
        self.machine.findings.report(kind, severity, sites, detail, launch=self.run.number, moment=moment, tag=tag)

    def moment(self, site: int, seq: int = 0) -> Moment:
        return Moment(self.core.name, self.index, seq or self.seq + 1, location(site))

    def set_twice(self, key: int, first: int, second: int, is_freed: bool) -> None:
        """`is_freed` says that a wait comes straight after the second set, so that nothing can hang behind it."""
        flag = f"{event_name(key)} id {key & 7}"
        outcome = "is undefined and can hang" if not is_freed else "is undefined. Only the wait straight after it frees"
        message = (
            f"{self} sets {flag} twice with no wait in between. A flag is one bit, so the second set {outcome} "
            f"{PIPE_NAMES[key >> 6]}"
        )
        if is_freed:
            message += ", and that wait is answered by the first set"
        repair = f"wait for {flag} before setting it again, or take another id from AllocEventID"
        self.report("flag-misuse", WARNING if is_freed else ERROR, (first, second), Detail(message, repair))

    def __str__(self) -> str:
        return f"block {self.block_idx} on {self.core.name}"
