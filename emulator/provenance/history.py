"""The work of some blocks of a launch, in the order in which it took effect, from the trace, the log and the diary."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any, cast

import attrs
import numpy as np

from ascemu.emulator.hardware.architecture import GM, UB, S
from ascemu.emulator.hardware.dtypes import Array, uint8
from ascemu.emulator.isa.instruction import Instruction, nothing
from ascemu.emulator.memory import intervals
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.operand import READ, WRITE, Operand, packed
from ascemu.emulator.state import gm_log
from ascemu.emulator.state.diary import Label
from ascemu.emulator.state.launch import LaunchState
from ascemu.emulator.state.registers import Atomic
from ascemu.emulator.trace import WORK, Operation


@attrs.define(eq=False)
class Occurrence:
    """An instruction or, without one, a scalar access. Addresses count from the start of the arena.

    `data` is what a scalar access stored or loaded. One that `is_summary` stands for a long loop of them.
    """

    block: int
    seq: int
    site: int
    name: str
    iteration: int
    operands: tuple[Operand, ...]
    addresses: tuple[int, ...]
    labels: list[Label]
    instruction: Instruction | None = None
    arguments: tuple[Any, ...] = ()
    allocation: Allocation | None = None
    atomic: Atomic | None = None
    data: bytes = b""
    is_summary: bool = False

    @property
    def is_scalar_load(self) -> bool:
        return self.instruction is None and self.operands[0].reads

    @property
    def scalars(self) -> list[np.generic]:
        """The numbers that the scalar unit gave it."""
        return [each for each in self.arguments if isinstance(each, np.generic)]

    def inside(self, index: int) -> Array | None:
        """Which lanes of an operand lie within their allocation, or None if all do."""
        operand, address, allocation = self.operands[index], self.addresses[index], self.allocation
        if operand.space != GM or allocation is None:
            return None
        if allocation.start <= address + operand.start and address + operand.end <= allocation.end:
            return None
        places = operand.offsets() + address
        return np.asarray((allocation.start <= places) & (places + operand.dtype.itemsize <= allocation.end))


class History:
    """A finished launch's accesses to GM, each with the range of bytes that it spans."""

    def __init__(self, run: LaunchState) -> None:
        self.run = run
        self.entries = entries = run.log.entries[run.log.entries["kind"] != gm_log.LINE]
        self._numbers = np.flatnonzero(run.log.entries["kind"] != gm_log.LINE)
        codes, inverse = np.unique(entries["code"], return_inverse=True)
        edges = np.array([(each.start, each.end) for each in map(run.log.operand, codes.tolist())], np.int64)
        self.starts, self.ends = entries["address"] + edges.reshape(-1, 2)[inverse].T
        self.stores = entries["kind"] != gm_log.LOAD

    def storing(self, runs: intervals.Runs) -> Array:
        """Which entries are stores whose span meets some bytes."""
        meets = np.searchsorted(runs.ends, self.starts, "right") < np.searchsorted(runs.starts, self.ends, "left")
        return np.asarray(self.stores & meets)

    def blocks_behind(self, start: int, end: int) -> list[int]:
        """The blocks that may have stored some bytes, and all whose stores those may have loaded."""
        found: set[int] = set()
        runs, blocks = intervals.span(start, end), self.entries["block"]
        while more := set(blocks[self.storing(runs)].tolist()) - found:
            found |= more
            loads = np.isin(blocks, list(more)) & (self.entries["kind"] != gm_log.STORE)
            runs = intervals.merged(self.starts[loads], self.ends[loads])
        return sorted(found)

    def label_of(self, entry: Any) -> Label:
        """That of the tensor through which an entry reached GM."""
        diary, site = self.run.diary, int(entry["site"])
        instruction = self.run.machine.operations[int(entry["code"])].instruction
        assert instruction is not None
        if instruction.pipe == S:
            return diary.scalar_labels.get(site, (Label(uint8, 0, site, site), 0))[0]
        return diary.labels_of(site, int(entry["code"]))[instruction.gm]

    def events(self, blocks: list[int]) -> Iterator[Occurrence]:
        """What the blocks did. The log orders their accesses to GM, and each brings along the local work before it."""
        chosen = np.isin(self.entries["block"], blocks)
        own = {index: _BlockWork(self, index) for index in blocks}
        firsts = np.array(sorted(self.run.diary.gm_stores), np.int64)
        for number, entry in zip(self._numbers[chosen].tolist(), self.entries[chosen], strict=True):
            work, seq = own[int(entry["block"])], int(entry["since"])
            allocation, address = self.run.log.allocations[int(entry["allocation"])], int(entry["address"])
            if entry["pipe"] == S:
                yield from work.until((seq, 0))
                operation, site = self.run.machine.operations[int(entry["code"])], int(entry["site"])
                assert operation.instruction is not None
                iteration, is_summary = work.scalar_rows.get(seq, (0, False))
                operands, labels = operation.instruction.operands, [self.label_of(entry)]
                event = Occurrence(work.index, seq, site, operation.name, iteration, operands, (address,), labels)
                event.is_summary = is_summary
                if entry["kind"] != gm_log.LOAD:
                    start, data = self.run.diary.gm_stores[int(firsts[np.searchsorted(firsts, number, "right") - 1])]
                    event.data = data[address - start : address - start + operands[0].end]
            elif seq in work.transfers:
                moment, event = work.transfers[seq]
                yield from work.until(moment)
                event.addresses = tuple(
                    address if operand.space == GM else place
                    for operand, place in zip(event.operands, event.addresses, strict=True)
                )
                event.atomic = cast(Atomic | None, gm_log.mode_of(int(entry["variant"])))
            else:
                continue
            event.allocation = allocation
            yield event

    @cached_property
    def notes(self) -> dict[tuple[int, int], tuple[tuple[int, int], tuple[Any, ...]]]:
        """By block and seq: when an instruction took effect, and its arguments."""
        return {
            (block, seq): ((latest, number if latest != seq else 0), arguments)
            for number, (block, seq, latest, arguments) in enumerate(self.run.diary.notes, 1)
        }

    @cached_property
    def ub_stores(self) -> dict[tuple[int, int], list[tuple[int, bytes]]]:
        found = defaultdict(list)
        for block, seq, address, data in self.run.diary.ub_stores:
            found[block, seq].append((address, data))
        return found


class _BlockWork:
    """One block's events. A moment is the seq that the block had reached, and a rank among the work that was held."""

    def __init__(self, history: History, index: int) -> None:
        self.index = index
        self.transfers: dict[int, tuple[tuple[int, int], Occurrence]] = {}
        self.scalar_rows: dict[int, tuple[int, bool]] = {}  # the iteration of each, and whether it is a summary
        self._history, self._diary = history, history.run.diary
        self._memories = self._diary.cores[index].memories
        trace, local = history.run.trace.blocks[index], []
        counts: Counter[tuple[int, str]] = Counter()
        for seq, code, site, extra in trace.rows[["seq", "code", "site", "extra"]].tolist():
            operation = trace.operations[code]
            plan = operation.instruction
            if operation.kind != WORK or (plan is not None and plan.effect is nothing):
                continue
            iteration = counts[site, operation.name]
            counts[site, operation.name] += operation.accesses
            if plan is None:
                local += [((seq, 0), each) for each in self._in_ub(operation, seq, site, iteration, extra)]
            elif plan.pipe == S:
                self.scalar_rows[seq] = iteration, operation.accesses > 1
            elif code in self._diary.labels.get(site, ()):
                labels = self._diary.labels_of(site, code)
                moment, arguments = history.notes.get((index, seq), ((seq, 0), ()))
                addresses = tuple(
                    0 if operand.space == GM else self._memories[operand.space].base + address
                    for operand, address in zip(plan.operands, operation.addresses, strict=True)
                )
                event = Occurrence(
                    index, seq, site, plan.name, iteration, plan.operands, addresses, labels, plan, arguments
                )
                if plan.gm < 0:
                    local.append((moment, event))
                else:
                    self.transfers[seq] = moment, event
        self._local = deque(sorted(local, key=lambda pair: pair[0]))

    def _in_ub(self, operation: Operation, seq: int, site: int, iteration: int, address: int) -> Iterator[Occurrence]:
        if not operation.size_bytes or site not in self._diary.scalar_labels:
            return
        label, buffer_start = self._diary.scalar_labels[site]
        stores = self._history.ub_stores.get((self.index, seq), [])
        for start, data in stores if operation.writes else [(address, b"")]:
            operand = packed(WRITE if data else READ, UB, uint8, len(data) or operation.size_bytes)
            places = (self._memories[UB].base + start,)
            labels = [label._replace(offset=start - self._buffer_around(start, buffer_start))]
            event = Occurrence(self.index, seq, site, operation.name, iteration, (operand,), places, labels, data=data)
            event.is_summary = operation.accesses > 1
            yield event

    def _buffer_around(self, address: int, otherwise: int) -> int:
        buffers = self._history.run.trace.blocks[self.index].buffers
        starts = [start for space, start, end in buffers if space == UB and start <= address < end]
        return otherwise if otherwise in starts else max(starts, default=otherwise)

    def until(self, moment: tuple[int, int]) -> Iterator[Occurrence]:
        while self._local and self._local[0][0] <= moment:
            yield self._local.popleft()[1]
