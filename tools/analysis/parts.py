"""A launch's blocks as steps that can be edited and timed again."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import S
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.isa.instruction import Operand
from ascemu.emulator.trace import CROSS_SET, CROSS_WAIT, SET, WAIT, WORK, BlockTrace, Operation
from ascemu.tools.analysis import edits
from ascemu.tools.analysis.edits import UNEDITED, Edits
from ascemu.tools.analysis.spans import distinct
from ascemu.tools.record import LaunchRecord

_PARTNERS: Final = 2  # the vector cores of an AI Core


class TimedStep(NamedTuple):
    """What an `edits.OrderStep` does, and what the engine needs to time it.

    Work has its `timing`, and a set has its lead there. A transfer also has its operand in GM and the number of that
    allocation. A CROSS_SET or CROSS_WAIT follows each row that another core waited for, or that waited for one.
    """

    kind: int
    pipe: int
    row: int
    site: int
    code: int
    operation: Operation
    link: Hashable = None
    timing: Any = None
    operand: Operand | None = None
    allocation: int = 0
    bookkeeping: int = 0  # what the scalar unit spends before it

    @property
    def key(self) -> Hashable:
        """The same for each time round a loop."""
        return self.site, self.kind, self.pipe, self.allocation, self.kind == WORK and self.operation.name

    @property
    def is_access(self) -> bool:
        """Whether it is the scalar unit's reading or writing of memory."""
        return self.kind == WORK and self.pipe == S and bool(self.operation.size_bytes or self.operation.instruction)


class Gate(NamedTuple):
    """A wait for other cores. It ends `flight` after the last of its `sources`, each a block's index and a row."""

    sources: tuple[tuple[int, int], ...]
    flight: int


class BlockPart(NamedTuple):
    """One core's run of a block. Blocks that do the same share their `steps`. `addresses` has GM's for each row."""

    block: BlockTrace
    steps: Sequence[TimedStep]
    addresses: dict[int, int]


#: A change within a block. It gives the new steps.
Edit = Callable[[BlockPart], Sequence[TimedStep]]


class Parts:
    """The parts of a launch as it ran, in the order in which they started."""

    def __init__(self, launch: LaunchRecord) -> None:
        self._launch = launch
        self._timings: dict[int, tuple[int, ...]] = {}
        self.gates: defaultdict[int, dict[int, Gate]] = defaultdict(dict)
        self._awaited: defaultdict[int, set[int]] = defaultdict(set)
        self._find_gates()
        self._allocations: list[dict[int, int]] = []
        self.all: list[BlockPart] = []
        alike: dict[Hashable, list[TimedStep]] = {}
        for block in launch.trace:
            addresses, allocations = self._places(block)
            self._allocations.append(allocations)
            if (likeness := self._likeness(block)) not in alike:
                alike[likeness] = self.steps(block)
            self.all.append(BlockPart(block, alike[likeness], addresses))

    def edited(self, edit: Edit) -> list[BlockPart]:
        """Every part with a change made."""
        done = {key: edit(part) for key, part in {id(part.steps): part for part in self.all}.items()}
        return [part._replace(steps=done[id(part.steps)]) for part in self.all]

    def steps(self, block: BlockTrace, changes: Edits = UNEDITED) -> list[TimedStep]:
        """A block's steps, with its synchronisation changed."""
        rows, allocations = block.rows, self._allocations[block.index]
        codes, places, extras = (rows[field].tolist() for field in ("code", "site", "extra"))
        lengths, operations = (
            (rows["end"] - rows["start"]).tolist(),
            {code: block.operations[code] for code in {*codes}},
        )
        gates, awaited, leads = self.gates[block.index], self._awaited[block.index], _leads(block, operations)
        found, accounts, spent = [], block.bookkeeping().cumsum().tolist(), 0
        for row, kind, pipe, link in edits.steps(block, changes):
            code, site = codes[row], places[row]
            operation, operand = operations[code], None
            timing: int | tuple[int, ...] | None = None
            if kind == SET:
                timing = leads.get(code, 0)
            elif kind == CROSS_WAIT and row not in gates:
                kind, timing = WORK, (lengths[row], 0, 0)
            elif kind == WORK and (pipe == S or lengths[row] == 1):  # a poll's load takes a cycle
                timing = lengths[row], 0, extras[row]
            elif kind == WORK and (instruction := operation.instruction) is not None:
                if code not in self._timings:
                    self._timings[code] = timed(self._launch.chip, operation)
                timing = self._timings[code]
                operand = instruction.operands[instruction.gm] if instruction.gm >= 0 else None
            due, spent = accounts[row] - spent, accounts[row]  # with that of any rows that the changes took out
            allocation = allocations.get(row, 0)
            found.append(TimedStep(kind, pipe, row, site, code, operation, link, timing, operand, allocation, due))
            if row in awaited and kind != CROSS_SET:
                found.append(TimedStep(CROSS_SET, pipe % 7, row, site, code, operation))
            if row in gates and kind != CROSS_WAIT:
                found.append(TimedStep(CROSS_WAIT, S, row, site, code, operation))
        return found

    def _likeness(self, block: BlockTrace) -> Hashable:
        rows, index, scalar = block.rows, block.index, block.column("pipe") == S
        kinds = block.column("kind")
        lengths = (rows["end"] - rows["start"]) * (scalar & (kinds == WORK))
        columns = rows["code"], rows["site"], rows["extra"] * (kinds == WAIT), lengths, block.bookkeeping()
        crossings = frozenset(self.gates[index]), frozenset(self._awaited[index])
        return block.kind, *(column.tobytes() for column in columns), *crossings, *self._allocations[index].values()

    def _places(self, block: BlockTrace) -> tuple[dict[int, int], dict[int, int]]:
        """For each row that is a transfer, its address in GM and its allocation."""
        rows = block.rows
        if self._launch.gm_accesses is not None:
            own = self._launch.gm_accesses_of(block)
            own = own[own["pipe"] != S]
            at = np.searchsorted(rows["seq"], own["seq"]).tolist()
            addresses, allocations = own["address"].tolist(), own["allocation"].tolist()
        else:  # Without the log, each line is taken to have an allocation to itself, and to use no byte twice.
            moves = [code for code in distinct(rows["code"]) if _is_transfer(block.operations[code])]
            at = np.flatnonzero(np.isin(rows["code"], moves)).tolist()
            addresses, allocations = [block.index << 46 | row << 24 for row in at], rows["site"][at].tolist()
        return dict(zip(at, addresses, strict=True)), dict(zip(at, allocations, strict=True))

    def _find_gates(self) -> None:
        blocks, chip = self._launch.trace.blocks, self._launch.chip

        def row_of(index: int, seq: int) -> int:
            return min(int(np.searchsorted(blocks[index].rows["seq"], seq)), len(blocks[index]) - 1)

        known: dict[Hashable, tuple[tuple[tuple[int, int], ...], int]] = {}
        for sets, index, seq in self._launch.trace.joins:
            if (key := tuple(sets)) not in known:
                sources = tuple((other, row_of(other, at)) for other, at in sets if len(blocks[other]))
                known[key] = sources, max((int(blocks[other].rows["end"][at]) for other, at in sources), default=0)
                for other, at in sources:
                    self._awaited[other].add(at)
            sources, sent = known[key]
            if sources and len(blocks[index]):
                start, end = blocks[index].rows[["start", "end"]][row := row_of(index, seq)].tolist()
                usual = chip.all_cores_flag_cycles if len(sources) > _PARTNERS else chip.cross_core_flag_cycles
                flight = end - sent if end > start else min(end - sent, usual)
                earlier = self.gates[index].get(row, Gate((), flight))
                self.gates[index][row] = Gate(earlier.sources + sources, min(flight, earlier.flight))


def timed(chip: Chip, operation: Operation) -> tuple[int, ...]:
    """What the model charges an instruction, before any sharing of GM."""
    assert operation.instruction is not None
    return tuple(operation.instruction.cost.timing(chip, operation.instruction, operation.addresses))


def _is_transfer(operation: Operation) -> bool:
    return operation.pipe != S and operation.instruction is not None and operation.instruction.gm >= 0


def _leads(block: BlockTrace, operations: dict[int, Operation]) -> dict[int, int]:
    """For each set of the unit flag, how long before the end of its pipe's work it fired."""
    rows, leads = block.rows, {}
    for code, operation in operations.items():
        if operation.unit_flag and operation.kind == SET:
            is_work = (block.column("pipe") == operation.pipe) & (block.column("kind") == WORK)
            leads[code] = int((np.maximum.accumulate(rows["end"] * is_work) - rows["end"])[rows["code"] == code].max())
    return {code: max(lead, 0) for code, lead in leads.items()}
