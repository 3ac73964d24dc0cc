"""What all the launches on one device share."""

from collections.abc import Iterable

import simpy

from ascemu.emulator.diagnostics.findings import Findings
from ascemu.emulator.hardware.architecture import CoreKind
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.memory.allocations import GlobalMemory
from ascemu.emulator.state.core import Core, footprint_bytes
from ascemu.emulator.state.diary import Diaries
from ascemu.emulator.timing.memory_system import MemorySystem
from ascemu.emulator.timing.pipes import Arbiter
from ascemu.emulator.trace import Operations

TRACE_LIMIT = 20_000_000  # instructions, which take 800 MB


class DeviceState:
    """A device's clock, memories, cores and findings. Time is whole cycles.

    Without `values`, instructions have no effect. Without `checks`, races and unwritten bytes are not looked for.
    """

    def __init__(
        self,
        chip: Chip,
        *,
        values: bool = True,
        checks: bool = True,
        suppress: Iterable[str] = (),
        is_zeroed: bool = False,
        explains: bool = False,
    ) -> None:
        self.chip = chip
        self.values = values
        self.checks = checks
        self.env = simpy.Environment()
        self.findings = Findings(suppress)
        self.operations = Operations()
        self.diaries = Diaries(explains)
        #: The fields of each instruction's Timing, by what decides it of the addresses.
        self.timings: dict[tuple[Instruction, tuple[int, ...]], tuple[int, ...]] = {}
        self.memory_system = MemorySystem(chip)
        self.arbiter = Arbiter(self.env, self.memory_system)
        vector_bytes = chip.vector_cores * footprint_bytes(chip, CoreKind.VECTOR)
        self._bases = {CoreKind.VECTOR: 0, CoreKind.CUBE: vector_bytes}
        reserved = vector_bytes + chip.cube_cores * footprint_bytes(chip, CoreKind.CUBE)
        self.gm = GlobalMemory(reserved, chip.hbm_bytes, values, is_zeroed)
        self.arena = self.gm.arena
        self.launch_count = 0
        self.traced = 0  # roughly, the instructions so far
        self.trace_limit = TRACE_LIMIT
        self._cores: dict[tuple[CoreKind, int], Core] = {}

    @property
    def now(self) -> int:
        return int(self.env.now)

    def core(self, kind: CoreKind, number: int) -> Core:
        """A core, which is made when it is first used."""
        if (kind, number) not in self._cores:
            base = self._bases[kind] + number * footprint_bytes(self.chip, kind)
            self._cores[kind, number] = Core(self.chip, kind, number, self.arena.bytes, base)
        return self._cores[kind, number]
