"""Hands an open run of scalar accesses to the child, and takes what it came to; see `runtime/leases.h`."""

from __future__ import annotations

from array import array
from typing import NamedTuple, cast

import numpy as np

from ascemu.cpp.bridge.channel import BASE
from ascemu.emulator.hardware.architecture import UB
from ascemu.emulator.memory.intervals import Runs
from ascemu.emulator.scalar.cache import LINE_BYTES, LentLine
from ascemu.emulator.scalar.runs import ScalarRun
from ascemu.lang.calling.origin import here


class Place(NamedTuple):
    """A lease's key. `origin` is the child's pointer to address 0, and `base` its pointer to what `key` names."""

    stack: int
    key: int
    origin: int
    base: int


def words(run: ScalarRun) -> bytes:
    block = run.block
    capacity = -(-block.chip.scalar_cache_bytes // LINE_BYTES)
    found = [len(run.leases), len(run.lines), capacity, run.budget, run.last_rank]
    for key, lease in run.leases.items():
        place, marks = cast(Place, key), 0
        if lease.is_local and (lease.writes or block.machine.checks):
            memory = block.core.memories[UB]
            marks = BASE + memory.base + memory.size - place.origin
        edges = (place.origin + edge for edge in (lease.low, lease.high, lease.written_low, lease.written_high))
        found += [place.stack, place.key, place.base, *edges, marks, lease.size, lease.writes, lease.is_local]
        found.append(lease.rank)
    for base, line in run.lines.items():
        found += [BASE + base, line.is_stale, line.stored]
    return array("Q", [word % (1 << 64) for word in found]).tobytes()


def close(outcome: bytes) -> None:
    run: ScalarRun = here(False)[0].scalar_run
    numbers, leases = np.frombuffer(outcome, np.int64), list(run.leases.values())
    run.changed, run.last_rank, at = bool(numbers[0]), int(numbers[1]), 2
    for key, lease in run.leases.items():
        lease.count, lease.misses, lease.operations, lease.overlaps, count = numbers[at : at + 5].tolist()
        edges = numbers[at + 5 : at + 5 + count] - cast(Place, key).origin
        lease.touched, at = Runs(edges[::2], edges[1::2]), at + 5 + count
    lent, run.lines = run.lines, {}
    while at < len(numbers):
        pointer, filler, is_changed = numbers[at : at + 3].tolist()
        line = run.lines[pointer - BASE] = LentLine(leases[filler - 1]) if filler else lent[pointer - BASE]
        at += 3
        if is_changed:
            line.before, stores = (
                outcome[8 * at : 8 * at + LINE_BYTES],
                outcome[8 * at + LINE_BYTES : 8 * at + 2 * LINE_BYTES],
            )
            line.stores = {offset: leases[number - 1] for offset, number in enumerate(stores) if number}
            at += 16
    run.close()
