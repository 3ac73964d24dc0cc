"""The order that synchronisation guarantees, rebuilt from a trace by replaying its flags and barriers."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Hashable
from functools import cached_property, partial

import numpy as np

from ascemu.emulator.clocks import ZERO, Clock, Knowledge, pooled
from ascemu.emulator.hardware.architecture import CoreKind, S, V
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.state.ordering import Ordering
from ascemu.emulator.timing.pipes import Backlog, Signal
from ascemu.emulator.trace import BARRIER, CROSS_SET, SET, WORK, BlockTrace, Trace
from ascemu.tools.analysis.edits import UNEDITED, Edits, steps


class OrderReplay(Ordering):
    """One block's rows, passed through the engine's own rules of order.

    `before[row]` is what is complete when a piece of work starts, or when a signal to another core leaves.
    `turns` lists those rows in an order that agrees with every guarantee.
    """

    def __init__(self, block: BlockTrace, edits: Edits = UNEDITED) -> None:
        super().__init__(block.kind, Backlog())
        self.block = block
        self.before: list[Clock] = [ZERO] * len(block)
        self.turns: list[int] = []
        self._seqs = block.rows["seq"].tolist()
        self._steps = deque(steps(block, edits))
        self._signals: defaultdict[Hashable, Signal] = defaultdict(Signal)

    def catch_up(self) -> None:
        """There is no time to wait for, so the steps are dropped."""
        self.backlog.steps.clear()

    def advance(self, last_seq: float = np.inf) -> "OrderReplay":
        while self._steps and self._seqs[self._steps[0].row] <= last_seq:
            row, kind, pipe, link = self._steps.popleft()
            if link is not None:
                (self.raise_signal if kind == SET else self.await_signal)(self._signals[link], pipe, 0, 0)
            elif kind == BARRIER:
                self.barrier(pipe, 0)
            elif kind in (WORK, CROSS_SET):
                self.when_free(pipe, partial(self._take_turn, row, pipe, self._seqs[row] if kind == WORK else 0))
        return self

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
        self._replays: dict[int, OrderReplay] = {}
        self._clocks: dict[int, Array] = {}

    def _replay(self, index: int) -> OrderReplay:
        if index not in self._replays:
            self._replays[index] = OrderReplay(self.trace.blocks[index])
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
            if operation.kind == WORK:  # a store that was polled for, which may have overtaken its pipe's earlier work
                between = rows[np.searchsorted(rows["seq"], clock[operation.pipe], "right") : row]
                earlier = map(replay.block.operations.__getitem__, set(between["code"].tolist()))
                if not any(other.kind == WORK and other.pipe == operation.pipe for other in earlier):
                    clock[operation.pipe] = seq
            clock[S] = seq
            return pooled(_known(learnt.get(index, []), seq), {index: tuple(clock)})

        for sets, index, seq in self.trace.joins:
            key = tuple(sets)
            if key not in pools:
                pools[key] = pooled({}, *(vouched(*one) for one in sets))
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
        always = pipe == S and not operation.writes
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
