"""What the page's timeline draws: every instruction, launch and copy as a row of packed columns."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import Finding
from ascemu.emulator.hardware.architecture import PIPE_NAMES, PIPES, S
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.trace import BARRIER, CROSS_SET, CROSS_WAIT, SET, WAIT, WORK, BlockTrace
from ascemu.tools.analysis.critical_path import FLAG, ISSUE
from ascemu.tools.analysis.spans import core_position, distinct, sets_of, spans
from ascemu.tools.record import DeviceRecord, LaunchRecord, RunRecord, label
from ascemu.tools.report import source
from ascemu.tools.report.links import Links, own_frames
from ascemu.tools.report.marks import Mark, marks_of
from ascemu.tools.report.panel import LaunchPanel
from ascemu.tools.text import printable

FORMAT: Final = 2
MOST_ROWS: Final = 600_000

#: `start` and `length` are the bar's; `cycles` is the instruction's own. `source` is the row that a wait waited for,
#: or a launch's number.
_ROW: Final = np.dtype(
    [("start", "<f8"), ("length", "<f8"), ("cycles", "<f4"), ("name", "<u4"), ("site", "<u4"), ("source", "<i4")]
    + [(name, "u1") for name in ("pipe", "kind", "flags")]
)
_KINDS: Final = ("work", "set", "wait", "barrier", "mark", "launch", "upload", "download", "copy")
_KIND_OF: Final = {WORK: "work", SET: "set", WAIT: "wait", BARRIER: "barrier", CROSS_SET: "set", CROSS_WAIT: "wait"}
_KIND_NUMBERS: Final = np.array([_KINDS.index(_KIND_OF[kind]) for kind in range(len(_KIND_OF))])
_CRITICAL, _ENDLESS, _UNREACHED, _CLEAN_UP = 1, 2, 4, 8

_Block = tuple[LaunchRecord, int]


class Timeline:
    """The rows of a run, block after block, and then those of the streams.

    Past MOST_ROWS it keeps what findings mark, the blocks that they are in, the studied blocks and then the earliest.
    `links` leads to the lines that no panel has.
    """

    def __init__(
        self, run: RunRecord, findings: Sequence[Finding], panels: Mapping[LaunchRecord, LaunchPanel], links: Links
    ) -> None:
        self._run, self._findings, self._panels, self._links = run, findings, panels, links
        self._numbers = {launch: number for number, launch in enumerate(run.launches)}
        self._names: dict[tuple[str, str, int], int] = {}
        self._shapes: dict[bytes, int] = {}
        self._blocks: list[dict[str, Any]] = []
        self._placed: dict[_Block, tuple[int, Array]] = {}  # the first row, and which of the block's rows are kept
        self._accounts: dict[_Block, tuple[int, Array]] = {}  # likewise, for the bookkeeping before some rows
        self._marked: dict[Mark, int] = {}
        self._parts: list[Array] = []
        self._count = 0
        self.left_out = sum(launch.instructions for launch in run.launches)
        self._marks = [marks_of(run, finding) for finding in findings]
        marked: defaultdict[_Block, dict[Mark, str]] = defaultdict(dict)
        for finding, marks in zip(findings, self._marks, strict=True):
            for mark in marks:
                marked[mark.launch, mark.moment.block].setdefault(mark, finding.kind)
        studied = [(launch, panel.study.block.index) for launch, panel in panels.items() if panel.study]
        everything = [(launch, block.index) for launch in run.launches for block in launch.trace]
        for launch, index in dict.fromkeys([*marked, *studied, *everything]):
            block = launch.trace.blocks[index]
            if (launch, index) in marked or (len(block) and self._count < MOST_ROWS):
                self._add_block(launch, block, marked.get((launch, index), {}))
        self._devices = [self._add_device(device) for device in run.devices]
        self._rows = np.concatenate([np.empty(0, _ROW), *self._parts])
        for launch in run.launches:
            self._link(launch)

    def _name(self, shown: str, operation: str = "", accesses: int = 1) -> int:
        return self._names.setdefault((printable(shown), printable(operation), accesses), len(self._names))

    def _append(self, part: Array) -> int:
        self._parts.append(part)
        self._count += len(part)
        return self._count - len(part)

    def _add_block(self, launch: LaunchRecord, block: BlockTrace, marks: Mapping[Mark, str]) -> None:
        unbroken = min(len(block), max(MOST_ROWS - self._count, 0))
        beyond = sorted({mark.row for mark in marks if mark.row is not None and mark.row >= unbroken})
        kept = np.concatenate([np.arange(unbroken), np.array(beyond, int)])
        part = self._instructions(block)[kept]
        sets = part["source"]
        part["source"] = np.where((sets >= 0) & (sets < unbroken), self._count + sets, -1)
        first = self._append(part)
        self._placed[launch, block.index] = first, kept
        self.left_out -= len(kept)
        self._add_bookkeeping(launch, block, unbroken)
        for mark, kind in marks.items():
            if mark.row is None:
                flags = _ENDLESS * (mark.moment.seq in block.unended)
                site = sites.number_of(mark.moment.site)
                point = mark.cycle, 0, 0, self._name(kind), site, -1, S, _KINDS.index("mark"), flags
                self._marked[mark] = self._append(np.array([point], _ROW))
            else:
                self._marked[mark] = first + int(np.searchsorted(kept, mark.row))
        if launch not in self._panels:
            used = {*distinct(part["site"]), *(sites.number_of(mark.moment.site) for mark in marks)}
            self._list([sites.location(site) for site in sorted(used)])
        shape = hashlib.sha256(
            block.rows["code"].tobytes() + block.rows["site"].tobytes() + repr(block.unended).encode()
        )
        self._blocks.append(
            {
                "launch": self._numbers[launch],
                "core": block.core,
                "position": core_position(block.core, block.kind),
                "kind": block.kind.value,
                "number": block.block_idx,
                "end": block.end,
                "first": first,
                "count": self._count - first,
                "unbroken": unbroken,
                "shape": self._shapes.setdefault(shape.digest(), len(self._shapes)),
            }
        )

    def _add_bookkeeping(self, launch: LaunchRecord, block: BlockTrace, count: int) -> None:
        """The scalar unit's accounts have no rows in the trace, yet can fill its time. Each gets a bar."""
        if not count:
            return
        rows, cycles = block.rows, block.bookkeeping()
        charged = np.flatnonzero(cycles[:count])[: max(MOST_ROWS - self._count, 0)]
        free = np.concatenate([[block.start], np.where(block.column("pipe") == S, rows["end"], rows["issue"])])
        part = np.zeros(len(charged), _ROW)
        part["start"], part["length"], part["cycles"] = free[charged], cycles[charged], cycles[charged]
        part["name"], part["site"], part["source"] = self._name("Bookkeeping"), rows["site"][charged], -1
        part["pipe"], part["kind"] = S, _KINDS.index("work")
        self._accounts[launch, block.index] = self._append(part), charged

    def _instructions(self, block: BlockTrace) -> Array:
        """All of a block's rows, with `source` counted from its first."""
        rows, part = block.rows, np.zeros(len(block), _ROW)
        if not len(block):
            return part
        bars = spans(block)
        codes, inverse = np.unique(rows["code"], return_inverse=True)
        operations = [block.operations[code] for code in codes.tolist()]
        part["name"] = np.array([self._name(label(one), one.name, one.accesses) for one in operations])[inverse]
        part["start"], part["length"] = bars.starts, bars.ends - bars.starts
        part["cycles"], part["site"], part["source"] = rows["end"] - rows["start"], rows["site"], sets_of(block, bars)
        part["pipe"], part["kind"] = bars.pipes, _KIND_NUMBERS[bars.kinds]
        part["flags"] = _ENDLESS * np.isin(rows["seq"], block.unended) | _CLEAN_UP * source.is_clean_up(block)
        return part

    def _list(self, places: Sequence[sites.Site]) -> None:
        for frame in (frame for site in places for frame in own_frames(site)):
            self._links.target(frame.place)

    def _add_device(self, device: DeviceRecord) -> dict[str, Any]:
        """On a card, nothing gets past a launch that hangs: neither its stream, nor the host that waits for it."""
        tasks: defaultdict[int, list[tuple[int, int, str, str, sites.Site, int, int]]] = defaultdict(list)
        hung: dict[int, int] = {}  # by stream, with -1 for the host: from when
        for launch in device.launches:
            start, end, flags = (
                launch.dispatched,
                max(launch.trace.end, launch.dispatched),
                _ENDLESS * launch.trace.hangs,
            )
            tasks[launch.stream].append(
                (start, end, launch.kernel, "launch", launch.site, self._numbers[launch], flags)
            )
            for stream in (launch.stream, -1) if launch.trace.hangs else ():
                hung[stream] = min(hung.get(stream, end), end)
        for copy in device.transfers:
            words, kind = f"{copy.kind} of {copy.size_bytes:,} bytes", copy.kind if copy.kind in _KINDS else "copy"
            tasks[-1 if copy.stream is None else copy.stream].append(
                (copy.start, copy.end, words, kind, copy.site, -1, 0)
            )
        streams = []
        for stream, own in sorted(tasks.items()):
            rows = []
            for start, end, name, kind, site, number, flags in own:
                flags |= _UNREACHED * (start >= hung.get(stream, start + 1))
                facts = self._name(name), sites.number_of(site), number, S, _KINDS.index(kind), flags
                rows.append((start, end - start, end - start, *facts))
            self._list([task[4] for task in own])
            name = "host" if stream < 0 else f"stream {stream}"
            streams.append({"name": name, "first": self._append(np.array(rows, _ROW)), "count": len(rows)})
        return {"chip": printable(device.chip.name), "mhz": device.chip.mhz, "streams": streams}

    def _link(self, launch: LaunchRecord) -> None:
        """Adds the arrows between cores, and the critical path."""
        seqs = [np.ascontiguousarray(block.rows["seq"]) for block in launch.trace] if launch.trace.joins else []

        def find(index: int, seq: int) -> int | None:
            return _find(self._placed, (launch, index), int(seqs[index].searchsorted(seq)))

        for sets, index, seq in launch.trace.joins:
            sources = [row for one in sets if (row := find(*one)) is not None]
            if sources and (target := find(index, seq)) is not None:
                self._rows["source"][target] = sources[int(self._rows["start"][sources].argmax())]
        study = self._panels[launch].study if launch in self._panels else None
        for link in study.path if study else ():
            placed = self._accounts if link.what == ISSUE else self._placed
            if link.what != FLAG and (row := _find(placed, (launch, link.block), link.row)) is not None:
                self._rows["flags"][row] |= _CRITICAL

    def document(self, featured: LaunchRecord | None) -> dict[str, Any]:
        columns = {name: self._rows[name] for name in _ROW.names or ()}
        used, inverse = np.unique(columns["site"], return_inverse=True)
        columns["site"] = inverse.astype("<u4")
        return {
            "format": FORMAT,
            "kinds": _KINDS,
            "pipeNames": PIPE_NAMES,
            "pipes": {kind.value: pipes for kind, pipes in PIPES.items()},
            "cleanUp": source.CLEAN_UP,
            "names": list(self._names),
            "sites": [_site(sites.location(site)) for site in used.tolist()],
            "devices": self._devices,
            "launches": [_launch(launch) for launch in self._run.launches],
            "featured": self._numbers[featured] if featured else None,
            "blocks": self._blocks,
            "findings": [self._finding(*pair) for pair in zip(self._findings, self._marks, strict=True)],
            "columns": {name: base64.b64encode(column.tobytes()).decode() for name, column in columns.items()},
        }

    def _finding(self, finding: Finding, marks: Sequence[Mark]) -> dict[str, Any]:
        launch = self._run.launch_of(finding)
        return {
            "kind": finding.kind,
            "severity": finding.severity,
            "launch": self._numbers[launch] if launch else None,
            "rows": [self._marked[mark] for mark in marks],
        }


def _find(placed: Mapping[_Block, tuple[int, Array]], block: _Block, row: int) -> int | None:
    """The page's row for one of a block's, if that was placed."""
    first, kept = placed.get(block, (0, np.empty(0)))
    at = int(np.searchsorted(kept, row))
    return first + at if at < len(kept) and kept[at] == row else None


def _site(site: sites.Site) -> dict[str, Any]:
    lines = [[sites.site_of(*frame.place), printable(str(frame))] for frame in own_frames(site)]
    return {"lines": lines, "code": printable(site.text)}


def _launch(launch: LaunchRecord) -> dict[str, Any]:
    start, end = (launch.trace.start, launch.trace.end) if launch.trace.blocks else (launch.dispatched,) * 2
    return {
        "kernel": printable(launch.kernel),
        "device": launch.device,
        "start": start,
        "end": end,
        "hangs": launch.trace.hangs,
    }
