"""A block: one core's run of a kernel, and the one way in for every instruction."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, Final, NamedTuple

from ascemu.emulator.checks import operands, races
from ascemu.emulator.checks.loops import LoopGuard, Vigil
from ascemu.emulator.checks.non_finite import Tracker
from ascemu.emulator.checks.stored_garbage import StoredGarbage
from ascemu.emulator.checks.timing_only import Skipper
from ascemu.emulator.checks.unwritten import Origins
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import NOTE
from ascemu.emulator.hardware.architecture import S, V
from ascemu.emulator.isa.instruction import Instruction, Timing
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.scalar.runs import ScalarRuns
from ascemu.emulator.scalar.unit import ScalarUnit
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.core import Binding, Core
from ascemu.emulator.state.extensions import Extensions
from ascemu.emulator.state.launch import LaunchState
from ascemu.emulator.state.registers import Atomic
from ascemu.emulator.sync.cross_core import CrossCoreFlags
from ascemu.emulator.sync.polling import Signals
from ascemu.emulator.sync.probing import Prober
from ascemu.emulator.timing.pipes import MOVE, RUN
from ascemu.emulator.units.gm_port import GlobalPort
from ascemu.emulator.units.monitors import Monitors
from ascemu.emulator.units.unit_flag import UnitFlags

MAX_INSTRUCTIONS: Final = 2**31
_PROBE: Final = Timing(1)


class Commons(NamedTuple):
    """What the blocks of one launch share while it runs."""

    cross_core: CrossCoreFlags
    signals: Signals
    vigil: Vigil
    garbage: dict[Allocation, StoredGarbage]


class Block(BlockState):
    """What a kernel's calls act on: a block's state, with the units that execute instructions and their checks."""

    def __init__(self, run: LaunchState, commons: Commons, core: Core, block_idx: int, sub_block_idx: int) -> None:
        BlockState.__init__(self, run, core, block_idx, sub_block_idx)
        machine = run.machine
        self.guard = LoopGuard(self, commons.vigil)
        self.skipper = None if machine.values else Skipper(self)
        self._origins = Origins(self, self.skipper)
        self._tracker = Tracker(self)
        self._prober = Prober(self, commons.signals)
        self.monitors = Monitors(self._origins, self._tracker, self.guard, self._prober, commons.signals, self.skipper)
        self.gm = GlobalPort(self, self.monitors, commons.garbage)
        self.scalar = ScalarUnit(self, self.monitors, self.gm)
        self.scalar_runs = ScalarRuns(self, self.monitors, self.scalar)
        self.cross_core = commons.cross_core
        self.group: list[Block] = []  # the cores' parts of this logical block, the cube core's first
        self.ended = machine.env.event()

        # These are for the front ends and the libraries.
        #: Offered the instructions that this kind of core cannot run, which a library may have another core run.
        self.relay: Callable[[Instruction, int, Sequence[Tensor], Sequence[Any]], object] | None = None
        self.operations = 0  # a Python kernel's arithmetic on run-time numbers since its last call
        self.code: object = None  # a Python kernel's own function, the identity of its frame, and its known sites
        self.frame_id = 0
        self.calls: list[int] = []
        self.state = Extensions()
        self.at_exit: list[Callable[[], object]] = []  # run last first when the kernel returns, as destructors are

        self._labels, self._notes, self._most_notes = run.diary.labels, run.diary.notes, run.diary.most_notes
        self._bindings = core.bindings
        self._values = machine.values
        self._checks = machine.checks
        self._counted = 0  # the instructions that have been counted against the limit of the device's trace
        run.diary.cores.append(core)
        core.begin_block()

    @cached_property
    def unit_flags(self) -> UnitFlags:
        return UnitFlags(self, self.issue)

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
            if self.traffic.armed and not operand.writes and self._prober.is_probe(tensor.address):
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
                races.report(self, binding, seq, site, tensors, exempt, self.scalar.stores_under)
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
        before = self._tracker.sources(binding) if self.holds_non_finite else None
        self.raised = 0
        if instruction.gm >= 0:
            self.gm.transfer(binding, seq, site, tensors, arguments, atomic, clean, previous)
        else:
            if not clean:
                self._origins.follow(binding, site, tensors, arguments, None)
            if self._values or (instruction.in_ub and self.skipper.runs(binding, site, tensors, False)):  # type: ignore[union-attr]
                instruction.effect(*binding.views, *arguments)
        if (self.raised or before is not None) and self._checks and self._values:
            self._tracker.follow(binding, site, tensors, arguments, atomic, before)

    def _remember(self, code: int, seq: int, site: int, tensors: Sequence[Tensor], arguments: tuple[Any, ...]) -> None:
        """Gives the launch's diary what the trace lacks. Most instructions have nothing to add."""
        codes = self._labels.get(site)
        if codes is None or code not in codes:
            labels = []
            for tensor in tensors:
                labels.append((tensor.dtype, tensor.address - tensor.buffer.start, tensor.site, tensor.root))
            self.run.diary.label(site, code, labels)
        if (arguments or seq != self.seq) and len(self._notes) < self._most_notes:
            self._notes.append((self.index, seq, self.seq, arguments))

    def catch_up(self) -> None:
        self.suspend(None)
        self.guard.caught_up(self.scalar.accesses)
        self._keep_within_limits()

    def _keep_within_limits(self) -> None:
        """Stops a block whose seqs would overflow. A trace that grows too long keeps only its totals."""
        if self.seq > MAX_INSTRUCTIONS:
            message = f"{self} is stopped: the emulator runs at most {MAX_INSTRUCTIONS} instructions a block"
            raise Fault("capacity", message)
        machine, run = self.machine, self.run
        machine.traced += self.seq - self._counted
        self._counted = self.seq
        if machine.traced > machine.trace_limit:
            if not run.trace.truncated:
                message = f"the trace stops at {machine.trace_limit} instructions a device. Totals and checks go on"
                self.report("trace-limit", NOTE, (run.site,), message)
            run.trace.truncated = True
            self.trace.fold()
