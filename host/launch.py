"""Launching a kernel: `<<<block_dim, nullptr, stream>>>`."""

from collections.abc import Callable, Mapping

from ascemu.emulator import sites
from ascemu.emulator.architecture import KernelType
from ascemu.emulator.block import Block
from ascemu.emulator.launch import KernelRun
from ascemu.emulator.memory import Allocation
from ascemu.emulator.trace import Trace
from ascemu.host import settings
from ascemu.host.stream import Stream


class Launch:
    """A kernel on a stream. Asking for its results waits for it."""

    def __init__(
        self,
        stream: Stream,
        name: str,
        kernel: Callable[[Block], object],
        block_dim: int,
        *,
        site: int = 0,
        kernel_type: KernelType = KernelType.AIV_ONLY,
        auto_sync: bool | None = None,
        names: Mapping[Allocation, str] | None = None,
    ) -> None:
        device = stream.device
        choices = (settings.active().auto_sync, auto_sync, device.auto_sync)
        self.stream = stream
        self.kernel = name
        self.run = KernelRun(
            device.machine,
            name,
            kernel,
            block_dim,
            site=site or sites.caller(),
            kernel_type=kernel_type,
            auto_sync=next(choice for choice in choices if choice is not None),
            names=names,
        )
        self.block_dim = self.run.block_dim
        device.track(self)
        stream.tasks.enqueue(self.run.process)

    @property
    def trace(self) -> Trace:
        if not self.run.done:
            self.stream.device.wait_until(lambda: self.run.done)
        return self.run.trace

    @property
    def cycles(self) -> int:
        """From the first block's start to the last one's end."""
        return self.trace.end - self.trace.start

    @property
    def launch_overhead_us(self) -> float:
        return self.run.overhead_us

    @property
    def task_us(self) -> float:
        return self.cycles / self.stream.device.chip.mhz + self.launch_overhead_us

    @property
    def pipes_us(self) -> dict[str, float]:
        """Each pipe's busy time, as a mean over the cores that have it."""
        return {pipe: cycles / self.stream.device.chip.mhz for pipe, cycles in self.trace.busy_cycles().items()}
