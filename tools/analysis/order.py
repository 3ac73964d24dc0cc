"""The order that synchronisation guarantees, rebuilt from a trace by replaying its flags and barriers."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Mapping
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ascemu.emulator.architecture import CoreKind, S, V
from ascemu.emulator.clocks import ZERO, Clock, Knowledge, pooled
from ascemu.emulator.dtypes import Array
from ascemu.emulator.ordering import Ordering
from ascemu.emulator.timing.pipes import Signal
from ascemu.emulator.trace import BARRIER, CROSS_SET, SET, WAIT, WORK, BlockTrace, Trace


class Edits(NamedTuple):
    """Changes to a block's synchronisation, to ask what would happen.

    `barriers` replaces the barriers of a site with handshakes from one pipe to another, where a pipe's handshake with
    itself is its own barrier. `waits` makes the wait with one seq take the set with another, or none for 0.
    """

    barriers: Mapping[int, tuple[tuple[int, int], ...]] = {}
    waits: Mapping[int, int] = {}


UNEDITED = Edits()


class Replay(Ordering):
    """One block's rows, passed through the engine's own rules of order.

    `before[row]` is what is complete when a piece of work starts, or when a signal to another core leaves.
    `turns` lists those rows in an order that agrees with every guarantee.
    """

    def __init__(self, block: BlockTrace, edits: Edits = UNEDITED) -> None:
        super().__init__(block.kind, deque(maxlen=0))
        self.block = block
        self.before: list[Clock] = [ZERO] * len(block)
        self.turns: list[int] = []
        self._edits = edits
        self._rows = block.rows[["seq", "code", "site", "extra"]].tolist()
        self._operations = {code: block.operations[code] for code in np.unique(block.rows["code"]).tolist()}
        self._signals: defaultdict[int, Signal] = defaultdict(Signal)
        self._next = 0

    def catch_up(self) -> None:
        """There is no time to wait for."""

    def advance(self, last_seq: float = np.inf) -> "Replay":
        while self._next < len(self._rows) and self._rows[self._next][0] <= last_seq:
            seq, code, site, extra = self._rows[self._next]
            _, kind, pipe, flag, *_ = self._operations[code]
            if kind in (WORK, CROSS_SET):
                self.when_free(pipe, partial(self._take_turn, self._next, pipe, seq if kind == WORK else 0))
            elif kind == SET:
                self.raise_signal(self._signals[seq], pipe, code, site)
            elif kind == WAIT:
                if (source := self._edits.waits.get(seq, extra)) or seq not in self._edits.waits:
                    self.await_signal(self._signals[source], pipe, code, site)
            elif kind == BARRIER:
                for first, second in self._edits.barriers.get(site, ((flag, flag),)):
                    self._handshake(first, second, site)
            self._next += 1
        return self

    def _handshake(self, source: int, target: int, site: int) -> None:
        if source == target:
            self.barrier(source, site)
        else:
            signal = Signal()
            self.raise_signal(signal, source, 0, site)
            self.await_signal(signal, target, 0, site)

    def _take_turn(self, row: int, pipe: int, work_seq: int) -> None:
        self.before[row] = self.clocks[pipe] if work_seq else self.vouched(pipe)
        self.turns.append(row)
        if work_seq:
            self.last[pipe] = work_seq

    def clocks_array(self) -> Array:
        return np.array(self.advance().before, np.int64).reshape(-1, 7)


class Order:
    """Answers, for any two pieces of work of a launch, whether one is complete before the other starts."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._replays: dict[int, Replay] = {}
        self._clocks: dict[int, Array] = {}

    def _replay(self, index: int) -> Replay:
        if index not in self._replays:
            self._replays[index] = Replay(self.trace.blocks[index])
        return self._replays[index]

    @cached_property
    def _learnt(self) -> dict[int, list[tuple[int, Knowledge]]]:
        """For each block, what it knew of the others after each seq at which it learnt more."""
        learnt: dict[int, list[tuple[int, Knowledge]]] = {}
        pending: defaultdict[int, deque[int]] = defaultdict(deque)
        for _, index, seq in self.trace.joins:
            pending[index].append(seq)
        pools: dict[tuple[tuple[int, int], ...], Knowledge] = {}

        def vouched(index: int, seq: int) -> Knowledge:
            replay = self._replay(index).advance(pending[index][0] if pending[index] else np.inf)
            rows = replay.block.rows
            row = min(int(np.searchsorted(rows["seq"], seq)), len(rows) - 1)
            operation = replay.block.operations[int(rows["code"][row])]
            clock = list(replay.before[row])
            if operation.kind == WORK:  # a store that was polled for
                clock[operation.pipe] = seq
            clock[S] = seq
            return pooled(_known(learnt.get(index, []), seq), {index: tuple(clock)})

        for sets, index, seq in self.trace.joins:
            key = tuple(sets)
            if key not in pools:
                pools[key] = pooled(*(vouched(*one) for one in sets))
            news, history = pools[key], learnt.setdefault(index, [])
            replay = self._replay(index).advance(pending[index].popleft())
            history.append((seq, pooled(history[-1][1], news) if history else news))
            if index in news:
                replay.scalar_learns((0, *news[index][1:]))
        return learnt

    def clocks(self, index: int) -> Array:
        """For each row of a block and each of its pipes, the seq up to which that pipe's work is complete."""
        if index not in self._clocks:
            self._learnt  # noqa: B018  # signals that come back from other cores order a block's own pipes too
            self._clocks[index] = self._replay(index).clocks_array()
        return self._clocks[index]

    def precedes(self, block: int, row: int, later_block: int, later_rows: Array) -> Array:
        """Whether the work in one row is guaranteed to be complete before that in each of some others starts."""
        first, second = self.trace.blocks[block], self.trace.blocks[later_block]
        operation, seq = first.operations[int(first.rows["code"][row])], int(first.rows["seq"][row])
        pipe, later = operation.pipe, second.rows[later_rows]
        if block != later_block:
            history = self._learnt.get(later_block, [])
            return np.array([_known(history, at).get(block, ZERO)[pipe] >= seq for at in later["seq"].tolist()], bool)
        ordered: Array = self.clocks(block)[later_rows, pipe] >= seq
        # Of all that the scalar unit does, only a store to UB is still under way when it issues something else.
        always = pipe == S and not (operation.name == "SetValue" and operation.size_bytes)
        in_turn = pipe == S or (pipe == V and self.trace.auto_sync and first.kind is CoreKind.VECTOR)
        codes, inverse = np.unique(later["code"], return_inverse=True)
        follows = [
            always or (other.pipe == pipe and (in_turn or bool(other.instruction and other.instruction.ordered)))
            for other in map(first.operations.__getitem__, codes.tolist())
        ]
        return ordered | (np.array(follows, bool)[inverse] & (later["seq"] > seq))  # type: ignore[no-any-return]


def _known(history: list[tuple[int, Knowledge]], seq: int) -> Knowledge:
    """What a block knew of the others when it issued `seq`."""
    count = bisect_left(history, seq, key=lambda item: item[0])
    return history[count - 1][1] if count else {}
