"""Launching a kernel: `<<<block_dim, nullptr, stream>>>`."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.emulator.launch import KernelRun, Process
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.provenance.explanation import Explanation
from ascemu.emulator.state import gm_log
from ascemu.emulator.state.diary import Argument
from ascemu.emulator.streams.order import Mode, RangeAccess
from ascemu.emulator.streams.tasks import Task
from ascemu.emulator.trace import Trace
from ascemu.host.buffer import BaseBuffer
from ascemu.host.stream import Stream

_MODES = {gm_log.LOAD: Mode.READ, gm_log.STORE: Mode.WRITE, gm_log.ATOMIC: Mode.ATOMIC, gm_log.LINE: Mode.LINE}


class Launch:
    """A kernel on a stream. Asking for its results waits for it.

    `arguments` are the buffers that the kernel is given, by name; `names` does as much for bare allocations, and
    `pointers` says where in those each points. In `batch_mode` it starts only when it can have all its cores at once.
    """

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
        batch_mode: bool = False,
        arguments: Mapping[str, BaseBuffer] | None = None,
        names: Mapping[Allocation, str] | None = None,
        pointers: Sequence[Argument] = (),
    ) -> None:
        device, site = stream.device, site or sites.caller()
        stream.check_alive()
        device.require_running()
        arguments, names = arguments or {}, dict(names or {})
        for argument, buffer in arguments.items():
            device.require_own(buffer, BaseBuffer)
            buffer.check_lease(site)
            if buffer.nbytes == buffer.allocation.size_bytes:
                names.setdefault(buffer.allocation, argument)
        for allocation, argument in [*names.items(), *((buffer.allocation, key) for key, buffer in arguments.items())]:
            if allocation in device.heap.on_host:
                raise UsageError(f"argument {argument} is in host memory, which a kernel cannot reach; copy it to GM")
        given = [
            Argument(key, buffer.allocation, buffer.address, buffer.address + buffer.nbytes, buffer.dtype, buffer.shape)
            for key, buffer in arguments.items()
        ]
        self.stream = stream
        self.kernel = name
        with device.turns:
            self.run = KernelRun(
                device.machine,
                name,
                kernel,
                block_dim,
                site=site,
                kernel_type=kernel_type,
                auto_sync=device.auto_sync_for(auto_sync),
                batch_mode=batch_mode,
                names=names,
                pointers=[*given, *(each for each in pointers if each.name not in arguments)],
            )
            self.block_dim = self.run.block_dim
            #: `start` without the wait for the kernel. It is 0 until the stream gets there.
            self.dispatched = 0
            self._end = 0
            task = Task(f"the kernel {name}", site, self._work, self._footprint, run=self.run)
            self._over = device.submit(stream.queue, task, (buffer.lease for buffer in arguments.values()))
            device.state(LaunchLog).add(self)

    def _work(self) -> Process:
        device = self.stream.device
        self.dispatched = device.now
        yield from self.run.process()
        self._end = device.now
        if self.run.failed:
            device.note_failure(self.run)

    def _footprint(self) -> Iterator[RangeAccess]:
        for allocation, site, kind, runs, variant in self.run.log.footprints():
            starts, ends = runs.shifted(allocation.start)
            yield RangeAccess(_MODES[kind], site, list(zip(starts.tolist(), ends.tolist(), strict=True)), variant)

    def wait(self) -> None:
        """Wait for the kernel, as for an event recorded after it."""
        device = self.stream.device
        with device.turns:
            device.scheduler.reach(self._over, sites.caller())
            device.raise_errors()

    def _finish(self) -> None:
        if not self._over.fired.triggered:
            self.wait()

    @property
    def trace(self) -> Trace:
        """Every instruction of every block, with its times."""
        self._finish()
        return self.run.trace

    @property
    def start(self) -> int:
        """The device's cycle at which the stream reached it."""
        self._finish()
        return self.dispatched

    @property
    def end(self) -> int:
        """The device's cycle at which its stream could go on."""
        self._finish()
        return self._end

    @property
    def cycles(self) -> int:
        """From the first block's start to the last one's end."""
        return self.trace.end - self.trace.start

    @property
    def launch_overhead_us(self) -> float:
        """The part of `task_us` that lies outside `cycles`."""
        return self.run.overhead_us

    @property
    def first_launch_extra_us(self) -> float:
        """How much longer than `task_us` a card takes the first time that it runs the kernel."""
        return self.stream.device.chip.first_launch_us

    @property
    def task_us(self) -> float:
        """`cycles` in microseconds, plus the launch's overhead. This is what a profiler calls the task's duration."""
        return self.cycles / self.stream.device.chip.mhz + self.launch_overhead_us

    @property
    def pipes_us(self) -> dict[str, float]:
        """Each pipe's busy time, as a mean over the cores that have it."""
        return {pipe: cycles / self.stream.device.chip.mhz for pipe, cycles in self.trace.busy_cycles().items()}

    def argument_shapes(self) -> dict[str, tuple[tuple[int, ...], str]]:
        """The shape and element type of each argument in GM. Of a bare pointer, only its allocation's size is known."""
        return {
            each.name: ((each.allocation.size_bytes,), "bytes")
            if each.shape is None or each.dtype is None
            else (each.shape, each.dtype.name)
            for each in self.run.diary.arguments
        }

    def why(self, argument: str, index: int | Sequence[int]) -> Explanation:
        """The steps that made an element of an argument, given its flat index or one for each axis."""
        from ascemu.emulator.provenance.why import explain

        self._finish()
        with self.stream.device.turns:
            return explain(self.run, argument, index)

    def _repr_html_(self) -> str | None:
        """What a notebook shows, drawn by the function that is installed for it. With None it shows the `repr`."""
        from importlib.metadata import entry_points

        for drawer in entry_points(group="ascemu.html", name="launch"):
            return str(drawer.load()(self))
        return None


class LaunchLog:
    """A device's launches, and the functions that see each one as it is enqueued. It is `device.state(LaunchLog)`."""

    def __init__(self) -> None:
        self.launches: list[Launch] = []
        self.watchers: list[Callable[[Launch], object]] = []

    def add(self, launch: Launch) -> None:
        self.launches.append(launch)
        for watcher in self.watchers:
            watcher(launch)
