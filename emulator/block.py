"""A block: one core's run of a kernel, and the one way in for every instruction."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Final

from ascemu.emulator.checks import non_finite, operands, races
from ascemu.emulator.checks.loops import Watchdog
from ascemu.emulator.checks.unwritten import Origins
from ascemu.emulator.clocks import Knowledge, pooled
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail, Moment
from ascemu.emulator.diagnostics.sites import location
from ascemu.emulator.hardware.architecture import PIPE_NAMES, CoreKind, S, V, event_name, flag_key
from ascemu.emulator.isa.instruction import Instruction, Timing
from ascemu.emulator.memory.cells import Binding, Cell, Core
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.scalar.unit import ScalarUnit
from ascemu.emulator.state.extensions import State
from ascemu.emulator.state.ordering import Ordering
from ascemu.emulator.state.registers import Atomic, Registers
from ascemu.emulator.sync.probing import Prober
from ascemu.emulator.timing.pipes import MOVE, RUN, Pipes, Signal
from ascemu.emulator.trace import CROSS_WAIT, SET, WAIT, BlockTrace, Operation
from ascemu.emulator.units.gm_port import GlobalPort

if TYPE_CHECKING:
    import simpy

    from ascemu.emulator.launch import KernelRun

_PROBE: Final = Timing(1)


class Block(Ordering):
    """What a kernel's calls act on.

    A front end that knows the source line better than Python's stack does sets `site` before each call.
    """

    def __init__(self, run: "KernelRun", core: Core, block_idx: int, sub_block_idx: int) -> None:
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
        super().__init__(core.kind, self.pipes.backlog)
        self.auto_sync = run.auto_sync and core.kind is CoreKind.VECTOR
        self.group: list[Block] = []  # the cores' parts of this logical block, the cube core's first
        self.ended = machine.env.event()
        #: Offered the instructions that this kind of core cannot run, which a library may have another core run.
        self.relay: Callable[[Instruction, int, Sequence[Tensor], Sequence[Any]], object] | None = None
        self.site = 0
        self.operations = 0  # a Python kernel's arithmetic on run-time numbers since its last call
        self.hidden_operations = machine.chip.scalar_hidden_operations
        self.code: object = None  # a Python kernel's own function, the identity of its frame, and its known sites
        self.frame_id = 0
        self.calls: list[int] = []
        self.registers = Registers()
        self.state = State()
        self.at_exit: list[Callable[[], object]] = []  # run last first when the kernel returns, as destructors are
        self.known: Knowledge = {}
        self.learnt: list[tuple[int, Knowledge]] = []  # `known`, as it stood after each seq at which it grew
        self.origins = Origins(self)
        self.prober = Prober(self)
        self.gm = GlobalPort(self)
        self.scalar: ScalarUnit = ScalarUnit(self)
        self.suspend: Callable[[simpy.Event | None], object]  # set by the run: switches out of the kernel
        self.asleep = False  # waiting for something other than time
        self.waiting: tuple[Callable[[], str], int] | None = None
        self.raised = 0  # the floating-point exceptions of the latest effect
        self.tracker: non_finite.Tracker | None = None  # while local memory holds an infinity or NaN that it made
        self._labels, self._notes, self._most_notes = run.diary.labels, run.diary.notes, run.diary.most_notes
        self._watchdog = Watchdog()
        self._bindings = core.bindings
        self._values = machine.values
        self._checks = machine.checks
        run.diary.cores.append(core)
        core.begin_block()

    def issue(self, instruction: Instruction | None, site: int, tensors: Sequence[Tensor], *arguments: Any) -> None:
        """Issues an instruction on one tensor for each operand. None stands for one that has nothing to do."""
        self.issue_with(instruction, site, tensors, arguments)

    def issue_with(
        self, instruction: Instruction | None, site: int, tensors: Sequence[Tensor], arguments: tuple[Any, ...]
    ) -> None:
        """The same, in a form that compiled code can call directly."""
        if instruction is None:
            return
        binding = self._bind(instruction, site, tensors)
        if binding is not None:
            self._enqueue(binding, site, tensors, arguments)
        elif self.relay is not None:
            self.relay(instruction, site, tensors, arguments)

    def _bind(self, instruction: Instruction, site: int, tensors: Sequence[Tensor]) -> Binding | None:
        """The instruction at its tensors' addresses on this core, once the tensors are checked."""
        suspect = False
        places = [instruction] * (len(instruction.operands) + 1)
        for index, operand in enumerate(instruction.operands):
            tensor = tensors[index]
            places[index] = tensor.place  # type: ignore[call-overload]
            if tensor.room < operand.end or tensor.buffer.state:
                suspect = True
        key = tuple(places)
        binding = self._bindings.get(key)
        if binding is None:
            binding = operands.bind(self, instruction, site, tensors)
            if binding is None:
                return None
            self._bindings[key] = binding
        if suspect or binding.misaligned:
            operands.inspect(self, binding, site, tensors)
        return binding

    def _enqueue(self, binding: Binding, site: int, tensors: Sequence[Tensor], arguments: tuple[Any, ...]) -> None:
        instruction = binding.instruction
        pipe = instruction.pipe
        if self.auto_sync and self.scalar.last_store > self.clocks[pipe][S] and self.scalar.clash(binding):
            self.sync_automatically(S, pipe, site)
        atomic = None
        if instruction.gm < 0:
            seq = self.emit(RUN, pipe, binding.code, site, binding.timing)
        else:
            tensor, operand = tensors[instruction.gm], instruction.operands[instruction.gm]
            cached = tensor.l2_writes if operand.writes else tensor.l2_reads
            if self.gm.armed and not operand.writes and self.prober.is_probe(tensor.address):
                seq = self.emit(RUN, pipe, binding.code, site, _PROBE)
            else:
                seq = self.emit(MOVE, pipe, binding.code, site, (binding.timing, operand, tensor.address, cached))
            if operand.writes:
                atomic = self.registers.atomic
        if self.held and pipe in self.held:
            frozen = [each.shifted(0) for each in tensors]
            self.held[pipe].append(partial(self._execute, binding, seq, site, frozen, arguments, atomic))
        else:
            self._execute(binding, seq, site, tensors, arguments, atomic)
        if self.backlog.is_long():
            self.catch_up()

    def _execute(
        self,
        binding: Binding,
        seq: int,
        site: int,
        tensors: Sequence[Tensor],
        arguments: tuple[Any, ...],
        atomic: Atomic | None,
    ) -> None:
        """Checks an instruction and gives it its effect, in its turn on its pipe."""
        instruction = binding.instruction
        pipe = instruction.pipe
        previous, self.last[pipe] = self.last[pipe], seq
        clean = True
        if self._checks:
            clock = self.clocks[pipe]
            exempt = pipe if instruction.ordered or (self.auto_sync and pipe == V) else -1  # in order with itself
            racy = self.scalar.last_store > clock[S]
            for cell, _ in binding.local:
                for other in cell.listed:
                    if other.pipe != exempt and other.seq > clock[other.pipe]:
                        racy = True
                if (cell.crowded or cell.memory.crowd is not None) and cell.rivals(clock, exempt):
                    racy = True
            if racy:
                races.report(self, binding, seq, site, tensors, exempt)
            for cell, index in binding.local:
                cell.site = site
                cell.code = binding.code
                cell.tensor = tensors[index]
                if not cell.clean:
                    clean = False
            if instruction.leaves_garbage or instruction.leaves_filler:
                clean = False
        for cell, _ in binding.local:
            cell.seq = seq  # even without checks, automatic sync needs to know
            if cell.crowded:
                cell.memory.gathered().note(cell)
        self._remember(binding.code, seq, site, tensors, arguments)
        before = None if self.tracker is None else self.tracker.sources(binding)
        self.raised = 0
        if instruction.gm >= 0:
            self.gm.transfer(binding, seq, site, tensors, arguments, atomic, clean, previous)
        else:
            if not clean:
                self.origins.follow(binding, site, tensors, arguments, None)
            if self._values or (instruction.in_ub and self.scalar.skipper.runs(binding, site, tensors, False)):  # type: ignore[union-attr]
                instruction.effect(*binding.views, *arguments)
        if (self.raised or before is not None) and self._checks and self._values:
            non_finite.follow(self, binding, site, tensors, arguments, atomic, before)

    def _remember(self, code: int, seq: int, site: int, tensors: Sequence[Tensor], arguments: tuple[Any, ...]) -> None:
        """Gives the launch's diary what the trace lacks. Most instructions have nothing to add."""
        codes = self._labels.get(site)
        if codes is None or code not in codes:
            self.run.diary.label(site, code, tensors)
        if (arguments or seq != self.seq) and len(self._notes) < self._most_notes:
            self._notes.append((self.index, seq, self.seq, arguments))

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

    def catch_up(self) -> None:
        self.suspend(None)
        self._watchdog.check(self)

    @contextmanager
    def waiting_row(self, name: str, flag_id: int, site: int) -> Iterator[None]:
        """Gives the trace one row for the time that a scalar unit, having caught up, sleeps within this."""
        self.seq += 1
        code = self.machine.operations.code(Operation(name, CROSS_WAIT, S, flag_id))
        try:
            yield
        finally:
            self.pipes.record(self.seq, code, site, self.machine.now)

    def sleep(self, event: "simpy.Event", reason: Callable[[], str], site: int) -> None:
        """Holds the scalar unit until an event. `reason` completes "waits for ...", should it never come."""
        self.waiting = reason, site
        self.suspend(event)
        self.waiting = None

    def known_at(self, seq: int) -> Knowledge:
        """What the block knew of the others when it issued an instruction."""
        index = bisect_left(self.learnt, seq, key=lambda item: item[0])
        return self.learnt[index - 1][1] if index else {}

    @property
    def place_in_launch(self) -> int:
        """Which of the launch's AI Cores it is on. With no cube core, neighbouring blocks share one."""
        kernel_type = self.run.kernel_type
        if self.core.kind is CoreKind.CUBE:
            return self.block_idx
        return self.block_idx // (kernel_type.vector_cores if kernel_type.cube_cores else 2)

    def learn(self, knowledge: Knowledge, sources: list[tuple[int, int]], site: int) -> None:
        """Takes in what others vouch for, for all that is issued from now on. `sources` are (block index, seq)."""
        run = self.run
        self.known = pooled(self.known, knowledge)
        self.learnt.append((self.seq, self.known))
        run.trace.joins.append((sources, self.index, self.seq))
        if not run.meets_at and any(run.blocks[index].place_in_launch > self.place_in_launch for index, _ in sources):
            run.meets_at = site
        if self.index in knowledge:
            self.scalar_learns((0, *knowledge[self.index][1:]))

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
