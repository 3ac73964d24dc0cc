"""Sort32 and MrgSort. A record is two 32-bit words, the score and then the index; the highest score comes first."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Final

import numpy as np

from ascemu.emulator.hardware.architecture import UB
from ascemu.emulator.hardware.dtypes import Array, DataType, uint16, uint32
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import READ, WRITE, Operand
from ascemu.emulator.isa.vector.overlap import Plan
from ascemu.emulator.isa.vector.rounding import widened
from ascemu.emulator.isa.vector.table import FLOATS, Overlap, declare

SORT32: Final = declare("Sort32", "sort32", FLOATS, Overlap.FORWARD)
MERGE: Final = declare("MrgSort", "vmrgsort", FLOATS, Overlap.NONE)
RECORD_BYTES: Final = 8


def _ranks(scores: Array) -> Array:
    """Keys that ascend as the scores descend, with NaN last."""
    wide = widened(scores)
    return np.where(np.isnan(wide), np.inf, -wide)


@lru_cache(maxsize=1024)
def sort32(repeats: int, dst: DataType, src: DataType) -> Plan | None:
    """The tensors are dst, the scores and the indices. The argument is the scores in memory, which `flow` needs."""
    SORT32.require(dst, src)
    if not repeats:
        return None

    def permute(out: Array, scores: Array, indices: Array, memory: Array) -> None:
        order = np.argsort(_ranks(memory.view(src.numpy).reshape(repeats, 32)), axis=1, kind="stable")
        out[...] = np.take_along_axis(np.stack([scores, indices], axis=-1), order[..., None], axis=1)

    def flow(out: Array, scores: Array, indices: Array, memory: Array) -> None:
        permute(out, scores, indices, memory)
        np.maximum(out, scores.max(axis=1)[:, None, None], out=out)  # one unknown score unsettles the whole order

    operands = (
        Operand(WRITE, UB, uint32, (repeats, 32, 2)),
        Operand(READ, UB, uint16 if src.bits == 16 else uint32, (repeats, 32)),
        Operand(READ, UB, uint32, (repeats, 32)),
    )
    cost = VectorCost(SORT32.unit, src.bits, repeats)
    return Plan(SORT32.name, operands, permute, cost, flow, SORT32.overlap, (0, 0, 0))


@lru_cache(maxsize=1024)
def queues(repeats: int, lengths: tuple[int, ...]) -> tuple[Operand, ...]:
    """The sources of a merge. In each repeat they lie further on by the length of all the queues together."""
    steps = sum(lengths) * RECORD_BYTES, RECORD_BYTES, 4
    return tuple(Operand(READ, UB, uint32, (repeats, n, 2), steps, alignment=RECORD_BYTES) for n in lengths)


def merge_order(records: Sequence[Array], dtype: DataType) -> Array:
    """The order in which a merge takes the records of all queues, the earlier queue first on a tie.

    A record cannot pass those ahead of it in its queue, so its key is the worst so far, sorted queue or not.
    """
    scores = [queue[..., 0].astype(f"uint{dtype.bits}").view(dtype.numpy) for queue in records]
    keys = [np.maximum.accumulate(_ranks(queue), axis=1) for queue in scores]
    return np.argsort(np.concatenate(keys, axis=1), axis=1, kind="stable")


def taken_until_exhausted(records: Sequence[Array], dtype: DataType) -> tuple[int, ...]:
    """How many records each queue has given when the first one runs out."""
    order, ends = merge_order(records, dtype)[0], np.cumsum([queue.shape[1] for queue in records])
    stop = int(np.flatnonzero(np.isin(order, ends - 1))[0]) + 1
    return tuple(np.bincount(np.searchsorted(ends, order[:stop], side="right"), minlength=len(records)).tolist())


@lru_cache(maxsize=4096)
def merge(repeats: int, dtype: DataType, lengths: tuple[int, ...], total: int) -> Plan:
    """Merges queues that are not empty, and stops after `total` records. The argument is the queues in memory."""

    def permute(dst: Array, *rest: Array) -> None:
        order = merge_order(rest[-1], dtype)[:, :total]  # type: ignore[arg-type]
        dst[...] = np.take_along_axis(np.concatenate(rest[:-1], axis=1), order[..., None], axis=1)

    operands = Operand(WRITE, UB, uint32, (repeats, total, 2)), *queues(repeats, lengths)
    cost = VectorCost(MERGE.unit, dtype.bits, repeats * -(-total // 32))
    return Plan(MERGE.name, operands, permute, cost, permute, MERGE.overlap)
