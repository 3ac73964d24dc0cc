"""What all cores share on the way to GM: L2, its bandwidth and HBM's. `docs/reference/timing.md` explains the model."""

from typing import Final

from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.memory.operand import Operand
from ascemu.emulator.timing.footprints import footprint
from ascemu.emulator.timing.l2 import L2, LINE_BITS, LINE_BYTES

_LINES_WATCHED: Final = 1024
_LINE_MASK: Final = LINE_BYTES - 1


class MemorySystem:
    """Serves transfers in the order in which they start. Each takes the longest of its link, L2 and HBM."""

    __slots__ = (
        "_bypass_cycles",
        "_bypass_least_bytes",
        "_hbm_cycles_per_byte",
        "_hbm_free",
        "_hbm_latency_cycles",
        "_in_use",
        "_l2",
        "_l2_cycles_per_byte",
        "_l2_free",
        "_miss_cycles",
        "_same_line_bypass_cycles",
        "_same_line_cycles",
        "_same_line_free",
        "_sharers",
        "_watch_limit",
        "hbm_bytes",
    )

    def __init__(self, chip: Chip) -> None:
        lines = chip.l2_bytes >> LINE_BITS
        self._l2 = L2(lines, round(lines * chip.l2_dirty_share))
        self._hbm_cycles_per_byte = chip.mhz / (chip.hbm_gb_per_s * 1000)
        self._l2_cycles_per_byte = chip.mhz / (chip.l2_gb_per_s * 1000)
        self._hbm_latency_cycles = chip.hbm_latency_cycles
        self._miss_cycles = chip.l2_miss_cycles
        self._same_line_cycles = chip.same_line_cycles
        self._bypass_cycles = chip.bypass_cycles
        self._bypass_least_bytes = chip.bypass_least_bytes
        self._same_line_bypass_cycles = chip.same_line_bypass_cycles
        self._same_line_free = 0.0
        self._hbm_free = 0.0
        self._l2_free = 0.0
        self._in_use: dict[int, int] = {}  # by first line: when the last transfer that began there frees its pipe
        self._sharers: dict[int, list[int]] = {}  # and when each does, where several have overlapped
        self._watch_limit = _LINES_WATCHED
        self.hbm_bytes = 0

    def transfer(
        self, start: int, link: tuple[int, ...], operand: Operand, address: int, cached: bool
    ) -> tuple[int, int, int]:
        """When a transfer that starts now frees its pipe, when it completes, and the cycles lost to its layout."""
        occupancy, latency, penalty = link
        shape = footprint(operand, address & _LINE_MASK)
        line, writes, l2 = address >> LINE_BITS, operand.writes, self._l2

        l2_bytes = shape.size_bytes
        if cached:
            absent = 0
            for offset, lines, count in shape.pieces:
                absent += l2.touch(line + offset, lines, count, writes)
            moved = misses = 0 if writes else absent
            if l2.owed:  # write-back is spread over the fills that make it necessary
                written_back = l2.owed if l2.owed < absent else absent
                l2.owed -= written_back
                moved += written_back
            hbm_bytes = charged = moved * LINE_BYTES
            l2_bytes += hbm_bytes
            missing = misses * self._miss_cycles
        else:
            absent = misses = shape.requests
            hbm_bytes = shape.size_bytes
            charged = max(hbm_bytes, misses * self._bypass_least_bytes)
            missing = misses * self._bypass_cycles
            penalty += int(shape.fragments * self._bypass_cycles)
        straddles = shape.straddles if shape.straddles < absent else absent

        free = start + occupancy + missing
        line += shape.first
        shared_until = self._in_use.get(line, 0)
        if shared_until > start:
            sharers = self._queue(line, start)
            if cached:
                served = start + sharers * ((shape.requests - misses) * self._same_line_cycles + missing)
            else:
                served = self._same_line_free if self._same_line_free > start else start
                self._same_line_free = served = served + misses * self._same_line_bypass_cycles
            if free < served:
                free = served

        served = (self._l2_free if self._l2_free > start else start) + l2_bytes * self._l2_cycles_per_byte
        self._l2_free = served
        if free < served:
            free = served
        if hbm_bytes or straddles:
            self.hbm_bytes += hbm_bytes
            served = self._hbm_free if self._hbm_free > start else start
            self._hbm_free = served = served + (charged + straddles * LINE_BYTES) * self._hbm_cycles_per_byte
            if free < served:
                free = served
            if misses:
                latency += self._hbm_latency_cycles
            if straddles:
                penalty += int((free - start - penalty) * straddles / (absent + straddles))

        until = int(free + 0.5)
        if until > shared_until:
            self._in_use[line] = until
        if shared_until > start:
            self._sharers[line].append(until)
        if len(self._in_use) > self._watch_limit:
            self._forget(start)
        return until, until + latency, penalty

    def _queue(self, line: int, now: int) -> int:
        """How many transfers that began on a line are still running."""
        running = [until for until in self._sharers.get(line, ()) if until > now] or [self._in_use[line]]
        self._sharers[line] = running
        return len(running)

    def _forget(self, now: int) -> None:
        self._in_use = {line: until for line, until in self._in_use.items() if until > now}
        self._sharers = {line: ends for line, ends in self._sharers.items() if line in self._in_use}
        self._watch_limit = 2 * len(self._in_use) + _LINES_WATCHED

    def invalidate(self, start: int, end: int) -> None:
        """Takes a range of GM out of L2, because the host has overwritten or freed it."""
        if start < end:
            self._l2.drop(start >> LINE_BITS, end + LINE_BYTES - 1 >> LINE_BITS)
