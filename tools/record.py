"""What a run leaves behind: the launches, copies and findings of every device that it made."""

from collections.abc import Sequence
from functools import cached_property
from typing import Final

import attrs

from ascemu.emulator import sites
from ascemu.emulator.architecture import KernelType
from ascemu.emulator.chip import Chip
from ascemu.emulator.findings import ERROR, NOTE, WARNING, Finding
from ascemu.emulator.sites import Site
from ascemu.emulator.trace import Trace
from ascemu.host import Device, Launch
from ascemu.host.copies import Transfer

SEVERITIES: Final = (ERROR, WARNING, NOTE)
#: Pipes in the order in which data passes through them.
PIPE_ORDER: Final = ("S", "MTE2", "MTE1", "M", "FIX", "V", "MTE3")


@attrs.frozen(kw_only=True, eq=False, slots=False)
class LaunchRecord:
    """A launch that has run. It keeps the trace, and none of the device's memory."""

    kernel: str
    block_dim: int
    kernel_type: KernelType
    number: int
    device: int
    stream: int
    site: Site
    overhead_us: float
    failed: bool
    trace: Trace

    @classmethod
    def of(cls, launch: Launch, device: int = 0) -> "LaunchRecord":
        run = launch.run
        return cls(
            kernel=launch.kernel,
            block_dim=launch.block_dim,
            kernel_type=run.kernel_type,
            number=run.number,
            device=device,
            stream=launch.stream.id,
            site=sites.location(run.site),
            overhead_us=run.overhead_us,
            failed=run.failed,
            trace=run.trace,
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
    def task_us(self) -> float:
        return self.cycles / self.chip.mhz + self.overhead_us

    @cached_property
    def busy_cycles(self) -> dict[str, float]:
        """Each pipe's busy time, as a mean over the cores that have it."""
        busy = self.trace.busy_cycles()
        return {pipe: busy[pipe] for pipe in PIPE_ORDER if pipe in busy}

    @property
    def limiting_pipe(self) -> str | None:
        """The busiest pipe, unless none did anything."""
        busy = self.busy_cycles
        return max(busy, key=busy.__getitem__) if any(busy.values()) else None


@attrs.frozen(kw_only=True)
class DeviceRecord:
    chip: Chip
    launches: Sequence[LaunchRecord]
    transfers: Sequence[Transfer]
    findings: Sequence[Finding]
    suppressed: Sequence[Finding]

    @classmethod
    def of(cls, device: Device, number: int) -> "DeviceRecord":
        findings = device.machine.findings
        return cls(
            chip=device.chip,
            launches=[LaunchRecord.of(launch, number) for launch in device.launches if _has_run(launch)],
            transfers=list(device.transfers),
            findings=findings.reported,
            suppressed=findings.suppressed,
        )


def _has_run(launch: Launch) -> bool:
    return launch.run.started > 0 and (launch.run.done or launch.run.failed)


@attrs.frozen(kw_only=True, slots=False)
class Run:
    """`chip` is that of the first launch, or the one that a launch would have had."""

    program: str
    chip: Chip
    devices: Sequence[DeviceRecord]

    @cached_property
    def launches(self) -> list[LaunchRecord]:
        return [launch for device in self.devices for launch in device.launches]

    @cached_property
    def findings(self) -> list[Finding]:
        """The gravest first. A fault that recurs on several devices is one finding, as it is on one."""
        merged: dict[object, Finding] = {}
        for device in self.devices:
            alike: dict[object, int] = {}
            for finding in device.findings:
                key = finding.kind, finding.severity, finding.sites
                rank = alike[key] = alike.get(key, 0) + 1
                first = merged.get((key, rank))
                merged[key, rank] = finding if first is None else attrs.evolve(first, count=first.count + finding.count)
        return sorted(merged.values(), key=lambda finding: SEVERITIES.index(finding.severity))

    @property
    def suppressed(self) -> int:
        return sum(len(device.suppressed) for device in self.devices)
