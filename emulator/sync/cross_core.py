"""Cross-core flags: counters that one core's pipes raise and another's scalar unit waits on."""

from collections import deque
from functools import partial
from typing import Final, NamedTuple

import simpy

from ascemu.emulator.checks.narrowing import bits, narrow
from ascemu.emulator.clocks import Knowledge, pooled
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail, Moment
from ascemu.emulator.hardware.architecture import ALL, CoreKind, S
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.launch import LaunchState, Member
from ascemu.emulator.timing.pipes import NOTIFY
from ascemu.emulator.trace import CROSS_SET, Operation

COUNTER_LIMIT: Final = 15


class Message:
    """A signal to another core. It leaves when the pipe's earlier work is complete, and then `arrived` triggers.

    One `to_all` leaves its AI Core, and takes longer.
    """

    def __init__(
        self, block: BlockState, pipe: int, name: str, site: int, flag_id: int = 0, to_all: bool = False
    ) -> None:
        self._flight_cycles = block.chip.all_cores_flag_cycles if to_all else block.chip.cross_core_flag_cycles
        self.block = block
        self.site = site
        self.knowledge = block.known
        self.arrived = block.machine.env.event()
        code = block.machine.operations.code(Operation(name, CROSS_SET, pipe, flag_id))
        self.seq = block.emit(NOTIFY, pipe, code, site, self._leave)
        block.when_free(pipe, partial(self._vouch, pipe))

    def _vouch(self, pipe: int) -> None:
        self.knowledge = pooled(self.knowledge, {self.block.index: (self.seq, *self.block.vouched(pipe)[1:])})

    def _leave(self, time: int) -> None:
        machine = self.block.machine
        flight = machine.env.timeout(time + self._flight_cycles - machine.now)
        flight.callbacks.append(self.arrived.trigger)

    def receive(self, block: BlockState, name: str, site: int) -> None:
        """Holds a block's scalar unit until this message arrives, and orders what follows after it."""
        block.catch_up()
        reason = f"the signal of {self.block} at {sites.describe(self.site)}"
        with block.waiting_row(name, 0, site):
            if not self.arrived.triggered:
                block.sleep(self.arrived, reason.__str__, site)
        _take(block, _Count([self], self.knowledge), site)


class _Count(NamedTuple):
    """One increment of a counter, and the sets that made it."""

    sets: list[Message]
    knowledge: Knowledge


class _Counter:
    def __init__(self) -> None:
        self.counts: deque[_Count] = deque()
        self.raised = 0
        self.waits: deque[tuple[BlockState, int, int]] = (
            deque()
        )  # block, seq and site of those not yet known to the setters
        self.wake: simpy.Event | None = None


class CrossCoreFlags:
    """The counters of one launch."""

    def __init__(self, run: LaunchState) -> None:
        self._run = run
        self._counters: dict[tuple[Member, int], _Counter] = {}
        self._gathering: dict[tuple[int, int, Member, int], dict[Member, deque[Message]]] = {}
        self._overruns: dict[tuple[int, int], Moment] = {}  # the first, by flag id and site
        self._wait_sites: dict[int, int] = {}

    def set(self, block: BlockState, mode: int, pipe: int, flag_id: int, site: int) -> None:
        """CrossCoreSetFlag: fires when the pipe's earlier work is complete."""
        flag_id = _flag(block, "CrossCoreSetFlag", flag_id, site)
        if pipe in (S, ALL) or mode not in (0, 1, 2):
            raise Fault(
                "bad-argument", "CrossCoreSetFlag needs mode 0, 1 or 2, and a pipe other than PIPE_S or PIPE_ALL"
            )
        if not block.core.has_pipe[pipe]:
            raise Fault("bad-argument", f"CrossCoreSetFlag names a pipe that {block.core.name} does not have")
        route = self._route(block, mode)
        sent = Message(block, pipe, f"CrossCoreSetFlag {flag_id}", site, flag_id, to_all=mode == 0)
        sent.arrived.callbacks.append(lambda _: self._arrive(sent, flag_id, mode, *route))

    def wait(self, block: BlockState, flag_id: int, site: int) -> None:
        """CrossCoreWaitFlag: stops issue until the counter is positive, then takes one."""
        flag_id = _flag(block, "CrossCoreWaitFlag", flag_id, site)
        counter = self._counter((block.core.kind, block.block_idx), flag_id)
        self._wait_sites[flag_id] = site
        block.catch_up()

        def reason() -> str:
            return f"cross-core flag {flag_id}: {self._missing(block, flag_id)}"

        with block.waiting_row(f"CrossCoreWaitFlag {flag_id}", flag_id, site):
            if not counter.counts:
                counter.wake = block.machine.env.event()
                block.sleep(counter.wake, reason, site)
        counter.waits.append((block, block.seq, site))
        _take(block, counter.counts.popleft(), site)

    def _counter(self, member: Member, flag_id: int) -> _Counter:
        if (member, flag_id) not in self._counters:
            self._counters[member, flag_id] = _Counter()
        return self._counters[member, flag_id]

    def _route(self, block: BlockState, mode: int) -> tuple[tuple[Member, ...], tuple[Member, ...]]:
        """Who must set, and whose counters then go up."""
        kernel_type, kind = self._run.kernel_type, block.core.kind
        if mode == 0:
            everyone = self._run.members[kind]
            return everyone, everyone
        width, group = self._run.group_width, self._run.group_of(block.index)
        vectors = self._run.members[CoreKind.VECTOR][group * width : (group + 1) * width]
        if mode == 1 and kind is CoreKind.VECTOR:
            return vectors, vectors
        if mode == 1 or not (vectors and kernel_type.cube_cores):
            raise Fault(
                "bad-argument", f"CrossCoreSetFlag mode {mode} has nobody to signal in a {kernel_type.name} launch"
            )
        cube = ((CoreKind.CUBE, group),)
        return (cube, vectors) if kind is CoreKind.CUBE else (vectors, cube)

    def _arrive(
        self, sent: Message, flag_id: int, mode: int, senders: tuple[Member, ...], receivers: tuple[Member, ...]
    ) -> None:
        gathered = self._gathering.setdefault((flag_id, mode, senders[0], len(senders)), {})
        gathered.setdefault((sent.block.core.kind, sent.block.block_idx), deque()).append(sent)
        if len(gathered) < len(senders):
            return
        sets = [gathered[member].popleft() for member in senders]
        for member in senders:
            if not gathered[member]:
                del gathered[member]
        count = _Count(sets, pooled(*(one.knowledge for one in sets)))
        for member in receivers:
            counter = self._counter(member, flag_id)
            counter.counts.append(count)
            counter.raised += 1
            # Only a wait that is guaranteed to come before these sets can be relied on to have lowered the counter.
            while counter.waits and count.knowledge.get(counter.waits[0][0].index, (0,))[S] >= counter.waits[0][1]:
                counter.waits.popleft()
                counter.raised -= 1
            if counter.raised > COUNTER_LIMIT:
                self._overruns.setdefault((flag_id, sent.site), sent.block.moment(sent.site, sent.seq))
            if counter.wake is not None:
                counter.wake.succeed()
                counter.wake = None

    def _missing(self, block: BlockState, flag_id: int) -> str:
        """Who should have signalled a block that waits for ever."""
        for (gathering_id, mode, _, size), gathered in self._gathering.items():
            if gathering_id == flag_id and gathered:
                sent = next(iter(gathered.values()))[0]
                senders, receivers = self._route(sent.block, mode)
                if (block.core.kind, block.block_idx) in receivers:
                    absent = [f"{kind.value} block {index}" for kind, index in senders if (kind, index) not in gathered]
                    names = ", ".join(absent[:4]) + (f" and {len(absent) - 4} more" if len(absent) > 4 else "")
                    return f"{size} cores must set it (as at {sites.describe(sent.site)}), and {names} did not"
        return "no core set it"

    def finish(self) -> None:
        """Reports counters that can overflow."""
        for (flag_id, site), moment in self._overruns.items():
            waiter = self._wait_sites.get(flag_id, 0)
            message = (
                f"the counter of cross-core flag {flag_id} can exceed {COUNTER_LIMIT}, which faults: nothing holds "
                f"back the set at {sites.location(site)} until "
                + (
                    f"the wait at {sites.location(waiter)} has taken earlier ones"
                    if waiter
                    else "a wait takes earlier ones"
                )
            )
            repair = (
                f"have the consumer answer with a flag of its own, or move to another id every {COUNTER_LIMIT} sets"
            )
            self._run.report("flag-misuse", ERROR, (site, waiter), Detail(message, repair, moments=(moment,)))


def _take(block: BlockState, count: _Count, site: int) -> None:
    block.learn(count.knowledge, [(sent.block.index, sent.seq) for sent in count.sets], site)


def _flag(block: BlockState, call: str, flag_id: int, site: int) -> int:
    """Only an id's low four bits count, in a set and in its wait alike."""
    return narrow(block, site, call, "flagId", flag_id, bits(4), "use an id from 0 to 15", WARNING)
