"""Flags and barriers within a block, and the order that they guarantee.

All of this is settled in program order, with no regard to time. A pipe that waits on a flag whose set has not been
issued yet is *held*: what is issued to it is put aside, and takes effect when the set comes.
"""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Final

from ascemu.emulator import clocks
from ascemu.emulator.clocks import ZERO, Clock
from ascemu.emulator.hardware.architecture import ALL, PIPES, CoreKind, S
from ascemu.emulator.timing.pipes import AWAIT, DRAIN, RAISE, Backlog, Signal
from ascemu.emulator.trace import BARRIER_CODES, SET_CODES, WAIT_CODES

#: How many instructions a block issues before they are timed. It changes no result, only the speed.
RUN_AHEAD: Final = 256

_KEYS: Final = 512
_HAS_EVENT: Final = {
    kind: [a in pipes and b in pipes and a != b for a in range(8) for b in range(8)] for kind, pipes in PIPES.items()
}


class Ordering:
    """`clocks[pipe]` is what is complete before the pipe's next instruction starts; `last[pipe]` is its latest work."""

    def __init__(self, kind: CoreKind, backlog: Backlog) -> None:
        self.seq = 0
        self.backlog = backlog
        backlog.limit = RUN_AHEAD
        self.clocks: list[Clock] = [ZERO] * 7
        self.last = [0] * 7
        self._flags: list[Signal | None] = [None] * _KEYS  # for each key, its oldest set or wait that lacks the other
        self.held: dict[int, deque[Signal | Callable[[], object]]] = {}
        self.on_wait: Callable[[], object] | None = None  # called whenever the scalar unit has waited
        self.scalar_run: Any = None  # an open run of scalar accesses, which whatever is issued next closes
        self._newest: dict[int, Signal] = {}  # the end of a key's chain, while it has one
        self._pipes = PIPES[kind]
        self._has_event = _HAS_EVENT[kind]

    def left_set(self) -> list[tuple[int, Signal]]:
        """The key and the oldest set of each flag that is set and not waited for, in the order of those sets."""
        found = []
        for key, signal in enumerate(self._flags):
            if signal is not None and signal.seq:
                found.append((signal.seq, key, signal))
        return [item[1:] for item in sorted(found)]

    def catch_up(self) -> None:
        """Returns once simulated time has reached the scalar unit: never, if that waits for what will not come."""
        raise NotImplementedError

    def set_twice(self, key: int, first: int, second: int, is_freed: bool) -> None:
        raise NotImplementedError

    def report_unawaited_sets(self) -> None:
        """When the block is over: the second sets that no wait has judged."""
        for key, signal in self.left_set():
            while signal.later is not None:
                self.set_twice(key, signal.site, signal.later.site, False)
                signal = signal.later

    def emit(self, kind: int, pipe: int, code: int, site: int, argument: Any) -> int:
        """Numbers an instruction and hands it over to be timed. Returns its seq."""
        if self.scalar_run is not None:
            self.scalar_run.close()
        self.seq = seq = self.seq + 1
        self.backlog.add(kind, pipe, seq, code, site, argument)
        return seq

    def set_flag(self, key: int, site: int) -> None:
        """SetFlag. Like all work for a pipe that this core lacks, it may do nothing."""
        if not self._has_event[key >> 3]:
            if key >> 6 == key >> 3 & 7:
                self.barrier(key >> 6, site)
            return
        signal = self._flags[key]
        if signal is None:
            signal = self._flags[key] = Signal()
        elif signal.seq:
            signal = self._append(key, signal)
        else:
            self._flags[key] = signal.later
        self.raise_signal(signal, key >> 6, SET_CODES + key, site)

    def wait_flag(self, key: int, site: int) -> None:
        if not self._has_event[key >> 3]:
            return
        signal = self._flags[key]
        if signal is None:
            signal = self._flags[key] = Signal()
        elif not signal.seq:
            signal = self._append(key, signal)
        elif signal.later is None:
            self._flags[key] = None
        else:
            second = signal.later
            self.set_twice(key, signal.site, second.site, second.seq == self.seq and not self.held)
            self._flags[key] = signal.later
        self.await_signal(signal, key >> 3 & 7, WAIT_CODES + key, site)

    def _append(self, key: int, oldest: Signal) -> Signal:
        """A new signal at the end of a flag's chain."""
        last = oldest if oldest.later is None else self._newest[key]
        new = last.later = self._newest[key] = Signal()
        return new

    def raise_signal(self, signal: Signal, pipe: int, code: int, site: int) -> None:
        """The set half of any handshake between pipes: it fires when the pipe's earlier work is complete."""
        signal.seq = self.emit(RAISE, pipe, code, site, signal)
        signal.site = site
        if self.held:
            self.when_free(pipe, partial(self._vouch, signal, pipe))
            self._release()
        else:
            signal.clock = self.vouched(pipe)

    def await_signal(self, signal: Signal, pipe: int, code: int, site: int) -> None:
        """The wait half. It holds back only `pipe`, but holding back the scalar unit holds back all that follows."""
        self.emit(AWAIT, pipe, code, site, signal)
        clock = signal.clock
        if self.backlog.is_long() or (clock is None and pipe == S):
            self.catch_up()
        if clock is None or (self.held and pipe in self.held):
            self.held.setdefault(pipe, deque()).append(signal)
        elif pipe == S:
            self.scalar_learns(clock)
        else:
            self.clocks[pipe] = clocks.join(self.clocks[pipe], clock)

    def barrier(self, pipe: int, site: int) -> None:
        """PipeBarrier on one pipe, or on ALL."""
        if pipe != ALL and pipe not in self._pipes:
            return
        self.emit(DRAIN, S if pipe == ALL else pipe, BARRIER_CODES + pipe, site, None)
        if self.backlog.is_long() or (self.held and pipe == ALL):
            self.catch_up()
        if pipe == ALL:
            self.clocks[:] = [tuple(self.last)] * 7
            if self.on_wait is not None:
                self.on_wait()
        elif pipe in self.held:
            self.held[pipe].append(partial(self._drain, pipe))
        else:
            self.clocks[pipe] = self.vouched(pipe)

    def scalar_learns(self, clock: Clock) -> None:
        """What the scalar unit has waited for is complete before anything that it issues later."""
        for pipe in self._pipes:
            self.when_free(pipe, partial(self._learn, pipe, clock))
        if self.on_wait is not None:
            self.on_wait()

    def when_free(self, pipe: int, action: Callable[[], object]) -> None:
        """Does something in its turn on a pipe: now, unless the pipe is held."""
        if pipe in self.held:
            self.held[pipe].append(action)
        else:
            action()

    def vouched(self, pipe: int) -> Clock:
        """What is complete once the pipe's work so far is."""
        return clocks.replaced(self.clocks[pipe], pipe, self.last[pipe])

    def _vouch(self, signal: Signal, pipe: int) -> None:
        signal.clock = self.vouched(pipe)

    def _drain(self, pipe: int) -> None:
        self.clocks[pipe] = self.vouched(pipe)

    def _learn(self, pipe: int, clock: Clock) -> None:
        self.clocks[pipe] = clocks.join(self.clocks[pipe], clock)

    def _release(self) -> None:
        """Lets held pipes go as far as the sets issued so far allow."""
        moved = True
        while moved:
            moved = False
            for pipe, queue in list(self.held.items()):
                while queue:
                    head = queue[0]
                    if not isinstance(head, Signal):
                        head()
                    elif head.clock is None:
                        break
                    else:
                        self._learn(pipe, head.clock)
                    queue.popleft()
                    moved = True
                if not queue:
                    del self.held[pipe]
