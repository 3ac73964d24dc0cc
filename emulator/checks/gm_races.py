"""Races on GM, within a block and between blocks, found from a launch's log when it ends.

Accesses with the same shape, address and kind share a cell. One sort finds the cells that overlap, and only their
accesses are replayed, each against the latest access that every block's pipes made to the cells that it meets. Cells
that lie thickly, as sliding windows do, would make too many pairs. They meet each other byte by byte instead.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator.checks import races, repairs
from ascemu.emulator.checks.races import Touch
from ascemu.emulator.clocks import covers
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import FIX, MTE2, MTE3, S
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory.operand import shared_bytes
from ascemu.emulator.memory.range_map import RangeMap
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.gm_log import ATOMIC, LINE, LOAD, STORE, GlobalLog
from ascemu.emulator.state.launch import LaunchState

#: A cell is thick if one of its runs starts within more runs than this. It changes only how often a race is counted.
THICK: Final = 16


class _Entry(NamedTuple):
    number: int
    address: int
    allocation: int
    code: int
    site: int
    block: int
    since: int
    seq: int
    mte2: int
    mte3: int
    fix: int
    pipe: int
    kind: int
    variant: int


class _Evidence(NamedTuple):
    """An ended launch. `polled` has each site that polls, with the number of the allocation that it reads."""

    run: LaunchState
    log: GlobalLog
    blocks: Sequence[BlockState]
    polled: Collection[tuple[int, int]]


def check(launch: LaunchState, blocks: Sequence[BlockState], polled: Collection[tuple[int, int]]) -> None:
    log = launch.log
    evidence = _Evidence(launch, log, blocks, polled)
    entries = log.entries
    stores = entries["kind"] != LOAD
    stored = np.zeros(max(log.allocations, default=0) + 1, bool)
    stored[entries["allocation"][stores]] = True
    relevant = stored[entries["allocation"]]
    if not (log.restored or (relevant & ~stores).any()):
        return
    numbers = np.flatnonzero(relevant)
    entries = entries[numbers]
    cell_of, examples = _cells(evidence, entries)
    meets, is_thick = _conflicts(evidence, examples, np.bincount(cell_of))
    involved, thicket = is_thick.copy(), _Thicket(evidence)
    involved[list(meets)] = True
    chosen = involved[cell_of]

    latest: dict[int, dict[tuple[int, int], _Entry]] = {cell: {} for cell in meets}
    for number, cell, fields in zip(
        numbers[chosen].tolist(), cell_of[chosen].tolist(), entries[chosen].tolist(), strict=True
    ):
        entry = _Entry(number, *fields)
        if is_thick[cell]:
            thicket.enter(entry)
        if cell not in meets:
            continue
        for other in meets[cell]:
            earlier = latest[other]
            for pipe in (S, MTE2, MTE3, FIX):
                if (entry.block, pipe) in earlier:
                    _judge(evidence, earlier[entry.block, pipe], entry)
            for rival in reversed(earlier.values()):
                if rival.block != entry.block and _judge(evidence, rival, entry):
                    break
        latest[cell].pop((entry.block, entry.pipe), None)
        latest[cell][entry.block, entry.pipe] = entry


class _Accesses:
    """The latest of some accesses to each byte. `seq` is the highest that any of them has had."""

    def __init__(self) -> None:
        self.seq = 0
        self.latest: RangeMap[_Entry] = RangeMap()


class _Thicket:
    """The accesses of thick cells: by kind and variant, a layer for each block, pipe and site."""

    def __init__(self, evidence: _Evidence) -> None:
        self._evidence = evidence
        self._layers: dict[tuple[int, int], dict[tuple[int, int, int], _Accesses]] = {}

    def enter(self, entry: _Entry) -> None:
        evidence, allocation = self._evidence, self._evidence.log.allocations[entry.allocation]
        edges = (edge.tolist() for edge in evidence.log.operand(entry.code).runs.shifted(entry.address))
        clipped = [(max(start, allocation.start), min(end, allocation.end)) for start, end in zip(*edges, strict=True)]
        runs = [(start, end) for start, end in clipped if start < end]
        low, high = evidence.log.changed.get(entry.number, (0, 0))
        changed = [(max(start, low), min(end, high)) for start, end in runs]
        for (kind, variant), layers in self._layers.items():
            for (block, pipe, _), layer in (
                () if _harmless(kind, variant, entry.kind, entry.variant) else layers.items()
            ):
                if not _precedes(evidence, entry._replace(block=block, pipe=pipe, kind=LOAD), layer.seq, entry):
                    # One race stands for the layer's. Those over bytes that a store changed are the graver.
                    any(
                        _judge(evidence, rival, entry)
                        for part in changed + runs
                        for *_, rival in layer.latest.within(*part)
                    )
        layers = self._layers.setdefault((entry.kind, entry.variant), {})
        layer = layers.setdefault((entry.block, entry.pipe, entry.site), _Accesses())
        layer.seq = max(layer.seq, entry.seq)
        for start, end in runs:
            layer.latest.assign(start, end, entry)


def _harmless(kind: Any, variant: Any, other_kind: Any, other_variant: Any) -> Any:
    """Whether two accesses, or each of two arrays of them, may overlap in any order."""
    commute = (kind == ATOMIC) & (other_kind == ATOMIC) & (variant == other_variant)
    return (
        commute
        | ((kind == LOAD) & ((other_kind == LOAD) | (other_kind == LINE)))
        | ((kind == LINE) & (other_kind == LOAD))
    )


def _cells(evidence: _Evidence, entries: Array) -> tuple[Array, Array]:
    """The cell of each entry, and an entry of each cell."""
    codes, inverse = np.unique(entries["code"], return_inverse=True)
    shapes: dict[object, int] = {}
    shape = np.array([shapes.setdefault(evidence.log.operand(code), len(shapes)) for code in codes.tolist()])[inverse]
    polled = [site << 32 | number for site, number in evidence.polled]
    polls = np.isin(entries["site"].astype(np.int64) << 32 | entries["allocation"], polled)
    columns = np.stack([entries["address"], shape, entries["kind"], entries["variant"], polls, entries["allocation"]])
    order = np.lexsort(columns)
    is_new = np.concatenate(([True], np.diff(columns[:, order]).any(axis=0)))
    cell_of = np.empty(len(entries), np.int64)
    cell_of[order] = np.cumsum(is_new) - 1
    return cell_of, entries[order[is_new]]


def _conflicts(evidence: _Evidence, cells: Array, uses: Array) -> tuple[dict[int, list[int]], Array]:
    """For each cell that has any, the cells whose accesses it may race with, itself included; and which are thick.

    Pairs of thick cells are left out.
    """
    limits = np.zeros((max(evidence.log.allocations) + 1, 2), np.int64)
    for number, allocation in evidence.log.allocations.items():
        limits[number] = allocation.start, allocation.end
    pieces = []
    by_code = np.argsort(cells["code"], kind="stable")
    for members in np.split(by_code, np.flatnonzero(np.diff(cells["code"][by_code])) + 1):
        runs = evidence.log.operand(int(cells["code"][members[0]])).runs
        low, high = limits[cells["allocation"][members]].T[..., None]
        starts, ends = (np.clip(cells["address"][members, None] + edge, low, high).ravel() for edge in runs)
        pieces.append(np.stack([starts, ends, np.repeat(members, len(runs.starts))])[:, starts < ends])
    starts, ends, owner = np.concatenate(pieces, axis=1)
    order = np.argsort(starts, kind="stable")
    starts, ends, owner = starts[order], ends[order], owner[order]

    depth = np.searchsorted(starts, starts, "right") - np.searchsorted(np.sort(ends), starts, "right")
    is_thick = np.zeros(len(cells), bool)
    is_thick[owner[depth > THICK]] = True

    # Of two runs that overlap, one starts inside the other. Loads are paired only with stores.
    kinds, variants = cells["kind"], cells["variant"]
    is_store, is_thin = kinds[owner] != LOAD, ~is_thick[owner]
    pairs = []
    for outer, inner in (
        map(np.flatnonzero, sides)
        for sides in (
            (is_store & is_thin, np.ones_like(is_thin)),
            (is_store & ~is_thin, is_thin),
            (~is_store & is_thin, is_store),
            (~is_store & ~is_thin, is_store & is_thin),
        )
    ):
        first = np.searchsorted(inner, outer, "right")
        counts = np.maximum(np.searchsorted(starts[inner], ends[outer], "left") - first, 0)
        a = np.repeat(outer, counts)
        b = inner[np.arange(len(a)) + np.repeat(first - (np.cumsum(counts) - counts), counts)]
        pairs += [owner[a] * len(cells) + owner[b], owner[b] * len(cells) + owner[a]]
    repeated = np.intersect1d(np.flatnonzero(uses > 1), owner[is_store & is_thin])
    a, b = np.divmod(np.unique(np.concatenate([*pairs, repeated * (len(cells) + 1)])), len(cells))
    harmless = _harmless(kinds[a], variants[a], kinds[b], variants[b])
    meets: dict[int, list[int]] = {}
    for one, other in zip(a[~harmless].tolist(), b[~harmless].tolist(), strict=True):
        meets.setdefault(one, []).append(other)
    return meets, is_thick


def _precedes(evidence: _Evidence, first: _Entry, seq: int, second: _Entry) -> bool:
    """Whether instruction `seq` on the pipe of `first` is guaranteed complete before `second` begins."""
    if first.block == second.block:
        if first.pipe == S:
            return second.pipe == S or seq <= second.since
        if seq <= {MTE2: second.mte2, MTE3: second.mte3, FIX: second.fix}[first.pipe]:
            return True
    known = evidence.blocks[second.block].known_at(second.since)
    return covers(known, first.block, first.pipe, seq, 0 if first.kind == LOAD else first.address)


def _judge(evidence: _Evidence, first: _Entry, second: _Entry) -> bool:
    """Reports two overlapping accesses unless they are ordered or are a signal. Returns whether it did."""
    if _precedes(evidence, first, first.seq, second):
        return False
    kinds = {first.kind, second.kind}
    operations = [evidence.log.operations[entry.code] for entry in (first, second)]
    if LINE in kinds and kinds != {LINE} and all(operation.cached for operation in operations):
        return False  # their lines meet too
    # A cached store reaches GM later than it was issued, so it can miss an access that was ordered after it.
    unflushed = second.since < second.seq and second.kind == STORE and _precedes(evidence, second, second.since, first)
    unflushed |= first.since < first.seq and first.kind == STORE and _precedes(evidence, first, first.since, second)
    if LOAD in kinds and not unflushed:
        reader = first if first.kind == LOAD else second
        if (reader.site, reader.allocation) in evidence.polled:
            return False

    log = evidence.log
    allocation = log.allocations[first.allocation]
    shared = shared_bytes(log.operand(first.code), first.address, log.operand(second.code), second.address)
    assert shared is not None
    changed = log.changed.get(second.number)
    identical = (
        not kinds & {LOAD, ATOMIC} and changed is not None and (changed[1] <= shared[0] or shared[1] <= changed[0])
    )
    start, end = max(shared[0] - allocation.start, 0), min(shared[1], allocation.end) - allocation.start
    name = evidence.run.name_of(allocation)
    a, b = (
        Touch(evidence.blocks[e.block], e.since, e.pipe, e.site, operation.name, e.kind != LOAD, name)
        for e, operation in zip((first, second), operations, strict=True)
    )
    places = sorted((a.site, b.site))
    if LINE in kinds:
        evidence.run.report(
            "cache-line", WARNING if identical else ERROR, places, partial(_shared_line, a, b, start, end, identical)
        )
    elif unflushed:
        evidence.run.report(
            "cache-line",
            ERROR,
            places,
            partial(_unflushed, *((a, b) if first.kind == STORE and a.pipe == S else (b, a)), start, end),
        )
    elif identical:
        kind = "race" if first.block == second.block else "cross-core-race"
        evidence.run.report(kind, WARNING, places, partial(_identical, a, b, start, end))
    elif kinds == {ATOMIC} and first.block != second.block:
        evidence.run.report("cross-core-race", ERROR, places, partial(_mixed_atomics, a, b, start, end))
    elif first.block == second.block:
        races.report_pair(a, b, name, start, end)
    else:
        evidence.run.report("cross-core-race", ERROR, places, partial(_between_cores, a, b, start, end))
    return True


def _both(first: Touch, second: Touch, start: int, end: int) -> tuple[str, tuple]:  # type: ignore[type-arg]
    a, b = first.access(start, end), second.access(start, end)
    return f"{a} in block {first.block.block_idx}, and {b} in block {second.block.block_idx}", (a, b)


def _between_cores(first: Touch, second: Touch, start: int, end: int) -> Detail:
    text, accesses = _both(first, second, start, end)
    if first.writes and second.writes:
        repair = "give each block its own bytes (DataCopyPad stores an exact length), or accumulate with SetAtomicAdd"
    else:
        writer, reader = accesses if first.writes else accesses[::-1]
        store, load = repairs.gap(writer.site, reader.site)
        repair = f"put SyncAll, or a cross-core flag, between the store at {store} and the load at {load}"
    return Detail(f"nothing orders two blocks on bytes [{start}, {end}) of {first.tensor}: {text}", repair, accesses)


def _mixed_atomics(first: Touch, second: Touch, start: int, end: int) -> Detail:
    text, accesses = _both(first, second, start, end)
    message = (
        f"atomic stores with different operations or types meet on bytes [{start}, {end}) of {first.tensor}, so the "
        f"result depends on their order: {text}"
    )
    return Detail(message, "use one atomic operation and type there, or put SyncAll between the two", accesses)


def _identical(first: Touch, second: Touch, start: int, end: int) -> Detail:
    text, accesses = _both(first, second, start, end)
    message = f"two unordered stores put identical bytes in [{start}, {end}) of {first.tensor}: {text}"
    return Detail(message, "store them once; it is harmless only while the bytes stay the same", accesses)


def _shared_line(first: Touch, second: Touch, start: int, end: int, identical: bool) -> Detail:
    text, accesses = _both(first, second, start, end)
    message = (
        f"a scalar store reaches GM as a whole 64-byte line, so it can undo another store to bytes [{start}, {end}) "
        f"of {first.tensor}, even of different elements: {text}"
    )
    if identical:
        message += ". Nothing is lost this time, only because the line already held what is stored"
    if first.pipe == second.pipe:
        return Detail(message, "give each block lines of its own, or store from UB with DataCopyPad", accesses)
    return Detail(message, "write the whole line one way: patch the values in UB and store them by DMA", accesses)


def _unflushed(store: Touch, other: Touch, start: int, end: int) -> Detail:
    text, accesses = _both(store, other, start, end)
    message = f"a store to bytes [{start}, {end}) of {store.tensor} may still be in the scalar cache: {text}"
    repair = f"call DataCacheCleanAndInvalid after {accesses[0].site.with_callers}, before signalling"
    return Detail(message, repair, accesses)
