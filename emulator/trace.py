"""The trace of a launch: a packed row for each instruction."""

from collections.abc import Iterator
from functools import cached_property
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import PIPE_NAMES, PIPES, CoreKind, S, event_name, flag_parts
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.memory import intervals

# Kinds of operation.
WORK: Final = 0
SET: Final = 1
WAIT: Final = 2
BARRIER: Final = 3
CROSS_SET: Final = 4
CROSS_WAIT: Final = 5

#: `seq` numbers a block's instructions from 1 in program order, and `code` indexes the operations. `extra` is the
#: `seq` of a wait's set (0 if it never came), the UB address of a scalar access, or other work's penalty in cycles.
#: Times are the device's cycles. Work ends when it completes, so it may overlap the next on its pipe.
ROW: Final = np.dtype(
    [(name, "<u4") for name in ("seq", "code", "site", "extra")] + [(name, "<i8") for name in ("issue", "start", "end")]
)

# A flag's or barrier's code is one of these plus its key, so issuing one needs no look-up.
SET_CODES: Final = 0
WAIT_CODES: Final = 512
BARRIER_CODES: Final = 1024
_FIRST_LISTED: Final = 1536


class Operation(NamedTuple):
    """What a row did. `pipe` is where it ran; `flag` is a flag's key, a barrier's pipe or a cross-core flag's id.

    Work has its `instruction` and the address of each local operand, except a scalar access, which has `size_bytes`.
    The name is only for show: rules read the other fields.
    """

    name: str
    kind: int
    pipe: int
    flag: int = 0
    instruction: Instruction | None = None
    addresses: tuple[int, ...] = ()
    size_bytes: int = 0
    writes: bool = False  # a scalar store to UB
    cached: bool = False  # a scalar access to GM through the cache
    inserted: bool = False  # a set or wait that the hardware, the compiler or a library adds to the kernel's own
    unit_flag: bool = False
    estimated: bool = False  # the scalar unit's arithmetic, whose time is not fitted to anything
    accesses: int = 1  # more in the summary of a run of scalar accesses


#: An instruction and its addresses, which stand for their Operation until that is asked for.
_Work = tuple[Instruction, tuple[int, ...]]


class Operations:
    """The operations that a device's traces refer to by code."""

    def __init__(self) -> None:
        self._listed: list[Operation | _Work] = []
        self._codes: dict[Operation | _Work, int] = {}

    def __getstate__(self) -> dict[str, object]:
        """For another process, which only reads them."""
        return {"_listed": self._listed, "_codes": {}}

    def code(self, operation: Operation | _Work) -> int:
        code = self._codes.get(operation)
        if code is None:
            code = self._codes[operation] = _FIRST_LISTED + len(self._listed)
            self._listed.append(operation)
        return code

    def __getitem__(self, code: int) -> Operation:
        if code >= _FIRST_LISTED:
            listed = self._listed[code - _FIRST_LISTED]
            if not isinstance(listed, Operation):
                plan, addresses = listed
                listed = self._listed[code - _FIRST_LISTED] = Operation(plan.name, WORK, plan.pipe, 0, plan, addresses)
            return listed
        if code >= BARRIER_CODES:
            pipe = int(code) - BARRIER_CODES
            return Operation(f"PipeBarrier {PIPE_NAMES[pipe]}", BARRIER, pipe % 7, pipe)
        key = int(code) % WAIT_CODES
        source, target, event_id = flag_parts(key)
        if code >= WAIT_CODES:
            return Operation(f"WaitFlag {event_name(key)} {event_id}", WAIT, target, key)
        return Operation(f"SetFlag {event_name(key)} {event_id}", SET, source, key)


class BlockTrace:
    """One core's run of one block. `index` is its place in the trace, `block_idx` what GetBlockIdx returned."""

    def __init__(
        self, operations: Operations, index: int, block_idx: int, core: str, kind: CoreKind, start: int
    ) -> None:
        self.operations = operations
        self.index = index
        self.block_idx = block_idx
        self.core = core
        self.kind = kind
        self.start = start
        self.end = start
        self.packed = bytearray()
        #: The scalar unit's bookkeeping, as pairs of uint32: the seq of the row that it came before, and its cycles.
        self.charges = bytearray()
        self._dropped_charges = 0  # their cycles
        self._kept_charges = 0
        self.dropped = 0  # rows past the trace's limit, of which only the totals below are kept
        self.returned: int | None = None  # the last seq before the kernel returned; later rows are its clean-up
        self.unended: list[int] = []  # the seq of each wait that it was still in when it was abandoned
        self._kept: int | None = None
        self._busy = dict.fromkeys(PIPES[kind], 0)
        self._reach = dict.fromkeys(PIPES[kind], 0)
        self._issues = 0
        #: The local buffers and sized tensors that the block made: (memory, start, end) and the site of each.
        self.buffers: dict[tuple[int, int, int], int] = {}

    def __len__(self) -> int:
        return len(self.packed) // ROW.itemsize

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "rows"}

    @cached_property
    def rows(self) -> Array:
        """The rows in program order, once the block has ended."""
        rows = np.frombuffer(self.packed, ROW)
        rows[:] = rows[np.argsort(rows["seq"], kind="stable")]
        return rows

    def bookkeeping(self) -> Array:
        """For each row, the cycles that the scalar unit spent on queues' and libraries' accounts just before it."""
        charged, cycles = self._charges_from(0)
        seqs = self.rows["seq"]
        found, has_row = np.zeros(len(seqs), np.int64), np.isin(charged, seqs)
        found[np.searchsorted(seqs, charged[has_row])] = cycles[has_row]
        return found

    def _charges_from(self, first_byte: int) -> Array:
        return np.frombuffer(self.charges[first_byte:], "<u4").reshape(-1, 2).T

    def column(self, field: str, rows: Array | None = None) -> Array:
        """One field of each row's operation, such as `pipe` or `kind`."""
        codes, inverse = np.unique((self.rows if rows is None else rows)["code"], return_inverse=True)
        return np.array([getattr(self.operations[code], field) for code in codes.tolist()])[inverse]

    def busy_cycles(self, issue_cycles: int) -> dict[int, int]:
        """For each pipe, the cycles with work in flight. The scalar pipe is also busy with issue and bookkeeping."""
        self._count(self.rows if self._kept is None else self.rows[:0])
        self._kept = len(self)
        bookkeeping = self._dropped_charges + int(self._charges_from(0)[1].sum())
        return self._busy | {S: self._busy[S] + issue_cycles * self._issues + bookkeeping}

    def fold(self) -> None:
        """From its first call on, keeps only the totals of the rows that were added."""
        first = self._kept or 0
        self._count(np.frombuffer(self.packed[first * ROW.itemsize :], ROW))
        if self._kept is None:
            self._kept, self._kept_charges = len(self), len(self.charges)
        self._dropped_charges += int(self._charges_from(self._kept_charges)[1].sum())
        del self.charges[self._kept_charges :]
        self.dropped += len(self) - self._kept
        del self.packed[self._kept * ROW.itemsize :]

    def finish(self, end: int) -> None:
        self.end = end
        if self._kept is not None:
            self.fold()

    def _count(self, rows: Array) -> None:
        """Adds rows to the totals. On each pipe they start no earlier than those counted before."""
        pipes, work = self.column("pipe", rows), self.column("kind", rows) == WORK
        self._issues += int(np.count_nonzero(~work | (pipes != S)))
        for pipe, reach in self._reach.items():
            mine = rows[work & (pipes == pipe)]
            self._busy[pipe] += intervals.merged(np.maximum(mine["start"], reach), np.maximum(mine["end"], reach)).size
            self._reach[pipe] = int(mine["end"].max(initial=reach))


class Trace:
    """Every instruction of a launch, block by block."""

    def __init__(self, chip: Chip, operations: Operations, auto_sync: bool) -> None:
        self.chip = chip
        self.operations = operations
        self.auto_sync = auto_sync
        self.blocks: list[BlockTrace] = []
        self.hbm_bytes = 0  # what crossed HBM while the launch ran
        self.truncated = False  # whether the limit left rows out
        self.hangs = False  # whether it was abandoned because nothing could go on
        #: Order between cores: the (block index, seq) of some sets or stores, then the block and seq that waited.
        self.joins: list[tuple[list[tuple[int, int]], int, int]] = []

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def __iter__(self) -> Iterator[BlockTrace]:
        return iter(self.blocks)

    @property
    def start(self) -> int:
        return min((block.start for block in self.blocks), default=0)

    @property
    def end(self) -> int:
        return max((block.end for block in self.blocks), default=0)

    def busy_cycles(self) -> dict[str, float]:
        """Each pipe's busy time, as a mean over the cores used that have the pipe."""
        totals: dict[int, dict[str, int]] = {}
        for block in self.blocks:
            for pipe, cycles in block.busy_cycles(self.chip.issue_cycles).items():
                cores = totals.setdefault(pipe, {})
                cores[block.core] = cores.get(block.core, 0) + cycles
        return {PIPE_NAMES[pipe]: sum(cores.values()) / len(cores) for pipe, cores in totals.items()}
