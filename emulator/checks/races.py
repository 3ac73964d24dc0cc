"""Races within a block: two accesses to the same bytes, one a write, that no synchronisation orders."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ascemu.emulator.checks import repairs
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Access, Detail
from ascemu.emulator.hardware.architecture import MTE1, PIPE_NAMES, SPACE_NAMES, S, flag_parts
from ascemu.emulator.memory.cells import Cell
from ascemu.emulator.memory.operand import shared_bytes
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.core import Binding
from ascemu.emulator.trace import BARRIER, SET, WAIT

_LOOK_BACK = 2000  # instructions


class Touch(NamedTuple):
    """One side of a race."""

    block: BlockState
    seq: int
    pipe: int
    site: int
    operation: str
    writes: bool
    tensor: Tensor | str

    def access(self, start: int, end: int) -> Access:
        block = self.block
        earlier = block.ledger().before(self.seq, self.site)
        return Access(
            site=sites.location(self.site),
            core=block.core.name,
            block=block.index,
            seq=self.seq,
            pipe=PIPE_NAMES[self.pipe],
            operation=self.operation,
            writes=self.writes,
            tensor=self.tensor if isinstance(self.tensor, str) else self.tensor.describe(),
            start=start,
            end=end,
            iteration=sum(count * each.accesses for each, count in earlier if each.name == self.operation),
        )


def touch_of(block: BlockState, cell: Cell) -> Touch:
    name = block.machine.operations[cell.code].name
    return Touch(block, cell.seq, cell.pipe, cell.site, name, cell.operand.writes, cell.tensor)


def report(
    block: BlockState,
    binding: Binding,
    seq: int,
    site: int,
    tensors: Sequence[Tensor],
    exempt: int,
    stores_under: Callable[[Cell], list[tuple[Touch, tuple[int, int]]]],
) -> None:
    """Reports an instruction's race with the latest unordered access of each pipe but `exempt`, if it has any.

    The scalar unit's stores have no cells, so `stores_under` finds those that a cell is not ordered after.
    """
    instruction = binding.instruction
    pipe = instruction.pipe
    clock = block.clocks[pipe]
    latest: dict[int, tuple[Touch, Cell, int, tuple[int, int]]] = {}
    for cell, index in binding.local:
        found = stores_under(cell)
        for other in cell.rivals(clock, exempt):
            shared = shared_bytes(cell.operand, cell.address, other.operand, other.address)
            assert shared is not None
            found.append((touch_of(block, other), shared))
        for touch, shared in found:
            if touch.pipe not in latest or touch.seq > latest[touch.pipe][0].seq:
                latest[touch.pipe] = touch, cell, index, shared
    for touch, cell, index, shared in latest.values():
        mine = Touch(block, seq, pipe, site, instruction.name, cell.operand.writes, tensors[index])
        # A load that is repeated exactly writes the same bytes: had its source changed, the two would be ordered.
        repeated = touch.seq == cell.seq and cell.code == binding.code and pipe == MTE1 and len(binding.local) > 1
        report_pair(touch, mine, SPACE_NAMES[cell.operand.space], *shared, WARNING if repeated else ERROR)


def report_pair(first: Touch, second: Touch, memory: str, start: int, end: int, severity: str = ERROR) -> None:
    if first.seq > second.seq:
        first, second = second, first
    first.block.report(
        "race", severity, (first.site, second.site), partial(_explain, first, second, memory, start, end)
    )


def hazard_name(first: Touch, second: Touch) -> str:
    return f"{'write' if second.writes else 'read'}-after-{'write' if first.writes else 'read'}"


def _explain(first: Touch, second: Touch, memory: str, start: int, end: int) -> Detail:
    a, b = first.access(start, end), second.access(start, end)
    message = (
        f"{hazard_name(first, second)} on bytes [{start}, {end}) of {memory}: {a}, and nothing orders that before {b}"
    )
    between = map(sites.location, first.block.ledger().sites_between(first.seq, second.seq))
    repair = repairs.ordering(a.site, b.site, (a.pipe, b.pipe), between)
    return Detail(". ".join([message, *_near_misses(first, second)]), repair, (a, b))


def _near_misses(first: Touch, second: Touch) -> list[str]:
    """Why the synchronisation that looks as if it orders the two does not."""
    block = first.block
    a, b = PIPE_NAMES[first.pipe], PIPE_NAMES[second.pipe]
    remarks: dict[str, str] = {}
    since = second.seq - _LOOK_BACK
    for seq, operation, site in block.ledger().signals(since, max(since, first.seq), second.seq):
        line = _nearest(sites.location(site), first, second)
        source, target, _ = flag_parts(operation.flag)
        if operation.kind == SET and (source, target) == (first.pipe, second.pipe):
            remarks["set"] = (
                f"The {a}_{b} set at {line} comes before the first of them, so it does not cover it"
                if seq < first.seq
                else f"The {a}_{b} set at {line} is not waited for before the second of them"
            )
        elif seq < first.seq:
            if operation.kind == WAIT and target == first.pipe and second.pipe == S:
                remarks["wait"] = f"The wait at {line} orders {PIPE_NAMES[source]} before {a} only"
        elif operation.kind == BARRIER and operation.flag in (first.pipe, second.pipe):
            remarks["barrier"] = f"The barrier at {line} covers only the {PIPE_NAMES[operation.flag]} pipe"
        elif operation.kind == WAIT and source == first.pipe:
            remarks["wait"] = f"The wait at {line} orders {a} before {PIPE_NAMES[target]} only"
        elif operation.kind == WAIT and target == second.pipe:
            remarks["wait"] = f"The wait at {line} orders {PIPE_NAMES[source]} before {PIPE_NAMES[target]} only"
    if second.pipe == S and "wait" in remarks:
        remarks["scalar"] = "Neither that nor any queue call makes the scalar unit wait"
    return list(remarks.values())


def _nearest(site: sites.Site, first: Touch, second: Touch) -> sites.Frame:
    """A site's line in the innermost function that it shares with either side, not in a helper that only signals."""
    lines = (repairs.gap(sites.location(touch.site), site).before for touch in (first, second))
    return min(lines, key=site.frames.index)
