"""`--trace`: the Trace Event Format, which Perfetto and chrome://tracing open. Events are written as they are made."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import PIPE_NAMES, PIPES
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.trace import BARRIER, CROSS_SET, CROSS_WAIT, SET, WAIT, WORK, BlockTrace
from ascemu.tools.analysis.spans import core_position, distinct, sets_of, spans
from ascemu.tools.exports.addresses import Addresses
from ascemu.tools.record import DeviceRecord, LaunchRecord, RunRecord, is_estimated

FORMAT: Final = 1
_CATEGORIES: Final = {WORK: "work", SET: "set", WAIT: "wait", BARRIER: "barrier", CROSS_SET: "set", CROSS_WAIT: "wait"}
_CHUNK: Final = 8192
_PIDS_PER_DEVICE: Final = 10_000
_TAIL, _HEAD = '"ph":"s"', '"ph":"f","bp":"e"'

#: For some rows of a block, the ends of arrows that they have: _TAIL or _HEAD, and the arrow's id.
_Ends = defaultdict[int, list[tuple[str, int]]]


def write(run: RunRecord, path: Path) -> None:
    header = {"format": FORMAT, "program": run.program, "chip": run.chip.name}
    arrows = itertools.count(1)
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"displayTimeUnit":"ns","otherData":{_json(header)},"traceEvents":[')
        separator = "\n"
        for number, device in enumerate(run.devices):
            prefix = f"device {number} " if len(run.devices) > 1 else ""
            for event in _DeviceTracks(device, number, prefix, arrows).events():
                file.write(separator + event)
                separator = ",\n"
        file.write("\n]}\n")


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


@cache
def _source(site: int) -> str:
    place = sites.location(site)
    return _json(_stack(place) | {"code": place.text})[1:-1]


def _stack(site: sites.Site) -> dict[str, Any]:
    calls = {"callers": site.callers, "within": site.within}
    titles = {name: [frame.title for frame in frames] for name, frames in calls.items() if frames}
    return {"source": f"{site.file}:{site.line}", **titles}


class _DeviceTracks:
    """A process for the streams and one for each core, with a thread for each stream or pipe."""

    def __init__(self, device: DeviceRecord, number: int, prefix: str, arrows: Iterator[int]) -> None:
        self._device = device
        self._prefix = prefix
        self._arrows = arrows
        self._streams_pid = number * _PIDS_PER_DEVICE + 1
        self._ns_per_cycle = 1000 / device.chip.mhz

    def events(self) -> Iterator[str]:
        yield from self._streams()
        cores = {block.core: block for launch in self._device.launches for block in launch.trace}
        for block in sorted(cores.values(), key=self._pid):
            threads = {self._tid(block, pipe): PIPE_NAMES[pipe] for pipe in PIPES[block.kind]}
            yield from self._names(self._pid(block), block.core, threads)
        for launch in self._device.launches:
            joins, addresses = self._joins(launch), Addresses(launch)
            for block in launch.trace:
                yield from self._block(block, joins[block.index], addresses)

    def _pid(self, block: BlockTrace) -> int:
        return self._streams_pid + 1 + core_position(block.core, block.kind)

    def _tid(self, block: BlockTrace, pipe: int) -> int:
        return self._pid(block) * 10 + PIPES[block.kind].index(pipe)

    def _ns(self, cycles: Any) -> Array:
        """Viewers count whole nanoseconds, and drop a slice that rounding makes cross another."""
        return np.asarray(np.rint(np.asarray(cycles) * self._ns_per_cycle), np.int64)

    def _names(self, pid: int, name: str, threads: dict[int, str]) -> Iterator[str]:
        yield _json({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": self._prefix + name}})
        yield _json({"ph": "M", "name": "process_sort_index", "pid": pid, "args": {"sort_index": pid}})
        for tid, thread in threads.items():
            yield _json({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": thread}})
            yield _json({"ph": "M", "name": "thread_sort_index", "pid": pid, "tid": tid, "args": {"sort_index": tid}})

    def _streams(self) -> Iterator[str]:
        tasks: list[tuple[int | None, str, str, int, int, sites.Site, dict[str, Any]]] = []
        for launch in self._device.launches:
            start = launch.dispatched
            facts = {"block_dim": launch.block_dim, "cycles": launch.cycles}
            tasks.append((launch.stream, launch.kernel, "launch", start, launch.trace.end, launch.site, facts))
        for copy in self._device.transfers:
            tasks.append((copy.stream, copy.kind, "copy", copy.start, copy.end, copy.site, {"bytes": copy.size_bytes}))
        if not tasks:
            return
        pid = self._streams_pid
        streams = sorted({task[0] for task in tasks}, key=lambda stream: -1 if stream is None else stream)
        tids = {stream: 1_000_000_000 + pid * 10 + index for index, stream in enumerate(streams)}
        names = {tid: "host" if stream is None else f"stream {stream}" for stream, tid in tids.items()}
        yield from self._names(pid, "streams", names)
        for stream, name, category, start, end, site, facts in tasks:
            first, last = self._ns([start, end]).tolist()
            event = {"ph": "X", "name": name, "cat": category, "pid": pid, "tid": tids[stream]}
            times = {"ts": first / 1000, "dur": (last - first) / 1000}
            yield _json(event | times | {"args": facts | _stack(site)})

    def _block(self, block: BlockTrace, arrows: _Ends, addresses: Addresses) -> Iterator[str]:
        """Perfetto binds an end of an arrow to the slice that began last on its thread, and points the arrow at
        whichever of its two slices began later. A wait that began before its set would turn it round.

        So each end directly follows a slice of no length: the row's own, or an instant that marks the row's end.
        """
        rows, bars, pid = block.rows, spans(block), self._pid(block)
        sets = sets_of(block, bars)
        for wait, arrow in zip(np.flatnonzero(sets >= 0).tolist(), self._arrows, strict=False):
            arrows[int(sets[wait])].append((_TAIL, arrow))
            arrows[wait].append((_HEAD, arrow))
        starts, ends, completions = self._ns(bars.starts), self._ns(bars.ends), self._ns(rows["end"])
        places = {pipe: f'"pid":{pid},"tid":{self._tid(block, pipe)}' for pipe in PIPES[block.kind]}
        heads, notes = {}, {}
        for code in distinct(rows["code"]):
            operation = block.operations[code]
            name, category = _json(operation.name), _CATEGORIES[operation.kind]
            heads[code] = f'{{"ph":"X","name":{name},"cat":"{category}",{places[operation.pipe]}'
            notes[code] = '"estimated":true,' * is_estimated(operation)
            notes[code] += f'"accesses":{operation.accesses},' * (operation.accesses > 1)
        touched = addresses.of(block)
        for first in range(0, len(rows), _CHUNK):
            columns = (
                column[first : first + _CHUNK].tolist() for column in (rows, starts, ends, completions, bars.pipes)
            )
            for row, (fields, start, end, completion, pipe) in enumerate(zip(*columns, strict=True), first):
                seq, code, site, extra, _, began, completed = fields
                facts = notes[code] + touched(seq, code, extra) + '"never_ended":true,' * (seq in block.unended)
                yield (
                    f'{heads[code]},"ts":{start / 1000},"dur":{(end - start) / 1000},"args":{{{_source(site)},'
                    f'{facts}"block":{block.block_idx},"seq":{seq},"start_cycle":{began},"end_cycle":{completed}}}}}'
                )
                if row in arrows:
                    common = f'"cat":"flag",{places[pipe]},"ts":{completion / 1000}'
                    if not start == end == completion:
                        name, facts = _json(f"{block.operations[code].name} ends"), f'{_source(site)},"seq":{seq}'
                        yield f'{{"ph":"i","s":"t","name":{name},"id":{arrows[row][0][1]},{common},"args":{{{facts}}}}}'
                    yield from (f'{{{phase},"name":"flag","id":{arrow},{common}}}' for phase, arrow in arrows[row])

    def _joins(self, launch: LaunchRecord) -> defaultdict[int, _Ends]:
        """By block, the arrows between cores. Each comes from the last of the sets or stores that a wait needed."""

        def locate(index: int, seq: int) -> tuple[int, int, int] | None:
            """When a row ends, its block and its place there."""
            block = launch.trace.blocks[index]
            at = int(np.searchsorted(block.rows["seq"], seq))
            return (int(block.rows["end"][at]), index, at) if at < len(block.rows) else None

        arrows: defaultdict[int, _Ends] = defaultdict(lambda: defaultdict(list))
        for sets, index, seq in launch.trace.joins:
            source = max(filter(None, (locate(*one) for one in sets)), default=None)
            if source and (target := locate(index, seq)) and source[0] < target[0]:
                arrow = next(self._arrows)
                arrows[source[1]][source[2]].append((_TAIL, arrow))
                arrows[target[1]][target[2]].append((_HEAD, arrow))
        return arrows
