"""The bandwidth of GM, which all cores share."""

from ascemu.emulator.chip import Chip
from ascemu.emulator.instruction import Operand, Timing


class MemorySystem:
    """Serves transfers in the order in which they start. Each takes its bytes' worth of HBM's time."""

    def __init__(self, chip: Chip) -> None:
        self._cycles_per_byte = chip.mhz / (chip.hbm_gb_per_s * 1000)
        self._miss_cycles = chip.hbm_latency_cycles
        self._hbm_free = 0.0
        self.hbm_bytes = 0

    def transfer(self, start: int, link: Timing, operand: Operand, address: int, cached: bool) -> tuple[int, int, int]:
        """When a transfer that starts now frees its pipe, when it completes, and the cycles lost to its layout."""
        self._hbm_free = max(self._hbm_free, start) + operand.size_bytes * self._cycles_per_byte
        self.hbm_bytes += operand.size_bytes
        free = max(start + link.occupancy, int(self._hbm_free))
        return free, free + link.latency + (0 if operand.writes else self._miss_cycles), link.penalty
