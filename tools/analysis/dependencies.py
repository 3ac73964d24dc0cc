"""What each piece of work needs to be complete, whatever synchronisation happens to guarantee beyond that."""

from functools import cached_property
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import GM, UB, CoreKind, S, V
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.instruction import Operand
from ascemu.emulator.state.gm_log import LOAD
from ascemu.emulator.trace import CROSS_SET, WAIT, BlockTrace, Trace
from ascemu.tools.analysis.edits import Edits
from ascemu.tools.analysis.order import OrderReplay
from ascemu.tools.analysis.spans import distinct

_SPACE_BITS: Final = 48


class Violations(NamedTuple):
    """For each row and pipe, whether the row could start too soon for that pipe's work.

    `stale` is where it reads what that work writes, and `clobbered` where it overwrites what that work uses.
    """

    stale: Array
    clobbered: Array

    @property
    def either(self) -> Array:
        return self.stale | self.clobbered


class Dependencies:
    """An access counts as all the bytes from its first to its last, so a need may be overstated but is never missed.

    `gm_accesses` are the block's own entries of the GM log. `signals` are the seqs of its rows that other cores wait
    for: those need all that they vouch for now.
    """

    def __init__(self, trace: Trace, block: BlockTrace, gm_accesses: Array, signals: list[int]) -> None:
        self.block = block
        self.pipes = block.column("pipe")
        self._vector_in_turn = trace.auto_sync and block.kind is CoreKind.VECTOR
        self._signals = np.isin(block.rows["seq"], signals) | (block.column("kind") == CROSS_SET)
        accesses = np.concatenate([np.empty((0, 5), np.int64), *self._local(), *self._global(gm_accesses)])
        accesses[:, 1:3] = np.unique(accesses[:, 1:3], return_inverse=True)[1].reshape(-1, 2)
        self._accesses = accesses[np.lexsort(accesses.T[::-1])]  # row, first piece, end piece, reads, writes

    def _local(self) -> list[Array]:
        rows, found = self.block.rows, []
        order = np.argsort(rows["code"], kind="stable")
        codes, firsts = np.unique(rows["code"][order], return_index=True)
        for code, members in zip(codes.tolist(), np.split(order, firsts[1:]), strict=False):
            operation = self.block.operations[code]
            if operation.size_bytes:
                start, writes = (UB << _SPACE_BITS) + rows["extra"][members].astype(np.int64), operation.writes
                found.append(_table(members, start, start + operation.size_bytes, not writes, writes))
            for operand, address in local_operands(self.block, code):
                base = (operand.space << _SPACE_BITS) + address
                found.append(_table(members, base + operand.start, base + operand.end, operand.reads, operand.writes))
        return found

    def _global(self, entries: Array) -> list[Array]:
        entries = entries[np.isin(entries["allocation"], entries["allocation"][entries["kind"] != LOAD])]
        found, seqs = [], self.block.rows["seq"]
        for code in distinct(entries["code"]):
            own, instruction = entries[entries["code"] == code], self.block.operations[code].instruction
            assert instruction is not None
            operand, stores = instruction.operands[instruction.gm], own["kind"] != LOAD
            for field in ("since", "seq") if (own["since"] != own["seq"]).any() else ("seq",):
                rows = np.searchsorted(seqs, own[field]).clip(max=len(seqs) - 1)
                found.append(
                    _table(rows, own["address"] + operand.start, own["address"] + operand.end, ~stores, stores)
                )
        return found

    @cached_property
    def signature(self) -> bytes:
        """Equal for blocks that synchronise alike and have the same needs."""
        rows = self.block.rows
        links = rows["extra"] * (self.block.column("kind") == WAIT)
        return b"".join(part.tobytes() for part in (rows["code"], rows["site"], links, self._signals, self._accesses))

    @cached_property
    def _needs(self) -> tuple[Array, Array]:
        """For each row and pipe, the latest work that it reads from, and that it overwrites."""
        replay, rows = OrderReplay(self.block).advance(), self.block.rows
        seqs, pipes = rows["seq"].tolist(), self.pipes.tolist()
        pieces = int(self._accesses[:, 2].max(initial=0))
        written, used = np.zeros((pieces, 7), np.int64), np.zeros((pieces, 7), np.int64)
        sources, victims = np.zeros((len(rows), 7), np.int64), np.zeros((len(rows), 7), np.int64)
        edges = np.searchsorted(self._accesses[:, 0], np.arange(len(rows) + 1)).tolist()
        table = self._accesses[:, 1:].tolist()
        for row in replay.turns:
            accesses, pipe = table[edges[row] : edges[row + 1]], pipes[row]
            for start, end, reads, writes in accesses:
                if reads:
                    np.maximum(sources[row], written[start:end].max(axis=0), out=sources[row])
                if writes:
                    np.maximum(victims[row], used[start:end].max(axis=0), out=victims[row])
            for start, end, _, writes in accesses:
                if writes:
                    written[start:end, pipe] = seqs[row]
                if writes or pipe != S:  # a scalar read is over before anything else is issued
                    used[start:end, pipe] = seqs[row]
        in_turn = np.flatnonzero((self.pipes == S) | ((self.pipes == V) & self._vector_in_turn))
        sources[in_turn, self.pipes[in_turn]] = victims[in_turn, self.pipes[in_turn]] = 0
        clocks = replay.clocks_array()
        sources[self._signals] = clocks[self._signals]
        return np.minimum(sources, clocks), np.minimum(victims, clocks)

    def violations(self, edits: Edits) -> Violations:
        """The order that the work needs and has, and that it would lose with some edits."""
        clocks = OrderReplay(self.block, edits).clocks_array()
        return Violations(*(need > clocks for need in self._needs))


def local_operands(block: BlockTrace, code: int) -> list[tuple[Operand, int]]:
    """The local operands of an operation, each with its address."""
    operation = block.operations[code]
    if operation.instruction is None or not operation.addresses:
        return []
    pairs = zip(operation.instruction.operands, operation.addresses, strict=True)
    return [(operand, address) for operand, address in pairs if operand.space != GM]


def _table(*columns: "Array | int") -> Array:
    return np.stack(np.broadcast_arrays(*columns), axis=1).astype(np.int64)
