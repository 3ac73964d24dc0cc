"""What a run leaves behind: the launches, copies and findings of every device that it made."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Final, NamedTuple

import attrs
import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import ERROR, NOTE, WARNING, Finding
from ascemu.emulator.diagnostics.sites import Site
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.timing.calibration import uncalibrated
from ascemu.emulator.timing.likeness import ErrorRange, error_ranges, likeness
from ascemu.emulator.trace import WORK, BlockTrace, Operation, Trace
from ascemu.host import Launch
from ascemu.host.link import Transfer
from ascemu.tools.process.status import CLEAN

__all__ = ["LaunchRecord"]

SEVERITIES: Final = (ERROR, WARNING, NOTE)
#: Pipes in the order in which data passes through them.
PIPE_ORDER: Final = ("S", "MTE2", "MTE1", "M", "FIX", "V", "MTE3")


def is_estimated(operation: Operation) -> bool:
    return operation.estimated or (operation.instruction is not None and operation.instruction.estimated)


def label(operation: Operation) -> str:
    return (
        operation.name + f" ×{operation.accesses}" * (operation.accesses > 1) + " (estimated)" * is_estimated(operation)
    )


@attrs.frozen(kw_only=True, eq=False, slots=False)
class LaunchRecord:
    """A launch that has run. It keeps the trace, and none of the device's memory."""

    kernel: str
    block_dim: int
    kernel_type: KernelType
    arguments: Mapping[str, tuple[tuple[int, ...], str]]  # each one's shape and element type
    number: int
    device: int
    stream: int
    site: Site
    dispatched: int  # the cycle at which its stream reached it
    overhead_us: float
    failed: bool
    has_values: bool  # false in timing-only mode
    trace: Trace
    gm_accesses: Array | None  # the entries of the GM log, which only a launch with checks has
    allocations: dict[int, tuple[str, int]]  # the name and address of each that the log numbers

    @classmethod
    def of(cls, launch: Launch, device: int = 0) -> "LaunchRecord":
        """The record of a launch that has ended. `device` numbers its device among those of the run."""
        run = launch.run
        return cls(
            kernel=launch.kernel,
            block_dim=launch.block_dim,
            kernel_type=run.kernel_type,
            arguments=launch.argument_shapes(),
            number=run.number,
            device=device,
            stream=launch.stream.id,
            site=sites.location(run.site),
            dispatched=launch.dispatched,
            overhead_us=run.overhead_us,
            failed=run.failed,
            has_values=run.machine.values,
            trace=run.trace,
            gm_accesses=run.log.entries if run.machine.checks else None,
            allocations={number: (run.name_of(one), one.start) for number, one in run.log.allocations.items()},
        )

    @property
    def chip(self) -> Chip:
        return self.trace.chip

    @cached_property
    def cycles(self) -> int:
        return self.trace.end - self.trace.start

    @property
    def instructions(self) -> int:
        return sum(len(block) + block.dropped for block in self.trace)

    @property
    def is_whole(self) -> bool:
        """Whether it ran to its end and left a full trace, as a study of its speed needs."""
        return not (self.failed or self.trace.truncated) and self.cycles > 0

    @cached_property
    def _accesses_by_block(self) -> list[Array]:
        assert self.gm_accesses is not None
        entries = self.gm_accesses[np.argsort(self.gm_accesses["block"], kind="stable")]
        return np.split(entries, np.searchsorted(entries["block"], np.arange(1, len(self.trace.blocks))))

    def gm_accesses_of(self, block: BlockTrace) -> Array:
        return self._accesses_by_block[block.index]

    @property
    def task_us(self) -> float:
        return self.cycles / self.chip.mhz + self.overhead_us

    @cached_property
    def busy_cycles(self) -> dict[str, float]:
        """Each pipe's busy time, as a mean over the cores that have it."""
        busy = self.trace.busy_cycles()
        return {pipe: busy[pipe] for pipe in PIPE_ORDER if pipe in busy}

    @cached_property
    def estimated_share(self) -> float:
        """How much of the time of its work is that of steps whose cost is only an estimate."""
        estimated = total = 0
        for block in self.trace:
            codes, inverse = np.unique(block.rows["code"], return_inverse=True)
            lengths = np.bincount(inverse, block.rows["end"] - block.rows["start"], len(codes)).tolist()
            for operation, cycles in zip(map(block.operations.__getitem__, codes.tolist()), lengths, strict=True):
                total += cycles * (operation.kind == WORK)
                estimated += cycles * is_estimated(operation)
        return estimated / max(total, 1)

    @cached_property
    def uncalibrated(self) -> list[str]:
        """How it differs from the kernels that the timing model was fitted to."""
        return uncalibrated(self.trace)

    @property
    def error_range(self) -> ErrorRange:
        """How far off the timing model was on the measured kernels that are like it."""
        return error_ranges()[likeness(self.kernel_type, self.busy_cycles, self.task_us)]

    @property
    def limiting_pipe(self) -> str | None:
        """The busiest pipe, unless none did anything."""
        busy = self.busy_cycles
        return max(busy, key=busy.__getitem__) if any(busy.values()) else None


@attrs.frozen(kw_only=True)
class DeviceRecord:
    """What one device did. The lists are the device's own, so they go on growing while it is in use."""

    chip: Chip
    launches: list[LaunchRecord]
    transfers: Sequence[Transfer]
    findings: Sequence[Finding]
    suppressed: Sequence[Finding]


class Advice(NamedTuple):
    """A change that should save about `cycles`. `lines` has each line involved, and what to do there."""

    kind: str
    cycles: int
    message: str
    lines: tuple[tuple[Site, str], ...]

    @classmethod
    def at(cls, kind: str, cycles: float, message: str, lines: dict[int, str]) -> "Advice":
        return cls(kind, round(cycles), message, tuple((sites.location(site), words) for site, words in lines.items()))

    def as_dict(self) -> dict[str, Any]:
        places = [site.as_dict() | {"change": words} for site, words in self.lines]
        return {"kind": self.kind, "cycles": self.cycles, "message": self.message, "sites": places}


class Answer(NamedTuple):
    """What `--why` says of one element. Where several programs answer, the one of the highest `rank` is printed.

    `rank` is 2 for steps, 1 for a launch that did not store the element, and 0 for no explanation at all.
    """

    rank: int
    text: str


class Failure(NamedTuple):
    """Why a program ended badly: in one line, as it was printed, and the user's line if there is one."""

    title: str
    text: str
    site: Site | None = None


@attrs.frozen(kw_only=True, slots=False)
class RunRecord:
    """All that one program did. `chip` is that of its first launch, or the one that a launch would have had."""

    program: str
    chip: Chip
    devices: Sequence[DeviceRecord]
    advice: dict[LaunchRecord, list[Advice]] = attrs.Factory(dict)  # for the launches that were studied
    failures: Sequence[Failure] = ()
    status: int = CLEAN  # the program's own, whatever the findings
    remarks: Sequence[str] = ()
    answers: dict[str, Answer] = attrs.Factory(dict)  # to `--why`

    @cached_property
    def launches(self) -> list[LaunchRecord]:
        return [launch for device in self.devices for launch in device.launches]

    @cached_property
    def _merged(self) -> dict[int, tuple[Finding, LaunchRecord | None]]:
        """Each finding by its identity, with its launch. A fault that recurs on several devices is one finding."""
        merged: dict[object, tuple[Finding, LaunchRecord | None]] = {}
        for device in self.devices:
            launches: dict[int | None, LaunchRecord] = {launch.number: launch for launch in device.launches}
            alike: Counter[object] = Counter()
            for finding in device.findings:
                key = finding.kind, finding.severity, tuple(site.frames for site in finding.sites)
                alike[key] += 1
                fresh = attrs.evolve(finding, count=0), launches.get(finding.launch)
                merged.setdefault((key, alike[key]), fresh)[0].count += finding.count
        return {id(finding): (finding, launch) for finding, launch in merged.values()}

    @cached_property
    def findings(self) -> list[Finding]:
        """The gravest first."""
        findings = [finding for finding, _ in self._merged.values()]
        return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))

    def launch_of(self, finding: Finding) -> LaunchRecord | None:
        """Where one of `findings` first occurred, if that was in a launch."""
        return self._merged[id(finding)][1]

    @property
    def longest_of_each_kernel(self) -> list[LaunchRecord]:
        """The longest first."""
        longest: dict[str, LaunchRecord] = {}
        for launch in sorted(self.launches, key=lambda launch: -launch.cycles):
            longest.setdefault(launch.kernel, launch)
        return list(longest.values())

    @property
    def suppressed(self) -> int:
        return sum(len(device.suppressed) for device in self.devices)
