"""What the page's timeline draws: lanes of bars, as packed columns."""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Final

import numpy as np

from ascemu.emulator import sites
from ascemu.emulator.architecture import PIPE_NAMES, PIPES, CoreKind
from ascemu.emulator.dtypes import Array
from ascemu.emulator.findings import Finding
from ascemu.emulator.trace import WAIT, WORK, BlockTrace
from ascemu.tools.advice import Study
from ascemu.tools.analysis.critical_path import FLAG, ISSUE
from ascemu.tools.record import LaunchRecord, Run, label
from ascemu.tools.spans import core_position, spans
from ascemu.tools.text import printable
from ascemu.tools.views.picture import COLOURS

FORMAT: Final = 1
MOST_ROWS: Final = 600_000

#: `start` and `length` are the bar's; `cycles` is the instruction's own. `source` is the row that a wait waited for.
_ROW: Final = np.dtype(
    [
        ("start", "<f8"),
        ("length", "<f4"),
        ("cycles", "<f4"),
        ("lane", "<u4"),
        ("name", "<u4"),
        ("site", "<u4"),
        ("source", "<i4"),
        ("flags", "u1"),
    ]
)
_IS_WORK, _IS_CRITICAL = 1, 2


class Timeline:
    """The rows of a run, block after block. Past MOST_ROWS, it keeps the studied blocks and then the earliest."""

    def __init__(self, run: Run, studies: Mapping[LaunchRecord, Study]) -> None:
        self._run = run
        self._studies = studies
        self._names: dict[str, int] = {}
        self._lanes: dict[tuple[int, str, int], int] = {}
        self._cores: dict[tuple[int, str], CoreKind] = {}
        self._placed: dict[tuple[LaunchRecord, int], tuple[int, Array]] = {}  # the first row, and each row's seq
        self._parts: list[Array] = []
        self._count = 0
        first = [(launch, study.block) for launch, study in studies.items()]
        for launch, block in first + [(one, block) for one in run.launches for block in one.trace]:
            if (launch, block.index) not in self._placed and len(block) and self._count < MOST_ROWS:
                self._add(launch, block, MOST_ROWS - self._count)
        self._rows = np.concatenate([np.empty(0, _ROW), *self._parts])
        self.left_out = sum(launch.instructions for launch in run.launches) - self._count
        for launch in run.launches:
            self._link(launch)

    def _add(self, launch: LaunchRecord, block: BlockTrace, room: int) -> None:
        bars, rows, part = spans(block), block.rows, np.zeros(len(block), _ROW)
        self._cores[launch.device, block.core] = block.kind
        lanes = np.zeros(7, int)
        for pipe in PIPES[block.kind]:
            lanes[pipe] = self._lanes.setdefault((launch.device, block.core, pipe), len(self._lanes))
        codes, inverse = np.unique(rows["code"], return_inverse=True)
        names = [self._names.setdefault(label(block.operations[code]), len(self._names)) for code in codes.tolist()]
        sets = np.searchsorted(rows["seq"], rows["extra"])
        is_linked = (bars.kinds == WAIT) & (rows["extra"] > 0) & (sets < min(room, len(rows)))
        part["start"], part["length"], part["cycles"] = (
            bars.starts,
            bars.ends - bars.starts,
            rows["end"] - rows["start"],
        )
        part["lane"], part["name"], part["site"] = lanes[bars.pipes], np.array(names)[inverse], rows["site"]
        part["source"], part["flags"] = np.where(is_linked, self._count + sets, -1), _IS_WORK * (bars.kinds == WORK)
        self._placed[launch, block.index] = self._count, rows["seq"][:room]
        self._parts.append(part[:room])
        self._count += len(self._parts[-1])

    def _row(self, launch: LaunchRecord, index: int, seq: int) -> int | None:
        first, seqs = self._placed.get((launch, index), (0, np.empty(0)))
        at = int(np.searchsorted(seqs, seq))
        return first + at if at < len(seqs) and seqs[at] == seq else None

    def _link(self, launch: LaunchRecord) -> None:
        """Adds the arrows between cores, and the critical path."""
        for sets, index, seq in launch.trace.joins:
            sources = [row for one in sets if (row := self._row(launch, *one)) is not None]
            if sources and (target := self._row(launch, index, seq)) is not None:
                self._rows["source"][target] = sources[int(self._rows["start"][sources].argmax())]
        for link in self._studies[launch].path if launch in self._studies else ():
            first, seqs = self._placed.get((launch, link.block), (0, np.empty(0)))
            if link.what not in (ISSUE, FLAG) and link.row < len(seqs):
                self._rows["flags"][first + link.row] |= _IS_CRITICAL

    def rows_of(self, finding: Finding) -> list[int]:
        """The instructions that a finding is about: those that it names, or else the last at each of its lines."""
        launch = self._run.launch_of(finding)
        if launch is None:
            return []
        named = [self._row(launch, access.block, access.seq) for access in finding.accesses]
        if any(row is not None for row in named):
            return [row for row in named if row is not None]
        found: dict[int, int] = {}
        for block in launch.trace.blocks[::-1]:
            first, seqs = self._placed.get((launch, block.index), (0, np.empty(0)))
            for site in map(sites.number_of, finding.sites):
                for at in np.flatnonzero(block.rows["site"][: len(seqs)] == site)[-1:].tolist():
                    found[site] = first + at
        return list(found.values())

    def document(self, findings: Sequence[Finding]) -> dict[str, Any]:
        used, self._rows["site"] = np.unique(self._rows["site"], return_inverse=True)
        places = [sites.location(site) for site in used.tolist()]
        return {
            "format": FORMAT,
            "colours": COLOURS,
            "names": list(map(printable, self._names)),
            "sites": [
                [sites.site_of(*place), printable(place.with_callers), printable(place.text)] for place in places
            ],
            "devices": [self._device(number) for number in range(len(self._run.devices))],
            "findings": [{"severity": finding.severity, "rows": self.rows_of(finding)} for finding in findings],
            "columns": {
                name: base64.b64encode(np.ascontiguousarray(self._rows[name]).tobytes()).decode()
                for name in _ROW.names or ()
            },
        }

    def _device(self, number: int) -> dict[str, Any]:
        device = self._run.devices[number]
        streams: defaultdict[int, list[tuple[int, int, str, str]]] = defaultdict(list)
        for launch in device.launches:
            streams[launch.stream].append(
                (launch.dispatched, launch.trace.end, launch.kernel, launch.site.with_callers)
            )
        for copy in device.transfers:
            words = f"{copy.kind} of {copy.size_bytes:,} bytes"
            streams[-1 if copy.stream is None else copy.stream].append(
                (copy.start, copy.end, words, copy.site.with_callers)
            )
        cores = sorted(
            ((core, kind) for (owner, core), kind in self._cores.items() if owner == number),
            key=lambda item: core_position(*item),
        )
        return {
            "mhz": device.chip.mhz,
            "streams": [
                {
                    "name": "host" if stream < 0 else f"stream {stream}",
                    "tasks": [[start, end, *map(printable, words)] for start, end, *words in sorted(tasks)],
                }
                for stream, tasks in sorted(streams.items())
            ],
            "lanes": [
                {"core": core, "pipe": PIPE_NAMES[pipe], "id": self._lanes[number, core, pipe]}
                for core, kind in cores
                for pipe in PIPES[kind]
            ],
        }
