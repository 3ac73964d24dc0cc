"""What a launch is, and the records of it that outlast its blocks."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.findings import Detail
from ascemu.emulator.hardware.architecture import MAX_BLOCK_DIM, CoreKind, KernelType
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.tensor import MemoryRange
from ascemu.emulator.state.device import DeviceState
from ascemu.emulator.state.diary import Argument, Diary
from ascemu.emulator.state.extensions import Extensions
from ascemu.emulator.state.gm_log import GlobalLog
from ascemu.emulator.timing.overhead import overhead_us
from ascemu.emulator.trace import Trace

#: A core's part in a launch: its kind, and its block_idx.
Member = tuple[CoreKind, int]


class LaunchState:
    """`site` is the line that launched it. `names` gives GM allocations the names of the kernel's arguments."""

    def __init__(
        self,
        machine: DeviceState,
        name: str,
        block_dim: int,
        *,
        site: int,
        kernel_type: KernelType = KernelType.AIV_ONLY,
        auto_sync: bool = True,
        batch_mode: bool = False,
        names: Mapping[Allocation, str] | None = None,
        pointers: Sequence[Argument] = (),
    ) -> None:
        if (
            isinstance(block_dim, bool)
            or not isinstance(block_dim, int | np.integer)
            or not 1 <= block_dim <= MAX_BLOCK_DIM
        ):
            raise UsageError(f"block_dim must be a whole number from 1 to {MAX_BLOCK_DIM}, not {block_dim!r}")
        self.machine = machine
        self.number = machine.launch_count
        machine.launch_count += 1
        self.name = name
        self.block_dim = int(block_dim)
        self.site = site
        self.kernel_type = kernel_type
        self.auto_sync = auto_sync
        self.batch_mode = batch_mode  # it starts only when it can have all its cores at once
        self.names = dict(names or {})
        self.scratch: set[MemoryRange] = set()  # arguments that are workspaces, which need not be filled
        self.overrun_repairs: dict[Allocation, str] = {}  # for memory whose size the kernel's host code chose
        self.block_count = self.block_dim * (kernel_type.cube_cores + kernel_type.vector_cores)

        self.started = 0  # logical blocks
        self.finished = 0  # cores' parts of them
        self.failed = False  # whether a block has been stopped
        self.trace = Trace(machine.chip, machine.operations, auto_sync)
        self.log = GlobalLog(machine.operations)
        self.diary = Diary(machine.diaries, pointers)
        self.meets_at = 0  # the first site at which a block waited for one that starts after it
        self.truncated: dict[Allocation, dict[int, list[tuple[int, int]]]] = {}  # the tails lost at each site
        self.non_finite_sites: set[int] = set()  # those that have been reported for making an infinity or NaN
        self.state = Extensions()

    @cached_property
    def members(self) -> dict[CoreKind, tuple[Member, ...]]:
        counts = {CoreKind.CUBE: self.kernel_type.cube_cores, CoreKind.VECTOR: self.kernel_type.vector_cores}
        return {kind: tuple((kind, index) for index in range(self.block_dim * count)) for kind, count in counts.items()}

    @property
    def group_width(self) -> int:
        """How many of its vector blocks share an AI Core. With no cube core, two neighbours do."""
        return self.kernel_type.vector_cores if self.kernel_type.cube_cores else 2

    def group_of(self, index: int) -> int:
        """Which of the launch's AI Cores a block is on, given its index in the trace."""
        block = self.trace.blocks[index]
        return block.block_idx if block.kind is CoreKind.CUBE else block.block_idx // self.group_width

    @property
    def overhead_us(self) -> float:
        return overhead_us(self.machine.chip, self.kernel_type, self.block_dim)

    def name_of(self, allocation: Allocation) -> str:
        name = self.names.get(allocation)
        return (
            f"argument {name}" if name else allocation.name or f"the GM allocated at {sites.describe(allocation.site)}"
        )

    def report(
        self,
        kind: str,
        severity: str,
        places: Sequence[int],
        detail: Detail | Callable[[], Detail],
        tag: Hashable = None,
    ) -> None:
        self.machine.findings.report(kind, severity, places, detail, launch=self.number, tag=tag)
