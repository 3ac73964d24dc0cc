"""What all cores share on the way to GM: L2, its bandwidth and HBM's. `docs/timing.md` explains the model."""

from typing import Final

from ascemu.emulator.chip import Chip
from ascemu.emulator.instruction import Operand, Timing
from ascemu.emulator.timing.footprints import footprint
from ascemu.emulator.timing.l2 import L2, LINE_BITS, LINE_BYTES

_LINES_WATCHED: Final = 4096


class MemorySystem:
    """Serves transfers in the order in which they start. Each takes the longest of its link, L2 and HBM."""

    __slots__ = (
        "_hbm_cycles_per_byte",
        "_hbm_free",
        "_hbm_latency_cycles",
        "_l2",
        "_l2_cycles_per_byte",
        "_l2_free",
        "_miss_cycles",
        "_same_line_cycles",
        "_users",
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
        self._hbm_free = 0.0
        self._l2_free = 0.0
        self._users: dict[int, list[int]] = {}  # by first line: when the transfers that began there free their pipes
        self._watch_limit = _LINES_WATCHED
        self.hbm_bytes = 0

    def transfer(self, start: int, link: Timing, operand: Operand, address: int, cached: bool) -> tuple[int, int, int]:
        """When a transfer that starts now frees its pipe, when it completes, and the cycles lost to its layout."""
        occupancy, latency, penalty = link
        shape = footprint(operand, address & LINE_BYTES - 1)
        line, writes, l2 = address >> LINE_BITS, operand.writes, self._l2

        if cached:
            absent = 0
            for offset, lines, count in shape.pieces:
                absent += l2.touch(line + offset, lines, count, writes)
            misses = 0 if writes else absent
            written_back = l2.owed if l2.owed < absent else absent  # spread over the fills that make it necessary
            l2.owed -= written_back
            hbm_bytes = misses + written_back << LINE_BITS
        else:
            absent = misses = shape.requests
            hbm_bytes = shape.size_bytes
            penalty += int(shape.fragments * self._miss_cycles)
        straddles = shape.straddles if shape.straddles < absent else absent

        free = start + occupancy + misses * self._miss_cycles
        users = self._users.get(line + shape.first)
        if users is None:
            users = self._watch(line + shape.first, start)
        else:
            users[:] = [until for until in users if until > start]
            turn = start + len(users) * (
                (shape.requests - misses) * self._same_line_cycles + misses * self._miss_cycles
            )
            if free < turn:
                free = turn
        if self._l2_free < start:
            self._l2_free = start
        self._l2_free += (shape.size_bytes + hbm_bytes * cached) * self._l2_cycles_per_byte
        if free < self._l2_free:
            free = self._l2_free
        if hbm_bytes or straddles:
            self.hbm_bytes += hbm_bytes
            if self._hbm_free < start:
                self._hbm_free = start
            self._hbm_free += (hbm_bytes + (straddles << LINE_BITS)) * self._hbm_cycles_per_byte
            if free < self._hbm_free:
                free = self._hbm_free
            if misses:
                latency += self._hbm_latency_cycles
            if straddles:
                penalty += int((free - start - penalty) * straddles / (absent + straddles))
        until = int(free + 0.5)
        users.append(until)
        return until, until + latency, penalty

    def _watch(self, line: int, now: int) -> list[int]:
        if len(self._users) > self._watch_limit:
            self._users = {key: users for key, users in self._users.items() if max(users) > now}
            self._watch_limit = 2 * len(self._users) + _LINES_WATCHED
        fresh: list[int] = []
        self._users[line] = fresh
        return fresh

    def invalidate(self, start: int, end: int) -> None:
        """Takes a range of GM out of L2, because the host has overwritten or freed it."""
        if start < end:
            self._l2.drop(start >> LINE_BITS, end + LINE_BYTES - 1 >> LINE_BITS)
